//! Objects as they are sampled over time.

use netschema_runtime::sim::{Direction, Frames};
use netschema_runtime::{Bandwidth, ClientEvent, Level, Levels, NetId, ServerConfig};

use crate::game::*;

/// One frame's sample.
#[derive(Clone, Copy, Debug)]
struct Shown {
    x: f64,
    /// The object's own render time, and how far that is behind the client's.
    time: f64,
    delay: f64,
}

/// Runs `tick` before each of so many steps, and samples an object in every frame in which it can be.
fn watch(sim: &mut Sim, id: NetId, ticks: u32, mut tick: impl FnMut(&mut Sim)) -> Vec<Shown> {
    let mut shown = Vec::new();
    for _ in 0..ticks {
        tick(sim);
        sim.step_frames(|_, client| {
            if let Some((body, time)) = client.sample::<Body>(id).zip(client.render_time_of(id)) {
                let delay = client.render_time().unwrap().as_ticks() - time.as_ticks();
                shown.push(Shown { x: body.x.into(), time: time.as_ticks(), delay });
            }
        });
    }
    shown
}

/// Checks that a steadily moving object never steps back, and returns the share of frames that had it just where it belonged.
fn share_exact(shown: &[Shown]) -> f64 {
    assert!(shown.len() > 100);
    for pair in shown.windows(2) {
        assert!(pair[1].x >= pair[0].x && pair[1].time >= pair[0].time, "{pair:?}");
    }
    let settled = &shown[shown.len() / 5..];
    settled.iter().filter(|shown| (shown.x - shown.time / 2.0).abs() < 0.005).count() as f64 / settled.len() as f64
}

#[test]
fn an_object_in_steady_motion_never_steps_back() {
    for (seed, frames) in machines() {
        let (mut sim, _) = start(seed, rough(), frames);
        let id = sim.server().spawn(&(at(0.0),)).unwrap();
        let share = share_exact(&watch(&mut sim, id, 6000, |sim| move_steadily(sim, id)));
        println!("{frames:?}: {share:.4} of frames exact");
        assert!(share > 0.98, "{share} with {frames:?}");
    }
}

#[test]
fn after_an_outage_it_catches_up_without_stepping_back() {
    let (mut sim, client) = start(1, rough().reordering(0.05, ms(80)).bursts(0.02, 6), Frames::per_second(60));
    let id = sim.server().spawn(&(at(0.0),)).unwrap();
    let shown = watch(&mut sim, id, 600, |sim| {
        move_steadily(sim, id);
        if sim.server().tick().0 == 200 {
            sim.outage(client, ms(1500));
        }
    });
    assert!(share_exact(&shown) > 0.6);
}

#[test]
fn the_delay_fits_the_rate_of_a_kind_an_object_and_a_level() {
    let levels = Levels::new(0, 0).rate(Level::Background, 10.0);
    for (case, period) in [("kind", 6.0), ("object", 5.0), ("level", 3.0)] {
        let config = if case == "level" { ServerConfig::new().levels(levels) } else { ServerConfig::new() };
        let (mut sim, _) = start_with(config, 2, clean().jitter(ms(30)), Frames::per_second(60));
        let id = if case == "kind" { sim.server().spawn(&Barge::default()) } else { sim.server().spawn(&(at(0.0),)) };
        let id = id.unwrap();
        if case == "object" {
            sim.server().set_rate(id, Some(6.0)).unwrap();
        }
        let shown = watch(&mut sim, id, 400, |sim| move_steadily(sim, id));
        assert_eq!(share_exact(&shown), 1.0, "{case}");
        assert!((shown.last().unwrap().delay - (period - 1.0)).abs() < 0.01, "{case}: {:?}", shown.last());
    }
}

#[test]
fn the_delay_shrinks_again_with_the_period() {
    let (mut sim, _) = start(3, clean(), Frames::per_second(60));
    let id = sim.server().spawn(&(at(0.0),)).unwrap();
    sim.server().set_rate(id, Some(3.0)).unwrap();
    assert!(watch(&mut sim, id, 120, |sim| move_steadily(sim, id)).last().unwrap().delay > 8.9);
    sim.server().set_rate(id, None).unwrap();
    let shown = watch(&mut sim, id, 120, |sim| move_steadily(sim, id));
    assert_eq!((share_exact(&shown), shown.last().unwrap().delay), (1.0, 0.0));
}

#[test]
fn objects_under_a_tight_budget_glide() {
    let config = ServerConfig::new().bandwidth(Bandwidth::UpTo(1500));
    let (mut sim, _) = start_with(config, 4, clean(), Frames::per_second(60));
    let ids: Vec<_> = (0..400).map(|_| sim.server().spawn(&(at(0.0),)).unwrap()).collect();
    let shown = watch(&mut sim, ids[200], 400, |sim| ids.iter().for_each(|&id| move_steadily(sim, id)));
    let longest = shown[shown.len() / 2..].windows(2).fold(0.0, |most, pair| (pair[1].x - pair[0].x).max(most));
    assert!(shown.last().unwrap().delay >= 1.0, "the budget was not tight");
    // On time, it would move a quarter of a metre in each frame.
    assert!(share_exact(&shown) > 0.5 && longest < 0.5, "{longest}");
}

#[test]
fn an_object_that_has_rested_starts_when_it_started() {
    for rest in [40, 700] {
        let (mut sim, _) = start(5, clean(), Frames::per_second(144));
        let id = sim.server().spawn(&(at(0.0),)).unwrap();
        let started = sim.server().tick().0 + rest;
        let shown = watch(&mut sim, id, rest as u32 + 30, |sim| {
            let x = sim.server().tick().0.saturating_sub(started) as f32;
            sim.server().set(id, &at(x)).unwrap();
        });
        assert!(shown.last().unwrap().x > 20.0);
        for shown in shown {
            assert!((shown.x - (shown.time - started as f64).max(0.0)).abs() < 0.01, "{shown:?} from {started}");
        }
    }
}

#[test]
fn a_teleport_is_never_seen_on_the_way_even_if_its_packet_is_lost() {
    for (is_marked, lost) in [(true, 0), (true, 1), (true, 5), (false, 0)] {
        let (mut sim, client) = start(6, clean(), Frames::per_second(144));
        let id = sim.server().spawn(&(at(0.0),)).unwrap();
        let shown = watch(&mut sim, id, 400, |sim| {
            let tick = sim.server().tick().0;
            sim.server().set(id, &at((tick / 40 % 2 * 1000 + tick % 40) as f32)).unwrap();
            if tick % 40 == 0 && is_marked {
                sim.server().teleport(id).unwrap();
                sim.drop_next(client, Direction::Down, lost);
            }
        });
        assert!(shown.iter().any(|shown| shown.x > 1000.0));
        assert_eq!(shown.iter().any(|shown| (40.0..1000.0).contains(&shown.x)), !is_marked, "{lost} lost");
    }
}

#[test]
fn an_ended_object_is_sampled_until_render_time_passes_its_end() {
    let (mut sim, _) = start(7, clean(), Frames::per_second(144));
    (0..60).for_each(|_| sim.step_frames(|_, client| assert_eq!(client.samples::<Body>().count(), 0)));
    let born = sim.server().tick().0 as f64;
    let id = sim.server().spawn(&(at(0.0),)).unwrap();
    let (mut has_ended, mut frames_after_end) = (false, 0);
    for age in 0..60 {
        if age <= 30 {
            move_steadily(&mut sim, id);
        }
        if age == 30 {
            sim.server().despawn(id).unwrap();
        }
        sim.step_frames(|_, client| {
            while let Some(event) = client.poll_event() {
                has_ended |= matches!(event, ClientEvent::Despawned { .. });
            }
            let time = client.render_time().unwrap().as_ticks();
            let samples: Vec<_> = client.samples::<Body>().collect();
            if (time - born).abs() > 0.01 && (time - born - 30.0).abs() > 0.01 {
                assert_eq!(samples.len(), usize::from((born..born + 30.0).contains(&time)), "at {time}");
                assert_eq!(client.is_shown(id), !samples.is_empty());
            }
            assert!(samples.iter().all(|(_, body)| (f64::from(body.x) - time / 2.0).abs() < 0.005));
            if has_ended {
                assert_eq!((client.get::<Body>(id), client.sample(id)), (None, samples.first().map(|(_, body)| *body)));
                frames_after_end += samples.len();
            }
        });
    }
    assert!(frames_after_end > 5, "{frames_after_end}");
}
