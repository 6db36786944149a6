//! The server under Bevy's own clocks: their defaults, pauses, changes of speed and long frames.

use std::time::Duration;

use bevy_app::{FixedUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use netschema_bevy::{NetClock, NetServerEvent, NetWorld, Owner, Replicate, ServerCall};
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, Server, ServerEvent};

use crate::game::*;
use crate::session::{Log, Session, host, log, lossy};
use crate::validators::{can_pay, read};

/// For each step of the game, whether the guest's input had come in time.
#[derive(Resource, Default)]
struct Steps(Vec<bool>);

/// A host, and a guest who gives an input in every frame.
fn steering() -> Session {
    let mut session = Session::timed(1, host);
    session.connect(Link::new().latency(Duration::from_millis(30)));
    session.clients[0].add_systems(Update, |mut client: NonSendMut<Client<Game>>| {
        client.input(&Controls { throttle: 1 }).unwrap();
    });
    session.server.init_resource::<Steps>().add_systems(
        FixedUpdate,
        |server: NonSend<Server<Game>>, mut steps: ResMut<Steps>| {
            steps.0.push(server.inputs::<Controls>().any(|(_, input)| !input.is_repeat()));
        },
    );
    session
}

/// Checks that in the next five seconds the game makes `rate` steps a second, each with its tick and its input.
#[track_caller]
fn assert_steps(session: &mut Session, rate: usize) {
    session.world().resource_mut::<Steps>().0.clear();
    let first = session.runtime().tick();
    session.play(5);
    let ticks = session.runtime().tick().since(first) as usize;
    let steps = &session.world().resource::<Steps>().0;
    let late = steps.iter().filter(|&&is_in_time| !is_in_time).count();
    assert!(ticks == steps.len() && ticks.abs_diff(5 * rate) <= 1 + rate / 10, "{ticks} ticks, {} steps", steps.len());
    assert_eq!(late, 0);
}

fn virtual_time(session: &mut Session) -> Mut<'_, Time<Virtual>> {
    session.world().resource_mut()
}

#[test]
fn the_fixed_timestep_follows_the_tick_rate() {
    let mut session = steering();
    session.play(4);
    assert_steps(&mut session, 30);
    session.server.insert_resource(Time::<Fixed>::from_hz(50.0));
    session.play(1);
    assert_steps(&mut session, 30);
}

#[test]
fn clients_follow_a_change_of_speed() {
    for (speed, rate) in [(0.5, 15), (2.0, 60)] {
        let mut session = steering();
        session.play(4);
        virtual_time(&mut session).set_relative_speed(speed);
        session.play(6);
        assert_steps(&mut session, rate);
    }
}

#[test]
fn a_pause_keeps_connections_and_inputs_are_in_time_after_it() {
    let mut session = steering();
    session.play(4);
    virtual_time(&mut session).pause();
    let steps = session.world().resource::<Steps>().0.len();
    session.play(15);
    assert_eq!(session.world().resource::<Steps>().0.len(), steps);
    virtual_time(&mut session).unpause();
    assert_steps(&mut session, 30);
    assert_eq!(session.runtime().clients().count(), 2);
}

#[test]
fn a_game_that_all_but_stands_still_keeps_its_connections() {
    for speed in [0.0, 0.001] {
        let mut session = Session::timed(1, host);
        session.connect(lossy());
        virtual_time(&mut session).set_relative_speed(speed);
        session.remote().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
        let (_, id) = session.spawn(Replicate);
        session.play(25);
        assert!(session.runtime().clients().count() == 2 && session.has_replica(id));
    }
}

#[test]
fn in_a_pause_clients_join_and_call_and_fixed_systems_miss_nothing() {
    let mut session = Session::timed(1, World::serve);
    session.runtime().validate_calls::<Buy>(can_pay);
    session.runtime().validate_calls::<Grab>(|_, _| true);
    session.server.init_resource::<Log>().add_systems(FixedUpdate, (read::<Buy>, read::<Fire>));
    session.server.add_systems(FixedUpdate, |mut events: MessageReader<NetServerEvent<Game>>, mut log: ResMut<Log>| {
        let joins = events.read().filter(|event| matches!(event.0, ServerEvent::Joined { .. }));
        log.0.extend(joins.map(|_| "joined".into()));
    });
    // A grab stands for a request to go on.
    session.server.add_systems(
        Update,
        |mut calls: MessageReader<ServerCall<Grab>>, mut time: ResMut<Time<Virtual>>| {
            calls.read().for_each(|_| time.unpause());
        },
    );
    session.play(1);
    virtual_time(&mut session).pause();
    let alice = session.connect(lossy());
    let [(purse, id), (_, menu)] = [3, 0].map(|gold| session.spawn((Replicate, Owner(alice), Gold(gold))));
    session.settle();
    (0..2).for_each(|_| _ = Fire { power: 1 }.send(session.client(0), id).unwrap());
    (0..3).for_each(|_| _ = Buy.send(session.client(0), id).unwrap());
    session.play(12);
    assert_eq!(session.world().get(purse), Some(&Gold(3)));
    Grab { item: None }.send(session.client(0), menu).unwrap();
    session.play(3);
    assert_eq!(session.world().get(purse), Some(&Gold(0)));
    assert_eq!(log(&session.server), ["joined"]);
}

#[test]
fn a_long_pause_keeps_a_bounded_number_of_messages() {
    const LIMIT: usize = 1 << 16;
    for is_read_in_steps in [false, true] {
        let mut session = Session::timed(1, World::serve);
        match is_read_in_steps {
            true => session.server.add_systems(FixedUpdate, read::<Buy>),
            false => session.server.add_systems(Update, read::<Buy>),
        };
        let bot = session.connect(Link::new());
        let (purse, id) = session.spawn((Replicate, Gold(0)));
        virtual_time(&mut session).pause();
        let calls = if is_read_in_steps { LIMIT + 4096 } else { 2 * LIMIT + 4096 };
        for _ in 0..calls / 4096 {
            (0..4096).for_each(|_| _ = Buy.send(&mut session.runtime().on_behalf_of(bot), id).unwrap());
            session.frame_of(Duration::from_millis(34));
        }
        let kept = session.world().resource::<Messages<ServerCall<Buy>>>().len();
        assert_eq!(kept, if is_read_in_steps { LIMIT } else { LIMIT + 4096 });
        virtual_time(&mut session).unpause();
        session.play(1);
        assert_eq!(session.world().get(purse), Some(&Gold(-(calls as i32))));
    }
}

#[test]
fn a_host_outlasts_its_own_long_frame() {
    const LOAD: Duration = Duration::from_secs(20);
    for is_in_tick in [false, true] {
        let mut session = Session::timed(1, host);
        session.play(2);
        if is_in_tick {
            let load = |mut clock: ResMut<NetClock>| *clock = NetClock::Manual(clock.now() + LOAD);
            session.server.add_systems(FixedUpdate, load.run_if(run_once));
            session.frame_of(Duration::from_millis(34));
        }
        session.frame_of(LOAD);
        session.play(2);
        assert!(session.runtime().clients().count() == 1 && !session.host_client().has_ended(), "{is_in_tick}");
    }
}
