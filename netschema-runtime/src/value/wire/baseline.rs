//! The earlier versions that a row is coded against.

use super::number::Against;
use crate::value::heap::{Heap, Row};

/// Two versions of a row that the receiver has acknowledged. Their difference gives each number a velocity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    pub newer: Row<'a>,
    /// The lanes of the older version, in the same format as `newer`. Only its numbers are used, so it needs no heap.
    pub older: &'a [u32],
    /// The ticks from `newer` to now. Zero for a spawn, whose baselines are the format's defaults.
    pub ahead: u32,
    /// The ticks from `older` to `newer`. Zero if no velocity is known.
    pub span: u32,
}

impl<'a> Baseline<'a> {
    /// The most that `ahead` and `span` may be. It keeps the predictor's arithmetic within 32 bits.
    pub(crate) const MAX_TICKS: u64 = 1024;

    /// The baseline of a row that the receiver has no version of.
    #[inline]
    pub(crate) fn of_defaults(defaults: &'a [u32]) -> Self {
        Self { newer: Row { lanes: defaults, heap: Heap::EMPTY }, older: defaults, ahead: 0, span: 0 }
    }

    pub(super) fn against(&self) -> Against {
        if self.ahead == 0 { Against::Default } else { Against::Earlier }
    }
}
