//! Decodes the writes of every client. It changes no object, because the server validates a write first.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::History;
use super::record::{FieldSet, LENGTH_ORDER, RowBaseline, read_teleport, read_time};
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::SendTick;
use crate::protocol::StateId;
use crate::replicate::state::read_id;
use crate::value::snapshot::Snapshot;
use crate::world::store::{Store, WriteEpoch};
use crate::{ClientId, NetId, ViewTime};

/// A few bits of delta can decode to a large value, so a client is held back once this much was decoded for it in one
/// tick.
const MAX_BYTES_PER_TICK: usize = 4 << 20;

/// A write that has arrived. Its numbers are in range, and its collections are within their `max`.
#[derive(Debug)]
pub(crate) struct ReceivedWrite {
    pub client: ClientId,
    pub id: NetId,
    pub state: StateId,
    pub write_epoch: WriteEpoch,
    pub value: Snapshot,
    /// The switchable fields that it is meant to change. It leaves the other switchable fields alone.
    pub covered: FieldSet,
    pub made_at: ViewTime,
    pub is_teleport: bool,
}

/// The values of one state that arrived in one write epoch.
#[derive(Debug)]
struct ReceivedState {
    state: StateId,
    write_epoch: WriteEpoch,
    history: History,
}

/// What has arrived for an object since it got its current owner.
#[derive(Debug)]
struct Ownership {
    client: ClientId,
    /// The owner's writes up to this send tick have arrived, or are void.
    reached: SendTick,
    states: Vec<ReceivedState>,
}

/// The receiving half of the write stream. It has an entry for each object that has an owner.
#[derive(Debug, Default)]
pub(crate) struct WriteReceiver {
    ownerships: FxHashMap<NetId, Ownership>,
    /// The bytes that were decoded for each client in this tick.
    decoded: FxHashMap<ClientId, usize>,
    /// The time of the last record. The records of one packet are read one after another.
    last_time: Option<(ClientId, ViewTime)>,
}

impl WriteReceiver {
    /// Gives an object a new owner. `newest_heard` is that client's newest send tick. The client cannot have known of
    /// the change by then, so earlier records are void.
    pub(crate) fn set_owner(&mut self, id: NetId, client: ClientId, newest_heard: SendTick) {
        self.ownerships.insert(id, Ownership { client, reached: newest_heard, states: Vec::new() });
    }

    pub(crate) fn forget(&mut self, id: NetId) {
        self.ownerships.remove(&id);
    }

    pub(crate) fn finish_tick(&mut self) {
        self.decoded.clear();
    }

    /// Whether a client has used its share of this tick's decoding.
    #[inline]
    pub(crate) fn is_over_quota(&self, client: ClientId) -> bool {
        self.decoded.get(&client).is_some_and(|&bytes| bytes >= MAX_BYTES_PER_TICK)
    }

    /// Whether all that a client wrote to an object up to `send_tick` has arrived, or is void.
    pub(crate) fn has_reached(&self, client: ClientId, id: NetId, send_tick: SendTick) -> bool {
        self.ownerships.get(&id).is_none_or(|ownership| ownership.client != client || ownership.reached >= send_tick)
    }

    /// Reads a record, and returns the writes in it that are not void.
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        client: ClientId,
        send_tick: SendTick,
        store: &Store,
    ) -> Result<SmallVec<[ReceivedWrite; 2]>, Malformed> {
        let previous = self.last_time.filter(|&(writer, _)| writer == client).map(|(_, time)| time);
        let made_at = read_time(input, store.tick())?.or(previous).ok_or(Malformed("a write without a time"))?;
        self.last_time = Some((client, made_at));
        let (id, teleported) = (read_id(input)?, read_teleport(input, send_tick)?);
        let mut ownership = self
            .ownerships
            .get_mut(&id)
            .filter(|ownership| ownership.client == client && ownership.reached < send_tick);
        let (mut writes, mut last) = (SmallVec::new(), None);
        while input.get_bool()? {
            let state = usize::try_from(input.get_golomb(0)?).ok().and_then(|index| store.tables.owned.get(index));
            let &state = state.ok_or(Malformed("a write to a state that only the server writes"))?;
            if last.replace(state) >= Some(state) {
                return Err(Malformed("a write with its states out of order"));
            }
            let row_baseline = RowBaseline::read(input, send_tick)?;
            let mut covered = FieldSet::new();
            for &field in &store.tables.state(state).switchable {
                covered.extend(input.get_bool()?.then_some(field));
            }
            let mut row = skip_row(input)?;
            // An epoch that began in this tick has not been sent yet, so a write that names it is a guess.
            let write_epoch = store.get(id).ok().and_then(|object| object.newest().write_epoch_for(state, client));
            let Some((ownership, write_epoch)) =
                ownership.as_deref_mut().zip(write_epoch.filter(|write_epoch| write_epoch.tick() < store.tick()))
            else {
                continue;
            };
            let Some(history) = ownership.history(state, write_epoch, row_baseline) else { continue };
            let format = &store.tables.state(state).format;
            let baseline = history.baseline(row_baseline.ticks(), send_tick, format);
            let value = Snapshot::decode(
                &mut row,
                &baseline.ok_or(Malformed("a write against one that never arrived"))?,
                format,
            )?;
            if row.remaining() != input.remaining() {
                return Err(Malformed("a write that belies its length"));
            }
            *self.decoded.entry(client).or_default() += value.bytes(format);
            history.push(send_tick, value.clone(), row_baseline.ticks(), format);
            let is_teleport = teleported > Some(ownership.reached);
            writes.push(ReceivedWrite { client, id, state, write_epoch, value, covered, made_at, is_teleport });
        }
        if let Some(ownership) = ownership {
            ownership.reached = send_tick;
        }
        Ok(writes)
    }
}

impl Ownership {
    /// The history of a state in its current `write_epoch`, or `None` if a row with this baseline belongs to another
    /// epoch.
    fn history(&mut self, state: StateId, write_epoch: WriteEpoch, row_baseline: RowBaseline) -> Option<&mut History> {
        self.states.retain(|received| received.state != state || received.write_epoch == write_epoch);
        let index = match (row_baseline, self.states.iter().position(|received| received.state == state)) {
            (RowBaseline::Defaults(theirs), _) if theirs != write_epoch => return None,
            (RowBaseline::Defaults(_), None) => {
                self.states.push(ReceivedState { state, write_epoch, history: History::default() });
                self.states.len() - 1
            }
            (_, index) => index?,
        };
        Some(&mut self.states[index].history)
    }
}

/// Skips a length and that many bits, and returns a reader at the first of those bits.
fn skip_row<'a>(input: &mut BitReader<'a>) -> Result<BitReader<'a>, Malformed> {
    let bits = u32::try_from(input.get_golomb(LENGTH_ORDER)?).unwrap_or(u32::MAX);
    let start = input.clone();
    input.skip(bits).map(|()| start)
}
