//! What an owner writes, as other clients draw it.

use netschema_runtime::sim::{Direction, Frames, Link};
use netschema_runtime::{ClientConfig, ClientId, Error, NetId, WriteVerdict};

use crate::game::*;

/// An object with a [`Hand`], its owner, and a watcher on a clean link.
fn start_owner(seed: u64, uplink: Link, frames: Frames) -> (Sim, ClientId, NetId) {
    let (mut sim, owner) = start(seed, uplink, frames);
    sim.connect_at(Link::new().latency(ms(30)), ClientConfig::new(), Frames::per_second(60)).unwrap();
    let id = sim.server().spawn(&(Hand::default(), at(0.0))).unwrap();
    sim.server().set_owner(id, Some(owner)).unwrap();
    (sim, owner, id)
}

#[test]
fn steady_motion_is_seen_as_steady_through_a_jittery_uplink() {
    for (seed, rate) in (1..).zip([12, 20, 30, 50, 60, 144]) {
        // A slow owner's lost write leaves a longer gap than any delay should cover.
        let uplink = if rate < 30 { rough().loss(0.0) } else { rough() };
        let (mut sim, owner, id) = start_owner(seed, uplink, Frames::per_second(rate));
        let (mut x, mut drawn) = (0.0, Vec::new());
        for tick in 0..900 {
            // The server's changes to another state must not disturb it.
            move_steadily(&mut sim, id);
            sim.step_frames(|who, client| {
                if who == owner {
                    x += 30.0 / rate as f32;
                    _ = client.set(id, &Hand { x });
                } else {
                    drawn.extend(client.sample::<Hand>(id).filter(|_| tick > 120).map(|hand| hand.x));
                }
            });
        }
        let uneven = drawn.windows(2).filter(|pair| ((pair[1] - pair[0]) / 0.5 - 1.0).abs() > 0.25).count();
        println!("{rate} frames a second: {uneven} of {} frames are a quarter off speed", drawn.len());
        assert!(drawn.is_sorted(), "it stepped back");
        assert!(uneven * 50 <= drawn.len(), "{uneven} at {rate}");
    }
}

#[test]
fn an_owner_that_stops_is_seen_to_arrive_and_one_that_starts_does_not_jump() {
    let (mut sim, owner, id) = start_owner(1, rough(), Frames::per_second(60));
    let (mut x, mut drawn) = (0.0, Vec::new());
    for tick in 0..600 {
        sim.step_frames(|who, client| {
            if who == owner && (30..60).contains(&(tick % 100)) {
                x += 0.5;
                client.set(id, &Hand { x }).unwrap();
            } else if who != owner {
                drawn.extend(client.sample::<Hand>(id).map(|hand| hand.x));
            }
        });
    }
    assert_eq!(drawn.last(), Some(&x));
    assert!(drawn.windows(2).all(|pair| (0.0..1.6).contains(&(pair[1] - pair[0]))), "{drawn:?}");
}

#[test]
fn an_owners_teleport_is_never_seen_on_the_way_and_is_shown_to_the_validator_once() {
    for (is_marked, lost) in [(true, 0), (true, 1), (true, 6), (false, 0)] {
        let (mut sim, owner, id) = start_owner(2, clean(), Frames::per_second(60));
        let (teleports, counted) = std::sync::mpsc::channel();
        sim.server()
            .validate_writes::<Hand>(move |write| {
                assert!(write.made_at < write.tick.into());
                teleports.send(write.is_teleport).unwrap();
                WriteVerdict::Accept
            })
            .unwrap();
        let (mut side, mut frame, mut drawn) = (0, 0, Vec::new());
        for tick in 0..390 {
            if tick % 40 == 39 {
                sim.drop_next(owner, Direction::Up, lost);
            }
            sim.step_frames(|who, client| {
                if who != owner {
                    return drawn.extend(client.sample::<Hand>(id).map(|hand| hand.x));
                }
                frame += 1;
                if std::mem::replace(&mut side, (tick + 1) / 40 % 2) != side && is_marked {
                    client.teleport(id).unwrap();
                }
                _ = client.set(id, &Hand { x: side as f32 * 1000.0 + frame as f32 / 20.0 });
            });
        }
        assert!(drawn.iter().any(|&x| x > 1000.0));
        assert_eq!(drawn.iter().any(|x| (40.0..1000.0).contains(x)), !is_marked, "{lost} lost");
        assert_eq!(counted.try_iter().filter(|&is_teleport| is_teleport).count(), if is_marked { 9 } else { 0 });
    }
}

#[test]
fn only_the_owner_can_teleport() {
    let (mut sim, owner, id) = start_owner(3, clean(), Frames::per_second(30));
    (0..20).for_each(|_| sim.step());
    sim.step_frames(|who, client| {
        assert_eq!(client.teleport(id), if who == owner { Ok(()) } else { Err(Error::NotOwner(id)) });
        assert_eq!(client.teleport(NetId::NONE), Err(Error::NoSuchObject(NetId::NONE)));
    });
}

#[test]
fn the_servers_correction_is_drawn_in_its_own_tick() {
    let (mut sim, owner, id) = start_owner(4, rough(), Frames::per_second(60));
    let (mut x, mut corrected_at) = (0.0, f64::MAX);
    for tick in 0..140 {
        if tick == 100 {
            corrected_at = sim.server().tick().0 as f64;
            sim.server().set(id, &Hand { x: -500.0 }).unwrap();
            sim.server().teleport(id).unwrap();
        }
        sim.step_frames(|who, client| {
            if who == owner {
                x += 0.5;
                _ = (tick <= 100).then(|| client.set(id, &Hand { x }));
            } else if let Some((hand, time)) = client.sample::<Hand>(id).zip(client.render_time_of(id)) {
                assert_eq!(hand.x < 0.0, time.as_ticks() >= corrected_at, "{hand:?} at {time}");
            }
        });
    }
}

#[test]
fn a_field_is_steady_even_if_another_is_hidden_from_the_watcher() {
    let (mut sim, owner, id) = start_owner(5, rough(), Frames::per_second(60));
    sim.server().set(id, &Scout::default()).unwrap();
    let (mut x, mut drawn) = (0.0, Vec::new());
    for tick in 0..400 {
        sim.step_frames(|who, client| {
            if who == owner {
                x += 0.5;
                _ = client.set(id, &Scout { aim: 0.0, x });
            } else {
                drawn.extend(client.sample::<Scout>(id).filter(|_| tick > 120).map(|scout| scout.x));
            }
        });
    }
    let uneven = drawn.windows(2).filter(|pair| ((pair[1] - pair[0]) / 0.5 - 1.0).abs() > 0.25).count();
    assert!(uneven * 50 <= drawn.len(), "{uneven}");
}

#[test]
fn an_owners_object_stays_in_place_when_it_gets_a_parent() {
    for is_moved_by_owner in [false, true] {
        let (mut sim, owner, id) = start_owner(6, clean().jitter(ms(60)), Frames::per_second(60));
        let ship = sim.server().spawn(&(at(500.0),)).unwrap();
        sim.server().set_owner(ship, Some(owner)).unwrap();
        sim.server().set(id, &Hand { x: 501.0 }).unwrap();
        let mut frame = 0;
        for tick in 0..160 {
            if !is_moved_by_owner && tick == 100 {
                sim.server().set(id, &Hand { x: 1.0 }).unwrap();
            }
            if sim.server().get::<Hand>(id).unwrap().x < 100.0 {
                sim.server().set_parent(id, Some(ship)).unwrap();
            }
            sim.step_frames(|who, client| {
                let is_aboard = client.parent(id).is_some() || (is_moved_by_owner && tick >= 100);
                if who == owner {
                    frame += 1;
                    _ = client.set(
                        id,
                        &Hand {
                            x: if is_aboard { 1.0 } else { 501.0 } + (frame % 2) as f32 / 10.0 + frame as f32 / 1000.0,
                        },
                    );
                }
                // An owner that moves into the parent's space by itself is ahead of the server.
                if let Some(hand) = client.sample::<Hand>(id).filter(|_| !(is_moved_by_owner && who == owner)) {
                    let x = hand.x + client.sample_parent(id).map_or(0.0, |_| 500.0);
                    assert!((501.0..502.0).contains(&x), "{x} in tick {tick}");
                }
            });
        }
        assert_eq!(sim.client(owner).sample_parent(id), Some(ship));
    }
}
