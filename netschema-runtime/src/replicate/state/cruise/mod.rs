//! Objects in steady motion, for which a sender keeps one bit each and does no bookkeeping.
//!
//! An object cruises while the peer is its bystander, and has been sent each change in its level's next turn, with none
//! lost. Its baselines are then the last two turns of which no packet is in flight. So a level needs one header, and an
//! acknowledgement moves all baselines at once. Whatever else happens to the object first *lands* it in its ledger, from
//! which it *boards* again when its terms there are those of the cruise.
//!
//! A small object that only changes level does not land. It *shifts*: it is sent whole in the new level's turns until
//! the peer has two of them, which costs fewer bits than a header of its own for each would.

mod bulletin;
mod lane;
mod sending;

use netschema_layout::Level;

pub(crate) use bulletin::Bulletin;
use lane::Lane;
pub(super) use sending::Legs;

use super::run::Terms;
use super::sender::Due;
use super::turn::Period;
use crate::Tick;
use crate::base::mask::{Block, Mask};
use crate::value::view::{LEVELS, View};

/// The objects of one level that are due in a tick, by ascending block.
#[derive(Debug, Default)]
pub(crate) struct Convoy {
    pub steady: Vec<Due>,
    pub shifting: Vec<Due>,
}

#[derive(Debug)]
pub(super) struct Cruise {
    lanes: [Lane; 3],
    /// No packet up to this tick is in flight.
    frontier: Tick,
}

impl Cruise {
    fn new(periods: [Period; 3]) -> Self {
        Self { lanes: LEVELS.map(|level| Lane::new(level, periods[level as usize])), frontier: Tick(0) }
    }

    /// How many objects wait for their turn.
    pub(super) fn unsent_count(&self, bulletin: &Bulletin) -> usize {
        self.lanes.iter().map(|lane| lane.unsent_count(bulletin)).sum()
    }

    pub(super) fn at_level(&self, block: Block, level: crate::Level) -> Mask {
        self.lanes[level as usize].in_block(block)
    }

    pub(super) fn view_of(&self, block: Block, object: Mask) -> Option<View> {
        self.lanes.iter().find(|lane| lane.in_block(block).intersects(object)).map(|lane| View::bystander(lane.level))
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.lanes.iter().for_each(Lane::prefetch);
    }

    /// Notes that nothing before `tick` is in flight.
    #[inline]
    pub(super) fn advance(&mut self, tick: Tick) {
        self.frontier = self.frontier.max(Tick(tick.since(Tick(1))));
    }

    /// The oldest tick that a baseline may name. It is kept in every block, since telling which need it is the work for
    /// each block that cruising saves.
    #[inline]
    pub(super) fn horizon(&self) -> Option<Tick> {
        let longest = self.lanes.iter().filter(|lane| !lane.is_empty()).map(Lane::two_turns).max()?;
        Some(Tick(self.frontier.0.saturating_sub(longest)))
    }

    /// Takes on those of `objects` that are changing, if `terms` are its own, and returns them. They must have missed no
    /// turn since their baseline.
    #[inline]
    pub(super) fn board(&mut self, block: Block, objects: Mask, terms: Terms, bulletin: &Bulletin) -> Mask {
        let lane = &mut self.lanes[terms.view.level as usize];
        let objects = objects & bulletin.news(lane.level, block);
        if objects.is_empty() || !lane.is_open() || terms != lane.terms(block, self.frontier) {
            return Mask::NONE;
        }
        lane.add(block, objects);
        objects
    }

    /// Moves those of `objects` that cruise and are `slight` to `level`. Returns all of `objects` that are there now.
    #[inline]
    pub(super) fn shift(&mut self, block: Block, objects: Mask, slight: Mask, level: Level, tick: Tick) -> Mask {
        let mut moved = Mask::NONE;
        if self.lanes[level as usize].is_open() {
            for lane in self.lanes.iter_mut().filter(|lane| lane.level != level) {
                let (steady, shifting) = lane.take(block, objects & slight);
                moved |= steady | shifting;
            }
        }
        let lane = &mut self.lanes[level as usize];
        lane.shift_in(block, moved, tick);
        if moved == objects { moved } else { objects & lane.in_block(block) }
    }

    /// Gives up those of `objects` that cruise, and tells `landed` the terms of each.
    #[inline]
    pub(super) fn take(&mut self, block: Block, objects: Mask, mut landed: impl FnMut(Mask, Terms)) {
        for lane in &mut self.lanes {
            let (steady, shifting) = lane.take(block, objects);
            if !steady.is_empty() {
                landed(steady, lane.terms(block, self.frontier));
            }
            if !shifting.is_empty() {
                landed(shifting, lane.whole_terms());
            }
        }
    }

    /// Lists the objects that are due in `tick`.
    #[inline]
    pub(super) fn list(&mut self, bulletin: &Bulletin, tick: Tick, convoys: &mut [Convoy; 3]) {
        for (lane, convoy) in self.lanes.iter_mut().zip(convoys) {
            lane.list_shifting(self.frontier, tick, &mut convoy.shifting);
            lane.list_steady(bulletin, &mut convoy.steady);
        }
    }
}
