//! What a noisy measurement has been over the last few seconds.

use std::collections::VecDeque;

const BUCKETS: usize = 8;
const BUCKET_SECONDS: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    opened: f64,
    least: f64,
    most: f64,
}

/// Recent samples, in buckets. Only samples push buckets out, so a quiet connection has a longer memory.
#[derive(Debug, Default)]
pub(super) struct Window {
    buckets: VecDeque<Bucket>,
}

/// The range of a [`Window`]'s samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spread {
    pub least: f64,
    pub typical: f64,
    /// Leaving out the worst bucket, so that one stall does not add delay for seconds.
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
        let mut highs = [0.0; BUCKETS];
        let highs = &mut highs[..self.buckets.len()];
        highs.iter_mut().zip(&self.buckets).for_each(|(high, bucket)| *high = bucket.most);
        highs.sort_unstable_by(|a, b| b.total_cmp(a));
        let most = highs[usize::from(highs.len() > 2)];
        let middles = self.buckets.iter().map(|bucket| bucket.least.midpoint(bucket.most).min(most));
        Some(Spread { least, typical: middles.sum::<f64>() / highs.len() as f64, most })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stall_is_ignored_and_a_lasting_change_is_not() {
        let mut window = Window::default();
        let mut after = |sample, seconds| {
            window.add(sample, seconds);
            window.spread().map(|spread| (spread.least, spread.most))
        };
        (0..8).for_each(|second| _ = after(2.0, second.into()));
        assert_eq!(after(30.0, 8.0), Some((2.0, 2.0)));
        assert_eq!(after(9.0, 9.0), Some((2.0, 9.0)));
        assert_eq!((10..18).filter_map(|second| after(1.0, second.into())).last(), Some((1.0, 1.0)));
    }
}
