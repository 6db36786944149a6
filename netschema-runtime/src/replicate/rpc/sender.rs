//! Numbers outgoing calls, and follows each reliable one until it must have run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{self, Order};
use super::{Channel, Load, MAX_LEAD, MAX_OPEN_BYTES, MAX_OPEN_CALLS, Occupancy, RpcMessage};
use crate::base::bits::BitWriter;
use crate::net::connection::{Frame, MessageId, Outbox, PacketBuilder, StreamId};
use crate::net::stats::ProfileKey;
use crate::protocol::rpc::CallLoad;
use crate::protocol::tables::Tables;
use crate::value::layout::Routing;
use crate::{ClientId, NetId, Tick};

/// About how many small unreliable calls fit in a packet.
const FEW_CALLS: usize = 64;

/// A reliable call that may not have run yet, or an unreliable one that is too large for a packet.
#[derive(Debug)]
struct Open {
    order: Order,
    reliable: bool,
    target: NetId,
    channel: Option<Channel>,
    message: Message,
    bytes: usize,
    relayed_from: Option<ClientId>,
}

#[derive(Debug)]
enum Message {
    /// The call of a heavy caller, which is kept out of the outbox while that has enough to send.
    Waiting(ProfileKey, Vec<u8>),
    Posted(MessageId),
}

/// An unreliable call of this round.
#[derive(Debug)]
struct Unreliable {
    call: RpcMessage,
    order: Order,
    relayed_from: Option<ClientId>,
    /// Whether its caller had more relayed in this round than a light one does.
    is_heavy: bool,
}

#[derive(Debug, Default)]
pub(crate) struct CallSender {
    pub(super) next: u64,
    /// The reliable calls are in the order made.
    open: Vec<Open>,
    open_occupancy: Occupancy,
    /// How many of the open calls are [waiting](Message::Waiting).
    waiting: usize,
    /// The newest open reliable call on each channel.
    newest: FxHashMap<Channel, u64>,
    unreliable: Vec<Unreliable>,
    unreliable_occupancy: Occupancy,
    bits: BitWriter,
}

impl CallSender {
    pub(crate) fn is_idle(&self) -> bool {
        self.open.is_empty() && self.unreliable.is_empty()
    }

    /// Whether another call can be taken after `more`.
    pub(crate) fn has_room(&self, more: Load) -> bool {
        self.load(more).fullness < 1.0
    }

    /// Whether a call can be taken, which is this end's own or is relayed from a client.
    pub(crate) fn has_room_for(&self, call: &RpcMessage, routing: &Routing, relayed_from: Option<ClientId>) -> bool {
        let Some(caller) = relayed_from else { return self.has_room(Load::default()) };
        let occupancy = if routing.reliable { &self.open_occupancy } else { &self.unreliable_occupancy };
        // The numbers after the oldest open call are divided like the queue.
        let max_lead = if occupancy.is_light(caller, call.args.len()) { MAX_LEAD / 4 * 3 } else { MAX_LEAD / 2 };
        occupancy.admits(relayed_from, call.args.len()) && self.next - self.floor() < max_lead
    }

    /// How full it would be with `more`.
    pub(crate) fn load(&self, more: Load) -> CallLoad {
        let Load { calls, bytes } = self.open_occupancy.total() + more;
        let lead = (self.next - self.floor()) as usize + more.calls;
        // The limits are powers of two, so these are exact.
        let parts = [(calls, MAX_OPEN_CALLS), (bytes, MAX_OPEN_BYTES), (lead, MAX_LEAD as usize)];
        let fullness = parts.into_iter().map(|(used, limit)| used.min(limit) as f32 / limit as f32).fold(0.0, f32::max);
        CallLoad { calls, bytes, fullness, queued: 0 }
    }

    fn floor(&self) -> u64 {
        self.open.iter().find(|open| open.reliable).map_or(self.next, |open| open.order.number)
    }

    /// Takes a call for which [there is room](Self::has_room). See [`Order::needs`].
    pub(crate) fn push(
        &mut self,
        call: &RpcMessage,
        needs: Option<Tick>,
        relayed_from: Option<ClientId>,
        tables: &Tables,
        outbox: &mut Outbox,
    ) {
        let routing = &call.routing(tables);
        let channel = Channel::of(call, routing);
        let after = channel.and_then(|channel| self.newest.get(&channel).copied());
        let order = Order { number: self.next, floor: self.floor(), after, needs };
        if routing.reliable {
            self.newest.extend(channel.map(|channel| (channel, order.number)));
            self.post(call, order, relayed_from, tables, outbox);
        } else if self.unreliable_occupancy.admits(relayed_from, call.args.len()) {
            let is_heavy =
                relayed_from.is_some_and(|caller| !self.unreliable_occupancy.is_light(caller, call.args.len()));
            self.unreliable_occupancy.add(relayed_from, call.args.len());
            self.unreliable.push(Unreliable { call: call.clone(), order, relayed_from, is_heavy });
        } else {
            return;
        }
        self.next += 1;
    }

    fn post(
        &mut self,
        call: &RpcMessage,
        order: Order,
        relayed_from: Option<ClientId>,
        tables: &Tables,
        outbox: &mut Outbox,
    ) {
        let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
        header::write(&mut bits, call, &order, tables);
        bits.write_to(&mut bytes);
        let (routing, account) = (&call.routing(tables), ProfileKey::Rpc(call.rpc));
        let message = if relayed_from.is_some_and(|caller| !self.open_occupancy.is_light(caller, call.args.len())) {
            self.waiting += 1;
            Message::Waiting(account, bytes)
        } else {
            Message::Posted(outbox.push_for(StreamId::Call, account, bytes))
        };
        let (target, channel, bytes) = (call.info.target, Channel::of(call, routing), call.args.len());
        self.open_occupancy.add(relayed_from, bytes);
        self.open.push(Open { order, reliable: routing.reliable, target, channel, message, bytes, relayed_from });
    }

    /// Gives the outbox as many waiting calls as it can send in this round, so that other reliable messages never queue behind a
    /// flood. Each caller may always have one call in the outbox, so that no flood starves another heavy caller.
    fn post_waiting(&mut self, allowance: usize, outbox: &mut Outbox) {
        let (mut room, mut served) = (outbox.room(allowance), FxHashSet::default());
        for Open { message, relayed_from, .. } in &mut self.open {
            match message {
                Message::Posted(message) => served.extend((!outbox.is_delivered(*message)).then_some(*relayed_from)),
                Message::Waiting(account, bytes) => {
                    if served.insert(*relayed_from) || room > 0 {
                        room = room.saturating_sub(bytes.len());
                        *message = Message::Posted(outbox.push_for(StreamId::Call, *account, std::mem::take(bytes)));
                        self.waiting -= 1;
                    }
                }
            }
        }
    }

    /// Writes this round's unreliable calls, and drops those for which there is no room.
    ///
    /// They go before the round's reliable messages: one that a later reliable call overtakes cannot run.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &Tables, outbox: &mut Outbox) {
        // Calls that the next packet can take wait for it. More than that would only crowd out newer ones.
        if (1..=FEW_CALLS).contains(&self.unreliable.len()) && packets.is_postponed() {
            return;
        }
        let mut unreliable = std::mem::take(&mut self.unreliable);
        // A flood of relayed calls must leave half of the round to the other calls and to state.
        let spared = if unreliable.is_empty() { 0 } else { packets.allowance() / 2 };
        for Unreliable { call, order, relayed_from, is_heavy } in unreliable.drain(..) {
            self.unreliable_occupancy.remove(relayed_from, call.args.len());
            self.bits.clear();
            header::write(&mut self.bits, &call, &order, tables);
            if self.bits.len() > packets.max_frame_bits() {
                // Half the room is kept for reliable calls.
                if self.has_room(Load::HALF) && self.open_occupancy.admits(relayed_from, call.args.len()) {
                    self.post(&call, order, relayed_from, tables, outbox);
                }
            } else if (!is_heavy || packets.allowance() > spared) && packets.reserve(self.bits.len()) {
                packets.frame_for(Frame::Call, ProfileKey::Rpc(call.rpc)).append(&self.bits, 0..self.bits.len());
            }
        }
        self.unreliable = unreliable;
        if self.waiting > 0 {
            self.post_waiting(packets.allowance(), outbox);
        }
    }

    /// Forgets the calls that must have run: delivered, after all that they wait for.
    ///
    /// `finish` is asked about each reliable call that waits only for its target to reach a tick, and says whether it has.
    pub(crate) fn settle(&mut self, outbox: &Outbox, mut finish: impl FnMut(NetId, Tick) -> bool) {
        let mut stalled = FxHashSet::default();
        self.open.retain(|&Open { order, reliable, target, channel, ref message, bytes, relayed_from }| {
            let channel = channel.filter(|_| reliable);
            let done = matches!(*message, Message::Posted(message) if outbox.is_delivered(message))
                && channel.is_none_or(|channel| !stalled.contains(&channel))
                && order.needs.filter(|_| reliable).is_none_or(|tick| finish(target, tick));
            if !done {
                stalled.extend(channel);
                return true;
            }
            self.open_occupancy.remove(relayed_from, bytes);
            if let Some(channel) = channel.filter(|channel| self.newest.get(channel) == Some(&order.number)) {
                self.newest.remove(&channel);
            }
            false
        });
    }
}
