//! The bytes of an outgoing reliable message, most of which may be shared with other connections.

use std::ops::Range;
use std::sync::Arc;

use crate::base::bits::{BitWriter, mask};

/// Some bits of this message's own, then shared bytes, and then zeros up to a whole byte.
///
/// The shared bytes are shifted into place only as each fragment is written. Posting a large message to many clients
/// therefore costs neither time nor memory in proportion to its length.
#[derive(Debug, Default)]
pub(crate) struct Payload {
    /// The message's own whole bytes.
    head: Vec<u8>,
    /// The own bits that follow `head`, which are fewer than eight.
    carry: u8,
    carry_bits: u32,
    shared: Arc<[u8]>,
}

impl Payload {
    pub(crate) fn new(own: &BitWriter, shared: Arc<[u8]>) -> Self {
        let (mut head, carry_bits) = (Vec::new(), own.len() as u32 % 8);
        own.write_to(&mut head);
        let carry = head.pop_if(|_| carry_bits > 0).unwrap_or(0);
        Self { head, carry, carry_bits, shared }
    }

    /// The length in bytes.
    pub(crate) fn len(&self) -> usize {
        self.head.len() + self.shared.len() + usize::from(self.carry_bits > 0)
    }

    /// Writes the message's bytes in `range`.
    pub(super) fn write(&self, out: &mut BitWriter, range: Range<usize>) {
        let head = self.head.len();
        out.put_bytes(&self.head[range.start.min(head)..range.end.min(head)]);
        let (start, end) = (range.start.saturating_sub(head), range.end.saturating_sub(head));
        if start == end {
            return;
        }
        // Each byte after the head has the high bits of one shared byte, and then the low bits of the next.
        let low_bits = 8 - self.carry_bits;
        let carry = start.checked_sub(1).map_or(self.carry.into(), |before| u64::from(self.shared[before]) >> low_bits);
        out.put(carry, self.carry_bits);
        out.put_bytes(&self.shared[start..end - 1]);
        out.put(self.shared.get(end - 1).map_or(0, |&last| u64::from(last) & mask(low_bits)), low_bits);
    }
}

impl From<Vec<u8>> for Payload {
    fn from(head: Vec<u8>) -> Self {
        Self { head, ..Self::default() }
    }
}

impl From<Arc<[u8]>> for Payload {
    fn from(shared: Arc<[u8]>) -> Self {
        Self { shared, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_of(bits: &BitWriter) -> Vec<u8> {
        let mut bytes = Vec::new();
        bits.write_to(&mut bytes);
        bytes
    }

    #[test]
    fn every_range_is_that_of_the_joined_bits() {
        for (own_bits, shared_len) in (0..26).flat_map(|bits| [0, 1, 2, 19].map(|len| (bits, len))) {
            let shared: Arc<[u8]> = (0..shared_len).map(|index: u8| !index.wrapping_mul(77)).collect();
            let mut joined = BitWriter::default();
            joined.put(0x3b6_d5a7 & mask(own_bits), own_bits);
            let payload = Payload::new(&joined, Arc::clone(&shared));
            joined.put_bytes(&shared);
            let joined = bytes_of(&joined);
            assert_eq!(payload.len(), joined.len());
            for range in (0..=joined.len()).flat_map(|end| (0..=end).map(move |start| start..end)) {
                let mut out = BitWriter::default();
                payload.write(&mut out, range.clone());
                assert_eq!((out.len(), &bytes_of(&out)[..]), (8 * range.len(), &joined[range]));
            }
        }
    }
}
