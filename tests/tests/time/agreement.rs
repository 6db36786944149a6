//! A rewind gives what the client drew, whatever made the client draw that.

use std::collections::BTreeMap;

use netschema_runtime::sim::{Frames, Link};
use netschema_runtime::{Bandwidth, ClientConfig, Level, Levels, NetId, ServerConfig, ServerEvent};

use crate::game::*;

/// The objects move up to a metre in a tick, and an input's view time is rounded to 1/32 of a tick.
const TOLERANCE: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Case {
    #[default]
    Plain,
    SlowKind,
    OwnRate,
    /// The objects keep changing places in the foreground.
    Levels,
    TightBudget,
    StopAndGo,
    /// The objects live for half a second, and their slots are reused.
    ShortLives,
    /// The objects keep leaving the view and returning.
    Blinking,
}

fn weave(index: usize, tick: u64, case: Case) -> f32 {
    let tick = tick + 7 * index as u64;
    let tick = if case == Case::StopAndGo { tick / 60 * 25 + (tick % 60).min(25) } else { tick };
    100.0 + 12.0 * (tick as f32 / 12.0).sin()
}

/// The share of the drawn objects that a rewind has in the same place, over all shots.
fn agreement(case: Case, seed: u64, link: Link, frames: Frames, with_calls: bool) -> f64 {
    let (config, count) = match case {
        Case::TightBudget => (ServerConfig::new().bandwidth(Bandwidth::UpTo(2000)), 150),
        Case::Levels => (ServerConfig::new().levels(Levels::new(3, 0).rate(Level::Background, 6.0)), 8),
        _ => (ServerConfig::new(), 8),
    };
    let (mut sim, shooter) = start_with(config, seed, link, frames);
    let spawn = |sim: &mut Sim| {
        let server = sim.server();
        let id = if case == Case::SlowKind { server.spawn(&Barge::default()) } else { server.spawn(&(at(100.0),)) };
        if case == Case::OwnRate {
            server.set_rate(id.clone().unwrap(), Some(7.5)).unwrap();
        }
        id.unwrap()
    };
    let mut ids: Vec<NetId> = (0..count).map(|_| spawn(&mut sim)).collect();
    let (mut drawn, mut shot, mut agreed, mut total) = (BTreeMap::new(), 0u32, 0, 0);
    let mut levels = Vec::new();
    for age in 0..500 {
        let (tick, turn) = (sim.server().tick().0, age / 2 % count);
        match case {
            Case::ShortLives if age % 2 == 0 => {
                let new = spawn(&mut sim);
                sim.server().despawn(std::mem::replace(&mut ids[turn], new)).unwrap();
            }
            Case::Blinking if age % 2 == 0 => {
                sim.server().set_visible(shooter, ids[turn], Some(age / 16 % 3 > 0)).unwrap()
            }
            Case::Levels if age % 20 == 0 => {
                sim.server().set_priority(ids[age / 20 % count], 1.0 + age as f32).unwrap()
            }
            _ => {}
        }
        for (index, &id) in ids.iter().enumerate() {
            sim.server().set(id, &at(weave(index, tick, case))).unwrap();
        }
        // A shot's `aim` is its number.
        sim.step_frames(|_, client| {
            shot += 1;
            levels.extend(client.level(ids[0]));
            drawn.insert(shot, Vec::from_iter(client.samples::<Body>()));
            if with_calls {
                Shoot { aim: shot as f32 }.send(client).unwrap();
            } else {
                client.input(&Controls { aim: shot as f32, ..Controls::default() }).unwrap();
            }
        });
        let input = sim.server().input::<Controls>(shooter).filter(|input| input.repeats == 0);
        let mut shots = Vec::from_iter(input.map(|input| (input.value.aim, input.view_time)));
        while let Some(event) = sim.server().poll_event() {
            if let ServerEvent::Rpc(GameServerRpc::Shoot(call)) = event {
                shots.push((call.args.aim, call.view_time));
            }
        }
        for (number, view_time) in shots.into_iter().filter(|_| age > 60) {
            let rewind = sim.server().rewind(shooter, view_time);
            // A reliable call can be retransmitted until it is older than the window.
            if rewind.check().is_err() {
                continue;
            }
            let rewound = BTreeMap::from_iter(rewind.iter::<Body>());
            let drawn = &drawn[&(number.round() as u32)];
            if let Some((first, _)) = drawn.first() {
                assert_eq!(rewind.get::<Body>(*first).as_ref(), rewound.get(first));
            }
            total += drawn.len();
            agreed += drawn
                .iter()
                .filter(|(id, body)| rewound.get(id).is_some_and(|seen| (seen.x - body.x).abs() < TOLERANCE))
                .count();
        }
    }
    levels.dedup();
    assert_eq!(levels.len() > 3, case == Case::Levels, "{levels:?}");
    assert!(total > 500, "{total} with {case:?}");
    agreed as f64 / total as f64
}

#[test]
fn a_rewind_has_each_object_where_the_client_drew_it() {
    use Case::*;
    let mut shares = Vec::new();
    for case in [Plain, SlowKind, OwnRate, Levels, TightBudget, StopAndGo, ShortLives, Blinking] {
        for (seed, frames) in machines().step_by(2) {
            let share = agreement(case, seed, rough().loss(0.1), frames, seed == 3);
            println!("{case:?}, {frames:?}: {share:.4}");
            shares.push(share);
        }
    }
    assert!(shares.iter().all(|&share| share > 0.99), "{shares:?}");
}

#[test]
fn so_it_has_an_object_that_another_client_moves() {
    let (mut sim, shooter) = start(1, rough(), Frames::per_second(60));
    let owner = sim.connect_at(rough(), ClientConfig::new(), Frames::per_second(50).uneven(0.2)).unwrap();
    let id = sim.server().spawn(&(Hand::default(),)).unwrap();
    sim.server().set_owner(id, Some(owner)).unwrap();
    let (mut hits, mut shots) = (0, 0);
    for age in 0..900 {
        sim.step_frames(|who, client| {
            if who == owner {
                let time = client.server_time().unwrap().as_ticks() as f32;
                _ = client.set(id, &Hand { x: 12.0 * (time / 12.0).sin() });
            } else {
                let aim = client.sample::<Hand>(id).map_or(0.0, |hand| hand.x);
                client.input(&Controls { aim, ..Controls::default() }).unwrap();
            }
        });
        if let Some(input) = sim.server().input::<Controls>(shooter).filter(|input| age > 60 && input.repeats == 0) {
            let seen: Hand = sim.server().rewind(shooter, input.view_time).get(id).unwrap();
            shots += 1;
            hits += u32::from((seen.x - input.value.aim).abs() < TOLERANCE);
        }
    }
    assert!(shots > 800 && hits * 100 >= shots * 99, "{hits} of {shots}");
}

#[test]
fn a_rewind_has_the_parent_of_that_moment() {
    let (mut sim, client) = start(2, clean(), Frames::per_second(30));
    let [ship, passenger] = [(); 2].map(|()| sim.server().spawn(&(at(0.0),)).unwrap());
    (0..10).for_each(|_| sim.step());
    let boarded = sim.server().tick();
    sim.server().set_parent(passenger, Some(ship)).unwrap();
    (0..10).for_each(|_| sim.step());
    let parents = [boarded.0 - 1, boarded.0]
        .map(|tick| sim.server().rewind(client, netschema_runtime::Tick(tick).into()).parent(passenger));
    assert_eq!(parents, [None, Some(ship)]);
}
