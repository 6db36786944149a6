//! Numbers with a known largest value, in truncated binary: no code is wasted, so none is out of bounds.

use crate::base::bits::{BitReader, BitWriter, Malformed};

/// The number of bits up to the highest one.
#[inline]
pub(super) const fn bit_len(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The position and the value of `max`'s top bit. A code has every bit below it, and has that bit too if it could be set.
#[inline]
fn split(max: u64) -> (u32, u64) {
    let low_bits = (max | 1).ilog2();
    (low_bits, 1 << low_bits)
}

impl BitWriter {
    /// Writes one of `0..=max`.
    #[inline]
    pub(super) fn put_bounded(&mut self, value: u64, max: u64) {
        debug_assert!(value <= max, "{value} is over {max}");
        let (low_bits, top) = split(max);
        self.put(value, low_bits + u32::from(value | top <= max));
    }
}

impl BitReader<'_> {
    /// Reads one of `0..=max`.
    #[inline]
    pub(super) fn get_bounded(&mut self, max: u64) -> Result<u64, Malformed> {
        let (low_bits, top) = split(max);
        let low = self.get(low_bits)?;
        Ok(low | self.get(u32::from(low | top <= max))? << low_bits)
    }

    /// Reads an Exp-Golomb code that counts up to `max` things.
    #[inline]
    pub(super) fn get_count(&mut self, order: u32, max: usize) -> Result<usize, Malformed> {
        let count = usize::try_from(self.get_golomb(order)?).ok();
        count.filter(|&count| count <= max).ok_or(Malformed("a count or a position is out of bounds"))
    }
}
