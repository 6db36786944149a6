//! Crowds in steady motion, which share their baselines, and all that can take an object out of its baseline group.

use std::collections::BTreeMap;

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Bandwidth, ClientId, Level, Levels, NetId, ServerConfig, Tick};
use netschema_tests::world::*;

/// Objects that stop and go, of which some are too large to be sent whole when their level changes.
struct Crowd {
    sim: Simulation<World>,
    rng: Rng,
    walkers: Vec<Walker>,
}

struct Walker {
    id: NetId,
    velocity: [i16; 2],
    path: BTreeMap<Tick, Body>,
}

impl Crowd {
    fn new(seed: u64, config: ServerConfig, count: usize) -> Self {
        let (mut sim, mut rng) = (simulation(seed, config), Rng::with_seed(seed));
        let walker = |index| {
            let unit = unit_at(rng.i16(-300..300), rng.i16(-300..300));
            let id = if index % 5 == 0 { sim.server().spawn(&unit) } else { sim.server().spawn(&(unit.body.clone(),)) };
            Walker { id: id.unwrap(), velocity: [1, -1], path: [(Tick::default(), unit.body)].into() }
        };
        let walkers = (0..count).map(walker).collect();
        Self { sim, rng, walkers }
    }

    fn step(&mut self) {
        let server = self.sim.server();
        for Walker { id, velocity, path } in &mut self.walkers {
            if self.rng.u8(..20) == 0 {
                *velocity = if self.rng.u8(..4) == 0 { [0; 2] } else { [self.rng.i16(-4..=4), self.rng.i16(-4..=4)] };
            }
            let [x, y] = path.last_key_value().unwrap().1.at;
            let body = Body { at: [x + velocity[0], y + velocity[1]] };
            server.set(*id, &body).unwrap();
            path.insert(server.tick(), body);
        }
        self.sim.step();
    }

    fn any(&mut self) -> NetId {
        self.walkers[self.rng.usize(..self.walkers.len())].id
    }

    fn meddle(&mut self, client: ClientId) {
        let (id, other, is_on) = (self.any(), self.any(), self.rng.bool());
        let (choice, server) = (self.rng.u8(..12), self.sim.server());
        // Some links would make a cycle, and children take no owner.
        match choice {
            0 => _ = server.set_owner(id, is_on.then_some(client)),
            1 => _ = server.set_batch(id, Some(other)),
            2 => _ = server.set_dependency(id, Some(other)),
            3 => server.set_rate(id, is_on.then_some(7.0)).unwrap(),
            4 => server.set_visible(client, id, is_on.then_some(false)).unwrap(),
            5 => _ = Shout { number: 1 }.send(server, id).unwrap(),
            6 => server.set(id, &Pack { items: vec![7; 900] }).unwrap(),
            7 => server.set_held(client, self.rng.u8(..4) == 0).unwrap(),
            8 => {
                server.set_bandwidth(client, if is_on { Bandwidth::UpTo(3000) } else { Bandwidth::Unlimited }).unwrap()
            }
            _ => self.sim.drop_next(client, if is_on { Direction::Down } else { Direction::Up }, 1),
        }
    }

    /// Checks that each of a client's objects is as it was in the tick of its last update, or `now`.
    fn check(&mut self, client: ClientId, now: Option<Tick>, seed: u64) {
        client_events(&mut self.sim, client);
        let client = self.sim.client(client);
        assert!(client.id().is_some(), "seed {seed}");
        for Walker { id, path, .. } in self.walkers.iter().filter(|walker| client.contains(walker.id)) {
            let tick = now.or(client.updated_at(*id)).unwrap();
            assert_eq!(
                client.get(*id).as_ref(),
                path.range(..=tick).next_back().map(|(_, body)| body),
                "seed {seed}, {id}"
            );
        }
    }

    fn distances(&self, from: [f32; 2]) -> impl Iterator<Item = (NetId, [f32; 2])> {
        self.walkers.iter().map(move |Walker { id, path, .. }| {
            let [x, y] = path.last_key_value().unwrap().1.at.map(f32::from);
            (*id, [x - from[0], y - from[1]])
        })
    }
}

fn levels() -> Levels {
    Levels::new(20, 70).rate(Level::Midground, 10.0).rate(Level::Background, 4.0)
}

#[test]
fn a_crowd_stays_exact_whatever_befalls_its_objects() {
    for seed in 0..12 {
        let mut crowd = Crowd::new(seed, ServerConfig::new().levels(levels().rank_every(3).stickiness(1.0)), 250);
        let clients = [0, 40, 130].map(|latency| crowd.sim.connect(Link::new().latency(ms(latency))).unwrap());
        for client in clients {
            let player = crowd.any();
            crowd.sim.server().set_viewpoints(client, &[Viewpoint::following(player)]).unwrap();
        }
        for tick in 0..240 {
            if tick > 40 && tick % (1 + seed) == 0 {
                let client = clients[crowd.rng.usize(..clients.len())];
                crowd.meddle(client);
            }
            crowd.step();
            clients.into_iter().for_each(|client| crowd.check(client, None, seed));
        }
        clients.into_iter().for_each(|client| crowd.sim.server().set_held(client, false).unwrap());
        crowd.sim.settle().unwrap();
        let now = crowd.sim.server().tick();
        for client in clients {
            crowd.check(client, Some(now), seed);
            for &Walker { id, .. } in &crowd.walkers {
                assert_eq!(crowd.sim.client(client).level(id), crowd.sim.server().level(client, id), "seed {seed}");
            }
        }
    }
}

#[test]
fn the_last_step_arrives_though_its_packet_is_lost() {
    for lost in 1..6 {
        let mut crowd = Crowd::new(1, ServerConfig::new().levels(levels()), 250);
        let client = crowd.sim.connect(Link::new().latency(ms(60))).unwrap();
        crowd.sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3])]).unwrap();
        (0..60).for_each(|_| crowd.step());
        crowd.sim.drop_next(client, Direction::Down, lost);
        crowd.step();
        crowd.sim.settle().unwrap();
        let now = crowd.sim.server().tick();
        crowd.check(client, Some(now), lost.into());
    }
}

#[test]
fn objects_that_change_level_at_rest_settle_though_losses_go_on() {
    for seed in 0..3 {
        let mut crowd = Crowd::new(seed, ServerConfig::new().levels(levels()), 250);
        let client = crowd.sim.connect(Link::new().latency(ms(200))).unwrap();
        crowd.sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3])]).unwrap();
        (0..100).for_each(|_| crowd.step());
        crowd.sim.settle().unwrap();
        crowd.sim.server().set_viewpoints(client, &[Viewpoint::at([200.0; 3])]).unwrap();
        crowd.sim.set_link(client, Link::new().latency(ms(200)).loss(0.5), Link::new().latency(ms(200)));
        run(&mut crowd.sim, 400);
        assert!(crowd.sim.server().is_settled(), "seed {seed}");
    }
}

#[test]
fn a_tick_that_is_far_larger_than_the_last_arrives_in_the_end() {
    let mut crowd = Crowd::new(1, ServerConfig::new().bandwidth(Bandwidth::UpTo(100_000)), 250);
    let client = crowd.sim.connect(Link::new()).unwrap();
    (0..60).for_each(|_| crowd.step());
    let cargo = Cargo { bytes: noise(1, 300) };
    crowd.walkers.iter().for_each(|walker| crowd.sim.server().set(walker.id, &cargo).unwrap());
    crowd.sim.settle().unwrap();
    assert_eq!(crowd.sim.client(client).iter::<Cargo>().filter(|(_, held)| *held == cargo).count(), 250);
}

#[test]
fn a_rate_or_a_batch_takes_hold_of_objects_that_are_already_moving() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(Link::new()).unwrap();
    let ids: Vec<_> = (0..2000).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
    let (leader, slow, member, mut updates) = (ids[0], ids[1000], ids[1999], 0);
    for tick in 0..100 {
        if tick == 40 {
            sim.server().set_rate(slow, Some(3.0)).unwrap();
            sim.server().set_batch(member, Some(leader)).unwrap();
        }
        ids.iter().for_each(|&id| sim.server().set(id, &Body { at: [tick, tick * tick % 50] }).unwrap());
        sim.drop_next(client, Direction::Down, u32::from(tick > 50 && tick % 10 == 0));
        sim.step();
        if tick >= 50 {
            let client = sim.client(client);
            assert_eq!(client.get::<Body>(leader), client.get::<Body>(member));
            updates += client.changed_objects::<Body>().filter(|&id| id == slow).count();
        }
    }
    assert!((1..=5).contains(&updates), "{updates} updates in 50 ticks");
}

#[test]
fn levels_hold_the_weightiest_objects_of_a_moving_crowd() {
    for facing in [None, Some([1.0, 0.0, 0.0])] {
        let mut crowd = Crowd::new(2, ServerConfig::new().levels(levels().rank_every(1).stickiness(1.0)), 600);
        let client = crowd.sim.connect(Link::new()).unwrap();
        let priorities: BTreeMap<_, _> =
            crowd.walkers.iter().map(|walker| (walker.id, 0.5 + crowd.rng.f32())).collect();
        priorities.iter().for_each(|(&id, &priority)| crowd.sim.server().set_priority(id, priority).unwrap());
        for tick in 0..100u8 {
            let eye = [f32::from(tick % 40) * 2.5, 0.0];
            let viewpoint = Viewpoint::at([eye[0], eye[1], 0.0]);
            let viewpoint = facing.map_or(viewpoint, |facing| viewpoint.facing(facing));
            crowd.sim.server().set_viewpoints(client, &[viewpoint]).unwrap();
            crowd.step();
            let weigh = |(id, [x, y]): (NetId, [f32; 2])| {
                let distance = (100.0 + x * x + y * y).sqrt();
                let behind = facing.map_or(0.0, |_| 0.5 - 0.5 * x / distance);
                (priorities[&id] / distance * (1.0 - 0.6 * behind), id)
            };
            let mut weights: Vec<_> = crowd.distances(eye).map(weigh).collect();
            weights.sort_by(|a, b| b.0.total_cmp(&a.0));
            let found: Vec<_> = weights.iter().map(|&(_, id)| crowd.sim.server().level(client, id).unwrap()).collect();
            let expected = [(Level::Foreground, 20), (Level::Midground, 70), (Level::Background, 510)];
            assert_eq!(found, expected.map(|(level, count)| vec![level; count]).concat(), "tick {tick}");
        }
    }
}

#[test]
fn a_moving_view_holds_exactly_what_is_within_it() {
    let mut crowd = Crowd::new(3, ServerConfig::new(), 600);
    crowd.sim.server().add_interest(Proximity::new(Axes::Xy, 50.0).margin(7.0));
    let client = crowd.sim.connect(Link::new()).unwrap();
    let (mut eye, mut radius, mut in_view) = ([0.0; 2], 150.25, BTreeMap::new());
    for _ in 0..200 {
        match crowd.rng.u8(..20) {
            0 => eye = eye.map(|axis| 60.0 - axis),
            1 => radius = 270.5 - radius,
            2..8 => {}
            _ => eye = eye.map(|axis| axis + f32::from(crowd.rng.i8(-3..=3))),
        }
        let viewpoint = Viewpoint::at([eye[0], eye[1], 0.0]).seeing(Region::sphere(radius));
        crowd.sim.server().set_viewpoints(client, &[viewpoint]).unwrap();
        crowd.step();
        for (id, [x, y]) in crowd.distances(eye).collect::<Vec<_>>() {
            let is_seen = in_view.entry(id).or_insert(false);
            *is_seen = x.hypot(y) <= radius + if *is_seen { 7.0 } else { 0.0 };
            assert_eq!(crowd.sim.server().level(client, id).is_some(), *is_seen, "{id} at {x}, {y}");
        }
    }
}
