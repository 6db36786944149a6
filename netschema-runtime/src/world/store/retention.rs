//! How much history is kept for rewinding, besides what baselines need.

use std::sync::atomic::{AtomicBool, Ordering};

/// Until a game shows that it rewinds, the window is shortened so that its moving objects keep about this many versions
/// between them. The first shot in a small world can then be judged, and a large world that never rewinds pays nothing.
const MAX_SPARE_VERSIONS: u64 = 65_536;

#[derive(Debug, Default)]
pub(crate) struct Retention {
    /// How many ticks back a client's view time may be.
    window: u64,
    /// The most ticks between two updates of an object.
    longest_period: u64,
    /// Whether the game has set a window, or has rewound. It is atomic because rewinding takes a shared reference.
    is_wanted: AtomicBool,
}

impl Retention {
    pub(crate) fn new(window: u64, is_wanted: bool) -> Self {
        Self { window, longest_period: 1, is_wanted: is_wanted.into() }
    }

    pub(crate) fn window(&self) -> u64 {
        self.window
    }

    pub(crate) fn set_longest_period(&mut self, ticks: u64) {
        self.longest_period = ticks;
    }

    pub(crate) fn want(&self) {
        self.is_wanted.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    /// For how many ticks versions are kept. `moving` counts the objects that changed in this tick.
    pub(super) fn ticks(&self, moving: impl FnOnce() -> u64) -> u64 {
        if self.window == 0 {
            return 0;
        }
        // A slow object is shown up to a period late, and from an update that is up to a period older than that.
        let ticks = self.window + 2 * self.longest_period.saturating_sub(1);
        if self.is_wanted() { ticks } else { ticks.min(MAX_SPARE_VERSIONS / moving().max(1)) }
    }
}
