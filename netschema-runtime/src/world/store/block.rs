//! What the store knows about the 64 slots of one block.

use super::object::Version;
use super::shape::Shape;
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::Mask;
use crate::value::view::LEVELS;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockState {
    pub alive: Mask,
    /// The objects that are destroyed, and kept until no client needs to hear of them.
    pub dead: Mask,
    /// The dead objects that live on in the clients.
    pub torn_off: Mask,
    /// The objects that were spawned in this tick.
    pub spawned: Mask,
    /// The objects that may have more than one version.
    pub with_history: Mask,
    /// The objects whose newest version was sent to no one, and so is nobody's baseline.
    pub unsent: Mask,
    /// For each level, the objects whose shape is [compact](Shape::is_compact_at) there.
    pub compact: [Mask; 3],
    /// The objects that have variable-size values, or so many lanes that they are [large](Version::is_large).
    pub unbounded: Mask,
    /// No client has a baseline in this block that is older than this.
    pub horizon: Tick,
    /// For how many ticks versions are kept for rewinding.
    pub rewind_ticks: u32,
    /// Whether the game is known to rewind.
    pub is_rewound: bool,
}

impl BlockState {
    /// The oldest tick that a baseline or a rewind can need in `tick`.
    #[inline]
    pub(super) fn needed_from(&self, tick: Tick) -> Tick {
        self.horizon.min(Tick(tick.0.saturating_sub(self.rewind_ticks.into())))
    }

    pub(super) fn set_shape(&mut self, slot: Slot, shape: &Shape) {
        let is_unbounded = !shape.handles.is_empty() || size_of_val(&*shape.defaults) > Version::LARGE_BYTES;
        self.unbounded = if is_unbounded { self.unbounded | slot.mask() } else { self.unbounded - slot.mask() };
        for (compact, level) in self.compact.iter_mut().zip(LEVELS) {
            *compact = if shape.is_compact_at(level) { *compact | slot.mask() } else { *compact - slot.mask() };
        }
    }
}
