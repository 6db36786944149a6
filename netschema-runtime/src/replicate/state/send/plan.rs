//! What one client could be sent in this tick.

use super::acks::AckState;
use super::block_mask::BlockMask;
use super::dirty::{DirtySets, DueLists};
use super::group::BaselineGroup;
use super::history::HistoryNeeds;
use super::in_flight::Content;
use super::lifecycle::{Baseline, Due, Lifecycle};
use super::runs::Runs;
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::replicate::state::format::{EncodingKey, RunHeader};
use crate::replicate::state::rates::UpdateRates;
use crate::world::store::Store;

/// What the senders of all clients read in one tick. None of it changes while they do.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub store: &'a Store,
    pub dirty: &'a DirtySets,
    pub rates: &'a UpdateRates,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The due members of baseline groups, which are already sorted into runs.
    pub grouped: Runs,
    /// The due objects in the state table.
    pub individual: Vec<BlockMask>,
    /// The objects that have left the view, and are held by calls.
    pub hidden_targets: Vec<Slot>,
    due_lists: DueLists,
    members: Vec<BlockMask>,
}

impl Plan {
    pub(super) fn clear(&mut self) {
        self.grouped.clear();
        self.individual.clear();
        self.hidden_targets.clear();
    }

    pub(super) fn finish_tick(&mut self) {
        self.due_lists.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.individual.is_empty() && self.grouped.as_slice().is_empty()
    }

    pub(super) fn len(&self) -> usize {
        let grouped = self.grouped.as_slice().iter().map(|run| BlockMask::count(&run.objects));
        BlockMask::count(&self.individual) + grouped.sum::<usize>()
    }

    /// Adds the due objects of the state table.
    ///
    /// Those in `overdue` do not wait for their turn. New objects are added only if they are among the `admitted`.
    #[inline]
    pub(super) fn add_table(
        &mut self,
        acks: &AckState,
        overdue: &[BlockMask],
        admitted: impl Fn(Block) -> Mask,
        Source { store, rates, .. }: Source<'_>,
        needs: &mut HistoryNeeds,
    ) {
        for entry in acks.table().iter() {
            let (block, objects) = (entry.block, entry.objects);
            needs.keep_dead(entry.with(objects & store.dead_in(block)));
            if let Some(Baseline::Acked(pair)) = entry.state.baseline() {
                needs.keep_in_block(block, pair.oldest_kept());
            }
            let due = match entry.state.due() {
                Due::Never => continue,
                Due::Now if entry.state.lifecycle() == Lifecycle::Unsent => admitted(block),
                Due::Now => objects,
                Due::AtTurn(view) => {
                    rates.with_turn(block, objects, view.level, store.tick()) | BlockMask::find(overdue, block)
                }
            };
            entry.with(objects & due).append_to(&mut self.individual);
        }
    }

    /// Adds the members of a group that have changed, and whose turn it is.
    #[inline]
    pub(super) fn add_group(
        &mut self,
        group: &mut BaselineGroup,
        settled: Tick,
        Source { store, dirty, .. }: Source<'_>,
        needs: &mut HistoryNeeds,
    ) {
        group.fit_span(settled, store.tick());
        group.expire_losses(settled, |block, tick| needs.keep_in_block(block, tick));
        if group.is_empty() {
            return;
        }
        needs.keep_for_period(group.period(), group.oldest_baseline(settled));
        let (view, now, content) =
            (group.key().view, store.tick(), Content::GroupUpdate { key: group.key(), is_listed: false });
        let header = |base| RunHeader::new(Some(EncodingKey { view, base }.within_reach(now)), None);
        let (dirty, due) = (self.due_lists.get(group.period(), view, dirty, now), &mut self.members);

        due.clear();
        group.list_joining(dirty, settled, now, due);
        if !due.is_empty() {
            std::mem::swap(self.grouped.objects_under(header(None), content), due);
        }

        group.list_members(dirty, due);
        for stretch in due.chunk_by(|a, b| {
            !group.has_losses() || group.baselines(a.block, settled) == group.baselines(b.block, settled)
        }) {
            let run = self.grouped.objects_under(header(Some(group.baselines(stretch[0].block, settled))), content);
            let is_sorted = run.last().is_none_or(|last| last.block < stretch[0].block);
            run.extend_from_slice(stretch);
            // Members whose baselines are too old are sent whole, in one run with the joining objects.
            if !is_sorted {
                BlockMask::normalize(run);
            }
        }
    }
}
