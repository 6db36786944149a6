//! Where calls run. `table` has every combination; these are the rules in words.

use netschema_runtime::*;

use crate::game::*;

#[test]
fn routing() {
    let mut game @ Match { alice, bob, unit, .. } = Match::new(2, rough());
    assert_eq!(Fire { n: 1 }.send(game.sim.server(), unit), Ok(Sent::Local));
    assert_eq!(game.server_log(), ["Fire 1"]);

    assert_eq!(Dance { n: 2 }.send(game.sim.client(alice), unit), Ok(Sent::Queued));
    assert_eq!(Dance { n: 3 }.send(game.sim.client(bob), unit), Ok(Sent::Local));
    assert_eq!(game.log(alice), ["Dance 2"]);
    assert_eq!(game.log(bob), ["Dance 3"]);
    game.settle();
    assert_eq!(game.server_log(), ["Dance 2"]);
    assert_eq!(game.log(alice), NOTHING);
    assert_eq!(game.log(bob), ["Dance 2"]);
}

#[test]
fn a_multicast_for_nobody_succeeds() {
    let mut game @ Match { alice, bob, .. } = Match::clean();
    game.sim.client(bob).disconnect();
    game.catch_up();
    assert_eq!(Chat { text: "anyone?".into() }.send(game.sim.client(alice)), Ok(Sent::Queued));
    game.settle();
    assert_eq!(game.log(alice), NOTHING);
    assert_eq!(game.sim.server().call_counts(), CallCounts::default());
}

#[test]
fn a_bot_needs_no_connection_and_passes_the_validators() {
    let mut game @ Match { bob, unit, .. } = Match::clean();
    let (bot, body) = (ClientId::from_bits(u32::MAX), game.spawn());
    game.sim.server().validate_calls::<Dance>(|_, call| call.args.n == 1);
    let mut peer = game.sim.server().on_behalf_of(bot);
    assert_eq!(Dance { n: 1 }.send(&mut peer, unit).unwrap_err().kind, CallErrorKind::NotAllowed);
    Dance { n: 1 }.send(&mut peer, body).unwrap();
    Dance { n: 2 }.send(&mut peer, body).unwrap();
    assert!(matches!(&game.client_calls(bob)[..], [GameClientRpc::Dance(call)] if call.caller == Caller::Client(bot)));
    assert_eq!(game.server_log(), ["Dance 1", "Dance failed: Refused"]);
}
