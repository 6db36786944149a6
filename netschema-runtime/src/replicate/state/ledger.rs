//! What one peer should have of one block, and what it is known to have.

use smallvec::SmallVec;

use super::packed::PackedTerms;
use super::run::{Base, End, Terms};
use crate::Tick;
use crate::base::mask::Mask;
use crate::value::view::View;

/// Objects on the same terms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cohort {
    pub members: Mask,
    pub terms: PackedTerms,
}

/// The objects of a block that are in some unusual condition. Most ledgers have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Exceptions {
    /// To be sent at the first chance, whatever their rate.
    pub urgent: Mask,
    /// Sent in a packet that was lost, and not acknowledged since.
    pub doubtful: Mask,
    /// In a reliable message, until whose delivery nothing more is said of them.
    pub frozen: Mask,
    /// Found too large for a packet when last sent.
    pub bulky: Mask,
    /// With a snapshot for a baseline.
    pub pinned: Mask,
    /// With a call under way, which their end waits for.
    pub held: Mask,
    /// Out of view, which the peer is yet to be told. They are not updated while their end waits.
    pub leaving: Mask,
    /// Whose end is decided and not acknowledged: as [`End::Parked`], as [`End::Dropped`], or by death.
    pub parking: Mask,
    pub dropping: Mask,
    pub dying: Mask,
    /// Those of these three whose end is in flight.
    pub end_in_flight: Mask,
    /// In the peer's cache, and not known to have come out of it.
    pub parked: Mask,
}

impl Exceptions {
    const NONE: Self = Self {
        urgent: Mask::NONE,
        doubtful: Mask::NONE,
        frozen: Mask::NONE,
        bulky: Mask::NONE,
        pinned: Mask::NONE,
        held: Mask::NONE,
        leaving: Mask::NONE,
        parking: Mask::NONE,
        dropping: Mask::NONE,
        dying: Mask::NONE,
        end_in_flight: Mask::NONE,
        parked: Mask::NONE,
    };

    /// The objects of which nothing is sent but their end. One that comes back into view waits for that to arrive.
    #[inline]
    pub(super) fn ending(&self) -> Mask {
        self.parking | self.dropping | self.dying
    }

    /// The objects that are in any of these conditions.
    #[inline]
    pub(super) fn any(&self) -> Mask {
        let Self { urgent, doubtful, bulky, pinned, held, leaving, parked, .. } = *self;
        urgent | doubtful | bulky | pinned | held | leaving | parked | self.blocked()
    }

    /// The objects that cannot be updated now.
    #[inline]
    pub(super) fn blocked(&self) -> Mask {
        self.ending() | self.frozen
    }
}

/// Empty exceptions, for any of a peer's ledgers.
#[derive(Debug, Default)]
#[expect(clippy::vec_box, reason = "the boxes are what is kept")]
pub(super) struct Spares(Vec<Box<Exceptions>>);

/// What went into one packet from one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shipment {
    pub objects: Mask,
    /// Objects that were up to date without being sent, so that this tick is a baseline for them too.
    pub resting: Mask,
    pub view: View,
    pub end: Option<End>,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// The objects in view that are not [cruising](super::cruise). The cohorts partition them.
    pub members: Mask,
    /// Members that differ from what was last sent.
    pub pending: Mask,
    /// Objects that the peer may have.
    pub sent: Mask,
    /// Members that were up to date when this tick was planned, until a shipment takes them as `resting`.
    pub resting: Mask,
    /// Members that may have missed a turn of their level since the last plan.
    pub late: Mask,
    /// No member has missed one after this tick.
    pub punctual_from: Tick,
    /// The shipments whose outcome is open.
    pub in_flight: u32,
    exceptions: Option<Box<Exceptions>>,
    /// In line up to as many as a block has under levels, so that a client's ledgers are read in one sweep of memory.
    pub cohorts: SmallVec<[Cohort; 6]>,
}

impl Ledger {
    #[inline]
    pub(super) fn exceptions(&self) -> &Exceptions {
        self.exceptions.as_deref().unwrap_or(&Exceptions::NONE)
    }

    #[inline]
    pub(super) fn has_exceptions(&self) -> bool {
        self.exceptions.is_some()
    }

    #[inline]
    pub(super) fn exceptions_mut(&mut self) -> &mut Exceptions {
        self.exceptions.get_or_insert_default()
    }

    /// Takes memory for exceptions from `spares`, so that the next one allocates nothing.
    pub(super) fn borrow_exceptions(&mut self, Spares(spares): &mut Spares) {
        if self.exceptions.is_none() {
            self.exceptions = spares.pop();
        }
    }

    /// Gives that memory back if there are no exceptions, which also puts the ledger on its fast paths again.
    ///
    /// Exceptions that were not borrowed come back too, so more than `most` spares are freed instead of piling up.
    #[inline]
    pub(super) fn return_exceptions(&mut self, Spares(spares): &mut Spares, most: usize) {
        let unused = self.exceptions.take_if(|exceptions| **exceptions == Exceptions::NONE);
        spares.extend(unused.filter(|_| spares.len() < most));
    }

    /// Whether anything is left to send or to hear back about.
    #[inline]
    pub(super) fn is_busy(&self) -> bool {
        let exceptions = self.exceptions();
        self.in_flight > 0 || !(self.pending | exceptions.leaving | exceptions.blocked()).is_empty()
    }

    /// The objects whose update or end could be sent.
    #[inline]
    pub(super) fn unsent(&self) -> Mask {
        let Some(exceptions) = &self.exceptions else { return self.pending };
        (self.pending - exceptions.blocked() - exceptions.leaving) | (exceptions.ending() - exceptions.end_in_flight)
    }

    pub(super) fn terms_of(&self, object: Mask) -> Option<Terms> {
        self.cohorts.iter().find(|cohort| cohort.members.intersects(object)).map(|cohort| cohort.terms.unpack())
    }

    /// The members that the peer is known to have in view.
    pub(super) fn present(&self) -> Mask {
        let based = self.cohorts.iter().filter(|cohort| cohort.terms.base().is_some());
        based.fold(Mask::NONE, |all, cohort| all | cohort.members)
            - self.exceptions().parked
            - self.exceptions().ending()
    }

    pub(super) fn add(&mut self, members: Mask, terms: Terms) {
        self.members |= members;
        self.pending |= members;
        self.enlist(Cohort { members, terms: terms.into() });
    }

    pub(super) fn remove(&mut self, members: Mask) {
        self.members -= members;
        self.pending -= members;
        self.cohorts.retain_mut(|cohort| {
            cohort.members -= members;
            !cohort.members.is_empty()
        });
        if let Some(exceptions) = &mut self.exceptions {
            for mask in
                [&mut exceptions.urgent, &mut exceptions.doubtful, &mut exceptions.bulky, &mut exceptions.leaving]
            {
                *mask -= members;
            }
        }
    }

    /// Changes the terms of `objects`, splitting and merging cohorts to match.
    #[inline(always)]
    pub(super) fn regroup(&mut self, objects: Mask, change: impl Fn(&mut Terms)) {
        // Usually one whole cohort moves on, and meets no other.
        if let Some(index) = self.cohorts.iter().position(|cohort| cohort.members == objects) {
            let mut terms = self.cohorts[index].terms.unpack();
            change(&mut terms);
            let terms = terms.into();
            if !self.cohorts.iter().fold(false, |met, cohort| met | (cohort.terms == terms)) {
                self.cohorts[index].terms = terms;
                return;
            }
        }
        self.split_and_merge(objects, change);
    }

    #[inline(never)]
    fn split_and_merge(&mut self, objects: Mask, change: impl Fn(&mut Terms)) {
        let mut changed = SmallVec::<[Cohort; 4]>::new();
        let mut index = 0;
        while let Some(cohort) = self.cohorts.get_mut(index) {
            let members = cohort.members & objects;
            if !members.is_empty() {
                let mut terms = cohort.terms.unpack();
                change(&mut terms);
                changed.push(Cohort { members, terms: terms.into() });
                cohort.members -= members;
            }
            if cohort.members.is_empty() {
                self.cohorts.swap_remove(index);
            } else {
                index += 1;
            }
        }
        changed.iter().for_each(|&cohort| self.enlist(cohort));
    }

    #[inline]
    fn enlist(&mut self, new: Cohort) {
        match self.cohorts.iter_mut().find(|cohort| cohort.terms == new.terms) {
            Some(cohort) => cohort.members |= new.members,
            None => self.cohorts.push(new),
        }
    }

    /// Moves the baselines of objects at rest up to the peer's last two acknowledged ticks.
    ///
    /// Any tick since an object came to rest would do. These keep it within reach of the history, and let it share a
    /// run with objects in motion.
    #[inline]
    pub(super) fn catch_up(&mut self, [older, newer]: [Tick; 2]) {
        let resting = self.members - self.pending;
        if self.in_flight > 0 || resting.is_empty() {
            return;
        }
        let behind = |cohort: &Cohort| {
            Mask(cohort.members.0 * u64::from(cohort.terms.base().is_some_and(|base| base.newer < newer)))
        };
        if self.cohorts.iter().fold(Mask::NONE, |all, cohort| all | behind(cohort)).intersects(resting) {
            self.regroup(resting - self.exceptions().blocked(), |terms| {
                if let Some(base) = terms.base.as_mut().filter(|base| base.newer < newer) {
                    (base.older, base.newer) = (older.max(base.newer), newer);
                }
            });
        }
    }

    /// Notes that `objects` were written into a packet or a reliable message.
    #[inline]
    pub(super) fn mark_sent(&mut self, objects: Mask) {
        self.pending -= objects;
        self.late -= objects;
        self.sent |= objects;
        if let Some(exceptions) = &mut self.exceptions {
            exceptions.urgent -= objects;
        }
    }

    /// Notes that the peer has `objects` as of `tick`, in `view`.
    #[inline]
    pub(super) fn acknowledge(&mut self, &Shipment { mut objects, mut resting, view, .. }: &Shipment, tick: Tick) {
        if let Some(exceptions) = &mut self.exceptions {
            objects -= exceptions.ending();
            exceptions.doubtful -= objects;
            exceptions.parked -= objects;
            resting -= exceptions.ending() | exceptions.doubtful;
        }
        // Objects that rest in the same view take the same step, so their cohort is not split just to be merged.
        let (mut alike, mut others) = (objects, Mask::NONE);
        if !resting.is_empty() {
            for Cohort { members, terms } in &self.cohorts {
                match terms.base() {
                    Some(base) if base.view == view => alike |= *members & resting,
                    Some(_) => others |= *members & resting,
                    None => {}
                }
            }
        }
        self.regroup(alike, |terms| {
            let older = terms.base.filter(|base| base.view.covers(view)).map_or(tick, |base| base.newer);
            terms.base = Some(Base { newer: tick, older, view });
        });
        if !others.is_empty() {
            self.regroup(others, |terms| {
                terms.base = terms.base.map(|base| Base { newer: tick, older: base.newer, ..base })
            });
        }
    }

    /// Notes that the peer may or may not have `objects` as they were sent.
    pub(super) fn doubt(&mut self, objects: Mask) {
        // An end that is yet to be sent must then bring the last state.
        let dying = (objects & self.exceptions().dying) - self.exceptions().end_in_flight;
        let objects = (objects & self.members) - self.exceptions().ending();
        self.pending |= objects;
        let exceptions = self.exceptions_mut();
        exceptions.doubtful |= objects | dying;
        exceptions.urgent |= objects & exceptions.held;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_casts_doubt_on_a_dying_object_until_its_end_is_sent() {
        let (mut ledger, waiting, sent) = (Ledger::default(), Mask::at(0), Mask::at(1));
        ledger.add(waiting | sent, Terms { view: View::BYSTANDER, base: None });
        ledger.mark_sent(waiting | sent);
        ledger.exceptions_mut().dying = waiting | sent;
        ledger.exceptions_mut().end_in_flight = sent;
        ledger.doubt(waiting | sent);
        assert_eq!((ledger.exceptions().doubtful, ledger.pending), (waiting, Mask::NONE));
    }
}
