//! Interest by flags.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{HandlerSetting, InterestHandler, Matches, Scene, SettingTarget};
use crate::{ClientId, NetId};

/// Matches a client and an object whose masks have a bit in common: layers, factions, quest phases.
#[derive(Debug, Default)]
pub struct Bitmasks {
    objects: FxHashMap<NetId, u64>,
    clients: FxHashMap<ClientId, u64>,
    changed_objects: FxHashSet<NetId>,
    changed_clients: FxHashSet<ClientId>,
}

impl Bitmasks {
    /// No masks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives an object a mask. A mask of 0 matches no client.
    ///
    /// `None` makes this handler ignore the object, which every client then sees unless another handler has a say.
    pub fn set_object(&mut self, id: NetId, mask: Option<u64>) {
        let before = match mask {
            Some(mask) => self.objects.insert(id, mask),
            None => self.objects.remove(&id),
        };
        if before != mask {
            self.changed_objects.insert(id);
        }
    }

    /// Sets a client's mask, which starts as 0.
    pub fn set_client(&mut self, client: ClientId, mask: u64) {
        if self.clients.insert(client, mask) != Some(mask) {
            self.changed_clients.insert(client);
        }
    }

    pub(super) fn has_changed_object(&self, id: NetId) -> bool {
        self.changed_objects.contains(&id)
    }

    pub(super) fn changed_clients(&self) -> impl Iterator<Item = ClientId> {
        self.changed_clients.iter().copied()
    }

    pub(super) fn of_object(&self, id: NetId) -> Option<u64> {
        self.objects.get(&id).copied()
    }

    /// Reports what has changed since the last update.
    pub(super) fn changed_settings(&self, report: &mut impl FnMut(SettingTarget, HandlerSetting)) {
        for id in &self.changed_objects {
            report(SettingTarget::Object(*id), HandlerSetting::Mask(self.objects.get(id).copied()));
        }
        for client in &self.changed_clients {
            report(SettingTarget::Client(*client), HandlerSetting::Mask(self.clients.get(client).copied()));
        }
    }
}

impl InterestHandler for Bitmasks {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for id in self.changed_objects.drain() {
            if !scene.contains(id) {
                self.objects.remove(&id);
            }
            let mask = self.objects.get(&id);
            matches.set_claimed(id, mask.is_some());
            if let Some(mask) = mask {
                self.clients.iter().for_each(|(&client, rule)| matches.set(client, id, mask & rule != 0));
            }
        }
        for client in self.changed_clients.drain().chain(scene.departed_clients().iter().copied()) {
            match self.clients.get(&client).filter(|_| scene.has_client(client)) {
                Some(rule) => self.objects.iter().for_each(|(&id, mask)| matches.set(client, id, mask & rule != 0)),
                None => drop(self.clients.remove(&client)),
            }
        }
        for id in scene.removed() {
            self.objects.remove(id);
        }
    }
}
