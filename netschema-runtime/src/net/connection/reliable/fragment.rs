//! The wire format of a fragment, and the limits on which the sender and the receiver agree.

use std::ops::Range;

use crate::base::bits::{BitReader, BitWriter, Malformed, golomb_len};

/// The smallest part of a message that is acknowledged or retransmitted. One unit with its headers fits any datagram.
/// This and the limits below are part of the wire format, since the receiver enforces them.
pub(super) const UNIT_BYTES: usize = 64;

/// Messages up to this size are small. They are sent first and in order, so that a large transfer never delays them.
pub(super) const SMALL_BYTES: usize = 1024;

/// This many small messages and this many large ones may be partly delivered, or more while they fit [`OPEN_BYTES`].
/// That bounds the receiver's memory. A message of one unit does not count, since it arrives whole.
pub(super) const OPEN_MESSAGES: usize = 4;
pub(super) const OPEN_BYTES: usize = 1 << 20;

/// The most gaps between the ids that have been delivered. The streams keep far fewer messages in flight, so only a
/// faulty peer reaches this.
pub(super) const MAX_GAPS: usize = 1 << 14;

/// The orders of the Golomb codes of an id and a length.
const ID_ORDER: u32 = 10;
const LEN_ORDER: u32 = 4;

/// Counts a connection's reliable messages in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MessageId(pub(super) u64);

/// The stream that a reliable message belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamId {
    Handshake,
    /// Objects from the server, or an owner's writes from a client.
    State,
    Call,
}

impl StreamId {
    const ALL: [Self; 3] = [Self::Handshake, Self::State, Self::Call];
    const BITS: u32 = 2;
}

/// What precedes a fragment's bytes. Every fragment describes its whole message, since any of them may arrive first.
#[derive(Debug)]
pub(super) struct FragmentHeader {
    pub id: MessageId,
    pub stream: StreamId,
    /// The length of the whole message in bytes.
    pub len: usize,
    pub units: Range<u64>,
}

impl FragmentHeader {
    /// The most bits that the header takes, if its units are these or are cut short.
    pub(super) fn max_bits(&self) -> usize {
        let units = if self.len > UNIT_BYTES { 2 * golomb_len(self.units.end, 0) } else { 0 };
        golomb_len(self.id.0, ID_ORDER) + StreamId::BITS as usize + golomb_len(self.len as u64, LEN_ORDER) + units
    }

    pub(super) fn write(&self, out: &mut BitWriter) {
        debug_assert!(!self.units.is_empty() && self.units.end <= unit_count(self.len));
        out.put_golomb(self.id.0, ID_ORDER);
        out.put(self.stream as u64, StreamId::BITS);
        out.put_golomb(self.len as u64, LEN_ORDER);
        if self.len > UNIT_BYTES {
            out.put_golomb(self.units.start, 0);
            out.put_golomb(self.units.end - self.units.start - 1, 0);
        }
    }

    /// The caller must check the length and the units.
    pub(super) fn read(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        // The id is kept below the maximum so that a range can end after it.
        let id = MessageId(input.get_golomb(ID_ORDER)?.min(u64::MAX - 1));
        let stream = StreamId::ALL.get(input.get(StreamId::BITS)? as usize);
        let stream = *stream.ok_or(Malformed("an unknown kind of message"))?;
        let len = usize::try_from(input.get_golomb(LEN_ORDER)?).unwrap_or(usize::MAX);
        let mut units = 0..1;
        if len > UNIT_BYTES {
            let first = input.get_golomb(0)?;
            units = first..first.saturating_add(input.get_golomb(0)?).saturating_add(1);
        }
        Ok(Self { id, stream, len, units })
    }
}

/// The units in a message of `len` bytes. An empty message has one, so that there is something to acknowledge.
pub(super) fn unit_count(len: usize) -> u64 {
    len.div_ceil(UNIT_BYTES).max(1) as u64
}

/// Where `units` lie in a message of `len` bytes.
pub(super) fn byte_range(units: &Range<u64>, len: usize) -> Range<usize> {
    units.start as usize * UNIT_BYTES..len.min(units.end as usize * UNIT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((SMALL_BYTES, OPEN_MESSAGES, OPEN_BYTES, MAX_GAPS), (1024, 4, 1_048_576, 16_384));
    }
}
