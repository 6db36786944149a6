//! What the clients still need the store to keep, gathered anew in each tick.

use smallvec::SmallVec;

use super::block_mask::BlockMask;
use crate::Tick;
use crate::base::mask::{Block, Marks, Mask};
use crate::replicate::state::rates::{Period, UpdateRates};

const NOT_NEEDED: Tick = Tick(u64::MAX);

#[derive(Debug, Default)]
pub(super) struct HistoryNeeds {
    /// The oldest tick that a baseline may name in each block.
    by_block: Vec<Tick>,
    /// The blocks for which that is not [`NOT_NEEDED`].
    blocks: Vec<Block>,
    /// The same for all objects that can have a period. Baseline groups report this way, because finding the blocks of
    /// their members would cost the work for each block that groups save.
    by_period: SmallVec<[(Period, Tick); 4]>,
    /// The destroyed objects that some client has yet to hear of.
    dead: Marks,
}

impl HistoryNeeds {
    #[inline]
    pub(super) fn keep_in_block(&mut self, block: Block, tick: Tick) {
        if block.index() >= self.by_block.len() {
            self.by_block.resize(block.index() + 1, NOT_NEEDED);
        }
        let oldest = &mut self.by_block[block.index()];
        if *oldest == NOT_NEEDED {
            self.blocks.push(block);
        }
        *oldest = tick.min(*oldest);
    }

    #[inline]
    pub(super) fn keep_for_period(&mut self, period: Period, tick: Tick) {
        match self.by_period.iter_mut().find(|(known, _)| *known == period) {
            Some((_, oldest)) => *oldest = tick.min(*oldest),
            None => self.by_period.push((period, tick)),
        }
    }

    #[inline]
    pub(super) fn keep_dead(&mut self, BlockMask { block, objects }: BlockMask) {
        self.dead.insert_all(block, objects);
    }

    /// The oldest tick that any baseline in a block may name.
    pub(super) fn oldest_in(&self, block: Block, rates: &UpdateRates) -> Option<Tick> {
        let by_period = self.by_period.iter().filter(|(period, _)| !rates.with_period(block, *period).is_empty());
        let own = self.by_block.get(block.index()).copied().filter(|&tick| tick != NOT_NEEDED);
        by_period.map(|&(_, tick)| tick).chain(own).min()
    }

    pub(super) fn dead_in(&self, block: Block) -> Mask {
        self.dead.in_block(block)
    }

    /// Adds the needs that another thread has gathered.
    pub(super) fn merge(&mut self, other: &Self) {
        other.blocks.iter().for_each(|&block| self.keep_in_block(block, other.by_block[block.index()]));
        other.by_period.iter().for_each(|&(period, tick)| self.keep_for_period(period, tick));
        other.dead.iter().for_each(|(block, objects)| self.dead.insert_all(block, objects));
    }

    pub(super) fn clear(&mut self) {
        self.blocks.drain(..).for_each(|block| self.by_block[block.index()] = NOT_NEEDED);
        self.by_period.clear();
        self.dead.clear();
    }
}
