//! Keeps what a client has written to its objects, and sends it until the server has it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::history::{BaselineTicks, History};
use super::record::{FieldSet, LENGTH_ORDER, MAX_TIME_BITS, RowBaseline, write_teleport, write_time};
use crate::base::bits::BitWriter;
use crate::net::connection::{
    Frame, MessageId, Outbox, PacketBuilder, PacketNumber, PacketOutcome, SendTick, StreamId,
};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::replicate::state::write_id;
use crate::value::snapshot::Snapshot;
use crate::world::store::WriteEpoch;
use crate::{NetId, ViewTime};

/// The value that a client has written to one state.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub value: Snapshot,
    /// The switchable fields that the game has changed in this write epoch.
    pub edited: FieldSet,
    /// The edited fields that the client is currently sent. The write changes no other switchable field.
    pub covered: FieldSet,
}

/// The writes to one state in one write epoch.
#[derive(Debug)]
struct StateWrites {
    state: StateId,
    write_epoch: WriteEpoch,
    write: Write,
    /// The send tick of the first record that held `write`.
    sent: Option<SendTick>,
    baselines: Option<BaselineTicks>,
    history: History,
}

impl StateWrites {
    fn is_delivered(&self) -> bool {
        self.sent.zip(self.baselines).is_some_and(|(sent, baselines)| baselines.newer >= sent)
    }
}

/// The writes to one object.
///
/// Records are sent until the last is acknowledged, even if all their writes have become void, because calls wait for
/// them.
#[derive(Debug, Default)]
struct ObjectWrites {
    /// Sorted by state.
    states: Vec<StateWrites>,
    /// The send ticks of the last record that was sent, and of the last that was acknowledged.
    sent: Option<SendTick>,
    acknowledged: Option<SendTick>,
    /// The client's estimate of the server's time at the newest write.
    made_at: ViewTime,
    /// Whether the game has teleported the object since the last record was sent.
    is_teleporting: bool,
    /// The send tick of the first record after the last teleport, until the server is known to have that teleport.
    teleported: Option<SendTick>,
    /// Whether it is in [`WriteSender::due`].
    is_due: bool,
    /// Whether its last record is in a reliable message. The next record waits, so that it cannot overtake that one.
    is_in_message: bool,
    /// Whether its record was too large for a packet when last encoded. It is then not encoded again until the outbox
    /// has room.
    is_oversize: bool,
    /// Whether it is in [`WriteSender::to_check`].
    needs_check: bool,
}

impl ObjectWrites {
    fn is_idle(&self) -> bool {
        !self.is_due && self.sent == self.acknowledged
    }

    /// Encodes a record after its time into `out`. `row` is scratch space, since a row's length is written before the row.
    fn encode(&self, id: NetId, send_tick: SendTick, tables: &Tables, [out, row]: &mut [BitWriter; 2]) {
        out.clear();
        write_id(out, id);
        write_teleport(out, if self.is_teleporting { Some(send_tick) } else { self.teleported }, send_tick);
        for written in self.states.iter().filter(|written| !written.is_delivered()) {
            let format = &tables.state(written.state).format;
            let Some(baseline) = written.history.baseline(written.baselines, send_tick, format) else { continue };
            row.clear();
            written.write.value.encode(row, &baseline, format);
            out.put_bool(true);
            out.put_golomb(tables.owned.partition_point(|&state| state < written.state) as u64, 0);
            written
                .baselines
                .map_or(RowBaseline::Defaults(written.write_epoch), RowBaseline::Acknowledged)
                .write(out, send_tick);
            let switchable = &tables.state(written.state).switchable;
            switchable.iter().for_each(|field| out.put_bool(written.write.covered.contains(field)));
            out.put_golomb(row.len() as u64, LENGTH_ORDER);
            out.append(row, 0..row.len());
        }
        out.put_bool(false);
    }

    fn on_sent(&mut self, send_tick: SendTick, tables: &Tables) {
        debug_assert!(self.is_due);
        (self.sent, self.is_due) = (Some(send_tick), false);
        if std::mem::take(&mut self.is_teleporting) {
            self.teleported = Some(send_tick);
        }
        for written in self.states.iter_mut().filter(|written| !written.is_delivered()) {
            written.sent.get_or_insert(send_tick);
            written.history.push(
                send_tick,
                written.write.value.clone(),
                written.baselines,
                &tables.state(written.state).format,
            );
        }
    }

    fn on_acknowledged(&mut self, send_tick: SendTick) {
        self.acknowledged = Some(send_tick);
        self.teleported.take_if(|first| *first <= send_tick);
        for written in &mut self.states {
            if written.history.get(send_tick).is_some() {
                written.baselines = Some(BaselineTicks {
                    newer: send_tick,
                    older: written.baselines.map_or(send_tick, |baselines| baselines.newer),
                });
            }
        }
    }
}

/// A record whose outcome is not yet known, with the packet or the message that carries it.
#[derive(Debug)]
struct SentRecord<Carrier> {
    carrier: Carrier,
    id: NetId,
    send_tick: SendTick,
}

/// The sending half of the write stream.
#[derive(Debug, Default)]
pub(crate) struct WriteSender {
    objects: FxHashMap<NetId, ObjectWrites>,
    /// The objects with something to send, longest waiting first, so that none starves under a budget.
    due: VecDeque<NetId>,
    /// The objects that may have void writes, or nothing left to keep. `objects` has everything that the client has
    /// written and still owns, so no tick walks it.
    to_check: Vec<NetId>,
    in_packets: VecDeque<SentRecord<PacketNumber>>,
    in_messages: Vec<SentRecord<MessageId>>,
    scratch: [BitWriter; 2],
}

impl WriteSender {
    pub(crate) fn is_idle(&self) -> bool {
        self.due.is_empty() && self.in_packets.is_empty() && self.in_messages.is_empty()
    }

    /// Whether there is anything to [`write`](Self::write).
    pub(crate) fn is_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// The last write to a state in `write_epoch`.
    pub(crate) fn get(&self, id: NetId, state: StateId, write_epoch: WriteEpoch) -> Option<&Write> {
        let written = self.objects.get(&id)?.states.iter().find(|written| written.state == state)?;
        (written.write_epoch == write_epoch).then_some(&written.write)
    }

    pub(crate) fn set(&mut self, id: NetId, state: StateId, write_epoch: WriteEpoch, write: Write) {
        let states = &mut self.objects.entry(id).or_default().states;
        let first =
            |write| StateWrites { state, write_epoch, write, sent: None, baselines: None, history: History::default() };
        match states.binary_search_by_key(&state, |written| written.state) {
            Ok(index) if states[index].write_epoch == write_epoch => {
                (states[index].write, states[index].sent) = (write, None)
            }
            Ok(index) => states[index] = first(write),
            Err(index) => states.insert(index, first(write)),
        }
        self.make_due(id);
    }

    /// Notes when the game made an object's newest write.
    pub(crate) fn set_time(&mut self, id: NetId, made_at: ViewTime) {
        if let Some(object) = self.objects.get_mut(&id) {
            object.made_at = made_at;
        }
    }

    /// Marks an object's next record as a jump, if the object has writes to send.
    pub(crate) fn teleport(&mut self, id: NetId) {
        if let Some(object) = self.objects.get_mut(&id).filter(|object| object.is_due) {
            object.is_teleporting = true;
        }
    }

    fn make_due(&mut self, id: NetId) {
        if let Some(object) = self.objects.get_mut(&id).filter(|object| !object.is_due) {
            object.is_due = true;
            self.due.push_back(id);
        }
    }

    /// Has the next [`remove_void`](Self::remove_void) look at an object. It must be called whenever one of the object's
    /// write epochs may have changed or ended.
    pub(crate) fn check_later(&mut self, id: NetId) {
        if let Some(object) = self.objects.get_mut(&id).filter(|object| !object.needs_check) {
            object.needs_check = true;
            self.to_check.push(id);
        }
    }

    /// Forgets the writes whose epoch is not the current one, as `write_epoch_of` gives it.
    pub(crate) fn remove_void(&mut self, write_epoch_of: impl Fn(NetId, StateId) -> Option<WriteEpoch>) {
        self.to_check.retain(|&id| {
            let Some(object) = self.objects.get_mut(&id) else { return false };
            object.states.retain(|written| write_epoch_of(id, written.state) == Some(written.write_epoch));
            // An object without writes is kept until its last record is acknowledged, and is looked at again until then.
            let needs_check = object.states.is_empty() && !object.is_idle();
            object.needs_check = needs_check;
            if object.states.is_empty() && !needs_check {
                self.objects.remove(&id);
            }
            needs_check
        });
    }

    /// The send tick that the server must reach to have all the writes to an object, or `None` if it is known to have
    /// them. `next` is the next send tick.
    pub(crate) fn require(&self, id: NetId, next: SendTick) -> Option<SendTick> {
        let object = self.objects.get(&id).filter(|object| !object.is_idle())?;
        if object.is_due { Some(next) } else { object.sent }
    }

    /// Whether the server is known to have an object's record of `send_tick` or later.
    pub(crate) fn has_reached(&self, id: NetId, send_tick: SendTick) -> bool {
        self.objects.get(&id).is_none_or(|object| object.is_idle() || object.acknowledged >= Some(send_tick))
    }

    /// Writes the records that are due, as far as the tick has room.
    pub(crate) fn write(
        &mut self,
        send_tick: SendTick,
        packets: &mut PacketBuilder<'_>,
        outbox: &mut Outbox,
        tables: &Tables,
    ) {
        let mut previous = None;
        for _ in 0..self.due.len() {
            let Some(&id) = self.due.front().filter(|_| packets.has_room()) else { return };
            let Some(object) = self.objects.get_mut(&id) else { return };
            let can_post = outbox.has_room(packets.allowance());
            if object.is_in_message || (object.is_oversize && !can_post) {
                self.due.rotate_left(1);
                continue;
            }
            object.encode(id, send_tick, tables, &mut self.scratch);
            let [record, message] = &mut self.scratch;
            object.is_oversize = MAX_TIME_BITS + record.len() > packets.max_frame_bits();
            if !object.is_oversize {
                if !packets.reserve(MAX_TIME_BITS + record.len()) {
                    return;
                }
                let number = packets.number();
                let previous = previous.replace((number, object.made_at)).filter(|&(packet, _)| packet == number);
                let out = packets.frame(Frame::Run);
                write_time(out, object.made_at, previous.map(|(_, time)| time));
                out.append(record, 0..record.len());
                self.in_packets.push_back(SentRecord { carrier: number, id, send_tick });
            } else if can_post {
                let mut bytes = send_tick.0.to_le_bytes().to_vec();
                message.clear();
                write_time(message, object.made_at, None);
                message.append(record, 0..record.len());
                message.write_to(&mut bytes);
                self.in_messages.push(SentRecord { carrier: outbox.push(StreamId::State, bytes), id, send_tick });
                object.is_in_message = true;
            } else {
                self.due.rotate_left(1);
                continue;
            }
            object.on_sent(send_tick, tables);
            self.due.pop_front();
        }
    }

    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome, outbox: &Outbox) {
        while let Some(SentRecord { id, send_tick, .. }) =
            self.in_packets.pop_front_if(|record| record.carrier == outcome.number)
        {
            match self.objects.get_mut(&id) {
                Some(object) if outcome.acknowledged => object.on_acknowledged(send_tick),
                // A loss matters only for the last record, since a later record holds all that an earlier one did.
                Some(object) if object.sent == Some(send_tick) => self.make_due(id),
                _ => {}
            }
        }
        for SentRecord { id, send_tick, .. } in
            self.in_messages.extract_if(.., |record| outbox.is_delivered(record.carrier))
        {
            if let Some(object) = self.objects.get_mut(&id) {
                object.is_in_message = false;
                object.on_acknowledged(send_tick);
            }
        }
    }
}
