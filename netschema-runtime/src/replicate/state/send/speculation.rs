//! When an arriving object may be encoded against updates that are not yet acknowledged.
//!
//! An object has no acknowledged baseline for its first round trip, which is much of a projectile's life. Sending it whole
//! in each of those ticks takes several times the bits of a delta. The price of a speculative delta is that one loss keeps
//! the object still until the sender has learned of it, so this is done only while losses are rare.

use std::ops::Range;

use crate::Tick;

/// About how many packets the mean of the losses covers.
const PACKETS: f32 = 64.0;
const MAX_LOSS: f32 = 0.05;

/// A join is sent in so many packets that one is likely to be lost, so only this many objects are sent speculatively.
pub(super) const MAX_SPECULATIVE_OBJECTS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Speculation {
    /// Unlike the link's loss, this counts the packets that were overtaken, since a client refuses their state.
    recent_loss: f32,
    /// The speculative runs before this tick may have been skipped, and their objects have been sent again.
    valid_from: Tick,
}

impl Speculation {
    #[inline]
    pub(super) fn on_outcome(&mut self, is_lost: bool) {
        self.recent_loss += (f32::from(u8::from(is_lost)) - self.recent_loss) / PACKETS;
        // Arithmetic on subnormal numbers is slow.
        if self.recent_loss < f32::EPSILON {
            self.recent_loss = 0.0;
        }
    }

    pub(super) fn is_worthwhile(&self) -> bool {
        self.recent_loss <= MAX_LOSS
    }

    /// Voids every run before `now`, and returns the ticks whose runs were not void yet.
    pub(super) fn void_all(&mut self, now: Tick) -> Range<Tick> {
        std::mem::replace(&mut self.valid_from, now)..now
    }

    /// Whether the outcome of a speculative run of `tick` says nothing about its objects.
    pub(super) fn is_void(&self, tick: Tick) -> bool {
        tick < self.valid_from
    }
}
