//! Decides which objects each client sees.
//!
//! Objects have attributes, clients have rules, and a [handler](InterestHandler) matches the two. A client sees an
//! object if one of the server's [handlers](crate::Server::add_interest) matches it and none of its
//! [filters](crate::Server::add_interest_filter) fails to. A handler ignores the objects that it has never been given
//! an attribute for, and an object that every handler ignores is sent to all clients.

mod audience;
mod bitmask;
mod changes;
mod explain;
mod family;
mod grid;
mod handler;
mod inherit;
mod level;
mod merge;
mod mirror;
mod prefilter;
mod priority;
mod proximity;
mod region;
mod rooms;
mod space;
mod viewer;

use audience::Audiences;
pub use bitmask::Bitmasks;
pub use explain::Visibility;
use handler::Handler;
pub(crate) use handler::Merge;
pub use handler::{InterestHandler, Matches, Scene};
pub(crate) use inherit::Inherited;
pub use level::Levels;
pub(crate) use level::{Contest, Ranking, Ranks};
pub(crate) use merge::ViewScratch;
pub(crate) use mirror::{HandlerSetting, HandlerSpec, SettingTarget};
use priority::Weigher;
pub use priority::{Priorities, Prioritizer};
pub use proximity::{Axes, Proximity};
pub(crate) use region::per_axis;
pub use region::{Region, Viewpoint};
pub use rooms::Rooms;
pub(crate) use space::{Coordinates, Space};
pub(crate) use viewer::Viewer;
use viewer::Viewers;

use netschema_layout::Relevance;

use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Marks, SlotSet};
use crate::world::store::{Links, Relation, Store};
use crate::{ClientId, Error, NetId};

/// The objects' side of interest, apart from handlers' attributes.
#[derive(Debug, Default)]
struct Objects {
    /// Alive, or destroyed in this tick.
    present: SlotSet,
    always: SlotSet,
    owner_only: SlotSet,
    /// With a parent or a batch leader, whose visibility they share.
    followers: SlotSet,
    /// Those of the followers that have a batch leader.
    batched: SlotSet,
    /// Whose view may have changed for any client.
    touched: Marks,
    /// Spawned, shown, hidden or given a relevance in this tick.
    ruled: Marks,
}

#[derive(Default)]
pub(crate) struct Interest {
    space: Space,
    objects: Objects,
    viewers: Viewers,
    handlers: Vec<Handler>,
    audiences: Audiences,
    /// The clients that left in this tick.
    departed: Vec<ClientId>,
    /// Whether the game has had a handler in its hands since the last update.
    handlers_touched: bool,
}

impl Interest {
    pub(crate) fn is_settled(&self, store: &Store) -> bool {
        !self.handlers_touched
            && store.links.changes().ends.is_empty()
            && store.ownership.transfers().is_empty()
            && self.objects.touched.is_empty()
            && self.viewers.iter().all(|(_, viewer)| viewer.is_settled())
            && !self.space.has_moves()
    }

    pub(crate) fn add_handler<H: InterestHandler>(&mut self, handler: H, merge: Merge, store: &Store) {
        self.handlers.push(Handler::new(handler, merge));
        self.handlers_touched = true;
        self.space.replay(store);
        self.viewers.iter_mut().for_each(|(_, viewer)| viewer.has_moved = true);
    }

    pub(crate) fn handler_mut<H: InterestHandler>(&mut self) -> Option<&mut H> {
        self.handlers_touched = true;
        self.handlers.iter_mut().find_map(Handler::downcast)
    }

    pub(crate) fn add_client(&mut self, index: ClientIndex, client: ClientId) {
        self.viewers.insert(index, Viewer::new(client, index));
    }

    pub(crate) fn remove_client(&mut self, index: ClientIndex) {
        self.departed.extend(self.viewers.remove(index).map(|viewer| viewer.id));
        self.handlers.iter_mut().for_each(|handler| handler.results.forget_client(index));
    }

    pub(crate) fn viewer(&self, index: ClientIndex) -> Option<&Viewer> {
        self.viewers.at(index)
    }

    fn viewer_mut(&mut self, client: ClientId) -> Result<&mut Viewer, Error> {
        self.viewers.index_of(client).and_then(|index| self.viewers.at_mut(index)).ok_or(Error::NoSuchClient(client))
    }

    pub(crate) fn set_viewpoints(&mut self, client: ClientId, viewpoints: &[Viewpoint]) -> Result<(), Error> {
        self.viewer_mut(client).map(|viewer| viewer.set_viewpoints(viewpoints))
    }

    pub(crate) fn set_position(&mut self, slot: Slot, position: Option<[f32; 3]>) {
        self.space.set_position(slot, position);
    }

    pub(crate) fn is_placed_by_hand(&self, slot: Slot) -> bool {
        self.space.is_placed_by_hand(slot)
    }

    pub(crate) fn mark_placed(&mut self, slot: Slot) {
        self.space.mark_placed(slot);
    }

    pub(crate) fn set_extent(&mut self, slot: Slot, extent: Region) {
        self.space.set_extent(slot, extent);
    }

    /// A function that gives each object's weight for one client.
    pub(crate) fn weights<'a>(
        &'a self,
        viewer: &'a Viewer,
        store: &'a Store,
        ranking: &'a Ranking,
    ) -> impl Fn(Slot) -> f32 {
        let owned = store.ownership.of(viewer.id);
        let weigher = Weigher { client: viewer.id, viewpoints: &viewer.viewpoints, owned, space: &self.space, store };
        move |slot| ranking.scale.weigh(&weigher, self.leader_of(slot, &store.links))
    }

    fn leader_of(&self, mut slot: Slot, links: &Links) -> Slot {
        while self.objects.followers.contains(slot) {
            let Some(up) = links.up(slot, Relation::Batch).or(links.up(slot, Relation::Parent)) else { break };
            slot = up;
        }
        slot
    }

    pub(crate) fn add_object(&mut self, id: NetId, store: &Store) {
        let Ok(object) = store.get(id) else { return };
        let kind = object.newest().shape.archetype.kind;
        self.objects.present.set(id.slot, true);
        self.set_relevance(id.slot, kind.map_or(Relevance::Interest, |kind| store.tables.kind(kind).relevance));
    }

    pub(crate) fn set_relevance(&mut self, slot: Slot, relevance: Relevance) {
        self.objects.always.set(slot, relevance == Relevance::Always);
        self.objects.owner_only.set(slot, relevance == Relevance::Owner);
        self.objects.touched.insert(slot);
        self.objects.ruled.insert(slot);
    }

    /// Shows or hides an object and its batch for one client, or with `None`, leaves them to the handlers again.
    pub(crate) fn set_visible(
        &mut self,
        client: ClientId,
        slot: Slot,
        visible: Option<bool>,
        store: &Store,
    ) -> Result<(), Error> {
        let (viewer, leader) = (self.viewer_mut(client)?, store.links.batch_leader(slot).unwrap_or(slot));
        for member in store.links.down(leader, Relation::Batch).chain([leader]) {
            viewer.force_with_batch(member, visible);
        }
        viewer.force(slot, visible);
        self.objects.ruled.insert(leader);
        Ok(())
    }

    /// Brings positions, viewpoints and the handlers' results up to date.
    pub(crate) fn run_handlers(&mut self, store: &mut Store) {
        for slot in store.links.changes().ends.iter().flat_map(|(block, objects)| block.slots(objects)) {
            let [parent, leader] = [Relation::Parent, Relation::Batch].map(|relation| store.links.up(slot, relation));
            self.objects.followers.set(slot, parent.or(leader).is_some());
            self.objects.batched.set(slot, leader.is_some());
            std::iter::successors(Some(slot), |&slot| store.links.up(slot, Relation::Parent))
                .for_each(|slot| self.objects.touched.insert(slot));
        }
        store.ownership.transfers().iter().for_each(|&(_, slot)| self.objects.touched.insert(slot));
        store.links.take_changes(&mut Default::default());
        store.ownership.clear_transfers();
        let store = &*store;
        let is_wanted =
            !self.handlers.is_empty() || self.viewers.iter().any(|(_, viewer)| !viewer.viewpoints.is_empty());
        self.space.refresh(store, &self.objects.present, is_wanted);
        if self.space.has_moves() {
            self.viewers.iter_mut().for_each(|(_, viewer)| viewer.follow(&self.space, store));
        } else {
            let moved = self.viewers.iter_mut().filter(|(_, viewer)| viewer.has_moved);
            moved.for_each(|(_, viewer)| viewer.follow(&self.space, store));
        }
        let Self { space, objects, viewers, departed, .. } = self;
        let scene = Scene { store, space, viewers, present: &objects.present, removed: store.despawned(), departed };
        for handler in &mut self.handlers {
            handler.run(&scene, &mut objects.touched);
        }
        for handler in &mut self.handlers {
            self.viewers
                .iter_mut()
                .for_each(|(index, viewer)| viewer.touched.append(&mut handler.results.of(index).touched));
        }
    }

    /// Lends out every client index's viewer to [update its view](Self::update_view), and then forgets what had changed.
    pub(crate) fn with_viewers(&mut self, update: impl FnOnce(&Self, &mut [Option<Viewer>])) {
        let mut viewers = std::mem::take(&mut self.viewers.by_index);
        update(self, &mut viewers);
        self.viewers.by_index = viewers;
        self.objects.touched.clear();
        self.objects.ruled.clear();
        self.space.clear_moves();
        self.departed.clear();
        self.handlers_touched = false;
    }

    /// Forgets the objects that were destroyed in the tick that has just been sent.
    pub(crate) fn finish_tick(&mut self, store: &Store) {
        if store.despawned().is_empty() {
            return;
        }
        let mut gone = Marks::default();
        for &NetId { slot, .. } in store.despawned() {
            self.audiences.remove_object(slot);
            self.space.remove(slot);
            self.objects.present.set(slot, false);
            gone.insert(slot);
        }
        for (block, objects) in gone.iter() {
            self.viewers.iter_mut().for_each(|(_, viewer)| viewer.forget(block, objects));
            self.handlers.iter_mut().for_each(|handler| handler.results.forget_objects(block, objects));
        }
    }
}
