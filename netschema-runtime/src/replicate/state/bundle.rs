//! Objects that cannot be copied from the shared codes: too large for a packet, with tokens to define, coded against a
//! snapshot, or bound to arrive with others. Each bundle goes whole into one packet, or else into one reliable message.

use smallvec::SmallVec;

use super::MAX_AGE;
use super::code::{Subject, write_code};
use super::codes::Encoder;
use super::gaps::Gaps;
use super::ledger::Shipment;
use super::run::{Base, Header};
use super::sender::{Due, Pin, StateSender};
use super::splice::Output;
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::Mask;
use crate::net::connection::{Frame, MessageId, Outbox, StreamId};
use crate::net::stats::ProfileCounters;
use crate::value::view::View;
use crate::world::store::{Object, Relation, Store};

/// A bundle takes along no more objects than this that could as well follow it.
const MAX_FOLLOWERS: usize = 64;

/// In the order that they are to be applied.
type Bundle = SmallVec<[(Slot, Header); 4]>;

/// A bundle on its way in a reliable message.
#[derive(Debug)]
pub(super) struct Bulk {
    message: MessageId,
    pub tick: Tick,
    objects: Vec<(Object, View)>,
    /// What those lean on, whose ends wait for them.
    pub ups: Vec<Slot>,
    /// Those whose end was decided, and waits for this reliable message.
    ended: Vec<Slot>,
    /// Its fields, if it is part of a profile.
    tally: ProfileCounters,
}

impl Bulk {
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.objects.iter().map(|(object, _)| object.id.slot)
    }
}

/// Appends a run of one object to the encoder's private buffer, after a run's tag.
pub(super) fn write_object(
    Encoder { private: out, press, .. }: &mut Encoder,
    slot: Slot,
    header: Header,
    subject: Option<Subject<'_>>,
    tick: Tick,
    store: &Store,
    token_id: &mut impl FnMut(&[u32]) -> Option<u32>,
) {
    let mut gaps = Gaps::default();
    out.put_bool(true);
    header.write(out, tick);
    gaps.write(out, slot, 1);
    if let Some(subject) = subject {
        write_code(out, &subject, &store.tables, &mut press.codes.projector, token_id, &mut |_, _| {});
    }
    gaps.write_stop(out);
}

impl Output<'_, '_> {
    /// Sends the runs in the encoder's private buffer as a reliable message of the state at `tick`.
    pub(super) fn post_private(&mut self, tick: Tick) -> MessageId {
        let out = &mut self.encoder.private;
        out.put_bool(false);
        let mut bytes = Vec::with_capacity(out.len() / 8 + 9);
        bytes.extend_from_slice(&tick.0.to_le_bytes());
        out.write_to(&mut bytes);
        self.outbox.push(StreamId::State, bytes)
    }
}

impl StateSender {
    /// Whether the peer is to get `slot`, and is not known to have it.
    fn lacks(&self, slot: Slot) -> bool {
        self.missing(slot.block()).intersects(slot.mask()) && self.view_of(slot).is_some()
    }

    /// Whether a linked object must be sent together with others.
    pub(super) fn needs_company(&self, slot: Slot, store: &Store) -> bool {
        store.links.batch_leader(slot).is_some() || self.lacks(slot) || store.links.ups(slot).any(|up| self.lacks(up))
    }

    /// Writes the objects that were set apart, as far as there is room.
    pub(super) fn write_apart(&mut self, store: &Store, output: &mut Output<'_, '_>) {
        for index in 0..output.encoder.press.apart.len() {
            let (slot, mut bundle) = (output.encoder.press.apart[index], Bundle::new());
            if self.gather(slot, store, &mut bundle) && !self.write_bundle(&mut bundle, store, output) {
                return;
            }
        }
    }

    /// Finds all that must go with `slot`. Fails if any of that cannot be sent now, or was sent in this tick.
    fn gather(&self, slot: Slot, store: &Store, bundle: &mut Bundle) -> bool {
        if !self.add(slot, store, bundle) {
            return false;
        }
        let mut next = 0;
        while let Some(&(slot, _)) = bundle.get(next) {
            next += 1;
            let batch = store.links.batch_leader(slot).into_iter();
            let mut batch = batch.flat_map(|leader| store.links.down(leader, Relation::Batch).chain([leader]));
            if !batch.all(|member| !self.is_stale(member, store) || self.add(member, store, bundle)) {
                return false;
            }
            if self.lacks(slot) {
                // Those left behind wait for the acknowledgement, as one in a batch does: it would bring more.
                let followers = store.links.downs(slot).filter(|&below| self.lacks(below));
                for follower in followers.filter(|&below| store.links.batch_leader(below).is_none()) {
                    let len = bundle.len();
                    if len >= MAX_FOLLOWERS {
                        break;
                    }
                    if !self.add(follower, store, bundle) {
                        bundle.truncate(len);
                    }
                }
            }
        }
        true
    }

    /// Whether the peer is to get a version of `slot` that it is not known to have.
    fn is_stale(&self, slot: Slot, store: &Store) -> bool {
        let Some(ledger) = self.ledgers.get(slot.block().0) else { return false };
        let exceptions = ledger.exceptions();
        let ended = (exceptions.dying & exceptions.end_in_flight) | exceptions.leaving;
        (ledger.members - ended).intersects(slot.mask()) && !self.is_current(slot, store)
    }

    /// Adds `slot` to a bundle, after what it leans on.
    fn add(&self, slot: Slot, store: &Store, bundle: &mut Bundle) -> bool {
        if bundle.iter().any(|&(added, _)| added == slot) {
            return true;
        }
        let Some(ledger) = self.ledgers.get(slot.block().0) else { return false };
        let exceptions = ledger.exceptions();
        let unavailable = exceptions.frozen | exceptions.parking | exceptions.dropping | exceptions.end_in_flight;
        let is_withheld = self.arrears.are_overdue() && !(ledger.sent | exceptions.held).intersects(slot.mask());
        if unavailable.intersects(slot.mask()) || is_withheld || self.was_sent_now(slot, store.tick()) {
            return false;
        }
        let batch = store.links.batch_leader(slot);
        let in_batch = |up| batch.is_some() && store.links.batch_leader(up) == batch && self.is_stale(up, store);
        if !store.links.ups(slot).all(|up| !(self.lacks(up) || in_batch(up)) || self.add(up, store, bundle)) {
            return false;
        }
        self.sort(ledger, slot.block(), slot.mask(), store, |header, _| bundle.push((slot, header)));
        true
    }

    fn was_sent_now(&self, slot: Slot, tick: Tick) -> bool {
        self.bundled.0 == tick && self.bundled.1.contains(&slot)
    }

    fn write_bundle(&mut self, bundle: &mut Bundle, store: &Store, output: &mut Output<'_, '_>) -> bool {
        let is = |slot: Slot, pick: fn(&super::ledger::Exceptions) -> Mask| {
            self.ledgers.get(slot.block().0).is_some_and(|ledger| pick(ledger.exceptions()).intersects(slot.mask()))
        };
        let message_has_room = output.outbox.has_room(output.packets.allowance());
        if !message_has_room && bundle.iter().any(|&(slot, header)| header.terms.is_some() && is(slot, |e| e.bulky)) {
            return true;
        }
        // Each update of a large value costs the receiver a copy, so with no limit on their age they go one at a time.
        let one_at_a_time =
            bundle.iter().any(|&(slot, header)| header.terms.is_some() && is(slot, |e| e.bulky & e.pinned));
        bundle.iter_mut().for_each(|(slot, header)| self.check_baseline(*slot, header, store.tick()));

        let mut tokens = SmallVec::<[u32; 8]>::new();
        if !one_at_a_time {
            self.encode(bundle, store, output, |text| {
                let id = store.tokens.id_of(text)?;
                if !self.tokens.knows(id, &store.tokens) && tokens.last() != Some(&id) {
                    tokens.push(id);
                }
                Some(id)
            });
            tokens.sort_unstable();
            tokens.dedup();
            let bits = output.encoder.private.len()
                + tokens.iter().map(|&id| crate::replicate::token::definition_bits(id, &store.tokens)).sum::<usize>();
            if bits <= output.packets.max_frame_bits() {
                if !output.packets.reserve(bits) {
                    return false;
                }
                tokens.iter().for_each(|&id| self.tokens.define(id, &store.tokens, output.packets));
                let private = &output.encoder.private;
                output.packets.frame(Frame::Run).append(private, 1..private.len());
                for &(slot, header) in bundle.iter() {
                    self.busy.insert(slot.block());
                    if let Some((tally, terms)) = output.packets.profile().zip(header.terms) {
                        self.itemize(slot, terms, false, store, tally);
                    }
                    let due = Due { block: slot.block(), objects: slot.mask() };
                    self.record(output.packets.number(), due, header, store.tick());
                    self.mark_bundled(slot, false, store.tick());
                }
                return true;
            }
        }
        if message_has_room {
            self.post(bundle, store, output);
        } else {
            bundle.iter().for_each(|(slot, _)| self.wake(slot.block()).exceptions_mut().bulky |= slot.mask());
        }
        true
    }

    /// Leaves out of `header` a baseline that the receiver may no longer have.
    fn check_baseline(&mut self, slot: Slot, header: &mut Header, tick: Tick) {
        let Some(terms) = &mut header.terms else { return };
        let Some(pin) = self.pins.get_mut(&slot).filter(|pin| Some(pin.base) == terms.base) else {
            *terms = terms.within_reach(tick);
            return;
        };
        if tick.since(*pin.used_since.get_or_insert(tick)) > MAX_AGE {
            terms.base = None;
        }
    }

    /// Writes a bundle into the encoder's private buffer, as runs that each start with a run's tag.
    fn encode(
        &self,
        bundle: &Bundle,
        store: &Store,
        output: &mut Output<'_, '_>,
        mut token_id: impl FnMut(&[u32]) -> Option<u32>,
    ) {
        output.encoder.private.clear();
        for &(slot, header) in bundle {
            output.encoder.press.codes.sent.insert(slot);
            let subject = header.terms.and_then(|terms| self.subject(slot, terms, store));
            write_object(output.encoder, slot, header, subject, store.tick(), store, &mut token_id);
        }
    }

    /// Sends a bundle as a reliable message. That may take any time, so its tokens are written in full and its ends wait.
    fn post(&mut self, bundle: &mut Bundle, store: &Store, output: &mut Output<'_, '_>) {
        bundle.retain(|(_, header)| header.terms.is_some());
        let ended = bundle.iter_mut().filter_map(|(slot, header)| header.end.take().map(|_| *slot)).collect();
        self.encode(bundle, store, output, |_| None);
        let tick = store.tick();
        let message = output.post_private(tick);
        self.is_passed_over = false;

        let (mut objects, mut tally) = (Vec::new(), ProfileCounters::default());
        for &(slot, header) in bundle.iter() {
            if let Some(terms) = header.terms.filter(|_| output.packets.profile().is_some()) {
                self.itemize(slot, terms, true, store, &mut tally);
            }
            self.mark_bundled(slot, true, tick);
            self.unpin(slot.block(), slot.mask());
            let ledger = self.wake(slot.block());
            ledger.mark_sent(slot.mask());
            ledger.resting -= slot.mask();
            ledger.exceptions_mut().frozen |= slot.mask();
            ledger.exceptions_mut().dying -= slot.mask();
            let snapshot = store.at(slot).and_then(|object| object.snapshot(tick));
            objects.extend(snapshot.zip(header.terms.map(|terms| terms.view)));
        }
        let ups = bundle.iter().flat_map(|&(slot, _)| store.links.ups(slot));
        let ups = ups.filter(|&up| self.view_of(up).is_some()).collect();
        self.bulks.push(Bulk { message, tick, objects, ups, ended, tally });
    }

    /// Whether a reliable message has the last state of a destroyed object. The peer may have had its end already, and then keeps
    /// nothing of the reliable message for an update to be coded against.
    pub(crate) fn is_ending_by_message(&self, slot: Slot) -> bool {
        self.bulks.iter().any(|bulk| bulk.ended.contains(&slot))
    }

    fn mark_bundled(&mut self, slot: Slot, bulky: bool, tick: Tick) {
        if self.bundled.0 != tick {
            self.bundled.0 = tick;
            self.bundled.1.clear();
        }
        self.bundled.1.insert(slot);
        let Some(ledger) = self.ledgers.get_mut(slot.block().0) else { return };
        if bulky {
            ledger.exceptions_mut().bulky |= slot.mask();
        } else if ledger.has_exceptions() {
            ledger.exceptions_mut().bulky -= slot.mask();
        }
    }

    /// Makes each delivered reliable message the baseline of its objects. Every outcome that the outbox knows must be known here.
    pub(crate) fn thaw_delivered(&mut self, outbox: &Outbox, store: &Store, mut profile: Option<&mut ProfileCounters>) {
        self.thaw_copies(outbox);
        while let Some(index) = self.bulks.iter().position(|bulk| outbox.is_delivered(bulk.message)) {
            let Bulk { tick, objects, tally, .. } = self.bulks.swap_remove(index);
            if let Some(profile) = &mut profile {
                profile.absorb(tally);
            }
            for (snapshot, view) in objects {
                let slot = snapshot.id.slot;
                let in_history = store.tick().since(tick) < MAX_AGE / 2
                    && store.at(slot).is_some_and(|object| object.as_of(tick).is_some());
                let ledger = self.wake(slot.block());
                ledger.regroup(slot.mask(), |terms| terms.base = None);
                ledger.acknowledge(&Shipment { objects: slot.mask(), resting: Mask::NONE, view, end: None }, tick);
                ledger.exceptions_mut().frozen -= slot.mask();
                if in_history || !ledger.pending.intersects(slot.mask()) {
                    ledger.exceptions_mut().bulky -= slot.mask();
                } else {
                    ledger.exceptions_mut().pinned |= slot.mask();
                    self.pins.insert(
                        slot,
                        Pin { snapshot, base: Base { newer: tick, older: tick, view }, used_since: None },
                    );
                }
            }
        }
    }
}
