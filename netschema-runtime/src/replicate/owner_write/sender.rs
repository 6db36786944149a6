//! What a client has written to its objects, and how much of that the server has.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::history::{Base, History};
use super::{FieldSet, Footing, LENGTH_ORDER};
use crate::NetId;
use crate::base::bits::BitWriter;
use crate::net::connection::{
    Frame, MessageId, Outbox, PacketBuilder, PacketNumber, PacketOutcome, SendTick, StreamId,
};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::replicate::state::write_id;
use crate::value::snapshot::Snapshot;
use crate::world::store::WriteEpoch;

/// What a client has made of one state.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub value: Snapshot,
    /// The switchable fields that the game has changed behind this write epoch.
    pub edited: FieldSet,
    /// Those of them that the client is sent at present.
    pub covered: FieldSet,
}

/// The writes to one state behind one write epoch.
#[derive(Debug)]
struct Written {
    state: StateId,
    write_epoch: WriteEpoch,
    write: Write,
    /// The stamp of the first record that held `write`.
    sent: Option<SendTick>,
    base: Option<Base>,
    history: History,
}

impl Written {
    fn is_delivered(&self) -> bool {
        self.sent.zip(self.base).is_some_and(|(sent, base)| base.newer >= sent)
    }
}

/// The writes to one object.
///
/// Its records go on until the last is acknowledged, even if all that they held is void, since calls wait for them.
#[derive(Debug, Default)]
struct Outflow {
    /// Sorted by state.
    states: Vec<Written>,
    /// The stamps of the last record that was sent, and of the last that was acknowledged.
    sent: Option<SendTick>,
    acknowledged: Option<SendTick>,
    /// Whether it is in [`WriteSender::due`].
    is_due: bool,
    /// Whether its last record is in a reliable message, which the next must not overtake.
    is_posted: bool,
    /// Whether its record was too large for a packet when last tried.
    is_bulky: bool,
}

impl Outflow {
    fn is_idle(&self) -> bool {
        !self.is_due && self.sent == self.acknowledged
    }

    fn encode(&self, id: NetId, stamp: SendTick, tables: &Tables, [out, row]: &mut [BitWriter; 2]) {
        out.clear();
        write_id(out, id);
        for written in self.states.iter().filter(|written| !written.is_delivered()) {
            let form = &tables.state(written.state).form;
            let Some(baseline) = written.history.baseline(written.base, stamp, form) else { continue };
            row.clear();
            written.write.value.encode(row, &baseline, form);
            out.put_bool(true);
            out.put_golomb(tables.owned.partition_point(|&state| state < written.state) as u64, 0);
            written.base.map_or(Footing::First(written.write_epoch), Footing::On).write(out, stamp);
            let switchable = &tables.state(written.state).switchable;
            switchable.iter().for_each(|field| out.put_bool(written.write.covered.contains(field)));
            out.put_golomb(row.len() as u64, LENGTH_ORDER);
            out.append(row, 0..row.len());
        }
        out.put_bool(false);
    }

    fn on_sent(&mut self, stamp: SendTick, tables: &Tables) {
        (self.sent, self.is_due) = (Some(stamp), false);
        for written in self.states.iter_mut().filter(|written| !written.is_delivered()) {
            written.sent.get_or_insert(stamp);
            written.history.push(stamp, written.write.value.clone(), written.base, &tables.state(written.state).form);
        }
    }

    fn on_acknowledged(&mut self, stamp: SendTick) {
        self.acknowledged = Some(stamp);
        for written in &mut self.states {
            if written.history.get(stamp).is_some() {
                written.base = Some(Base { newer: stamp, older: written.base.map_or(stamp, |base| base.newer) });
            }
        }
    }
}

/// A record whose outcome is open.
#[derive(Debug)]
struct Record<Carrier> {
    carrier: Carrier,
    id: NetId,
    stamp: SendTick,
}

/// The sending half of the write stream.
#[derive(Debug, Default)]
pub(crate) struct WriteSender {
    objects: FxHashMap<NetId, Outflow>,
    /// Longest waiting first, so that none starves under a budget.
    due: VecDeque<NetId>,
    in_packets: VecDeque<Record<PacketNumber>>,
    in_messages: Vec<Record<MessageId>>,
    scratch: [BitWriter; 2],
}

impl WriteSender {
    pub(crate) fn is_idle(&self) -> bool {
        self.objects.values().all(Outflow::is_idle)
    }

    /// Whether there is anything to [`write`](Self::write).
    pub(crate) fn is_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// The last write to a state behind `write_epoch`.
    pub(crate) fn get(&self, id: NetId, state: StateId, write_epoch: WriteEpoch) -> Option<&Write> {
        let written = self.objects.get(&id)?.states.iter().find(|written| written.state == state)?;
        (written.write_epoch == write_epoch).then_some(&written.write)
    }

    pub(crate) fn set(&mut self, id: NetId, state: StateId, write_epoch: WriteEpoch, write: Write) {
        let states = &mut self.objects.entry(id).or_default().states;
        let first = |write| Written { state, write_epoch, write, sent: None, base: None, history: History::default() };
        match states.binary_search_by_key(&state, |written| written.state) {
            Ok(index) if states[index].write_epoch == write_epoch => {
                (states[index].write, states[index].sent) = (write, None)
            }
            Ok(index) => states[index] = first(write),
            Err(index) => states.insert(index, first(write)),
        }
        self.make_due(id);
    }

    fn make_due(&mut self, id: NetId) {
        if let Some(outflow) = self.objects.get_mut(&id).filter(|outflow| !outflow.is_due) {
            outflow.is_due = true;
            self.due.push_back(id);
        }
    }

    /// Forgets the writes whose write epoch is no longer the one that `write_epoch_of` gives.
    pub(crate) fn sweep(&mut self, write_epoch_of: impl Fn(NetId, StateId) -> Option<WriteEpoch>) {
        self.objects.retain(|&id, outflow| {
            outflow.states.retain(|written| write_epoch_of(id, written.state) == Some(written.write_epoch));
            !(outflow.states.is_empty() && outflow.is_idle())
        });
    }

    /// A stamp by which the server has all that was written to an object, unless it is known to have that already.
    /// `round` is the next to be sent.
    pub(crate) fn require(&self, id: NetId, round: SendTick) -> Option<SendTick> {
        let outflow = self.objects.get(&id).filter(|outflow| !outflow.is_idle())?;
        if outflow.is_due { Some(round) } else { outflow.sent }
    }

    /// Whether the server is known to have an object's record of `stamp` or later.
    pub(crate) fn has_reached(&self, id: NetId, stamp: SendTick) -> bool {
        self.objects.get(&id).is_none_or(|outflow| outflow.is_idle() || outflow.acknowledged >= Some(stamp))
    }

    /// Writes the records that are due, as far as the round has room.
    pub(crate) fn write(
        &mut self,
        stamp: SendTick,
        packets: &mut PacketBuilder<'_>,
        outbox: &mut Outbox,
        tables: &Tables,
    ) {
        for _ in 0..self.due.len() {
            let Some(&id) = self.due.front().filter(|_| packets.has_room()) else { return };
            let Some(outflow) = self.objects.get_mut(&id) else { return };
            let can_post = outbox.has_room(packets.allowance());
            if outflow.is_posted || (outflow.is_bulky && !can_post) {
                self.due.rotate_left(1);
                continue;
            }
            outflow.encode(id, stamp, tables, &mut self.scratch);
            let [record, _] = &self.scratch;
            outflow.is_bulky = record.len() > packets.max_frame_bits();
            if !outflow.is_bulky {
                if !packets.reserve(record.len()) {
                    return;
                }
                packets.frame(Frame::Run).append(record, 0..record.len());
                self.in_packets.push_back(Record { carrier: packets.number(), id, stamp });
            } else if can_post {
                let mut bytes = stamp.0.to_le_bytes().to_vec();
                record.write_to(&mut bytes);
                self.in_messages.push(Record { carrier: outbox.push(StreamId::State, bytes), id, stamp });
                outflow.is_posted = true;
            } else {
                self.due.rotate_left(1);
                continue;
            }
            outflow.on_sent(stamp, tables);
            self.due.pop_front();
        }
    }

    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome, outbox: &Outbox) {
        while let Some(Record { id, stamp, .. }) =
            self.in_packets.pop_front_if(|record| record.carrier == outcome.number)
        {
            match self.objects.get_mut(&id) {
                Some(outflow) if outcome.acknowledged => outflow.on_acknowledged(stamp),
                Some(outflow) if outflow.sent == Some(stamp) => self.make_due(id),
                _ => {}
            }
        }
        for Record { id, stamp, .. } in self.in_messages.extract_if(.., |record| outbox.is_delivered(record.carrier)) {
            if let Some(outflow) = self.objects.get_mut(&id) {
                outflow.is_posted = false;
                outflow.on_acknowledged(stamp);
            }
        }
    }
}
