//! Cuts parcels into pieces, and repeats those that are lost.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    ID_ORDER, LEN_ORDER, MAX_GAPS, OPEN_BYTES, OPEN_PARCELS, ParcelId, SMALL_BYTES, Topic, UNIT_BYTES, bytes_of,
    units_of,
};
use crate::connection::ranges::Ranges;
use crate::connection::{Fate, Flight, Frame, PacketNumber};
use crate::stats::Account;
use crate::wire::golomb_len;

#[derive(Debug)]
struct Outgoing {
    topic: Topic,
    account: Account,
    bytes: Vec<u8>,
    /// The units to send, or to send again.
    due: Ranges,
    acknowledged: Ranges,
}

/// Parcels of one class of size.
#[derive(Debug, Default)]
struct Queue {
    /// Not yet allowed to start.
    waiting: VecDeque<ParcelId>,
    /// Started, with units due.
    due: VecDeque<ParcelId>,
    /// Started, of several units, and not yet acknowledged.
    open: usize,
    open_bytes: usize,
}

impl Queue {
    fn start_waiting(&mut self, parcels: &FxHashMap<ParcelId, Outgoing>) {
        while let Some((id, len)) = self.waiting.front().map(|id| (*id, parcels[id].bytes.len())) {
            if self.open >= OPEN_PARCELS && self.open_bytes + len > OPEN_BYTES {
                return;
            }
            (self.open, self.open_bytes) = (self.open + 1, self.open_bytes + len);
            self.waiting.pop_front();
            self.due.push_back(id);
        }
    }
}

#[derive(Debug)]
struct Piece {
    packet: PacketNumber,
    id: ParcelId,
    units: Range<u64>,
}

/// The parcels that the peer has not acknowledged. Each stream bounds what it puts in.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    next: u64,
    posted_bytes: usize,
    parcels: FxHashMap<ParcelId, Outgoing>,
    small: Queue,
    large: Queue,
    in_flight: VecDeque<Piece>,
}

impl Outbox {
    #[cfg(feature = "__testing")]
    pub(in crate::connection) fn start_at(&mut self, count: u64) {
        self.next = count;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.parcels.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.parcels.len()
    }

    /// The bytes of all parcels so far, wrapping.
    pub(crate) fn posted_bytes(&self) -> usize {
        self.posted_bytes
    }

    pub(in crate::connection) fn bytes(&self) -> usize {
        self.parcels.values().map(|parcel| parcel.bytes.len()).sum()
    }

    pub(crate) fn is_delivered(&self, id: ParcelId) -> bool {
        !self.parcels.contains_key(&id)
    }

    /// What is left of a round's `allowance` after the parcels that still have something to be sent.
    pub(crate) fn room(&self, allowance: usize) -> usize {
        let unsent = [&self.small, &self.large].into_iter().flat_map(|queue| queue.waiting.iter().chain(&queue.due));
        let mut sizes = unsent.filter_map(|id| Some(self.parcels.get(id)?.bytes.len()));
        sizes.try_fold(allowance, usize::checked_sub).unwrap_or(0)
    }

    /// Whether a large parcel would start at once, behind no more than a round's `allowance` or a few others.
    pub(crate) fn has_room(&self, allowance: usize) -> bool {
        let Queue { waiting, due, .. } = &self.large;
        let backlog = || {
            waiting
                .iter()
                .chain(due)
                .chain(&self.small.waiting)
                .filter_map(|id| Some(self.parcels.get(id)?.bytes.len()))
        };
        self.parcels.len() < MAX_GAPS / 4
            && (backlog().nth(OPEN_PARCELS - 1).is_none() || backlog().sum::<usize>() < allowance.min(OPEN_BYTES))
    }

    pub(crate) fn push(&mut self, topic: Topic, bytes: Vec<u8>) -> ParcelId {
        self.push_for(topic, if topic == Topic::State { Account::State } else { Account::Connection }, bytes)
    }

    pub(crate) fn push_for(&mut self, topic: Topic, account: Account, bytes: Vec<u8>) -> ParcelId {
        let (id, units) = (ParcelId(self.next), units_of(bytes.len()));
        self.next += 1;
        self.posted_bytes = self.posted_bytes.wrapping_add(bytes.len());
        let queue = if bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large };
        if units == 1 { &mut queue.due } else { &mut queue.waiting }.push_back(id);
        let mut due = Ranges::default();
        due.insert(0..units);
        self.parcels.insert(id, Outgoing { topic, account, bytes, due, acknowledged: Ranges::default() });
        id
    }

    /// Writes pieces, small parcels first, until no more than `spare` bytes of the round's allowance are left.
    pub(crate) fn write(&mut self, flight: &mut Flight<'_>, spare: usize) {
        if self.parcels.is_empty() {
            return;
        }
        for (queue, takes_turns) in [(&mut self.small, false), (&mut self.large, true)] {
            queue.start_waiting(&self.parcels);
            while let Some(&id) = queue.due.front() {
                let Some(parcel) = self.parcels.get_mut(&id) else {
                    queue.due.pop_front();
                    continue;
                };
                let Some(units) = write_piece(id, parcel, flight, spare) else { return };
                self.in_flight.push_back(Piece { packet: flight.number(), id, units });
                if parcel.due.len() == 0 {
                    queue.due.pop_front();
                } else if takes_turns {
                    queue.due.rotate_left(1);
                }
            }
        }
    }

    pub(in crate::connection) fn on_fate(&mut self, fate: &Fate) {
        while let Some(Piece { id, units, .. }) = self.in_flight.pop_front_if(|piece| piece.packet == fate.number) {
            if fate.acknowledged { self.acknowledge(id, units) } else { self.resend(id, units) }
        }
    }

    /// Sends the small parcels that are in flight once more, without waiting to hear of their loss.
    ///
    /// One that still has units due goes on with those. On a tight budget, repeats of its first would starve them.
    pub(crate) fn repeat(&mut self) {
        let is_sent = |parcel: &Outgoing| parcel.bytes.len() <= SMALL_BYTES && parcel.due.len() == 0;
        let pieces = self.in_flight.iter().filter(|piece| self.parcels.get(&piece.id).is_some_and(is_sent));
        for (id, units) in pieces.map(|piece| (piece.id, piece.units.clone())).collect::<Vec<_>>() {
            self.resend(id, units);
        }
    }

    fn resend(&mut self, id: ParcelId, units: Range<u64>) {
        let Some(parcel) = self.parcels.get_mut(&id) else { return };
        if parcel.due.len() == 0 {
            if parcel.bytes.len() <= SMALL_BYTES { &mut self.small } else { &mut self.large }.due.push_front(id);
        }
        parcel.due.insert(units);
    }

    fn acknowledge(&mut self, id: ParcelId, units: Range<u64>) {
        let Some(parcel) = self.parcels.get_mut(&id) else { return };
        let len = parcel.bytes.len();
        parcel.acknowledged.insert(units);
        if parcel.acknowledged.iter().next() == Some(0..units_of(len)) {
            self.parcels.remove(&id);
            if len > UNIT_BYTES {
                let queue = if len <= SMALL_BYTES { &mut self.small } else { &mut self.large };
                (queue.open, queue.open_bytes) = (queue.open - 1, queue.open_bytes - len);
            }
        }
    }
}

/// Writes the first of a parcel's due units, and as many after it as fit.
fn write_piece(id: ParcelId, parcel: &mut Outgoing, flight: &mut Flight<'_>, spare: usize) -> Option<Range<u64>> {
    let (len, due) = (parcel.bytes.len(), parcel.due.iter().next()?);
    let place_bits = if len > UNIT_BYTES { 2 * golomb_len(due.end, 0) } else { 0 };
    let header = golomb_len(id.0, ID_ORDER) + Topic::BITS as usize + golomb_len(len as u64, LEN_ORDER) + place_bits;
    if (spare > 0 && flight.allowance() <= spare) || !flight.reserve(header + 8 * len.min(UNIT_BYTES)) {
        return None;
    }
    let room = flight.end_bits().saturating_sub(flight.out().len() + Frame::TAG_BITS + header) / 8;
    let fitting = room.min(flight.allowance().saturating_sub(spare)) / UNIT_BYTES;
    let units = due.start..due.end.min(due.start + fitting.max(1) as u64);
    let out = flight.frame_for(Frame::Piece, parcel.account);
    out.put_golomb(id.0, ID_ORDER);
    out.put(parcel.topic as u64, Topic::BITS);
    out.put_golomb(len as u64, LEN_ORDER);
    if len > UNIT_BYTES {
        out.put_golomb(units.start, 0);
        out.put_golomb(units.end - units.start - 1, 0);
    }
    out.put_bytes(&parcel.bytes[bytes_of(&units, len)]);
    parcel.due.remove_below(units.end);
    Some(units)
}
