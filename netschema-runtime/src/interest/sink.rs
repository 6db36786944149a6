//! Where interest's output goes: the changes to one client's view.

use crate::base::mask::{Block, Mask};
use crate::replicate::state::StateSender;
use crate::value::view::View;
use crate::world::store::Store;

/// Receives the changes to one client's view.
///
/// An object is named at most once in a tick. It may be named although nothing has changed for it, so showing what is
/// shown and hiding what is hidden must do nothing. A despawn is not reported, because the store tells of that.
pub(crate) trait ViewSink {
    /// Puts objects in view, or changes the level or the roles with which they are seen.
    fn show(&mut self, block: Block, objects: Mask, view: View, store: &Store);

    fn hide(&mut self, block: Block, objects: Mask);

    /// A hint that many calls are about to follow.
    fn prefetch(&self) {}
}

impl ViewSink for StateSender {
    #[inline]
    fn show(&mut self, block: Block, objects: Mask, view: View, store: &Store) {
        StateSender::show(self, block, objects, view, store);
    }

    #[inline]
    fn hide(&mut self, block: Block, objects: Mask) {
        StateSender::hide(self, block, objects);
    }

    #[inline]
    fn prefetch(&self) {
        StateSender::prefetch(self);
    }
}
