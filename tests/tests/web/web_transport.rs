//! WebTransport's sessions, and their limits.

use std::time::Duration;

use netschema_runtime::transport::Transport;
use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::transport::web::{Origins, WebTransportServer};
use quinn_proto::Dir;

use crate::harness::{End, FIRST, LOOPBACK, PAGE, Pair, Seen, identity};
use crate::session_client::{SessionClient, request};

fn pair(request: Vec<u8>) -> Pair<WebTransportServer, SessionClient> {
    let server = WebTransportServer::bind(LOOPBACK, &identity(), Origins::default()).unwrap();
    let client = SessionClient::new(server.local_addr(), request);
    Pair::new(server, client)
}

#[test]
fn a_session_carries_a_full_flush_and_then_closes_in_order() {
    pair(request(PAGE)).connected().expect_full_flush_then_close(128);
}

#[test]
fn a_page_that_closes_its_session_is_reported_once() {
    let mut pair = pair(request(PAGE)).connected();
    pair.client.transport.close(FIRST);
    pair.until(|pair| pair.client.transport.quic.is_drained());
    assert_eq!(pair.server.seen, [Seen::Closed(None)]);
}

#[test]
fn datagrams_of_no_session_are_ignored() {
    let mut pair = pair(request(PAGE)).connected();
    for datagram in [&[][..], &[1, 5], &[0xc0], &[0x40, 0, 6]] {
        pair.client.transport.quic.datagrams().send(datagram.into(), true).unwrap();
    }
    pair.until(|pair| !pair.server.seen.is_empty());
    assert_eq!(pair.server.seen, [Seen::Datagram(vec![6])]);
}

#[test]
fn a_session_request_that_never_ends_is_given_up() {
    let mut pair = pair(request(PAGE)[..10].to_vec());
    let start = pair.now;
    pair.until(|pair| pair.client.has_closed());
    assert_eq!((pair.now - start).as_secs(), 10);
    assert_eq!(pair.server.seen, []);
}

#[test]
fn a_session_request_that_is_too_long_or_malformed_is_refused() {
    // These are a frame of headers that is 12,000 bytes long, a frame of data, and headers that are no QPACK.
    for request in [[&[1, 0x6e, 0xe0][..], &[0; 9000]].concat(), vec![0, 1, 0], vec![1, 3, 0xff, 0xff, 0xff]] {
        let mut pair = pair(request);
        pair.until(|pair| pair.client.has_closed());
        assert!(pair.client.error().contains("400"), "{}", pair.client.error());
        assert_eq!(pair.server.seen, []);
    }
}

#[test]
fn a_damaged_session_request_is_answered_or_given_up() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let mut request = request(PAGE);
        for _ in 0..rng.usize(1..4) {
            let index = rng.usize(..request.len());
            request[index] = rng.u8(..);
        }
        let mut pair = pair(request);
        (0..8).for_each(|_| pair.step());
        pair.now += Duration::from_secs(10);
        pair.until(|pair| !pair.client.seen.is_empty());
        assert_eq!(pair.client.seen.first() == Some(&Seen::Connected), !pair.server.seen.is_empty());
    }
}

#[test]
fn a_page_can_make_the_server_hold_only_a_little_of_its_streams() {
    let mut pair = pair(request(PAGE)).connected();
    assert_eq!(pair.client.transport.quic.streams().open(Dir::Bi), None);
    let streams: Vec<_> = std::iter::from_fn(|| pair.client.transport.quic.streams().open(Dir::Uni)).take(99).collect();
    let mut written = 0;
    for &stream in streams.iter().cycle().take(100) {
        written += pair.client.transport.quic.send_stream(stream).write(&[0x21; 4096]).unwrap_or(0);
        pair.step();
    }
    assert!(streams.len() == 8 && written <= 32 * 1024, "{} streams took {written} bytes", streams.len());
}

/// QUIC's limits count the connections that are half open, and the first of them asks new clients for a retry.
#[test]
fn connections_without_a_session_count_as_half_open() {
    let mut pair = pair(request(PAGE)).connected();
    let address = pair.server.transport.local_addr();
    let mut initials_of_next_client = |stalled: usize| {
        let mut others: Vec<_> = (0..stalled).map(|_| End::new(SessionClient::new(address, vec![1]))).collect();
        for _ in 0..20 {
            others.iter_mut().for_each(|other| other.poll(pair.now));
            pair.step();
        }
        assert!(others.iter().all(|other| !other.transport.quic.is_handshaking()));
        let mut next = End::new(SessionClient::new(address, request(PAGE)));
        while next.seen.is_empty() {
            next.poll(pair.now);
            pair.step();
        }
        assert_eq!(next.seen, [Seen::Connected]);
        next.transport.quic.stats().frame_tx.crypto
    };
    assert!(initials_of_next_client(0) < initials_of_next_client(64));
}

#[test]
fn a_native_client_can_pin_the_development_certificate() {
    let identity = Identity::development().unwrap();
    let server = QuicServer::bind(LOOPBACK, &identity).unwrap();
    let client = QuicClient::connect(server.local_addr(), Trust::pinned(identity.hash())).unwrap();
    let mut pair = Pair::new(server, client);
    pair.until(|pair| !pair.client.seen.is_empty());
    assert_eq!(pair.client.seen, [Seen::Connected]);
}
