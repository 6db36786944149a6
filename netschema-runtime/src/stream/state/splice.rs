//! Fills packets with runs of shared codes.

use super::MAX_AGE;
use super::codes::{BlockCodes, Codes, Encoder};
use super::ledger::{Ledger, Shipment};
use super::packed::PackedTerms;
use super::run::{Base, End, Gaps, Header, Terms};
use super::sender::{Due, Record, StateSender};
use crate::Tick;
use crate::connection::{Flight, Frame, Outbox};
use crate::ids::Slot;
use crate::mask::{Block, Mask};
use crate::store::Store;
use crate::view::View;
use crate::wire::BitWriter;

/// Where a sender writes.
pub(crate) struct Output<'a, 'f> {
    pub flight: &'a mut Flight<'f>,
    pub outbox: &'a mut Outbox,
    pub encoder: &'a mut Encoder,
}

/// One peer's due objects, sorted by what is to be said of them.
#[derive(Debug, Default)]
pub(super) struct Runs {
    headers: Vec<Header>,
    /// The places in `headers` of plain updates, which are nearly all, by the terms that they were made from.
    updates: Vec<(PackedTerms, usize)>,
    /// The objects under each header, and spare lists.
    parts: Vec<Vec<Due>>,
    /// Objects that need a packet or a parcel arranged for them.
    pub apart: Vec<Slot>,
}

impl Runs {
    fn clear(&mut self) {
        self.parts[..self.headers.len()].iter_mut().for_each(Vec::clear);
        self.headers.clear();
        self.updates.clear();
        self.apart.clear();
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
        match self.parts[index].last_mut() {
            Some(last) if last.block == block => last.objects |= objects,
            _ => self.parts[index].push(Due { block, objects }),
        }
    }
}

impl Terms {
    /// These terms without a baseline that is too old for the receiver to have kept.
    #[inline]
    pub(super) fn within_reach(self, tick: Tick) -> Self {
        let base = self.base.filter(|base| tick.since(base.newer) <= MAX_AGE);
        let base =
            base.map(|base| if tick.since(base.older) <= MAX_AGE { base } else { Base { older: base.newer, ..base } });
        Self { base, ..self }
    }
}

impl StateSender {
    /// Writes objects from this tick's plan, listed by ascending block. Returns whether there was room for all.
    pub(crate) fn write(&mut self, due: &[Due], store: &Store, output: &mut Output<'_, '_>) -> bool {
        let Encoder { runs, codes, .. } = &mut *output.encoder;
        runs.clear();
        for &Due { block, objects } in due {
            let Some(ledger) = self.ledgers.get(block.0) else { continue };
            let exceptions = ledger.exceptions();
            // An earlier write of this tick may have taken some along.
            let objects = objects & ledger.unsent();
            let mut apart = (exceptions.pinned | exceptions.bulky) & objects;
            apart |=
                (store.links.in_block(block) & objects).filter(|place| self.needs_company(block.slot(place), store));
            apart -= exceptions.parking | exceptions.dropping;
            runs.apart.extend(block.slots(apart));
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
        let Runs { headers, parts, apart, .. } = runs;
        let mut complete = true;
        for (header, parts) in headers.iter().zip(parts.iter()) {
            complete = complete && self.write_run(*header, parts, store, codes, output.flight, apart);
        }
        complete = complete && self.write_apart(store, output);
        if let Some(last) = self.records.back() {
            match self.ticks_in_flight.back_mut() {
                Some((packet, tick)) if *tick == store.tick() => *packet = last.packet,
                Some((packet, _)) if *packet == last.packet => {}
                _ => self.ticks_in_flight.push_back((last.packet, store.tick())),
            }
        }
        complete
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

    fn write_run(
        &mut self,
        header: Header,
        parts: &[Due],
        store: &Store,
        codes: &mut Codes,
        flight: &mut Flight<'_>,
        apart: &mut Vec<Slot>,
    ) -> bool {
        let terms = header.terms.map(|terms| (codes.intern(terms), terms));
        let longest_bits = flight.max_frame_bits() - Header::MAX_BITS - Gaps::MAX_BITS;
        let mut open: Option<Gaps> = None;
        for &Due { block, mut objects } in parts {
            let source = terms.map(|terms| codes.get(terms, block, objects, store));
            if let Some((codes, _)) = source.filter(|(codes, _)| !codes.is_plain(longest_bits)) {
                let unfit = self.unfit(codes, objects, longest_bits, store);
                apart.extend(block.slots(unfit));
                objects -= unfit;
            }
            while let Some(first) = objects.first() {
                let fresh = open.is_none();
                if fresh {
                    let code_bits = source.map_or(0, |(codes, _)| codes.bits_of(first));
                    if !flight.reserve(Header::MAX_BITS + Gaps::MAX_BITS + code_bits) {
                        return false;
                    }
                    header.write(flight.frame(Frame::Run), store.tick());
                }
                let (gaps, end_bits) = (open.get_or_insert_default(), flight.end_bits());
                let written = splice(flight.out(), end_bits, gaps, source, Due { block, objects }, fresh);
                self.record(flight, block, written, header, store);
                objects -= written;
                if let Some(gaps) = open.take_if(|_| !objects.is_empty()) {
                    gaps.write_stop(flight.out());
                }
            }
        }
        if let Some(gaps) = open {
            gaps.write_stop(flight.out());
        }
        true
    }

    /// The objects whose codes cannot simply be copied: too long, or with tokens that the peer lacks.
    #[cold]
    fn unfit(&self, codes: &BlockCodes, objects: Mask, longest_bits: usize, store: &Store) -> Mask {
        let unknown = codes.tokens.iter().filter(|&&(_, id)| !self.tokens.knows(id, &store.tokens));
        let unknown = unknown.fold(Mask::NONE, |all, &(place, _)| all | Mask::at(place));
        (objects & (codes.oversize | unknown)) | objects.filter(|place| codes.bits_of(place) > longest_bits)
    }

    /// Notes that `objects` went into the open packet under `header`.
    #[inline]
    pub(super) fn record(
        &mut self,
        flight: &mut Flight<'_>,
        block: Block,
        objects: Mask,
        Header { terms, end }: Header,
        store: &Store,
    ) {
        if let Some((tally, terms)) = flight.tally().zip(terms) {
            block.slots(objects).for_each(|slot| self.itemize(slot, terms, false, store, tally));
        }
        let Some(ledger) = self.ledgers.get_mut(block.0).filter(|_| !objects.is_empty()) else { return };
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
        self.records.push_back(Record { packet: flight.number(), block, shipment });
    }
}

/// Copies as many objects as fit before `end_bits`, but with `at_least_one`, the first in any case. Returns those.
#[inline]
fn splice(
    out: &mut BitWriter,
    end_bits: usize,
    gaps: &mut Gaps,
    source: Option<(&BlockCodes, &BitWriter)>,
    Due { block, objects }: Due,
    mut at_least_one: bool,
) -> Mask {
    // With room for the worst case, which a sparse view nearly always has, nothing needs to be measured.
    if let Some((codes, bits)) = source
        && !objects.intersects(Mask(objects.0 << 1))
        && out.len() + objects.len() * (codes.longest_bits() + Gaps::MAX_BITS) <= end_bits
    {
        for place in objects.places() {
            gaps.write(out, block.slot(place), 1);
            out.append(bits, codes.span(place));
        }
        return objects;
    }
    let mut left = objects;
    while let Some(first) = left.first() {
        let most = if gaps.adjoins(block.slot(first)) { left.stretch_from(first) } else { 1 };
        let room = end_bits.checked_sub(out.len() + Gaps::MAX_BITS);
        let fitting = room.map_or(0, |room| source.map_or(most, |(codes, _)| codes.fitting(first, most, room)));
        let count = fitting.max(usize::from(std::mem::take(&mut at_least_one)));
        if count == 0 {
            break;
        }
        gaps.write(out, block.slot(first), count);
        if let Some((codes, bits)) = source {
            codes.copy(out, bits, first, count);
        }
        left -= Mask::stretch(first, count);
    }
    objects - left
}
