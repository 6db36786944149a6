//! Shots that are judged by what the shooter saw.

use netschema_runtime::sim::{Frames, Link};
use netschema_runtime::{
    ClientConfig, ClientId, NetId, RewindError, Server, ServerConfig, ServerEvent, Tick, ViewTime,
};

use crate::game::*;

/// The target moves up to a metre a tick, and is hit within this many metres.
const RADIUS: f32 = 0.25;

#[derive(Debug, Default)]
struct Score {
    shots: u32,
    hits: u32,
    /// What the shots would have hit without rewinding.
    naive_hits: u32,
}

/// Shoots at a weaving target where it is drawn, with inputs or with calls.
fn shoot(sim: &mut Sim, shooter: ClientId, target: NetId, with_calls: bool) -> Score {
    let (mut score, mut frame) = (Score::default(), 0);
    for age in 0..900 {
        let x = 12.0 * (sim.server().tick().0 as f32 / 12.0).sin();
        sim.server().set(target, &at(x)).unwrap();
        sim.step_frames(|_, client| {
            frame += 1;
            let aim = client.sample::<Body>(target).map_or(0.0, |body| body.x);
            let fire = age > 60 && frame % 3 == 0;
            if !with_calls {
                client.input(&Controls { push: 0.0, fire, aim }).unwrap();
            } else if fire {
                Shoot { aim }.send(client).unwrap();
            }
        });
        let input = sim.server().input::<Controls>(shooter).filter(|input| input.value.fire);
        let mut shots = Vec::from_iter(input.map(|input| (input.value.aim, input.view_time)));
        while let Some(event) = sim.server().poll_event() {
            if let ServerEvent::Rpc(GameServerRpc::Shoot(call)) = event {
                shots.push((call.args.aim, call.view_time));
            }
        }
        for (aim, view_time) in shots {
            let seen: Body = sim.server().rewind(shooter, view_time).get(target).unwrap();
            score.shots += 1;
            score.hits += u32::from((seen.x - aim).abs() < RADIUS);
            score.naive_hits += u32::from((x - aim).abs() < RADIUS);
        }
    }
    assert!(score.shots > 80 && score.naive_hits < score.shots / 10, "{score:?}");
    score
}

#[test]
fn a_shot_aimed_at_what_the_shooter_saw_hits() {
    for (seed, frames) in machines() {
        let (mut sim, shooter) = start(seed, rough(), frames);
        let target = sim.server().spawn(&(at(0.0),)).unwrap();
        let score = shoot(&mut sim, shooter, target, false);
        println!("{frames:?}: {score:?}");
        assert_eq!(score.hits, score.shots, "{frames:?}");
    }
}

#[test]
fn so_does_a_call_and_so_does_a_shot_at_a_slow_object() {
    for (with_calls, is_slow) in [(true, false), (false, true), (true, true)] {
        let (mut sim, shooter) = start(1, clean().jitter(ms(30)), Frames::per_second(60));
        let target = if is_slow { sim.server().spawn(&Barge::default()) } else { sim.server().spawn(&(at(0.0),)) };
        let score = shoot(&mut sim, shooter, target.unwrap(), with_calls);
        assert_eq!(score.hits, score.shots, "with calls: {with_calls}, slow: {is_slow}");
    }
}

#[test]
fn the_first_shot_hits_with_no_setting_at_any_rate() {
    for (ticks, frames, rate) in [(10, 10, 10.0), (30, 60, 30.0), (30, 60, 1.0), (144, 20, 2.0), (240, 10, 240.0)] {
        let mut sim = Sim::with_server(1, Server::new(ServerConfig::new().tick_rate(ticks)));
        let link = clean().latency(ms(150));
        let shooter = sim.connect_at(link, ClientConfig::new(), Frames::per_second(frames)).unwrap();
        let target = sim.server().spawn(&(at(0.0),)).unwrap();
        sim.server().set_rate(target, Some(rate)).unwrap();
        let shot = (0..13 * ticks).find_map(|tick| {
            move_steadily(&mut sim, target);
            sim.step_frames(|_, client| {
                let aim = client.sample::<Body>(target).map_or(0.0, |body| body.x);
                client.input(&Controls { push: 0.0, fire: tick > 11 * ticks, aim }).unwrap();
            });
            sim.server().input::<Controls>(shooter).filter(|input| input.value.fire)
        });
        let shot = shot.unwrap();
        let seen = sim.server().rewind(shooter, shot.view_time).try_get::<Body>(target);
        assert!(seen.is_ok_and(|seen| (seen.x - shot.value.aim).abs() < 0.05), "{ticks}: {seen:?} for {shot:?}");
    }
}

/// Where a steadily moving object was so many ticks ago, in ticks ago.
fn rewound(sim: &mut Sim, client: ClientId, id: NetId, ticks: u64) -> Result<u64, RewindError> {
    let now = sim.server().tick().0;
    sim.server().rewind(client, Tick(now - ticks).into()).try_get::<Body>(id).map(|body| now - (body.x * 2.0) as u64)
}

#[test]
fn no_claim_reaches_outside_the_window() {
    let config = |tick_rate| ServerConfig::new().tick_rate(tick_rate);
    let set =
        [(0, 0), (500, 15), (u64::MAX, 1000)].map(|(window, ticks)| (config(30).rewind_window(ms(window)), ticks));
    for (config, ticks) in set.into_iter().chain([(config(30), 30), (config(240), 240), (config(5), 12)]) {
        let mut sim = Sim::with_server(2, Server::new(config));
        let (client, id) = (sim.connect(clean()).unwrap(), sim.server().spawn(&(at(0.0),)).unwrap());
        for age in 0..ticks + 200 {
            sim.step();
            move_steadily(&mut sim, id);
            if age > ticks + 1 {
                assert_eq!([0, ticks].map(|ticks| rewound(&mut sim, client, id, ticks)), [Ok(0), Ok(ticks)]);
                let too_old = rewound(&mut sim, client, id, ticks + 1);
                let first = Tick(sim.server().tick().0 - ticks);
                assert!(matches!(too_old, Err(RewindError::TooOld { earliest, .. }) if earliest == first));
            }
        }
        let now = sim.server().tick();
        let future = sim.server().rewind(client, ViewTime::new(now, 0.5));
        assert_eq!((future.check(), future.iter::<Body>().count()), (Err(RewindError::Future), 0));
    }
}

#[test]
fn what_cannot_be_rewound_has_a_reason() {
    let (mut sim, client) = start(3, clean(), Frames::per_second(30));
    let [id, hidden, ended] = [(); 3].map(|()| sim.server().spawn(&(at(0.0),)).unwrap());
    sim.server().set_visible(client, hidden, Some(false)).unwrap();
    for _ in 0..20 {
        sim.step();
        [id, hidden, ended].into_iter().for_each(|id| move_steadily(&mut sim, id));
    }
    sim.server().despawn(ended).unwrap();
    sim.server().set(id, &Speed::default()).unwrap();
    assert_eq!(rewound(&mut sim, client, id, 5), Ok(5));
    assert_eq!(rewound(&mut sim, client, id, 21), Err(RewindError::NotYetSpawned(id)));
    assert_eq!(rewound(&mut sim, client, ended, 5), Ok(5));
    assert_eq!(rewound(&mut sim, client, hidden, 5), Err(RewindError::Forgotten(hidden)));
    let then = Tick(sim.server().tick().0 - 5).into();
    assert_eq!(sim.server().rewind(client, then).try_get::<Speed>(id), Err(RewindError::NoSuchState(id)));

    // Coming into view does not bring back the versions that no one was sent.
    sim.server().set_visible(client, hidden, None).unwrap();
    for _ in 0..3 {
        sim.step();
        move_steadily(&mut sim, hidden);
    }
    assert_eq!(
        [3, 4].map(|ticks| rewound(&mut sim, client, hidden, ticks)),
        [Ok(3), Err(RewindError::Forgotten(hidden))]
    );
    assert_eq!(
        [3, 2].map(|ticks| rewound(&mut sim, client, ended, ticks)),
        [Ok(3), Err(RewindError::NoSuchObject(ended))]
    );
    sim.server().kick(client, "bye").unwrap();
    assert_eq!(rewound(&mut sim, client, id, 5), Err(RewindError::NoSuchClient(client)));
}

#[test]
fn a_large_world_keeps_its_window_only_once_the_game_shows_that_it_rewinds() {
    let unlimited = || ServerConfig::new().tick_rate(240).bandwidth(netschema_runtime::Bandwidth::Unlimited);
    for (config, is_set) in [(unlimited(), false), (unlimited().rewind_window(ms(1000)), true)] {
        let mut sim = Sim::with_server(4, Server::new(config));
        let client = sim.connect(Link::new()).unwrap();
        let ids = Vec::from_iter((0..1024).map(|_| sim.server().spawn(&(at(0.0),)).unwrap()));
        for has_rewound in [false, true] {
            for _ in 0..150 {
                sim.step();
                ids.iter().for_each(|&id| move_steadily(&mut sim, id));
            }
            let far = if is_set || has_rewound { Ok(140) } else { Err(RewindError::Forgotten(ids[0])) };
            assert_eq!([64, 140].map(|ticks| rewound(&mut sim, client, ids[0], ticks)), [Ok(64), far]);
        }
    }
}

#[test]
fn nothing_is_hit_before_it_exists_or_on_the_way_of_a_teleport() {
    let (mut sim, client) = start(3, clean(), Frames::per_second(30));
    let (born, id) = (sim.server().tick(), sim.server().spawn(&(at(1.0),)).unwrap());
    sim.step();
    sim.server().set(id, &at(100.0)).unwrap();
    sim.server().teleport(id).unwrap();
    sim.step();
    sim.server().set(id, &at(102.0)).unwrap();
    sim.step();
    let server = sim.server();
    let seen = |tick| Vec::from_iter(server.rewind(client, ViewTime::new(Tick(tick), 0.5)).iter::<Body>());
    assert_eq!([born.0 - 1, born.0, born.0 + 1].map(seen), [vec![], vec![(id, at(1.0))], vec![(id, at(101.0))]]);
}
