//! Shots that are judged by what the shooter saw.

use netschema_runtime::sim::{Frames, Link};
use netschema_runtime::{ClientId, NetId, ServerConfig, ServerEvent, Tick, ViewTime};

use crate::game::*;

/// The target moves up to a metre a tick, and is hit within this many metres.
const RADIUS: f32 = 0.25;

fn start_rewinding(seed: u64, link: Link, frames: Frames) -> (Sim, ClientId) {
    start_with(ServerConfig::new().rewind_window(ms(800)), seed, link, frames)
}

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
        let (mut sim, shooter) = start_rewinding(seed, rough(), frames);
        let target = sim.server().spawn(&(at(0.0),)).unwrap();
        let score = shoot(&mut sim, shooter, target, false);
        println!("{frames:?}: {score:?}");
        assert_eq!(score.hits, score.shots, "{frames:?}");
    }
}

#[test]
fn so_does_a_call_and_so_does_a_shot_at_a_slow_object() {
    for (with_calls, is_slow) in [(true, false), (false, true), (true, true)] {
        let (mut sim, shooter) = start_rewinding(1, clean().jitter(ms(30)), Frames::per_second(60));
        let target = if is_slow { sim.server().spawn(&Barge::default()) } else { sim.server().spawn(&(at(0.0),)) };
        let score = shoot(&mut sim, shooter, target.unwrap(), with_calls);
        assert_eq!(score.hits, score.shots, "with calls: {with_calls}, slow: {is_slow}");
    }
}

#[test]
fn no_claim_reaches_outside_the_window() {
    for (window, ticks) in [(ms(0), 0), (ms(500), 15), (ms(u64::MAX), 120)] {
        let (mut sim, client) =
            start_with(ServerConfig::new().rewind_window(window), 2, clean(), Frames::per_second(30));
        let id = sim.server().spawn(&(at(0.0),)).unwrap();
        for age in 0..300 {
            sim.step();
            cruise(&mut sim, id);
            let server = sim.server();
            let x_at = |tick: u64| server.rewind(client, Tick(tick).into()).get::<Body>(id).map(|body| body.x * 2.0);
            let now = server.tick().0;
            assert_eq!(x_at(u64::MAX), Some(now as f32));
            if age >= ticks {
                assert_eq!(x_at(0), Some((now - ticks) as f32), "{window:?}");
            }
        }
    }
}

#[test]
fn nothing_is_hit_before_it_exists_or_on_the_way_of_a_teleport() {
    let (mut sim, client) = start_rewinding(3, clean(), Frames::per_second(30));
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
