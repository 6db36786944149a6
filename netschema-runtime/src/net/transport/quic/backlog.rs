//! Decides which attempts to connect are worth a handshake, and spreads the handshakes over ticks.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};

use quinn_proto::Incoming;
use rustc_hash::FxHashMap;

use crate::net::transport::PeerId;

/// With this many connections half open, a newcomer must first show that it can receive at its address.
const UNPROVEN_HALF_OPEN: usize = 64;
const HALF_OPEN_PER_ADDRESS: usize = 256;
const HALF_OPEN: usize = 2048;
const CONNECTIONS: usize = 32_768;

/// Each costs a key exchange and a signature, out of the game's tick.
const HANDSHAKES_PER_RECEIVE: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Queue,
    ProveAddress,
    /// The client repeats its attempt, so it gets in if room appears in time.
    Ignore,
}

/// The connections that are half open: waiting for their handshake, or in it.
#[derive(Default)]
pub(super) struct Backlog {
    waiting: VecDeque<Incoming>,
    handshaking: FxHashMap<PeerId, IpAddr>,
}

impl Backlog {
    pub(super) fn judge(&self, address: IpAddr, proven: bool, connections: usize) -> Verdict {
        let half_open = self.waiting.len() + self.handshaking.len();
        if half_open >= HALF_OPEN || connections + self.waiting.len() >= CONNECTIONS {
            return Verdict::Ignore;
        }
        if half_open >= UNPROVEN_HALF_OPEN && !proven {
            return Verdict::ProveAddress;
        }
        let waiting = self.waiting.iter().map(|incoming| incoming.remote_address().ip());
        let from_there =
            waiting.chain(self.handshaking.values().copied()).filter(|&other| host(other) == host(address));
        if from_there.count() >= HALF_OPEN_PER_ADDRESS { Verdict::Ignore } else { Verdict::Queue }
    }

    pub(super) fn push(&mut self, incoming: Incoming) {
        self.waiting.push_back(incoming);
    }

    /// The attempts whose turn has come.
    pub(super) fn take_due(&mut self) -> Vec<Incoming> {
        self.waiting.drain(..self.waiting.len().min(HANDSHAKES_PER_RECEIVE)).collect()
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Incoming> {
        self.waiting.drain(..)
    }

    pub(super) fn handshake_began(&mut self, peer: PeerId, address: IpAddr) {
        self.handshaking.insert(peer, address);
    }

    pub(super) fn retain_handshakes(&mut self, still_running: impl Fn(PeerId) -> bool) {
        self.handshaking.retain(|&peer, _| still_running(peer));
    }
}

/// What counts as one address. An IPv6 host is given a whole /64, and can send from any address in it.
fn host(address: IpAddr) -> IpAddr {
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
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN - 1).judge(busy, false, 0), Verdict::Queue);
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN).judge(quiet, false, 0), Verdict::ProveAddress);
        assert_eq!(with_handshakes(UNPROVEN_HALF_OPEN).judge(busy, true, 0), Verdict::Queue);
        assert_eq!(with_handshakes(HALF_OPEN_PER_ADDRESS).judge(busy, true, 0), Verdict::Ignore);
        assert_eq!(with_handshakes(HALF_OPEN_PER_ADDRESS).judge(quiet, true, 0), Verdict::Queue);
        assert_eq!(with_handshakes(HALF_OPEN).judge(quiet, true, 0), Verdict::Ignore);
        assert_eq!(with_handshakes(0).judge(quiet, true, CONNECTIONS), Verdict::Ignore);
    }

    #[test]
    fn an_ipv6_network_counts_as_one_address() {
        let address = |network, host| IpAddr::from([0x2001, 0xdb8, 0, network, 0, 0, 0, host]);
        let mut backlog = Backlog::default();
        (0..HALF_OPEN_PER_ADDRESS as u16).for_each(|n| backlog.handshake_began(PeerId(n.into()), address(1, n)));
        assert_eq!(backlog.judge(address(1, 0xffff), true, 0), Verdict::Ignore);
        assert_eq!(backlog.judge(address(2, 0), true, 0), Verdict::Queue);
    }
}
