//! Numbers with no velocity to go by: in full, or as a step from their last value.

use super::bounded::bit_len;
use super::{BitReader, BitWriter, Malformed, golomb_len};
use crate::form::Motion;

pub(super) const OUT_OF_RANGE: Malformed = Malformed("a number is out of its range");

/// A number with no more values than this is always sent in full.
const FEW: u64 = 16;
const STEP_ORDER: u32 = 2;

/// The range of one number, and how it moves.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub max: u64,
    pub motion: Motion,
}

impl Scalar {
    /// Writes `new`, which differs from `old` if `differs`.
    pub(super) fn write(self, out: &mut BitWriter, new: u64, old: u64, differs: bool) {
        if self.max >= FEW {
            let step = self.step(new, old);
            let near = golomb_len(step, STEP_ORDER) < bit_len(self.max) as usize;
            out.put_bool(near);
            if near {
                return out.put_golomb(step, STEP_ORDER);
            }
        }
        out.put_bounded(new - u64::from(differs && new > old), self.max - u64::from(differs));
    }

    pub(super) fn read(self, input: &mut BitReader<'_>, old: u64, differs: bool) -> Result<u64, Malformed> {
        if self.max >= FEW && input.get_bool()? {
            return self.after_step(old, input.get_golomb(STEP_ORDER)?);
        }
        let rank = input.get_bounded(self.max.checked_sub(u64::from(differs)).ok_or(OUT_OF_RANGE)?)?;
        Ok(rank + u64::from(differs && rank >= old))
    }

    fn step(self, new: u64, old: u64) -> u64 {
        let difference = new.wrapping_sub(old).cast_signed();
        let unused = self.max.leading_zeros();
        match self.motion {
            Motion::Label => new,
            Motion::Linear => zigzag(difference),
            Motion::Wrapping => zigzag(difference << unused >> unused),
        }
    }

    fn after_step(self, old: u64, step: u64) -> Result<u64, Malformed> {
        let new = match self.motion {
            Motion::Label => step,
            Motion::Linear => old.wrapping_add_signed(unzigzag(step)),
            Motion::Wrapping => old.wrapping_add_signed(unzigzag(step)) & self.max,
        };
        if new <= self.max { Ok(new) } else { Err(OUT_OF_RANGE) }
    }
}

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63).cast_unsigned()
}

#[inline]
pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1).cast_signed() ^ -(value & 1).cast_signed()
}
