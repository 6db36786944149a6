//! Objects that must arrive together, and objects that cannot be copied from the encode cache.
//!
//! An *atomic group* goes whole into one packet, or else into one reliable message. It has an object, the other stale
//! members of its batch, and the parents and dependencies that the client lacks. A lone object forms a group too if it is
//! too large for a packet, has tokens to define, or is encoded against a snapshot.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::block_mask::BlockMask;
use super::holds::TargetCopy;
use super::in_flight::Content;
use super::lifecycle::{Baseline, Lifecycle, ObjectState};
use super::messages::{PostedCopy, ReliableUpdate};
use super::output::{Output, add_to_profile, subject};
use super::sender::StateSender;
use crate::Tick;
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::base::mask::{Marks, SparseSlots};
use crate::net::connection::{Frame, StreamId};
use crate::net::stats::ProfileCounters;
use crate::replicate::state::format::{DeltaWriter, EncodingKey, Gaps, RunHeader, Subject};
use crate::replicate::token::definition_bits;
use crate::world::store::{Relation, Store};
use crate::world::work;

/// A group takes along new children and dependents up to this size. The rest follow once it is acknowledged.
const MAX_FOLLOWERS: usize = 64;

/// While no reliable message can be posted, a client's large objects are encoded only until so many bits have been in vain.
const MAX_WASTED_BITS: usize = 8 << 14;

/// Whether an object is in view, and is not known to have arrived.
fn is_missing(slot: Slot, sender: &StateSender) -> bool {
    sender.acks().group_of(slot).is_none() && sender.acks().state_of(slot).is_missing()
}

/// Whether a linked object may have to be sent together with others.
#[inline]
pub(super) fn needs_atomic_group(slot: Slot, sender: &StateSender, store: &Store) -> bool {
    store.links.batch_leader(slot).is_some()
        || store.links.ups(slot).any(|above| is_missing(above, sender))
        || (store.links.downs(slot).next().is_some() && is_missing(slot, sender))
}

/// Whether the client is to get a version of an object that it is not known to have.
fn is_stale(slot: Slot, sender: &StateSender, store: &Store) -> bool {
    work::step();
    let state = sender.acks().state_of(slot);
    (state.view().is_some() || matches!(state.lifecycle(), Lifecycle::Dying { is_in_flight: false, .. }))
        && !sender.is_current(slot, store)
}

/// Finds the objects of a group. Each object is looked at a bounded number of times in a client's tick.
#[derive(Debug, Default)]
struct AtomicGroup {
    /// In the order that the client must apply them.
    objects: Vec<(Slot, ObjectState)>,
    members: Marks,
    /// The leaders of the batches that have been added.
    batches: Marks,
    /// The objects that cannot be sent to this client in this tick, or that need one that cannot.
    blocked: Marks,
    can_post: bool,
}

impl AtomicGroup {
    /// Finds all that must go with `root`. Fails if any of that cannot be sent now.
    fn gather(&mut self, root: Slot, output: &Output<'_, '_>) -> bool {
        let (links, sender) = (&output.source.store.links, &*output.sender);
        self.objects.clear();
        self.members.clear();
        self.batches.clear();
        if !self.add(root, output) {
            return false;
        }
        let mut next = 0;
        while let Some(&(slot, state)) = self.objects.get(next) {
            next += 1;
            if let Some(leader) = links.batch_leader(slot).filter(|&leader| !self.batches.contains(leader)) {
                self.batches.insert(leader);
                let batch = || links.down(leader, Relation::Batch).chain([leader]);
                if !batch().all(|member| !is_stale(member, sender, output.source.store) || self.add(member, output)) {
                    // Every other member would fail for the same reason.
                    batch().chain([root]).for_each(|member| self.blocked.insert(member));
                    return false;
                }
            }
            if state.is_missing() {
                self.add_followers(slot, output);
            }
        }
        true
    }

    /// Adds new objects that would otherwise have to wait until `slot` is acknowledged.
    fn add_followers(&mut self, slot: Slot, output: &Output<'_, '_>) {
        let links = &output.source.store.links;
        for follower in links.downs(slot) {
            let len = self.objects.len();
            if len >= MAX_FOLLOWERS {
                return;
            }
            // A member of a batch would bring the whole batch.
            let is_wanted = links.batch_leader(follower).is_none() && is_missing(follower, output.sender);
            if is_wanted && !self.add(follower, output) {
                self.objects.drain(len..).for_each(|(slot, _)| self.members.remove(slot));
            }
        }
    }

    /// Adds an object, after the parents and dependencies that it needs. The depth of links bounds the recursion.
    fn add(&mut self, slot: Slot, output: &Output<'_, '_>) -> bool {
        work::step();
        if self.members.contains(slot) {
            return true;
        }
        if self.blocked.contains(slot) || output.sent.contains(slot) {
            return false;
        }
        let (store, sender) = (output.source.store, &*output.sender);
        let state = sender.acks().state_of(slot);
        let is_available = match state.lifecycle() {
            Lifecycle::Unsent => sender.admitted_in(slot.block()).intersects(slot.mask()),
            Lifecycle::Dying { is_in_flight, .. } => !is_in_flight,
            _ => state.is_active(),
        };
        let batch = store.links.batch_leader(slot);
        let is_needed = |above: Slot| {
            is_missing(above, sender)
                || (batch.is_some() && store.links.batch_leader(above) == batch && is_stale(above, sender, store))
        };
        let is_added = is_available
            && (self.can_post || !needs_message(&state))
            && store.links.ups(slot).all(|above| !is_needed(above) || self.add(above, output));
        if is_added {
            self.objects.push((slot, state));
            self.members.insert(slot);
        } else {
            self.blocked.insert(slot);
        }
        is_added
    }
}

/// Whether an object is known to need a reliable message.
///
/// An object with a snapshot for its baseline has been slow to deliver. Each update of such a value costs the client a
/// copy, and nothing limits the snapshot's age, so its updates go one at a time even if they are small.
fn needs_message(state: &ObjectState) -> bool {
    state.is_oversize() || state.lifecycle() == Lifecycle::Present(Baseline::Snapshot)
}

/// Runs that are encoded for one client alone. Each starts with the bit that announces a run in a reliable message.
#[derive(Debug, Default)]
struct PrivateRuns {
    bits: BitWriter,
    writer: DeltaWriter,
    /// The header and the last slot of the open run.
    open: Option<(RunHeader, Slot, Gaps)>,
}

impl PrivateRuns {
    fn clear(&mut self) {
        self.bits.clear();
        self.open = None;
    }

    fn push(
        &mut self,
        (slot, header, tick): (Slot, RunHeader, Tick),
        subject: Option<Subject<'_>>,
        store: &Store,
        token_id: &mut impl FnMut(&[u32]) -> Option<u32>,
    ) {
        let mut gaps = match self.open {
            Some((open, last, gaps)) if open == header && last < slot => gaps,
            _ => {
                self.close();
                self.bits.put_bool(true);
                header.write(&mut self.bits, tick);
                Gaps::default()
            }
        };
        gaps.write(&mut self.bits, slot, 1);
        if let Some(subject) = subject {
            self.writer.write(&mut self.bits, &subject, &store.tables, token_id, &mut |_, _| {});
        }
        self.open = Some((header, slot, gaps));
    }

    fn close(&mut self) {
        if let Some((.., gaps)) = self.open.take() {
            gaps.write_stop(&mut self.bits);
        }
    }

    /// Ends the runs, and returns them as a reliable message with the state of `tick`.
    fn finish_message(&mut self, tick: Tick) -> Vec<u8> {
        self.close();
        self.bits.put_bool(false);
        let mut bytes = Vec::with_capacity(self.bits.len() / 8 + 9);
        bytes.extend_from_slice(&tick.0.to_le_bytes());
        self.bits.write_to(&mut bytes);
        bytes
    }
}

/// All that the encoding of a group depends on within a tick: each object's header, and the tick of the client's
/// snapshot of it. Snapshots of one object as of one tick are equal, whichever client they are kept for.
type GroupKey = SmallVec<[(Slot, RunHeader, Option<Tick>); 2]>;

/// What this thread has learned in this tick about groups that need reliable messages, so that each is encoded once
/// for all clients. It only saves work: a client gets the same bytes whether or not its group is found here.
#[derive(Debug, Default)]
struct LargeGroups {
    /// The lengths in bits, with token ids, of the groups that did not fit some client's packet.
    lengths: FxHashMap<GroupKey, usize>,
    messages: FxHashMap<GroupKey, Arc<[u8]>>,
}

#[derive(Debug, Default)]
pub(super) struct AtomicWriter {
    group: AtomicGroup,
    headers: Vec<(Slot, RunHeader)>,
    runs: PrivateRuns,
    large: LargeGroups,
    /// What has been encoded for this client in this tick, and could not be sent.
    wasted_bits: usize,
}

impl AtomicWriter {
    /// Forgets the previous client.
    #[inline]
    pub(super) fn start(&mut self) {
        self.group.blocked.clear();
        self.wasted_bits = 0;
    }

    /// Forgets the groups that were encoded in this tick.
    pub(super) fn finish_tick(&mut self) {
        self.large.lengths.clear();
        self.large.messages.clear();
    }

    /// Writes each object with its group, until the packets are full.
    #[inline]
    pub(super) fn write_all(&mut self, objects: &[BlockMask], output: &mut Output<'_, '_>) {
        if objects.is_empty() {
            return;
        }
        self.group.can_post = output.can_post();
        for slot in objects.iter().flat_map(|item| item.slots()) {
            let is_hopeless = !self.group.can_post
                && self.wasted_bits > MAX_WASTED_BITS
                && output.source.dirty.large_in(slot.block()).intersects(slot.mask());
            if !is_hopeless && self.group.gather(slot, output) {
                if !self.write_group(output) {
                    return;
                }
                self.group.can_post = output.can_post();
            }
        }
    }

    /// Sends the gathered group, or leaves it for a later tick. Returns whether the packets may have room for more.
    fn write_group(&mut self, output: &mut Output<'_, '_>) -> bool {
        let now = output.source.store.tick();
        self.headers.clear();
        for &(slot, state) in &self.group.objects {
            let key = state.update().map(|(view, baseline)| match baseline {
                Baseline::None => EncodingKey { view, base: None },
                Baseline::Acked(pair) => EncodingKey { view, base: Some(pair) }.within_reach(now),
                Baseline::Snapshot => {
                    EncodingKey { view, base: output.sender.acks_mut().snapshots_mut().use_baselines(slot, now) }
                }
            });
            self.headers.push((slot, RunHeader::new(key, state.end().map(|(end, _)| end))));
        }

        let (mut is_encoded_for_message, max_bits) = (false, output.packets.max_frame_bits());
        let mut run_bits = 0;
        if let Some(bits) = self.known_length(output).filter(|&bits| bits > max_bits) {
            run_bits = bits;
        } else if !self.group.objects.iter().any(|(_, state)| needs_message(state)) {
            let tokens = self.encode(true, output);
            run_bits = self.runs.bits.len();
            is_encoded_for_message = tokens.is_empty() && self.headers.iter().all(|(_, header)| header.end.is_none());
            let (known, table) = (output.sender.tokens(), &output.source.store.tokens);
            let new_tokens: SmallVec<[u32; 8]> = tokens.into_iter().filter(|&id| !known.knows(id, table)).collect();
            let bits = run_bits + new_tokens.iter().map(|&id| definition_bits(id, table)).sum::<usize>();
            if bits <= max_bits {
                let has_room = output.packets.reserve(bits);
                if has_room {
                    self.put_in_packet(&new_tokens, output);
                }
                return has_room;
            }
            self.large.lengths.insert(self.key(output), run_bits);
        }
        if self.group.can_post {
            self.post(is_encoded_for_message, output);
        } else {
            // A group that is known to need a message is gathered only while one can be posted, so this is a length
            // that was measured, here or for another client.
            self.wasted_bits += run_bits;
            for &(slot, _) in self.headers.iter().filter(|(_, header)| header.key.is_some()) {
                output.sender.acks_mut().transition(BlockMask::of(slot), ObjectState::on_found_oversize);
            }
        }
        true
    }

    fn key(&self, output: &Output<'_, '_>) -> GroupKey {
        let snapshots = output.sender.acks().snapshots();
        self.headers.iter().map(|&(slot, header)| (slot, header, snapshots.tick(slot))).collect()
    }

    /// The length of the group's runs, if they have been too long for a packet in this tick.
    fn known_length(&self, output: &Output<'_, '_>) -> Option<usize> {
        if self.large.lengths.is_empty() { None } else { self.large.lengths.get(&self.key(output)).copied() }
    }

    /// Encodes the group, and returns the token ids that it uses.
    fn encode(&mut self, has_token_ids: bool, output: &mut Output<'_, '_>) -> SmallVec<[u32; 8]> {
        let (store, mut tokens) = (output.source.store, SmallVec::<[u32; 8]>::new());
        let token_id =
            &mut |text: &[u32]| store.tokens.id_of(text).filter(|_| has_token_ids).inspect(|&id| tokens.push(id));
        self.runs.clear();
        for &(slot, header) in &self.headers {
            output.cache.mark_encoded(BlockMask::of(slot));
            let subject = header.key.and_then(|key| subject(slot, key, output.sender, store));
            self.runs.push((slot, header, store.tick()), subject, store, token_id);
        }
        self.runs.close();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    fn put_in_packet(&self, new_tokens: &[u32], output: &mut Output<'_, '_>) {
        let store = output.source.store;
        new_tokens.iter().for_each(|&id| output.sender.tokens_mut().define(id, &store.tokens, output.packets));
        // A run's frame tag is the one bit that announces a run in a message, so only the first must be left out.
        output.packets.frame(Frame::Run).append(&self.runs.bits, 1..self.runs.bits.len());
        for &(slot, header) in &self.headers {
            if let Some((profile, key)) = output.packets.profile().zip(header.key) {
                subject(slot, key, output.sender, store)
                    .inspect(|subject| add_to_profile(subject, true, store, profile));
            }
            output.sent.insert(slot);
            let objects = std::iter::once(BlockMask::of(slot));
            output.sender.on_sent(output.packets.number(), store.tick(), header.key, Content::of(header), objects);
        }
    }

    /// Sends the group as a reliable message. That may take any time, so tokens are written in full and ends wait.
    fn post(&mut self, is_encoded: bool, output: &mut Output<'_, '_>) {
        let (store, tick) = (output.source.store, output.source.store.tick());
        let (mut objects, mut profile) = (Vec::new(), ProfileCounters::default());
        let (mut prerequisites, mut dying) = (SparseSlots::default(), SparseSlots::default());
        self.headers.retain_mut(|&mut (slot, ref mut header)| {
            let Some(key) = header.key else { return false };
            dying.set(slot, header.end.take().is_some());
            let in_view = store.links.ups(slot).filter(|&above| output.sender.view_of(above).is_some());
            in_view.for_each(|above| prerequisites.set(above, true));
            objects.extend(store.at(slot).and_then(|object| object.snapshot(tick)).map(|object| (object, key.view)));
            if output.packets.profile().is_some() {
                subject(slot, key, output.sender, store)
                    .inspect(|sent| add_to_profile(sent, false, store, &mut profile));
            }
            output.sent.insert(slot);
            true
        });
        let key = self.key(output);
        let bytes = self.large.messages.get(&key).cloned().unwrap_or_else(|| {
            if !is_encoded {
                self.encode(false, output);
            }
            let bytes: Arc<[u8]> = self.runs.finish_message(tick).into();
            self.large.messages.insert(key, Arc::clone(&bytes));
            bytes
        });
        let message = output.outbox.push(StreamId::State, bytes);
        output.sender.on_posted(ReliableUpdate { message, tick, objects, prerequisites, dying, profile });
    }

    /// Sends the copy that a call needs of an object that has left the view, unless the client has that state already.
    pub(super) fn post_hidden_target(&mut self, slot: Slot, output: &mut Output<'_, '_>) {
        let Some((target, view)) = output.sender.holds().target(slot) else { return };
        let &TargetCopy { ref object, tick } = &**target;
        if output.sender.has_reached(slot, tick) || !output.can_post() {
            return;
        }
        let key = EncodingKey { view, base: None };
        let (header, subject) = (RunHeader::new(Some(key), None), Subject { object, history: object, key, tick });
        self.runs.clear();
        self.runs.push((slot, header, tick), Some(subject), output.source.store, &mut |_| None);
        let message = output.outbox.push(StreamId::State, self.runs.finish_message(tick));
        output.sender.on_copy_posted(PostedCopy { message, tick, slot });
    }
}
