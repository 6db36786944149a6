//! The server's connections.

use rustc_hash::FxHashMap;

use super::remote::{Remote, Route, Stage};
use crate::base::ids::ClientIndex;
use crate::{ClientId, Error};

#[derive(Debug, Default)]
pub(crate) struct Roster {
    indices: Vec<Option<Remote>>,
    free: Vec<ClientIndex>,
    by_id: FxHashMap<ClientId, ClientIndex>,
    by_route: FxHashMap<Route, ClientIndex>,
}

impl Roster {
    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = ClientIndex> + use<> {
        (0..self.indices.len()).map(ClientIndex)
    }

    pub(super) fn insert(&mut self, remote: Remote) {
        let index = self.free.pop().unwrap_or_else(|| {
            self.indices.push(None);
            ClientIndex(self.indices.len() - 1)
        });
        self.by_id.insert(remote.id, index);
        self.by_route.insert(remote.route, index);
        self.indices[index.0] = Some(remote);
    }

    pub(super) fn remove(&mut self, index: ClientIndex) -> Option<Remote> {
        let remote = self.indices[index.0].take()?;
        self.by_id.remove(&remote.id);
        self.by_route.remove(&remote.route);
        self.free.push(index);
        Some(remote)
    }

    #[inline]
    pub(crate) fn at(&self, index: ClientIndex) -> Option<&Remote> {
        self.indices[index.0].as_ref()
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, index: ClientIndex) -> Option<&mut Remote> {
        self.indices[index.0].as_mut()
    }

    /// The client so many seats after `index`.
    #[inline]
    pub(super) fn ahead_of(&self, index: ClientIndex, indices: usize) -> Option<&Remote> {
        self.indices.get(index.0 + indices)?.as_ref()
    }

    /// A client at any stage.
    pub(super) fn get(&self, client: ClientId) -> Option<&Remote> {
        self.at(*self.by_id.get(&client)?)
    }

    pub(super) fn get_mut(&mut self, client: ClientId) -> Result<&mut Remote, Error> {
        self.index_of(client).and_then(|index| self.at_mut(index).ok_or(Error::NoSuchClient(client)))
    }

    pub(super) fn by_route(&self, route: Route) -> Option<ClientIndex> {
        self.by_route.get(&route).copied()
    }

    /// The client index of a client at any stage.
    pub(super) fn index_of(&self, client: ClientId) -> Result<ClientIndex, Error> {
        self.by_id.get(&client).copied().ok_or(Error::NoSuchClient(client))
    }

    /// The client index of a client at `stage`.
    pub(super) fn index_at(&self, client: ClientId, stage: Stage) -> Result<ClientIndex, Error> {
        let index = self.index_of(client)?;
        self.at(index).filter(|remote| remote.stage == stage).map(|_| index).ok_or(Error::NoSuchClient(client))
    }

    /// The client index of a client that has joined.
    pub(crate) fn joined_index(&self, client: ClientId) -> Result<ClientIndex, Error> {
        self.index_at(client, Stage::Joined)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Remote> {
        self.indices.iter().flatten()
    }

    pub(crate) fn joined(&self) -> impl Iterator<Item = &Remote> {
        self.iter().filter(|remote| remote.stage == Stage::Joined)
    }

    /// Every client index, in order.
    pub(super) fn all_mut(&mut self) -> impl DoubleEndedIterator<Item = (ClientIndex, Option<&mut Remote>)> {
        self.indices.iter_mut().enumerate().map(|(index, remote)| (ClientIndex(index), remote.as_mut()))
    }

    /// The clients that can be sent packets.
    pub(super) fn greeted_mut(&mut self) -> impl DoubleEndedIterator<Item = (ClientIndex, &mut Remote)> {
        self.all_mut()
            .filter_map(|(index, remote)| Some((index, remote.filter(|remote| remote.stage != Stage::Connected)?)))
    }

    pub(crate) fn joined_mut(&mut self) -> impl Iterator<Item = (ClientIndex, &mut Remote)> {
        self.greeted_mut().filter(|(_, remote)| remote.stage == Stage::Joined)
    }
}
