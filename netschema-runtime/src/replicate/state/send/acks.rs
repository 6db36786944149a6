//! The [`ObjectState`] of every object on one connection.
//!
//! Every object has such a state, and every change of one goes through [`AckState::transition`]. Only the storage differs.
//! An object that is in step is a bit in a [`BaselineGroup`], a cached object is a bit in a set, and an absent one takes
//! no room. The rest are in the [`StateTable`], which is visited in every tick and so should stay small. A transition
//! *demotes* an object from its group to the table, and [`AckState::promote`] takes it back.

use smallvec::SmallVec;

use super::block_mask::BlockMask;
use super::group::{BaselineGroup, GroupKey};
use super::lifecycle::{Baseline, Lifecycle, ObjectState, Pending};
use super::snapshots::Snapshots;
use super::table::{Entry, StateTable};
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SlotSet, SparseSlots};
use crate::replicate::state::format::MAX_BASELINE_AGE;
use crate::replicate::state::rates::{Period, UpdateRates};
use crate::value::view::View;
use crate::world::store::Store;

/// Up to this many groups are kept while they are empty, since objects tend to come back to them.
const MAX_IDLE_GROUPS: usize = 8;

/// What is kept beside the states, and must follow their transitions.
#[derive(Debug, Default)]
struct Indexes {
    /// The objects that are not absent.
    known: SlotSet,
    cached: SparseSlots,
    snapshots: Snapshots,
}

impl Indexes {
    /// Applies a transition to objects that share a state, and returns the new state if it belongs in the table.
    #[inline]
    fn apply(&mut self, at: BlockMask, old: &ObjectState, change: impl Fn(&mut ObjectState)) -> Option<ObjectState> {
        let mut new = *old;
        change(&mut new);
        if old.needs_snapshot() || new.needs_snapshot() {
            self.follow_snapshots(at, old, &new);
        }
        match (old.lifecycle(), new.lifecycle()) {
            (_, Lifecycle::Absent) => self.known.remove(at.block, at.objects),
            (Lifecycle::Absent, _) => *self.known.in_block_mut(at.block) |= at.objects,
            _ => {}
        }
        Some(new).filter(|new| !matches!(new.lifecycle(), Lifecycle::Absent | Lifecycle::Cached))
    }

    #[cold]
    fn follow_snapshots(&mut self, at: BlockMask, old: &ObjectState, new: &ObjectState) {
        for slot in at.slots() {
            self.cached.set(slot, new.lifecycle() == Lifecycle::Cached);
            if old.is_in_cache() != new.is_in_cache() {
                self.snapshots.set_cached(slot, new.is_in_cache());
            }
            if !new.needs_snapshot() {
                self.snapshots.remove(slot);
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct AckState {
    /// The outcome of every packet up to this tick is known.
    settled: Tick,
    /// The first few are inline, so that their members can be prefetched without waiting for them.
    groups: SmallVec<[BaselineGroup; 3]>,
    table: StateTable,
    indexes: Indexes,
    level_periods: [Period; 3],
}

impl AckState {
    pub(super) fn new(level_periods: [Period; 3]) -> Self {
        let (table, indexes) = Default::default();
        Self { settled: Tick(0), groups: SmallVec::new(), table, indexes, level_periods }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.groups.iter().for_each(BaselineGroup::prefetch);
        self.table.prefetch();
    }

    #[inline]
    pub(super) fn prefetch_known(&self) {
        self.indexes.known.prefetch();
    }

    pub(super) fn settled(&self) -> Tick {
        self.settled
    }

    /// Moves the baselines of all groups on. Every loss up to `tick` must have been reported.
    #[inline]
    pub(super) fn settle(&mut self, tick: Tick) {
        self.settled = self.settled.max(tick);
    }

    pub(super) fn table(&self) -> &StateTable {
        &self.table
    }

    pub(super) fn groups(&self) -> &[BaselineGroup] {
        &self.groups
    }

    pub(super) fn groups_mut(&mut self) -> &mut [BaselineGroup] {
        &mut self.groups
    }

    pub(super) fn snapshots(&self) -> &Snapshots {
        &self.indexes.snapshots
    }

    pub(super) fn snapshots_mut(&mut self) -> &mut Snapshots {
        &mut self.indexes.snapshots
    }

    /// The objects of a block that are not absent.
    #[inline]
    pub(super) fn known(&self, block: Block) -> Mask {
        self.indexes.known.in_block(block)
    }

    /// The group with this key, which is made if there is none.
    #[inline]
    pub(super) fn group(&mut self, key: GroupKey) -> &mut BaselineGroup {
        let index = self.groups.iter().position(|group| group.key() == key).unwrap_or_else(|| {
            self.groups.push(BaselineGroup::new(key, key.own_period.max(self.level_periods[key.view.level as usize])));
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }

    pub(super) fn state_of(&self, slot: Slot) -> ObjectState {
        if !self.indexes.known.contains(slot) {
            return ObjectState::ABSENT;
        }
        let mut found = None;
        for group in &self.groups {
            group.states(BlockMask::of(slot), self.settled, |_, state| found = Some(state));
            if let Some(state) = found {
                return state;
            }
        }
        let entry = self.table.in_block(slot.block()).iter().find(|entry| entry.objects.intersects(slot.mask()));
        entry.map_or(ObjectState::CACHED, |entry| entry.state)
    }

    /// The group in which an object has baselines.
    #[inline]
    pub(super) fn group_of(&self, slot: Slot) -> Option<&BaselineGroup> {
        self.groups.iter().find(|group| group.members_in(slot.block()).intersects(slot.mask()))
    }

    /// Applies a transition to objects, wherever they are stored.
    pub(super) fn transition(&mut self, at: BlockMask, change: impl Fn(&mut ObjectState)) {
        if at.objects.is_empty() {
            return;
        }
        let known = at.objects & self.known(at.block);
        let mut elsewhere = SmallVec::<[(Mask, ObjectState); 4]>::new();
        let mut rest = if known.is_empty() { known } else { known - self.transition_in_table(at.with(known), &change) };
        for group in &mut self.groups {
            if rest.is_empty() {
                break;
            }
            group.states(at.with(rest), self.settled, |objects, state| elsewhere.push((objects, state)));
            rest -= group.remove(at.with(rest));
        }
        debug_assert_eq!(rest, rest & self.indexes.cached.in_block(at.block));
        let unstored = [(rest, ObjectState::CACHED), (at.objects - known, ObjectState::ABSENT)];
        for (objects, old) in elsewhere.iter().chain(&unstored).filter(|(objects, _)| !objects.is_empty()) {
            if let Some(state) = self.indexes.apply(at.with(*objects), old, &change) {
                self.table.insert(Entry { block: at.block, objects: *objects, state });
            }
        }
    }

    /// Applies a transition to those of the objects that are in the table, and returns them.
    #[inline]
    pub(super) fn transition_in_table(&mut self, at: BlockMask, change: impl Fn(&mut ObjectState)) -> Mask {
        self.table.update(at, |objects, old| self.indexes.apply(at.with(objects), old, &change))
    }

    /// Puts objects in view, or changes how they are seen.
    #[inline]
    pub(super) fn show(&mut self, mut at: BlockMask, view: View, store: &Store) {
        let small =
            if view == View::bystander(view.level) { store.compact_in(at.block, view.level) } else { Mask::NONE };
        let mut relevelled = Mask::NONE;
        for group in &mut self.groups {
            let key = group.key();
            if key.view != view && key.view.roles == view.roles && key.own_period == Period::MIN {
                relevelled |= group.remove(at.with((at.objects & small) - relevelled));
            }
        }
        if !relevelled.is_empty() {
            self.group(GroupKey { view, own_period: Period::MIN }).add_joining(at.with(relevelled), store.tick());
            at.objects -= relevelled;
        }
        if !at.objects.is_empty() {
            let unchanged = self.groups.iter().filter(|group| group.key().view == view);
            let changed = unchanged.fold(at.objects, |rest, group| rest - group.in_block(at.block));
            self.transition(at.with(changed), |state| state.show(view));
        }
    }

    /// Marks the objects in the table that have changed in this tick, in a field that the client sees.
    #[inline]
    pub(super) fn collect_changes(&mut self, store: &Store) {
        let changed = |entry: &Entry| match entry.state.view() {
            Some(view) if entry.state.pending() == Pending::No => store.changes.seen_by(entry.block, view),
            _ => Mask::NONE,
        };
        self.table.update_all(changed, |state| state.request(Pending::Changed));
    }

    /// Moves objects from the table to their groups, if the baselines there are no older than `oldest`.
    pub(super) fn promote(&mut self, at: BlockMask, view: View, oldest: Tick, rates: &UpdateRates) {
        let settled = self.settled;
        rates.split(at.block, at.objects, |own_period, objects| {
            let group = self.group(GroupKey { view, own_period });
            if group.baselines(at.block, settled).older >= oldest {
                group.add(at.with(objects));
                self.table.update(at.with(objects), |_, _| None);
            }
        });
    }

    /// Keeps the acknowledged version of an object for its return to view. Fails if the store has forgotten that version.
    pub(super) fn take_snapshot(&mut self, slot: Slot, store: &Store) -> bool {
        match self.state_of(slot).baseline() {
            Some(Baseline::Acked(pair)) if store.tick().since(pair.newer) <= MAX_BASELINE_AGE => {
                let snapshot = store.at(slot).and_then(|object| object.snapshot(pair.newer));
                snapshot.map(|snapshot| self.indexes.snapshots.insert(snapshot, pair.newer, pair.view)).is_some()
            }
            baseline => baseline == Some(Baseline::Snapshot),
        }
    }

    /// Frees what is empty.
    #[inline]
    pub(super) fn compact(&mut self) {
        self.table.compact();
        if self.groups.len() > MAX_IDLE_GROUPS {
            // A demoted object that is still in step relies on its group to remember a loss.
            self.groups.retain(|group| !group.is_empty() || group.has_losses());
        }
    }

    /// Panics unless each object is stored once, in a valid state, and the indexes agree with the states.
    pub(super) fn check_invariants(&self) {
        self.groups.iter().for_each(|group| group.check_invariants(self.settled));
        self.table.iter().for_each(|entry| entry.state.check_invariants());
        assert!(self.table.iter().is_sorted_by_key(|entry| entry.block));

        let stored = || {
            let in_table = self.table.iter().map(|entry| (entry.block, entry.objects));
            in_table.chain(self.groups.iter().flat_map(BaselineGroup::iter)).chain(self.indexes.cached.iter())
        };
        assert!(stored().all(|(block, objects)| (objects - self.known(block)).is_empty()));
        // With the check above, equal sums of the masks show that no object is stored twice or left out.
        let sum = |(bits, count): (u128, usize), (_, objects): (Block, Mask)| {
            (bits + u128::from(objects.0), count + objects.len())
        };
        assert_eq!(stored().fold((0, 0), sum), self.indexes.known.iter().fold((0, 0), sum));

        let cached: usize = self.indexes.cached.iter().map(|(_, objects)| objects.len()).sum();
        let count = |holds: fn(&ObjectState) -> bool| {
            cached
                + self.table.iter().filter(|entry| holds(&entry.state)).map(|entry| entry.objects.len()).sum::<usize>()
        };
        let expected = (count(ObjectState::needs_snapshot), count(ObjectState::is_in_cache));
        assert_eq!(self.indexes.snapshots.counts(), expected);
    }
}
