//! The levels at which an edge's client sees objects. The origin needs them to [rewind](crate::Server::rewind) for it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Level;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::replicate::state::StateSender;

/// The objects of one block that a client sees outside the foreground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct BlockLevels {
    midground: Mask,
    background: Mask,
}

/// Has an entry only for the blocks with an object outside the foreground.
#[derive(Debug, Default)]
pub(super) struct ClientLevels(FxHashMap<Block, BlockLevels>);

impl ClientLevels {
    pub(super) fn of(sender: &StateSender, blocks: impl Iterator<Item = Block>) -> Self {
        let mut levels = Self::default();
        for block in blocks {
            let [midground, background] = [Level::Midground, Level::Background].map(|at| sender.at_level(block, at));
            levels.set(block, BlockLevels { midground, background });
        }
        levels
    }

    pub(super) fn set(&mut self, block: Block, levels: BlockLevels) {
        if levels != BlockLevels::default() {
            self.0.insert(block, levels);
        } else if !self.0.is_empty() {
            self.0.remove(&block);
        }
    }

    /// What must be [set](Self::set) in `old` to make it equal to this.
    pub(super) fn changes_since(&self, old: &Self) -> Vec<(Block, BlockLevels)> {
        let gone = old.0.keys().filter(|block| !self.0.contains_key(block));
        let changed = self.0.iter().filter(|&(block, levels)| old.0.get(block) != Some(levels));
        let changed = changed.map(|(&block, &levels)| (block, levels));
        changed.chain(gone.map(|&block| (block, BlockLevels::default()))).collect()
    }

    pub(super) fn level_of(&self, slot: Slot) -> Level {
        match self.0.get(&slot.block()) {
            Some(levels) if levels.midground.intersects(slot.mask()) => Level::Midground,
            Some(levels) if levels.background.intersects(slot.mask()) => Level::Background,
            _ => Level::Foreground,
        }
    }
}
