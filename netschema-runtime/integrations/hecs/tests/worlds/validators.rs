//! A validator sees what the handlers of earlier calls have done, and a host's writes pass it too.

use std::iter;

use netschema_hecs::{Owner, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{NetId, ServerConfig, ServerEvent, WriteVerdict};

use crate::session::*;

/// A purchase costs its target a point. A grab despawns the item, and gives its target a point.
fn handle(session: &mut Session, event: ServerEvent<Game>) {
    let entity = |id| session.exporter.entities().entity(id).unwrap();
    match event {
        ServerEvent::Rpc(GameServerRpc::Buy(call)) => {
            session.world.get::<&mut Score>(entity(call.target)).unwrap().value -= 1;
        }
        ServerEvent::Rpc(GameServerRpc::Grab(call)) => {
            session.world.get::<&mut Score>(entity(call.target)).unwrap().value += 1;
            session.world.despawn(entity(call.args.item.unwrap())).unwrap();
        }
        _ => {}
    }
}

/// The ways in which a game takes its events.
const POLLS: [fn(&mut Session); 3] = [
    |session| {
        while let Some(event) = session.exporter.poll_event(&mut session.world, session.sim.server()) {
            handle(session, event);
        }
    },
    |session| {
        let events = session.exporter.import(&mut session.world, session.sim.server());
        events.into_iter().for_each(|event| handle(session, event));
    },
    |session| {
        let events: Vec<_> = iter::from_fn(|| session.sim.server().poll_event_for_later()).collect();
        events.into_iter().for_each(|event| handle(session, event));
    },
];

/// A server whose clients each have a hero with five points.
fn shop(links: &[Link]) -> (Session, Vec<NetId>) {
    let mut session = Session::new(1, ServerConfig::new(), links);
    let server = session.sim.server();
    server.validate_calls::<Buy>(|server, call| server.get::<Score>(call.target).is_some_and(|score| score.value > 0));
    let heroes = Vec::from_iter(session.remotes.iter().map(|remote| session.world.spawn((Owner(remote.id), score(5)))));
    let heroes = heroes.into_iter().map(|hero| session.id_of(hero)).collect();
    session.settle();
    (session, heroes)
}

fn play(session: &mut Session, ticks: u32, poll: fn(&mut Session)) -> u8 {
    for _ in 0..ticks {
        session.transmit();
        poll(session);
        session.export().unwrap();
    }
    session.world.query_mut::<&Score>().into_iter().map(|score| score.value).sum()
}

#[test]
fn points_are_spent_once() {
    for poll in POLLS {
        let (mut session, heroes) = shop(&[lossy(); 2]);
        for remote in session.remotes.iter().cycle().take(16) {
            Buy.send(session.sim.client(remote.id), heroes[0]).unwrap();
        }
        assert_eq!(play(&mut session, 120, poll), 5);
        assert_eq!(session.sim.server().call_counts().refused, 11);
    }
}

#[test]
fn an_item_that_a_handler_despawns_is_grabbed_once() {
    for poll in POLLS {
        let (mut session, heroes) = shop(&[Link::new(); 6]);
        session.sim.server().validate_calls::<Grab>(|server, call| server.contains(call.args.item.unwrap()));
        let item = session.world.spawn((Replicate,));
        let item = Some(session.id_of(item));
        for (remote, hero) in iter::zip(&session.remotes, heroes) {
            Grab { item }.send(session.sim.client(remote.id), hero).unwrap();
        }
        assert_eq!(play(&mut session, 10, poll), 6 * 5 + 1);
    }
}

#[test]
fn calls_that_are_polled_one_by_one_wait_for_nothing() {
    let (mut session, heroes) = shop(&[Link::new()]);
    (0..8).for_each(|_| _ = Buy.send(session.sim.client(session.remotes[0].id), heroes[0]).unwrap());
    assert_eq!((0..5).map(|_| play(&mut session, 1, POLLS[0])).find(|&points| points < 5), Some(0));
}

#[test]
fn a_call_on_an_entity_that_is_gone_is_refused() {
    let (mut session, heroes) = shop(&[Link::new()]);
    for _ in 0..3 {
        Grab { item: Some(heroes[0]) }.send(session.sim.client(session.remotes[0].id), heroes[0]).unwrap();
    }
    play(&mut session, 5, POLLS[0]);
    assert_eq!(session.sim.server().call_counts().refused, 2);
}

#[test]
fn a_hosts_writes_pass_the_validator() {
    let mut session = Session::new(1, ServerConfig::new(), &[lossy()]);
    let host = session.sim.connect(Link::new()).unwrap();
    let validated = session.sim.server().validate_writes::<Cursor>(|write| match write.new.0 {
        ..=90 => WriteVerdict::Accept,
        91..=180 => WriteVerdict::Amend(Cursor(90)),
        _ => WriteVerdict::Refuse,
    });
    validated.unwrap();
    let entity = session.world.spawn((Owner(host), Cursor(0)));
    let id = session.id_of(entity);
    session.settle();
    for (written, kept) in [(10, 10), (500, 10), (100, 90)] {
        session.world.insert_one(entity, Cursor(written)).unwrap();
        session.exporter.export_as_owner(&mut session.world, session.sim.server(), host);
        session.settle();
        assert_eq!(*session.world.get::<&Cursor>(entity).unwrap(), Cursor(kept));
        let copies = [host, session.remotes[0].id].map(|client| session.sim.client(client).get(id));
        assert_eq!(copies, [Some(Cursor(kept)), Some(Cursor(kept))]);
    }
}
