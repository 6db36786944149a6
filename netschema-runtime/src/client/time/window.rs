//! What a noisy measurement has been over the last few seconds.

use std::collections::VecDeque;

const BUCKETS: usize = 8;
const BUCKET_SECONDS: f64 = 0.4;

/// A bucket whose worst sample is this many seconds above that of the median bucket holds a stall.
const STALL_SECONDS: f64 = 0.12;

/// What so many buckets in a row hold is no stall but a lasting change.
const LASTING_BUCKETS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    opened: f64,
    least: f64,
    most: f64,
}

/// Recent delays in seconds, in buckets. Only samples push buckets out, so a quiet connection has a longer memory.
#[derive(Debug, Default)]
pub(super) struct Window {
    buckets: VecDeque<Bucket>,
}

/// The range of a [`Window`]'s samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Spread {
    pub least: f64,
    pub typical: f64,
    /// Leaving out stalls, so that they do not add delay for seconds.
    pub most: f64,
}

impl Window {
    pub(super) fn add(&mut self, sample: f64, seconds: f64) {
        match self.buckets.back_mut().filter(|bucket| seconds < bucket.opened + BUCKET_SECONDS) {
            Some(bucket) => (bucket.least, bucket.most) = (bucket.least.min(sample), bucket.most.max(sample)),
            None => {
                if self.buckets.len() == BUCKETS {
                    self.buckets.pop_front();
                }
                self.buckets.push_back(Bucket { opened: seconds, least: sample, most: sample });
            }
        }
    }

    /// `None` before the first sample.
    pub(super) fn spread(&self) -> Option<Spread> {
        let least = self.buckets.iter().map(|bucket| bucket.least).reduce(f64::min)?;
        let highs = || self.buckets.iter().map(|bucket| bucket.most);
        let lasting = highs().rev().take(LASTING_BUCKETS).fold(f64::INFINITY, f64::min);
        let stall = self.median_high().max(lasting) + STALL_SECONDS;
        let most = highs().filter(|&high| high <= stall).fold(least, f64::max);
        let middles = self.buckets.iter().map(|bucket| bucket.least.midpoint(bucket.most).min(most));
        let typical = middles.sum::<f64>() / self.buckets.len() as f64;
        Some(Spread { least, typical, most })
    }

    /// The lower median of the buckets' worst samples. There must be a bucket.
    fn median_high(&self) -> f64 {
        let mut highs = [0.0; BUCKETS];
        let highs = &mut highs[..self.buckets.len()];
        highs.iter_mut().zip(&self.buckets).for_each(|(high, bucket)| *high = bucket.most);
        highs.sort_unstable_by(f64::total_cmp);
        highs[(highs.len() - 1) / 2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_is_ignored_and_a_lasting_change_is_not() {
        let mut window = Window::default();
        let mut after = |sample, seconds| {
            window.add(sample, seconds);
            window.spread().map(|spread| (spread.least, spread.most))
        };
        (0..8).for_each(|second| _ = after(0.05, second.into()));
        assert_eq!(after(0.1, 8.0), Some((0.05, 0.1)));
        assert_eq!([after(3.0, 9.0), after(0.5, 10.0)], [Some((0.05, 0.1)); 2]);
        assert_eq!(after(0.5, 11.0), Some((0.05, 0.5)));
        assert_eq!((12..20).filter_map(|second| after(0.01, second.into())).last(), Some((0.01, 0.01)));
    }
}
