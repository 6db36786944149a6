//! The table of a server's clients, whether they are connected to it or to one of its edges.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use web_time::Instant;

use super::connected::{ConnectedClient, Stage};
use super::transports::TransportPeer;
use crate::base::ids::ClientIndex;
use crate::replicate::input::InputBuffer;
use crate::value::layout::Fingerprint;
use crate::{Bandwidth, ClientId, ConnectionStats, DisconnectReason, Error, JoinStage, Tick};

/// Ids start again from 1 when they reach this. The ids from here on are left to the game, for its bots.
pub(crate) const ID_LIMIT: u32 = 1 << 31;

/// A client that an edge serves. It has no connection and no view here, so a tick need not visit it.
#[derive(Debug)]
struct EdgeClient {
    stage: Stage,
    fingerprint: Fingerprint,
    inputs: InputBuffer,
}

/// What belongs to a client and not to its connection. It is kept from the client's hello until shortly after its last event.
#[derive(Debug, Default)]
pub(crate) struct ClientRecord {
    pub address: Option<SocketAddr>,
    pub data: Option<Box<dyn Any + Send>>,
    pub is_read_only: bool,
    pub is_held: bool,
    pub bandwidth: Option<Bandwidth>,
    pub spectating: Option<ClientId>,
    /// The highest id that the client has given a request.
    pub last_request: u64,
    /// The statistics of the client's last connection, once that has ended.
    pub last_stats: Option<ConnectionStats>,
}

/// Why a client is away, and since when. The time is set by the next `send`.
#[derive(Debug)]
pub(super) struct Absence {
    pub reason: DisconnectReason,
    pub since: Option<Instant>,
}

#[derive(Debug, Default)]
pub(crate) struct ClientTable {
    /// A slab reuses the index that was freed last, and iterates by index. The order in which clients are served thus
    /// depends only on the order of joins and leaves, which keeps a simulated run repeatable.
    ///
    /// An entry is `None` if its index is reserved for a viewer that has no connection. A connection that is
    /// [leaving](Stage::Leaving) is found only by its peer.
    connected: Slab<Option<ConnectedClient>>,
    by_id: FxHashMap<ClientId, ClientIndex>,
    by_peer: FxHashMap<TransportPeer, ClientIndex>,
    on_edges: BTreeMap<ClientId, EdgeClient>,
    /// The clients that are gone, and whose last event the game has yet to poll.
    just_left: FxHashSet<ClientId>,
    away: BTreeMap<ClientId, Absence>,
    records: FxHashMap<ClientId, ClientRecord>,
    /// The clients whose last events have been polled, each with the tick of that poll.
    expiring_records: VecDeque<(Tick, ClientId)>,
    last_id: u32,
}

/// Any client.
impl ClientTable {
    /// The next id that is not in use. An id can be in use only after the ids have wrapped around.
    pub(crate) fn next_id(&mut self) -> ClientId {
        loop {
            self.last_id = if self.last_id + 1 < ID_LIMIT { self.last_id + 1 } else { 1 };
            if !self.is_id_in_use(ClientId(self.last_id)) && self.index_of(ClientId(self.last_id)).is_none() {
                return ClientId(self.last_id);
            }
        }
    }

    /// Makes [`next_id`](Self::next_id) go on after `last_id`.
    pub(crate) fn skip_ids(&mut self, last_id: u32) {
        self.last_id = last_id;
    }

    pub(super) fn last_id(&self) -> u32 {
        self.last_id
    }

    pub(super) fn fingerprint(&self, client: ClientId) -> Option<Fingerprint> {
        self.get(client)
            .and_then(|connected| connected.fingerprint)
            .or_else(|| Some(self.on_edges.get(&client)?.fingerprint))
    }

    /// Whether a client has this id, or the game may still think so.
    pub(crate) fn is_id_in_use(&self, client: ClientId) -> bool {
        self.stage(client).is_some() || self.has_just_left(client)
    }

    pub(crate) fn stage(&self, client: ClientId) -> Option<Stage> {
        let away = || self.is_away(client).then_some(Stage::Away);
        self.get(client).map(|connected| connected.stage).or_else(|| self.edge_stage(client)).or_else(away)
    }

    /// Fails unless the game knows a client, and the client's stage is among the `allowed` ones.
    pub(super) fn require(&self, client: ClientId, allowed: RangeInclusive<JoinStage>) -> Result<(), Error> {
        let stage = match self.stage(client) {
            Some(Stage::Screening) => JoinStage::Requested,
            Some(Stage::Welcomed) => JoinStage::Accepted,
            Some(Stage::Joined | Stage::Away) => JoinStage::Joined,
            _ => return Err(Error::NoSuchClient(client)),
        };
        if allowed.contains(&stage) {
            Ok(())
        } else {
            Err(Error::WrongStage { client, stage, needed: *allowed.start() })
        }
    }

    pub(super) fn set_stage(&mut self, client: ClientId, stage: Stage) {
        if let Some(connected) = self.get_mut(client) {
            connected.stage = stage;
        } else if let Some(on_edge) = self.on_edges.get_mut(&client) {
            on_edge.stage = stage;
        }
    }

    pub(super) fn has_joined(&self, client: ClientId) -> bool {
        self.stage(client) == Some(Stage::Joined)
    }

    pub(super) fn inputs(&self, client: ClientId) -> Option<&InputBuffer> {
        self.get(client).map(|connected| &connected.inputs).or_else(|| Some(&self.on_edges.get(&client)?.inputs))
    }

    /// Every client that has joined, with its inputs.
    pub(super) fn joined_inputs(&self) -> impl Iterator<Item = (ClientId, &InputBuffer)> {
        let on_edges = self.on_edges.iter().filter(|(_, client)| client.stage == Stage::Joined);
        let on_edges = on_edges.map(|(&id, client)| (id, &client.inputs));
        self.joined().map(|client| (client.id, &client.inputs)).chain(on_edges)
    }

    /// Takes a client's connection out of the table. Its index stays reserved until it is [released](Self::release).
    pub(super) fn detach(&mut self, client: ClientId) -> Option<ConnectedClient> {
        self.on_edges.remove(&client);
        self.take_at(self.index_of(client)?)
    }

    /// Notes that a detached client is gone for good. It counts as having [just left](Self::has_just_left) from here on.
    pub(super) fn mark_gone(&mut self, client: ClientId) {
        self.away.remove(&client);
        self.just_left.insert(client);
    }

    /// Whether a client is gone, but the game cannot know that yet. What the game does to such a client must succeed.
    pub(super) fn has_just_left(&self, client: ClientId) -> bool {
        self.just_left.contains(&client)
    }

    /// Notes that the game has polled a client's last event.
    pub(super) fn forget_departure(&mut self, client: ClientId, now: Tick) {
        self.just_left.remove(&client);
        self.expiring_records.extend(self.records.contains_key(&client).then_some((now, client)));
    }

    pub(super) fn add_record(&mut self, client: ClientId, address: Option<SocketAddr>) {
        self.records.insert(client, ClientRecord { address, ..ClientRecord::default() });
    }

    pub(crate) fn record(&self, client: ClientId) -> Option<&ClientRecord> {
        self.records.get(&client)
    }

    pub(crate) fn record_mut(&mut self, client: ClientId) -> Option<&mut ClientRecord> {
        self.records.get_mut(&client)
    }

    pub(super) fn records(&self) -> impl Iterator<Item = (ClientId, &ClientRecord)> {
        self.records.iter().map(|(&client, record)| (client, record))
    }

    pub(super) fn is_read_only(&self, client: ClientId) -> bool {
        self.record(client).is_some_and(|record| record.is_read_only)
    }

    /// Drops the records of the clients whose last events were polled more than `ticks` ago.
    pub(super) fn expire_records(&mut self, now: Tick, ticks: u64) {
        while let Some((_, client)) = self.expiring_records.pop_front_if(|(polled, _)| now.since(*polled) > ticks) {
            // On an edge, the client may have returned under the same id.
            if !self.is_id_in_use(client) {
                self.records.remove(&client);
            }
        }
    }
}

/// The clients whose seats are kept.
impl ClientTable {
    pub(super) fn mark_away(&mut self, client: ClientId, reason: DisconnectReason) {
        self.away.insert(client, Absence { reason, since: None });
    }

    pub(super) fn is_away(&self, client: ClientId) -> bool {
        self.away.contains_key(&client)
    }

    pub(super) fn away(&self) -> impl ExactSizeIterator<Item = ClientId> {
        self.away.keys().copied()
    }

    pub(super) fn absences_mut(&mut self) -> impl Iterator<Item = (ClientId, &mut Absence)> {
        self.away.iter_mut().map(|(&client, absence)| (client, absence))
    }

    /// Moves the connection of `client` to `seat`, at the index that is reserved for the seat if there is one.
    pub(super) fn move_to_seat(&mut self, client: ClientId, seat: ClientId) {
        self.away.remove(&seat);
        self.just_left.remove(&seat);
        let address = self.records.remove(&client).and_then(|record| record.address);
        let record = self.records.entry(seat).or_default();
        (record.address, record.last_stats) = (address, None);
        if let Some(on_edge) = self.on_edges.remove(&client) {
            self.on_edges.insert(seat, on_edge);
        } else if let Some(mut connected) = self.detach(client) {
            let index = self.index_of(seat).unwrap_or_else(|| self.reserve(seat));
            connected.id = seat;
            self.by_peer.insert(connected.peer, index);
            self.connected[index.0] = Some(connected);
        }
    }
}

/// The clients that are connected to this server.
impl ClientTable {
    pub(super) fn connection_count(&self) -> usize {
        self.by_peer.len()
    }

    pub(super) fn insert(&mut self, client: ConnectedClient) {
        debug_assert!(!self.is_id_in_use(client.id));
        let index = ClientIndex(self.connected.vacant_key());
        self.by_id.insert(client.id, index);
        self.by_peer.insert(client.peer, index);
        self.connected.insert(Some(client));
    }

    /// Takes back a detached connection that is [leaving](Stage::Leaving), at an index that has no viewer.
    pub(super) fn insert_leaving(&mut self, client: ConnectedClient) {
        self.by_peer.insert(client.peer, ClientIndex(self.connected.vacant_key()));
        self.connected.insert(Some(client));
    }

    pub(super) fn remove_leaving(&mut self, peer: TransportPeer) -> Option<ConnectedClient> {
        let index = self.index_of_peer(peer)?;
        self.take_at(index).inspect(|_| _ = self.connected.remove(index.0))
    }

    fn take_at(&mut self, index: ClientIndex) -> Option<ConnectedClient> {
        self.connected.get_mut(index.0)?.take().inspect(|connected| _ = self.by_peer.remove(&connected.peer))
    }

    /// Sets an index aside for a viewer that has no connection, until it is [released](Self::release).
    pub(super) fn reserve(&mut self, viewer: ClientId) -> ClientIndex {
        let index = ClientIndex(self.connected.insert(None));
        self.by_id.insert(viewer, index);
        index
    }

    pub(super) fn release(&mut self, viewer: ClientId) {
        self.by_id.remove(&viewer).map(|index| self.connected.remove(index.0));
    }

    pub(super) fn index_of(&self, client: ClientId) -> Option<ClientIndex> {
        self.by_id.get(&client).copied()
    }

    pub(super) fn index_of_peer(&self, peer: TransportPeer) -> Option<ClientIndex> {
        self.by_peer.get(&peer).copied()
    }

    pub(super) fn of_peer(&mut self, peer: TransportPeer) -> Option<(ClientIndex, &mut ConnectedClient)> {
        let index = self.index_of_peer(peer)?;
        Some((index, self.at_mut(index)?))
    }

    #[inline]
    pub(super) fn at(&self, index: ClientIndex) -> Option<&ConnectedClient> {
        self.connected.get(index.0)?.as_ref()
    }

    #[inline]
    pub(super) fn at_mut(&mut self, index: ClientIndex) -> Option<&mut ConnectedClient> {
        self.connected.get_mut(index.0)?.as_mut()
    }

    pub(crate) fn get(&self, client: ClientId) -> Option<&ConnectedClient> {
        self.at(self.index_of(client)?).filter(|connected| connected.stage != Stage::Leaving)
    }

    pub(crate) fn get_mut(&mut self, client: ClientId) -> Option<&mut ConnectedClient> {
        self.at_mut(self.index_of(client)?).filter(|connected| connected.stage != Stage::Leaving)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ConnectedClient> {
        self.connected.iter().filter_map(|(_, client)| client.as_ref())
    }

    /// By ascending index.
    pub(super) fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (ClientIndex, &mut ConnectedClient)> {
        self.connected.iter_mut().filter_map(|(index, client)| Some((ClientIndex(index), client.as_mut()?)))
    }

    pub(super) fn joined(&self) -> impl Iterator<Item = &ConnectedClient> {
        self.iter().filter(|client| client.has_joined())
    }
}

/// The clients of an origin's edges.
impl ClientTable {
    /// A client's stage, if an edge serves it.
    pub(super) fn edge_stage(&self, client: ClientId) -> Option<Stage> {
        self.on_edges.get(&client).map(|client| client.stage)
    }

    pub(super) fn has_joined_on_edge(&self, client: ClientId) -> bool {
        self.edge_stage(client) == Some(Stage::Joined)
    }

    #[cfg(feature = "edges")]
    pub(crate) fn insert_on_edge(&mut self, client: ClientId, fingerprint: Fingerprint) {
        self.on_edges
            .insert(client, EdgeClient { stage: Stage::AwaitingHello, fingerprint, inputs: InputBuffer::default() });
    }

    #[cfg(feature = "edges")]
    pub(crate) fn edge_inputs_mut(&mut self, client: ClientId) -> Option<&mut InputBuffer> {
        self.on_edges.get_mut(&client).map(|client| &mut client.inputs)
    }
}
