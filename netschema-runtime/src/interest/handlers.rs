//! The handlers and filters of a server, and all that depends on which of them are built in.

use std::any::{Any, TypeId, type_name};
use std::sync::{Mutex, PoisonError};

use super::bitmask::Bitmasks;
use super::handler::{InterestHandler, Matches, Results, Scene};
use super::proximity::Proximity;
use super::rooms::Rooms;
use super::rules::Verdicts;
use super::viewer::table::Viewers;
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Marks, Mask};
use crate::{ClientId, NetId};

/// How a handler's results count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Merge {
    /// As a handler: one such match is enough.
    Any,
    /// As a filter: every such match is needed.
    All,
}

/// How an edge can make a handler like one of its origin's.
#[cfg(feature = "edges")]
#[derive(Clone, Copy, Debug)]
pub(crate) enum HandlerSpec {
    Proximity {
        axes: super::proximity::Axes,
        cell_size: f32,
        margin: f32,
    },
    Rooms,
    Bitmasks,
    /// One of the game's own, which the game must give to the edge.
    Custom,
}

/// An object's attribute or a client's rule in a built-in handler.
#[derive(Clone, Debug)]
pub(crate) enum HandlerSetting {
    Rooms(Option<Vec<u64>>),
    Mask(Option<u64>),
}

/// What a [`HandlerSetting`] is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SettingTarget {
    Object(NetId),
    Client(ClientId),
}

struct Handler {
    /// The mutex lets threads share the results of a handler that is not `Sync`. Only a save locks it.
    logic: Mutex<Box<dyn InterestHandler>>,
    name: &'static str,
    type_id: TypeId,
    merge: Merge,
    results: Results,
}

impl Handler {
    #[inline]
    fn is<H: InterestHandler>(&self) -> bool {
        self.type_id == TypeId::of::<H>()
    }

    fn downcast<H: InterestHandler>(&mut self) -> Option<&mut H> {
        (&mut **self.logic.get_mut().unwrap_or_else(PoisonError::into_inner) as &mut dyn Any).downcast_mut()
    }
}

#[derive(Default)]
pub(super) struct Handlers {
    list: Vec<Handler>,
    /// Whether the game has had access to a handler since the last run, and so may have changed it.
    is_touched: bool,
}

impl Handlers {
    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn is_touched(&self) -> bool {
        self.is_touched
    }

    pub(super) fn add<H: InterestHandler>(&mut self, logic: H, merge: Merge) {
        let (name, type_id) = (type_name::<H>(), TypeId::of::<H>());
        self.list.push(Handler {
            logic: Mutex::new(Box::new(logic)),
            name,
            type_id,
            merge,
            results: Results::default(),
        });
        self.is_touched = true;
    }

    /// The first handler of a type.
    pub(super) fn get_mut<H: InterestHandler>(&mut self) -> Option<&mut H> {
        self.is_touched = true;
        self.all().next()
    }

    fn all<H: InterestHandler>(&mut self) -> impl Iterator<Item = &mut H> {
        self.list.iter_mut().filter_map(Handler::downcast)
    }

    /// Updates every handler. The objects that one claims or gives up become `dirty`.
    pub(super) fn run(&mut self, scene: &Scene<'_>, dirty: &mut Marks) {
        for Handler { logic, results, .. } in &mut self.list {
            let logic = logic.get_mut().unwrap_or_else(PoisonError::into_inner);
            logic.update(scene, &mut Matches::new(scene, results, dirty));
        }
        self.is_touched = false;
    }

    /// The clients that see a place, by ascending id, or `None` if no handler goes by places. The results combine as they
    /// do for an object.
    pub(super) fn viewers_of(&mut self, scene: &Scene<'_>, position: [f32; 3]) -> Option<Vec<ClientId>> {
        let (mut matched, mut filters): (Option<Vec<ClientId>>, _) = (None, Vec::new());
        for Handler { logic, merge, .. } in &mut self.list {
            let logic = logic.get_mut().unwrap_or_else(PoisonError::into_inner);
            match (logic.viewers_of(scene, position), *merge) {
                (Some(viewers), Merge::Any) => matched.get_or_insert_default().extend(viewers),
                (Some(viewers), Merge::All) => filters.push(viewers),
                (None, _) => {}
            }
        }
        let mut viewers = matched.or_else(|| filters.pop())?;
        for mut filter in filters {
            filter.sort_unstable();
            viewers.retain(|client| filter.binary_search(client).is_ok());
        }
        viewers.sort_unstable();
        viewers.dedup();
        Some(viewers)
    }

    /// Makes each object dirty for the clients whose match of it has changed.
    pub(super) fn mark_changed_matches(&mut self, viewers: &mut Viewers) {
        for handler in &mut self.list {
            for (index, viewer) in viewers.iter_mut() {
                handler
                    .results
                    .of(index)
                    .drain_changes()
                    .for_each(|(block, objects)| viewer.mark_dirty(block, objects));
            }
        }
    }

    /// The objects of a block for which some handler, other than a filter, has an attribute.
    pub(super) fn claimed(&self, block: Block) -> Mask {
        let handlers = self.list.iter().filter(|handler| handler.merge == Merge::Any);
        handlers.fold(Mask::NONE, |all, handler| all | handler.results.claimed().in_block(block))
    }

    #[inline]
    pub(super) fn verdicts(&self, index: ClientIndex, block: Block) -> Verdicts {
        let mut verdicts = Verdicts::default();
        for handler in &self.list {
            let (claimed, matched) = (handler.results.claimed().in_block(block), handler.results.matched(index, block));
            if handler.merge == Merge::All {
                verdicts.filtered |= claimed - matched;
                continue;
            }
            verdicts.claimed |= claimed;
            verdicts.matched |= matched;
            if !handler.is::<Proximity>() {
                verdicts.claimed_apart_from_distance |= claimed;
            }
        }
        verdicts
    }

    /// The name of each handler that counts as `merge` and has an attribute for an object, and whether it matches.
    pub(super) fn named_verdicts(
        &self,
        index: ClientIndex,
        slot: Slot,
        merge: Merge,
    ) -> impl Iterator<Item = (&'static str, bool)> {
        let claiming =
            self.list.iter().filter(move |handler| handler.merge == merge && handler.results.claimed().contains(slot));
        claiming
            .map(move |handler| (handler.name, handler.results.matched(index, slot.block()).intersects(slot.mask())))
    }

    pub(super) fn forget_client(&mut self, index: ClientIndex) {
        self.list.iter_mut().for_each(|handler| handler.results.forget_client(index));
    }

    pub(super) fn forget_objects(&mut self, gone: &Marks) {
        self.list.iter_mut().for_each(|handler| handler.results.forget_objects(gone));
    }

    /// Whether an object was given other rooms or another mask since the last run.
    pub(super) fn has_changed_object(&mut self, id: NetId) -> bool {
        self.all::<Rooms>().any(|rooms| rooms.has_changed_object(id))
            || self.all::<Bitmasks>().any(|masks| masks.has_changed_object(id))
    }

    /// The clients that were given other rooms or another mask since the last run.
    pub(super) fn changed_clients(&mut self) -> Vec<ClientId> {
        let mut clients = Vec::new();
        if self.is_touched {
            clients.extend(self.all::<Rooms>().flat_map(|rooms| rooms.changed_clients().map(|(client, _)| client)));
            clients.extend(self.all::<Bitmasks>().flat_map(|masks| masks.changed_clients().map(|(client, _)| client)));
        }
        clients
    }

    /// Lists the settings that `members` lack and that the first of the objects `above` them to have one passes on.
    ///
    /// A game's own handler cannot be given a setting from here. If it has claimed an object above, it is made to claim
    /// the members, which then match no client until the handler says otherwise.
    pub(super) fn inherit(&mut self, above: &[NetId], members: &[NetId]) -> Vec<(NetId, HandlerSetting)> {
        for handler in &mut self.list {
            let is_built_in = handler.is::<Proximity>() || handler.is::<Rooms>() || handler.is::<Bitmasks>();
            if !is_built_in && above.iter().any(|id| handler.results.claimed().contains(id.slot)) {
                members.iter().for_each(|member| handler.results.claim(member.slot));
            }
        }
        let mut settings = Vec::new();
        if let Some(rooms) = self.all::<Rooms>().next()
            && let Some(list) = above.iter().find_map(|&id| rooms.of_object(id))
        {
            let lacking = members.iter().filter(|&&member| rooms.of_object(member).is_none());
            settings.extend(lacking.map(|&member| (member, HandlerSetting::Rooms(Some(list.into())))));
        }
        if let Some(masks) = self.all::<Bitmasks>().next()
            && let Some(mask) = above.iter().find_map(|&id| masks.of_object(id))
        {
            let lacking = members.iter().filter(|&&member| masks.of_object(member).is_none());
            settings.extend(lacking.map(|&member| (member, HandlerSetting::Mask(Some(mask)))));
        }
        settings
    }

    /// The rooms and the mask of the first of these objects that has any.
    pub(super) fn settings_of(&self, objects: &[NetId]) -> impl Iterator<Item = HandlerSetting> + use<> {
        let rooms = self.read(|rooms: &Rooms| objects.iter().find_map(|&id| rooms.of_object(id)).map(Vec::from));
        let mask = self.read(|masks: &Bitmasks| objects.iter().find_map(|&id| masks.of_object(id)));
        let rooms = rooms.map(|rooms| HandlerSetting::Rooms(Some(rooms)));
        rooms.into_iter().chain(mask.map(|mask| HandlerSetting::Mask(Some(mask))))
    }

    fn read<H: InterestHandler, T>(&self, read: impl FnOnce(&H) -> Option<T>) -> Option<T> {
        let logic =
            self.list.iter().find(|handler| handler.is::<H>())?.logic.lock().unwrap_or_else(PoisonError::into_inner);
        (&**logic as &dyn Any).downcast_ref().and_then(read)
    }

    /// The name of the handler that a setting is for, if there is no such handler.
    pub(super) fn missing_for(&self, setting: &HandlerSetting) -> Option<&'static str> {
        match setting {
            HandlerSetting::Rooms(_) => (!self.list.iter().any(Handler::is::<Rooms>)).then_some("Rooms"),
            HandlerSetting::Mask(_) => (!self.list.iter().any(Handler::is::<Bitmasks>)).then_some("Bitmasks"),
        }
    }

    pub(super) fn apply_setting(&mut self, target: SettingTarget, setting: &HandlerSetting) {
        match setting {
            HandlerSetting::Rooms(list) => self.get_mut::<Rooms>().map(|rooms| match (target, list.as_deref()) {
                (SettingTarget::Object(id), Some(list)) => rooms.set_object(id, list),
                (SettingTarget::Object(id), None) => rooms.ignore_object(id),
                (SettingTarget::Client(client), list) => rooms.set_client(client, list.unwrap_or_default()),
            }),
            &HandlerSetting::Mask(mask) => self.get_mut::<Bitmasks>().map(|masks| match target {
                SettingTarget::Object(id) => masks.set_object(id, mask),
                SettingTarget::Client(client) => masks.set_client(client, mask.unwrap_or(0)),
            }),
        };
    }

    #[cfg(feature = "edges")]
    pub(super) fn add_built_in(&mut self, spec: HandlerSpec, merge: Merge) {
        match spec {
            HandlerSpec::Proximity { axes, cell_size, margin } => {
                self.add(Proximity::new(axes, cell_size).margin(margin), merge)
            }
            HandlerSpec::Rooms => self.add(Rooms::new(), merge),
            HandlerSpec::Bitmasks => self.add(Bitmasks::new(), merge),
            HandlerSpec::Custom => {}
        }
    }

    #[cfg(feature = "edges")]
    pub(super) fn specs(&mut self, first: usize) -> Vec<(HandlerSpec, Merge)> {
        let spec = |handler: &mut Handler| match handler.downcast::<Proximity>().map(|proximity| proximity.parameters())
        {
            Some((axes, cell_size, margin)) => HandlerSpec::Proximity { axes, cell_size, margin },
            None if handler.is::<Rooms>() => HandlerSpec::Rooms,
            None if handler.is::<Bitmasks>() => HandlerSpec::Bitmasks,
            None => HandlerSpec::Custom,
        };
        self.list.iter_mut().skip(first).map(|handler| (spec(handler), handler.merge)).collect()
    }

    #[cfg(feature = "edges")]
    pub(super) fn changed_settings(&mut self) -> Vec<(SettingTarget, HandlerSetting)> {
        let mut settings = Vec::new();
        for rooms in self.all::<Rooms>() {
            let objects = rooms.changed_objects().map(|(id, list)| (SettingTarget::Object(id), list));
            let clients = rooms.changed_clients().map(|(client, list)| (SettingTarget::Client(client), list));
            settings.extend(
                objects.chain(clients).map(|(target, list)| (target, HandlerSetting::Rooms(list.map(Vec::from)))),
            );
        }
        for masks in self.all::<Bitmasks>() {
            let objects = masks.changed_objects().map(|(id, mask)| (SettingTarget::Object(id), mask));
            let clients = masks.changed_clients().map(|(client, mask)| (SettingTarget::Client(client), mask));
            settings.extend(objects.chain(clients).map(|(target, mask)| (target, HandlerSetting::Mask(mask))));
        }
        settings
    }
}
