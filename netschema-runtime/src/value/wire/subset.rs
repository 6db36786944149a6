//! Writes a subset of some candidates, such as the groups that changed: its size, and then the gap before each member.

use crate::base::bits::{BitReader, BitWriter, Malformed, mask};

/// Up to this many candidates, the size of the subset is written in unary. It is part of the wire format.
const FEW_CANDIDATES: usize = 4;

/// The Exp-Golomb order that suits `count` gaps whose lengths add up to at most `total`.
pub(super) fn gap_order(total: usize, count: usize) -> u32 {
    (total / count.saturating_add(1)).checked_ilog2().unwrap_or(0).min(32)
}

/// The candidates that have not been coded yet: how many are in the subset, and how many are not.
struct Remaining {
    chosen: usize,
    skipped: usize,
}

/// Writes a subset that is not empty, one candidate at a time, so that each member's value can follow its gap.
pub(super) struct SubsetWriter {
    rest: Remaining,
    gap: usize,
}

impl SubsetWriter {
    pub(super) fn new(out: &mut BitWriter, chosen: usize, candidates: usize) -> Self {
        debug_assert!((1..=candidates).contains(&chosen), "a subset of {chosen} out of {candidates}");
        if candidates > FEW_CANDIDATES {
            out.put_golomb(chosen as u64 - 1, 0);
        } else {
            out.put(mask(chosen as u32 - 1), chosen.min(candidates - 1) as u32);
        }
        Self { rest: Remaining { chosen, skipped: candidates - chosen }, gap: 0 }
    }

    /// Takes the next candidate, and returns `chosen`.
    pub(super) fn next(&mut self, out: &mut BitWriter, chosen: bool) -> bool {
        if !chosen {
            self.gap += 1;
            return false;
        }
        let (gap, rest) = (std::mem::take(&mut self.gap), &mut self.rest);
        if rest.is_uniform() {
            out.put_bounded(gap as u64, rest.skipped as u64);
        } else {
            out.put_golomb(gap as u64, gap_order(rest.skipped, rest.chosen));
        }
        rest.take(gap);
        true
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.chosen == 0
    }
}

/// Reads what a [`SubsetWriter`] wrote.
pub(super) struct SubsetReader {
    rest: Remaining,
    /// The candidates before the next member, once its gap has been read.
    gap: Option<usize>,
}

impl SubsetReader {
    pub(super) fn new(input: &mut BitReader<'_>, candidates: usize) -> Result<Self, Malformed> {
        let chosen = match candidates {
            0 => return Err(Malformed("a change where nothing can change")),
            1..=FEW_CANDIDATES => {
                let chosen = candidates.min(input.peek().trailing_ones() as usize + 1);
                input.skip(chosen.min(candidates - 1) as u32)?;
                chosen
            }
            _ => input.get_count(0, candidates - 1)? + 1,
        };
        Ok(Self { rest: Remaining { chosen, skipped: candidates - chosen }, gap: None })
    }

    /// Whether the next candidate is in the subset.
    pub(super) fn next(&mut self, input: &mut BitReader<'_>) -> Result<bool, Malformed> {
        let rest = &mut self.rest;
        let gap = match self.gap {
            Some(gap) => gap,
            None if rest.chosen == 0 => return Ok(false),
            None => {
                let gap = if rest.is_uniform() {
                    input.get_bounded(rest.skipped as u64)? as usize
                } else {
                    input.get_count(gap_order(rest.skipped, rest.chosen), rest.skipped)?
                };
                rest.take(gap);
                gap
            }
        };
        self.gap = gap.checked_sub(1);
        Ok(gap == 0)
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.chosen == 0 && self.gap.is_none()
    }
}

impl Remaining {
    /// Whether the next gap is as likely to have one length as another.
    fn is_uniform(&self) -> bool {
        self.chosen == 1 || self.skipped <= 1
    }

    fn take(&mut self, gap: usize) {
        self.chosen -= 1;
        self.skipped -= gap;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_of_the_wire_format_stays() {
        assert_eq!(FEW_CANDIDATES, 4);
    }
}
