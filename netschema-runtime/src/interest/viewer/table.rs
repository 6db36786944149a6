//! The table of all viewers, and of who views as whom.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Viewer, Watch};
use crate::ClientId;
use crate::base::ids::ClientIndex;

/// The viewers, by index and by id.
#[derive(Debug, Default)]
pub(in crate::interest) struct Viewers {
    by_index: Vec<Option<Viewer>>,
    indices: FxHashMap<ClientId, ClientIndex>,
    /// The viewers that may be new, and so may not be updated in a tick.
    idle: FxHashSet<ClientIndex>,
    /// Each client that is viewed as, with its spectators.
    watches: BTreeSet<(ClientIndex, ClientIndex)>,
}

impl Viewers {
    pub(in crate::interest) fn insert(&mut self, index: ClientIndex, id: ClientId) {
        self.by_index.resize_with(self.by_index.len().max(index.0 + 1), || None);
        debug_assert!(self.by_index[index.0].is_none(), "an index is reused only after its client is removed");
        self.indices.insert(id, index);
        self.by_index[index.0] = Some(Viewer::new(id));
        self.idle.insert(index);
    }

    pub(in crate::interest) fn on_joined(&mut self, client: ClientId) {
        if let Some((_, viewer)) = self.get_mut(client) {
            viewer.has_joined = true;
            viewer.viewpoints.mark_moved();
        }
    }

    /// Empties a client's view, and has it follow the rules of `player`, or with `None`, its own.
    pub(in crate::interest) fn restart(&mut self, client: ClientId, player: Option<ClientId>) {
        let player = player.and_then(|player| Some((player, self.index_of(player)?)));
        let Some((index, viewer)) = self.get_mut(client) else { return };
        viewer.restart();
        let before = std::mem::replace(&mut viewer.watch, player.map(|(player, _)| Watch { player, spectator: index }));
        if let Some(before) = before.and_then(|watch| self.index_of(watch.player)) {
            self.watches.remove(&(before, index));
        }
        self.watches.extend(player.map(|(_, player)| (player, index)));
        self.idle.insert(index);
    }

    /// Each player that is viewed as, with each of its spectators.
    pub(in crate::interest) fn watches(&self) -> impl Iterator<Item = (ClientIndex, ClientIndex)> {
        self.watches.iter().copied()
    }

    pub(in crate::interest) fn spectators_of(&self, player: ClientId) -> impl Iterator<Item = ClientId> {
        let range = self.index_of(player).map(|index| (index, ClientIndex(0))..=(index, ClientIndex(usize::MAX)));
        range.into_iter().flat_map(|range| self.watches.range(range)).filter_map(|&(_, index)| Some(self.at(index)?.id))
    }

    /// Drops this tick's changes for the viewers that were not updated. Their first update looks at every object anyway.
    pub(in crate::interest) fn skip_idle(&mut self) {
        self.idle.retain(|index| {
            let Some(viewer) = self.by_index[index.0].as_mut().filter(|viewer| viewer.is_new) else { return false };
            viewer.dirty.clear();
            viewer.viewpoints.take_has_moved();
            true
        });
    }

    pub(in crate::interest) fn remove(&mut self, index: ClientIndex) -> Option<ClientId> {
        let Viewer { id, watch, .. } = self.by_index.get_mut(index.0)?.take()?;
        debug_assert!(watch.is_none() && self.spectators_of(id).next().is_none(), "watches end before their viewers");
        self.indices.remove(&id);
        Some(id)
    }

    pub(in crate::interest) fn index_of(&self, client: ClientId) -> Option<ClientIndex> {
        self.indices.get(&client).copied()
    }

    #[inline]
    pub(in crate::interest) fn at(&self, index: ClientIndex) -> Option<&Viewer> {
        self.by_index.get(index.0)?.as_ref()
    }

    pub(in crate::interest) fn get_mut(&mut self, client: ClientId) -> Option<(ClientIndex, &mut Viewer)> {
        let index = self.index_of(client)?;
        Some((index, self.by_index[index.0].as_mut()?))
    }

    pub(in crate::interest) fn as_mut_slice(&mut self) -> &mut [Option<Viewer>] {
        &mut self.by_index
    }

    pub(in crate::interest) fn iter(&self) -> impl Iterator<Item = (ClientIndex, &Viewer)> {
        self.by_index.iter().enumerate().filter_map(|(index, viewer)| Some((ClientIndex(index), viewer.as_ref()?)))
    }

    pub(in crate::interest) fn iter_mut(&mut self) -> impl Iterator<Item = (ClientIndex, &mut Viewer)> {
        self.by_index.iter_mut().enumerate().filter_map(|(index, viewer)| Some((ClientIndex(index), viewer.as_mut()?)))
    }
}
