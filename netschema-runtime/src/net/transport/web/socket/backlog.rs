//! Admission control: bounds the connections that are half open, and spreads their handshakes over ticks.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use tungstenite::WebSocket;

use super::handshake::{Handshake, Step};
use super::stream::Stream;
use crate::net::transport::quic::host;

const HALF_OPEN: usize = 512;

/// One host cannot fill the backlog, but many players behind one NAT or proxy can still join at once.
const HALF_OPEN_PER_ADDRESS: usize = 128;

/// Each connection costs a system call in every `receive`, even if it is silent.
const CONNECTIONS: usize = 8192;

/// A step may cost a key exchange and a signature, and that time comes out of the game's tick.
const STEPS_PER_RECEIVE: usize = 32;

/// The share of the process's file descriptors that sockets may take. The game needs the rest for its own files.
const PERCENT_OF_DESCRIPTORS: u64 = 75;

pub(super) struct Backlog {
    /// The one that has waited longest for its turn is first.
    handshakes: VecDeque<Handshake>,
    /// The most handshakes and connections together.
    max_sockets: usize,
    has_warned: bool,
}

impl Backlog {
    pub(super) fn new() -> Self {
        #[cfg(unix)]
        let descriptors = rlimit::Resource::NOFILE.get_soft().unwrap_or(u64::MAX);
        #[cfg(not(unix))]
        let descriptors = u64::MAX;
        Self::for_descriptors(descriptors)
    }

    fn for_descriptors(descriptors: u64) -> Self {
        let share = descriptors.saturating_mul(PERCENT_OF_DESCRIPTORS) / 100;
        Self { handshakes: VecDeque::new(), max_sockets: share.min(CONNECTIONS as u64) as usize, has_warned: false }
    }

    pub(super) fn has_room_for(&mut self, address: IpAddr, connections: usize) -> bool {
        let is_full = connections >= self.max_sockets;
        if is_full && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!("a WebSocket server refuses connections, because it has {connections}; check `ulimit -n`");
        }
        let from_there = self.handshakes.iter().filter(|other| host(other.address().ip()) == host(address));
        !is_full && from_there.count() < HALF_OPEN_PER_ADDRESS
    }

    /// A full backlog drops its oldest handshake. A real client needs only a few round trips, so peers that stall cannot
    /// keep it out.
    pub(super) fn push(&mut self, handshake: Handshake, connections: usize) {
        if self.handshakes.len() >= HALF_OPEN.min(self.max_sockets.saturating_sub(connections))
            && let Some(oldest) = (0..self.handshakes.len()).min_by_key(|&index| self.handshakes[index].deadline())
        {
            self.handshakes.remove(oldest);
        }
        self.handshakes.push_back(handshake);
    }

    /// Drops the handshakes that are overdue, advances the next few, and passes those that finish to `open`.
    pub(super) fn advance(&mut self, now: Instant, mut open: impl FnMut(WebSocket<Stream>, SocketAddr)) {
        self.handshakes.retain(|handshake| now < handshake.deadline());
        let mut steps = 0;
        for _ in 0..self.handshakes.len() {
            let Some(handshake) = self.handshakes.pop_front() else { break };
            let step = handshake.step();
            steps += usize::from(!matches!(step, Step::Idle(_)));
            match step {
                Step::Idle(handshake) | Step::Advanced(handshake) => self.handshakes.push_back(handshake),
                Step::Done(socket, address) => open(*socket, address),
                Step::Failed => {}
            }
            if steps == STEPS_PER_RECEIVE {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_with_all_its_sockets_has_no_room() {
        let address = IpAddr::from([127, 0, 0, 1]);
        for (descriptors, sockets) in [(u64::MAX, CONNECTIONS), (1024, 768), (256, 192)] {
            let mut backlog = Backlog::for_descriptors(descriptors);
            assert!(backlog.has_room_for(address, sockets - 1));
            assert!(!backlog.has_room_for(address, sockets));
        }
    }
}
