//! What the server's game may do to its world in a tick, each done to both the server and the model.

use std::rc::Rc;

use netschema_runtime::interest::{Bitmasks, Region, Rooms, Viewpoint};
use netschema_runtime::{ClientId, EndReason, Error, NetId, Relevance, Tick};

use crate::game::{Game, pick};
use crate::guarantees::IdsAreNeverConfused;
use crate::model::{Eye, Player, Thing};
use crate::schema::{Body, Frozen, Pack, Spy, Stats, Unit};

impl Game {
    pub fn any_thing(&mut self) -> Option<NetId> {
        let index = self.rng.usize(..self.model.things.len().max(1));
        self.model.things.keys().skip(index).find(|id| !self.doomed.contains(id)).copied()
    }

    /// An object to act on. Trouble comes from several things happening to one object, so it is often the last one.
    fn next_subject(&mut self) -> Option<NetId> {
        let last = self.subject.filter(|&id| self.history.death(id).is_none() && self.rng.u8(..3) == 0);
        self.subject = last.or_else(|| self.any_thing());
        self.subject
    }

    pub fn any_client(&mut self) -> Option<ClientId> {
        self.rng.choice(self.model.players.keys().copied())
    }

    fn any_place(&mut self) -> [i16; 2] {
        [self.rng.i16(-100..100), self.rng.i16(-100..100)]
    }

    fn any_rooms(&mut self) -> Vec<u64> {
        (0..self.rng.usize(..3)).map(|_| self.rng.u64(..4)).collect()
    }

    pub fn act(&mut self) {
        let (id, client) = (self.next_subject(), self.any_client());
        match (self.rng.u32(..220), id, client) {
            (0..20, Some(_), _) => (0..self.rng.usize(1..8)).for_each(|_| self.move_something()),
            (20..34, Some(id), _) => self.move_thing(id),
            (34..40, Some(id), _) => self.change_team(id),
            (40..70, Some(id), _) => self.change_stats(id),
            (70..83, Some(id), _) => self.change_pack(id),
            (83..93, Some(id), _) => self.toggle_state(id),
            (93..98, Some(id), _) => self.overrule(id),
            (98..108, Some(id), _) => self.despawn(id),
            (108..118, Some(id), _) => self.change_owner(id),
            (118..130, Some(id), _) => self.change_attributes(id),
            (130..141, Some(id), _) if self.settings.has_links => self.change_link(id),
            (141..144, Some(id), _) if self.settings.has_links => self.spawn_large_follower(id),
            (144..174, Some(id), _) => self.call_from_server(id),
            (174..188, Some(id), Some(client)) => self.change_rules(client, id),
            (188..196, ..) => self.disturb(),
            (196, ..) => self.invite(),
            (197, ..) => self.stalled_for = self.rng.u32(..20),
            (198, ..) => self.reach_for_the_dead(),
            (199.., ..) | (_, None, _) if self.settings.is_crowd || self.model.things.len() < 150 => _ = self.spawn(),
            _ => {}
        }
    }

    pub fn spawn(&mut self) -> NetId {
        let stats = Stats { name: self.secrets.invent(&mut self.rng), ..Stats::default() };
        let unit = Unit { body: Body { at: self.any_place() }, stats };
        let tuple = || (unit.stats.clone(), unit.body.clone());
        let id = if self.rng.bool() { self.server.spawn(&unit) } else { self.server.spawn(&tuple()) }.unwrap();
        let is_new = !self.model.things.contains_key(&id) && self.history.death(id).is_none();
        ensure!(self, IdsAreNeverConfused::Object, is_new, "{id} was given twice");
        self.secrets.place(&unit.stats.name, id, self.server.tick());
        self.model.things_mut().insert(id, Rc::new(Thing::new(unit.body, unit.stats)));
        self.subject = Some(id);
        if self.rng.bool() {
            self.change_stats(id);
        }
        if self.rng.u8(..3) == 0 {
            self.change_team(id);
            self.model.thing(id).spy = true;
            self.server.set(id, &Spy).unwrap();
        }
        if self.settings.is_crowd && self.rng.u8(..4) > 0 {
            self.model.thing(id).velocity = [self.rng.i16(-2..3), self.rng.i16(-2..3)];
        }
        if self.rng.u8(..10) == 0 {
            self.change_rate(id);
        }
        id
    }

    /// Spawns a child or a rider that takes a while to arrive. What it leans on may be hidden meanwhile.
    fn spawn_large_follower(&mut self, up: NetId) {
        let (id, relation) = (self.spawn(), self.rng.usize(..2));
        let pack = Pack { items: (0..700).map(|_| self.rng.u16(..)).collect(), ..Pack::default() };
        self.server.set(id, &pack).unwrap();
        let thing = self.model.thing(id);
        (thing.pack, thing.is_small) = (Some(pack), false);
        self.link(id, relation, Some(up));
        self.to_hide = self.rng.bool().then(|| (Tick(self.tick().0 + self.rng.u64(1..4)), up));
    }

    pub fn hide_if_due(&mut self) {
        let due = self.to_hide.take_if(|(tick, _)| *tick <= self.server.tick());
        let alive = due.filter(|&(_, id)| self.history.death(id).is_none());
        if let Some(((_, id), client)) = alive.and_then(|due| Some((due, self.any_client()?))) {
            self.set_visible(client, id, Some(false));
        }
    }

    /// Moves a crowd in straight lines, which is what the codes predict.
    pub fn drift(&mut self) {
        if !self.settings.is_crowd {
            return;
        }
        let alive = self.model.things_mut().iter_mut().filter(|(id, _)| !self.doomed.contains(id));
        for (&id, thing) in alive.filter(|(_, thing)| thing.velocity != [0; 2]) {
            let Thing { body, velocity, .. } = Rc::make_mut(thing);
            for (at, velocity) in body.at.iter_mut().zip(velocity) {
                *velocity = if at.abs() > 110 { -at.signum() * velocity.abs() } else { *velocity };
                *at += *velocity;
            }
            self.server.set(id, body).unwrap();
        }
    }

    pub fn despawn(&mut self, id: NetId) {
        let end = pick(&mut self.rng, [EndReason::Destroyed, EndReason::TornOff]);
        if end == EndReason::Destroyed { self.server.despawn(id) } else { self.server.tear_off(id) }.unwrap();
        self.doom(id, self.tick(), end);
    }

    fn reach_for_the_dead(&mut self) {
        let Some(&id) = self.rng.choice(self.history.deaths.keys()) else { return };
        let (read, written) = (self.server.get::<Body>(id), self.server.set(id, &Body::default()));
        let is_gone = read.is_none() && written == Err(Error::NoSuchObject(id));
        ensure!(self, IdsAreNeverConfused::Stale, is_gone, "the server has {id} as {read:?}");
    }

    fn move_something(&mut self) {
        self.any_thing().into_iter().for_each(|id| self.move_thing(id));
    }

    fn move_thing(&mut self, id: NetId) {
        let (far, body) = (self.any_place(), &mut self.model.thing(id).body);
        body.at = if self.rng.u8(..5) == 0 { far } else { body.at.map(|axis| axis + self.rng.i16(-4..5)) };
        self.server.set(id, body).unwrap();
        self.model.thing(id).has_body = true;
    }

    fn change_stats(&mut self, id: NetId) {
        let friend = self.any_thing().unwrap_or_default();
        let (thing, rng, tick) = (self.model.thing(id), &mut self.rng, self.server.tick());
        let mut secret = |rng: &mut _| {
            let text = self.secrets.invent(rng);
            self.secrets.place(&text, id, tick);
            text
        };
        let stats = &mut thing.stats;
        for _ in 0..rng.usize(1..4) {
            match rng.u8(..12) {
                0 => stats.x = rng.u32(..3),
                1 => stats.y = rng.u32(..),
                2 => stats.ammo = rng.u16(..),
                3 => stats.bluff = rng.u8(..),
                4 => stats.plan = secret(rng),
                5 => stats.password = secret(rng).into(),
                6 => stats.face = rng.u8(..),
                7 => stats.coat = rng.u8(..),
                8 => stats.aura = secret(rng),
                9 => stats.title = format!("títle {}", rng.u8(..9)).into(),
                10 => stats.friend = friend,
                _ => thing.aura_on = rng.bool(),
            }
        }
        self.server.set(id, stats).unwrap();
        self.server.set_condition::<Stats>(id, "aura", thing.aura_on).unwrap();
    }

    fn change_pack(&mut self, id: NetId) {
        let (thing, rng) = (self.model.thing(id), &mut self.rng);
        let pack = thing.pack.get_or_insert_default();
        for _ in 0..rng.usize(1..4) {
            let (items, at) = (&mut pack.items, rng.f32());
            let at = (at * items.len() as f32) as usize;
            match rng.u8(..24) {
                0 => items.clear(),
                1 | 2 => *items = (0..rng.usize(..1200)).map(|_| rng.u16(..)).collect(),
                3..6 if at < items.len() => _ = items.remove(at),
                6..9 if at < items.len() => items.swap(0, at),
                9..14 => items.insert(at, rng.u16(..)),
                14..18 => _ = pack.pockets.insert(rng.u8(..6), rng.u16(..)),
                18..20 => _ = pack.pockets.remove(&rng.u8(..6)),
                _ => items.push(rng.u16(..)),
            }
        }
        self.server.set(id, pack).unwrap();
        thing.is_small = false;
    }

    fn toggle_state(&mut self, id: NetId) {
        let (thing, server) = (self.model.thing(id), &mut self.server);
        match self.rng.u8(..10) {
            7 | 8 if server.remove::<Body>(id).is_ok() => (thing.has_body, thing.velocity) = (false, [0; 2]),
            // Its conditional field must stay as it was switched.
            9 if server.remove::<Stats>(id).is_ok() => server.set(id, &thing.stats).unwrap(),
            0 | 1 => (thing.frozen = true, server.set(id, &Frozen).unwrap()).0,
            2 => assert_eq!(server.remove::<Frozen>(id), Ok(std::mem::take(&mut thing.frozen))),
            3 | 4 => (thing.spy = true, server.set(id, &Spy).unwrap()).0,
            5 => assert_eq!(server.remove::<Spy>(id), Ok(std::mem::take(&mut thing.spy))),
            _ => assert_eq!(server.remove::<Pack>(id), Ok(thing.pack.take().is_some())),
        }
    }

    fn change_owner(&mut self, id: NetId) {
        let owner = self.any_client().filter(|_| self.rng.u8(..4) > 0);
        self.set_owner(id, owner);
    }

    pub fn set_owner(&mut self, id: NetId, owner: Option<ClientId>) {
        let result = self.server.set_owner(id, owner);
        assert_eq!(result.is_ok(), self.model.things[&id].parent.is_none());
        if result.is_ok() {
            self.give(id, owner);
        }
        if owner.is_some() && self.model.things[&id].pose.is_none() {
            self.overrule(id);
        }
    }

    fn give(&mut self, id: NetId, owner: Option<ClientId>) {
        for id in self.model.with_descendants(id).into_iter().filter(|id| !self.doomed.contains(id)) {
            if self.model.things[&id].owner != owner {
                self.history.handovers.insert(id, self.server.tick());
            }
            let thing = self.model.thing(id);
            if thing.owner != owner {
                (thing.owner, thing.overruled) = (owner, self.server.tick());
            }
        }
    }

    fn change_team(&mut self, id: NetId) {
        let team = (self.rng.u8(..3) > 0).then(|| self.rng.u32(..2));
        self.model.thing(id).team = team;
        self.server.set_audience(id, "team", team).unwrap();
    }

    fn change_rate(&mut self, id: NetId) {
        let period = pick(&mut self.rng, [1, 2, 3, 6, 15, 30]);
        self.model.thing(id).period = period;
        self.server.set_rate(id, (period > 1).then(|| self.clock.rate_of(period))).unwrap();
    }

    fn change_attributes(&mut self, id: NetId) {
        self.ledger.rule_changes += 1;
        let rooms = self.any_rooms();
        let (thing, server, rng) = (self.model.thing(id), &mut self.server, &mut self.rng);
        match rng.u8(..7) {
            0 => {
                thing.relevance = pick(rng, [Relevance::Interest, Relevance::Always, Relevance::Owner]);
                server.set_relevance(id, thing.relevance).unwrap();
            }
            1 => {
                thing.radius = pick(rng, [0, 2, 10, 80]);
                server.set_extent(id, Region::sphere(thing.radius as f32)).unwrap();
            }
            2 => {
                thing.rooms = (rng.u8(..5) > 0).then_some(rooms);
                server.interest::<Rooms>().into_iter().for_each(|handler| match &thing.rooms {
                    Some(rooms) => handler.set_object(id, rooms),
                    None => handler.ignore_object(id),
                });
            }
            3 => {
                thing.mask = rng.bool().then(|| rng.u64(..8));
                server.interest::<Bitmasks>().into_iter().for_each(|handler| handler.set_object(id, thing.mask));
            }
            4 => {
                thing.priority = 0.2 + rng.f32() * 10.0;
                server.set_priority(id, thing.priority).unwrap();
            }
            5 => self.change_team(id),
            _ => self.change_rate(id),
        }
    }

    fn change_link(&mut self, id: NetId) {
        self.ledger.rule_changes += 1;
        let to = self.any_thing().filter(|_| self.rng.u8(..4) > 0);
        let relation = self.rng.usize(..3);
        self.link(id, relation, to);
    }

    /// Sets an object's parent, dependency or batch, in that order of `relation`.
    fn link(&mut self, id: NetId, relation: usize, to: Option<NetId>) {
        let result = match relation {
            0 => self.server.set_parent(id, to),
            1 => self.server.set_dependency(id, to),
            _ => self.server.set_batch(id, to),
        };
        if let Err(error) = result {
            return assert!(matches!(error, Error::BadLink { .. }), "{error}");
        }
        let thing = self.model.thing(id);
        *[&mut thing.parent, &mut thing.dependency, &mut thing.batch][relation] = to;
        if let Some(parent) = to.filter(|_| relation == 0) {
            self.give(id, self.model.things[&parent].owner);
        }
    }

    pub fn look_around(&mut self, client: ClientId) {
        let mut eyes = Vec::new();
        for _ in 0..pick(&mut self.rng, [1, 1, 1, 1, 0, 2, 3]) {
            let follows = self.any_thing().filter(|_| self.rng.bool());
            // Until the next step has placed it, an eye that follows an object is nowhere.
            let at = if follows.is_some() { [20_000, 0] } else { self.any_place() };
            eyes.push(Eye { at, follows, reach: self.rng.i32(20..130), is_box: self.rng.bool() });
        }
        let viewpoint = |eye: &Eye| {
            let region =
                if eye.is_box { Region::cuboid([eye.reach as f32; 3]) } else { Region::sphere(eye.reach as f32) };
            let fixed = Viewpoint::at([eye.at[0].into(), eye.at[1].into(), 0.0]);
            eye.follows.map_or(fixed, Viewpoint::following).seeing(region)
        };
        self.server.set_viewpoints(client, &eyes.iter().map(viewpoint).collect::<Vec<_>>()).unwrap();
        // An eye that goes on following an object keeps its place, which matters once that object is gone.
        for (new, old) in eyes.iter_mut().zip(&self.model.players[&client].eyes) {
            if new.follows.is_some() && new.follows == old.follows {
                new.at = old.at;
            }
        }
        self.model.player(client).eyes = eyes;
    }

    pub fn change_teams(&mut self, client: ClientId) {
        let teams: Vec<_> = (0..2).filter(|_| self.rng.bool()).collect();
        self.server.set_client_audience(client, "team", &teams).unwrap();
        self.model.player(client).teams = teams;
    }

    fn set_visible(&mut self, client: ClientId, id: NetId, visible: Option<bool>) {
        self.ledger.rule_changes += 1;
        let batch = self.model.batch_of(id);
        let Player { forced, forced_with_batch, .. } = self.model.player(client);
        forced_with_batch.retain(|id, _| !batch.contains(id));
        forced_with_batch.extend(batch.iter().filter_map(|&id| Some((id, visible?))));
        forced.retain(|other, shown| *other != id && (!*shown || visible == Some(true) || !batch.contains(other)));
        forced.extend(visible.map(|visible| (id, visible)));
        self.server.set_visible(client, id, visible).unwrap();
    }

    fn change_rules(&mut self, client: ClientId, id: NetId) {
        self.ledger.rule_changes += 1;
        let rooms = self.any_rooms();
        let (player, server, rng) = (self.model.player(client), &mut self.server, &mut self.rng);
        match rng.u8(..6) {
            0 => {
                player.rooms = rooms;
                server.interest::<Rooms>().into_iter().for_each(|handler| handler.set_client(client, &player.rooms));
            }
            1 => {
                player.mask = rng.u64(..8);
                server.interest::<Bitmasks>().into_iter().for_each(|handler| handler.set_client(client, player.mask));
            }
            2 | 3 => {
                let visible = pick(rng, [None, Some(true), Some(false)]);
                self.set_visible(client, id, visible);
            }
            4 => self.change_teams(client),
            _ => self.look_around(client),
        }
    }
}
