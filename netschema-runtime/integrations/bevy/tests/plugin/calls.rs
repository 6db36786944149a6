//! Calls arrive as messages and events.

use bevy_app::{FixedUpdate, Update};
use bevy_ecs::prelude::*;
use netschema_bevy::{ClientCall, NetWorld, Owner, Replicate, ServerCall};
use netschema_runtime::{Caller, Server, ServerConfig};

use crate::game::*;
use crate::session::{Log, Session, log, lossy};

#[test]
fn a_last_call_finds_its_entity_with_its_last_state() {
    for seed in 0..4 {
        let mut session = Session::new(seed, ServerConfig::new(), World::serve);
        let alice = session.connect(lossy());
        session.server.add_systems(
            FixedUpdate,
            move |mut shots: MessageReader<ServerCall<Fire>>,
                  mut healths: Query<&mut Health>,
                  mut server: NonSendMut<Server<Game>>,
                  mut commands: Commands|
                  -> Result {
                for shot in shots.read() {
                    let entity = shot.entity.ok_or("no target")?;
                    assert_eq!(shot.caller, Caller::Client(alice));
                    healths.get_mut(entity)?.points -= shot.args.power;
                    Hit { damage: shot.args.power }.send(&mut server, shot.target)?;
                    commands.entity(entity).despawn();
                }
                Ok(())
            },
        );
        session.clients[0].init_resource::<Log>().add_systems(
            Update,
            |mut hits: MessageReader<ClientCall<Hit>>, healths: Query<&Health>, mut log: ResMut<Log>| {
                for hit in hits.read() {
                    log.0.push(format!(
                        "{}, {} left",
                        hit.args.damage,
                        healths.get(hit.entity.unwrap()).unwrap().points
                    ));
                }
            },
        );
        let (_, id) = session.spawn((Replicate, health(100), Owner(alice)));
        session.settle();
        Fire { power: 25 }.send(session.client(0), id).unwrap();
        session.settle();
        assert_eq!(log(&session.clients[0]), ["25, 75 left"]);
        assert!(!session.has_replica(id));
    }
}

#[test]
fn observers_keep_the_order_across_rpcs() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0]
        .init_resource::<Log>()
        .add_observer(|hit: On<ClientCall<Hit>>, mut log: ResMut<Log>| log.0.push(format!("hit {}", hit.args.damage)))
        .add_observer(|_: On<ClientCall<Heal>>, mut log: ResMut<Log>| log.0.push("heal".into()));
    let (_, id) = session.spawn(Replicate);
    Hit { damage: 1 }.send(session.runtime(), id).unwrap();
    Heal.send(session.runtime(), id).unwrap();
    Hit { damage: 2 }.send(session.runtime(), id).unwrap();
    session.settle();
    assert_eq!(log(&session.clients[0]), ["hit 1", "heal", "hit 2"]);
}
