//! Sorts the due objects of a peer's ledgers into runs, and keeps a record of each that is written.

use super::codes::Encoder;
use super::ledger::{Ledger, Shipment};
use super::packed::PackedTerms;
use super::run::{End, Header, Terms};
use super::sender::{Due, Record, StateSender};
use super::splice::Output;
use crate::Tick;
use crate::base::mask::{Block, Mask};
use crate::net::connection::PacketNumber;
use crate::value::view::View;
use crate::world::store::Store;

/// One peer's due objects, sorted by what is to be said of them.
#[derive(Debug, Default)]
pub(super) struct Runs {
    headers: Vec<Header>,
    /// The places in `headers` of plain updates, which are nearly all, by the terms that they were made from.
    updates: Vec<(PackedTerms, usize)>,
    /// The objects under each header, and spare lists.
    parts: Vec<Vec<Due>>,
}

impl Runs {
    fn clear(&mut self) {
        self.parts[..self.headers.len()].iter_mut().for_each(Vec::clear);
        self.headers.clear();
        self.updates.clear();
    }

    fn place_of(&mut self, header: Header, tick: Tick) -> usize {
        let header = Header { terms: header.terms.map(|terms| terms.within_reach(tick)), ..header };
        self.headers.iter().position(|known| *known == header).unwrap_or_else(|| {
            self.headers.push(header);
            self.parts.resize_with(self.parts.len().max(self.headers.len()), Vec::new);
            self.headers.len() - 1
        })
    }

    #[inline]
    fn place_of_update(&mut self, terms: PackedTerms, tick: Tick) -> usize {
        if let Some(&(_, index)) = self.updates.iter().find(|(known, _)| *known == terms) {
            return index;
        }
        let index = self.place_of(Header { terms: Some(terms.unpack()), end: None }, tick);
        self.updates.push((terms, index));
        index
    }

    #[inline]
    fn add(&mut self, index: usize, block: Block, objects: Mask) {
        Due::append(&mut self.parts[index], block, objects);
    }
}

impl StateSender {
    /// Writes objects from this tick's plan, listed by ascending block, as far as there is room.
    pub(crate) fn write(&mut self, due: &[Due], store: &Store, output: &mut Output<'_, '_>) {
        let Encoder { runs, press, .. } = &mut *output.encoder;
        runs.clear();
        press.apart.clear();
        for &Due { block, objects } in due {
            let Some(ledger) = self.ledgers.get(block.0) else { continue };
            let exceptions = ledger.exceptions();
            // An earlier write of this tick may have taken some along.
            let objects = objects & ledger.unsent();
            let mut apart = (exceptions.pinned | exceptions.bulky) & objects;
            apart |=
                (store.links.in_block(block) & objects).filter(|place| self.needs_company(block.slot(place), store));
            apart -= exceptions.parking | exceptions.dropping;
            press.apart.extend(block.slots(apart));
            let objects = objects - apart;
            if objects.intersects(exceptions.ending()) {
                self.sort(ledger, block, objects, store, |header, objects| {
                    let index = runs.place_of(header, store.tick());
                    runs.add(index, block, objects);
                });
                continue;
            }
            for cohort in ledger.cohorts.iter().filter(|cohort| cohort.members.intersects(objects)) {
                let index = runs.place_of_update(cohort.terms, store.tick());
                runs.add(index, block, cohort.members & objects);
            }
        }
        let Encoder { runs: Runs { headers, parts, .. }, press, .. } = &mut *output.encoder;
        let is_complete = headers.iter().zip(parts.iter()).all(|(&header, parts)| {
            self.write_run(header, parts, store, press, output.packets, |sender, packet, sent| {
                sent.iter().for_each(|part| sender.record(packet, part.due(), header, store.tick()));
            })
        });
        if is_complete {
            self.write_apart(store, output);
        }
    }

    /// Sorts objects of one block by their headers.
    #[inline]
    pub(super) fn sort(
        &self,
        ledger: &Ledger,
        block: Block,
        objects: Mask,
        store: &Store,
        mut put: impl FnMut(Header, Mask),
    ) {
        let mut put = |terms: Option<Terms>, end: Option<End>, objects: Mask| {
            if !objects.is_empty() {
                put(Header { terms, end }, objects);
            }
        };
        let exceptions = ledger.exceptions();
        for cohort in &ledger.cohorts {
            put(Some(cohort.terms.unpack()), None, (cohort.members & objects) - exceptions.ending());
        }
        if !objects.intersects(exceptions.ending()) {
            return;
        }
        put(None, Some(End::Parked), objects & exceptions.parking);
        put(None, Some(End::Dropped), objects & exceptions.dropping);
        let (dying, torn_off) = (objects & exceptions.dying, store.torn_off_in(block));
        let current = dying.filter(|place| self.is_current(block.slot(place), store));
        for (end, dying) in [(End::Destroyed, dying - torn_off), (End::TornOff, dying & torn_off)] {
            put(None, Some(end), dying & current);
            for cohort in &ledger.cohorts {
                put(Some(cohort.terms.unpack()), Some(end), (cohort.members & dying) - current);
            }
        }
    }

    /// Notes that `objects` went into `packet` under `header`.
    #[inline]
    pub(super) fn record(&mut self, packet: PacketNumber, Due { block, objects }: Due, header: Header, tick: Tick) {
        let (Some(ledger), Header { terms, end }) = (self.ledgers.get_mut(block.0), header) else { return };
        let mut resting = Mask::NONE;
        if end.is_none() {
            ledger.mark_sent(objects);
            resting = std::mem::take(&mut ledger.resting) - objects;
        } else {
            ledger.exceptions_mut().end_in_flight |= objects;
            if terms.is_some() {
                // The peer forgets its baselines with the object, so a repeat must be whole.
                ledger.regroup(objects, |terms| terms.base = None);
            }
        }
        ledger.in_flight += 1;
        let shipment = Shipment { objects, resting, view: terms.map_or(View::BYSTANDER, |terms| terms.view), end };
        self.records.push_back(Record { packet, block, shipment });
        self.flown.note(packet, tick);
        self.is_passed_over = false;
    }
}
