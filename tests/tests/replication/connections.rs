//! Joining and leaving.

use std::time::Duration;

use netschema_runtime::sim::{Direction, Link, SimError, Simulation};
use netschema_runtime::transport::{PeerId, Transport, TransportEvent};
use netschema_runtime::{
    Bandwidth, Client, ClientConfig, ClientEvent, ClientId, DisconnectReason, Protocol, ServerConfig, ServerEvent,
};
use netschema_tests::world::*;

fn client_reason<P: Protocol>(client: &mut Client<P>) -> Option<DisconnectReason> {
    std::iter::from_fn(|| client.poll_event()).find_map(|event| match event {
        ClientEvent::Disconnected { reason, .. } => Some(reason),
        _ => None,
    })
}

fn server_reasons<P: Protocol>(sim: &mut Simulation<P>) -> Vec<DisconnectReason> {
    let reason = |event| match event {
        ServerEvent::Left { reason, .. } | ServerEvent::JoinFailed { reason, .. } => Some(reason),
        _ => None,
    };
    server_events(sim).into_iter().filter_map(reason).collect()
}

macro_rules! build {
    ($module:ident, $most:literal) => {
        mod $module {
            #[derive(netschema_runtime::Replicated)]
            pub struct Vitals {
                pub armour: u8,
                #[net(range = 0..=$most)]
                pub health: u8,
            }
            netschema_runtime::protocol! { pub Game { states: [Vitals] } }
        }
    };
}
build!(old, 100);
build!(new, 200);

#[test]
fn a_mismatch_is_named_on_both_sides() {
    let mut sim = Simulation::<old::Game>::new(1);
    let mut client = Client::<new::Game>::connect(sim.transport(rough(0.2)), ClientConfig::new());
    for _ in 0..200 {
        client.send(sim.now());
        sim.step();
        client.receive(sim.now());
    }
    let expected = DisconnectReason::Mismatch { type_name: "Vitals".into(), field: Some("health".into()) };
    assert_eq!(expected.to_string(), "the builds' protocols differ in `Vitals.health`");
    assert_eq!(client_reason(&mut client).as_ref(), Some(&expected));
    assert_eq!(server_reasons(&mut sim), [expected]);
}

#[test]
fn another_wire_version_is_told_so() {
    let mut sim = Simulation::<World>::new(1);
    let (mut transport, mut answers) = (sim.transport(Link::new()), Vec::new());
    for _ in 0..3 {
        let mut peer = None;
        transport.receive(sim.now(), &mut |event| match event {
            TransportEvent::Connected { peer: server, .. } => peer = Some(server),
            TransportEvent::Datagram { bytes, .. } => answers.push(bytes.to_vec()),
            _ => {}
        });
        peer.into_iter().for_each(|peer: PeerId| transport.send(peer, &[1, 99, 0]));
        transport.flush(sim.now());
        sim.step();
    }
    assert_eq!(server_reasons(&mut sim), [DisconnectReason::WireVersion { server: 2, client: 99 }]);
    assert_eq!(answers[0], [3, 7, 2, 0, 99, 0]);
}

#[test]
fn a_kicked_client_learns_why_on_a_lossy_link_and_its_place_is_freed_either_way() {
    for (seed, loss) in (0..20).map(|seed| (seed, 0.5)).chain([(0, 1.0)]) {
        let mut sim = simulation(seed, ServerConfig::new().max_clients(1));
        let client = sim.connect(rough(0.5)).unwrap();
        let id = sim.server().spawn(&Unit::default()).unwrap();
        sim.server().set_owner(id, Some(client)).unwrap();
        sim.set_link(client, rough(loss), rough(loss));
        sim.server().kick(client, "no wallhacks").unwrap();
        assert_eq!(sim.server().owner(id), None);
        assert!(sim.connect(Link::new()).is_ok());
        run(&mut sim, 400);

        let kicked = DisconnectReason::Kicked("no wallhacks".into());
        assert_eq!(server_reasons(&mut sim), std::slice::from_ref(&kicked));
        assert_eq!(
            client_reason(sim.client(client)),
            Some(if loss < 1.0 { kicked } else { DisconnectReason::TimedOut })
        );
        assert!(sim.server().is_settled());
    }
}

#[test]
fn the_game_screens_credentials_before_any_state_is_sent() {
    let mut sim = simulation(1, ServerConfig::new().screen_joins(true));
    sim.server().spawn(&(Cargo { bytes: noise(1, 800) },)).unwrap();
    let mut join = |password: &str| {
        let (mut asked, mut waited) = (None::<(ClientId, Vec<u8>)>, 0);
        sim.connect_with(rough(0.2), ClientConfig::new().credentials(password), |server| {
            while let Some(event) = server.poll_event() {
                if let ServerEvent::JoinRequested { client, credentials, .. } = event {
                    asked = Some((client, credentials));
                }
            }
            // The answer may take its time, as one from a login service does.
            waited += u32::from(asked.is_some());
            match asked.take_if(|_| waited > 30) {
                Some((client, credentials)) if credentials == b"swordfish" => server.accept(client).unwrap(),
                Some((client, _)) => server.refuse(client, "wrong password").unwrap(),
                None => assert!(waited > 30 || server.clients().count() == 0),
            }
        })
    };
    assert_eq!(join("guess"), Err(SimError::NotJoined(DisconnectReason::Refused("wrong password".into()))));
    assert!(matches!(join(&"x".repeat(20_000)), Err(SimError::NotJoined(DisconnectReason::Refused(_)))));
    let client = join("swordfish").unwrap();
    assert_eq!(sim.client(client).objects().count(), 0);
    sim.settle().unwrap();
    assert_eq!(sim.client(client).objects().count(), 1);
}

#[test]
fn a_join_that_the_game_never_answers_times_out() {
    let mut sim = simulation(1, ServerConfig::new().screen_joins(true));
    assert_eq!(sim.connect(Link::new()), Err(SimError::NotJoined(DisconnectReason::TimedOut)));
}

#[test]
fn a_full_server_says_so() {
    let mut sim = simulation(1, ServerConfig::new().max_clients(2));
    let first = sim.connect(Link::new()).unwrap();
    sim.connect(Link::new()).unwrap();
    assert_eq!(sim.connect(rough(0.2)), Err(SimError::NotJoined(DisconnectReason::Full)));
    sim.client(first).disconnect();
    sim.settle().unwrap();
    assert_eq!(server_reasons(&mut sim), [DisconnectReason::Full, DisconnectReason::Left]);
    assert!(sim.connect(Link::new()).is_ok_and(|again| again != first));
}

#[test]
fn a_short_outage_is_survived_and_a_long_one_times_out_on_both_sides() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(Link::new().latency(ms(50))).unwrap();
    sim.outage(client, Duration::from_secs(8));
    let id = sim.server().spawn(&Unit::default()).unwrap();
    sim.settle().unwrap();
    assert!(sim.client(client).contains(id));

    sim.outage(client, Duration::from_secs(60));
    run(&mut sim, 330);
    assert_eq!(server_reasons(&mut sim), [DisconnectReason::TimedOut]);
    assert_eq!(client_reason(sim.client(client)), Some(DisconnectReason::TimedOut));
}

#[test]
fn clients_join_at_half_loss_and_over_a_round_trip_of_two_seconds() {
    let mut sim = simulation(1, ServerConfig::new());
    let id = sim.server().spawn(&Unit::default()).unwrap();
    for link in [rough(0.5).latency(ms(250)); 20].into_iter().chain([Link::new().latency(ms(1000))]) {
        let client = sim.connect(link).unwrap();
        sim.settle().unwrap();
        assert!(sim.client(client).contains(id) && sim.traffic(client, Direction::Down).bytes < 5000);
        sim.server().kick(client, "").unwrap();
    }
}

#[test]
fn a_client_that_left_before_its_join_was_polled_stops_no_game() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(Link::new()).unwrap();
    sim.client(client).disconnect();
    sim.settle().unwrap();
    assert!(matches!(sim.server().poll_event(), Some(ServerEvent::Joined { .. })));
    let id = sim.server().spawn(&Unit::default()).unwrap();
    assert_eq!(sim.server().set_owner(id, Some(client)), Ok(()));
    assert!(matches!(sim.server().poll_event(), Some(ServerEvent::Left { .. })));
    assert_eq!(sim.server().owner(id), None);
    assert!(sim.server().set_owner(id, Some(client)).is_err());
}

#[test]
fn credentials_arrive_on_a_budget_too_tight_for_the_handshakes_repeats() {
    let mut sim = simulation(1, ServerConfig::new());
    let config = ClientConfig::new().credentials(noise(1, 900)).bandwidth(Bandwidth::UpTo(1_000));
    sim.connect_with(Link::new().latency(ms(120)), config, |_| {}).unwrap();
}
