//! The server's game. It follows a script, and notes all that the client on its port does.

use std::time::{Duration, Instant};

use netschema_runtime::transport::memory;
use netschema_runtime::{
    Bandwidth, Client, ClientConfig, ClientId, Level, Levels, NetId, Server, ServerConfig, ServerEvent, WriteVerdict,
};

use crate::frozen::*;
use crate::samples::{self, body, dot, noise};
use crate::tape::{End, Port, TICK_RATE};
use crate::transcript::{self, Transcript, join, object, typed};

/// The clients' ids follow the order in which their transports are listened to.
const GUEST: ClientId = ClientId::from_bits(1);
const PLAYER: ClientId = ClientId::from_bits(2);

/// The tick in which the server and the player each spawn two shots.
pub const SHOT_TICK: u64 = 62;

/// The beacon is the only dot with this y. It teleports between these two x.
pub const BEACON_Y: f32 = 50.0;
pub const BEACON_X: [f32; 2] = [0.0, 80.0];

const CROWD: usize = 44;

type Outcome = Result<(), Box<dyn std::error::Error>>;

pub struct Host {
    pub server: Server<Frozen>,
    /// A second client, so that the player sees another owner's writes and calls.
    guest: Client<Frozen>,
    cast: Cast,
    seen: Transcript,
}

struct Cast {
    hero: NetId,
    rival: NetId,
    rules: NetId,
    barge: NetId,
    buoy: NetId,
    beacon: NetId,
    crowd: Vec<NetId>,
    shots: Vec<NetId>,
}

/// While the crowd is there, the barge is in the midground and the buoy is in the background.
pub fn config() -> ServerConfig {
    let levels = Levels::new(CROWD + 3, 1).rate(Level::Midground, 5.0).rate(Level::Background, 2.0);
    ServerConfig::new().tick_rate(TICK_RATE).screen_joins(true).keep_seats(Duration::from_secs(30)).levels(levels)
}

impl Cast {
    fn new(server: &mut Server<Frozen>) -> Self {
        let [hero, rival] = [(); 2].map(|()| server.spawn(&samples::hero()).unwrap());
        let rules = server.spawn(&Rules::default()).unwrap();
        let [barge, buoy] = [7, 1 << 40].map(|key| server.spawn_placed(key, &Barge { body: body(1) }).unwrap());
        server.set_priority(barge, 0.01).unwrap();
        server.set_priority(buoy, 0.0001).unwrap();
        let beacon = server.spawn(&dot(BEACON_X[0], BEACON_Y)).unwrap();
        let crowd = (0..CROWD).map(|index| server.spawn(&dot(0.0, (index % 4) as f32)).unwrap()).collect();
        Self { hero, rival, rules, barge, buoy, beacon, crowd, shots: Vec::new() }
    }
}

impl Host {
    pub fn new(config: ServerConfig, port: &Port) -> Self {
        let mut server = Server::new(config);
        server.validate_calls::<Fire>(|_, call| call.args.power > 0);
        let judge = |reach| if reach < 0.0 { WriteVerdict::Refuse } else { WriteVerdict::Accept };
        server.validate_writes::<Hand>(move |write| judge(write.new.reach)).unwrap();
        let (cast, (near, far)) = (Cast::new(&mut server), memory::pair());
        server.listen(near).unwrap();
        server.listen(port.clone()).unwrap();
        Self { server, guest: Client::connect(far, ClientConfig::new()), cast, seen: Transcript::default() }
    }

    fn admit(&mut self, client: ClientId) -> Outcome {
        let Self { server, cast, .. } = self;
        server.accept(client)?;
        server.set_owner(if client == PLAYER { cast.hero } else { cast.rival }, Some(client))?;
        server.set_client_audience(client, "team", &[1])?;
        Ok(server.set_client_audience(client, "party", &[40])?)
    }

    fn handle(&mut self, event: ServerEvent<Frozen>) {
        let Self { server, seen, .. } = self;
        match event {
            ServerEvent::JoinRequested { client, credentials, fingerprint, .. } => {
                if client == PLAYER {
                    seen.note(format_args!("request {} {:016x}", join(credentials), fingerprint.to_bits()));
                }
                self.admit(client).unwrap();
            }
            ServerEvent::Joined { client: PLAYER, .. } => seen.note("joined"),
            ServerEvent::JoinFailed { reason, .. } => seen.note(format_args!("failed {}", transcript::reason(&reason))),
            ServerEvent::Left { client: PLAYER, reason, .. } => {
                seen.note(format_args!("left {}", transcript::reason(&reason)));
            }
            ServerEvent::WriteRefused { id, .. } => seen.note(format_args!("refused a write to {}", object(id))),
            ServerEvent::Rpc(FrozenServerRpc::Buy(call)) => {
                seen.call("Buy", &call);
                call.reply(server, &Effect::Named(call.args.item.clone())).unwrap();
            }
            ServerEvent::Rpc(FrozenServerRpc::Fire(call)) => seen.call("Fire", &call),
            ServerEvent::Rpc(FrozenServerRpc::Honk(call)) => seen.call("Honk", &call),
            ServerEvent::Rpc(FrozenServerRpc::Chat(call)) if call.caller.client() == Some(PLAYER) => {
                seen.call("Chat", &call);
            }
            ServerEvent::Answered(answer) => seen.answer("Quiz", answer.get::<Quiz>()),
            _ => {}
        }
    }

    fn look(&mut self) {
        let Self { server, seen, cast, .. } = self;
        if let Some(input) = server.input::<Stick>(PLAYER).filter(|input| !input.is_repeat()) {
            seen.note(format_args!("input {} seen={}", typed(&input.value), transcript::time(input.view_time)));
        }
        seen.watch("input", server.input::<Menu>(PLAYER).map(|input| ("menu", typed(&input.value))));
        for (_, hand) in server.written::<Hand>().filter(|&(id, _)| id == cast.hero) {
            seen.note(format_args!("write {}", typed(&hand)));
        }
    }

    fn move_things(&mut self, tick: u64) -> Outcome {
        let Self { server, cast, .. } = self;
        server.set_singleton(&Clock { seconds: tick as u16 / 20 })?;
        if (30..44).contains(&tick) {
            // The movers are scattered, and one of them stops early, so that a list of slots differs from the last.
            let movers = cast.crowd.iter().step_by(2).take(10).skip(usize::from(tick > 39));
            for (pace, &id) in (1u8..).zip(movers) {
                server.modify(id, |dot: &mut Dot| dot.at[0] += f32::from(pace) * 0.3)?;
            }
        }
        if tick == 48 {
            // Forty movers in a few long stretches are written as a mask.
            for (_, &id) in cast.crowd.iter().enumerate().filter(|(index, _)| index % 12 != 9) {
                server.modify(id, |dot: &mut Dot| dot.at[1] += 0.5)?;
            }
        }
        if (34..48).contains(&tick) {
            [cast.barge, cast.buoy].into_iter().try_for_each(|id| server.set(id, &body(tick)))?;
        }
        if (76..92).contains(&tick) {
            server.set(cast.hero, &body(tick - 50))?;
        }
        if tick < SHOT_TICK + 9 {
            cast.shots.iter().try_for_each(|&id| server.modify(id, |dot: &mut Dot| dot.at[0] += 2.5))?;
        }
        Ok(())
    }

    fn change_things(&mut self, tick: u64) -> Outcome {
        let Self { server, cast, .. } = self;
        let Cast { hero, rival, rules, barge, buoy, beacon, .. } = *cast;
        match tick {
            31 => server.set(rules, &samples::leaves(hero))?,
            32 => server.set(rules, &samples::no_defaults())?,
            33 => server.set_audience(rival, "team", Some(1))?,
            34 => server.set_condition::<Sheet>(hero, "aura", false)?,
            35 => server.set(beacon, &Stunned {})?,
            36 => server.set_parent(beacon, Some(barge))?,
            38 | 39 => server.modify(hero, |sheet: &mut Sheet| (sheet.health, sheet.score) = (tick as u8, 900))?,
            40 => server.modify(hero, edit)?,
            42 => server.set_audience(hero, "party", Some(40))?,
            43 => _ = server.remove::<Stunned>(beacon)?,
            44 => server.set_parent(beacon, None)?,
            45 => server.set_condition::<Sheet>(hero, "aura", true)?,
            46 => server.set(beacon, &dot(BEACON_X[1], BEACON_Y).0).and_then(|()| server.teleport(beacon))?,
            47 => server.modify(hero, |bag: &mut Bag| bag.blob = noise(1100))?,
            51 => cast.crowd.drain(..).try_for_each(|id| server.despawn(id))?,
            52 => server.set_audience(rival, "team", None)?,
            54 | 58 => server.set_visible(PLAYER, barge, Some(tick == 58))?,
            56 => server.set(barge, &body(tick))?,
            SHOT_TICK => {
                for y in [-1.0, -2.0] {
                    let shot = server.spawn(&dot(0.0, y))?;
                    cast.shots.push(shot);
                    server.confirm_spawn(PLAYER, shot)?;
                }
                cast.shots.push(server.spawn(&dot(0.0, -3.0))?);
            }
            64 => server.modify(hero, |bag: &mut Bag| _ = bag.blob.splice(500..503, [1]))?,
            68 => server.modify(hero, |bag: &mut Bag| bag.title = "long".repeat(60).into())?,
            70 => server.set_owner(buoy, Some(GUEST))?,
            72 => server.set_visible(PLAYER, barge, Some(false))?,
            76 => server.set_visible(PLAYER, beacon, Some(false))?,
            78 => server.set(buoy, &body(tick)).and_then(|()| server.tear_off(buoy))?,
            80 => server.correct(hero, &Hand { reach: 9.0, notes: Vec::new() })?,
            96 | 102 => server.set_held(PLAYER, tick == 96)?,
            98 => {
                // The wallet then takes several ticks to arrive, so the client is told its progress.
                server.set_bandwidth(PLAYER, Bandwidth::UpTo(6000))?;
                let wallet = server.spawn(&Wallet { bag: Bag { blob: noise(2000), ..Bag::default() } })?;
                server.set_owner(wallet, Some(PLAYER))?;
                server.spawn(&dot(1.0, 1.0))?;
            }
            118 => _ = server.remove_singleton::<Clock>()?,
            _ => {}
        }
        Ok(())
    }

    fn make_calls(&mut self, tick: u64) -> Outcome {
        let Self { server, guest, cast: Cast { hero, rival, barge, .. }, .. } = self;
        match tick {
            34 => _ = Nudge { force: -3 }.send(server, *hero)?,
            35 => _ = Rally { count: 1 }.send(server, *rival)?,
            37 => _ = Chat { text: "news ".repeat(150) }.send(server)?,
            41 => _ = Say { text: "gather".into() }.send(server, 40)?,
            44 => _ = Quiz { question: 5 }.send(server, *hero, PLAYER)?,
            48 => _ = Boom { at: [1.5, -2.0] }.send(server)?,
            50 => _ = Wave { effect: Effect::Burning { damage: 2, by: *rival } }.send(guest, *rival)?,
            52 => _ = Quiz { question: 6 }.send(guest, *rival, PLAYER)?,
            54..62 => guest.set(*rival, &Hand { reach: tick as f32, notes: vec![1] })?,
            75 => _ = Mark { count: 2 }.send(server, *barge)?,
            _ => {}
        }
        Ok(())
    }
}

/// Edits each kind of collection.
fn edit(bag: &mut Bag) {
    bag.effects.remove(1);
    bag.effects.push(Effect::Named("frost".into()));
    bag.shelves.remove("b");
    bag.shelves.entry("axe".into()).or_default().insert(1, 77);
    bag.ledger.extend([(1 << 32, 9), (1, 8)]);
    bag.badges.insert(50);
    (bag.short[3], bag.long[16], bag.blob[20]) = (0, 3, 0);
}

impl End for Host {
    fn step(&mut self, tick: u64, now: Instant) {
        self.seen.heading(tick.to_string());
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            self.handle(event);
        }
        self.look();
        let tick = self.server.tick().0;
        let outcome = self.move_things(tick).and_then(|()| self.change_things(tick));
        if let Err(error) = outcome.and_then(|()| self.make_calls(tick)) {
            panic!("tick {tick}: {error}, after:\n{}", self.seen.text);
        }
        if tick == 134 {
            self.server.shut_down("patch");
        }
        self.server.send(now);

        self.guest.receive(now);
        while self.guest.poll_event().is_some() {}
        self.guest.send(now);
    }

    fn transcript(&self) -> &str {
        &self.seen.text
    }
}
