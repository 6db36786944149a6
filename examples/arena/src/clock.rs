//! Paces a loop at the tick rate.

use std::thread;
use std::time::{Duration, Instant};

pub(crate) const TICK_RATE: u32 = 30;
pub(crate) const TICK_SECONDS: f32 = 1.0 / TICK_RATE as f32;

pub(crate) struct Clock {
    next_tick: Instant,
}

impl Clock {
    pub(crate) fn start() -> Self {
        Self { next_tick: Instant::now() }
    }

    /// Sleeps until the next tick is due, and returns the time. Ticks missed in a stall are not made up for.
    pub(crate) fn wait(&mut self) -> Instant {
        thread::sleep(self.next_tick.saturating_duration_since(Instant::now()));
        let now = Instant::now();
        self.next_tick = now.max(self.next_tick + Duration::from_secs(1) / TICK_RATE);
        now
    }
}
