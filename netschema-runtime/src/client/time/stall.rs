//! What is really shown while updates are missing, so that a shot at an object that has stalled still hits.

use crate::Tick;

/// Follows the objects that are updated in every tick.
#[derive(Debug, Default)]
pub(super) struct Stall {
    /// The newest tick heard of, if it moved such an object. Past it, they wait.
    newest: Option<Tick>,
    recovery: Option<Recovery>,
}

/// Objects that waited at the tick `from` until the render time `start`, and are on time again at the tick `to`.
#[derive(Clone, Copy, Debug)]
struct Recovery {
    from: f64,
    start: f64,
    to: f64,
}

impl Stall {
    /// Takes note of such an object's first update in a frame, which was unknown when the frame at `shown` was drawn.
    pub(super) fn on_update(&mut self, before: Tick, tick: Tick, shown: f64) {
        if self.newest.take_if(|newest| *newest == before).is_some() && shown > before.0 as f64 {
            self.recovery = Some(Recovery { from: before.0 as f64, start: shown, to: tick.0 as f64 });
        }
    }

    /// Ends a frame by which `heard` has arrived, and in which such objects were updated up to `moved`.
    pub(super) fn on_frame(&mut self, heard: Tick, moved: Option<Tick>) {
        self.newest = moved.or(self.newest).filter(|&newest| newest == heard);
    }

    /// The moment at which they are shown at the render time.
    pub(super) fn shown(&self, render: f64) -> f64 {
        match self.recovery {
            Some(Recovery { from, start, to }) if (start..to).contains(&render) => {
                from + (render - start) / (to - start) * (to - from)
            }
            _ => self.newest.map_or(render, |newest| render.min(newest.0 as f64)),
        }
    }
}
