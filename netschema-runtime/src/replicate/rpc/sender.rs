//! Numbers outgoing calls, and tracks each reliable call until it must have run.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{self, Sequencing};
use super::load::{Load, MAX_OPEN_BYTES, MAX_OPEN_CALLS, SEQUENCE_WINDOW};
use super::{Channel, Occupancy, RpcMessage};
use crate::base::bits::BitWriter;
use crate::net::connection::{Frame, MessageId, Outbox, PacketBuilder, Payload, StreamId};
use crate::net::stats::ProfileKey;
use crate::protocol::rpc::CallLoad;
use crate::protocol::tables::Tables;
use crate::value::layout::Routing;
use crate::{ClientId, NetId, Tick};

/// About how many small unreliable calls fit in a packet.
const CALLS_PER_PACKET: usize = 64;

/// A reliable call that may not have run yet, or an unreliable one that is too large for a packet.
#[derive(Debug)]
struct OpenCall {
    sequencing: Sequencing,
    reliable: bool,
    target: NetId,
    channel: Option<Channel>,
    delivery: Delivery,
    bytes: usize,
    relayed_from: Option<ClientId>,
}

#[derive(Debug)]
enum Delivery {
    /// A heavy caller's call, which is kept out of the outbox while the outbox has enough to send.
    Waiting(ProfileKey, Payload),
    /// In the outbox, or already delivered.
    Posted(MessageId),
}

/// An unreliable call that waits for this tick's packets.
#[derive(Debug)]
struct UnreliableCall {
    call: RpcMessage,
    sequencing: Sequencing,
    relayed_from: Option<ClientId>,
    /// Whether its caller is [heavy](Occupancy) among this tick's unreliable calls.
    is_heavy: bool,
}

/// The sending half of the call stream.
#[derive(Debug, Default)]
pub(crate) struct CallSender {
    pub(super) next: u64,
    /// The reliable calls among these are in the order of their numbers.
    open: Vec<OpenCall>,
    open_occupancy: Occupancy,
    /// How many of the open calls are [waiting](Message::Waiting).
    waiting: usize,
    /// The newest open reliable call on each channel.
    newest: FxHashMap<Channel, u64>,
    unreliable: Vec<UnreliableCall>,
    unreliable_occupancy: Occupancy,
    bits: BitWriter,
}

impl CallSender {
    pub(crate) fn is_idle(&self) -> bool {
        self.open.is_empty() && self.unreliable.is_empty()
    }

    /// Whether there would still be room for a call after adding `more`.
    pub(crate) fn has_room(&self, more: Load) -> bool {
        self.load(more).fullness < 1.0
    }

    /// Whether there is room for a call, which is either this peer's own or relayed from a client.
    pub(crate) fn has_room_for(&self, call: &RpcMessage, routing: &Routing, relayed_from: Option<ClientId>) -> bool {
        let Some(caller) = relayed_from else { return self.has_room(Load::default()) };
        let occupancy = if routing.reliable { &self.open_occupancy } else { &self.unreliable_occupancy };
        // The sequence window is shared like the queue, so that relayed calls cannot use it up.
        let window =
            if occupancy.is_light(caller, call.args.len()) { SEQUENCE_WINDOW / 4 * 3 } else { SEQUENCE_WINDOW / 2 };
        occupancy.admits(relayed_from, call.args.len()) && self.next - self.floor() < window
    }

    /// How full the queue would be after adding `more`.
    pub(crate) fn load(&self, more: Load) -> CallLoad {
        let Load { calls, bytes } = self.open_occupancy.total() + more;
        let numbers = (self.next - self.floor()) as usize + more.calls;
        // The limits are powers of two, so these are exact.
        let parts = [(calls, MAX_OPEN_CALLS), (bytes, MAX_OPEN_BYTES), (numbers, SEQUENCE_WINDOW as usize)];
        let fullness = parts.into_iter().map(|(used, limit)| used.min(limit) as f32 / limit as f32).fold(0.0, f32::max);
        CallLoad { calls, bytes, fullness, queued: 0 }
    }

    /// The number of the oldest reliable call that may not have run.
    fn floor(&self) -> u64 {
        self.open.iter().find(|open| open.reliable).map_or(self.next, |open| open.sequencing.number)
    }

    /// Adds a call. The caller has checked that [there is room](Self::has_room). For `needs`, see
    /// [`Sequencing::needs`].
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
        let sequencing = Sequencing { number: self.next, floor: self.floor(), after, needs };
        if routing.reliable {
            self.newest.extend(channel.map(|channel| (channel, sequencing.number)));
            self.post(call, sequencing, relayed_from, tables, outbox);
        } else if self.unreliable_occupancy.admits(relayed_from, call.args.len()) {
            let is_heavy =
                relayed_from.is_some_and(|caller| !self.unreliable_occupancy.is_light(caller, call.args.len()));
            self.unreliable_occupancy.add(relayed_from, call.args.len());
            self.unreliable.push(UnreliableCall { call: call.clone(), sequencing, relayed_from, is_heavy });
        } else {
            return;
        }
        self.next += 1;
    }

    /// Sends a call as a reliable message.
    fn post(
        &mut self,
        call: &RpcMessage,
        sequencing: Sequencing,
        relayed_from: Option<ClientId>,
        tables: &Tables,
        outbox: &mut Outbox,
    ) {
        self.bits.clear();
        header::write(&mut self.bits, call, &sequencing, tables);
        let bytes = Payload::new(&self.bits, Arc::clone(&call.args));
        let (routing, key) = (&call.routing(tables), ProfileKey::Rpc(call.rpc));
        let delivery = if relayed_from.is_some_and(|caller| !self.open_occupancy.is_light(caller, call.args.len())) {
            self.waiting += 1;
            Delivery::Waiting(key, bytes)
        } else {
            Delivery::Posted(outbox.push_for(StreamId::Call, key, bytes))
        };
        let (target, channel, bytes) = (call.info.target, Channel::of(call, routing), call.args.len());
        self.open_occupancy.add(relayed_from, bytes);
        self.open.push(OpenCall {
            sequencing,
            reliable: routing.reliable,
            target,
            channel,
            delivery,
            bytes,
            relayed_from,
        });
    }

    /// Gives the outbox as many waiting calls as it can send in this tick, so that other reliable messages never queue
    /// behind a flood. Each caller may always have one call in the outbox, so that one flood cannot starve another
    /// heavy caller.
    fn post_waiting(&mut self, allowance: usize, outbox: &mut Outbox) {
        let (mut room, mut served) = (outbox.room(allowance), FxHashSet::default());
        for OpenCall { delivery, relayed_from, .. } in &mut self.open {
            match delivery {
                Delivery::Posted(id) => served.extend((!outbox.is_delivered(*id)).then_some(*relayed_from)),
                Delivery::Waiting(key, bytes) => {
                    if served.insert(*relayed_from) || room > 0 {
                        room = room.saturating_sub(bytes.len());
                        *delivery = Delivery::Posted(outbox.push_for(StreamId::Call, *key, std::mem::take(bytes)));
                        self.waiting -= 1;
                    }
                }
            }
        }
    }

    /// Writes this tick's unreliable calls, and drops those for which there is no room.
    ///
    /// Call it before the outbox writes. An unreliable call cannot run once a later reliable call has overtaken it.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &Tables, outbox: &mut Outbox) {
        // While the budget saves up for a packet, keep the calls that it can take. Keeping more would crowd out newer
        // calls.
        if (1..=CALLS_PER_PACKET).contains(&self.unreliable.len()) && packets.is_postponed() {
            return;
        }
        let mut unreliable = std::mem::take(&mut self.unreliable);
        // A flood of relayed calls must leave half of the tick's bytes to other calls and to state.
        let reserved = if unreliable.is_empty() { 0 } else { packets.allowance() / 2 };
        for UnreliableCall { call, sequencing, relayed_from, is_heavy } in unreliable.drain(..) {
            self.unreliable_occupancy.remove(relayed_from, call.args.len());
            self.bits.clear();
            header::write(&mut self.bits, &call, &sequencing, tables);
            let bits = self.bits.len() + 8 * call.args.len();
            if bits > packets.max_frame_bits() {
                // A call that fits no packet has to be fragmented. Such calls may use only half of the queue, so that
                // they cannot make reliable calls fail.
                if self.has_room(Load::HALF) && self.open_occupancy.admits(relayed_from, call.args.len()) {
                    self.post(&call, sequencing, relayed_from, tables, outbox);
                }
            } else if (!is_heavy || packets.allowance() > reserved) && packets.reserve(bits) {
                let out = packets.frame_for(Frame::Call, ProfileKey::Rpc(call.rpc));
                out.append(&self.bits, 0..self.bits.len());
                out.put_bytes(&call.args);
            }
        }
        self.unreliable = unreliable;
        if self.waiting > 0 {
            self.post_waiting(packets.allowance(), outbox);
        }
    }

    /// Forgets the calls that must have run, because they and all that they wait for have been delivered.
    ///
    /// `has_reached` is called for each reliable call that waits only for its target to reach a tick, and says whether
    /// it has.
    pub(crate) fn settle(&mut self, outbox: &Outbox, mut has_reached: impl FnMut(NetId, Tick) -> bool) {
        let mut blocked = FxHashSet::default();
        self.open.retain(|&OpenCall { sequencing, reliable, target, channel, ref delivery, bytes, relayed_from }| {
            let channel = channel.filter(|_| reliable);
            let done = matches!(*delivery, Delivery::Posted(id) if outbox.is_delivered(id))
                && channel.is_none_or(|channel| !blocked.contains(&channel))
                && sequencing.needs.filter(|_| reliable).is_none_or(|tick| has_reached(target, tick));
            if !done {
                blocked.extend(channel);
                return true;
            }
            self.open_occupancy.remove(relayed_from, bytes);
            if let Some(channel) = channel.filter(|channel| self.newest.get(channel) == Some(&sequencing.number)) {
                self.newest.remove(&channel);
            }
            false
        });
        debug_assert!(!self.open.is_empty() || (self.newest.is_empty() && self.waiting == 0));
    }
}
