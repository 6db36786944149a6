//! What an origin needs to describe its interest rules to its edges, and what they need to follow them.

use super::handler::{Handler, Merge};
use super::owner::living;
use super::{Axes, Bitmasks, Interest, Proximity, Region, Rooms, Viewpoint};
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::SparseSlots;
use crate::value::wire::fields;
use crate::world::store::Store;
use crate::{ClientId, NetId};

fields!(struct Region { half_size, radius });
fields!(struct Viewpoint { follows, position, facing, region });
fields!(enum Axes { 0 Xy, 1 Xz, 2 Xyz });
fields!(enum Merge { 0 Any, 1 All });

/// How to make a handler like one of the origin's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recipe {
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
fields!(enum Recipe { 0 Proximity { axes, cell_size, margin }, 1 Rooms, 2 Bitmasks, 3 Custom });

impl Recipe {
    fn of(handler: &mut Handler) -> Self {
        if let Some(proximity) = handler.downcast::<Proximity>() {
            proximity.recipe()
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
pub(crate) enum Label {
    Rooms(Option<Vec<u64>>),
    Mask(Option<u64>),
}
fields!(enum Label { 0 Rooms(rooms), 1 Mask(mask) });

/// Who has a [`Label`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Bearer {
    Object(NetId),
    Client(ClientId),
}

/// The origin's side.
impl Interest {
    /// The handlers from the `first` on.
    pub(crate) fn recipes(&mut self, first: usize) -> Vec<(Recipe, Merge)> {
        self.handlers.iter_mut().skip(first).map(|handler| (Recipe::of(handler), handler.merge)).collect()
    }

    /// The labels that the game has changed since the last update.
    pub(crate) fn new_labels(&mut self) -> Vec<(Bearer, Label)> {
        let mut labels = Vec::new();
        let mut report = |bearer, label| labels.push((bearer, label));
        for handler in &mut self.handlers {
            if let Some(rooms) = handler.downcast::<Rooms>() {
                rooms.new_labels(&mut report);
            } else if let Some(bitmasks) = handler.downcast::<Bitmasks>() {
                bitmasks.new_labels(&mut report);
            }
        }
        labels
    }

    /// Whether an object is alive, or was destroyed in this tick.
    pub(crate) fn is_present(&self, slot: Slot) -> bool {
        self.objects.present.contains(slot)
    }

    /// The objects that were destroyed in this tick, in that order.
    pub(crate) fn removed(&self) -> &[NetId] {
        &self.objects.removed
    }

    /// Keeps track of what an edge's client owns. It has no view here, so it costs a tick nothing.
    pub(crate) fn add_guest(&mut self, client: ClientId) {
        self.guests.insert(client, SparseSlots::default());
    }

    /// The living objects that an edge's client owns, by ascending id.
    pub(crate) fn owned_by_guest(&self, client: ClientId, store: &Store) -> Vec<NetId> {
        let mut ids = self.guests.get(&client).map_or_else(Vec::new, |owned| living(owned, store));
        // A slot stays in the set when its object is destroyed, and may have another by now.
        ids.retain(|&id| store.get(id).is_ok_and(|object| object.newest().header.owner == client));
        ids
    }

    /// Forgets an edge's client, and gives the objects that this leaves without an owner.
    pub(crate) fn remove_guest(&mut self, client: ClientId, store: &mut Store) -> Vec<NetId> {
        let objects = self.owned_by_guest(client, store);
        self.guests.remove(&client);
        objects.iter().for_each(|id| self.assign(id.slot, ClientId::NONE, store));
        objects
    }
}

/// The edge's side.
impl Interest {
    /// Adds a built-in handler.
    pub(crate) fn add_recipe(&mut self, recipe: Recipe, merge: Merge, store: &Store) {
        match recipe {
            Recipe::Proximity { axes, cell_size, margin } => {
                self.add_handler(Proximity::new(axes, cell_size).margin(margin), merge, store);
            }
            Recipe::Rooms => self.add_handler(Rooms::new(), merge, store),
            Recipe::Bitmasks => self.add_handler(Bitmasks::new(), merge, store),
            Recipe::Custom => {}
        }
    }

    pub(crate) fn set_label(&mut self, bearer: Bearer, label: &Label) {
        match label {
            Label::Rooms(list) => self.handler_mut::<Rooms>().map(|rooms| match (bearer, list.as_deref()) {
                (Bearer::Object(id), Some(list)) => rooms.set_object(id, list),
                (Bearer::Object(id), None) => rooms.ignore_object(id),
                (Bearer::Client(client), list) => rooms.set_client(client, list.unwrap_or_default()),
            }),
            &Label::Mask(mask) => self.handler_mut::<Bitmasks>().map(|bitmasks| match bearer {
                Bearer::Object(id) => bitmasks.set_object(id, mask),
                Bearer::Client(client) => bitmasks.set_client(client, mask.unwrap_or(0)),
            }),
        };
    }

    /// Lets a client go without its objects changing hands, which is for the origin to do.
    pub(crate) fn disown(&mut self, index: ClientIndex) {
        if let Some(viewer) = self.viewers.at_mut(index) {
            viewer.owned = SparseSlots::default();
        }
    }
}
