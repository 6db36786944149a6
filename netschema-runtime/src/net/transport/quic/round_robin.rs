//! Shares the socket's send buffer between the connections.
//!
//! The connections are served round-robin, and a flush that fills the buffer is continued by the next flush. Their
//! capacity then falls to what the socket takes in one flush. The layers above therefore choose what to leave out, and
//! nothing goes stale in a queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use super::connection::{Connection, TransmitEnd};
use super::settings::DATAGRAMS_PER_FLUSH;
use super::socket::{Socket, WRITE_BATCH};
use super::writer::Writer;
use crate::net::transport::{PeerId, in_fair_order};

pub(super) struct RoundRobin {
    /// The connections that may have more to send in this flush, in the order in which they are served.
    pending: VecDeque<PeerId>,
    /// Where the next flush starts.
    first: PeerId,
    share: usize,
    /// How many flushes in a row have sent everything. It picks the direction of the next flush.
    whole_flushes: u64,
}

impl RoundRobin {
    pub(super) fn new() -> Self {
        Self { pending: VecDeque::new(), first: PeerId(0), share: DATAGRAMS_PER_FLUSH, whole_flushes: 0 }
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
        self.pending.extend(in_fair_order(peers, self.whole_flushes));
        let (mut sent, mut longest_queue) = (0, 0);
        while writer.unblock(socket) {
            let Some(peer) = self.pending.pop_front() else {
                self.share = DATAGRAMS_PER_FLUSH.min(self.share + self.share / 4 + 1);
                self.whole_flushes += 1;
                return;
            };
            let Some(connection) = connections.get_mut(&peer) else { continue };
            longest_queue = longest_queue.max(connection.queued());
            let (packets, end) = connection.transmit(now, self.share.min(WRITE_BATCH), socket, writer);
            sent += packets;
            match end {
                TransmitEnd::Finished => {}
                TransmitEnd::LimitReached => self.pending.push_back(peer),
                TransmitEnd::Blocked => self.pending.push_front(peer),
            }
        }

        self.whole_flushes = 0;
        self.first = self.pending.front().copied().unwrap_or(self.first);
        let mut left = 0;
        for queued in self.pending.drain(..).filter_map(|peer| Some(connections.get_mut(&peer)?.queued())) {
            (left, longest_queue) = (left + queued, longest_queue.max(queued));
        }
        // The longest queue is scaled down to the share of all demand that was met. Connections that want less are
        // unaffected. Rounding up keeps the socket full.
        if left > 0 {
            self.share = (longest_queue * sent).div_ceil(sent + left).max(1);
        }
    }
}
