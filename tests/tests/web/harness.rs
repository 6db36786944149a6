//! A certificate, a virtual clock, and transports that keep what they report.

use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use netschema_runtime::transport::quic::Identity;
use netschema_runtime::transport::{PeerId, Transport, TransportEvent};

pub const LOOPBACK: &str = "127.0.0.1:0";
pub const PAGE: Option<&str> = Some("http://localhost:5173");
pub const TICK: Duration = Duration::from_millis(33);

/// The first connection of a server, and the only one of a client.
pub const FIRST: PeerId = PeerId(0);

static CERTIFICATE: LazyLock<rcgen::CertifiedKey<rcgen::KeyPair>> =
    LazyLock::new(|| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());

pub fn identity() -> Identity {
    Identity::from_pem(CERTIFICATE.cert.pem(), CERTIFICATE.signing_key.serialize_pem()).unwrap()
}

/// TLS for a client that trusts [`identity`].
#[allow(deprecated, reason = "the runtime uses ring too")]
pub fn client_tls(alpn: &str) -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CERTIFICATE.cert.der().clone()).unwrap();
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let mut tls =
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![alpn.into()];
    tls
}

/// Moves on by a tick, after a pause in which the system can deliver what was sent.
pub fn tick(now: &mut Instant) -> Instant {
    thread::sleep(Duration::from_micros(200));
    *now += TICK;
    *now
}

#[derive(Debug, PartialEq)]
pub enum Seen {
    Connected,
    Datagram(Vec<u8>),
    Closed(Option<String>),
}

pub struct End<T> {
    pub transport: T,
    pub seen: Vec<Seen>,
}

impl<T: Transport> End<T> {
    pub fn new(transport: T) -> Self {
        Self { transport, seen: Vec::new() }
    }

    pub fn poll(&mut self, now: Instant) {
        self.transport.receive(now, &mut |event| {
            self.seen.push(match event {
                TransportEvent::Connected { .. } => Seen::Connected,
                TransportEvent::Datagram { bytes, .. } => Seen::Datagram(bytes.to_vec()),
                TransportEvent::Closed { error, .. } => Seen::Closed(error),
                _ => unreachable!(),
            });
        });
        self.transport.flush(now);
    }

    pub fn has_closed(&self) -> bool {
        matches!(self.seen.last(), Some(Seen::Closed(_)))
    }

    /// The error with which the connection ended, or nothing.
    pub fn error(&self) -> &str {
        if let Some(Seen::Closed(Some(error))) = self.seen.last() { error } else { "" }
    }
}

/// A server's transport and one client's.
pub struct Pair<S, C> {
    pub server: End<S>,
    pub client: End<C>,
    pub now: Instant,
}

impl<S: Transport, C: Transport> Pair<S, C> {
    pub fn new(server: S, client: C) -> Self {
        Self { server: End::new(server), client: End::new(client), now: Instant::now() }
    }

    /// Runs the handshake, and forgets its events.
    pub fn connected(mut self) -> Self {
        self.until(|pair| !pair.client.seen.is_empty());
        assert!(self.client.seen.drain(..).chain(self.server.seen.drain(..)).eq([Seen::Connected, Seen::Connected]));
        self
    }

    pub fn step(&mut self) {
        self.client.poll(tick(&mut self.now));
        self.server.poll(self.now);
    }

    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        for _ in 0..5000 {
            if holds(self) {
                return;
            }
            self.step();
        }
        panic!("the server saw {:?} last, and the client {:?}", self.server.seen.last(), self.client.seen.last());
    }

    /// Fills the server's capacity with the largest datagrams and closes. All must arrive, and then an orderly close.
    pub fn expect_full_flush_then_close(&mut self, datagrams: u8) {
        self.client.transport.send(FIRST, &[7; 1150]);
        self.until(|pair| !pair.server.seen.is_empty());
        let capacity = self.server.transport.capacity(FIRST);
        assert_eq!((capacity.datagram_bytes, capacity.datagrams), (1150, datagrams.into()));
        (0..datagrams).for_each(|number| self.server.transport.send(FIRST, &[number; 1150]));
        assert_eq!(self.server.transport.capacity(FIRST).datagrams, 0);
        self.server.transport.close(FIRST);
        self.until(|pair| pair.client.has_closed());
        let expected = (0..datagrams).map(|number| Seen::Datagram(vec![number; 1150]));
        assert!(self.client.seen.drain(..).eq(expected.chain([Seen::Closed(None)])));
        assert_eq!(self.server.seen, [Seen::Datagram(vec![7; 1150])]);
    }
}
