//! What is new at each level, worked out once for all the peers' cruising objects.

use netschema_layout::Level;

use super::Cruise;
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Marks, Mask, SlotSet};
use crate::replicate::state::run::Terms;
use crate::replicate::state::sender::Due;
use crate::replicate::state::turn::{Period, is_turn};
use crate::value::view::{LEVELS, View};
use crate::world::store::Store;

#[derive(Debug, Default)]
struct Column {
    /// The objects that have changed for a bystander since their last turn.
    news: SlotSet,
    with_news: BlockSet,
    /// Those whose turn it is, by ascending block.
    due: Vec<Due>,
}

#[derive(Debug)]
pub(crate) struct Bulletin {
    periods: [Period; 3],
    /// How many levels are in use.
    levels: usize,
    columns: [Column; 3],
    /// The objects that may no longer cruise, as of this tick.
    recalled: Marks,
}

impl Bulletin {
    /// Without `periods` there are no levels, and everything is in the foreground.
    pub(crate) fn new(periods: Option<[Period; 3]>) -> Self {
        Self {
            periods: periods.unwrap_or([Period::MIN; 3]),
            levels: periods.map_or(1, |periods| periods.len()),
            columns: Default::default(),
            recalled: Marks::default(),
        }
    }

    pub(in crate::replicate::state) fn cruise(&self) -> Cruise {
        Cruise::new(self.periods)
    }

    #[inline]
    pub(in crate::replicate::state) fn recalled(&self) -> impl Iterator<Item = (Block, Mask)> {
        self.recalled.iter()
    }

    /// Whether objects on these terms have had a turn after their baseline and before `tick`.
    #[inline]
    pub(in crate::replicate::state) fn has_turn_between(&self, Terms { view, base }: Terms, tick: Tick) -> bool {
        base.is_some_and(|base| tick.since(base.newer) > self.periods[view.level as usize].get().into())
    }

    /// Notes that an object's own rate has changed.
    pub(crate) fn recall(&mut self, slot: Slot) {
        self.recalled.insert(slot);
    }

    /// Takes in the store's changes in this tick.
    pub(crate) fn compile(&mut self, store: &mut Store) {
        store.links.drain_new(|block, objects| self.recalled.insert_all(block, objects));
        for ((column, level), period) in self.columns[..self.levels].iter_mut().zip(LEVELS).zip(self.periods) {
            let Column { news, with_news, due } = column;
            for (block, changes) in store.changes.iter() {
                *news.in_block_mut(block) |= changes.seen_by(View::bystander(level));
                with_news.insert(block);
            }
            let turns = with_news.iter().filter(|&block| is_turn(block, period, store.tick()));
            due.extend(turns.map(|block| Due { block, objects: news.in_block(block) }));
        }
    }

    /// Forgets what has had its turn.
    pub(crate) fn finish_tick(&mut self) {
        self.recalled.clear();
        for Column { news, with_news, due } in &mut self.columns {
            for Due { block, .. } in due.drain(..) {
                news.remove(block, Mask::ALL);
                with_news.remove(block);
            }
        }
    }

    /// The objects of a block that will be due at their next turn.
    #[inline]
    pub(super) fn news(&self, level: Level, block: Block) -> Mask {
        self.columns[level as usize].news.in_block(block)
    }

    pub(super) fn with_news(&self, level: Level) -> impl Iterator<Item = Block> {
        self.columns[level as usize].with_news.iter()
    }

    #[inline]
    pub(super) fn due(&self, level: Level) -> &[Due] {
        &self.columns[level as usize].due
    }
}
