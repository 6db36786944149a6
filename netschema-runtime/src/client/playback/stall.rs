//! Tracks which moment is really shown while updates are missing.
//!
//! Objects then wait at their last update while the render clock runs on. A shot must carry the moment that the player
//! saw, or the server would rewind to a position that was never shown.

use crate::Tick;

/// Follows the objects that are updated in every tick.
#[derive(Debug, Default)]
pub(super) struct StallTracker {
    /// The newest tick heard, if it moved such an object. The objects wait once the render time passes it.
    newest: Option<Tick>,
    recovery: Option<Recovery>,
}

/// The objects waited at the tick `from` until the render time `start`, and catch up by the tick `to`.
#[derive(Clone, Copy, Debug)]
struct Recovery {
    from: f64,
    start: f64,
    to: f64,
}

impl StallTracker {
    /// Records such an object's first update in a frame. The previous frame was drawn at `shown`, without that update.
    pub(super) fn on_update(&mut self, before: Tick, tick: Tick, shown: f64) {
        if self.newest.take_if(|newest| *newest == before).is_some() && shown > before.0 as f64 {
            self.recovery = Some(Recovery { from: before.0 as f64, start: shown, to: tick.0 as f64 });
        }
    }

    /// Ends a frame in which `heard` is the newest tick, and such objects were updated up to `moved`.
    pub(super) fn on_frame(&mut self, heard: Tick, moved: Option<Tick>) {
        self.newest = moved.or(self.newest).filter(|&newest| newest == heard);
    }

    /// The moment at which those objects are shown at the render time.
    pub(super) fn shown(&self, render: f64) -> f64 {
        match self.recovery {
            Some(Recovery { from, start, to }) if (start..to).contains(&render) => {
                from + (render - start) / (to - start) * (to - from)
            }
            _ => self.newest.map_or(render, |newest| render.min(newest.0 as f64)),
        }
    }
}
