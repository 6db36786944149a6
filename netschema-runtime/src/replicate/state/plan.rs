//! Works out what a peer is due in a tick.

use super::codes::Encoder;
use super::cruise::{Bulletin, Convoy};
use super::ledger::Ledger;
use super::run::Terms;
use super::sender::{Due, StateSender};
use super::turn::Pace;
use crate::Tick;
use crate::base::mask::Mask;
use crate::world::store::Store;

/// What could be sent to one peer in this tick, by ascending block.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The objects in its ledgers.
    pub due: Vec<Due>,
    /// The cruising ones, by level.
    pub convoys: [Convoy; 3],
}

impl Plan {
    fn lists(&self) -> impl Iterator<Item = &Vec<Due>> {
        self.convoys.iter().flat_map(|convoy| [&convoy.steady, &convoy.shifting]).chain([&self.due])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lists().all(Vec::is_empty)
    }

    pub(crate) fn len(&self) -> usize {
        self.lists().flatten().map(|due| due.objects.len()).sum()
    }
}

impl StateSender {
    /// Takes note of the store's changes in this tick.
    #[inline]
    pub(crate) fn collect(&mut self, store: &Store, bulletin: &Bulletin) {
        for (block, objects) in bulletin.recalled() {
            self.land(block, objects);
            if self.involved(block).intersects(objects) {
                self.wake(block).late |= objects;
            }
        }
        for block in self.peopled.shared_with(store.changes.blocks()) {
            let (Some(ledger), changes) = (self.ledgers.get_mut(block.0), store.changes.in_block(block)) else {
                continue;
            };
            let mut changed = ledger.members & changes.public;
            if ledger.members.intersects(changes.all() - changes.public) {
                ledger
                    .cohorts
                    .iter()
                    .for_each(|cohort| changed |= cohort.members & changes.seen_by(cohort.terms.view()));
            }
            if !changed.is_empty() {
                // Changes that this peer does not see may have pushed the ticks that it acknowledged out of the history.
                let last = Tick(store.tick().0 - 1);
                ledger.catch_up(if store.remembers(block, self.acknowledged[0]) {
                    self.acknowledged
                } else {
                    [last; 2]
                });
                ledger.pending |= changed;
                self.busy.insert(block);
            }
        }
        let mut dead = 0;
        for block in store.with_dead().iter() {
            if self.involved(block).intersects(store.dead_in(block)) {
                self.land(block, store.dead_in(block));
                dead += (self.wake(block).sent & store.dead_in(block)).len();
            }
        }
        self.arrears.note(dead);
    }

    /// Lists what could be sent in this tick, and tells `encoder` which history is still needed.
    pub(crate) fn plan(
        &mut self,
        store: &Store,
        bulletin: &Bulletin,
        pace: &mut impl Pace,
        encoder: &mut Encoder,
        plan: &mut Plan,
    ) {
        plan.due.clear();
        self.settle_departures(store);
        let (tick, first_in_flight) = (store.tick(), self.flown.first().unwrap_or(store.tick()));
        self.cruise.advance(first_in_flight);
        for bulk in &self.bulks {
            bulk.slots().for_each(|slot| encoder.horizons.note(slot.block(), bulk.tick));
        }
        let ledger_count = self.ledgers.len();
        self.busy.retain(|block| {
            let Some(ledger) = self.ledgers.get_mut(block.0) else { return false };
            ledger.return_exceptions(&mut self.spares, ledger_count);
            // A tight budget sends in every few ticks only, and a block's turns could all fall between those.
            let overdue = if self.is_passed_over { ledger.late } else { Mask::NONE };
            let irregular = pace.irregular(block) | store.links.in_block(block);
            ledger.board(irregular, tick, |objects, terms| {
                // Landing forgets the turns in flight, and so leaves older baselines that few peers share. For many
                // neighbours, those codes would cost more after one loss than their ledger ever does.
                let is_risky = objects.has_stretch() && bulletin.has_turn_between(terms, tick);
                if is_risky { Mask::NONE } else { self.cruise.board(block, objects, terms, bulletin) }
            });
            if !ledger.is_busy() {
                ledger.resting = Mask::NONE;
                if ledger.members.is_empty() {
                    self.peopled.remove(block);
                }
                return false;
            }
            let (mut turn, horizon) = ledger.survey(pace.turns(block), first_in_flight);
            encoder.horizons.note(block, horizon);
            turn |= overdue;
            ledger.late = ledger.pending & turn;
            let exceptions = ledger.exceptions();
            if self.arrears.are_overdue() {
                turn &= ledger.sent | exceptions.held;
            }
            let objects = ledger.unsent() & (turn | exceptions.ending());
            ledger.resting = ledger.members - ledger.pending - exceptions.blocked();
            if !objects.is_empty() {
                plan.due.push(Due { block, objects });
            }
            true
        });
        self.is_passed_over = !plan.due.is_empty();
        self.cruise.list(bulletin, tick, &mut plan.convoys);
        if let Some(horizon) = self.cruise.horizon() {
            encoder.horizons.note_everywhere(horizon);
        }
    }
}

impl Ledger {
    /// Hands over the members that `cruise` takes, among those that keep to their level's turns.
    #[inline]
    fn board(&mut self, irregular: Mask, tick: Tick, mut cruise: impl FnMut(Mask, Terms) -> Mask) {
        if !std::mem::take(&mut self.late).is_empty() {
            self.punctual_from = tick;
        }
        let (mut able, mut boarded) = (self.pending - irregular, Mask::NONE);
        if self.has_exceptions() {
            able -= self.exceptions().any();
        }
        for cohort in self.cohorts.iter().filter(|cohort| cohort.members.intersects(able)) {
            if cohort.terms.base().is_some_and(|base| base.newer >= self.punctual_from) {
                boarded |= cruise(cohort.members & able, cohort.terms.unpack());
            }
        }
        if !boarded.is_empty() {
            self.remove(boarded);
        }
    }

    /// The members whose turn it is, and the oldest tick that may yet be named as a baseline.
    #[inline]
    fn survey(&self, turns: [Mask; 3], first_in_flight: Tick) -> (Mask, Tick) {
        let exceptions = self.exceptions();
        let (mut turn, mut horizon) = (exceptions.urgent, first_in_flight);
        let unsettled = if self.in_flight > 0 { Mask::ALL } else { self.pending | exceptions.dying };
        for cohort in &self.cohorts {
            let Some(base) = cohort.terms.base() else {
                turn |= cohort.members;
                continue;
            };
            turn |= cohort.members & turns[cohort.terms.view().level as usize];
            if (cohort.members - exceptions.pinned).intersects(unsettled) {
                horizon = horizon.min(base.older);
            }
        }
        (turn, horizon)
    }
}
