//! Singletons as components of an entity of their own.

use netschema_hecs::{Interpolated, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{Error, ServerConfig};

use crate::session::{Clock, Session, lossy};

fn clock(seconds: u16) -> Clock {
    Clock { seconds, is_flashing: false }
}

fn remote_clocks(session: &mut Session) -> Vec<Clock> {
    session.remotes[0].world.query_mut::<&Clock>().into_iter().cloned().collect()
}

#[test]
fn its_entity_is_spawned_updated_in_place_and_despawned() {
    let mut session = Session::new(2, ServerConfig::new(), &[lossy()]);
    let entity = session.world.spawn((clock(1),));
    session.settle();
    assert_eq!(remote_clocks(&mut session), [clock(1)]);

    session.remotes[0].world.query_mut::<&mut Clock>().into_iter().for_each(|clock| clock.is_flashing = true);
    session.world.get::<&mut Clock>(entity).unwrap().seconds = 2;
    session.settle();
    assert_eq!(remote_clocks(&mut session), [Clock { seconds: 2, is_flashing: true }]);

    let remote = &mut session.remotes[0];
    remote.importer.sample::<Clock>(&mut remote.world, session.sim.client(remote.id));
    let drawn = remote.world.query_mut::<&Interpolated<Clock>>().into_iter().map(|clock| clock.seconds);
    assert_eq!(Vec::from_iter(drawn), [2]);

    session.remotes[0].world.clear();
    session.step();
    assert_eq!(remote_clocks(&mut session), [clock(2)]);

    session.world.clear();
    session.settle();
    assert_eq!(session.remotes[0].world.len(), 0);
}

#[test]
fn clearing_the_importer_leaves_the_games_own_entity() {
    let mut session = Session::new(1, ServerConfig::new(), &[Link::new()]);
    let own = session.remotes[0].world.spawn((clock(0), "display"));
    // The server's own methods work too, while no entity has the singleton.
    session.sim.server().set_singleton(&clock(7)).unwrap();
    session.settle();
    assert_eq!(session.remote(own), Some(clock(7)));
    let remote = &mut session.remotes[0];
    remote.importer.clear(&mut remote.world);
    assert_eq!((session.remote::<Clock>(own), session.remote(own)), (None, Some("display")));
}

#[test]
fn a_second_entity_or_an_object_cannot_have_it() {
    let mut session = Session::new(1, ServerConfig::new(), &[Link::new()]);
    session.world.spawn((clock(1),));
    session.settle();
    let refused = |session: &mut Session| {
        let refusals = session.export().unwrap_err().0;
        assert!(refusals.iter().all(|refusal| refusal.error == Error::Singleton { state: "Clock" }));
        assert_eq!(session.sim.server().singleton(), Some(clock(1)));
        refusals.len()
    };
    let second = session.world.spawn((clock(2),));
    assert_eq!(refused(&mut session), 2);
    session.world.insert_one(second, Replicate).unwrap();
    assert_eq!(refused(&mut session), 1);
}
