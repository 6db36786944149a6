//! One number as its error from a guess: the error's size in a prefix code, then its sign and low bits.

use super::bits::mask;
use super::bounded::bit_len;
use super::prefix::{Code, FULL, HELD, SIZES};
use super::{BitReader, BitWriter, Malformed};

pub(super) const OUT_OF_RANGE: Malformed = Malformed("a number is out of its range");

/// The bit length of its magnitude.
#[inline(always)]
pub(super) fn error_size(error: i64) -> u32 {
    bit_len(error.unsigned_abs())
}

/// What both ends know of a number in `0..=max`.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub max: u64,
    /// The value in the newer baseline.
    pub last: u64,
    /// May be out of range.
    pub guess: u64,
}

/// The short way from `from` to `to`, round the smallest power of two that is over `max`. An angle needs that, and it
/// does no harm to any other number.
#[inline(always)]
pub(super) fn difference(to: u64, from: u64, max: u64) -> i64 {
    let unused = (max | 1).leading_zeros();
    to.wrapping_sub(from).cast_signed() << unused >> unused
}

impl Known {
    /// Writes `value` as its error, unless that is plainly wasteful. Returns the error's size, or 0 if none is sent.
    #[inline(always)]
    pub(super) fn write(self, out: &mut BitWriter, code: &Code, value: u64) -> u32 {
        let error = difference(value, self.guess, self.max);
        let size = error_size(error);
        if size >= if value == self.last { 3 } else { SIZES } {
            return self.write_shortest(out, code, value);
        }
        put_error(out, code, error, size);
        size
    }

    /// Like [`Self::write`], but slower, for comparing the ways to send `value`.
    #[inline(never)]
    pub(super) fn write_shortest(self, out: &mut BitWriter, code: &Code, value: u64) -> u32 {
        let error = difference(value, self.guess, self.max);
        let size = error_size(error);
        let len = |symbol| u32::from(code.word(symbol).len);
        let (symbol, payload) = if value == self.last { (HELD, 0) } else { (FULL, bit_len(self.max)) };
        if size < SIZES && len(size) + size <= len(symbol) + payload {
            put_error(out, code, error, size);
            return size;
        }
        out.put(code.word(symbol).bits.into(), len(symbol));
        if symbol == FULL {
            out.put_bounded(value, self.max);
        }
        0
    }

    /// Returns the value, and what writing it returned.
    #[inline(always)]
    pub(super) fn read(self, input: &mut BitReader<'_>, code: &Code) -> Result<(u64, u32), Malformed> {
        let window = input.peek();
        let found = code.find(window).ok_or(Malformed("a number starts with no known code"))?;
        let (symbol, len) = (u32::from(found.symbol), u32::from(found.len));
        if symbol >= SIZES {
            input.skip(len)?;
            return Ok((if symbol == HELD { self.last } else { input.get_bounded(self.max)? }, 0));
        }
        input.skip(len + symbol)?;
        let payload = window >> len & mask(symbol);
        let (magnitude, sign) = ((payload | 1 << symbol) >> 1, (payload & 1).wrapping_neg());
        let value = self.guess.wrapping_add((magnitude ^ sign).wrapping_sub(sign));
        let value = value & u64::MAX >> (self.max | 1).leading_zeros();
        if value <= self.max { Ok((value, symbol)) } else { Err(OUT_OF_RANGE) }
    }
}

/// The sign takes the place of the magnitude's top bit, which the size implies.
#[inline(always)]
fn put_error(out: &mut BitWriter, code: &Code, error: i64, size: u32) {
    let word = code.word(size);
    let payload = (error.unsigned_abs() << 1 | u64::from(error < 0)) & mask(size);
    out.put(u64::from(word.bits) | payload << word.len, u32::from(word.len) + size);
}
