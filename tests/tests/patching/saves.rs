//! Saving a world, and loading it in the same build or another.

use std::{fs, io};

use netschema_runtime::interest::{Axes, Proximity, Region, Rooms, Viewpoint};
use netschema_runtime::save::{FileError, LoadError, Loss, replace_file};
use netschema_runtime::sim::Simulation;
use netschema_runtime::{NetId, OnLeave, Protocol, Relevance, Server, ServerConfig};
use netschema_tests::world::{rough, seen};

use crate::{new, old};

const FIXTURE: &[u8] = include_bytes!("../../fixtures/version-1.netsave");

fn server<P: Protocol>() -> Server<P> {
    let mut server = Server::new(ServerConfig::new());
    server.add_interest(Proximity::new(Axes::Xy, 10.0));
    server.add_interest_filter(Rooms::new());
    server
}

fn saved<P: Protocol>(server: &Server<P>) -> Vec<u8> {
    let mut bytes = Vec::new();
    server.save(&mut bytes).unwrap();
    bytes
}

/// All that a server tells of its world.
fn dump<P: Protocol>(server: &Server<P>) -> String {
    let line = |id| {
        let settings = (server.key(id), server.parent(id), server.on_leave(id));
        format!("{id} {:?} {settings:?} {:?}\n", server.kind(id), server.inspect(id).unwrap())
    };
    server.objects().map(line).collect::<String>() + &format!("{:?}", server.inspect_singletons())
}

/// The world of the fixture: a hero, its sword, and crates that are far away, always relevant, and in a room.
fn world() -> (Server<old::Game>, [NetId; 5]) {
    let mut server = server::<old::Game>();
    let gone = server.spawn(&(old::Legacy { value: 0 },)).unwrap();
    let mut place = |key, x| server.spawn_placed(key, &old::Crate { place: old::Place { at: [x, 0.0] } }).unwrap();
    let [far, beacon, roomed] = [place(1, 90.0), place(2, -90.0), place(3, 1.0)];
    let (class, perks, bag) = (old::Class::Mage, old::Perks::FAST, vec![old::Slot { item: 3, count: 4 }]);
    let name = "Åsa".into();
    let vitals = old::Vitals { health: 80, mana: 9, class, perks, name, bag, plan: 1, aura: 2, orders: 3, friend: far };
    let hero = server
        .spawn(&old::Hero { vitals, aim: old::Aim { angle: 45, ..Default::default() }, ..Default::default() })
        .unwrap();
    let sword = server.spawn(&(old::Legacy { value: 6 },)).unwrap();
    server.despawn(gone).unwrap();
    server.set_parent(sword, Some(hero)).unwrap();
    server.set_condition::<old::Vitals>(hero, "aura", false).unwrap();
    server.set_audience(hero, "team", Some(5)).unwrap();
    server.set_on_leave(hero, Some(OnLeave::TearOff)).unwrap();
    server.set_priority(hero, 3.0).unwrap();
    server.set_rate(far, Some(2.0)).unwrap();
    server.set_extent(far, Region::sphere(2.0)).unwrap();
    server.set_relevance(beacon, Relevance::Always).unwrap();
    server.interest::<Rooms>().unwrap().set_object(roomed, &[7]);
    server.set_singleton(&old::Clock { seconds: 90 }).unwrap();
    (server, [hero, sword, far, beacon, roomed])
}

#[test]
fn a_world_comes_back_whole_with_its_ids_and_saves_the_same_again() {
    let (original, _) = world();
    for bytes in [&saved(&original), FIXTURE] {
        let mut restored = server::<old::Game>();
        assert_eq!(restored.load(bytes).unwrap().losses().count(), 0);
        assert_eq!(dump(&restored), dump(&original));
        assert_eq!(saved(&restored), saved(&original));
    }
}

#[test]
fn a_loaded_world_shows_each_client_what_the_saved_one_did() {
    let (_, [hero, sword, _, beacon, roomed]) = world();
    let mut sim = Simulation::<new::Game>::with_server(1, server());
    sim.server().load(FIXTURE).unwrap();
    let [stranger, insider] = [(); 2].map(|()| sim.connect(rough(0.1)).unwrap());
    for client in [stranger, insider] {
        sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(20.0))]).unwrap();
    }
    sim.server().set_client_audience(insider, "team", &[5]).unwrap();
    sim.server().interest::<Rooms>().unwrap().set_client(insider, &[7]);
    sim.settle().unwrap();

    assert_eq!(seen(&mut sim, stranger), [beacon, hero, sword]);
    assert_eq!(seen(&mut sim, insider), [beacon, roomed, hero, sword]);
    let private = [stranger, insider].map(|it| sim.client(it).get::<new::Vitals>(hero).map(|it| (it.aura, it.orders)));
    assert_eq!(private, [Some((0, 0)), Some((0, 3))]);
}

#[test]
fn a_later_build_converts_a_save_and_names_what_it_lost() {
    let ((_, [hero, _, far, ..]), mut server) = (world(), server::<new::Game>());
    let loaded = server.load(FIXTURE).unwrap();
    let (class, perks, bag) = (new::Class::Wizard, new::Perks::FAST, vec![new::Slot { item: 3, count: 4, wear: 9 }]);
    let name = "Åsa".into();
    let vitals = new::Vitals { life: 80, shield: 7, class, perks, name, bag, plan: 1, aura: 2, orders: 3, friend: far };
    assert_eq!((server.get(hero), server.singleton()), (Some(vitals), Some(new::Clock { seconds: 90, day: 1 })));
    assert_eq!(
        (server.kind(far), server.get(far)),
        (Some(new::GameKind::Chest), Some(new::Transform { at: [90.0, 0.0] }))
    );
    assert_eq!(Vec::from_iter(loaded.losses()), ["Aim.zoom", "Legacy", "Vitals.mana"].map(|it| (it, Loss::Ignored)));
}

#[test]
fn a_value_that_does_not_fit_fails_the_load_and_one_that_is_rounded_is_named() {
    let (mut later, (mut server, _)) = (server::<new::Game>(), world());
    let before = dump(&server);
    let id =
        later.spawn(&(new::Vitals { life: 101, ..Default::default() }, new::Transform { at: [0.125, 0.0] })).unwrap();
    let error = server.load(&saved(&later)[..]).unwrap_err();
    assert!(matches!(&error, LoadError::DoesNotFit { id: at, field, .. } if *at == id && field == "Vitals.health"));
    assert_eq!(dump(&server), before);

    later.set(id, &new::Vitals { class: new::Class::Rogue, ..Default::default() }).unwrap();
    let loaded = server.load(&saved(&later)[..]).unwrap();
    let losses = Vec::from_iter(loaded.losses().filter(|loss| loss.1 != Loss::Ignored));
    assert_eq!(losses, [("Place.at", Loss::Rounded), ("Vitals.class.Rogue", Loss::Unknown)]);
}

#[test]
fn a_damaged_file_gets_its_cause_and_changes_nothing() {
    let (mut server, _) = world();
    let before = (dump(&server), saved(&server));
    for len in 0..FIXTURE.len() {
        assert!(matches!(server.load(&FIXTURE[..len]), Err(LoadError::File(FileError::Truncated))), "{len}");
    }
    for bit in 0..FIXTURE.len() * 8 {
        let mut bytes = FIXTURE.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(server.load(&bytes[..]), Err(LoadError::File(_))), "{bit}");
    }
    let later = [&FIXTURE[..8], &[2], &FIXTURE[9..]].concat();
    for (bytes, cause) in [
        (&b"protocol Game;"[..], "it is not a save"),
        (&old::Game::description(), "it is not a save"),
        (&later, "needs a later release"),
    ] {
        assert!(server.load(bytes).unwrap_err().to_string().contains(cause));
    }
    assert_eq!((dump(&server), saved(&server)), before);
}

#[test]
fn an_incompatible_save_and_a_missing_handler_are_named() {
    #[derive(netschema_runtime::Replicated)]
    struct Legacy {
        value: bool,
    }
    netschema_runtime::protocol! { Other { states: [Legacy] } }
    let error = server::<Other>().load(FIXTURE).unwrap_err().to_string();
    assert_eq!(error, "cannot load the save: `Legacy.value` is incompatible, because it is another kind of type");
    let error = Server::<old::Game>::new(ServerConfig::new()).load(FIXTURE).unwrap_err();
    assert!(matches!(error, LoadError::MissingHandler("Rooms")), "{error}");
}

#[test]
fn a_running_server_gives_new_ids_and_its_clients_follow() {
    let (server, [hero, sword, far, ..]) = world();
    let mut sim = Simulation::with_server(1, server);
    let client = sim.connect(rough(0.1)).unwrap();
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(200.0))]).unwrap();
    sim.settle().unwrap();
    let loaded = sim.server().load(FIXTURE).unwrap();
    sim.settle().unwrap();

    let ([hero, sword, new_far], client) = ([hero, sword, far].map(|id| loaded.id(id).unwrap()), sim.client(client));
    assert!(new_far != far && !client.contains(far) && client.objects().count() == 4);
    assert_eq!((client.get::<old::Vitals>(hero).unwrap().friend, client.parent(sword)), (new_far, Some(hero)));
}

#[test]
fn an_object_that_is_left_out_takes_its_children_and_its_id_is_not_used_again() {
    let ((original, [hero, _, far, beacon, roomed]), mut bytes) = (world(), Vec::new());
    original.save_where(&mut bytes, |id| id != hero).unwrap();
    let mut restored = server::<old::Game>();
    restored.load(&bytes[..]).unwrap();
    assert_eq!(Vec::from_iter(restored.objects()), [far, beacon, roomed]);
    assert!((0..10).all(|_| !original.contains(restored.spawn(&old::Crate::default()).unwrap())));
}

#[test]
fn a_writers_error_is_returned() {
    let error = world().0.save(&mut &mut [0; 100][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.netsave");
    for contents in [&b"first"[..], b"second"] {
        replace_file(&path, contents).unwrap();
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (contents.to_vec(), 1));
    }
    fs::create_dir(folder.path().join("folder")).unwrap();
    assert!(replace_file(folder.path().join("folder"), b"third").is_err());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
