//! The range of a noisy delay over the last few seconds.

use std::collections::VecDeque;

/// The window covers about three seconds. That is long enough to see jitter's peaks, and short enough to follow a link
/// that improves.
const BUCKETS: usize = 8;
const BUCKET_SECONDS: f64 = 0.4;

/// A bucket whose worst sample is this many seconds above that of the median bucket holds a stall.
const STALL_SECONDS: f64 = 0.12;

/// A delay that lasts for this many buckets in a row is a lasting change and not a stall.
const LASTING_BUCKETS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    opened: f64,
    min: f64,
    max: f64,
}

/// Recent delays in seconds, in buckets. Only new samples push buckets out, so a quiet connection has a longer memory.
#[derive(Debug, Default)]
pub(super) struct DelayWindow {
    buckets: VecDeque<Bucket>,
}

/// The range of a [`DelayWindow`]'s samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct DelayRange {
    pub min: f64,
    pub typical: f64,
    /// The highest delay apart from stalls, which would otherwise add their length for seconds.
    pub max: f64,
}

impl DelayWindow {
    pub(super) fn add(&mut self, sample: f64, seconds: f64) {
        match self.buckets.back_mut().filter(|bucket| seconds < bucket.opened + BUCKET_SECONDS) {
            Some(bucket) => (bucket.min, bucket.max) = (bucket.min.min(sample), bucket.max.max(sample)),
            None => {
                if self.buckets.len() == BUCKETS {
                    self.buckets.pop_front();
                }
                self.buckets.push_back(Bucket { opened: seconds, min: sample, max: sample });
            }
        }
    }

    /// `None` before the first sample.
    pub(super) fn range(&self) -> Option<DelayRange> {
        let min = self.buckets.iter().map(|bucket| bucket.min).reduce(f64::min)?;
        let highs = || self.buckets.iter().map(|bucket| bucket.max);
        let lasting = highs().rev().take(LASTING_BUCKETS).fold(f64::INFINITY, f64::min);
        let stall = self.median_high().max(lasting) + STALL_SECONDS;
        let max = highs().filter(|&high| high <= stall).fold(min, f64::max);
        let middles = self.buckets.iter().map(|bucket| bucket.min.midpoint(bucket.max).min(max));
        let typical = middles.sum::<f64>() / self.buckets.len() as f64;
        Some(DelayRange { min, typical, max })
    }

    /// The lower median of the buckets' highest samples. There must be a bucket.
    fn median_high(&self) -> f64 {
        let mut highs = [0.0; BUCKETS];
        let highs = &mut highs[..self.buckets.len()];
        highs.iter_mut().zip(&self.buckets).for_each(|(high, bucket)| *high = bucket.max);
        highs.sort_unstable_by(f64::total_cmp);
        highs[(highs.len() - 1) / 2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_is_ignored_and_a_lasting_change_is_not() {
        let mut window = DelayWindow::default();
        let mut after = |sample, seconds| {
            window.add(sample, seconds);
            window.range().map(|range| (range.min, range.max))
        };
        (0..8).for_each(|second| _ = after(0.05, second.into()));
        assert_eq!(after(0.1, 8.0), Some((0.05, 0.1)));
        assert_eq!([after(3.0, 9.0), after(0.5, 10.0)], [Some((0.05, 0.1)); 2]);
        assert_eq!(after(0.5, 11.0), Some((0.05, 0.5)));
        assert_eq!((12..20).filter_map(|second| after(0.01, second.into())).last(), Some((0.01, 0.01)));
    }
}
