//! A set of numbers that are mostly consecutive, such as packet numbers.

use std::collections::VecDeque;
use std::ops::Range;

use crate::base::prefetch::prefetch;

/// Sorted ranges that neither overlap nor touch.
#[derive(Debug, Default)]
pub(super) struct Ranges(VecDeque<Range<u64>>);

impl Ranges {
    /// The number of ranges.
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = Range<u64>> + Clone {
        self.0.iter().cloned()
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.0.back().inspect(|range| prefetch(*range));
    }

    pub(super) fn contains(&self, number: u64) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= number)).is_some_and(|range| range.start <= number)
    }

    pub(super) fn insert(&mut self, mut new: Range<u64>) {
        debug_assert!(!new.is_empty());
        // Numbers mostly arrive in order.
        if let Some(last) = self.0.back_mut().filter(|last| last.end == new.start) {
            last.end = new.end;
            return;
        }
        let first = self.0.partition_point(|range| range.end < new.start);
        let past = self.0.partition_point(|range| range.start <= new.end);
        for merged in self.0.drain(first..past) {
            new = merged.start.min(new.start)..merged.end.max(new.end);
        }
        self.0.insert(first, new);
    }

    /// Removes every number below `floor`.
    pub(super) fn remove_below(&mut self, floor: u64) {
        while self.0.pop_front_if(|range| range.end <= floor).is_some() {}
        if let Some(first) = self.0.front_mut() {
            first.start = first.start.max(floor);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn equals_a_plain_set(inserts in prop::collection::vec((0..60u64, 1..5u64), 0..30), floor in 0..60u64) {
            let (mut ranges, mut plain) = (Ranges::default(), BTreeSet::new());
            for (start, len) in inserts {
                ranges.insert(start..start + len);
                plain.extend(start..start + len);
            }
            ranges.remove_below(floor);
            plain.retain(|&number| number >= floor);
            prop_assert!(ranges.iter().flatten().eq(plain.iter().copied()));
            prop_assert!(ranges.iter().zip(ranges.iter().skip(1)).all(|(a, b)| a.end < b.start));
            prop_assert!((0..70).all(|number| ranges.contains(number) == plain.contains(&number)));
        }
    }
}
