//! Keeps the settings that decide each client's view.
//!
//! A view is worked out by the server that the client is connected to. Another server needs these settings when the client
//! returns to its seat there, or when one of that server's clients starts to spectate it.

use std::collections::{BTreeMap, BTreeSet};

use crate::interest::{HandlerSetting, Interest, Overrides, Viewpoint, edits_of_visible, with_leaders};
use crate::server::seam::ClientSetting;
use crate::world::store::{Relation, Store};
use crate::{ClientId, NetId};

/// A later setting replaces an earlier one with the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Viewpoints,
    Rooms,
    Mask,
    Audience(usize),
    Visible(NetId),
    Added(usize, NetId),
}

impl Key {
    /// Returns `None` for a setting of the connection.
    fn of(setting: &ClientSetting) -> Option<Self> {
        Some(match *setting {
            ClientSetting::Viewpoints(_) => Self::Viewpoints,
            ClientSetting::Handler(HandlerSetting::Rooms(_)) => Self::Rooms,
            ClientSetting::Handler(HandlerSetting::Mask(_)) => Self::Mask,
            ClientSetting::Audience(audience, _) => Self::Audience(audience),
            ClientSetting::Visible(id, _) | ClientSetting::Overrides(id, _) => Self::Visible(id),
            ClientSetting::Added(audience, id, _) => Self::Added(audience, id),
            ClientSetting::Bandwidth(_) | ClientSetting::Held(_) | ClientSetting::Spectating(_) => return None,
        })
    }
}

#[derive(Debug, Default)]
struct Entry {
    /// What `set_visible` does depends on the batches of that moment, so its results are kept and not its calls.
    settings: BTreeMap<Key, ClientSetting>,
    /// The settings of destroyed objects are removed when there are this many.
    prune_at: usize,
    spectating: Option<ClientId>,
}

impl Entry {
    fn overrides(&self, id: NetId) -> Overrides {
        match self.settings.get(&Key::Visible(id)) {
            Some(&ClientSetting::Overrides(_, overrides)) => overrides,
            _ => Overrides::default(),
        }
    }

    fn edit_overrides(&mut self, id: NetId, edit: impl FnOnce(&mut Overrides)) {
        let mut overrides = self.overrides(id);
        edit(&mut overrides);
        self.settings.insert(Key::Visible(id), ClientSetting::Overrides(id, overrides));
    }

    fn viewpoints_mut(&mut self) -> &mut [Viewpoint] {
        match self.settings.get_mut(&Key::Viewpoints) {
            Some(ClientSetting::Viewpoints(viewpoints)) => viewpoints,
            _ => &mut [],
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct ViewSettings {
    clients: BTreeMap<ClientId, Entry>,
    /// Each player that is viewed as, with each of its spectators.
    spectators: BTreeSet<(ClientId, ClientId)>,
    /// The clients with a viewpoint that follows each living object.
    followers: BTreeMap<NetId, BTreeSet<ClientId>>,
}

impl ViewSettings {
    /// Takes note of a setting, and returns whether it is one that the client's spectators share.
    pub(super) fn insert(&mut self, client: ClientId, setting: &ClientSetting, store: &Store) -> bool {
        let entry = self.clients.entry(client).or_default();
        if let &ClientSetting::Spectating(player) = setting {
            std::mem::replace(&mut entry.spectating, player).map(|before| self.spectators.remove(&(before, client)));
            self.spectators.extend(player.map(|player| (player, client)));
        }
        let Some(key) = Key::of(setting) else { return false };
        if entry.settings.len() >= entry.prune_at {
            entry
                .settings
                .retain(|key, _| !matches!(*key, Key::Visible(id) | Key::Added(_, id) if store.get_any(id).is_err()));
            entry.prune_at = 2 * entry.settings.len() + 16;
        }
        if let &ClientSetting::Visible(id, visible) = setting {
            edits_of_visible(id.slot, visible, &store.links, |block, objects, edit| {
                for id in block.slots(objects).filter_map(|slot| Some(store.at(slot)?.id)) {
                    entry.edit_overrides(id, |overrides| edit(overrides, id.slot.mask()));
                }
            });
            return true;
        }
        let mut setting = setting.clone();
        if let ClientSetting::Viewpoints(new) = &mut setting {
            let old = entry.viewpoints_mut();
            Viewpoint::keep_places(new, old);
            unfollow(&mut self.followers, client, old);
            for id in new.iter().filter_map(|viewpoint| viewpoint.follows).filter(|&id| store.get(id).is_ok()) {
                self.followers.entry(id).or_default().insert(client);
            }
        }
        entry.settings.insert(key, setting);
        true
    }

    /// Does for this tick's destroyed objects what each viewer does: their batches stay hidden, and their viewpoints stop.
    pub(super) fn on_despawned(&mut self, store: &Store, interest: &Interest) {
        for &id in store.despawned() {
            let members = store.links.down(id.slot, Relation::Batch).filter_map(|slot| Some(store.living(slot)?.id));
            let members = Vec::from_iter(members);
            let leaders =
                || with_leaders(id.slot, &store.links).into_iter().filter_map(|slot| Some(store.at(slot)?.id));
            for entry in self.clients.values_mut().take_while(|_| !members.is_empty()) {
                if leaders().any(|leader| !entry.overrides(leader).all_hidden().is_empty()) {
                    members
                        .iter()
                        .for_each(|&id| entry.edit_overrides(id, |it| it.set_with_batch(id.slot.mask(), Some(false))));
                }
            }
            for client in self.followers.remove(&id).unwrap_or_default() {
                let viewpoints = self.clients.get_mut(&client).into_iter().flat_map(Entry::viewpoints_mut);
                viewpoints
                    .filter(|it| it.follows == Some(id))
                    .for_each(|it| it.position = interest.position_of(id.slot));
            }
        }
    }

    pub(super) fn remove(&mut self, client: ClientId) {
        let Some(mut entry) = self.clients.remove(&client) else { return };
        entry.spectating.map(|player| self.spectators.remove(&(player, client)));
        unfollow(&mut self.followers, client, entry.viewpoints_mut());
    }

    pub(super) fn of(&self, client: ClientId) -> impl Iterator<Item = &ClientSetting> {
        self.clients.get(&client).into_iter().flat_map(|entry| entry.settings.values())
    }

    pub(super) fn spectators_of(&self, player: ClientId) -> impl Iterator<Item = ClientId> {
        self.spectators.range((player, ClientId::NONE)..=(player, ClientId(u32::MAX))).map(|&(_, spectator)| spectator)
    }

    pub(super) fn is_in_group(&self, client: ClientId, audience: usize, group: u32) -> bool {
        let setting = self.clients.get(&client).and_then(|entry| entry.settings.get(&Key::Audience(audience)));
        matches!(setting, Some(ClientSetting::Audience(_, groups)) if groups.contains(&group))
    }
}

fn unfollow(followers: &mut BTreeMap<NetId, BTreeSet<ClientId>>, client: ClientId, viewpoints: &[Viewpoint]) {
    for id in viewpoints.iter().filter_map(|viewpoint| viewpoint.follows) {
        followers.entry(id).and_modify(|clients| _ = clients.remove(&client));
    }
}
