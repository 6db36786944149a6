//! Connects a client by racing the server's addresses, and keeps the first connection that succeeds.
//!
//! As in Happy Eyeballs (RFC 8305), the attempts start a moment apart and alternate between IPv6 and IPv4.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use quinn_proto::ClientConfig;

use super::connection::HANDSHAKE_TIMEOUT;
use super::connection_table::PendingConnect;
use super::endpoint::Endpoint;
use super::socket::{Socket, canonical};
use super::{QuicError, Trust, settings};
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};

/// How long an attempt runs alone before the next address is tried too.
pub(super) const ATTEMPT_DELAY: Duration = Duration::from_millis(250);

/// Each attempt has an endpoint of its own, and this is the endpoint's only connection.
const PEER: PeerId = PeerId(0);

pub(super) enum Connector {
    Racing(Box<Race>),
    Connected(Box<Endpoint>),
    Ended,
}

pub(super) struct Race {
    untried: VecDeque<SocketAddr>,
    running: Vec<Attempt>,
    /// Why each finished attempt failed.
    failures: Vec<String>,
    server_name: Option<String>,
    settings: ClientConfig,
    /// These two are set by the first `receive`, since a transport reads no clock.
    next_attempt: Option<Instant>,
    deadline: Option<Instant>,
}

struct Attempt {
    server: SocketAddr,
    endpoint: Box<Endpoint>,
}

impl Connector {
    /// `addresses` is not empty.
    pub(super) fn new(addresses: &[SocketAddr], trust: Trust) -> Result<Self, QuicError> {
        let untried = in_order_of_attempts(addresses);
        if untried.is_empty() {
            return Err(QuicError::NotADestination(addresses[0]));
        }
        let (server_name, settings) = (trust.server_name().map(str::to_owned), settings::client(trust)?);
        let (running, failures, next_attempt, deadline) = Default::default();
        let mut race = Race { untried, running, failures, server_name, settings, next_attempt, deadline };
        race.start_next()?;
        Ok(Self::Racing(Box::new(race)))
    }

    /// The socket of the connection, or of the oldest attempt.
    pub(super) fn local_addr(&self) -> Option<SocketAddr> {
        match self {
            Self::Racing(race) => race.running.first().map(|attempt| attempt.endpoint.local_addr()),
            Self::Connected(endpoint) => Some(endpoint.local_addr()),
            Self::Ended => None,
        }
    }
}

impl Transport for Connector {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        match self {
            Self::Racing(race) => match race.receive(now, report) {
                Ok(None) => {}
                Ok(Some(winner)) => *self = Self::Connected(winner),
                Err(error) => {
                    *self = Self::Ended;
                    report(TransportEvent::Closed { peer: PEER, error: Some(error) });
                }
            },
            Self::Connected(endpoint) => endpoint.receive(now, report),
            Self::Ended => {}
        }
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        if let Self::Connected(endpoint) = self { endpoint.capacity(peer) } else { Capacity::NONE }
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        if let Self::Connected(endpoint) = self { endpoint.overhead(peer) } else { 0 }
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if let Self::Connected(endpoint) = self {
            endpoint.send(peer, datagram);
        }
    }

    fn flush(&mut self, now: Instant) {
        match self {
            Self::Racing(race) => race.running.iter_mut().for_each(|attempt| attempt.endpoint.flush(now)),
            Self::Connected(endpoint) => endpoint.flush(now),
            Self::Ended => {}
        }
    }

    fn close(&mut self, peer: PeerId) {
        match self {
            Self::Connected(endpoint) => endpoint.close(peer),
            _ if peer == PEER => *self = Self::Ended,
            _ => {}
        }
    }
}

impl Race {
    /// Returns the endpoint that has connected, or every failure once no attempt is left. The other attempts are not
    /// polled after one has won, so no server sees a second handshake finish.
    fn receive(
        &mut self,
        now: Instant,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) -> Result<Option<Box<Endpoint>>, String> {
        let is_late = now >= *self.deadline.get_or_insert(now + HANDSHAKE_TIMEOUT);
        let mut is_due = now >= *self.next_attempt.get_or_insert(now + ATTEMPT_DELAY);
        let mut index = 0;
        loop {
            while let Some(attempt) = self.running.get_mut(index) {
                match attempt.receive(now, is_late, report) {
                    Ok(true) => return Ok(Some(self.running.swap_remove(index).endpoint)),
                    Ok(false) => index += 1,
                    Err(failure) => {
                        self.running.remove(index);
                        self.failures.push(failure);
                        is_due = true;
                    }
                }
            }
            if is_late || !is_due || self.untried.is_empty() {
                break;
            }
            // A socket that cannot be opened is among the failures.
            _ = self.start_next();
            (self.next_attempt, is_due) = (Some(now + ATTEMPT_DELAY), false);
        }
        if self.running.is_empty() { Err(self.failures.join("; ")) } else { Ok(None) }
    }

    /// Starts an attempt at the next address for which a socket can be opened. It fails if there is no such address.
    fn start_next(&mut self) -> Result<(), QuicError> {
        let mut outcome = Ok(());
        while let Some(server) = self.untried.pop_front() {
            match Socket::bind(local_address_for(server)) {
                Ok(socket) => {
                    let name = self.server_name.clone().unwrap_or_else(|| server.ip().to_string());
                    let connect = PendingConnect { server, name, settings: self.settings.clone() };
                    self.running.push(Attempt { server, endpoint: Box::new(Endpoint::connecting(socket, connect)) });
                    return Ok(());
                }
                Err(error) => {
                    self.failures.push(format!("{server}: {error}"));
                    outcome = Err(error);
                }
            }
        }
        outcome
    }
}

impl Attempt {
    /// Returns whether the attempt has connected. It reports no event until then.
    fn receive(
        &mut self,
        now: Instant,
        is_late: bool,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) -> Result<bool, String> {
        let server = self.server;
        if let Some(error) = self.endpoint.send_error() {
            return Err(format!("no route to {server}: {error}"));
        }
        let (mut is_connected, mut failure) = (false, None);
        self.endpoint.receive(now, &mut |event| {
            is_connected |= matches!(event, TransportEvent::Connected { .. });
            match event {
                event if is_connected => report(event),
                TransportEvent::Closed { error, .. } => failure = error.or_else(|| Some("the server closed".into())),
                _ => {}
            }
        });
        match failure {
            _ if is_connected => Ok(true),
            _ if is_late => Err(format!("no handshake with {server} within {} s", HANDSHAKE_TIMEOUT.as_secs())),
            Some(failure) => Err(format!("{server}: {failure}")),
            None => Ok(false),
        }
    }
}

/// The addresses that can be connected to, without duplicates. The families alternate, and each keeps the resolver's
/// order.
pub(super) fn in_order_of_attempts(addresses: &[SocketAddr]) -> VecDeque<SocketAddr> {
    let mut rest = VecDeque::new();
    for address in addresses.iter().copied().map(canonical) {
        if !address.ip().is_unspecified() && address.port() != 0 && !rest.contains(&address) {
            rest.push_back(address);
        }
    }
    let (mut ordered, mut next) = (VecDeque::new(), 0);
    while let Some(address) = rest.remove(next) {
        ordered.push_back(address);
        next = rest.iter().position(|other| other.is_ipv4() != address.is_ipv4()).unwrap_or(0);
    }
    ordered
}

/// A client of a server on this machine binds to loopback only, so it opens no port to the network.
fn local_address_for(server: SocketAddr) -> SocketAddr {
    let ip: IpAddr = match server.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    (ip, 0).into()
}
