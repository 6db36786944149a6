//! Paces a server's loop.

use std::time::{Duration, Instant};

/// After a longer stall the missed ticks are skipped. Running them all at once would stall the clients in turn.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

/// Runs a loop at a fixed rate, without drift.
///
/// Each tick is due at a whole multiple of the period, so oversleeping does not slow the rate. After a slow tick the next ones
/// run at once until the loop has caught up. A loop that is more than a quarter of a second behind skips what it has missed.
///
/// ```
/// let mut ticker = netschema_runtime::Ticker::new(100);
/// let first = ticker.wait();
/// let second = ticker.wait();
/// assert!(second > first);
/// ```
#[derive(Clone, Debug)]
pub struct Ticker {
    rate: u64,
    /// The time of the first tick since the start or the last skip, and how many ticks have run since then.
    schedule: Option<(Instant, u64)>,
    skipped: u64,
}

impl Ticker {
    /// A ticker whose first tick is due at once. Give it the server's [`tick_rate`](crate::Server::tick_rate).
    pub fn new(ticks_per_second: u32) -> Self {
        Self { rate: ticks_per_second.max(1).into(), schedule: None, skipped: 0 }
    }

    /// Blocks the thread until the next tick is due, and returns the time to give to `receive` and `send`.
    pub fn wait(&mut self) -> Instant {
        if let Some(due) = self.due() {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        self.begin_tick(Instant::now())
    }

    /// Like [`wait`](Self::wait), but on tokio's timer. If the future is dropped, as in `select!`, no tick is lost.
    #[cfg(feature = "tokio")]
    pub async fn tick(&mut self) -> Instant {
        if let Some(due) = self.due() {
            tokio::time::sleep_until(due.into()).await;
        }
        self.begin_tick(tokio::time::Instant::now().into_std())
    }

    /// How many ticks have been skipped after stalls.
    pub fn skipped_ticks(&self) -> u64 {
        self.skipped
    }

    fn due(&self) -> Option<Instant> {
        let (start, ticks) = self.schedule?;
        Some(
            start
                + Duration::from_secs(ticks / self.rate)
                + Duration::from_nanos(ticks % self.rate * 1_000_000_000 / self.rate),
        )
    }

    fn begin_tick(&mut self, now: Instant) -> Instant {
        let late = self.due().map_or(Duration::ZERO, |due| now.saturating_duration_since(due));
        if late > MAX_CATCH_UP {
            self.skipped += (late.as_secs_f64() * self.rate as f64) as u64;
            self.schedule = None;
        }
        self.schedule.get_or_insert((now, 0)).1 += 1;
        now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `ticks` ticks that each oversleep by 3 ms, with a stall in the tenth. Returns how long that took.
    fn run(ticker: &mut Ticker, ticks: u32, stall: Duration) -> Duration {
        let start = Instant::now();
        let mut now = ticker.begin_tick(start);
        for tick in 0..ticks {
            now += if tick == 10 { stall } else { Duration::ZERO };
            now = ticker.begin_tick(now.max(ticker.due().unwrap() + Duration::from_millis(3)));
        }
        now - start
    }

    #[test]
    fn oversleeping_and_short_stalls_do_not_slow_the_rate() {
        let mut ticker = Ticker::new(60);
        assert_eq!(run(&mut ticker, 60 * 3600, Duration::from_millis(200)), Duration::from_millis(3_600_003));
        assert_eq!(ticker.skipped_ticks(), 0);
    }

    #[test]
    fn the_ticks_of_a_long_stall_are_skipped_ticks() {
        let mut ticker = Ticker::new(50);
        assert_eq!(run(&mut ticker, 100, Duration::from_secs(5)), Duration::from_millis(6986));
        assert_eq!(ticker.skipped_ticks(), 249);
    }
}
