//! States with `singleton`.

use std::collections::BTreeMap;

use netschema_runtime::interest::{Axes, Proximity, Rooms};
use netschema_runtime::sim::Link;
use netschema_runtime::{
    CallErrorKind, ClientEvent, Error, Level, Levels, NetId, Priorities, Prioritizer, ServerConfig, ServerEvent,
};
use netschema_tests::seeds;
use netschema_tests::world::rough;

use crate::game::*;
use crate::rig::{Rig, SECOND, on_server_and_edge};

fn clock(seconds: u16) -> Clock {
    Clock { seconds, sun: seconds.into() }
}

#[test]
fn it_is_set_changed_and_removed_without_an_id() {
    on_server_and_edge(|rig| {
        let client = rig.join(Link::new());
        rig.settle();
        assert_eq!((rig.server.singleton::<Clock>(), rig.client(client).singleton::<Clock>()), (None, None));

        for expected in [Some(clock(1)), Some(clock(2)), None, Some(clock(3))] {
            match &expected {
                Some(clock) => rig.server.set_singleton(clock).unwrap(),
                None => assert_eq!(rig.server.remove_singleton::<Clock>(), Ok(true)),
            }
            assert_eq!(rig.server.singleton(), expected);
            rig.until("it changes", |rig| rig.clients[0].singleton_changed::<Clock>());
            assert_eq!(rig.client(client).singleton(), expected);
            assert!(!rig.client(client).singleton_changed::<Rules>());
            rig.step();
            assert!(!rig.client(client).singleton_changed::<Clock>());
        }
        let mut copy = Clock::default();
        assert!(rig.client(client).read_singleton_into(&mut copy));
        assert_eq!(copy, clock(3));
        let inspected = [rig.server.inspect_singletons(), rig.client(client).inspect_singletons()];
        assert_eq!(inspected.map(|all| format!("{all:?}")), [r#"[("Clock", Clock { seconds: 3, sun: 3.0 })]"#; 2]);
    });
}

#[test]
fn it_is_no_object_to_the_game() {
    on_server_and_edge(|rig| {
        rig.server.set_singleton(&clock(1)).unwrap();
        let client = rig.join(Link::new());
        rig.settle();
        rig.server.set_singleton(&clock(2)).unwrap();
        rig.until("it changes", |rig| rig.clients[0].singleton_changed::<Clock>());
        let seen = rig.client(client);
        assert_eq!(seen.objects().count() + seen.iter::<Clock>().count() + seen.changed::<Clock>().count(), 0);
        assert_eq!(seen.samples::<Clock>().count(), 0);
        assert_eq!(rig.server.objects().count() + rig.server.iter::<Clock>().count(), 0);
        match &rig.client_events(client)[..] {
            [ClientEvent::Connected { .. }, ClientEvent::Synced { .. }, ClientEvent::Notify { id, change, .. }] => {
                assert_eq!(*id, NetId::NONE);
                assert!(matches!(change, GameNotify::Clock(ClockChange::Seconds { old: 1, new: 2 })));
            }
            events => panic!("{events:?}"),
        }

        // This is the id that the clock has on the wire.
        let guessed = NetId::from_bits(1 << 32);
        let missing = Err(Error::NoSuchObject(guessed));
        assert_eq!(rig.server.despawn(guessed), missing);
        assert_eq!(rig.server.set_owner(guessed, Some(client)), missing);
        assert_eq!(rig.server.set_visible(client, guessed, Some(false)), missing);
        assert_eq!(rig.server.set(guessed, &Board::default()), missing);
        assert_eq!(rig.server.remove::<Clock>(guessed).map(drop), missing);
        assert!(!rig.client(client).contains(guessed));
        Poke {}.send(rig.client(client), guessed).unwrap();
        rig.settle();
        assert!(!rig.server_events().iter().any(|event| matches!(event, ServerEvent::Rpc(_))));
        let [ClientEvent::CallFailed { error, .. }] = &rig.client_events(client)[..] else { panic!() };
        assert_eq!(error.kind, CallErrorKind::NoSuchObject(guessed));
    });
}

#[test]
fn objects_and_singletons_do_not_mix() {
    let server = &mut Rig::new(0, ServerConfig::new(), false).server;
    let chest = server.spawn(&Chest {}).unwrap();
    assert_eq!(server.set(chest, &clock(1)), Err(Error::Singleton { state: "Clock" }));
    assert_eq!(server.spawn(&(Board::default(), clock(1))), Err(Error::Singleton { state: "Clock" }));
    assert_eq!(server.set_singleton(&Board::default()), Err(Error::NotSingleton { state: "Board" }));
    assert_eq!((server.objects().count(), server.singleton::<Clock>(), server.singleton::<Board>()), (1, None, None));
}

#[test]
fn its_fields_keep_their_rules() {
    let mut rig = Rig::new(0, ServerConfig::new(), false);
    rig.run(3);
    rig.server.set_singleton(&Rules { map: "dust".into(), ..Rules::default() }).unwrap();
    rig.step();
    let renamed = rig.server.modify_singleton(|rules: &mut Rules| rules.map.push('2'));
    assert_eq!(renamed, Err(Error::Once { state: "Rules", field: "map" }));
    let chest = rig.server.spawn(&Chest {}).unwrap();
    assert!(matches!(rig.server.modify_singleton(|rules: &mut Rules| rules.host = chest), Err(Error::Value(_))));

    (0..20).for_each(|_| rig.server.modify_singleton(|clock: &mut Clock| clock.sun += 0.1).unwrap());
    assert_eq!(rig.server.singleton(), Some(Clock { seconds: 0, sun: 2.0 }));
    rig.server.remove_singleton::<Clock>().unwrap();
    assert_eq!(rig.server.modify_singleton(|clock: &mut Clock| clock.sun), Ok(0.0));
}

#[test]
fn it_is_interpolated() {
    let mut rig = Rig::new(0, ServerConfig::new(), false);
    let client = rig.join(Link::new());
    let start = rig.server.tick();
    for seconds in 0..2 * SECOND as u16 {
        rig.server.set_singleton(&clock(seconds)).unwrap();
        rig.step();
        _ = rig.client(client).sample_singleton::<Clock>();
    }
    let client = rig.client(client);
    let expected = client.render_time().unwrap().as_ticks() - start.0 as f64;
    assert!((f64::from(client.sample_singleton::<Clock>().unwrap().sun) - expected).abs() < 0.01);
}

struct OnlyObjects;

impl Prioritizer for OnlyObjects {
    fn weigh(&self, _: netschema_runtime::ClientId, id: NetId, _: f32) -> f32 {
        assert!(id.to_bits() as u32 >= 2, "the game is asked about the holder of a singleton");
        1000.0
    }
}

#[test]
fn no_handler_hides_it_and_no_level_slows_it() {
    for has_edge in [false, true] {
        let levels = Levels::new(2, 0).rate(Level::Midground, 0.5).rate(Level::Background, 0.5);
        let config = ServerConfig::new().levels(levels).priorities(Priorities::new().prioritizer(OnlyObjects));
        let mut rig = Rig::new(0, config, has_edge);
        rig.server.add_interest(Proximity::new(Axes::Xy, 10.0));
        rig.server.add_interest_filter(Rooms::new());
        let chests = [(); 5].map(|()| rig.server.spawn(&Chest {}).unwrap());
        let client = rig.join(Link::new());
        rig.run(SECOND);
        for seconds in 1..10 {
            rig.server.set_singleton(&clock(seconds)).unwrap();
            rig.run(3);
            assert_eq!(rig.client(client).singleton(), Some(clock(seconds)));
        }
        let server = rig.edge.as_ref().map_or(&rig.server, |edge| edge.server());
        assert_eq!(chests.iter().filter(|&&id| server.level(client, id) == Some(Level::Foreground)).count(), 2);
    }
}

#[test]
fn it_arrives_by_synced_never_goes_back_and_converges_under_loss_and_churn() {
    for seed in seeds(0..8) {
        let (mut rig, mut rng) = (Rig::new(seed, ServerConfig::new(), seed % 2 == 1), fastrand::Rng::with_seed(seed));
        rig.server.set_singleton(&Rules { map: "dust".into(), ..Rules::default() }).unwrap();
        let (mut chests, mut newest, mut synced) = (Vec::new(), BTreeMap::new(), 0);
        for step in 1..8 * SECOND as u16 {
            if step % 60 == 1 {
                rig.join(rough(0.25));
            }
            rig.server.modify_singleton(|rules: &mut Rules| rules.limit += 1).unwrap();
            match rng.u8(..10) {
                0 => _ = rig.server.remove_singleton::<Clock>().unwrap(),
                1 => chests.drain(..).for_each(|id| rig.server.despawn(id).unwrap()),
                2..5 => chests.push(rig.server.spawn(&Chest {}).unwrap()),
                _ => rig.server.set_singleton(&clock(step)).unwrap(),
            }
            rig.step();
            for (index, client) in rig.clients.iter_mut().enumerate() {
                while let Some(event) = client.poll_event() {
                    if let ClientEvent::Synced { .. } = event {
                        assert_eq!(client.singleton::<Rules>().unwrap().map, "dust");
                        synced += 1;
                    }
                }
                let seconds = client.singleton::<Clock>().map(|clock| clock.seconds);
                assert!(seconds.is_none_or(|seconds| newest.insert(index, seconds) <= Some(seconds)));
            }
        }
        assert!(synced >= 3);
        rig.settle();
        for client in &rig.clients {
            assert_eq!(client.singleton::<Clock>(), rig.server.singleton());
            assert_eq!(client.singleton::<Rules>(), rig.server.singleton());
        }
    }
}
