//! What an interest handler is given, and where it puts its results.

use std::any::Any;
use std::fmt;

use super::region::Region;
use super::space::Space;
use super::viewer::Viewer;
use super::viewer::table::Viewers;
use super::viewpoint::Viewpoint;
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// Matches clients' rules against objects' attributes.
///
/// The handler stores the rules and the attributes itself, and the game reaches it through
/// [`Server::interest`](crate::Server::interest) to set them. Its results last until it changes them, so it need only
/// look at what has changed.
pub trait InterestHandler: Any + Send {
    /// Brings `matches` up to date. It is called once in every [`Server::send`](crate::Server::send).
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>);

    /// The clients that see a place, in any order. This decides who gets a call that has a `position`, and is asked
    /// after [`update`](Self::update).
    ///
    /// The default is `None`, which means that this handler does not go by places and has no say.
    fn viewers_of(&mut self, _scene: &Scene<'_>, _position: [f32; 3]) -> Option<Vec<ClientId>> {
        None
    }
}

/// The world as a handler sees it, and what has changed in it during this tick.
pub struct Scene<'a> {
    store: &'a Store,
    space: &'a Space,
    viewers: &'a Viewers,
    present: &'a SlotSet,
    departed: &'a [ClientId],
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        store: &'a Store,
        space: &'a Space,
        viewers: &'a Viewers,
        present: &'a SlotSet,
        departed: &'a [ClientId],
    ) -> Self {
        Self { store, space, viewers, present, departed }
    }

    pub(super) fn space(&self) -> &Space {
        self.space
    }

    pub(super) fn viewers(&self) -> &Viewers {
        self.viewers
    }

    /// Whether an object exists. An object that was destroyed in this tick still exists here, since its last calls need
    /// recipients.
    pub fn contains(&self, id: NetId) -> bool {
        self.present.contains(id.slot) && self.store.at(id.slot).is_some_and(|object| object.id == id)
    }

    /// Where an object is, by its `position` field or as set by hand.
    pub fn position(&self, id: NetId) -> Option<[f32; 3]> {
        self.space.position(id.slot).filter(|_| self.contains(id))
    }

    /// How large an object is.
    pub fn extent(&self, id: NetId) -> Region {
        self.space.extent(id.slot)
    }

    /// The objects that gained, lost or changed a position or an extent. On a handler's first update, these are all
    /// the objects that have or have had a position.
    pub fn moved(&self) -> impl Iterator<Item = NetId> {
        self.space.moved().filter_map(|slot| Some(self.store.at(slot)?.id))
    }

    /// The objects that were destroyed. After this update their matches are cleared, and the handler should forget
    /// them.
    pub fn removed(&self) -> &[NetId] {
        self.store.despawned()
    }

    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.joined().map(Viewer::id)
    }

    /// Whether a client has joined or has asked to, and has not left. Its matches can be set from then on.
    pub fn has_client(&self, client: ClientId) -> bool {
        self.viewers.index_of(client).is_some()
    }

    /// The clients that are new, or whose viewpoints changed or moved. On a handler's first update, these are all
    /// clients.
    pub fn moved_clients(&self) -> impl Iterator<Item = ClientId> {
        self.joined().filter(|viewer| viewer.viewpoints().has_moved()).map(Viewer::id)
    }

    fn joined(&self) -> impl Iterator<Item = &Viewer> {
        self.viewers.iter().map(|(_, viewer)| viewer).filter(|viewer| viewer.has_joined())
    }

    /// The clients that left. Their matches are already cleared.
    pub fn departed_clients(&self) -> &[ClientId] {
        self.departed
    }

    /// Where a client looks from.
    pub fn viewpoints(&self, client: ClientId) -> &[Viewpoint] {
        self.viewers
            .index_of(client)
            .and_then(|index| self.viewers.at(index))
            .map_or(&[], |viewer| viewer.viewpoints().as_slice())
    }
}

/// One handler's results for one client.
#[derive(Debug, Default)]
pub(super) struct Matched {
    objects: SlotSet,
    /// The objects whose match has changed in this update.
    changes: Vec<(Block, Mask)>,
}

impl Matched {
    #[inline]
    pub(super) fn prefetch(&self) {
        self.objects.prefetch();
    }

    #[inline]
    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.objects.contains(slot)
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, matched: bool) {
        if self.objects.contains(slot) != matched {
            self.objects.set(slot, matched);
            self.changes.push((slot.block(), slot.mask()));
        }
    }

    /// Says of each of `objects` whether it is matched.
    pub(super) fn set_block(&mut self, block: Block, objects: Mask, matched: Mask) {
        let before = self.objects.in_block(block);
        let after = (before - objects) | (matched & objects);
        if before != after {
            *self.objects.in_block_mut(block) = after;
            self.changes.push((block, (before - after) | (after - before)));
        }
    }

    #[inline]
    pub(super) fn drain_changes(&mut self) -> impl Iterator<Item = (Block, Mask)> {
        self.changes.drain(..)
    }
}

/// One handler's results for all clients.
#[derive(Debug, Default)]
pub(super) struct Results {
    /// The objects for which the handler has an attribute. A match counts only for these.
    claimed: SlotSet,
    by_index: Vec<Matched>,
}

impl Results {
    #[inline]
    pub(super) fn claimed(&self) -> &SlotSet {
        &self.claimed
    }

    pub(super) fn claim(&mut self, slot: Slot) {
        self.claimed.set(slot, true);
    }

    pub(super) fn of(&mut self, index: ClientIndex) -> &mut Matched {
        self.by_index.resize_with(self.by_index.len().max(index.0 + 1), Matched::default);
        &mut self.by_index[index.0]
    }

    #[inline]
    pub(super) fn matched(&self, index: ClientIndex, block: Block) -> Mask {
        self.by_index.get(index.0).map_or(Mask::NONE, |matched| matched.objects.in_block(block))
            & self.claimed.in_block(block)
    }

    pub(super) fn forget_client(&mut self, index: ClientIndex) {
        *self.of(index) = Matched::default();
    }

    pub(super) fn forget_objects(&mut self, gone: &Marks) {
        for set in self.by_index.iter_mut().map(|matched| &mut matched.objects).chain([&mut self.claimed]) {
            gone.iter().for_each(|(block, objects)| set.remove(block, objects));
        }
    }
}

/// Where a handler puts its results. Objects that do not exist and clients that have not joined are ignored.
pub struct Matches<'a> {
    scene: &'a Scene<'a>,
    results: &'a mut Results,
    /// The objects whose view may have changed for any client.
    dirty: &'a mut Marks,
}

impl<'a> Matches<'a> {
    pub(super) fn new(scene: &'a Scene<'a>, results: &'a mut Results, dirty: &'a mut Marks) -> Self {
        Self { scene, results, dirty }
    }

    /// Says whether the handler has an attribute for an object. A handler affects who sees only the objects that it has
    /// claimed. Giving up a claim clears the object's matches.
    ///
    /// An object that has lost its position stays claimed, and is matched by no client. Otherwise losing a position
    /// would show it to every client.
    pub fn claim(&mut self, id: NetId, claimed: bool) {
        if !self.scene.contains(id) {
            return;
        }
        if claimed || !self.scene.space.has_lost_position(id.slot) {
            self.claim_slot(id.slot, claimed);
        } else {
            self.match_nobody(id.slot);
        }
    }

    /// Says whether a client's rule matches an object that the handler has claimed. At first, no rule does.
    pub fn set(&mut self, client: ClientId, id: NetId, matched: bool) {
        if let Some(index) = self.scene.viewers.index_of(client).filter(|_| self.scene.contains(id)) {
            self.results.of(index).set(id.slot, matched);
        }
    }

    /// Claims an object, and clears its matches.
    pub(super) fn match_nobody(&mut self, slot: Slot) {
        if self.results.by_index.iter().any(|matched| matched.contains(slot)) {
            self.claim_slot(slot, false);
        }
        self.claim_slot(slot, true);
    }

    /// Claims or gives up an object that exists, whether or not it has lost a position.
    #[inline]
    pub(super) fn claim_slot(&mut self, slot: Slot, claimed: bool) {
        if self.results.claimed.contains(slot) != claimed {
            self.dirty.insert(slot);
            self.results.claimed.set(slot, claimed);
            if !claimed {
                self.results.by_index.iter_mut().for_each(|matched| matched.objects.set(slot, false));
            }
        }
    }

    /// One client's results, for the built-in handlers, which work by slot.
    pub(super) fn of(&mut self, index: ClientIndex) -> &mut Matched {
        self.results.of(index)
    }
}

impl fmt::Debug for Scene<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").finish_non_exhaustive()
    }
}

impl fmt::Debug for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").finish_non_exhaustive()
    }
}
