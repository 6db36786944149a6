//! Reassembles reliable messages.
//!
//! Memory is allocated as fragments arrive, never for the length that a fragment claims. A peer therefore has to send
//! the bytes that it makes us hold.

use std::collections::HashMap;
use std::ops::Range;

use super::fragment::{
    FragmentHeader, MAX_GAPS, MessageId, OPEN_BYTES, OPEN_MESSAGES, SMALL_BYTES, StreamId, UNIT_BYTES, byte_range,
    unit_count,
};
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::ranges::Ranges;

/// Memory is allocated in pages of this many units, one for each bit of [`Page::units`].
const PAGE_UNITS: u64 = u16::BITS as u64;

/// How much a peer may send in reliable messages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quota {
    max_message_bytes: usize,
    /// The total length of the messages that have partly arrived.
    max_open_bytes: usize,
}

impl Quota {
    /// Allows one message at a time, of up to `bytes`.
    pub(crate) const fn single(bytes: usize) -> Self {
        Self { max_message_bytes: bytes, max_open_bytes: bytes }
    }

    /// Allows as many messages of up to `bytes` as an [`Outbox`](super::Outbox) starts at once.
    pub(crate) fn streams(bytes: usize) -> Self {
        let large = bytes.saturating_mul(OPEN_MESSAGES);
        Self {
            max_message_bytes: bytes,
            max_open_bytes: large.saturating_add(2 * OPEN_BYTES + OPEN_MESSAGES * SMALL_BYTES),
        }
    }

    /// Also allows messages of any size that add up to `bytes`.
    pub(crate) fn and(self, bytes: usize) -> Self {
        Self {
            max_message_bytes: self.max_message_bytes.max(bytes),
            max_open_bytes: self.max_open_bytes.saturating_add(bytes),
        }
    }
}

#[derive(Debug)]
struct PartialMessage {
    len: usize,
    missing_units: u64,
}

/// Up to [`PAGE_UNITS`] of a reliable message.
#[derive(Debug)]
struct Page {
    /// A bit for each unit that has arrived.
    units: u16,
    bytes: Box<[u8]>,
}

/// The reliable messages that have partly arrived.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// The ids of the complete messages, by which retransmissions are recognized.
    delivered: Ranges,
    /// The peer chooses the keys of these maps, so they have the standard hasher.
    open: HashMap<MessageId, PartialMessage>,
    open_bytes: usize,
    pages: HashMap<(MessageId, u64), Page>,
}

impl Inbox {
    /// Reads a fragment, and returns its reliable message if that completes it.
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        quota: Quota,
    ) -> Result<Option<(StreamId, Vec<u8>)>, Malformed> {
        let FragmentHeader { id, stream, len, units } = FragmentHeader::read(input)?;
        let is_duplicate = self.delivered.contains(id.0);
        // The quota changes with the stage of the handshake, so a duplicate may exceed the present one.
        if len > isize::MAX as usize || (len > quota.max_message_bytes && !is_duplicate) {
            return Err(Malformed("a message that is too large"));
        }
        if units.end > unit_count(len) {
            return Err(Malformed("a fragment outside its message"));
        }
        let mut bytes = Vec::new();
        input.get_bytes(byte_range(&units, len).len(), &mut bytes)?;
        if is_duplicate {
            return Ok(None);
        }
        if bytes.len() < len || self.open.contains_key(&id) {
            if self.store(id, len, units, &bytes, quota)? > 0 {
                return Ok(None);
            }
            bytes = self.take(id, len);
        }
        self.delivered.insert(id.0..id.0 + 1);
        if self.delivered.len() > MAX_GAPS {
            return Err(Malformed("too many messages left out"));
        }
        Ok(Some((stream, bytes)))
    }

    /// Adds a fragment to its message, and returns how many units the message still lacks.
    fn store(
        &mut self,
        id: MessageId,
        len: usize,
        units: Range<u64>,
        bytes: &[u8],
        quota: Quota,
    ) -> Result<u64, Malformed> {
        if !self.open.contains_key(&id) {
            let open_bytes = self.open_bytes.checked_add(len).filter(|&bytes| bytes <= quota.max_open_bytes);
            self.open_bytes = open_bytes.ok_or(Malformed("too many unfinished messages"))?;
        }
        let message = self.open.entry(id).or_insert(PartialMessage { len, missing_units: unit_count(len) });
        if message.len != len {
            return Err(Malformed("fragments that disagree on their length"));
        }
        for (unit, bytes) in units.zip(bytes.chunks(UNIT_BYTES)) {
            let (index, place) = (unit / PAGE_UNITS, unit % PAGE_UNITS);
            let page = self.pages.entry((id, index)).or_insert_with(|| {
                let units = index * PAGE_UNITS..(index + 1) * PAGE_UNITS;
                Page { units: 0, bytes: vec![0; byte_range(&units, len).len()].into() }
            });
            message.missing_units -= u64::from(page.units & 1 << place == 0);
            page.units |= 1 << place;
            page.bytes[place as usize * UNIT_BYTES..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(message.missing_units)
    }

    fn take(&mut self, id: MessageId, len: usize) -> Vec<u8> {
        self.open.remove(&id);
        self.open_bytes -= len;
        let mut bytes = Vec::with_capacity(len);
        for page in (0..unit_count(len).div_ceil(PAGE_UNITS)).filter_map(|index| self.pages.remove(&(id, index))) {
            bytes.extend_from_slice(&page.bytes);
        }
        if self.open.is_empty() {
            // Otherwise a connection would keep the room for its largest message.
            (self.open, self.pages) = Default::default();
        }
        debug_assert_eq!(bytes.len(), len);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::bits::BitWriter;

    /// Offers one unit, filled with its own number, and returns the message if that completes it.
    fn offer(inbox: &mut Inbox, id: u64, len: usize, unit: u64, quota: Quota) -> Result<Option<Vec<u8>>, &'static str> {
        let (mut out, mut bytes) = (BitWriter::default(), Vec::new());
        FragmentHeader { id: MessageId(id), stream: StreamId::Call, len, units: unit..unit + 1 }.write(&mut out);
        out.put_bytes(&vec![unit as u8; byte_range(&(unit..unit + 1), len).len()]);
        out.write_to(&mut bytes);
        let message = inbox.read(&mut BitReader::new(&bytes), quota).map_err(|Malformed(what)| what)?;
        Ok(message.map(|(_, bytes)| bytes))
    }

    #[test]
    fn fragments_in_any_order_and_twice_make_one_message() {
        let (inbox, len, quota) = (&mut Inbox::default(), 40 * UNIT_BYTES + 1, Quota::single(4096));
        for unit in (1..=40).rev().chain(20..30) {
            assert_eq!(offer(inbox, 0, len, unit, quota), Ok(None));
        }
        let whole = Vec::from_iter((0..len).map(|place| (place / UNIT_BYTES) as u8));
        assert_eq!(offer(inbox, 0, len, 0, quota), Ok(Some(whole)));
        assert_eq!(offer(inbox, 0, len, 0, quota), Ok(None));
        assert!(inbox.pages.is_empty() && inbox.open.is_empty() && inbox.open_bytes == 0);
    }

    #[test]
    fn a_claimed_length_takes_no_memory() {
        let mut inbox = Inbox::default();
        assert_eq!(offer(&mut inbox, 0, 1 << 30, 1 << 20, Quota::single(1 << 30)), Ok(None));
        assert_eq!(inbox.pages.values().map(|page| page.bytes.len()).sum::<usize>(), 1024);
    }

    #[test]
    fn unfinished_messages_are_bounded() {
        for (quota, len, count) in [(Quota::single(5000), 5000, 1), (Quota::streams(1 << 20), 1 << 20, 6)] {
            let inbox = &mut Inbox::default();
            assert_eq!(offer(inbox, 0, len + 1, 0, quota), Err("a message that is too large"));
            (0..count).for_each(|id| assert_eq!(offer(inbox, id, len, 0, quota), Ok(None)));
            assert_eq!(offer(inbox, count, len, 0, quota), Err("too many unfinished messages"));
        }
    }

    #[test]
    fn gaps_between_messages_are_bounded() {
        let mut inbox = Inbox::default();
        let mut offer = |index: usize| offer(&mut inbox, 2 * index as u64, 1, 0, Quota::single(1));
        assert!((0..MAX_GAPS).all(|index| offer(index).is_ok()));
        assert_eq!(offer(MAX_GAPS), Err("too many messages left out"));
    }
}
