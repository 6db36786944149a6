//! Chooses when watchers show an owner's writes: a steady delay after the time at which each was made.
//!
//! The delay must be long enough that a write has arrived before the previous one has been shown. It follows a high
//! quantile of what each write would have needed, and changes slowly, because each change is seen as a change of speed.

use crate::Tick;
use crate::world::store::WriteTime;

/// By how many ticks the delay grows in a tick while writes are late, and shrinks while they are not.
const GROWTH: f64 = 0.1;
const SHRINKAGE: f64 = 0.002;

/// A delay that is this many ticks longer than needed comes from a slower link than the present one, and shrinks faster.
const SURPLUS: f64 = 3.0;
const FAST_SHRINKAGE: f64 = 0.05;

/// A write counts as late once it comes within this many ticks of being so.
const HEADROOM: f64 = 0.25;

/// The delay of one object's writes. All times are in ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct WriteDelay {
    ticks: f64,
    /// When the last write was made, and how long after the one before it.
    last_made: f64,
    last_interval: f64,
}

impl WriteDelay {
    /// Starts from an object's first write, with a guess at the jitter.
    pub(super) fn new(made: f64, now: Tick) -> Self {
        Self { ticks: now.0 as f64 - made + 1.0, last_made: made, last_interval: 0.0 }
    }

    /// Takes a write that arrived in the tick `now`, and returns when it is to be shown.
    pub(super) fn schedule(&mut self, made: f64, now: Tick, tick_rate: u32) -> WriteTime {
        let (now, max_lead) = (now.0 as f64, f64::from(WriteTime::max_lead(tick_rate)));
        let interval = made - self.last_made;
        if interval > 0.0 {
            // One long interval is a rest. Two in a row are the frames of a slow machine, which the delay must cover.
            let frame = interval.min(self.last_interval).min(max_lead / 2.0);
            let needed = now - made + (frame - 1.0).max(0.0) + HEADROOM;
            let rate = match self.ticks - needed {
                ..0.0 => GROWTH,
                SURPLUS.. => FAST_SHRINKAGE,
                _ => SHRINKAGE,
            };
            // The first write after a rest may be a retransmission, so it counts for little.
            let step = rate * frame.max(interval.min(1.0));
            self.ticks += (needed - self.ticks).clamp(-step, step);
            (self.last_made, self.last_interval) = (made, interval);
        }
        // The owner's clock is not to be trusted.
        self.ticks = self.ticks.min(now - made + max_lead);
        WriteTime::at((made + self.ticks).max(now))
    }
}
