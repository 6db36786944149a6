//! What a sender does when it learns that a packet or a message was delivered or lost.

use super::StateSender;
use crate::Tick;
use crate::base::mask::Mask;
use crate::net::connection::{Outbox, PacketOutcome};
use crate::net::stats::ProfileCounters;
use crate::replicate::state::send::block_mask::BlockMask;
use crate::replicate::state::send::group::GroupKey;
use crate::replicate::state::send::in_flight::{Content, SentRecord};
use crate::replicate::state::send::lifecycle::{ObjectState, Pending};
use crate::replicate::state::send::plan::Source;
use crate::world::store::Store;

impl StateSender {
    /// Learns the outcome of a packet that was sent in `tick`. The dirty sets must be up to date.
    #[inline]
    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome, tick: Tick, source: Source<'_>) {
        self.tokens.on_outcome(outcome);
        self.speculation.on_outcome(!outcome.acknowledged);
        while let Some(record) = self.in_flight.oldest().filter(|record| record.packet == outcome.number) {
            debug_assert_eq!(record.tick, tick);
            self.acks.settle(Tick(tick.0 - 1));
            if source.store.retention.logs_deliveries() {
                self.deliveries.push(record, outcome.acknowledged, self.in_flight.oldest_sent());
            }
            match record.content {
                Content::SpeculativeUpdate(_) if self.speculation.is_void(tick) => {}
                _ if outcome.acknowledged => self.on_acked(record, source.store),
                _ => self.on_lost(record, source),
            }
            self.in_flight.pop();
        }
        self.settle(source.store.tick());
    }

    #[inline]
    pub(super) fn settle(&mut self, now: Tick) {
        self.acks.settle(Tick(self.in_flight.oldest().map_or(now, |record| record.tick).0 - 1));
    }

    #[inline]
    fn on_acked(&mut self, SentRecord { tick, content, .. }: SentRecord, store: &Store) {
        self.backlog.set_round_trip(store.tick().since(tick));
        if let Content::GroupUpdate { is_listed: true, .. } = content {
            self.acked_list.set(tick, self.in_flight.oldest_objects());
        }
        match content {
            Content::GroupUpdate { .. } if tick > self.demoted_at => {}
            Content::GroupUpdate { key: GroupKey { view, .. }, .. }
            | Content::Update(view)
            | Content::SpeculativeUpdate(view) => {
                for acked in self.in_flight.oldest_objects() {
                    self.acks.transition_in_table(acked, |state| state.on_acked(tick, view));
                }
            }
            Content::End(_) => {
                for ended in self.in_flight.oldest_objects() {
                    self.recently_visible.insert(ended, store);
                    self.backlog.on_ends_acked(ended.objects.len());
                    let held = ended.objects & self.holds.in_block(ended.block);
                    self.acks.transition(ended.with(held), |state| state.on_end_acked(true));
                    self.acks.transition(ended.with(ended.objects - held), |state| state.on_end_acked(false));
                }
            }
        }
    }

    #[cold]
    fn on_lost(&mut self, SentRecord { tick, content, .. }: SentRecord, source: Source<'_>) {
        let mut lost = std::mem::take(&mut self.lost);
        lost.clear();
        lost.extend(self.in_flight.oldest_objects());
        match content {
            Content::End(_) => lost.drain(..).for_each(|ends| self.acks.transition(ends, ObjectState::on_end_lost)),
            Content::GroupUpdate { key, .. } => self.on_turn_lost(key, tick, &mut lost, source),
            // A client skips the rest of a speculative run after one missing baseline, so none in flight can be trusted.
            Content::Update(_) | Content::SpeculativeUpdate(_) => {
                let ticks = self.speculation.void_all(source.store.tick());
                lost.extend(self.in_flight.objects(ticks, |content| matches!(content, Content::SpeculativeUpdate(_))));
            }
        }
        for &lost in &lost {
            let held = lost.objects & self.holds.in_block(lost.block);
            self.acks.transition(lost.with(held), |state| state.restart(Pending::Urgent));
            self.acks.transition(lost.with(lost.objects - held), ObjectState::on_lost);
        }
        self.lost = lost;
    }

    /// Notes that part of a group's turn was lost, and removes from `lost` the members that are in the next turn. Those need
    /// no retransmission, and stay in the group.
    fn on_turn_lost(&mut self, key: GroupKey, turn: Tick, lost: &mut Vec<BlockMask>, source: Source<'_>) {
        BlockMask::normalize(lost);
        for BlockMask { block, objects } in lost.iter_mut() {
            self.acks.group(key).on_lost(*block, turn);
            // An object that has moved to another group since is sent whole there. A call should not wait for that.
            let others = self.acks.groups().iter().filter(|group| group.key() != key);
            *objects -=
                others.fold(Mask::NONE, |all, group| all | group.in_block(*block)) - self.holds.in_block(*block);
        }
        let group = self.acks.group(key);
        let next_turn = Tick(turn.0 + u64::from(group.period().get()));
        if next_turn >= source.store.tick() {
            for BlockMask { block, objects } in lost {
                *objects -= group.in_block(*block) & source.dirty.in_block(*block, group.period(), key.view);
            }
            return;
        }
        let is_update = |content| !matches!(content, Content::End(_));
        for BlockMask { block, objects } in self.in_flight.objects(next_turn..Tick(next_turn.0 + 1), is_update) {
            if let Ok(index) = lost.binary_search_by_key(&block, |lost| lost.block) {
                lost[index].objects -= group.in_block(block) & objects;
            }
        }
    }

    /// Takes note of the delivered reliable messages. Every outcome that `outbox` knows must have been reported here.
    #[inline]
    pub(crate) fn settle_messages(&mut self, outbox: &Outbox, store: &Store, profile: Option<&mut ProfileCounters>) {
        self.messages.settle(outbox, store, &mut self.acks, &mut self.holds, &mut self.deliveries, profile);
    }
}
