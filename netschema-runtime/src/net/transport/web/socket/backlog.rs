//! Admission control: bounds the connections that are half open, and spreads their handshakes over ticks.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use tungstenite::WebSocket;

use super::handshake::{Handshake, Step};
use super::stream::Stream;
use crate::net::transport::quic::host;

/// Each takes a file descriptor, of which a process often has only 1,024.
const HALF_OPEN: usize = 512;

/// One host cannot fill the backlog, but many players behind one NAT or proxy can still join at once.
const HALF_OPEN_PER_ADDRESS: usize = 128;

/// Each connection costs a system call in every `receive`, even if it is silent.
const CONNECTIONS: usize = 8192;

/// A step may cost a key exchange and a signature, and that time comes out of the game's tick.
const STEPS_PER_RECEIVE: usize = 32;

#[derive(Default)]
pub(super) struct Backlog {
    /// The one that has waited longest for its turn is first.
    handshakes: VecDeque<Handshake>,
}

impl Backlog {
    pub(super) fn has_room_for(&self, address: IpAddr, connections: usize) -> bool {
        let from_there = self.handshakes.iter().filter(|other| host(other.address().ip()) == host(address));
        connections + self.handshakes.len() < CONNECTIONS && from_there.count() < HALF_OPEN_PER_ADDRESS
    }

    /// A full backlog drops its oldest handshake. A real client needs only a few round trips, so peers that stall cannot
    /// keep it out.
    pub(super) fn push(&mut self, handshake: Handshake) {
        if self.handshakes.len() >= HALF_OPEN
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
        assert!(Backlog::default().has_room_for(address, CONNECTIONS - 1));
        assert!(!Backlog::default().has_room_for(address, CONNECTIONS));
    }
}
