//! What a game draws and may do while it pauses, slows and seeks.

use std::io::Cursor;
use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    CallErrorKind, Client, ClientConfig, ClientEvent, DisconnectReason, NetId, Predicted, Replicated, Tick, protocol,
};

use crate::rig::{TICK, Viewer};
use crate::{new, old};

/// Where the hero is at a time.
fn x_at(ticks: f64) -> f64 {
    ticks / 2.0 - 90.0
}

/// A client's recording of its own hero, who walks for ten seconds and says something in every tick.
fn walk() -> (Vec<u8>, NetId) {
    let mut sim = Simulation::<old::Game>::new(1);
    let client = sim.connect(Link::new().latency(Duration::from_millis(50))).unwrap();
    let recording = sim.client(client).record(Vec::new()).unwrap();
    let hero = sim.server().spawn(&old::Hero::default()).unwrap();
    sim.server().set_owner(hero, Some(client)).unwrap();
    for _ in 0..300 {
        let server = sim.server();
        server.set(hero, &old::Place { at: [x_at(server.tick().0 as f64) as f32, 0.0] }).unwrap();
        old::Say { text: "hi".into() }.send(server).unwrap();
        sim.step_frames(|_, client| while client.poll_event().is_some() {});
    }
    (recording.finish().unwrap(), hero)
}

fn calls(events: &[ClientEvent<old::Game>]) -> usize {
    events.iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).count()
}

#[test]
fn samples_follow_the_clock_at_any_speed_in_a_pause_and_right_after_a_seek() {
    let (file, hero) = walk();
    let (mut viewer, mut predicted) = (Viewer::<old::Game>::new(&file), Predicted::<old::Place>::new(hero));
    for (tick, speed, is_paused) in [(200, 1.0, false), (60, 0.1, false), (61, 1.0, true), (150, 8.0, false)] {
        viewer.replay().set_speed(speed);
        viewer.replay().set_paused(is_paused);
        assert_eq!(calls(&viewer.seek(Tick(tick))), 0);
        for frame in 0..20 {
            let time = tick as f64 + if is_paused { 0.0 } else { speed * 0.3 * f64::from(frame) };
            assert!((viewer.replay().time().as_ticks() - time).abs() < 0.01, "{tick}, {frame}");

            assert_eq!(viewer.client.input(&old::Controls::default()), Ok(0));
            predicted.update(&mut viewer.client, |_, _: &old::Controls, _| panic!("a replay predicts nothing"));
            let drawn = Vec::from_iter(viewer.client.samples::<old::Place>().map(|(_, place)| place));
            assert!((f64::from(drawn[0].at[0]) - x_at(time - 2.0)).abs() < 0.01, "{tick}, {frame}: {drawn:?}");
            assert_eq!(predicted.sample(&viewer.client).as_slice(), drawn);
            viewer.frame(Duration::from_millis(10));
        }
    }
}

#[test]
fn a_replay_connects_waits_at_its_end_and_sends_nothing() {
    let (file, hero) = walk();
    let mut viewer = Viewer::<old::Game>::new(&file);
    let events = viewer.play_to_end();
    assert!(matches!(events[0], ClientEvent::Connected { client, .. } if Some(client) == viewer.client.owner(hero)));
    assert!(events.iter().any(|event| matches!(event, ClientEvent::Synced { .. })) && calls(&events) > 290);

    (0..100).for_each(|_| assert!(viewer.frame(Duration::from_secs(1)).is_empty()));
    assert_eq!(viewer.client.sample::<old::Place>(hero), viewer.client.get(hero));
    assert!(!viewer.client.can_set::<old::Aim>(hero) && viewer.client.record(Vec::new()).is_err());
    assert_eq!(old::Wave {}.send(&mut viewer.client).unwrap_err().kind, CallErrorKind::NotAllowed);

    viewer.seek(Tick(0));
    assert_eq!(viewer.client.tick(), *viewer.replay().ticks().start());
    viewer.client.disconnect();
    assert!(matches!(viewer.frame(TICK)[..], [ClientEvent::Disconnected { reason: DisconnectReason::Left, .. }]));
}

#[test]
fn a_replay_waits_for_a_game_that_polls_slowly_and_loses_no_call() {
    let (file, _) = walk();
    let all = calls(&Viewer::new(&file).play_to_end());
    let mut viewer =
        Viewer::of(Client::<old::Game>::play(Cursor::new(file), ClientConfig::new().max_events(4)).unwrap());
    viewer.replay().set_speed(64.0);
    (0..20).for_each(|_| viewer.receive(TICK));
    assert!(viewer.replay().time().tick().since(*viewer.replay().ticks().start()) < 10);
    assert_eq!(calls(&viewer.play_to_end()), all);
}

#[test]
fn a_later_build_plays_it_and_an_incompatible_one_says_why_not() {
    let (file, hero) = walk();
    let mut viewer = Viewer::<new::Game>::new(&file);
    viewer.seek(Tick(100));
    assert_eq!(viewer.client.get::<new::Vitals>(hero).map(|it| (it.life, it.shield)), Some((100, 7)));
    assert_eq!(viewer.client.sample::<new::Transform>(hero).unwrap().at[0], x_at(98.0) as f32);
    let is_loud = |event: &_| matches!(event, ClientEvent::Rpc(new::GameClientRpc::Say(call)) if call.args.is_loud);
    assert!(viewer.frame(TICK).iter().any(is_loud));

    #[derive(Replicated)]
    struct Place {
        at: bool,
    }
    protocol! { Other { states: [Place] } }
    let events = Viewer::<Other>::new(&file).frame(TICK);
    let [ClientEvent::Disconnected { reason, .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!(reason.to_string(), "the builds' protocols differ in `Place.at`");
}

#[test]
fn a_replay_is_synced_when_its_client_was() {
    let mut sim = Simulation::<old::Game>::new(1);
    let id = sim.server().spawn(&old::Crate::default()).unwrap();
    let mut client = Client::<old::Game>::connect(sim.transport(Link::new().latency(4 * TICK)), ClientConfig::new());
    let recording = client.record(Vec::new()).unwrap();
    for _ in 0..90 {
        sim.step();
        client.receive(sim.now());
        client.send(sim.now());
    }
    let mut viewer = Viewer::<old::Game>::new(&recording.finish().unwrap());
    let events = viewer.frame(TICK);
    assert!(matches!(events[..], [ClientEvent::Connected { .. }]) && viewer.client.sync_progress() == 0.0);
    let events = viewer.play_to_end();
    assert!(matches!(events[..], [ClientEvent::Spawned { id: first, .. }, ClientEvent::Synced { .. }] if first == id));
}
