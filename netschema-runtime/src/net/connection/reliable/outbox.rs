//! Cuts reliable messages into fragments, and repeats those that are lost.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    ID_ORDER, LEN_ORDER, MAX_GAPS, MessageId, OPEN_BYTES, OPEN_MESSAGES, SMALL_BYTES, StreamId, UNIT_BYTES, bytes_of,
    units_of,
};
use crate::base::bits::golomb_len;
use crate::net::connection::ranges::Ranges;
use crate::net::connection::{Frame, PacketBuilder, PacketNumber, PacketOutcome};
use crate::net::stats::ProfileKey;

#[derive(Debug)]
struct Outgoing {
    stream: StreamId,
    account: ProfileKey,
    bytes: Vec<u8>,
    /// The units to send, or to send again.
    due: Ranges,
    acknowledged: Ranges,
}

/// Reliable messages of one class of size.
#[derive(Debug, Default)]
struct Queue {
    /// Not yet allowed to start.
    waiting: VecDeque<MessageId>,
    /// Started, with units due.
    due: VecDeque<MessageId>,
    /// Started, of several units, and not yet acknowledged.
    open: usize,
    open_bytes: usize,
}

impl Queue {
    fn start_waiting(&mut self, messages: &FxHashMap<MessageId, Outgoing>) {
        while let Some((id, len)) = self.waiting.front().map(|id| (*id, messages[id].bytes.len())) {
            if self.open >= OPEN_MESSAGES && self.open_bytes + len > OPEN_BYTES {
                return;
            }
            (self.open, self.open_bytes) = (self.open + 1, self.open_bytes + len);
            self.waiting.pop_front();
            self.due.push_back(id);
        }
    }
}

#[derive(Debug)]
struct Fragment {
    packet: PacketNumber,
    id: MessageId,
    units: Range<u64>,
}

/// The reliable messages that the peer has not acknowledged. Each stream bounds what it puts in.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub(in crate::net::connection) next: u64,
    posted_bytes: usize,
    messages: FxHashMap<MessageId, Outgoing>,
    small: Queue,
    large: Queue,
    in_flight: VecDeque<Fragment>,
}

impl Outbox {
    pub(crate) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.messages.len()
    }

    /// The bytes of all reliable messages so far, wrapping.
    pub(crate) fn posted_bytes(&self) -> usize {
        self.posted_bytes
    }

    pub(in crate::net::connection) fn bytes(&self) -> usize {
        self.messages.values().map(|message| message.bytes.len()).sum()
    }

    pub(crate) fn is_delivered(&self, id: MessageId) -> bool {
        !self.messages.contains_key(&id)
    }

    /// What is left of a round's `allowance` after the reliable messages that still have something to be sent.
    pub(crate) fn room(&self, allowance: usize) -> usize {
        let unsent = [&self.small, &self.large].into_iter().flat_map(|queue| queue.waiting.iter().chain(&queue.due));
        let mut sizes = unsent.filter_map(|id| Some(self.messages.get(id)?.bytes.len()));
        sizes.try_fold(allowance, usize::checked_sub).unwrap_or(0)
    }

    /// Whether a large reliable message would start at once, behind no more than a round's `allowance` or a few others.
    pub(crate) fn has_room(&self, allowance: usize) -> bool {
        let Queue { waiting, due, .. } = &self.large;
        let backlog = || {
            waiting
                .iter()
                .chain(due)
                .chain(&self.small.waiting)
                .filter_map(|id| Some(self.messages.get(id)?.bytes.len()))
        };
        self.messages.len() < MAX_GAPS / 4
            && (backlog().nth(OPEN_MESSAGES - 1).is_none() || backlog().sum::<usize>() < allowance.min(OPEN_BYTES))
    }

    pub(crate) fn push(&mut self, stream: StreamId, bytes: Vec<u8>) -> MessageId {
        self.push_for(stream, if stream == StreamId::State { ProfileKey::State } else { ProfileKey::Connection }, bytes)
    }

    pub(crate) fn push_for(&mut self, stream: StreamId, account: ProfileKey, bytes: Vec<u8>) -> MessageId {
        let (id, units) = (MessageId(self.next), units_of(bytes.len()));
        self.next += 1;
        self.posted_bytes = self.posted_bytes.wrapping_add(bytes.len());
        let queue = if bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large };
        if units == 1 { &mut queue.due } else { &mut queue.waiting }.push_back(id);
        let mut due = Ranges::default();
        due.insert(0..units);
        self.messages.insert(id, Outgoing { stream, account, bytes, due, acknowledged: Ranges::default() });
        id
    }

    /// Writes fragments, small reliable messages first, until no more than `spare` bytes of the round's allowance are left.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, spare: usize) {
        if self.messages.is_empty() {
            return;
        }
        for (queue, takes_turns) in [(&mut self.small, false), (&mut self.large, true)] {
            queue.start_waiting(&self.messages);
            while let Some(&id) = queue.due.front() {
                let Some(message) = self.messages.get_mut(&id) else {
                    queue.due.pop_front();
                    continue;
                };
                let Some(units) = write_fragment(id, message, packets, spare) else { return };
                self.in_flight.push_back(Fragment { packet: packets.number(), id, units });
                if message.due.len() == 0 {
                    queue.due.pop_front();
                } else if takes_turns {
                    queue.due.rotate_left(1);
                }
            }
        }
    }

    pub(in crate::net::connection) fn on_outcome(&mut self, outcome: &PacketOutcome) {
        while let Some(Fragment { id, units, .. }) =
            self.in_flight.pop_front_if(|fragment| fragment.packet == outcome.number)
        {
            if outcome.acknowledged { self.acknowledge(id, units) } else { self.resend(id, units) }
        }
    }

    /// Sends the small reliable messages that are in flight once more, without waiting to hear of their loss.
    ///
    /// One that still has units due goes on with those. On a tight budget, repeats of its first would starve them.
    pub(crate) fn repeat(&mut self) {
        let is_sent = |message: &Outgoing| message.bytes.len() <= SMALL_BYTES && message.due.len() == 0;
        let fragments = self.in_flight.iter().filter(|fragment| self.messages.get(&fragment.id).is_some_and(is_sent));
        for (id, units) in fragments.map(|fragment| (fragment.id, fragment.units.clone())).collect::<Vec<_>>() {
            self.resend(id, units);
        }
    }

    fn resend(&mut self, id: MessageId, units: Range<u64>) {
        let Some(message) = self.messages.get_mut(&id) else { return };
        if message.due.len() == 0 {
            if message.bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large }.due.push_front(id);
        }
        message.due.insert(units);
    }

    fn acknowledge(&mut self, id: MessageId, units: Range<u64>) {
        let Some(message) = self.messages.get_mut(&id) else { return };
        let len = message.bytes.len();
        message.acknowledged.insert(units);
        if message.acknowledged.iter().next() == Some(0..units_of(len)) {
            self.messages.remove(&id);
            if len > UNIT_BYTES {
                let queue = if len <= SMALL_BYTES { &mut self.small } else { &mut self.large };
                (queue.open, queue.open_bytes) = (queue.open - 1, queue.open_bytes - len);
            }
        }
    }
}

/// Writes the first of a reliable message's due units, and as many after it as fit.
fn write_fragment(
    id: MessageId,
    message: &mut Outgoing,
    packets: &mut PacketBuilder<'_>,
    spare: usize,
) -> Option<Range<u64>> {
    let (len, due) = (message.bytes.len(), message.due.iter().next()?);
    let place_bits = if len > UNIT_BYTES { 2 * golomb_len(due.end, 0) } else { 0 };
    let header = golomb_len(id.0, ID_ORDER) + StreamId::BITS as usize + golomb_len(len as u64, LEN_ORDER) + place_bits;
    if (spare > 0 && packets.allowance() <= spare) || !packets.reserve(header + 8 * len.min(UNIT_BYTES)) {
        return None;
    }
    let room = packets.end_bits().saturating_sub(packets.out().len() + Frame::TAG_BITS + header) / 8;
    let fitting = room.min(packets.allowance().saturating_sub(spare)) / UNIT_BYTES;
    let units = due.start..due.end.min(due.start + fitting.max(1) as u64);
    let out = packets.frame_for(Frame::Fragment, message.account);
    out.put_golomb(id.0, ID_ORDER);
    out.put(message.stream as u64, StreamId::BITS);
    out.put_golomb(len as u64, LEN_ORDER);
    if len > UNIT_BYTES {
        out.put_golomb(units.start, 0);
        out.put_golomb(units.end - units.start - 1, 0);
    }
    out.put_bytes(&message.bytes[bytes_of(&units, len)]);
    message.due.remove_below(units.end);
    Some(units)
}
