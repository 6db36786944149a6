//! One object on a client, and how a received version becomes part of it.

use std::sync::Arc;

use crate::Tick;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::replicate::state::format::Decoded;
use crate::value::format::GroupKind;
use crate::value::heap::{Handle, Row};
use crate::value::view::View;
use crate::world::store::{Member, Object, Shape, Version, WriteEpoch};

/// This is more than a correct sender ever needs kept, since its baselines are at most 1,024 ticks old, or twice
/// that for a snapshot. It is a power of two, because a history is trimmed only when it is about to double.
const MAX_VERSIONS: usize = 4096;

/// Four times what a sender keeps of an object's variable-size values.
pub(super) const MAX_HEAP_BYTES: usize = 256 << 20;

/// An object that has arrived.
#[derive(Clone, Debug)]
pub(crate) struct ReplicaObject {
    pub object: Object,
    /// The view in which its newest version was sent.
    pub view: View,
    /// Whether it is out of view, and kept as a baseline for its return.
    pub(super) is_cached: bool,
    /// The last frame in which it was updated, and the place of its first update among those of that frame.
    pub(super) first_update: (u64, usize),
    /// For how many ticks longer than other objects it keeps its versions, because it is drawn that much later.
    pub(super) extra_history: u32,
}

impl ReplicaObject {
    /// Forgets the versions that neither baselines from `needed` on nor drawing from `drawn_from` on can use.
    #[inline]
    pub(super) fn trim_history(&mut self, needed: Tick, drawn_from: Tick) {
        self.object.forget_before(needed.min(Tick(drawn_from.0.saturating_sub(self.extra_history.into()))));
        if self.object.versions() >= MAX_VERSIONS {
            self.object.forget_oldest();
        }
    }

    /// Makes `new` the version for `tick`, and returns about how much memory that takes.
    #[inline]
    pub(super) fn commit(&mut self, new: Decoded<'_>, tick: Tick, view: View, tables: &Tables) -> usize {
        let (Decoded { shape, header, lanes, blobs }, object) = (new, &mut self.object);
        let mut bytes = size_of::<Tick>() + size_of_val(lanes) + shape.as_ref().map_or(0, |shape| shape.bytes());
        let has_blobs = !blobs.is_empty();
        while let Some((lane, blob)) = blobs.pop() {
            bytes += size_of_val(&*blob);
            lanes[lane as usize] = object.heap.insert(blob).0;
        }
        if view.roles.is_owner() {
            let last = object.newest();
            apply_owners_copies(lanes, shape.as_ref().unwrap_or(last.shape), &last, tables);
        }
        object.put(tick, shape.as_ref(), header, view, lanes);
        if has_blobs {
            object.trim_heap(MAX_HEAP_BYTES);
        }
        self.view = view;
        bytes
    }

    /// Puts an owner's write into the newest version.
    pub(super) fn keep_own_write(&mut self, state: StateId, value: Row<'_>, tables: &Tables) {
        let object = &mut self.object;
        let (tick, shape) = (object.newest().tick, Arc::clone(object.newest().shape));
        let Some(member) = shape.member(state) else { return };
        let mut heap_changed = false;
        for (group, placed) in tables.state(state).format.groups.iter().zip(&shape.groups[member.groups.clone()]) {
            if !placed.reach.spares_owner || object.newest().row.words(placed) == value.words(group) {
                continue;
            }
            if let GroupKind::Sequence(_) = group.kind {
                let blob = value.heap.get(Handle(value.lanes[group.offset as usize]));
                let handle = blob.map_or(Handle::DEFAULT, |blob| object.heap.insert(Arc::clone(blob)));
                object.amend(tick)[placed.offset as usize] = handle.0;
                heap_changed = true;
            } else {
                object.amend(tick)[placed.lanes()].copy_from_slice(value.words(group));
            }
        }
        if heap_changed {
            object.trim_heap(MAX_HEAP_BYTES);
        }
    }
}

/// Gives an owner the server's value of each field that the owner writes, if the server has overruled the owner or has
/// switched the field on or off. The other fields keep what the owner wrote.
fn apply_owners_copies(lanes: &mut [u32], shape: &Shape, last: &Version<'_>, tables: &Tables) {
    for member in &shape.members {
        let Some(write_epoch) = member.write_epoch else { continue };
        let before = last.shape.member(member.state).filter(|before| {
            before.write_epoch.is_some_and(|old| {
                last.row.lanes[old..][..WriteEpoch::LANES] == lanes[write_epoch..][..WriteEpoch::LANES]
            })
        });
        for (place, copy) in member.owners_copy.iter().enumerate() {
            let condition = tables.state(member.state).conditions.iter().position(|&field| field == copy.field);
            // The copy also changes if the field was switched off and on again between two updates.
            let is_switched = |before: &Member| {
                let last_copy = &last.row.lanes[before.owners_copy[place].lanes()];
                condition.is_some_and(|index| {
                    last.row.lanes[before.switch(index)] != lanes[member.switch(index)]
                        || *last_copy != lanes[copy.lanes()]
                })
            };
            if before.is_none_or(is_switched) {
                copy.apply(lanes);
            }
        }
    }
}

/// Sets the lanes that `view` leaves out. A lane keeps its last value if it is beyond the view's level or if the owner
/// writes it. A lane of another audience gets its default.
pub(super) fn fill_unsent(lanes: &mut [u32], shape: &Shape, view: View, last: &Version<'_>) {
    for group in shape.groups.iter().filter(|group| !view.includes(group.reach)) {
        lanes[group.lanes()].copy_from_slice(&shape.defaults[group.lanes()]);
    }
    shape.copy_from(lanes, last.shape, last.row.lanes, |reach| {
        view.roles.intersects(reach.audience) && !view.includes(reach)
    });
}
