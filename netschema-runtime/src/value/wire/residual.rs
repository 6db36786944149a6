//! Writes one number as its error from a prediction: the error's size in a prefix code, then its sign and low bits.

use std::hint::cold_path;

use netschema_layout::bits_for;

use super::pending::PendingBits;
use super::prefix::{FULL, HELD, PrefixCode, SIZES, payload_len};
use crate::base::bits::{BitReader, BitWriter, Malformed, mask};
use crate::value::format::Motion;

pub(super) const OUT_OF_RANGE: Malformed = Malformed("a number is out of its range");

/// The values that a number can have.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    pub max: u64,
    pub motion: Motion,
}

impl Domain {
    /// `to - from`. An angle goes the short way round.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn difference(self, to: u64, from: u64) -> i64 {
        let half = self.max / 2;
        self.wrap(to.wrapping_sub(from).wrapping_add(half)).wrapping_sub(half).cast_signed()
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn wrap(self, value: u64) -> u64 {
        if self.motion == Motion::Wrapping { value & self.max } else { value }
    }
}

/// An error, split into the size that the prefix code holds and the bits that follow it.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    /// The magnitudes 0, 1 and 2 are their own sizes, and each further size covers twice as many as the one before: 3 to
    /// 4, 5 to 8, and so on. Most errors come from rounding, and a size of their own makes them cheaper. It is capped at
    /// [`SIZES`].
    pub size: u32,
    /// [`payload_len`] bits: the sign, then the magnitude's place among those of its size.
    payload: u32,
}

/// The residuals near zero, as `payload << 4 | size`. A look-up is faster than finding the top bit on many processors.
static SMALL: [u16; 2 * SMALL_LIMIT] = {
    let (mut table, mut index) = ([0; 2 * SMALL_LIMIT], 0);
    while index < table.len() {
        let Residual { size, payload } = Residual::compute(index as i64 - SMALL_LIMIT as i64);
        table[index] = (payload << 4 | size) as u16;
        index += 1;
    }
    table
};
const SMALL_LIMIT: usize = 1024;

impl Residual {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn of(number: i64) -> Self {
        let index = usize::try_from(number.wrapping_add(SMALL_LIMIT as i64).cast_unsigned());
        let Some(&entry) = index.ok().and_then(|index| SMALL.get(index)) else {
            cold_path();
            return Self::compute(number);
        };
        Self { size: u32::from(entry & 15), payload: u32::from(entry >> 4) }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    const fn compute(number: i64) -> Self {
        let is_over_one = number.unsigned_abs() > 1;
        let rest = number.unsigned_abs() - is_over_one as u64;
        let size = bits_for(rest) + is_over_one as u32;
        let size = if size < SIZES { size } else { SIZES };
        Self { size, payload: ((rest << 1 | (number < 0) as u64) & mask(payload_len(size))) as u32 }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn join(self) -> i64 {
        let magnitude = i64::from((self.payload | 1 << payload_len(self.size)) >> 1) + i64::from(self.size > 1);
        let sign = -i64::from(self.payload & 1);
        (magnitude ^ sign) - sign
    }

    /// Its codeword and its payload, and their length in bits.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn encode(self, code: &PrefixCode) -> (u64, u32) {
        let word = code.word(self.size);
        (u64::from(word.bits) | u64::from(self.payload) << word.len, word.len_with_payload.into())
    }
}

/// What both ends know about a number before it is sent.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub domain: Domain,
    /// The value in the newer baseline.
    pub last: u64,
    /// The predicted value, which may be out of range.
    pub guess: u64,
}

impl Prediction {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn error(self, value: u64) -> Residual {
        Residual::of(self.domain.difference(value, self.guess))
    }

    /// Writes `value` as its error, unless that is plainly wasteful. Returns the error's size, or 0 if none is sent.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn write(self, out: &mut PendingBits<'_>, code: &PrefixCode, value: u64) -> u32 {
        debug_assert!(value <= self.domain.max, "{value} is over {}", self.domain.max);
        let error = self.error(value);
        // A number that stopped may be cheaper as "held", and a huge error has no size symbol. Both cases are rare.
        if error.size >= std::hint::select_unpredictable(value == self.last, 4, SIZES) {
            cold_path();
            return self.write_shortest(out.flush(), code, value);
        }
        let (bits, len) = error.encode(code);
        out.put(bits, len);
        error.size
    }

    /// Like [`Self::write`], but picks the shortest of the error, "held" and the full value.
    #[inline(never)]
    pub(super) fn write_shortest(self, out: &mut BitWriter, code: &PrefixCode, value: u64) -> u32 {
        let error = self.error(value);
        let (error_bits, error_len) = error.encode(code);
        let len = |symbol| u32::from(code.word(symbol).len);
        let (symbol, payload) = if value == self.last { (HELD, 0) } else { (FULL, bits_for(self.domain.max)) };
        if error.size < SIZES && error_len <= len(symbol) + payload {
            out.put(error_bits, error_len);
            return error.size;
        }
        out.put(code.word(symbol).bits.into(), len(symbol));
        if symbol == FULL {
            out.put_bounded(value, self.domain.max);
        }
        0
    }

    /// Returns the value and the size of its error, which is 0 if no error was sent.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn read(self, input: &mut BitReader<'_>, code: &PrefixCode) -> Result<(u64, u32), Malformed> {
        let window = input.peek();
        let found = code.find(window).ok_or(Malformed("a number starts with no known code"))?;
        let (size, len) = (u32::from(found.symbol), u32::from(found.len));
        if size >= SIZES {
            cold_path();
            input.skip(len)?;
            return Ok((if size == HELD { self.last } else { input.get_bounded(self.domain.max)? }, 0));
        }
        input.skip(len + payload_len(size))?;
        let error = Residual { size, payload: (window >> len & mask(payload_len(size))) as u32 }.join();
        let value = self.domain.wrap(self.guess.wrapping_add_signed(error));
        if value <= self.domain.max { Ok((value, size)) } else { Err(OUT_OF_RANGE) }
    }
}
