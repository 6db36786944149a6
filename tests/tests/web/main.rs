//! A server's transports for web pages, with clients that do what a browser does. `tests/browser` has a real browser.
//!
//! The sockets are real, on loopback. The clock is virtual, so a slow machine causes no timeout.

mod fuzzing;
mod game;
mod harness;
mod origins;
mod session_client;
mod socket_client;
mod web_socket;
mod web_transport;

#[test]
fn both_transports_survive_any_handshake() {
    let mut verdicts = std::collections::BTreeSet::new();
    for seed in netschema_tests::seeds(0..200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut input = rng.choice(fuzzing::inputs()).unwrap();
        let (transport, len) = (input[0], input.len());
        (0..rng.u8(..3)).for_each(|_| input[rng.usize(1..len)] = rng.u8(..));
        verdicts.insert((transport, fuzzing::play(&input)));
    }
    assert_eq!(verdicts.len(), 4, "each transport should accept some and refuse some: {verdicts:?}");
}
