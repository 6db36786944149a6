//! Random games in which players drop, return, spectate and change maps, on an origin and its edges.
//!
//! While the faults run, each player checks its own events. When they stop, every view is checked against a plain model.
//! One player has a later build, and the game is recorded and saved as it goes.

mod archive;
mod patched;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use netschema_runtime::interest::{Region, Viewpoint};
use netschema_runtime::sim::Link;
use netschema_runtime::{
    Client, ClientConfig, ClientEvent, ClientId, DisconnectReason, Levels, NetId, OnLeave, ServerEvent,
};
use netschema_tests::live::*;
use netschema_tests::world::ms;

use self::archive::Archive;
use self::patched::{Patched, Record};
use crate::game::pick;

/// Heroes stand at multiples of this, so that no distance is near the edge of a view.
const GRID: i16 = 100;

const LONGEST_OUTAGE: Duration = Duration::from_secs(7);

/// What the game has set for a client.
struct Member {
    hero: NetId,
    room: u64,
    party: u32,
    chests: BTreeSet<NetId>,
    spectating: Option<ClientId>,
    /// The last notice that was sent to it, and the last of its orders that has run.
    notices: u32,
    orders: u32,
}

struct Game {
    rng: Rng,
    live: Live,
    members: BTreeMap<ClientId, Member>,
    /// Each key's door, and its room.
    doors: BTreeMap<u64, (NetId, u64)>,
    chests: Vec<NetId>,
    /// The clients that were in the party when each line of chat was said.
    listeners: Vec<BTreeSet<ClientId>>,
    last_order: u32,
    patched: Client<Patched>,
    archive: Archive,
}

pub fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let config =
        config().screen_joins(true).max_clients(6).on_leave(OnLeave::Despawn).client_cache(pick(&mut rng, [0, 3]));
    let config = config.compatible_clients(true).load_timeout(Duration::from_secs(pick(&mut rng, [5, 10])));
    let config = if rng.bool() { config.levels(Levels::new(2, 3)) } else { config };
    let mut live = Live::new(seed, config.keep_seats(Duration::from_secs(pick(&mut rng, [0, 4, 30, 30]))));
    live.broker.wires().faults = pick(&mut rng, [0.0, 0.05]);
    let chests = (0..3).map(|_| live.server.spawn(&(Chest { items: vec![1], ..Chest::default() },)).unwrap()).collect();
    let patched = Client::connect(live.transport(pick(&mut rng, SITES), rough()), ClientConfig::new());
    let mut game = Game {
        archive: Archive::new(&mut live.server),
        patched,
        rng,
        live,
        members: BTreeMap::new(),
        doors: BTreeMap::new(),
        chests,
        listeners: Vec::new(),
        last_order: 0,
    };
    for _ in 0..game.rng.usize(300..700) {
        (0..game.rng.usize(..3)).for_each(|_| game.act());
        game.step();
    }
    game.calm_down();
    game.check_views();
    game.shut_down();
    game.archive.check();
}

impl Game {
    fn link(&mut self) -> Link {
        let link = Link::new().latency(ms(self.rng.u64(..100))).jitter(ms(self.rng.u64(..30)));
        link.loss(pick(&mut self.rng, [0.0, 0.05, 0.2])).duplication(0.02).reordering(0.05, ms(100))
    }

    fn step(&mut self) {
        self.patched.send(self.live.now);
        self.live.step_to_receive();
        if self.rng.u8(..) == 0 {
            self.archive.checkpoint(&self.live.server);
        }
        self.live.receive();
        self.patched.receive(self.live.now);
        while self.patched.poll_event().is_some() {}
        for event in std::mem::take(&mut self.live.events) {
            match event {
                ServerEvent::JoinRequested { client, .. } => self.admit(client),
                ServerEvent::Left { client, reason, .. } | ServerEvent::JoinFailed { client, reason, .. } => {
                    assert!(!matches!(reason, DisconnectReason::Violation(_)), "{client} is gone: {reason}");
                    self.members.remove(&client);
                    self.members
                        .values_mut()
                        .for_each(|member| _ = member.spectating.take_if(|player| *player == client));
                }
                ServerEvent::Rpc(CampServerRpc::Order(call)) => {
                    let Some(member) = self.members.get_mut(&call.caller.client().unwrap()) else { continue };
                    assert!(
                        std::mem::replace(&mut member.orders, call.args.0) < call.args.0,
                        "an order ran twice or late"
                    );
                }
                _ => {}
            }
        }
    }

    fn admit(&mut self, client: ClientId) {
        // The rig has polled all of this tick's events already, so the client may be known to be gone.
        if self.live.server.accept(client).is_err() {
            return;
        }
        let (hero, server) = (self.live.spawn_hero(client, [0, 0]), &mut self.live.server);
        server.set_viewpoints(client, &[Viewpoint::following(hero).seeing(Region::sphere(20.0))]).unwrap();
        server.set_client_audience(client, "party", &[0]).unwrap();
        server.set_audience(hero, "party", Some(0)).unwrap();
        self.live.rooms().set_client(client, &[0]);
        let member =
            Member { hero, room: 0, party: 0, chests: BTreeSet::new(), spectating: None, notices: 0, orders: 0 };
        self.members.insert(client, member);
    }

    fn act(&mut self) {
        let running = self.live.players.iter().enumerate().filter(|(_, it)| it.is_running && !it.client.has_ended());
        let player = self.rng.choice(Vec::from_iter(running.map(|(index, _)| index)));
        let joined = Vec::from_iter(self.live.server.clients());
        match (self.rng.u8(..100), player, self.rng.choice(joined)) {
            (0..3, ..) => {
                let (site, link) = (pick(&mut self.rng, SITES), self.link());
                self.live.connect(site, link, ClientConfig::new().max_objects(40));
            }
            (3..12, ..) => self.replace_doors(),
            (12..40, Some(player), _) => self.act_as(player),
            (40.., _, Some(client)) => self.act_on(client),
            _ => {}
        }
    }

    fn replace_doors(&mut self) {
        let keys = if self.rng.u8(..8) == 0 { 0..24 } else { 0..self.rng.u64(..4) };
        for key in keys {
            self.doors.get(&key).into_iter().for_each(|&(door, _)| self.live.server.despawn(door).unwrap());
            let room = self.rng.u64(..3);
            self.doors.insert(key, (self.live.spawn_door(key, room), room));
        }
    }

    fn act_as(&mut self, player: usize) {
        let (site, link) = (pick(&mut self.rng, SITES), self.link());
        let client = &mut self.live.players[player].client;
        match self.rng.u8(..100) {
            0..6 => self.live.cut(player, LONGEST_OUTAGE.mul_f64(self.rng.f64()), site),
            6..9 => {
                let Some(token) = client.seat_token() else { return };
                self.live.players[player].is_running = self.rng.bool();
                self.live.connect(site, link, ClientConfig::new().seat_token(token));
            }
            9 => client.disconnect(),
            10..50 => {
                self.last_order += 1;
                _ = Order(self.last_order).send(client);
            }
            _ => {
                let Some(member) = client.id().and_then(|id| self.members.get(&id)) else { return };
                _ = client.set(member.hero, &Aim { angle: self.rng.u16(..), marks: [self.rng.u8(..)].into() });
            }
        }
    }

    fn act_on(&mut self, client: ClientId) {
        let other = self.rng.choice(Vec::from_iter(self.live.server.clients())).filter(|&other| other != client);
        let (rng, server, member) = (&mut self.rng, &mut self.live.server, self.members.get_mut(&client).unwrap());
        match rng.u8(..100) {
            0 => server.kick(client, "bye").unwrap(),
            1..10 => server.set_held(client, rng.u8(..3) == 0).unwrap(),
            10..14 => server.set_read_only(client, rng.u8(..3) == 0).unwrap(),
            14..24 => {
                member.spectating = other;
                server.set_spectating(client, other).unwrap();
            }
            24..34 => {
                member.room = rng.u64(..3);
                self.live.rooms().set_client(client, &[member.room]);
            }
            34..42 => {
                member.party = rng.u32(..2);
                server.set_client_audience(client, "party", &[member.party]).unwrap();
                server.set_audience(member.hero, "party", Some(member.party)).unwrap();
            }
            42..52 => {
                let chest = self.chests[rng.usize(..3)];
                let is_open = !member.chests.remove(&chest) && member.chests.insert(chest);
                server.set_in_audience(client, chest, "looters", is_open).unwrap();
            }
            52..64 => server.set(member.hero, &Place { at: [GRID * rng.i16(0..3), 0] }).unwrap(),
            64..76 => {
                let score = server.get::<Sheet>(member.hero).unwrap().score + 1;
                server.set(member.hero, &Sheet { score, ammo: rng.u32(1..), plan: rng.u32(1..) }).unwrap();
                Reward(score).send(server, member.hero).unwrap();
            }
            76..82 => self.doors.values().take(1).for_each(|&(door, _)| _ = Fanfare(0).send(server, door).unwrap()),
            82..92 => {
                member.notices += 1;
                Notice(member.notices).send(server, client).unwrap();
            }
            _ => {
                let party = member.party;
                Chat(self.listeners.len() as u32).send(server, party).unwrap();
                self.listeners
                    .push(self.members.iter().filter(|(_, it)| it.party == party).map(|(&id, _)| id).collect());
            }
        }
    }

    /// Lets every outage and every seat run out. Players are still held at first, which must block none of their calls.
    fn calm_down(&mut self) {
        let earliest = self.live.now + LONGEST_OUTAGE + 2 * TIMEOUT;
        self.until("every player is back or gone", |game| {
            let is_on_its_way = |it: &Player| {
                it.is_running && !it.client.has_ended() && (it.client.id().is_none() || it.client.is_reconnecting())
            };
            let present = game.present().map(|(id, _)| id).chain(game.patched.id());
            game.live.now > earliest
                && !game.live.players.iter().any(is_on_its_way)
                && BTreeSet::from_iter(present).iter().eq(game.members.keys())
        });
        let last = self.notify_all();
        (0..10 * 30).for_each(|_| self.step());
        assert!(
            self.present().all(|(id, player)| player.numbers("Notice").last() == last.get(&id)),
            "a notice is stuck"
        );
        for client in Vec::from_iter(self.live.server.clients()) {
            self.live.server.set_held(client, false).unwrap();
        }
        self.step();
        self.until("all is settled", |Game { live, patched, .. }| {
            let mut players = live.players.iter().filter(|player| player.is_running);
            live.server.is_settled() && patched.is_settled() && players.all(|player| player.client.is_settled())
        });
    }

    #[track_caller]
    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let deadline = self.live.now + Duration::from_secs(100);
        while !holds(self) {
            assert!(self.live.now < deadline, "it never came about that {what}");
            self.step();
        }
    }

    fn present(&self) -> impl Iterator<Item = (ClientId, &Player)> {
        self.live
            .players
            .iter()
            .filter(|player| player.is_running)
            .filter_map(|player| Some((player.client.id()?, player)))
    }

    /// What the game has set for a client, and for the client whose rules apply to it.
    fn rules(&self, client: ClientId) -> (&Member, &Member) {
        (&self.members[&client], &self.members[&self.members[&client].spectating.unwrap_or(client)])
    }

    /// The members whose heroes a client should see, and all the objects that it should see.
    fn view(&self, client: ClientId) -> (Vec<&Member>, BTreeSet<NetId>) {
        let (server, (own, rules)) = (&self.live.server, self.rules(client));
        let is_near = |it: &&Member| server.get::<Place>(it.hero) == server.get(rules.hero) || it.hero == own.hero;
        let heroes = Vec::from_iter(self.members.values().filter(is_near));
        let doors = self.doors.values().filter(|(_, room)| *room == rules.room).map(|&(door, _)| door);
        let objects = doors.chain(heroes.iter().map(|it| it.hero)).chain(self.chests.iter().copied()).collect();
        (heroes, objects)
    }

    fn check_patched_view(&self) {
        let Some(me) = self.patched.id() else {
            let reason = self.patched.disconnect_reason();
            return assert!(matches!(reason, Some(DisconnectReason::Kicked(_) | DisconnectReason::Full)), "{reason:?}");
        };
        let ((own, rules), (heroes, expected)) = (self.rules(me), self.view(me));
        assert_eq!(BTreeSet::from_iter(self.patched.objects()), expected, "the view of the later build");
        for &Member { hero, .. } in heroes {
            let Sheet { score, ammo, .. } = self.live.server.get(hero).unwrap();
            let ammo = ammo * u32::from(hero == own.hero || hero == rules.hero);
            assert_eq!(self.patched.get(hero), Some(Record { points: score.into(), ammo, medals: 0 }));
        }
    }

    fn check_views(&self) {
        let server = &self.live.server;
        assert!(server.clients().all(|client| self.members.contains_key(&client) && !server.is_away(client)));
        self.check_patched_view();
        for (me, Player { client, objects, .. }) in self.present() {
            let ((own, rules), (heroes, expected)) = (self.rules(me), self.view(me));
            assert_eq!(BTreeSet::from_iter(objects.keys().copied()), expected, "the view of {me}");
            assert!(client.objects().count() == expected.len() && client.sync_progress() == 1.0);
            for &&Member { hero, party, .. } in &heroes {
                let Sheet { score, ammo, plan } = server.get(hero).unwrap();
                let (is_own, in_party) =
                    (hero == own.hero || hero == rules.hero, hero == own.hero || party == rules.party);
                let sheet = Sheet { score, ammo: ammo * u32::from(is_own), plan: plan * u32::from(in_party) };
                assert_eq!(
                    (client.get(hero), client.get::<Aim>(hero)),
                    (Some(sheet), server.get(hero)),
                    "{hero} on {me}"
                );
            }
            for chest in &self.chests {
                assert_eq!(client.get::<Chest>(*chest).unwrap().items.len(), usize::from(rules.chests.contains(chest)));
            }
        }
    }

    /// Sends each client a notice, and returns their numbers.
    fn notify_all(&mut self) -> BTreeMap<ClientId, u32> {
        let notify = |(&client, member): (_, &mut Member)| {
            member.notices += 1;
            Notice(member.notices).send(&mut self.live.server, client).unwrap();
            (client, member.notices)
        };
        self.members.iter_mut().map(notify).collect()
    }

    fn shut_down(&mut self) {
        let last = self.notify_all();
        let last =
            Vec::from_iter(self.live.players.iter().map(|it| Some(last[&it.client.id().filter(|_| it.is_running)?])));
        self.live.server.shut_down("the end");
        self.until("the server has shut down", |game| game.live.server.has_shut_down());
        for (player, last) in self.live.players.iter().zip(last) {
            let (notices, reason) = (player.numbers("Notice"), player.client.disconnect_reason());
            assert!(
                notices.is_sorted_by(|a, b| a < b) && !matches!(reason, Some(DisconnectReason::Violation(_))),
                "{reason:?}"
            );
            assert!(
                last.is_none()
                    || (notices.last() == last.as_ref() && matches!(reason, Some(DisconnectReason::ShutDown(_)))),
                "{reason:?}"
            );
            if let Some(ClientEvent::Connected { client, .. }) = player.events.first() {
                assert!(player.numbers("Chat").iter().all(|&line| self.listeners[line as usize].contains(client)));
            }
        }
    }
}
