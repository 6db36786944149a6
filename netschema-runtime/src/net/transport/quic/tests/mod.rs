//! Real sockets on loopback. The clock is virtual, so that timeouts take no time and a slow machine causes none.

mod acknowledgements;
mod addresses;
mod batches;
mod outages;
#[cfg(feature = "parallel")]
mod parallel;
mod send_buffer;
pub(super) mod system;

use std::net::UdpSocket;
use std::thread;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use super::connection::HANDSHAKE_TIMEOUT;
use super::*;
use crate::net::transport::testing::{Seen, events};

const FIRST: PeerId = PeerId(0);

/// A transport and all that it has reported.
struct End<T> {
    transport: T,
    seen: Vec<Seen>,
}

impl<T: Transport> End<T> {
    fn new(transport: T) -> Self {
        Self { transport, seen: Vec::new() }
    }

    fn poll(&mut self, now: Instant) {
        self.seen.extend(events(&mut self.transport, now));
        self.transport.flush(now);
    }
}

struct Loopback {
    server: End<QuicServer>,
    clients: Vec<End<QuicClient>>,
    now: Instant,
}

impl Loopback {
    fn new(identity: &Identity, trust: &Trust, clients: usize) -> Self {
        let server = QuicServer::bind("127.0.0.1:0", identity).unwrap();
        let connect = |_| End::new(QuicClient::connect(server.local_addr(), trust.clone()).unwrap());
        Self { clients: (0..clients).map(connect).collect(), server: End::new(server), now: Instant::now() }
    }

    /// Clients that have connected, with the events of that forgotten.
    fn connected(clients: usize) -> Self {
        let identity = Identity::self_signed().unwrap();
        let mut net = Self::new(&identity, &Trust::pinned(identity.hash()), clients);
        net.run_until(|net| net.server.seen.len() == clients);
        assert!(net.server.seen.drain(..).all(|event| matches!(event, Seen::Connected(_))));
        assert!(net.clients.iter_mut().all(|client| client.seen.drain(..).eq([Seen::Connected(FIRST)])));
        net
    }

    fn step(&mut self, time: Duration) {
        thread::sleep(Duration::from_micros(200));
        self.now += time;
        self.clients.iter_mut().for_each(|client| client.poll(self.now));
        self.server.poll(self.now);
    }

    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        for _ in 0..500 {
            self.step(Duration::from_millis(10));
            if done(self) {
                return;
            }
        }
        panic!("gave up waiting; the server saw {:?}", self.server.seen);
    }
}

/// The reason for which the handshake failed, if it did.
fn handshake(identity: &Identity, trust: Trust) -> Result<(), String> {
    let mut net = Loopback::new(identity, &trust, 1);
    net.run_until(|net| !net.clients[0].seen.is_empty());
    if let Seen::Closed(error) = net.clients[0].seen.remove(0) {
        (0..10).for_each(|_| net.step(Duration::from_millis(10)));
        assert_eq!(net.server.seen, []);
        return Err(error.unwrap());
    }
    net.run_until(|net| net.server.seen == [Seen::Connected(FIRST)]);
    Ok(())
}

/// A root, and the chain and key of `game.test` under an intermediate, in PEM.
fn authority() -> (String, String, String) {
    let named = |name: &str| {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
    };
    let key = || KeyPair::generate().unwrap();
    let root = CertifiedIssuer::self_signed(named("root"), key()).unwrap();
    let middle = CertifiedIssuer::signed_by(named("intermediate"), key(), &root).unwrap();
    let server_key = key();
    let server = CertificateParams::new(["game.test".to_owned()]).unwrap().signed_by(&server_key, &middle).unwrap();
    (root.pem(), server.pem() + &middle.pem(), server_key.serialize_pem())
}

#[test]
fn a_pin_admits_only_its_certificate() {
    let (identity, other) = (Identity::self_signed().unwrap(), Identity::self_signed().unwrap());
    assert_eq!(handshake(&identity, Trust::pinned(identity.hash())), Ok(()));
    let error = handshake(&identity, Trust::pinned(other.hash())).unwrap_err();
    assert!(error.contains(&format!("{}, not the pinned {}", identity.hash(), other.hash())), "{error}");
}

#[test]
fn a_pinned_certificate_is_useless_without_its_key() {
    let (genuine, mut impostor) = (Identity::self_signed().unwrap(), Identity::self_signed().unwrap());
    std::sync::Arc::make_mut(&mut impostor.key).cert = genuine.key.cert.clone();
    let error = handshake(&impostor, Trust::pinned(genuine.hash())).unwrap_err();
    assert!(error.contains("BadSignature"), "{error}");
}

#[test]
fn a_chain_needs_the_right_root_and_name() {
    let (root, chain, key) = authority();
    let identity = Identity::from_pem(chain, key).unwrap();
    assert_eq!(handshake(&identity, Trust::chain("game.test", &root).unwrap()), Ok(()));
    let error = handshake(&identity, Trust::chain("other.test", &root).unwrap()).unwrap_err();
    assert!(error.contains("other.test"), "{error}");
    let error = handshake(&identity, Trust::chain("game.test", authority().0).unwrap()).unwrap_err();
    assert!(error.contains("invalid peer certificate"), "{error}");
}

#[test]
fn a_renewed_certificate_is_shown_to_newcomers_and_drops_nobody() {
    let (old, new) = (Identity::self_signed().unwrap(), Identity::self_signed().unwrap());
    let mut net = Loopback::new(&old, &Trust::pinned(old.hash()), 1);
    // The first client is in the middle of its handshake.
    net.step(Duration::from_millis(10));
    net.server.transport.identity_handle().set(&new);
    for identity in [&new, &old] {
        let client = QuicClient::connect(net.server.transport.local_addr(), Trust::pinned(identity.hash()));
        net.clients.push(End::new(client.unwrap()));
    }
    net.run_until(|net| net.server.seen.len() == 2 && net.clients.iter().all(|client| !client.seen.is_empty()));
    assert!(net.clients[..2].iter().all(|client| client.seen == [Seen::Connected(FIRST)]));
    assert!(matches!(&net.clients[2].seen[..], [Seen::Closed(Some(error))] if error.contains("not the pinned")));
}

#[test]
fn pem_is_read_as_people_save_it() {
    let (_, chain, key) = authority();
    let both = format!("\u{feff}{key}\nA comment.\n{chain}").replace('\n', "\r\n");
    assert_eq!(Identity::from_pem(&both, &both).unwrap().hash(), Identity::from_pem(chain, key).unwrap().hash());
}

#[test]
fn mistakes_in_setting_up_are_named() {
    let (root, chain, key) = authority();
    assert!(matches!(Identity::from_pem(&key, &key), Err(QuicError::Certificate(_))));
    assert!(matches!(Identity::from_pem(&chain, &chain), Err(QuicError::Key(_))));
    assert!(matches!(Identity::from_pem(&root, &key), Err(QuicError::Key(_))));
    assert!(matches!(Trust::chain("game.test:7777", &root), Err(QuicError::ServerName(_))));
    assert!(matches!(Trust::chain("game.test", ""), Err(QuicError::Certificate(_))));

    let identity = Identity::self_signed().unwrap();
    let server = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
    assert!(matches!(QuicServer::bind(server.local_addr(), &identity), Err(QuicError::Socket { .. })));
    assert!(matches!(QuicServer::bind("127.0.0.1", &identity), Err(QuicError::Resolve(_))));
    let portless = QuicClient::connect("127.0.0.1:0", Trust::pinned(identity.hash()));
    assert!(matches!(portless, Err(QuicError::NotADestination(_))));
}

#[test]
fn a_full_capacity_leaves_in_one_flush_and_no_more() {
    let mut net = Loopback::connected(1);
    let server = &mut net.server.transport;
    assert_eq!(server.capacity(FIRST), Capacity { datagram_bytes: 1150, datagrams: 128 });
    server.send(FIRST, &[0xff; 1151]);
    (0..130).for_each(|n| server.send(FIRST, &[n; 1150]));
    assert_eq!(server.capacity(FIRST).datagrams, 0);
    server.flush(net.now);
    assert_eq!(server.capacity(FIRST).datagrams, 128);
    net.run_until(|net| net.clients[0].seen.len() >= 128);
    assert!(net.clients[0].seen.drain(..).eq((0..128).map(|n| Seen::datagram(FIRST, &[n; 1150]))));
}

#[test]
fn a_close_follows_the_queued_datagrams() {
    let mut net = Loopback::connected(1);
    net.server.transport.send(FIRST, b"kicked");
    net.server.transport.close(FIRST);
    assert_eq!(net.server.transport.capacity(FIRST), Capacity::NONE);
    net.clients[0].transport.send(FIRST, b"too late");
    net.run_until(|net| net.clients[0].seen == [Seen::datagram(FIRST, b"kicked"), Seen::Closed(None)]);
    assert_eq!(net.server.seen, []);
}

#[test]
fn dropping_a_client_tells_the_server_and_its_id_is_not_reused() {
    let identity = Identity::self_signed().unwrap();
    let trust = Trust::pinned(identity.hash());
    let mut net = Loopback::new(&identity, &trust, 0);
    for peer in [FIRST, PeerId(1)] {
        net.clients.push(End::new(QuicClient::connect(net.server.transport.local_addr(), trust.clone()).unwrap()));
        net.run_until(|net| net.server.seen == [Seen::Connected(peer)]);
        net.clients.remove(0).transport.send(FIRST, b"bye");
        net.run_until(|net| net.server.seen[1..] == [Seen::datagram(peer, b"bye"), Seen::Closed(None)]);
        net.server.seen.clear();
        net.step(Duration::from_secs(60));
    }
}

#[test]
fn a_quiet_connection_lives_and_a_dead_one_ends() {
    let mut net = Loopback::connected(1);
    (0..100).for_each(|_| net.step(Duration::from_secs(3)));
    assert!(net.server.seen.is_empty() && net.clients[0].seen.is_empty());
    (1..10).for_each(|minutes| net.server.poll(net.now + Duration::from_secs(60 * minutes)));
    assert_eq!(net.server.seen, [Seen::Closed(Some("timed out".to_owned()))]);
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let mut client = End::new(QuicClient::connect(address, Trust::pinned([0; 32].into())).unwrap());
    let start = Instant::now();
    (0..3).for_each(|n| client.poll(start + HANDSHAKE_TIMEOUT * n));
    assert_eq!(client.seen, [Seen::Closed(Some(format!("no handshake with {address} within 10 s")))]);
}

#[test]
fn a_crowd_that_must_prove_its_addresses_gets_in() {
    let mut net = Loopback::connected(100);
    (0..100).for_each(|peer| net.server.transport.send(PeerId(peer), b"welcome"));
    net.run_until(|net| net.clients.iter().all(|client| client.seen == [Seen::datagram(FIRST, b"welcome")]));
}

#[test]
fn stray_packets_disturb_nobody() {
    let mut net = Loopback::connected(1);
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for length in (0..2000).step_by(40) {
        let noise: Vec<u8> = (0..length).map(|_| rng.u8(..)).collect();
        stranger.send_to(&noise, net.server.transport.local_addr()).unwrap();
    }
    net.clients[0].transport.send(FIRST, b"still here");
    net.run_until(|net| net.server.seen == [Seen::datagram(FIRST, b"still here")]);
}

#[test]
fn handshakes_are_spread_over_ticks() {
    let identity = Identity::self_signed().unwrap();
    let mut net = Loopback::new(&identity, &Trust::pinned(identity.hash()), 17);
    net.clients.iter_mut().for_each(|client| client.poll(net.now));
    thread::sleep(Duration::from_millis(20));
    for answered in [16, 17] {
        net.server.poll(net.now);
        thread::sleep(Duration::from_millis(20));
        net.clients.iter_mut().for_each(|client| client.seen.extend(events(&mut client.transport, net.now)));
        assert_eq!(net.clients.iter().filter(|client| !client.seen.is_empty()).count(), answered);
    }
}

#[test]
fn a_flood_is_read_a_part_at_a_time() {
    let socket = socket::Socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (mut reader, sender) = (socket::Reader::new(&socket), UdpSocket::bind("127.0.0.1:0").unwrap());
    (0..100).for_each(|_| _ = sender.send_to(b"flood", socket.address()).unwrap());
    thread::sleep(Duration::from_millis(20));
    let [first, rest] = [40, 1000].map(|limit| {
        let mut count = 0;
        reader.read(&socket, limit, |_, _| count += 1);
        count
    });
    assert!(first < 40 + 16 && first + rest == 100, "{first} and {rest}");
}
