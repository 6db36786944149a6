//! A link that goes down while the server sends more than QUIC lets go unacknowledged.

use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::{Bandwidth, Client, ClientConfig, Replicated, Server, ServerConfig};

use crate::game::Clock;
use crate::relay::Relay;

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Static {
    tick: u32,
    noise: [u64; 16],
}

netschema_runtime::protocol! { Radio { states: [Static] } }

#[test]
fn fresh_state_arrives_within_a_second_of_the_end_of_an_outage() {
    let identity = Identity::self_signed().unwrap();
    let transport = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
    let mut relay = Relay::to(transport.local_addr());
    let mut server = Server::<Radio>::new(ServerConfig::new().bandwidth(Bandwidth::Unlimited));
    server.listen(transport).unwrap();
    let ids = [(); 300].map(|()| server.spawn_blank(None, None).unwrap());
    let transport = QuicClient::connect(relay.address(), Trust::pinned(identity.hash())).unwrap();
    let mut client = Client::<Radio>::connect(transport, ClientConfig::new());
    let (mut clock, mut rng, mut tick) = (Clock::new(), fastrand::Rng::with_seed(1), 0);

    // Plays so many ticks, and gives the age in ticks of the client's oldest state.
    let mut play = |ticks, is_deaf, is_mute| {
        (relay.is_deaf, relay.is_mute) = (is_deaf, is_mute);
        for _ in 0..ticks {
            let now = clock.tick();
            tick += 1;
            server.receive(now);
            while server.poll_event().is_some() {}
            for id in ids {
                server.set(id, &Static { tick, noise: [(); 16].map(|()| rng.u64(..)) }).unwrap();
            }
            server.send(now);
            relay.forward();
            client.receive(now);
            while client.poll_event().is_some() {}
            client.send(now);
        }
        assert!(!client.has_ended());
        ids.iter().map(|&id| tick - client.get::<Static>(id).unwrap().tick).max().unwrap()
    };
    assert!(play(30, false, false) <= 2);
    for (seconds, is_deaf, is_mute) in [(7, true, true), (3, false, true)] {
        play(seconds * 30, is_deaf, is_mute);
        let age = play(30, false, false);
        assert!(age <= 2, "state is {age} ticks old, a second after an outage of {seconds} s");
    }
}
