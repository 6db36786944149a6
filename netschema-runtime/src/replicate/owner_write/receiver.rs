//! Decodes the records of every client, and changes no object.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::History;
use super::{FieldSet, Footing, LENGTH_ORDER};
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::SendTick;
use crate::protocol::StateId;
use crate::replicate::state::read_id;
use crate::value::snapshot::Snapshot;
use crate::world::store::{Store, WriteEpoch};
use crate::{ClientId, NetId};

/// A few bits can stand for a large value, so a client is held back once this much was decoded for it in a tick.
const MAX_BYTES_PER_TICK: usize = 4 << 20;

/// A write that has arrived. Its numbers are in range and its collections within their `max`.
#[derive(Debug)]
pub(crate) struct ReceivedWrite {
    pub client: ClientId,
    pub id: NetId,
    pub state: StateId,
    pub write_epoch: WriteEpoch,
    pub value: Snapshot,
    /// The switchable fields that it is meant to change. It leaves the other switchable fields alone.
    pub covered: FieldSet,
}

/// The values of one state that arrived from behind one write epoch.
#[derive(Debug)]
struct Received {
    state: StateId,
    write_epoch: WriteEpoch,
    history: History,
}

/// An object's time with one owner.
#[derive(Debug)]
struct Tenure {
    client: ClientId,
    /// The owner's writes up to this round have arrived, or are void.
    reached: SendTick,
    states: Vec<Received>,
}

/// The receiving half of the write stream. It has an entry for each object that has an owner.
#[derive(Debug, Default)]
pub(crate) struct WriteReceiver {
    tenures: FxHashMap<NetId, Tenure>,
    /// The bytes that were decoded for each client in this tick.
    decoded: FxHashMap<ClientId, usize>,
}

impl WriteReceiver {
    /// Starts an object's time with an owner, from whom `heard` is the newest round.
    pub(crate) fn set_owner(&mut self, id: NetId, client: ClientId, heard: SendTick) {
        self.tenures.insert(id, Tenure { client, reached: heard, states: Vec::new() });
    }

    pub(crate) fn forget(&mut self, id: NetId) {
        self.tenures.remove(&id);
    }

    pub(crate) fn finish_tick(&mut self) {
        self.decoded.clear();
    }

    /// Whether a client has had its share of this tick.
    #[inline]
    pub(crate) fn is_over_quota(&self, client: ClientId) -> bool {
        self.decoded.get(&client).is_some_and(|&bytes| bytes >= MAX_BYTES_PER_TICK)
    }

    /// Whether all that a client wrote to an object up to `stamp` has arrived, or is void.
    pub(crate) fn has_reached(&self, client: ClientId, id: NetId, stamp: SendTick) -> bool {
        self.tenures.get(&id).is_none_or(|tenure| tenure.client != client || tenure.reached >= stamp)
    }

    /// Reads a record, and gives those of its writes that are not void.
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        client: ClientId,
        stamp: SendTick,
        store: &Store,
    ) -> Result<SmallVec<[ReceivedWrite; 2]>, Malformed> {
        let id = read_id(input)?;
        let mut tenure = self.tenures.get_mut(&id).filter(|tenure| tenure.client == client && tenure.reached < stamp);
        let (mut proposals, mut last) = (SmallVec::new(), None);
        while input.get_bool()? {
            let state = usize::try_from(input.get_golomb(0)?).ok().and_then(|index| store.tables.owned.get(index));
            let &state = state.ok_or(Malformed("a write to a state that only the server writes"))?;
            if last.replace(state) >= Some(state) {
                return Err(Malformed("a write with its states out of order"));
            }
            let footing = Footing::read(input, stamp)?;
            let mut covered = FieldSet::new();
            for &field in &store.tables.state(state).switchable {
                covered.extend(input.get_bool()?.then_some(field));
            }
            let mut row = take(input)?;
            // No client can know of a write epoch from this tick.
            let write_epoch = store.get(id).ok().and_then(|object| object.newest().write_epoch_for(state, client));
            let Some((tenure, write_epoch)) =
                tenure.as_deref_mut().zip(write_epoch.filter(|write_epoch| write_epoch.tick() < store.tick()))
            else {
                continue;
            };
            let Some(history) = tenure.history(state, write_epoch, footing) else { continue };
            let form = &store.tables.state(state).form;
            let baseline = history.baseline(footing.base(), stamp, form);
            let value = Snapshot::decode(
                &mut row,
                &baseline.ok_or(Malformed("a write against one that never arrived"))?,
                form,
            )?;
            if row.remaining() != input.remaining() {
                return Err(Malformed("a write that belies its length"));
            }
            *self.decoded.entry(client).or_default() += value.bytes(form);
            history.push(stamp, value.clone(), footing.base(), form);
            proposals.push(ReceivedWrite { client, id, state, write_epoch, value, covered });
        }
        if let Some(tenure) = tenure {
            tenure.reached = stamp;
        }
        Ok(proposals)
    }
}

impl Tenure {
    /// The history of a state behind its current `write_epoch`, unless a row with this `footing` is from behind another.
    fn history(&mut self, state: StateId, write_epoch: WriteEpoch, footing: Footing) -> Option<&mut History> {
        self.states.retain(|received| received.state != state || received.write_epoch == write_epoch);
        let index = match (footing, self.states.iter().position(|received| received.state == state)) {
            (Footing::First(theirs), _) if theirs != write_epoch => return None,
            (Footing::First(_), None) => {
                self.states.push(Received { state, write_epoch, history: History::default() });
                self.states.len() - 1
            }
            (_, index) => index?,
        };
        Some(&mut self.states[index].history)
    }
}

/// Passes over a length and that many bits, and gives a reader at the first of those.
fn take<'a>(input: &mut BitReader<'a>) -> Result<BitReader<'a>, Malformed> {
    let bits = u32::try_from(input.get_golomb(LENGTH_ORDER)?).unwrap_or(u32::MAX);
    let start = input.clone();
    input.skip(bits).map(|()| start)
}
