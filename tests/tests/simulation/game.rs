//! One seed's game: its settings, its course, and the order of a tick.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Bitmasks, InterestHandler, Proximity, Rooms};
use netschema_runtime::{EndReason, Level, Levels, NetId, OnLeave, Server, ServerConfig, ServerEvent, Tick};

use crate::clocks::ServerClock;
use crate::guarantees::{Referee, Tally};
use crate::guests::Guest;
use crate::history::History;
use crate::ledger::Ledger;
use crate::lobby::Lobby;
use crate::model::{Model, Role};
use crate::schema::Arena;
use crate::wire::Secrets;
use crate::writes::Writes;

/// A queue of this many events is never full.
pub const ROOMY: usize = 60_000;

pub struct Settings {
    /// Whether hundreds of objects, in several blocks, move in every tick.
    pub is_crowd: bool,
    pub has_links: bool,
    /// Whether one client's datagrams may be corrupted.
    pub has_vandal: bool,
    /// Whether the timeout is so short that faults end connections.
    pub is_impatient: bool,
    pub cache_size: usize,
    pub max_events: usize,
    pub on_leave: OnLeave,
    /// How many objects are in the foreground and in the midground.
    pub ranks: Option<[usize; 2]>,
    /// The ticks between two updates, at each level.
    pub periods: [u64; 3],
}

impl Settings {
    fn new(rng: &mut Rng) -> Self {
        let is_crowd = rng.u8(..14) == 0;
        let most = if is_crowd { 40 } else { 6 };
        let ranks = (rng.u8(..4) < 2 + u8::from(is_crowd)).then(|| [rng.usize(..most), rng.usize(..2 * most)]);
        Self {
            is_crowd,
            has_links: rng.bool(),
            has_vandal: rng.u8(..5) == 0,
            is_impatient: rng.u8(..8) == 0,
            cache_size: pick(rng, [0, 0, 3, 100]),
            max_events: pick(rng, [4, ROOMY, ROOMY, ROOMY]),
            on_leave: pick(rng, [OnLeave::Keep, OnLeave::Keep, OnLeave::Despawn, OnLeave::TearOff]),
            ranks,
            periods: ranks.map_or([1; 3], |_| pick(rng, [[1, 3, 10], [1, 2, 4], [1, 4, 30], [2, 3, 5], [1; 3]])),
        }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(if self.is_impatient { 2 } else { 120 })
    }

    fn server_config(&self, clock: &ServerClock, rng: &mut Rng) -> ServerConfig {
        let config = ServerConfig::new()
            .tick_rate(clock.tick_rate)
            .timeout(self.timeout())
            .load_timeout(self.timeout())
            .client_cache(self.cache_size)
            .max_events(self.max_events)
            .on_leave(self.on_leave)
            .screen_joins(rng.u8(..4) == 0)
            .parallel(rng.u8(..50) == 0);
        let Some([foreground, midground]) = self.ranks else { return config };
        let levels = Levels::new(foreground, midground).rank_every(rng.u32(1..9));
        let paced = |levels: Levels, level| levels.rate(level, clock.rate_of(self.periods[level as usize]));
        config.levels([Level::Foreground, Level::Midground, Level::Background].into_iter().fold(levels, paced))
    }
}

pub fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

pub struct Game {
    pub rng: Rng,
    pub settings: Settings,
    pub referee: Referee,
    pub server: Server<Arena>,
    pub guests: Vec<Guest>,
    pub lobby: Lobby,
    pub model: Model,
    pub history: History,
    pub ledger: Ledger,
    pub writes: Writes,
    pub secrets: Secrets,
    /// Destroyed in this tick, and so still in the model.
    pub doomed: BTreeSet<NetId>,
    /// The object that was last acted on.
    pub subject: Option<NetId>,
    /// An object that is to be hidden from a client, and when.
    pub to_hide: Option<(Tick, NetId)>,
    /// The objects of the clients whose leaving was polled in this tick.
    pub orphans: Vec<NetId>,
    /// For how many more ticks the server polls no events.
    pub stalled_for: u32,
    /// Whether the faults have stopped, and the clients do nothing of their own accord.
    pub is_calm: bool,
    pub clock: ServerClock,
}

fn add(server: &mut Server<Arena>, role: Role, handler: impl InterestHandler) {
    match role {
        Role::Absent => {}
        Role::Handler => server.add_interest(handler),
        Role::Filter => server.add_interest_filter(handler),
    }
}

impl Game {
    pub fn play(seed: u64) -> Tally {
        let mut game = Self::new(seed);
        let objects =
            if game.settings.is_crowd { game.rng.usize(130..260) } else { pick(&mut game.rng, [5, 15, 30, 70]) };
        (0..objects).for_each(|_| _ = game.spawn());
        (0..game.rng.usize(1..4)).for_each(|_| game.invite());
        let pace = game.rng.usize(2..12);
        for step in 0..game.rng.usize(40..130) {
            // A flood is costly, so it is rare; and it is not left to chance, so that every run has some.
            if step == 30 && seed % 100 == 99 {
                game.flood();
            }
            game.hide_if_due();
            (0..game.rng.usize(..pace)).for_each(|_| game.act());
            game.stall_server();
            game.drift();
            (0..game.clock.stretch()).for_each(|_| game.step());
        }
        game.end();
        game.referee.tally
    }

    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let settings = Settings::new(&mut rng);
        let clock = ServerClock::new(&mut rng, settings.is_crowd);
        let mut server = Server::new(settings.server_config(&clock, &mut rng));
        let roles = [(); 3].map(|()| pick(&mut rng, [Role::Absent, Role::Handler, Role::Handler, Role::Filter]));
        let proximity = Proximity::new(pick(&mut rng, [Axes::Xy, Axes::Xyz]), pick(&mut rng, [3.0, 17.0, 60.0]));
        add(&mut server, roles[0], proximity);
        add(&mut server, roles[1], Rooms::new());
        add(&mut server, roles[2], Bitmasks::new());
        Self {
            rng,
            settings,
            referee: Referee::default(),
            ledger: Ledger::new(&mut server),
            writes: Writes::new(&mut server),
            server,
            guests: Vec::new(),
            lobby: Lobby::default(),
            model: Model { things: Rc::new(BTreeMap::new()), players: Rc::new(BTreeMap::new()), roles },
            history: History::default(),
            secrets: Secrets::default(),
            doomed: BTreeSet::new(),
            subject: None,
            to_hide: None,
            orphans: Vec::new(),
            stalled_for: 0,
            is_calm: false,
            clock,
        }
    }

    pub fn tick(&self) -> Tick {
        self.server.tick()
    }

    /// The time from the start to this tick.
    pub fn time(&self) -> Duration {
        self.clock.time_of(self.tick())
    }

    pub fn now(&self) -> Instant {
        self.clock.instant(self.time())
    }

    /// Ends the server's tick, runs each client's frames, and starts the next tick.
    pub fn step(&mut self) {
        self.referee.tick = self.tick();
        self.keep_promises();
        self.server.send(self.now());
        self.clock.advance();
        self.note_admissions();
        self.follow_roster();
        self.finish_model();

        let mut guests = mem::take(&mut self.guests);
        guests.retain_mut(|guest| self.run_guest(guest));
        self.guests = guests;
        self.run_strangers();

        self.server.receive(self.now());
        self.note_writes();
        self.follow_roster();
        self.check_inputs();
        self.poll_server();
    }

    /// Does to the model what the `send` that has just returned did to the world.
    fn finish_model(&mut self) {
        let sent = Tick(self.tick().0 - 1);
        let end = match self.settings.on_leave {
            OnLeave::Despawn => Some(EndReason::Destroyed),
            OnLeave::TearOff => Some(EndReason::TornOff),
            _ => None,
        };
        for id in mem::take(&mut self.orphans) {
            let thing = self.model.things.get(&id);
            if let Some(end) =
                end.filter(|_| thing.is_some_and(|thing| thing.owner.is_none() && thing.parent.is_none()))
            {
                self.doom(id, sent, end);
            }
        }
        self.model.inherit(&self.doomed);
        self.move_eyes();
        self.history.record(&self.model);
        self.route_calls();
        self.bury();
    }

    pub fn doom(&mut self, id: NetId, tick: Tick, end: EndReason) {
        for id in self.model.with_descendants(id) {
            self.doomed.insert(id);
            self.history.deaths.entry(id).or_insert((tick, end));
        }
    }

    fn move_eyes(&mut self) {
        for (client, player) in Rc::clone(&self.model.players).iter() {
            for (index, eye) in player.eyes.iter().enumerate() {
                let followed =
                    eye.follows.filter(|id| self.history.death(*id).is_none() && self.model.things[id].has_body);
                if let Some(at) = followed.map(|id| self.model.things[&id].body.at).filter(|at| *at != eye.at) {
                    self.model.player(*client).eyes[index].at = at;
                }
            }
        }
    }

    fn bury(&mut self) {
        let doomed = mem::take(&mut self.doomed);
        if doomed.is_empty() {
            return;
        }
        let things = self.model.things_mut();
        things.retain(|id, _| !doomed.contains(id));
        for thing in things.values_mut().filter(|thing| thing.dependency.or(thing.batch).is_some()).map(Rc::make_mut) {
            thing.dependency.take_if(|id| doomed.contains(id));
            thing.batch.take_if(|id| doomed.contains(id));
        }
    }

    fn poll_server(&mut self) {
        if self.stalled_for > 0 {
            self.stalled_for -= 1;
            return;
        }
        loop {
            let event = self.server.poll_event();
            // A poll runs validators, and may disconnect a client whose arguments are unreadable.
            self.note_admissions();
            self.follow_roster();
            match event {
                None => return self.check_echoes(None),
                Some(ServerEvent::JoinRequested { client, .. }) => self.server.accept(client).unwrap(),
                Some(ServerEvent::JoinFailed { reason, .. }) => self.check_failed_join(&reason),
                Some(ServerEvent::Left { client, reason, objects, .. }) => self.check_left(client, &reason, objects),
                Some(ServerEvent::Rpc(rpc)) => self.run_on_server(rpc),
                Some(ServerEvent::Answered(answer)) => self.check_answer(None, &answer),
                Some(ServerEvent::CallFailed { target, client, error, .. }) => {
                    self.check_failure(None, Some(client), target, &error);
                }
                Some(_) => {}
            }
        }
    }
}
