//! Admission control: decides which connection attempts get a handshake, and spreads the handshakes over ticks.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};

use quinn_proto::Incoming;
use rustc_hash::FxHashMap;

use crate::net::transport::PeerId;

/// With this many connections half open, a new client must first validate its address with a QUIC retry. That costs it
/// a round trip, and keeps spoofed addresses out of the backlog.
const UNPROVEN_HALF_OPEN: usize = 64;

/// One host cannot fill the backlog, but many players behind one NAT can still join at once.
const HALF_OPEN_PER_ADDRESS: usize = 256;

/// These two bound the memory for half-open connections, and for all connections.
const HALF_OPEN: usize = 2048;
const CONNECTIONS: usize = 32_768;

/// Each handshake costs a key exchange and a signature, and that time comes out of the game's tick.
const HANDSHAKES_PER_RECEIVE: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Admission {
    Queue,
    ValidateAddress,
    /// The client retransmits its attempt, so it gets in if room appears in time.
    Ignore,
}

/// The connections that are half open: waiting for their handshake, or in it.
#[derive(Default)]
pub(super) struct Backlog {
    waiting: VecDeque<Incoming>,
    handshaking: FxHashMap<PeerId, IpAddr>,
}

impl Backlog {
    pub(super) fn admission(&self, address: IpAddr, is_validated: bool, connections: usize) -> Admission {
        let half_open = self.waiting.len() + self.handshaking.len();
        if half_open >= HALF_OPEN || connections + self.waiting.len() >= CONNECTIONS {
            return Admission::Ignore;
        }
        if half_open >= UNPROVEN_HALF_OPEN && !is_validated {
            return Admission::ValidateAddress;
        }
        let waiting = self.waiting.iter().map(|incoming| incoming.remote_address().ip());
        let from_there =
            waiting.chain(self.handshaking.values().copied()).filter(|&other| host(other) == host(address));
        if from_there.count() >= HALF_OPEN_PER_ADDRESS { Admission::Ignore } else { Admission::Queue }
    }

    pub(super) fn push(&mut self, incoming: Incoming) {
        self.waiting.push_back(incoming);
    }

    /// The attempts whose handshakes start in this `receive`.
    pub(super) fn take_due(&mut self) -> Vec<Incoming> {
        self.waiting.drain(..self.waiting.len().min(HANDSHAKES_PER_RECEIVE)).collect()
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Incoming> {
        self.waiting.drain(..)
    }

    pub(super) fn handshake_began(&mut self, peer: PeerId, address: IpAddr) {
        self.handshaking.insert(peer, address);
    }

    pub(super) fn retain_handshakes(&mut self, mut still_running: impl FnMut(PeerId) -> bool) {
        self.handshaking.retain(|&peer, _| still_running(peer));
    }
}

/// What counts as one address. An IPv6 host is given a whole /64, and can send from any address in it.
pub(in crate::net::transport) fn host(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & (u128::MAX << 64)).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_holds() {
        let (busy, quiet) = (IpAddr::from([127, 0, 0, 1]), IpAddr::from([127, 0, 0, 2]));
        let with_handshakes = |count: usize| {
            let mut backlog = Backlog::default();
            (0..count as u64).for_each(|peer| backlog.handshake_began(PeerId(peer), busy));
            backlog
        };
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN - 1).admission(busy, false, 0), Admission::Queue);
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN).admission(quiet, false, 0), Admission::ValidateAddress);
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN).admission(busy, true, 0), Admission::Queue);
        assert_eq!(with_handshakes(HALF_OPEN_PER_ADDRESS).admission(busy, true, 0), Admission::Ignore);
        assert_eq!(with_handshakes(HALF_OPEN_PER_ADDRESS).admission(quiet, true, 0), Admission::Queue);
        assert_eq!(with_handshakes(HALF_OPEN).admission(quiet, true, 0), Admission::Ignore);
        assert_eq!(with_handshakes(0).admission(quiet, true, CONNECTIONS), Admission::Ignore);
    }

    #[test]
    fn an_ipv6_network_counts_as_one_address() {
        let address = |network, host| IpAddr::from([0x2001, 0xdb8, 0, network, 0, 0, 0, host]);
        let mut backlog = Backlog::default();
        (0..HALF_OPEN_PER_ADDRESS as u16).for_each(|n| backlog.handshake_began(PeerId(n.into()), address(1, n)));
        assert_eq!(backlog.admission(address(1, 0xffff), true, 0), Admission::Ignore);
        assert_eq!(backlog.admission(address(2, 0), true, 0), Admission::Queue);
    }
}
