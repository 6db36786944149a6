//! Objects that share their baselines, and so cost a client one bit each.
//!
//! An object that is in step (see [`ObjectState`]) has been sent every change by its next turn. The client therefore has
//! it as of each turn whose packets were acknowledged, whether or not the object was in them. Its baselines are two recent
//! such turns, and these follow from the newest tick with nothing in flight, which is called `settled` here. An
//! acknowledgement thus changes nothing in a group, and a loss changes only the blocks that were in the packet.

use std::ops::Range;

use super::block_mask::BlockMask;
use super::lifecycle::ObjectState;
use crate::Tick;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::base::prefetch::prefetch;
use crate::replicate::state::format::{BaselinePair, MAX_SPAN};
use crate::replicate::state::rates::{Period, last_turn, next_turn};
use crate::value::view::View;

/// What the members of a group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct GroupKey {
    pub view: View,
    /// The period that the objects have apart from their level's.
    pub own_period: Period,
}

/// Small objects that have come from another level. They are sent whole until the group's baselines are valid for them.
/// That takes fewer bits than baselines of their own would, each of which needs a run header.
#[derive(Clone, Copy, Debug)]
struct Joining {
    block: Block,
    /// The remainder of the block's turns when divided by the period.
    phase: u32,
    objects: Mask,
    /// Their first turn in this group, in which they are sent even if they have not changed.
    first_turn: Tick,
}

/// The newest turn of a block that was lost, and so is no baseline.
#[derive(Clone, Copy, Debug)]
struct Loss {
    block: Block,
    turn: Tick,
    /// Which of the turns up to that one were lost, with the newest in the lowest bit.
    recent: u8,
    /// The block's baselines before that turn.
    newer: Tick,
    older: Tick,
}

#[derive(Debug)]
pub(super) struct BaselineGroup {
    key: GroupKey,
    period: Period,
    /// The ticks between the two baselines.
    span: u64,
    /// No baseline is older than this, even after the span has grown. A new member may lack the turns before it.
    floor: Tick,
    members: SlotSet,
    member_count: usize,
    /// Covers the blocks that have members, so that a group of a few objects does not look at every changed block.
    extent: Range<Block>,
    /// Sorted by phase and then by block, so that a tick looks only at those whose turn it is. They are not in `members`.
    joining: Vec<Joining>,
    /// Sorted by block, with one item for each block at most.
    losses: Vec<Loss>,
}

impl BaselineGroup {
    pub(super) fn new(key: GroupKey, period: Period) -> Self {
        let (members, extent) = (SlotSet::default(), Block(0)..Block(0));
        let (span, floor) = (period.get().into(), Tick(0));
        Self { key, period, span, floor, members, member_count: 0, extent, joining: Vec::new(), losses: Vec::new() }
    }

    pub(super) fn key(&self) -> GroupKey {
        self.key
    }

    pub(super) fn period(&self) -> Period {
        self.period
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.member_count == 0 && self.joining.is_empty()
    }

    /// Whether some block's baselines differ from those of the other blocks that share its turn.
    #[inline]
    pub(super) fn has_losses(&self) -> bool {
        !self.losses.is_empty()
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        if !self.is_empty() {
            self.members.prefetch();
            prefetch(&self.joining[..]);
        }
    }

    #[inline]
    fn joining_range(&self, block: Block) -> Range<usize> {
        if self.joining.is_empty() {
            return 0..0;
        }
        let key = (self.phase_of(block), block);
        let start = self.joining.partition_point(|joining| (joining.phase, joining.block) < key);
        start..start + self.joining[start..].iter().take_while(|joining| joining.block == block).count()
    }

    /// The group's objects in a block, with those that are still joining.
    #[inline]
    pub(super) fn in_block(&self, block: Block) -> Mask {
        let joining = self.joining[self.joining_range(block)].iter();
        joining.fold(self.members.in_block(block), |all, joining| all | joining.objects)
    }

    /// The group's objects in a block that have baselines.
    #[inline]
    pub(super) fn members_in(&self, block: Block) -> Mask {
        self.members.in_block(block)
    }

    /// The baselines of a block's members.
    #[inline]
    pub(super) fn baselines(&self, block: Block, settled: Tick) -> BaselinePair {
        let turn = last_turn(block, self.period, settled).unwrap_or_default();
        let (period, view) = (u64::from(self.period.get()), self.key.view);
        let mut older = Tick(turn.0.saturating_sub(self.span)).max(self.floor);
        if let Ok(index) = self.losses.binary_search_by_key(&block, |loss| loss.block) {
            let loss = self.losses[index];
            if loss.turn >= turn {
                return BaselinePair { newer: loss.newer, older: loss.older, view };
            }
            while older <= loss.turn && loss.recent >> (loss.turn.since(older) / period) & 1 == 1 {
                older.0 += period;
            }
            if older == turn {
                older = loss.newer;
            }
        }
        BaselinePair { newer: turn, older, view }
    }

    /// Chooses the span for the age that the newer baseline has in `now`.
    ///
    /// A velocity from two adjacent ticks is off by up to one quantization step, and the prediction multiplies that by the
    /// age. A wider span divides the error, but follows a curve less closely, and more than two
    /// ticks measured no better. Slower groups have a wide span as it is.
    #[inline]
    pub(super) fn fit_span(&mut self, settled: Tick, now: Tick) {
        if self.period == Period::MIN {
            self.floor = self.floor.max(Tick(settled.0.saturating_sub(self.span)));
            self.span = now.since(settled).clamp(1, MAX_SPAN);
        }
    }

    /// The state of those of `objects` that are in the group, in up to two parts.
    #[inline]
    pub(super) fn states(&self, at: BlockMask, settled: Tick, mut found: impl FnMut(Mask, ObjectState)) {
        let members = self.members.in_block(at.block) & at.objects;
        if !members.is_empty() {
            found(members, ObjectState::of_member(self.key.view, Some(self.baselines(at.block, settled))));
        }
        if members != at.objects && !self.joining.is_empty() {
            let joining = (self.in_block(at.block) & at.objects) - members;
            if !joining.is_empty() {
                found(joining, ObjectState::of_member(self.key.view, None));
            }
        }
    }

    /// Adds objects for which the group's baselines are valid.
    #[inline]
    pub(super) fn add(&mut self, BlockMask { block, objects }: BlockMask) {
        let Range { start, end } = if self.member_count == 0 { block..block } else { self.extent.clone() };
        self.extent = start.min(block)..end.max(Block(block.0 + 1));
        *self.members.in_block_mut(block) |= objects;
        self.member_count += objects.len();
    }

    /// Adds objects that the client has, but not in this group's view or not as of its turns.
    #[inline]
    pub(super) fn add_joining(&mut self, BlockMask { block, objects }: BlockMask, now: Tick) {
        let first_turn = next_turn(block, self.period, now);
        let phase = self.phase_of(block);
        let index = self.joining.partition_point(|other| (other.phase, other.block) <= (phase, block));
        self.joining.insert(index, Joining { block, phase, objects, first_turn });
    }

    #[inline]
    fn phase_of(&self, block: Block) -> u32 {
        match block.0 % self.period {
            0 => 0,
            remainder => self.period.get() - remainder,
        }
    }

    /// Removes those of `objects` that are in the group, and returns them.
    #[inline]
    pub(super) fn remove(&mut self, BlockMask { block, objects }: BlockMask) -> Mask {
        let mut removed = self.members.in_block(block) & objects;
        self.members.remove(block, removed);
        self.member_count -= removed.len();
        if removed != objects && !self.joining.is_empty() {
            let range = self.joining_range(block);
            for joining in &mut self.joining[range] {
                removed |= joining.objects & objects;
                joining.objects -= objects;
            }
        }
        removed
    }

    /// Notes that a packet with objects of `block` was lost in `turn`, which is the oldest tick in flight.
    pub(super) fn on_lost(&mut self, block: Block, turn: Tick) {
        let BaselinePair { newer, older, .. } = self.baselines(block, Tick(turn.0 - 1));
        let loss = Loss { block, turn, recent: 1, newer, older };
        match self.losses.binary_search_by_key(&block, |loss| loss.block) {
            Ok(index) => {
                let known = &mut self.losses[index];
                let turns = u32::try_from(turn.since(known.turn) / u64::from(self.period.get())).unwrap_or(u32::MAX);
                *known = Loss { recent: known.recent.unbounded_shl(turns) | 1, ..loss };
            }
            Err(index) => self.losses.insert(index, loss),
        }
    }

    /// Forgets the losses that no baseline can reach any more, and reports the oldest baseline of each other block.
    #[inline]
    pub(super) fn expire_losses(&mut self, settled: Tick, mut needs: impl FnMut(Block, Tick)) {
        let reach = u64::from(self.period.get()) + self.span.max(MAX_SPAN);
        self.losses.retain(|loss| settled.since(loss.turn) < reach);
        self.losses.iter().for_each(|loss| needs(loss.block, loss.older));
    }

    /// The oldest baseline of any block without a loss.
    #[inline]
    pub(super) fn oldest_baseline(&self, settled: Tick) -> Tick {
        Tick((settled.0 + 1).saturating_sub(u64::from(self.period.get()) + self.span))
    }

    /// Lists the joining objects that are due in `now`, after making members of those whose baselines are valid by now.
    /// `dirty` has the changed objects whose turn it is.
    #[inline]
    pub(super) fn list_joining(&mut self, dirty: &[BlockMask], settled: Tick, now: Tick, due: &mut Vec<BlockMask>) {
        if self.joining.is_empty() {
            return;
        }
        let (mut all, phase) = (std::mem::take(&mut self.joining), (now.0 % u64::from(self.period.get())) as u32);
        let [start, end] = [phase, phase + 1].map(|phase| all.partition_point(|joining| joining.phase < phase));
        let (mut dirty, latest) = (dirty.iter().peekable(), Tick(settled.0.saturating_sub(self.period.get().into())));
        let is_done = |&mut Joining { block, objects, first_turn, .. }: &mut Joining| {
            if objects.is_empty() {
                return true;
            }
            if first_turn <= latest && first_turn <= self.baselines(block, settled).older {
                self.add(BlockMask { block, objects });
                return true;
            }
            while dirty.next_if(|item| item.block < block).is_some() {}
            let changed = dirty.peek().filter(|item| item.block == block).map_or(Mask::NONE, |item| item.objects);
            BlockMask { block, objects: if first_turn == now { objects } else { objects & changed } }.append_to(due);
            false
        };
        all.extract_if(start..end, is_done).for_each(drop);
        self.joining = all;
    }

    /// Replaces `due` with the members that are in `dirty`.
    #[inline]
    pub(super) fn list_members(&self, dirty: &[BlockMask], due: &mut Vec<BlockMask>) {
        let extent = if self.member_count == 0 { Block(0)..Block(0) } else { self.extent.clone() };
        let [start, end] = [extent.start, extent.end].map(|edge| dirty.partition_point(|item| item.block < edge));
        due.resize(end - start, BlockMask { block: Block(0), objects: Mask::NONE });
        // The processor cannot predict in which blocks a client has members, so this loop does not branch on that.
        let (items, mut len) = (due.as_mut_slice(), 0);
        for &BlockMask { block, objects } in &dirty[start..end] {
            let objects = objects & self.members.in_block(block);
            items[len] = BlockMask { block, objects };
            len += usize::from(!objects.is_empty());
        }
        due.truncate(len);
    }

    /// How many joining objects have not had their first turn before `now`, leaving out those that are `dirty`.
    pub(super) fn unsent_joining(&self, now: Tick, dirty: impl Fn(Block) -> Mask) -> usize {
        let waiting = self.joining.iter().filter(|joining| joining.first_turn >= now);
        waiting.map(|joining| (joining.objects - dirty(joining.block)).len()).sum()
    }

    /// Every object of the group. The list is not sorted.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Block, Mask)> {
        self.members.iter().chain(self.joining.iter().map(|joining| (joining.block, joining.objects)))
    }

    pub(super) fn check_invariants(&self, settled: Tick) {
        assert_eq!(self.member_count, self.members.iter().map(|(_, objects)| objects.len()).sum::<usize>());
        assert!(self.joining.is_sorted_by_key(|joining| (joining.phase, joining.block)));
        assert!(self.losses.is_sorted_by(|a, b| a.block < b.block));
        for (block, _) in self.members.iter() {
            let BaselinePair { newer, older, .. } = self.baselines(block, settled);
            assert!(self.extent.contains(&block) && Tick(0) < older && older < newer && newer <= settled, "{self:?}");
        }
    }
}
