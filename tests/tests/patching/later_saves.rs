//! A save in a build whose states differ in ways that affect more than their values.

use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{NetId, Protocol, Server, ServerConfig};

mod before {
    use netschema_runtime::{Object, Replicated, protocol};

    #[derive(Replicated)]
    pub struct Place(#[net(position)] pub [f32; 2]);

    #[derive(Replicated, Default)]
    pub struct Spot {
        pub x: u8,
    }

    #[derive(Replicated, Default)]
    pub struct Loot {
        pub spots: [Spot; 2],
    }

    #[derive(Object, Default)]
    pub struct Chest {
        pub loot: Loot,
    }

    protocol! { pub Game { states: [Loot, Place], objects: [Chest] } }
}

mod after {
    use netschema_runtime::{Object, Replicated, protocol};

    #[derive(Replicated)]
    pub struct Spot {
        pub x: u8,
        pub y: u8,
    }

    #[derive(Replicated)]
    pub struct Loot {
        #[net(default = [Spot { y: 5 }, Spot { y: 6 }])]
        pub spots: [Spot; 2],
    }

    #[derive(Replicated)]
    pub struct Row([u32; 16], [u32; 16], [u32; 16], [u32; 16], [u32; 16], [u32; 16], [u32; 16], [u32; 16]);

    #[derive(Replicated)]
    pub struct Page(Row, Row, Row, Row, Row, Row, Row, Row);

    #[derive(Replicated)]
    pub struct Book(Page, Page, Page, Page, Page, Page, Page, Page);

    #[derive(Object)]
    pub struct Chest {
        pub loot: Loot,
        pub book: Book,
    }

    protocol! { pub Game { states: [Book, Loot], objects: [Chest] } }
}

fn server<P: Protocol>() -> Server<P> {
    let mut server = Server::new(ServerConfig::new());
    server.add_interest(Proximity::new(Axes::Xy, 10.0));
    server
}

fn saved(spawn: impl FnOnce(&mut Server<before::Game>) -> NetId) -> (Vec<u8>, NetId) {
    let (mut server, mut bytes) = (server(), Vec::new());
    let id = spawn(&mut server);
    server.save(&mut bytes).unwrap();
    (bytes, id)
}

#[test]
fn an_object_whose_position_is_gone_stays_hidden_and_its_new_fields_have_their_defaults() {
    let (bytes, id) = saved(|server| server.spawn(&(before::Place([900.0, 0.0]), before::Loot::default())).unwrap());
    let mut sim = Simulation::<after::Game>::with_server(1, server());
    sim.server().load(&bytes[..]).unwrap();
    let client = sim.connect(Link::new()).unwrap();
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(20.0))]).unwrap();
    sim.settle().unwrap();
    assert!(!sim.client(client).contains(id));
    assert_eq!(sim.server().get::<after::Loot>(id).unwrap().spots.map(|spot| spot.y), [5, 6]);
}

#[test]
fn the_states_that_a_kind_has_gained_count_towards_a_worlds_limit() {
    let (bytes, _) =
        saved(|server| (0..40_000).map(|_| server.spawn(&before::Chest::default()).unwrap()).max().unwrap());
    let error = server::<after::Game>().load(&bytes[..]).unwrap_err();
    assert!(error.to_string().contains("more than 1 GiB"), "{error}");
}

#[test]
fn the_comparison_names_an_audience_that_a_later_build_lacks() {
    use netschema_layout::compat::{Effect, Import, Loss};
    use netschema_runtime::{Protocol, protocol};

    protocol! { Before { audiences: [party, team] } }
    protocol! { After { audiences: [party, squad] } }
    let notes = Import::new(Before::TABLES, After::TABLES).findings.notes;
    assert!(matches!(&notes[..], [note] if note.path == "team" && note.effect == Effect::Loses(Loss::Ignored)));
}
