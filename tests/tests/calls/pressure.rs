//! Queues that fill up.

use std::time::Duration;

use netschema_runtime::sim::Link;
use netschema_runtime::*;

use crate::game::*;

/// Calls until the queue is full, and returns how many calls were accepted.
fn flood(mut send: impl FnMut(u32) -> Result<Sent, CallError>) -> u32 {
    let (accepted, error) = (0..100_000).find_map(|n| Some((n, send(n).err()?))).expect("the queue has no bound");
    assert_eq!(error.kind, CallErrorKind::QueueFull);
    accepted
}

#[test]
fn reliable_calls_flood_a_stalled_link() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    game.sim.outage(alice, Duration::from_secs(2));
    let up = flood(|n| Fire { n }.send(game.sim.client(alice), unit));
    let down = flood(|n| Warn { n }.send(game.sim.server(), unit));
    game.wait(1.0);
    for (load, accepted) in
        [(game.sim.client(alice).call_load(), up), (game.sim.server().call_load(alice).unwrap(), down)]
    {
        assert_eq!((load.calls, load.bytes, load.fullness), (accepted as usize, 4 * accepted as usize, 1.0));
    }
    game.settle();
    assert_eq!(game.server_log(), numbered("Fire", 0..up));
    assert_eq!(game.log(alice), numbered("Warn", 0..down));
    assert_eq!(game.sim.client(alice).call_load(), CallLoad::default());
}

#[test]
fn a_full_recipient_of_a_multicast_is_reported_and_the_others_run_it() {
    let mut game @ Match { alice, bob, unit, .. } = Match::clean();
    game.sim.outage(alice, Duration::from_secs(2));
    flood(|n| Warn { n }.send(game.sim.server(), unit));
    game.sim.step();
    Chat { text: "hi".into() }.send(game.sim.server()).unwrap();
    game.sim.step();
    assert!(matches!(
        game.sim.server().poll_event(),
        Some(ServerEvent::CallFailed { client, error, .. }) if client == alice && error.kind == CallErrorKind::QueueFull
    ));
    assert_eq!(game.log(bob), ["Chat hi"]);
}

#[test]
fn one_client_cannot_crowd_out_the_servers_calls_to_another() {
    let mut game @ Match { alice, bob, unit, .. } = Match::clean();
    game.sim.outage(alice, Duration::from_secs(4));
    let accepted = flood(|n| Chat { text: n.to_string() }.send(game.sim.client(bob)));
    game.wait(3.0);
    Warn { n: 1 }.send(game.sim.server(), unit).unwrap();
    game.settle();
    let (heard, failed) = (game.log(alice), game.log(bob));
    assert!(heard.contains(&"Warn 1".to_owned()));
    assert!(!failed.is_empty() && failed.iter().all(|line| line == "Chat failed: QueueFull"));
    assert_eq!(heard.len() - 1 + failed.len(), accepted as usize);
}

#[test]
fn a_client_that_ignores_its_failures_is_held_back_and_then_hears_of_each() {
    let mut game @ Match { alice, .. } =
        Match::with(0, Link::new(), ServerConfig::new(), &ClientConfig::new().max_events(8));
    let (mut accepted, mut refused_at_the_end) = (0, 0);
    for second in 0..8 {
        accepted += flood(|n| Taunt { n }.send(game.sim.client(alice)));
        game.wait(1.0);
        if second == 5 {
            refused_at_the_end = game.sim.server().call_counts().refused;
        }
    }
    assert_eq!(game.sim.server().call_counts().refused, refused_at_the_end, "the server has stopped reading");
    assert!(refused_at_the_end < 8192);
    let mut ended = 0;
    for _ in 0..3000 {
        game.sim.step();
        ended += game.log(alice).len() + game.server_log().len();
        if game.sim.server().is_settled() && game.sim.client(alice).is_settled() {
            break;
        }
    }
    assert_eq!(ended, accepted as usize);
    assert!(!game.sim.client(alice).has_ended());
}

#[test]
fn unreliable_calls_to_a_server_that_does_not_poll_take_bounded_room() {
    let mut game @ Match { alice, unit, .. } =
        Match::with(0, Link::new(), ServerConfig::new().max_events(100), &ClientConfig::new());
    for _ in 0..60 {
        (0..200).for_each(|n| _ = Aim { n }.send(game.sim.client(alice), unit).unwrap());
        game.sim.step();
    }
    Hit { n: 0 }.send(game.sim.server(), unit).expect("the server's own calls have room of their own");
    let kept = game.server_log().len();
    assert!((100..300).contains(&kept), "{kept}");
    assert!(!game.sim.client(alice).has_ended());
}
