//! Shares the socket's send buffer between the connections.
//!
//! The connections are served round-robin, and a flush that fills the buffer is continued by the next flush. Their
//! capacity then falls to what the socket takes in one flush. The layers above therefore choose what to leave out, and
//! nothing goes stale in a queue.

use std::collections::VecDeque;
use std::time::Instant;

use super::connection::{Connection, TransmitEnd};
use super::settings::DATAGRAMS_PER_FLUSH;
use super::slots::{self, Slot};
use super::socket::{Socket, WRITE_BATCH};
use super::writer::Writer;
use crate::net::transport::in_fair_order;

pub(super) struct RoundRobin {
    /// The slots that may have more to send in this flush, in the order in which they are served.
    pending: VecDeque<usize>,
    /// Where the next flush starts.
    first: usize,
    share: usize,
    /// How many flushes in a row have sent everything. It picks the direction of the next flush.
    whole_flushes: u64,
}

impl RoundRobin {
    pub(super) fn new() -> Self {
        Self { pending: VecDeque::new(), first: 0, share: DATAGRAMS_PER_FLUSH, whole_flushes: 0 }
    }

    /// How many datagrams each connection should queue at most.
    pub(super) fn share(&self) -> usize {
        self.share
    }

    /// How many flushes in a row have found enough room, if the socket is keeping up. The order of the connections then
    /// decides nothing, so other threads may serve them.
    #[cfg(feature = "parallel")]
    pub(super) fn uncongested_flushes(&self) -> Option<u64> {
        (self.whole_flushes > 0 && self.share == DATAGRAMS_PER_FLUSH).then_some(self.whole_flushes)
    }

    /// `sent` is how many packets other threads have already sent in this flush.
    pub(super) fn flush(
        &mut self,
        now: Instant,
        slots: &mut [Slot],
        socket: &Socket,
        writer: &mut Writer,
        mut sent: usize,
    ) {
        let indices = (self.first..slots.len()).chain(0..self.first);
        let busy = indices.filter(|&index| slots[index].as_ref().is_some_and(Connection::may_transmit));
        self.pending.extend(in_fair_order(busy, self.whole_flushes));
        let mut longest_queue = 0;
        while writer.unblock(socket) {
            let Some(index) = self.pending.pop_front() else {
                if !writer.flush(socket) {
                    break;
                }
                self.share = DATAGRAMS_PER_FLUSH.min(self.share + self.share / 4 + 1);
                self.whole_flushes += 1;
                return;
            };
            if let Some(&next) = self.pending.front() {
                slots::prefetch(slots, next);
            }
            let Some(connection) = &mut slots[index] else { continue };
            longest_queue = longest_queue.max(connection.queued());
            let (packets, end) = connection.transmit(now, self.share.min(WRITE_BATCH), socket, writer);
            sent += packets;
            match end {
                TransmitEnd::Finished => {}
                TransmitEnd::LimitReached => self.pending.push_back(index),
                TransmitEnd::Blocked => self.pending.push_front(index),
            }
        }

        self.whole_flushes = 0;
        self.first = self.pending.front().copied().unwrap_or(self.first);
        let mut left = 0;
        for queued in self.pending.drain(..).filter_map(|index| Some(slots[index].as_ref()?.queued())) {
            (left, longest_queue) = (left + queued, longest_queue.max(queued));
        }
        // The longest queue is scaled down to the share of all demand that was met. Connections that want less are
        // unaffected. Rounding up keeps the socket full.
        if left > 0 {
            self.share = (longest_queue * sent).div_ceil(sent + left).max(1);
        }
    }
}
