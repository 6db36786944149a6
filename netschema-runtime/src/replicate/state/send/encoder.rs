//! The order of one client's tick, and the memory that a thread reuses for all its clients.

use super::block_mask::BlockMask;
use super::encode_cache::EncodeCache;
use super::history::HistoryNeeds;
use super::output::Output;
use super::packer::Packer;
use super::plan::{Plan, Source};
use super::priority::{Candidates, PriorityAccumulator};
use super::sender::StateSender;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask};
use crate::net::connection::{Outbox, PacketBuilder};
use crate::replicate::state::rates::UpdateRates;
use crate::world::store::Store;

/// One client's end of the state stream.
pub(crate) struct Recipient<'a, 'p> {
    pub sender: &'a mut StateSender,
    /// `None` while the game holds back the client's state.
    pub priorities: Option<&'a mut PriorityAccumulator>,
    pub packets: &'a mut PacketBuilder<'p>,
    pub outbox: &'a mut Outbox,
}

/// Nothing in an encoder affects the bytes that a client gets, so any thread can serve any client.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    cache: EncodeCache,
    needs: HistoryNeeds,
    plan: Plan,
    packer: Packer,
    candidates: Candidates,
    sent: Marks,
}

impl Encoder {
    /// Writes what a client is due. If that may not all fit, it is ranked by the weights that `weights` gives.
    #[inline]
    pub(crate) fn send<W: Fn(Slot) -> f32>(
        &mut self,
        Recipient { sender, priorities, packets, outbox }: Recipient<'_, '_>,
        source: Source<'_>,
        weights: impl FnOnce() -> W,
    ) {
        let Self { cache, needs, plan, packer, candidates, sent } = self;
        sender.plan(source, plan, needs);
        sent.clear();
        packer.start();
        let output = &mut Output { source, sender, packets, outbox, cache, sent };
        if priorities.is_none() {
            // A call that waited for held state would block every later call on its channel.
            output.sender.awaited_targets(source.store, &mut plan.hidden_targets);
            let ends = plan.individual.iter().map(|due| due.with(due.objects & output.sender.awaited_ends(due.block)));
            packer.write_individual(&Vec::from_iter(ends.filter(|ends| !ends.objects.is_empty())), output);
        }
        plan.hidden_targets.retain(|&slot| !output.sender.is_rekeyed(slot));
        plan.hidden_targets.iter().for_each(|&slot| packer.atomic().post_hidden_target(slot, output));
        let before = output.bytes();
        if let Some(priorities) = priorities.filter(|_| !plan.is_empty()) {
            let limit = output.packets.limited_allowance().map(|bytes| (plan.len(), bytes));
            if limit.is_none_or(|(count, bytes)| priorities.expects_to_fit(count, bytes)) {
                packer.write_individual(&plan.individual, output);
                packer.write_grouped(&plan.grouped, &mut plan.individual, output);
                if let Some((count, _)) = limit {
                    let bytes = output.bytes().wrapping_sub(before);
                    priorities.on_unranked(count, output.count_unsent(&plan.individual), bytes);
                }
            } else {
                demote_all(plan, output);
                priorities.write_ranked(&plan.individual, weights(), candidates, packer, output);
            }
        } else {
            demote_all(plan, output);
        }

        let is_silent = output.bytes() == before;
        let unsent = plan.individual.iter().map(|due| due.with(due.objects - sent.in_block(due.block)));
        sender.finish_tick(unsent.filter(|due| !due.objects.is_empty()), is_silent, source.store.tick());
    }

    /// Takes over what another thread's encoder has learned in this tick.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        other.cache.encoded().iter().for_each(|(block, objects)| self.cache.mark_encoded(BlockMask { block, objects }));
        self.needs.merge(&other.needs);
        other.clear();
    }

    /// Frees what no client needs, apart from the dead objects that are `needed_elsewhere`, and starts the store's next
    /// tick. Every client must have had its [`send`](Self::send).
    pub(crate) fn finish_tick(
        &mut self,
        store: &mut Store,
        rates: &UpdateRates,
        needed_elsewhere: impl Fn(Block) -> Mask,
    ) {
        store.free_dead(|block| self.needs.dead_in(block) | needed_elsewhere(block));
        store.advance(self.cache.encoded().iter(), |block| self.needs.oldest_in(block, rates));
        self.clear();
    }

    fn clear(&mut self) {
        self.cache.finish_tick();
        self.packer.atomic().finish_tick();
        self.plan.finish_tick();
        self.needs.clear();
    }
}

/// Moves the due members of groups to the state table, where each can wait or be sent on its own. Those that are sent in
/// this tick stay in step, and are promoted again in the next.
#[inline]
fn demote_all(plan: &mut Plan, output: &mut Output<'_, '_>) {
    if plan.grouped.as_slice().is_empty() {
        return;
    }
    for &objects in plan.grouped.as_slice().iter().flat_map(|run| &run.objects) {
        output.sender.demote(objects, output.source.store.tick());
        plan.individual.push(objects);
    }
    BlockMask::normalize(&mut plan.individual);
}
