//! A group of numbers that changed with no velocity to go by.

use super::prefix::{CODES, Code};
use super::residual::{Domain, Known, OUT_OF_RANGE};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::Motion;

/// A number with no more values than this is always sent in full.
pub(super) const FEW: u64 = 16;

/// What a changed value is coded against.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Against {
    /// An earlier value, to which it is likely to be near.
    Earlier,
    Default,
}

/// Codes the numbers of one group in turn.
pub(super) struct Change {
    motion: Motion,
    /// Whether the group has only one number, which must then differ.
    alone: bool,
    /// Whether each number's error says something of the next one's.
    chained: bool,
    code: &'static Code,
}

impl Change {
    pub(super) fn new(motion: Motion, count: u8, against: Against) -> Self {
        let chained = motion != Motion::Label && against == Against::Earlier;
        Self { motion, alone: count == 1, chained, code: if chained { &CODES.start } else { &CODES.fresh } }
    }

    pub(super) fn write(&mut self, out: &mut BitWriter, max: u64, new: u64, old: u64) {
        if max < FEW {
            return out.put_bounded(new - u64::from(self.alone && new > old), max - u64::from(self.alone));
        }
        let size = self.known(max, old).write_shortest(out, self.code, new);
        self.expect(size);
    }

    pub(super) fn read(&mut self, input: &mut BitReader<'_>, max: u64, old: u64) -> Result<u64, Malformed> {
        if max < FEW {
            let rank = input.get_bounded(max.checked_sub(self.alone.into()).ok_or(OUT_OF_RANGE)?)?;
            return Ok(rank + u64::from(self.alone && rank >= old));
        }
        let (new, size) = self.known(max, old).read(input, self.code)?;
        self.expect(size);
        Ok(new)
    }

    fn known(&self, max: u64, last: u64) -> Known {
        Known {
            domain: Domain { max, motion: self.motion },
            last,
            guess: if self.motion == Motion::Label { 0 } else { last },
        }
    }

    fn expect(&mut self, size: u32) {
        if self.chained && size > 0 {
            self.code = CODES.first(size, size);
        }
    }
}
