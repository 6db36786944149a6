//! Shares the socket's send buffer between the connections.
//!
//! They take turns, and a flush that fills the buffer is continued by the next. Their capacity then falls to what the
//! socket takes in one flush, so that the game chooses what to leave out and nothing goes stale in a queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use super::connection::{Connection, Progress};
use super::settings::DATAGRAMS_PER_FLUSH;
use super::socket::{Socket, WRITE_BATCH};
use super::writer::Writer;
use crate::net::transport::{PeerId, in_fair_order};

pub(super) struct RoundRobin {
    /// The connections that may have more to send in this flush, in the order of their turns.
    line: VecDeque<PeerId>,
    /// Where the next flush starts.
    first: PeerId,
    share: usize,
    /// How many flushes in a row have sent everything. While they do, their direction alternates.
    whole_flushes: u64,
}

impl RoundRobin {
    pub(super) fn new() -> Self {
        Self { line: VecDeque::new(), first: PeerId(0), share: DATAGRAMS_PER_FLUSH, whole_flushes: 0 }
    }

    /// How many datagrams each connection should queue at most.
    pub(super) fn share(&self) -> usize {
        self.share
    }

    pub(super) fn flush(
        &mut self,
        now: Instant,
        connections: &mut BTreeMap<PeerId, Box<Connection>>,
        socket: &Socket,
        writer: &mut Writer,
    ) {
        let peers = connections.range(self.first..).chain(connections.range(..self.first)).map(|(&peer, _)| peer);
        self.line.extend(in_fair_order(peers, self.whole_flushes));
        let (mut sent, mut longest_queue) = (0, 0);
        while writer.unblock(socket) {
            let Some(peer) = self.line.pop_front() else {
                self.share = DATAGRAMS_PER_FLUSH.min(self.share + self.share / 4 + 1);
                self.whole_flushes += 1;
                return;
            };
            let Some(connection) = connections.get_mut(&peer) else { continue };
            longest_queue = longest_queue.max(connection.queued());
            let (packets, progress) = connection.transmit(now, self.share.min(WRITE_BATCH), socket, writer);
            sent += packets;
            match progress {
                Progress::Finished => {}
                Progress::TurnOver => self.line.push_back(peer),
                Progress::Blocked => self.line.push_front(peer),
            }
        }

        self.whole_flushes = 0;
        self.first = self.line.front().copied().unwrap_or(self.first);
        let mut left = 0;
        for queued in self.line.drain(..).filter_map(|peer| Some(connections.get_mut(&peer)?.queued())) {
            (left, longest_queue) = (left + queued, longest_queue.max(queued));
        }
        // The greediest connection is cut to the part of all demand that was met. Those that want less keep it.
        // Rounding up keeps the socket full.
        if left > 0 {
            self.share = (longest_queue * sent).div_ceil(sent + left).max(1);
        }
    }
}
