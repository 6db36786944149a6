//! Which of some groups changed: how many, and then the gap before each.

use crate::base::bits::mask;
use crate::base::bits::{BitReader, BitWriter, Malformed};

/// Among this many, the picks are counted in unary.
const FEW_CANDIDATES: usize = 4;

/// The Exp-Golomb order for gaps that share `total` between `count` of them.
pub(super) fn gap_order(total: usize, count: usize) -> u32 {
    (total / count.saturating_add(1)).checked_ilog2().unwrap_or(0).min(32)
}

/// The part of a choice that has not been coded yet.
struct Rest {
    picked: usize,
    passed_over: usize,
}

/// Writes a choice of at least one candidate, so that each pick can be followed by its value.
pub(super) struct PickWriter {
    rest: Rest,
    gap: usize,
}

impl PickWriter {
    pub(super) fn new(out: &mut BitWriter, picked: usize, candidates: usize) -> Self {
        if candidates > FEW_CANDIDATES {
            out.put_golomb(picked as u64 - 1, 0);
        } else {
            out.put(mask(picked as u32 - 1), picked.min(candidates - 1) as u32);
        }
        Self { rest: Rest { picked, passed_over: candidates - picked }, gap: 0 }
    }

    /// Takes the next candidate, and returns `picked`.
    pub(super) fn next(&mut self, out: &mut BitWriter, picked: bool) -> bool {
        if !picked {
            self.gap += 1;
            return false;
        }
        let (gap, rest) = (std::mem::take(&mut self.gap), &mut self.rest);
        if rest.is_uniform() {
            out.put_bounded(gap as u64, rest.passed_over as u64);
        } else {
            out.put_golomb(gap as u64, gap_order(rest.passed_over, rest.picked));
        }
        rest.take(gap);
        true
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.picked == 0
    }
}

/// Reads what a [`PickWriter`] wrote.
pub(super) struct PickReader {
    rest: Rest,
    /// The candidates before the next pick, once that has been read.
    gap: Option<usize>,
}

impl PickReader {
    pub(super) fn new(input: &mut BitReader<'_>, candidates: usize) -> Result<Self, Malformed> {
        let picked = match candidates {
            0 => return Err(Malformed("a change where nothing can change")),
            1..=FEW_CANDIDATES => {
                let picked = candidates.min(input.peek().trailing_ones() as usize + 1);
                input.skip(picked.min(candidates - 1) as u32)?;
                picked
            }
            _ => input.get_count(0, candidates - 1)? + 1,
        };
        Ok(Self { rest: Rest { picked, passed_over: candidates - picked }, gap: None })
    }

    /// Whether the next candidate is picked.
    pub(super) fn next(&mut self, input: &mut BitReader<'_>) -> Result<bool, Malformed> {
        let rest = &mut self.rest;
        let gap = match self.gap {
            Some(gap) => gap,
            None if rest.picked == 0 => return Ok(false),
            None => {
                let gap = if rest.is_uniform() {
                    input.get_bounded(rest.passed_over as u64)? as usize
                } else {
                    input.get_count(gap_order(rest.passed_over, rest.picked), rest.passed_over)?
                };
                rest.take(gap);
                gap
            }
        };
        self.gap = gap.checked_sub(1);
        Ok(gap == 0)
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.picked == 0 && self.gap.is_none()
    }
}

impl Rest {
    /// Whether the next gap is as likely to have one length as another.
    fn is_uniform(&self) -> bool {
        self.picked == 1 || self.passed_over <= 1
    }

    fn take(&mut self, gap: usize) {
        self.picked -= 1;
        self.passed_over -= gap;
    }
}
