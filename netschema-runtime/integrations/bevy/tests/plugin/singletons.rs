//! Singletons as resources.

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_bevy::{Interpolated, NetEntity, NetPlugin, NetWorld};
use netschema_runtime::sim::Link;
use netschema_runtime::{Replicated, ServerConfig, protocol};

use crate::game::{Clock, Game};
use crate::session::{Session, host, lossy};

fn clock(seconds: u16) -> Clock {
    Clock { seconds, is_flashing: false }
}

fn drawn(world: &mut World) -> Option<u16> {
    world.query::<&Interpolated<Clock>>().single(world).ok().map(|clock| clock.seconds)
}

#[test]
fn a_resource_is_inserted_updated_in_place_and_removed() {
    let mut session = Session::new(3, ServerConfig::new(), |world, server| {
        world.insert_resource(clock(1));
        world.serve(server);
    });
    session.connect(lossy());
    assert_eq!(session.remote().get_resource(), Some(&clock(1)));
    assert_eq!(session.remote().query::<&NetEntity>().iter(session.clients[0].world()).count(), 0);

    session.remote().resource_mut::<Clock>().is_flashing = true;
    session.world().resource_mut::<Clock>().seconds = 2;
    session.settle();
    assert_eq!(session.remote().get_resource(), Some(&Clock { seconds: 2, is_flashing: true }));
    assert_eq!(drawn(session.remote()), Some(2));

    session.remote().clear_trackers();
    session.step();
    assert!(!session.remote().is_resource_changed::<Clock>());

    session.world().remove_resource::<Clock>();
    session.settle();
    assert_eq!(session.remote().get_resource::<Clock>(), None);
    assert_eq!(drawn(session.remote()), None);

    session.world().insert_resource(clock(3));
    session.settle();
    assert_eq!(session.remote().get_resource(), Some(&clock(3)));

    session.remote().go_offline::<Game>();
    assert_eq!(session.remote().get_resource::<Clock>(), None);
}

#[test]
fn a_resource_of_the_clients_own_stays() {
    let mut session = Session::pair(ServerConfig::new());
    session.remote().init_resource::<Clock>();
    session.world().insert_resource(clock(5));
    session.settle();
    assert_eq!(session.remote().get_resource(), Some(&clock(5)));
    session.remote().go_offline::<Game>();
    assert_eq!(session.remote().get_resource(), Some(&clock(0)));
    assert_eq!(drawn(session.remote()), None);
}

#[test]
fn a_value_that_does_not_fit_is_reported_once() {
    let mut session = Session::pair(ServerConfig::new());
    session.world().insert_resource(clock(5));
    session.settle();
    session.world().resource_mut::<Clock>().seconds = 5000;
    session.settle();
    let [error] = &session.errors()[..] else { panic!("one error is expected") };
    assert!(error.to_string().contains("`Clock.seconds`: 5000 is outside"));
    assert_eq!(session.remote().get_resource(), Some(&clock(5)));
}

#[test]
fn a_host_keeps_its_resource_and_gives_it_to_its_next_server() {
    let mut session = Session::new(1, ServerConfig::new(), host);
    session.world().insert_resource(clock(5));
    session.connect(Link::new());
    assert_eq!(drawn(session.world()), Some(5));
    session.world().resource_mut::<Clock>().seconds = 6;
    session.frame();
    assert_eq!(session.world().get_resource(), Some(&clock(6)));
    session.settle();

    session.world().serve(netschema_runtime::Server::<Game>::new(ServerConfig::new()));
    session.step();
    assert_eq!(session.runtime().singleton(), Some(clock(6)));
    assert_eq!(drawn(session.world()), None);
}

#[test]
#[should_panic(expected = "Weather` is a singleton, so it must derive `Resource`")]
fn a_singleton_that_is_only_a_component_is_refused() {
    #[derive(Component, Replicated)]
    #[net(singleton)]
    struct Weather(u8);
    protocol!(Sky { states: [Weather] });
    App::new().add_plugins(NetPlugin::<Sky>::new());
}
