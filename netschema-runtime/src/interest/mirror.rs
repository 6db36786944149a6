//! What an origin needs to describe its interest rules to its edges, and what they need to follow them.

use super::handler::{Handler, Merge};
use super::{Axes, Bitmasks, Interest, Proximity, Rooms};
use crate::base::ids::Slot;
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// How to make a handler like one of the origin's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HandlerSpec {
    Proximity {
        axes: Axes,
        cell_size: f32,
        margin: f32,
    },
    Rooms,
    Bitmasks,
    /// One of the game's own, which the edge must be given.
    Custom,
}

impl HandlerSpec {
    fn of(handler: &mut Handler) -> Self {
        if let Some(proximity) = handler.downcast::<Proximity>() {
            proximity.spec()
        } else if handler.downcast::<Rooms>().is_some() {
            Self::Rooms
        } else if handler.downcast::<Bitmasks>().is_some() {
            Self::Bitmasks
        } else {
            Self::Custom
        }
    }
}

/// An object's attribute or a client's rule in a built-in handler.
#[derive(Clone, Debug)]
pub(crate) enum HandlerSetting {
    Rooms(Option<Vec<u64>>),
    Mask(Option<u64>),
}

/// Who has a [`HandlerSetting`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum SettingTarget {
    Object(NetId),
    Client(ClientId),
}

/// The origin's side.
impl Interest {
    /// The handlers from the `first` on.
    pub(crate) fn handler_specs(&mut self, first: usize) -> Vec<(HandlerSpec, Merge)> {
        self.handlers.iter_mut().skip(first).map(|handler| (HandlerSpec::of(handler), handler.merge)).collect()
    }

    /// The settings that the game has changed since the last update.
    pub(crate) fn changed_settings(&mut self) -> Vec<(SettingTarget, HandlerSetting)> {
        let mut settings = Vec::new();
        let mut report = |target, setting| settings.push((target, setting));
        for handler in &mut self.handlers {
            if let Some(rooms) = handler.downcast::<Rooms>() {
                rooms.changed_settings(&mut report);
            } else if let Some(bitmasks) = handler.downcast::<Bitmasks>() {
                bitmasks.changed_settings(&mut report);
            }
        }
        settings
    }

    /// Whether an object is alive, or was destroyed in this tick.
    pub(crate) fn is_present(&self, slot: Slot) -> bool {
        self.objects.present.contains(slot)
    }
}

/// The edge's side.
impl Interest {
    /// Adds a built-in handler.
    pub(crate) fn add_built_in(&mut self, spec: HandlerSpec, merge: Merge, store: &Store) {
        match spec {
            HandlerSpec::Proximity { axes, cell_size, margin } => {
                self.add_handler(Proximity::new(axes, cell_size).margin(margin), merge, store);
            }
            HandlerSpec::Rooms => self.add_handler(Rooms::new(), merge, store),
            HandlerSpec::Bitmasks => self.add_handler(Bitmasks::new(), merge, store),
            HandlerSpec::Custom => {}
        }
    }

    pub(crate) fn apply_setting(&mut self, target: SettingTarget, setting: &HandlerSetting) {
        match setting {
            HandlerSetting::Rooms(list) => self.handler_mut::<Rooms>().map(|rooms| match (target, list.as_deref()) {
                (SettingTarget::Object(id), Some(list)) => rooms.set_object(id, list),
                (SettingTarget::Object(id), None) => rooms.ignore_object(id),
                (SettingTarget::Client(client), list) => rooms.set_client(client, list.unwrap_or_default()),
            }),
            &HandlerSetting::Mask(mask) => self.handler_mut::<Bitmasks>().map(|bitmasks| match target {
                SettingTarget::Object(id) => bitmasks.set_object(id, mask),
                SettingTarget::Client(client) => bitmasks.set_client(client, mask.unwrap_or(0)),
            }),
        };
    }
}
