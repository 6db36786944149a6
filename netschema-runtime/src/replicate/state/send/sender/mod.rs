//! Tracks what one client should have of the store, and what it is known to have.

mod outcomes;

use std::sync::Arc;

use smallvec::SmallVec;

use super::acks::AckState;
use super::admission::Admission;
use super::block_mask::BlockMask;
use super::deliveries::{Delivery, DeliveryLog};
use super::departures::{DespawnBacklog, RecentlyVisible};
use super::history::HistoryNeeds;
use super::holds::{Holds, TargetCopy};
use super::in_flight::{Content, InFlight, SentObjects};
use super::lifecycle::{Baseline, Due, Lifecycle, ObjectState, Pending};
use super::listed::AckedList;
use super::messages::{Messages, PostedCopy, ReliableUpdate};
use super::plan::{Plan, Source};
use super::speculation::Speculation;
use super::table::Entry;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask};
use crate::net::connection::PacketNumber;
use crate::net::connection::handshake::ClientLimits;
use crate::replicate::state::format::{EncodingKey, End};
use crate::replicate::state::rates::{Period, UpdateRates};
use crate::replicate::token::TokenSender;
use crate::value::view::View;
use crate::world::store::Store;
use crate::world::work;
use crate::{NetId, Tick};

/// The sending half of the state stream.
///
/// Interest says what the client should see, calls say what it must have first, and outcomes say what has arrived. Those
/// may come in any order. [`Encoder::send`](super::Encoder::send) must then run once in every tick, even if nothing may be
/// sent, because a baseline group takes every past turn to have been served.
#[derive(Debug)]
pub(crate) struct StateSender {
    acks: AckState,
    in_flight: InFlight,
    deliveries: DeliveryLog,
    acked_list: AckedList,
    speculation: Speculation,
    messages: Messages,
    holds: Holds,
    tokens: TokenSender,
    recently_visible: RecentlyVisible,
    backlog: DespawnBacklog,
    admission: Admission,
    /// How many objects the client keeps after they leave its view.
    cache_size: usize,
    /// What was due in the last tick, if nothing at all could be sent then. A tight budget sends only in every few ticks,
    /// and all turns of a block could fall between those.
    overdue: Vec<BlockMask>,
    /// The last tick in which members of groups were demoted for lack of room. Acknowledgements of group updates up to
    /// this tick are applied to the table too, or those objects would keep needlessly old baselines.
    demoted_at: Tick,
    /// The members of groups that calls need in this tick. One becomes urgent if its group does not send it after all.
    required: Marks,
    /// Memory for handling a loss.
    lost: Vec<BlockMask>,
}

impl StateSender {
    pub(crate) fn new(cache_size: usize, rates: &UpdateRates) -> Self {
        Self {
            acks: AckState::new(rates.levels()),
            in_flight: InFlight::default(),
            deliveries: DeliveryLog::default(),
            acked_list: AckedList::default(),
            speculation: Speculation::default(),
            messages: Messages::default(),
            holds: Holds::default(),
            tokens: TokenSender::default(),
            recently_visible: RecentlyVisible::default(),
            backlog: DespawnBacklog::default(),
            admission: Admission::default(),
            cache_size,
            overdue: Vec::new(),
            demoted_at: Tick(0),
            required: Marks::default(),
            lost: Vec::new(),
        }
    }

    pub(crate) fn set_limits(&mut self, limits: ClientLimits) {
        self.admission.set_limits(limits);
    }

    /// Prefetches what nearly every tick looks at.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.in_flight.prefetch();
        self.acked_list.prefetch();
        self.acks.prefetch();
    }

    /// Prefetches what a change of the view looks at.
    #[inline]
    pub(crate) fn prefetch_view(&self) {
        self.acks.prefetch_known();
        self.acks.prefetch();
    }

    /// Puts objects in view, or changes how they are seen.
    #[inline]
    pub(crate) fn show(&mut self, block: Block, objects: Mask, view: View, store: &Store) {
        self.acks.show(BlockMask { block, objects }, view, store);
    }

    /// Takes objects out of view. They get no more updates, but an object does not end until its calls have run.
    #[inline]
    pub(crate) fn hide(&mut self, block: Block, objects: Mask) {
        if !objects.is_empty() && objects.intersects(self.acks.known(block)) {
            self.acks.transition(BlockMask { block, objects }, ObjectState::hide);
        }
    }

    /// How the client is meant to see an object, if it is in view.
    #[inline]
    pub(crate) fn view_of(&self, slot: Slot) -> Option<View> {
        if !self.acks.known(slot.block()).intersects(slot.mask()) {
            return None;
        }
        self.acks.group_of(slot).map(|group| group.key().view).or_else(|| self.acks.state_of(slot).view())
    }

    /// The objects of a block for which [`view_of`](Self::view_of) may give a view. It gives none for any other.
    pub(crate) fn known_in(&self, block: Block) -> Mask {
        self.acks.known(block)
    }

    /// The objects of a block that are in view at `level`.
    #[cfg(feature = "edges")]
    pub(crate) fn at_level(&self, block: Block, level: crate::Level) -> Mask {
        let groups = self.acks.groups().iter().filter(|group| group.key().view.level == level);
        let in_table = self.select(block, |state| state.view().is_some_and(|view| view.level == level));
        groups.fold(in_table, |all, group| all | group.in_block(block))
    }

    /// The objects of a block that are in view, and are not known to have arrived.
    pub(crate) fn missing(&self, block: Block) -> Mask {
        self.select(block, ObjectState::is_missing)
    }

    /// The objects of a block that the client has yet to get, or has yet to be rid of.
    pub(crate) fn unsynced(&self, block: Block, store: &Store) -> Mask {
        self.select(block, |state| state.is_missing() || state.view().is_none())
            | (self.acks.known(block) & store.dead_in(block))
    }

    /// The targets of open calls that must be sent as copies, for a client that is sent no other state.
    pub(super) fn awaited_targets(&self, store: &Store, targets: &mut Vec<Slot>) {
        targets.clear();
        let is_awaited = |&slot: &Slot| self.acks.state_of(slot).is_active() && !self.is_current(slot, store);
        targets.extend(self.holds.slots().filter(is_awaited));
    }

    /// The objects of a block whose ends the target of a call is waiting for.
    pub(super) fn awaited_ends(&self, block: Block) -> Mask {
        let blocking = self.admission.blocking_calls_in(block);
        if blocking.is_empty() { blocking } else { blocking & self.select(block, |state| state.end().is_some()) }
    }

    /// Whether an object must wait for the end of the one that had its key.
    pub(super) fn is_rekeyed(&self, slot: Slot) -> bool {
        self.admission.rekeyed_in(slot.block()).intersects(slot.mask())
    }

    /// The objects of a block that are in the state table, and whose state is `wanted`.
    pub(super) fn select(&self, block: Block, wanted: impl Fn(&ObjectState) -> bool) -> Mask {
        let entries = self.acks.table().in_block(block).iter().filter(|entry| wanted(&entry.state));
        entries.fold(Mask::NONE, |all, entry| all | entry.objects)
    }

    /// How many objects have an update or an end that is still to be sent.
    pub(crate) fn unsent_count(&self, Source { store, dirty, .. }: Source<'_>) -> usize {
        let in_table = self.acks.table().iter().filter(|entry| entry.state.due() != Due::Never);
        let in_groups = self.acks.groups().iter().filter(|group| !group.is_empty()).map(|group| {
            let (period, view) = (group.period(), group.key().view);
            let changed = dirty.iter(period, view).map(|item| (item.objects & group.in_block(item.block)).len());
            changed.sum::<usize>() + group.unsent_joining(store.tick(), |block| dirty.in_block(block, period, view))
        });
        in_table.map(|entry| entry.objects.len()).chain(in_groups).sum()
    }

    /// Whether the client has acknowledged everything that it should have.
    pub(crate) fn is_idle(&self, source: Source<'_>) -> bool {
        self.in_flight.oldest().is_none()
            && self.acks.table().iter().all(|entry| entry.state.is_active() && entry.state.view().is_some())
            && self.unsent_count(source) == 0
    }

    /// Whether the client is known to have an object as it is now.
    pub(super) fn is_current(&self, slot: Slot, store: &Store) -> bool {
        store.at(slot).is_some_and(|object| self.acks.state_of(slot).is_current(object.newest().tick))
    }

    /// Makes sure that an object in view reaches the client as it is now, and returns a tick that the client's copy will
    /// then have reached.
    pub(crate) fn require(&mut self, slot: Slot, store: &Store) -> Tick {
        // A call's target has usually just moved. Its group then sends it in this tick anyway.
        let is_due = self.acks.group_of(slot).is_some_and(|group| {
            group.period() == Period::MIN
                && store.changes.seen_by(slot.block(), group.key().view).intersects(slot.mask())
        });
        if is_due {
            self.required.insert(slot);
        } else if self.is_current(slot, store) {
            return Tick(0);
        } else {
            self.acks.transition(BlockMask::of(slot), |state| state.request(Pending::Urgent));
        }
        store.tick()
    }

    /// Has an object in view sent in its next turn, even if it has not changed.
    pub(crate) fn refresh(&mut self, slot: Slot) {
        if self.view_of(slot).is_some() {
            self.acks.transition(BlockMask::of(slot), |state| state.restart(Pending::Changed));
        }
    }

    /// Keeps an object in view from ending until a matching [`release`](Self::release).
    pub(crate) fn hold(&mut self, target: &Arc<TargetCopy>, view: View) {
        self.holds.add(target, view);
    }

    pub(crate) fn release(&mut self, slot: Slot) {
        self.holds.release(slot);
    }

    /// Whether the client is known to have a [held](Self::hold) object as of `tick` or later.
    pub(crate) fn has_reached(&self, slot: Slot, tick: Tick) -> bool {
        let state = self.acks.state_of(slot);
        let acked = match state.lifecycle() {
            Lifecycle::Present(Baseline::Acked(pair)) => pair.newer,
            Lifecycle::Present(Baseline::Snapshot) => self.acks.snapshots().tick(slot).unwrap_or_default(),
            _ => Tick(0),
        };
        (state.is_present() && acked >= tick) || self.holds.has_delivered(slot, tick)
    }

    /// Whether a reliable message has the last state of a destroyed object. The client may have had the object's end
    /// already, and then keeps nothing of the message that an update could be encoded against.
    pub(crate) fn is_ending_by_message(&self, slot: Slot) -> bool {
        self.messages.has_last_state_of(slot)
    }

    /// Makes [`had_recently`](Self::had_recently) hold for `ticks` after the client has acknowledged that an object left.
    pub(crate) fn remember_departures(&mut self, ticks: u64) {
        self.recently_visible.set_window(ticks);
    }

    /// Whether the client may have a living object in view, or had it a moment ago, and so may make calls on it.
    pub(crate) fn had_recently(&self, id: NetId, now: Tick) -> bool {
        !matches!(self.acks.state_of(id.slot).lifecycle(), Lifecycle::Absent | Lifecycle::Unsent | Lifecycle::Cached)
            || self.recently_visible.contains(id, now)
    }

    /// The updates and ends that the client is known to have received after [some tick](Self::deliveries_start), in no
    /// particular order. `is_acked` knows the packets that were acknowledged without an [outcome](Self::on_outcome) that said so.
    pub(crate) fn deliveries(&self, is_acked: impl Fn(PacketNumber) -> bool + Copy) -> impl Iterator<Item = Delivery> {
        let acked = self.in_flight.iter().filter(move |(record, _)| is_acked(record.packet));
        let unreported =
            acked.flat_map(|(record, sent)| sent.map(move |sent| Delivery::new(record.tick, record.content, sent)));
        self.deliveries.iter(is_acked).chain(unreported).filter(|delivery| delivery.tick > self.deliveries.start())
    }

    /// Takes note of the packets that were acknowledged after they had timed out. It waits a rewind window for that.
    #[inline]
    pub(crate) fn settle_late_acks(&mut self, store: &Store, is_acked: impl Fn(PacketNumber) -> bool) {
        self.deliveries.settle_lost(Tick(store.tick().0.saturating_sub(store.retention.window())), is_acked);
    }

    pub(crate) fn deliveries_start(&self) -> Tick {
        self.deliveries.start()
    }

    /// Takes in this tick's changes, lists what could be sent, and reports what the store must keep.
    #[inline]
    pub(super) fn plan(&mut self, source: Source<'_>, plan: &mut Plan, needs: &mut HistoryNeeds) {
        let Source { store, dirty, .. } = source;
        plan.clear();
        self.settle(store.tick());
        for (block, objects) in dirty.rescheduled().iter() {
            self.acks.transition(BlockMask { block, objects }, |state| state.restart(Pending::Changed));
            self.hurry_required(BlockMask { block, objects });
        }
        for (block, objects) in dirty.died().iter() {
            // This also demotes the dead from their groups, so that they are found in the table.
            let objects = objects & self.acks.known(block);
            self.acks.transition(BlockMask { block, objects }, ObjectState::evict);
        }
        self.acks.collect_changes(store);
        let dead = self.review_table(source, plan);
        self.backlog.update(dead, store.tick());
        self.acks.compact();

        plan.add_table(&self.acks, &self.overdue, |block| self.admitted_in(block), source, needs);
        let settled = self.acks.settled();
        self.acks.groups_mut().iter_mut().for_each(|group| plan.add_group(group, settled, source, needs));
        self.messages.report_needs(needs);
        self.deliveries.trim(store.tick(), &store.retention);
        if self.deliveries.is_delayed(store.tick(), &store.retention) {
            self.keep_delayed_versions(store.retention.window(), needs);
        }
        if let Some(record) = self.in_flight.oldest() {
            self.acks.table().iter().map(|entry| entry.block).for_each(|block| needs.keep_in_block(block, record.tick));
        }
    }

    /// Asks for the versions that the client may be showing of objects that wait for the budget. Those can be older than
    /// the rewind window, because the client shows such an object late by the gap between its updates.
    fn keep_delayed_versions(&self, window: u64, needs: &mut HistoryNeeds) {
        for entry in self.acks.table().iter() {
            if let Some(Baseline::Acked(pair)) = entry.state.baseline() {
                let gap = pair.newer.since(pair.older).min(window);
                needs.keep_in_block(entry.block, Tick(pair.older.0.saturating_sub(window + gap)));
            }
        }
    }

    fn hurry_required(&mut self, delayed: BlockMask) {
        let objects = delayed.objects & self.required.in_block(delayed.block);
        self.acks.transition(delayed.with(objects), |state| state.request(Pending::Urgent));
    }

    /// The objects of a block that may be sent even though they are new to the client.
    pub(super) fn admitted_in(&self, block: Block) -> Mask {
        let is_closed = self.backlog.is_behind() || self.admission.is_crowded();
        (if is_closed { self.holds.in_block(block) } else { Mask::ALL }) - self.admission.rekeyed_in(block)
    }

    /// Starts the ends that are due, and promotes the objects that are in step. Returns how many objects are dead.
    #[inline]
    fn review_table(&mut self, Source { store, rates, .. }: Source<'_>, plan: &mut Plan) -> usize {
        let (mut departing, mut in_step) = (SmallVec::<[Entry; 8]>::new(), SmallVec::<[_; 16]>::new());
        let (mut dead_count, mut has_new, mut has_hidden) = (0, false, false);
        for entry in self.acks.table().iter() {
            let (state, dead) = (&entry.state, entry.objects & store.dead_in(entry.block));
            work::step();
            dead_count += dead.len();
            has_new |= state.lifecycle() == Lifecycle::Unsent;
            has_hidden |= state.view().is_none();
            let objects = match (state.is_active(), state.view()) {
                (true, None) => entry.objects,
                (false, None) => continue,
                _ if matches!(state.lifecycle(), Lifecycle::InMessage { .. }) => continue,
                _ => dead,
            };
            if !objects.is_empty() {
                departing.push(Entry { objects, ..*entry });
            }
            let promotion = state.promotion().filter(|&(_, oldest)| oldest < self.acks.settled());
            in_step.extend(promotion.map(|promotion| (entry.with(entry.objects - dead), promotion)));
        }
        in_step.into_iter().for_each(|(objects, (view, oldest))| self.acks.promote(objects, view, oldest, rates));
        departing.iter().for_each(|entry| self.start_ends(entry, store, plan));
        while let Some(slot) = self.acks.snapshots().overflow(self.cache_size) {
            self.acks.transition(BlockMask::of(slot), ObjectState::evict);
        }
        self.admission.clear();
        if has_new && (has_hidden || dead_count > 0) {
            self.admission.decide(&self.acks, &self.holds, store);
        }
        dead_count
    }

    /// Starts the end of each of these hidden or dead objects, unless a call or a reliable message holds it back.
    fn start_ends(&mut self, entry: &Entry, store: &Store, plan: &mut Plan) {
        let (block, held) = (entry.block, entry.objects & self.holds.in_block(entry.block));
        let free = entry.objects - held - self.messages.prerequisites_in(block);
        if entry.state.view().is_none() {
            plan.hidden_targets.extend(block.slots(held));
            let cacheable = if self.cache_size > 0 { free - store.dead_in(block) } else { Mask::NONE };
            let cached = cacheable.filter(|place| self.acks.take_snapshot(block.slot(place), store));
            self.acks.transition(entry.with(cached), |state| state.leave(true));
            self.acks.transition(entry.with(free - cached), |state| state.leave(false));
            return;
        }
        let (current, torn_off) =
            (free.filter(|place| self.is_current(block.slot(place), store)), store.torn_off_in(block));
        for (end, objects) in [(End::Destroyed, free - torn_off), (End::TornOff, free & torn_off)] {
            self.acks.transition(entry.with(objects & current), |state| state.die(end, true));
            self.acks.transition(entry.with(objects - current), |state| state.die(end, false));
        }
    }

    /// Moves due members of groups to the table, because they may not all be sent in this turn.
    pub(super) fn demote(&mut self, objects: BlockMask, now: Tick) {
        self.acks.transition(objects, |_| {});
        self.demoted_at = now;
    }

    /// Notes what went into a packet.
    #[inline]
    pub(super) fn on_sent(
        &mut self,
        packet: PacketNumber,
        now: Tick,
        key: Option<EncodingKey>,
        content: Content,
        objects: impl ExactSizeIterator<Item = BlockMask> + Clone,
    ) {
        match content {
            Content::GroupUpdate { .. } => {}
            Content::Update(_) | Content::SpeculativeUpdate(_) => {
                objects.clone().for_each(|sent| self.acks.transition(sent, |state| state.on_sent(now)))
            }
            Content::End(_) => objects.clone().for_each(|sent| self.acks.transition(sent, ObjectState::on_end_sent)),
        }
        self.in_flight.push(packet, now, content, objects.map(|objects| SentObjects::new(objects, key, now)));
    }

    pub(super) fn on_posted(&mut self, update: ReliableUpdate) {
        self.messages.push_update(update, &mut self.acks);
    }

    pub(super) fn on_copy_posted(&mut self, copy: PostedCopy) {
        self.messages.push_copy(copy, &mut self.acks);
    }

    /// Ends the tick, given the objects that were due and found no room. `is_silent` if nothing at all was sent.
    #[inline]
    pub(super) fn finish_tick(&mut self, unsent: impl Iterator<Item = BlockMask>, is_silent: bool, now: Tick) {
        self.overdue.clear();
        for objects in unsent {
            self.acks.transition_in_table(objects, |state| state.restart(Pending::No));
            self.hurry_required(objects);
            self.deliveries.on_short_of_room(now);
            if is_silent {
                self.overdue.push(objects);
            }
        }
        self.required.clear();
        if is_silent {
            BlockMask::normalize(&mut self.overdue);
        }
        if cfg!(debug_assertions) {
            self.acks.check_invariants();
        }
    }

    pub(super) fn acks(&self) -> &AckState {
        &self.acks
    }

    pub(super) fn acks_mut(&mut self) -> &mut AckState {
        &mut self.acks
    }

    pub(super) fn acked_list(&self) -> &AckedList {
        &self.acked_list
    }

    pub(super) fn may_speculate(&self) -> bool {
        self.speculation.is_worthwhile()
    }

    pub(super) fn holds(&self) -> &Holds {
        &self.holds
    }

    pub(super) fn tokens(&self) -> &TokenSender {
        &self.tokens
    }

    pub(super) fn tokens_mut(&mut self) -> &mut TokenSender {
        &mut self.tokens
    }
}
