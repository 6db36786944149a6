//! Which builds are let in.

use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Client, ClientConfig, DisconnectReason, Protocol, Server, ServerConfig, ServerEvent};

use crate::rig::{Match, lenient};
use crate::{new, old};

macro_rules! build {
    ($name:ident: $($item:item)*) => {
        mod $name {
            use netschema_runtime::{Replicated, protocol};
            $(#[derive(Replicated)] $item)*
            protocol! { pub Game { states: [Unit] } }
        }
    };
}

build!(plain: pub enum Side { Red } pub struct Unit { side: Side, size: u8 });
build!(more_sides: pub enum Side { Red, Blue } pub struct Unit { side: Side, size: u8 });
build!(retyped: pub enum Side { Red } pub struct Unit { side: Side, size: f32 });
build!(demanding: pub enum Side { Red } pub struct Unit { side: Side, size: u8, #[net(required)] armor: u8 });
build!(owned: pub enum Side { Red } #[net(authority = owner)] pub struct Unit { side: Side, size: u8 });

/// The place that the client's refusal names, or `None` if it plays.
fn refusal<S: Protocol, C: Protocol>(config: ServerConfig) -> Option<String> {
    let [direct, through_edge] = [false, true].map(|has_edge| {
        let mut game = Match::<S, C>::new(config.clone(), has_edge);
        game.until(|game| game.client.has_ended() || game.server.clients().count() == 1);
        game.settle();
        let joins = game.on_server.iter().filter(|event| matches!(event, ServerEvent::Joined { .. })).count();
        assert_eq!(joins, usize::from(!game.client.has_ended()));
        game.client.disconnect_reason().map(|reason| match reason {
            DisconnectReason::Mismatch { type_name, field } => {
                format!("{type_name}.{}", field.as_deref().unwrap_or(""))
            }
            other => panic!("{other}"),
        })
    });
    assert_eq!(direct, through_edge);
    direct
}

#[test]
fn another_build_is_refused_by_default() {
    assert!(refusal::<new::Game, old::Game>(ServerConfig::new()).is_some());
}

#[test]
fn an_incompatible_build_is_refused_with_the_first_cause() {
    assert_eq!(refusal::<more_sides::Game, plain::Game>(lenient()).unwrap(), "Unit.side.Blue");
    assert_eq!(refusal::<retyped::Game, plain::Game>(lenient()).unwrap(), "Unit.size");
    assert_eq!(refusal::<owned::Game, plain::Game>(lenient()).unwrap(), "Unit.");
    assert_eq!(refusal::<demanding::Game, plain::Game>(lenient()).unwrap(), "Unit.armor");
    assert_eq!(refusal::<plain::Game, demanding::Game>(lenient()).unwrap(), "Unit.armor");
}

#[test]
fn a_variant_that_only_the_reader_has_does_no_harm() {
    assert_eq!(refusal::<plain::Game, more_sides::Game>(lenient()), None);
}

#[test]
fn the_game_sees_the_build_and_can_refuse_it_before_any_tables_are_sent() {
    for has_edge in [false, true] {
        let mut game = Match::<new::Game, old::Game>::new(lenient().screen_joins(true), has_edge);
        game.until(|game| !game.on_server.is_empty());
        let ServerEvent::JoinRequested { client, fingerprint, .. } = game.on_server[0] else { panic!("no request") };
        assert_eq!([Some(fingerprint), game.server.fingerprint_of(client)], [Some(old::Game::fingerprint()); 2]);
        game.server.refuse(client, "please update").unwrap();
        game.until(|game| game.client.has_ended());
        assert_eq!(game.client.disconnect_reason(), Some(&DisconnectReason::Refused("please update".into())));
        assert_eq!(game.client.server_tables().fingerprint(), old::Game::fingerprint());
    }
}

#[test]
fn a_client_of_the_same_build_is_sent_the_same_bytes() {
    let [strict, tolerant] = [ServerConfig::new(), lenient()].map(|config| {
        let mut sim = Simulation::<new::Game>::with_server(1, Server::new(config));
        let client = sim.connect(Link::new()).unwrap();
        sim.server().spawn(&new::Hero::default()).unwrap();
        sim.settle().unwrap();
        [Direction::Down, Direction::Up].map(|direction| sim.traffic(client, direction).bytes)
    });
    assert_eq!(strict, tolerant);
}

#[test]
fn clients_of_two_builds_share_one_world() {
    let mut sim = Simulation::<new::Game>::with_server(1, Server::new(lenient()));
    let same = sim.connect(Link::new().loss(0.2)).unwrap();
    let mut other = Client::<old::Game>::connect(sim.transport(Link::new().loss(0.2)), ClientConfig::new());
    let id = sim.server().spawn(&new::Chest::default()).unwrap();
    for tick in 0..120u8 {
        sim.server().set(id, &new::Transform { at: [tick.min(80).into(), 0.0] }).unwrap();
        other.send(sim.now());
        sim.step();
        other.receive(sim.now());
    }
    assert_eq!(sim.client(same).get(id), Some(new::Transform { at: [80.0, 0.0] }));
    assert_eq!(other.get(id), Some(old::Place { at: [80.0, 0.0] }));
}
