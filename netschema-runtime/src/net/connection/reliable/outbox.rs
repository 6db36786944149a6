//! Cuts reliable messages into fragments, and retransmits the fragments that are lost.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::fragment::{
    FragmentHeader, MAX_GAPS, MessageId, OPEN_BYTES, OPEN_MESSAGES, SMALL_BYTES, StreamId, UNIT_BYTES, byte_range,
    unit_count,
};
use super::payload::Payload;

use crate::net::connection::ranges::Ranges;
use crate::net::connection::{Frame, PacketBuilder, PacketNumber, PacketOutcome};
use crate::net::stats::ProfileKey;

#[derive(Debug)]
struct OutgoingMessage {
    stream: StreamId,
    key: ProfileKey,
    bytes: Payload,
    /// The units to send, or to send again.
    due: Ranges,
    acknowledged: Ranges,
}

/// The small messages, or the large ones.
#[derive(Debug, Default)]
struct Queue {
    /// The messages that may not start yet, because too many are open.
    waiting: VecDeque<MessageId>,
    /// The started messages that have units to send. It may still list a message that has been acknowledged since.
    due: VecDeque<MessageId>,
    /// The number and total length of the started messages of several units that are not yet acknowledged.
    open: usize,
    open_bytes: usize,
}

impl Queue {
    fn start_waiting(&mut self, messages: &FxHashMap<MessageId, OutgoingMessage>) {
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
struct SentFragment {
    packet: PacketNumber,
    id: MessageId,
    units: Range<u64>,
}

/// The reliable messages that the peer has not acknowledged. It has no limit of its own: each stream bounds what it
/// adds.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub(crate) next: u64,
    posted_bytes: usize,
    messages: FxHashMap<MessageId, OutgoingMessage>,
    small: Queue,
    large: Queue,
    in_flight: VecDeque<SentFragment>,
}

impl Outbox {
    pub(crate) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.messages.len()
    }

    /// The bytes of all messages so far. The count wraps.
    pub(crate) fn posted_bytes(&self) -> usize {
        self.posted_bytes
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.values().map(|message| message.bytes.len()).sum()
    }

    pub(crate) fn is_delivered(&self, id: MessageId) -> bool {
        !self.messages.contains_key(&id)
    }

    /// What is left of a tick's `allowance` after the messages that still have units to send.
    pub(crate) fn room(&self, allowance: usize) -> usize {
        let unsent = [&self.small, &self.large].into_iter().flat_map(|queue| queue.waiting.iter().chain(&queue.due));
        let mut sizes = unsent.filter_map(|id| Some(self.messages.get(id)?.bytes.len()));
        sizes.try_fold(allowance, usize::checked_sub).unwrap_or(0)
    }

    /// Whether a large message would start soon: fewer than a few others are ahead of it, or less than a tick's
    /// `allowance`.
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

    pub(crate) fn push(&mut self, stream: StreamId, bytes: impl Into<Payload>) -> MessageId {
        let key = if stream == StreamId::State { ProfileKey::State } else { ProfileKey::Connection };
        self.push_for(stream, key, bytes.into())
    }

    /// Like [`push`](Self::push), for a message that the profile counts under `key`.
    pub(crate) fn push_for(&mut self, stream: StreamId, key: ProfileKey, bytes: Payload) -> MessageId {
        let (id, units) = (MessageId(self.next), unit_count(bytes.len()));
        self.next += 1;
        self.posted_bytes = self.posted_bytes.wrapping_add(bytes.len());
        let queue = if bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large };
        if units == 1 { &mut queue.due } else { &mut queue.waiting }.push_back(id);
        let mut due = Ranges::default();
        due.insert(0..units);
        self.messages.insert(id, OutgoingMessage { stream, key, bytes, due, acknowledged: Ranges::default() });
        id
    }

    /// Writes fragments until at most `spare` bytes of the tick's allowance are left. Small messages go first. Large
    /// messages are served round-robin, so that a very large one does not block the others.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, spare: usize) {
        if self.messages.is_empty() {
            return;
        }
        for (queue, is_round_robin) in [(&mut self.small, false), (&mut self.large, true)] {
            queue.start_waiting(&self.messages);
            while let Some(&id) = queue.due.front() {
                let Some(message) = self.messages.get_mut(&id) else {
                    queue.due.pop_front();
                    continue;
                };
                let Some(units) = write_fragment(id, message, packets, spare) else { return };
                self.in_flight.push_back(SentFragment { packet: packets.number(), id, units });
                if message.due.is_empty() {
                    queue.due.pop_front();
                } else if is_round_robin {
                    queue.due.rotate_left(1);
                }
            }
        }
    }

    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome) {
        while let Some(SentFragment { id, units, .. }) =
            self.in_flight.pop_front_if(|fragment| fragment.packet == outcome.number)
        {
            if outcome.acknowledged { self.acknowledge(id, units) } else { self.retransmit(id, units) }
        }
    }

    /// Sends the small messages that are in flight again, without waiting to learn of their loss.
    ///
    /// A message that still has unsent units is skipped. On a tight budget, retransmitting its first units would starve
    /// the rest.
    pub(crate) fn retransmit_small(&mut self) {
        let is_sent = |message: &OutgoingMessage| message.bytes.len() <= SMALL_BYTES && message.due.is_empty();
        let fragments = self.in_flight.iter().filter(|fragment| self.messages.get(&fragment.id).is_some_and(is_sent));
        for (id, units) in fragments.map(|fragment| (fragment.id, fragment.units.clone())).collect::<Vec<_>>() {
            self.retransmit(id, units);
        }
    }

    fn retransmit(&mut self, id: MessageId, units: Range<u64>) {
        let Some(message) = self.messages.get_mut(&id) else { return };
        // A retransmission goes to the front, since the receiver may be holding other messages back for it.
        if message.due.is_empty() {
            if message.bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large }.due.push_front(id);
        }
        message.due.insert(units);
    }

    fn acknowledge(&mut self, id: MessageId, units: Range<u64>) {
        let Some(message) = self.messages.get_mut(&id) else { return };
        let len = message.bytes.len();
        message.acknowledged.insert(units);
        if message.acknowledged.iter().next() == Some(0..unit_count(len)) {
            self.messages.remove(&id);
            if len > UNIT_BYTES {
                let queue = if len <= SMALL_BYTES { &mut self.small } else { &mut self.large };
                (queue.open, queue.open_bytes) = (queue.open - 1, queue.open_bytes - len);
            }
        }
    }
}

/// Writes the first due unit of a message, and as many after it as fit. Returns the units, unless there was no room.
fn write_fragment(
    id: MessageId,
    message: &mut OutgoingMessage,
    packets: &mut PacketBuilder<'_>,
    spare: usize,
) -> Option<Range<u64>> {
    let (len, due) = (message.bytes.len(), message.due.iter().next()?);
    let mut header = FragmentHeader { id, stream: message.stream, len, units: due };
    let header_bits = header.max_bits();
    if (spare > 0 && packets.allowance() <= spare) || !packets.reserve(header_bits + 8 * len.min(UNIT_BYTES)) {
        return None;
    }
    let room = packets.end_bits().saturating_sub(packets.out().len() + Frame::TAG_BITS + header_bits) / 8;
    let fitting = room.min(packets.allowance().saturating_sub(spare)) / UNIT_BYTES;
    header.units.end = header.units.end.min(header.units.start + fitting.max(1) as u64);
    let out = packets.frame_for(Frame::Fragment, message.key);
    header.write(out);
    message.bytes.write(out, byte_range(&header.units, len));
    message.due.remove_below(header.units.end);
    Some(header.units)
}
