//! Puts reliable messages together. Memory is taken as fragments arrive, and never on the strength of the length that they claim.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{
    ID_ORDER, LEN_ORDER, MAX_GAPS, MessageId, OPEN_BYTES, OPEN_MESSAGES, SMALL_BYTES, StreamId, UNIT_BYTES, bytes_of,
    units_of,
};
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::ranges::Ranges;

const PAGE_UNITS: u64 = u16::BITS as u64;

/// How much a peer may send in reliable messages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quota {
    /// The length of one.
    each: usize,
    /// The lengths of all that have partly arrived.
    open: usize,
}

impl Quota {
    /// For one reliable message at a time.
    pub(crate) const fn single(bytes: usize) -> Self {
        Self { each: bytes, open: bytes }
    }

    /// For as many reliable messages of up to `bytes` as an [`Outbox`](super::Outbox) starts at once.
    pub(crate) fn streams(bytes: usize) -> Self {
        let large = bytes.saturating_mul(OPEN_MESSAGES);
        Self { each: bytes, open: large.saturating_add(2 * OPEN_BYTES + OPEN_MESSAGES * SMALL_BYTES) }
    }

    /// This, and reliable messages of any size that add up to `bytes`.
    pub(crate) fn and(self, bytes: usize) -> Self {
        Self { each: self.each.max(bytes), open: self.open.saturating_add(bytes) }
    }
}

#[derive(Debug)]
struct Incoming {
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
    delivered: Ranges,
    open: BTreeMap<MessageId, Incoming>,
    open_bytes: usize,
    pages: BTreeMap<(MessageId, u64), Page>,
}

impl Inbox {
    /// Reads a fragment, and returns its reliable message if that completes it.
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        quota: Quota,
    ) -> Result<Option<(StreamId, Vec<u8>)>, Malformed> {
        let id = MessageId(input.get_golomb(ID_ORDER)?.min(u64::MAX - 1));
        let stream =
            *StreamId::ALL.get(input.get(StreamId::BITS)? as usize).ok_or(Malformed("an unknown kind of message"))?;
        let len = usize::try_from(input.get_golomb(LEN_ORDER)?).unwrap_or(usize::MAX);
        let mut units = 0..1;
        if len > UNIT_BYTES {
            let first = input.get_golomb(0)?;
            units = first..first.saturating_add(input.get_golomb(0)?).saturating_add(1);
        }
        let repeated = self.delivered.contains(id.0);
        if len > isize::MAX as usize || (len > quota.each && !repeated) {
            return Err(Malformed("a message that is too large"));
        }
        if units.end > units_of(len) {
            return Err(Malformed("a fragment outside its message"));
        }
        let mut bytes = Vec::new();
        input.get_bytes(bytes_of(&units, len).len(), &mut bytes)?;
        if repeated {
            return Ok(None);
        }
        if bytes.len() < len || self.open.contains_key(&id) {
            if self.keep(id, len, units, &bytes, quota)? > 0 {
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

    /// Adds a fragment to its reliable message, and returns how many units that still lacks.
    fn keep(
        &mut self,
        id: MessageId,
        len: usize,
        units: Range<u64>,
        bytes: &[u8],
        quota: Quota,
    ) -> Result<u64, Malformed> {
        if !self.open.contains_key(&id) {
            let open_bytes = self.open_bytes.checked_add(len).filter(|&bytes| bytes <= quota.open);
            self.open_bytes = open_bytes.ok_or(Malformed("too many unfinished messages"))?;
        }
        let message = self.open.entry(id).or_insert(Incoming { len, missing_units: units_of(len) });
        if message.len != len {
            return Err(Malformed("fragments that disagree on their length"));
        }
        for (unit, bytes) in units.zip(bytes.chunks(UNIT_BYTES)) {
            let (index, place) = (unit / PAGE_UNITS, unit % PAGE_UNITS);
            let page = self.pages.entry((id, index)).or_insert_with(|| {
                let units = index * PAGE_UNITS..(index + 1) * PAGE_UNITS;
                Page { units: 0, bytes: vec![0; bytes_of(&units, len).len()].into() }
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
        for (_, page) in self.pages.extract_if((id, 0)..=(id, u64::MAX), |_, _| true) {
            bytes.extend_from_slice(&page.bytes);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::bits::BitWriter;

    /// Offers one unit of a reliable message, filled with its number, and returns the reliable message if that is then whole.
    fn offer(inbox: &mut Inbox, id: u64, len: usize, unit: u64, quota: Quota) -> Result<Option<Vec<u8>>, &'static str> {
        let (mut out, mut bytes) = (BitWriter::default(), Vec::new());
        out.put_golomb(id, ID_ORDER);
        out.put(StreamId::Call as u64, StreamId::BITS);
        out.put_golomb(len as u64, LEN_ORDER);
        if len > UNIT_BYTES {
            out.put_golomb(unit, 0);
            out.put_golomb(0, 0);
        }
        out.put_bytes(&vec![unit as u8; bytes_of(&(unit..unit + 1), len).len()]);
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
