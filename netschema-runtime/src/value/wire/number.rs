//! Writes a group of numbers that changed, when there is no velocity to predict them from.

use super::prefix::{CODES, PrefixCode};
use super::residual::{Domain, OUT_OF_RANGE, Prediction};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::format::Motion;

/// A number with no more values than this is always sent in full. It is part of the wire format.
pub(super) const SMALL_RANGE: u64 = 16;

/// What a changed value is coded against.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Against {
    /// An earlier value. The new value is likely to be near it.
    Earlier,
    /// The field's default, which says little about the new value.
    Default,
}

/// Writes or reads the numbers of one group in turn.
pub(super) struct ChangeCoder {
    motion: Motion,
    /// Whether the group has only one number. That number must then differ, so its old value needs no code.
    alone: bool,
    /// Whether the size of each number's error predicts the size of the next one's.
    chained: bool,
    code: &'static PrefixCode,
}

impl ChangeCoder {
    pub(super) fn new(motion: Motion, count: u8, against: Against) -> Self {
        let chained = motion != Motion::Label && against == Against::Earlier;
        Self { motion, alone: count == 1, chained, code: if chained { &CODES.start } else { &CODES.fresh } }
    }

    pub(super) fn write(&mut self, out: &mut BitWriter, max: u64, new: u64, old: u64) {
        if max < SMALL_RANGE {
            return out.put_bounded(new - u64::from(self.alone && new > old), max - u64::from(self.alone));
        }
        let size = self.prediction(max, old).write_shortest(out, self.code, new);
        self.note_error(size);
    }

    pub(super) fn read(&mut self, input: &mut BitReader<'_>, max: u64, old: u64) -> Result<u64, Malformed> {
        if max < SMALL_RANGE {
            let rank = input.get_bounded(max.checked_sub(self.alone.into()).ok_or(OUT_OF_RANGE)?)?;
            return Ok(rank + u64::from(self.alone && rank >= old));
        }
        let (new, size) = self.prediction(max, old).read(input, self.code)?;
        self.note_error(size);
        Ok(new)
    }

    fn prediction(&self, max: u64, last: u64) -> Prediction {
        Prediction {
            domain: Domain { max, motion: self.motion },
            last,
            guess: if self.motion == Motion::Label { 0 } else { last },
        }
    }

    fn note_error(&mut self, size: u32) {
        if self.chained && size > 0 {
            self.code = CODES.after(size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_of_the_wire_format_stays() {
        assert_eq!(SMALL_RANGE, 16);
    }
}
