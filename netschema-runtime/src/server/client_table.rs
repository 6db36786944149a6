//! The table of a server's clients, whether they are connected to it or to one of its edges.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use super::connected::{ConnectedClient, Stage};
use super::transports::TransportPeer;
use crate::ClientId;
use crate::base::ids::ClientIndex;
use crate::replicate::input::InputBuffer;
use crate::value::layout::Fingerprint;

/// Ids start again from 1 when they reach this. The ids from here on are left to the game, for its bots.
pub(crate) const ID_LIMIT: u32 = 1 << 31;

/// A client that an edge serves. It has no connection and no view here, so a tick need not visit it.
#[derive(Debug)]
struct EdgeClient {
    stage: Stage,
    fingerprint: Fingerprint,
    inputs: InputBuffer,
}

#[derive(Debug, Default)]
pub(crate) struct ClientTable {
    /// A slab reuses the index that was freed last, and iterates by index. The order in which clients are served thus
    /// depends only on the order of joins and leaves, which keeps a simulated run repeatable.
    ///
    /// An entry is `None` if its index is reserved for a viewer that has no connection.
    connected: Slab<Option<ConnectedClient>>,
    by_id: FxHashMap<ClientId, ClientIndex>,
    by_peer: FxHashMap<TransportPeer, ClientIndex>,
    on_edges: BTreeMap<ClientId, EdgeClient>,
    /// The clients that are gone, and whose last event the game has yet to poll.
    just_left: FxHashSet<ClientId>,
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
        self.get(client).map(|connected| connected.stage).or_else(|| self.edge_stage(client))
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

    /// Takes a client out of the table. It counts as having [just left](Self::has_just_left) from here on.
    pub(super) fn remove(&mut self, client: ClientId) {
        if let Some(connected) = self.by_id.remove(&client).and_then(|index| self.connected.remove(index.0)) {
            self.by_peer.remove(&connected.peer);
        }
        self.on_edges.remove(&client);
        self.just_left.insert(client);
    }

    /// Whether a client is gone, but the game cannot know that yet. What the game does to such a client must succeed.
    pub(super) fn has_just_left(&self, client: ClientId) -> bool {
        self.just_left.contains(&client)
    }

    /// Notes that the game has polled a client's last event.
    pub(super) fn forget_departure(&mut self, client: ClientId) {
        self.just_left.remove(&client);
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

    /// Sets an index aside for a viewer that has no connection, until it is [released](Self::release).
    #[cfg(feature = "record")]
    pub(super) fn reserve(&mut self, viewer: ClientId) -> ClientIndex {
        let index = ClientIndex(self.connected.insert(None));
        self.by_id.insert(viewer, index);
        index
    }

    #[cfg(feature = "record")]
    pub(super) fn release(&mut self, viewer: ClientId) {
        self.by_id.remove(&viewer).map(|index| self.connected.remove(index.0));
    }

    pub(super) fn index_of(&self, client: ClientId) -> Option<ClientIndex> {
        self.by_id.get(&client).copied()
    }

    pub(super) fn index_of_peer(&self, peer: TransportPeer) -> Option<ClientIndex> {
        self.by_peer.get(&peer).copied()
    }

    #[inline]
    pub(super) fn at_mut(&mut self, index: ClientIndex) -> Option<&mut ConnectedClient> {
        self.connected.get_mut(index.0)?.as_mut()
    }

    pub(crate) fn get(&self, client: ClientId) -> Option<&ConnectedClient> {
        self.connected.get(self.index_of(client)?.0)?.as_ref()
    }

    pub(crate) fn get_mut(&mut self, client: ClientId) -> Option<&mut ConnectedClient> {
        self.at_mut(self.index_of(client)?)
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
