//! How much history is kept for rewinding, besides what baselines need.

use std::sync::atomic::{AtomicBool, Ordering};

/// Until a game shows that it rewinds, the window is shortened so that its moving objects keep about this many versions
/// between them. The first shot in a small world can then be judged, and a large world that never rewinds pays nothing.
const MAX_SPARE_VERSIONS: u64 = 65_536;

/// Until then, a server with more clients than this does not record what each of them has received.
const MAX_SPARE_CLIENTS: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Retention {
    /// How many ticks back a client's view time may be.
    window: u64,
    /// The most ticks between two updates of an object.
    longest_period: u64,
    clients: usize,
    /// Whether the game has set a window, or has rewound. It is atomic because rewinding takes a shared reference.
    is_wanted: AtomicBool,
}

impl Retention {
    pub(crate) fn new(window: u64, is_wanted: bool) -> Self {
        Self { window, longest_period: 1, clients: 0, is_wanted: is_wanted.into() }
    }

    pub(crate) fn window(&self) -> u64 {
        self.window
    }

    /// Takes note of the longest period of any object, and of the number of connections.
    pub(crate) fn update(&mut self, longest_period: u64, clients: usize) {
        (self.longest_period, self.clients) = (longest_period, clients);
    }

    pub(crate) fn want(&self) {
        self.is_wanted.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    /// For how many ticks versions are kept if the game rewinds.
    pub(super) fn full_ticks(&self) -> u64 {
        // A slow object is shown up to a period late, and from an update that is up to a period older than that.
        if self.window == 0 { 0 } else { self.window + 2 * self.longest_period.saturating_sub(1) }
    }

    /// For how many ticks versions are kept. `moving` counts the objects that changed in this tick.
    pub(super) fn ticks(&self, moving: impl FnOnce() -> u64) -> u64 {
        if self.is_wanted() { self.full_ticks() } else { self.full_ticks().min(MAX_SPARE_VERSIONS / moving().max(1)) }
    }

    /// Whether the server records what each client has received.
    #[inline]
    pub(crate) fn logs_deliveries(&self) -> bool {
        self.window > 0 && (self.is_wanted() || self.clients <= MAX_SPARE_CLIENTS)
    }

    pub(crate) fn longest_period(&self) -> u64 {
        self.longest_period
    }
}
