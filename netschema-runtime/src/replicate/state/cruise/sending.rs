//! Writes cruising objects, and lands them when that fails or a packet is lost.

use std::collections::VecDeque;

use netschema_layout::Level;

use super::Convoy;
use crate::Tick;
use crate::base::mask::{Block, Mask};
use crate::base::prefetch::prefetch;
use crate::net::connection::{PacketNumber, PacketOutcome};
use crate::replicate::state::run::{Header, Terms};
use crate::replicate::state::sender::{Due, StateSender};
use crate::replicate::state::splice::Output;
use crate::value::view::LEVELS;
use crate::world::store::Store;

/// A packet has one level's objects from this first block to this last. Which ones is worked out only if it is lost.
#[derive(Clone, Copy, Debug)]
struct Leg {
    packet: PacketNumber,
    level: Level,
    first: Block,
    last: Block,
}

/// What is in flight, oldest first.
#[derive(Debug, Default)]
pub(in crate::replicate::state) struct Legs {
    legs: VecDeque<Leg>,
    /// Memory for a loss.
    lost: Vec<Due>,
}

impl Legs {
    pub(in crate::replicate::state) fn is_empty(&self) -> bool {
        self.legs.is_empty()
    }

    #[inline]
    pub(in crate::replicate::state) fn prefetch(&self) {
        prefetch(self.legs.as_slices().0);
    }

    #[inline]
    fn note(&mut self, new: Leg) {
        match self.legs.back_mut().filter(|leg| (leg.packet, leg.level) == (new.packet, new.level)) {
            Some(leg) => (leg.first, leg.last) = (leg.first.min(new.first), leg.last.max(new.last)),
            None => self.legs.push_back(new),
        }
    }
}

impl StateSender {
    /// Hands those of `objects` that cruise to their ledger. They count as changed, since it knows no better.
    #[inline]
    pub(in crate::replicate::state) fn land(&mut self, block: Block, objects: Mask) {
        let mut landed = smallvec::SmallVec::<[(Mask, Terms); 6]>::new();
        self.cruise.take(block, objects, |objects, terms| landed.push((objects, terms)));
        for (objects, terms) in landed {
            let ledger = self.wake(block);
            ledger.add(objects, terms);
            ledger.late |= objects;
        }
    }

    /// Lands objects that are due, so that the next plan has them with the rest. Says whether there were any.
    pub(crate) fn land_all(&mut self, convoys: &[Convoy; 3]) -> bool {
        let due = convoys.iter().flat_map(|convoy| convoy.steady.iter().chain(&convoy.shifting));
        due.inspect(|due| self.land(due.block, due.objects)).count() > 0
    }

    /// Writes the cruising objects of this tick's plan. Returns how many it has landed for want of room.
    #[inline]
    pub(crate) fn write_convoys(&mut self, convoys: &[Convoy; 3], store: &Store, output: &mut Output<'_, '_>) -> usize {
        let mut landed = 0;
        output.encoder.press.apart.clear();
        for (Convoy { steady, shifting }, level) in convoys.iter().zip(LEVELS) {
            // Blocks that share this turn have shared the earlier ones.
            if let Some(first) = steady.first() {
                let terms = self.cruise.lanes[level as usize].terms(first.block, self.cruise.frontier);
                landed += self.write_convoy(terms.within_reach(store.tick()), steady, store, output);
            }
            if !shifting.is_empty() {
                landed += self.write_convoy(self.cruise.lanes[level as usize].whole_terms(), shifting, store, output);
            }
        }
        output.encoder.press.apart.iter().for_each(|slot| self.land(slot.block(), slot.mask()));
        // How far an unfinished run was looked at depends on this thread's cache.
        if landed == 0 {
            self.write_apart(store, output);
        }
        landed
    }

    fn write_convoy(&mut self, terms: Terms, due: &[Due], store: &Store, output: &mut Output<'_, '_>) -> usize {
        let (header, mut reached) = (Header { terms: Some(terms), end: None }, Block(0));
        let is_complete =
            self.write_run(header, due, store, &mut output.encoder.press, output.packets, |sender, packet, sent| {
                let (Some(first), Some(last)) = (sent.first(), sent.last()) else { return };
                sender.legs.note(Leg { packet, level: terms.view.level, first: first.block, last: last.block });
                sender.flown.note(packet, store.tick());
                reached = last.block;
            });
        if is_complete {
            return 0;
        }
        let unsent = due.iter().filter(|due| due.block >= reached);
        unsent.inspect(|due| self.land(due.block, due.objects)).map(|due| due.objects.len()).sum()
    }

    /// Learns what became of the cruising objects in a packet of `tick`.
    #[inline]
    pub(in crate::replicate::state) fn on_cruise_outcome(
        &mut self,
        outcome: &PacketOutcome,
        tick: Tick,
        store: &Store,
    ) {
        while let Some(Leg { level, first, last, .. }) = self.legs.legs.pop_front_if(|leg| leg.packet == outcome.number)
        {
            if !outcome.acknowledged {
                let mut lost = std::mem::take(&mut self.legs.lost);
                self.cruise.lanes[level as usize].on_lost(first..=last, tick, store, &mut lost);
                lost.drain(..).for_each(|due| self.on_lost(due.block, due.objects));
                self.legs.lost = lost;
            }
        }
    }
}
