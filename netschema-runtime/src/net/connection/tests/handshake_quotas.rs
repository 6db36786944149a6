//! How much a server accepts from a peer that has not joined, and that ignores the limits of a correct client.

use std::time::Duration;

use web_time::Instant;

use crate::net::connection::handshake::{Hello, MAX_CREDENTIALS_BYTES, Message};
use crate::net::connection::*;
use crate::net::transport::testing::{Seen, events};
use crate::net::transport::{PeerId, Transport, memory};
use crate::value::layout::Fingerprint;
use crate::{Protocol, Server, ServerConfig, ServerEvent};

crate::protocol! { #[net(crate = crate)] Lobby {} }

/// Sends each group of messages once the previous group is acknowledged, and returns the server's first event.
fn first_event(groups: &[&[Message<'_>]]) -> ServerEvent<Lobby> {
    let (mut server, (mut near, far)) = (Server::new(ServerConfig::new().screen_joins(true)), memory::pair());
    server.listen(far).unwrap();
    let (peer, mut now, mut groups) = (PeerId(0), Instant::now(), groups.iter());
    let mut connection = Connection::new(Bandwidth::Unlimited, now);
    near.send(peer, &ControlDatagram::Connect { version: WIRE_VERSION }.to_bytes());
    loop {
        if connection.outbox().is_empty() {
            groups.next().into_iter().copied().flatten().for_each(|message| _ = message.post(connection.outbox_mut()));
        }
        let (capacity, buffer) = (near.capacity(peer), &mut PacketBuffer::default());
        let sink = PacketSink { capacity, overhead: 0, buffer, emit: &mut |bytes| near.send(peer, bytes) };
        let (mut packets, outbox) = connection.packet_builder(SendTick(0), now, sink);
        outbox.write(&mut packets, 0);
        packets.finish();
        server.receive(now);
        if let Some(event) = server.poll_event() {
            return event;
        }
        server.send(now);
        now += Duration::from_millis(30);
        for event in events(&mut near, now) {
            if let Seen::Datagram(_, bytes) = event {
                connection.begin_read(&bytes, now).unwrap();
            }
        }
        while connection.poll_outcome(now).is_some() {}
    }
}

#[track_caller]
fn assert_fails(event: ServerEvent<Lobby>, why: &str) {
    assert!(matches!(&event, ServerEvent::JoinFailed { reason, .. } if reason.to_string().contains(why)), "{event:?}");
}

fn hello(fingerprint: Fingerprint, credentials: &[u8]) -> Message<'_> {
    Message::Hello(Hello { fingerprint, render_margin: 1, limits: Default::default(), token: None, credentials })
}

#[test]
fn a_stranger_may_send_one_hello_and_no_more() {
    let credentials = vec![0; MAX_CREDENTIALS_BYTES + 1];
    let hello = |len| hello(Lobby::fingerprint(), &credentials[..len]);
    assert!(matches!(first_event(&[&[hello(MAX_CREDENTIALS_BYTES)]]), ServerEvent::JoinRequested { .. }));
    assert_fails(first_event(&[&[hello(MAX_CREDENTIALS_BYTES + 1)]]), "too large");
    assert_fails(first_event(&[&[hello(10_000), hello(10_000)]]), "too many unfinished");
}

#[test]
fn a_stranger_may_send_one_manifest_if_it_is_asked() {
    let hello = [hello(Fingerprint::from_bits(0), &[])];
    // Any eight zeros are a state without a name.
    let zeros = vec![0; (1 << 20) + 1];
    let manifest = |len| [Message::Manifest(&zeros[..len])];
    assert_fails(first_event(&[&hello, &manifest(1 << 20)]), "protocols differ");
    assert_fails(first_event(&[&hello, &manifest((1 << 20) + 1)]), "too large");
    assert_fails(first_event(&[&manifest(1 << 20)]), "too large");
}
