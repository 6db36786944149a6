//! Tracks what one peer has of a store.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bundle::Bulk;
use super::cruise::{Bulletin, Cruise, Legs};
use super::departure::{Arrears, Cache};
use super::flown::Flown;
use super::hold::{Hold, PostedCopy};
use super::lately::Lately;
use super::ledger::{Ledger, Shipment, Spares};
use super::run::{Base, Terms};
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Mask};
use crate::base::prefetch::prefetch;
use crate::base::sparse::SparseMap;
use crate::net::connection::{PacketNumber, PacketOutcome};
use crate::replicate::token::TokenSender;
use crate::value::view::View;
use crate::world::store::{Object, Store};

/// Objects of one block that are to be sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Due {
    pub block: Block,
    pub objects: Mask,
}

impl Due {
    /// Adds objects to a list whose last block is no later than theirs.
    #[inline]
    pub(super) fn append(list: &mut Vec<Self>, block: Block, objects: Mask) {
        match list.last_mut() {
            Some(last) if last.block == block => last.objects |= objects,
            _ => list.push(Self { block, objects }),
        }
    }
}

#[derive(Debug)]
pub(super) struct Record {
    pub packet: PacketNumber,
    pub block: Block,
    pub shipment: Shipment,
}

/// A baseline that the sender keeps itself, because the store's history does not go back so far.
#[derive(Debug)]
pub(super) struct Pin {
    pub snapshot: Object,
    pub base: Base,
    /// When it was first used.
    pub used_since: Option<Tick>,
}

/// The sending half of the state stream.
///
/// An object in view is either in its block's [`Ledger`] or in the [`Cruise`].
///
/// In each tick: [`show`](Self::show) and [`hide`](Self::hide), any calls' [`require`](Self::require),
/// [`collect`](Self::collect), [`plan`](Self::plan), and [`write`](Self::write) for some or all of what is due. A
/// plan's convoys must be either [written](Self::write_convoys) or [landed](Self::land_all), or their turn would count as
/// delivered.
#[derive(Debug)]
pub(crate) struct StateSender {
    pub(super) ledgers: SparseMap<Ledger>,
    /// The blocks whose ledgers may be busy.
    pub(super) busy: BlockSet,
    /// Those whose ledgers may have members.
    pub(super) peopled: BlockSet,
    pub(super) cruise: Cruise,
    pub(super) legs: Legs,
    pub(super) records: VecDeque<Record>,
    pub(super) flown: Flown,
    /// Whether something was due in the last plan, and nothing has been sent since.
    pub(super) is_passed_over: bool,
    /// The last two ticks from which a packet was acknowledged, the older first.
    pub(super) acknowledged: [Tick; 2],
    pub(super) tokens: TokenSender,
    pub(super) pins: FxHashMap<Slot, Pin>,
    pub(super) bulks: Vec<Bulk>,
    /// The objects that were sent in bundles in a tick.
    pub(super) bundled: (Tick, FxHashSet<Slot>),
    pub(super) cache: Cache,
    pub(super) lately: Lately,
    pub(super) arrears: Arrears,
    pub(super) holds: FxHashMap<Slot, Hold>,
    /// The held objects that have left the view, and whose calls may still lack their state.
    pub(super) hidden_targets: FxHashSet<Slot>,
    pub(super) posted_copies: Vec<PostedCopy>,
    pub(super) spares: Spares,
}

impl StateSender {
    /// `cache_size` is how many objects the peer keeps after they leave its view.
    pub(crate) fn new(cache_size: usize, bulletin: &Bulletin) -> Self {
        Self {
            ledgers: SparseMap::default(),
            busy: BlockSet::default(),
            peopled: BlockSet::default(),
            cruise: bulletin.cruise(),
            legs: Legs::default(),
            records: VecDeque::new(),
            flown: Flown::default(),
            is_passed_over: false,
            acknowledged: Default::default(),
            tokens: TokenSender::default(),
            pins: FxHashMap::default(),
            bulks: Vec::new(),
            bundled: Default::default(),
            cache: Cache::new(cache_size),
            lately: Lately::default(),
            arrears: Arrears::default(),
            holds: FxHashMap::default(),
            hidden_targets: FxHashSet::default(),
            posted_copies: Vec::new(),
            spares: Spares::default(),
        }
    }

    /// Whether the peer has acknowledged everything that it should have.
    pub(crate) fn is_idle(&self, bulletin: &Bulletin) -> bool {
        self.legs.is_empty()
            && self.cruise.unsent_count(bulletin) == 0
            && self.busy.iter().all(|block| self.ledgers.get(block.0).is_none_or(|ledger| !ledger.is_busy()))
    }

    /// [Prefetches](crate::base::prefetch) what nearly every tick looks at.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.flown.prefetch();
        self.records.front().inspect(|record| prefetch(*record));
        self.legs.prefetch();
        self.cruise.prefetch();
    }

    /// A ledger that is about to change.
    #[inline]
    pub(super) fn wake(&mut self, block: Block) -> &mut Ledger {
        self.busy.insert(block);
        self.peopled.insert(block);
        let ledger = self.ledgers.get_or_insert_with(block.0, Ledger::default);
        ledger.catch_up(self.acknowledged);
        ledger
    }

    /// The same for one that is about to have exceptions, so that those allocate nothing.
    fn wake_for_exceptions(&mut self, block: Block) -> &mut Ledger {
        self.ledgers.get_or_insert_with(block.0, Ledger::default).borrow_exceptions(&mut self.spares);
        self.wake(block)
    }

    /// Puts objects in view, or changes how they are seen.
    pub(crate) fn show(&mut self, block: Block, mut objects: Mask, view: View, store: &Store) {
        if view == View::bystander(view.level) {
            objects -= self.cruise.shift(block, objects, store.slight_in(block, view.level), view.level, store.tick());
        }
        if objects.is_empty() {
            return;
        }
        self.land(block, objects);
        let ledger = self.wake(block);
        let exceptions = *ledger.exceptions();
        let objects = objects - exceptions.dying;
        if objects.intersects(exceptions.leaving) {
            ledger.exceptions_mut().leaving -= objects;
        }
        let (mut changed, mut new_roles) = (Mask::NONE, Mask::NONE);
        for cohort in ledger.cohorts.iter().filter(|cohort| cohort.terms.view() != view) {
            changed |= cohort.members & objects;
            if cohort.terms.view().roles != view.roles {
                new_roles |= cohort.members & objects;
            }
        }
        if !changed.is_empty() {
            ledger.regroup(changed, |terms| terms.view = view);
            ledger.pending |= changed;
            ledger.late |= changed;
        }
        if !new_roles.is_empty() {
            ledger.exceptions_mut().urgent |= new_roles;
        }
        let new = objects - ledger.members;
        if !(new - exceptions.pinned).is_empty() {
            ledger.add(new - exceptions.pinned, Terms { view, base: None });
        }
        for slot in block.slots(new & exceptions.pinned) {
            let base = self.pins.get(&slot).map(|pin| pin.base);
            self.cache.take(slot);
            let ledger = self.wake(block);
            ledger.add(slot.mask(), Terms { view, base });
            ledger.exceptions_mut().urgent |= slot.mask();
        }
    }

    /// Takes objects out of view. They are not updated from now on, but those with calls under way do not end until the
    /// calls have run.
    #[inline]
    pub(crate) fn hide(&mut self, block: Block, objects: Mask) {
        if objects.is_empty() {
            return;
        }
        self.land(block, objects);
        if self.ledgers.get(block.0).is_some_and(|ledger| ledger.members.intersects(objects)) {
            let ledger = self.wake_for_exceptions(block);
            let leaving = (ledger.members & objects) - ledger.exceptions().dying;
            let held = (leaving - ledger.exceptions().leaving) & ledger.exceptions().held;
            ledger.exceptions_mut().leaving |= leaving;
            self.hidden_targets.extend(block.slots(held));
        }
    }

    /// How the peer is meant to see an object, if it is in view.
    pub(crate) fn view_of(&self, slot: Slot) -> Option<View> {
        self.cruise.view_of(slot.block(), slot.mask()).or_else(|| {
            let ledger = self.ledgers.get(slot.block().0)?;
            let exceptions = ledger.exceptions();
            Some(ledger.terms_of(slot.mask() - exceptions.leaving - exceptions.dying)?.view)
        })
    }

    /// The objects of a block that are in view at `level`.
    pub(crate) fn at_level(&self, block: Block, level: crate::Level) -> Mask {
        let cohorts = self.ledgers.get(block.0).into_iter().flat_map(|ledger| &ledger.cohorts);
        let at_level = cohorts.filter(|cohort| cohort.terms.view().level == level);
        at_level.fold(self.cruise.at_level(block, level), |all, cohort| all | cohort.members)
    }

    /// The objects of a block that the peer has, may have or is about to get.
    pub(crate) fn involved(&self, block: Block) -> Mask {
        self.ledgers.get(block.0).map_or(Mask::NONE, |ledger| ledger.members | ledger.sent)
    }

    /// The objects of a block that are in view and not known to have arrived.
    pub(crate) fn missing(&self, block: Block) -> Mask {
        self.ledgers.get(block.0).map_or(Mask::NONE, |ledger| ledger.members - ledger.present())
    }

    /// The objects of a block for which something is still to be sent.
    #[inline]
    pub(crate) fn unsent(&self, block: Block) -> Mask {
        self.ledgers.get(block.0).map_or(Mask::NONE, Ledger::unsent)
    }

    /// The objects of a block that were sent in vain, as far as is known.
    pub(crate) fn lost(&self, block: Block) -> Mask {
        self.ledgers.get(block.0).map_or(Mask::NONE, |ledger| ledger.exceptions().doubtful)
    }

    /// How many objects have something unsent.
    pub(crate) fn unsent_count(&self, bulletin: &Bulletin) -> usize {
        self.cruise.unsent_count(bulletin) + self.busy.iter().map(|block| self.unsent(block).len()).sum::<usize>()
    }

    /// Whether the peer is known to have an object as it is now.
    pub(super) fn is_current(&self, slot: Slot, store: &Store) -> bool {
        let Some((ledger, object)) = self.ledgers.get(slot.block().0).zip(store.at(slot)) else { return false };
        let fresh =
            |terms: Terms| terms.base.is_some_and(|base| base.view == terms.view && base.newer >= object.newest().tick);
        // A view that has changed and changed back equals the baseline's, while the peer may have the one in between.
        let is_overtaken = |terms: Terms| {
            let differs = |sent: &Shipment| sent.end.is_none() && sent.view != terms.view;
            let of_block = self.records.iter().filter(|record| record.block == slot.block());
            of_block.map(|record| &record.shipment).any(|sent| sent.objects.intersects(slot.mask()) && differs(sent))
        };
        let unsure = ledger.pending | ledger.exceptions().parked | ledger.exceptions().doubtful;
        let terms = ledger.terms_of(slot.mask() - unsure);
        terms.is_some_and(|terms| fresh(terms) && (ledger.in_flight == 0 || !is_overtaken(terms)))
    }

    /// Makes sure that an object in view reaches the peer as it is now, and returns a tick that the peer's copy will
    /// then have reached.
    pub(crate) fn require(&mut self, slot: Slot, store: &Store) -> Tick {
        if self.is_current(slot, store) {
            return Tick(0);
        }
        self.land(slot.block(), slot.mask());
        let ledger = self.wake(slot.block());
        let object = slot.mask() & ledger.members;
        ledger.pending |= object;
        ledger.exceptions_mut().urgent |= object;
        store.tick()
    }

    /// Has an object in view sent on its next turn, even if it has not changed.
    pub(crate) fn refresh(&mut self, slot: Slot) {
        if self.view_of(slot).is_some() {
            self.land(slot.block(), slot.mask());
            self.wake(slot.block()).pending |= slot.mask();
        }
    }

    /// Learns what became of a packet that was sent in `tick`.
    #[inline]
    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome, tick: Tick, store: &Store) {
        self.tokens.on_outcome(outcome);
        if outcome.acknowledged && tick > self.acknowledged[1] {
            self.acknowledged = [self.acknowledged[1], tick];
        }
        self.cruise.advance(tick);
        while let Some(Record { block, shipment, .. }) =
            self.records.pop_front_if(|record| record.packet == outcome.number)
        {
            // While the shipment counts as in flight, its objects are not taken to be at rest.
            if shipment.end.is_none() && !outcome.acknowledged {
                self.on_lost(block, shipment.objects);
            }
            let Some(ledger) = self.ledgers.get_mut(block.0) else { continue };
            ledger.in_flight -= 1;
            match (shipment.end, outcome.acknowledged) {
                (None, true) => {
                    ledger.acknowledge(&shipment, tick);
                    if ledger.has_exceptions() {
                        let unpinned = shipment.objects - ledger.exceptions().ending();
                        self.unpin(block, unpinned);
                    }
                }
                (None, false) => {}
                (Some(end), true) => {
                    self.lately.note(block, shipment.objects, store);
                    self.on_end_acknowledged(block, shipment.objects, end);
                }
                (Some(_), false) => ledger.exceptions_mut().end_in_flight -= shipment.objects,
            }
        }
        self.on_cruise_outcome(outcome, tick, store);
        self.flown.settle(outcome.number);
    }

    /// Notes that an update of `objects` may not have arrived.
    pub(super) fn on_lost(&mut self, block: Block, objects: Mask) {
        self.land(block, objects);
        self.wake_for_exceptions(block).doubt(objects);
    }

    pub(super) fn unpin(&mut self, block: Block, objects: Mask) {
        let Some(ledger) = self.ledgers.get_mut(block.0) else { return };
        let pinned = ledger.exceptions().pinned & objects;
        for slot in block.slots(pinned) {
            ledger.exceptions_mut().pinned -= slot.mask();
            self.pins.remove(&slot);
        }
    }
}
