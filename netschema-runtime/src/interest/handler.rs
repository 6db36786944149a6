//! What an interest handler is given, and where it puts its results.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::viewer::Viewers;
use super::{Bitmasks, Proximity, Region, Rooms, Space, Viewpoint};
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// Matches clients' rules against objects' attributes.
///
/// A handler keeps both itself, and the game reaches it through [`Server::interest`](crate::Server::interest). Its
/// results last until it changes them, so it need only look at what has changed.
pub trait InterestHandler: Any + Send {
    /// Brings `matches` up to date. It is called once in every [`Server::send`](crate::Server::send).
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>);
}

/// The world as a handler sees it, and what has changed in it during this tick.
pub struct Scene<'a> {
    pub(super) store: &'a Store,
    pub(super) space: &'a Space,
    pub(super) viewers: &'a Viewers,
    pub(super) present: &'a SlotSet,
    pub(super) removed: &'a [NetId],
    pub(super) departed: &'a [ClientId],
}

impl Scene<'_> {
    /// Whether an object exists. One that was destroyed in this tick still does, since its last calls need recipients.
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

    /// The objects that gained, lost or changed a position or an extent. On a handler's first update, all that have
    /// or have had a position.
    pub fn moved(&self) -> impl Iterator<Item = NetId> {
        self.space.moved().filter_map(|slot| Some(self.store.at(slot)?.id))
    }

    /// The objects that were destroyed. After this update their matches are cleared, and the handler should forget them.
    pub fn removed(&self) -> &[NetId] {
        self.removed
    }

    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.viewers.iter().map(|(_, viewer)| viewer.id)
    }

    /// Whether a client has joined, and has not left.
    pub fn has_client(&self, client: ClientId) -> bool {
        self.viewers.index_of(client).is_some()
    }

    /// The clients that are new, or whose viewpoints changed or moved. On a handler's first update, all of them.
    pub fn moved_clients(&self) -> impl Iterator<Item = ClientId> {
        self.viewers.iter().filter(|(_, viewer)| viewer.has_moved).map(|(_, viewer)| viewer.id)
    }

    /// The clients that left. Their matches are already cleared.
    pub fn departed_clients(&self) -> &[ClientId] {
        self.departed
    }

    /// Where a client looks from.
    pub fn viewpoints(&self, client: ClientId) -> &[Viewpoint] {
        self.viewers.index_of(client).and_then(|index| self.viewers.at(index)).map_or(&[], |viewer| &viewer.viewpoints)
    }
}

/// One handler's results for one client.
#[derive(Debug, Default)]
pub(super) struct Matched {
    pub objects: SlotSet,
    /// What changed in this update.
    pub touched: Vec<(Block, Mask)>,
}

impl Matched {
    #[inline]
    pub(super) fn set(&mut self, slot: Slot, matched: bool) {
        if self.objects.contains(slot) != matched {
            self.objects.set(slot, matched);
            self.touched.push((slot.block(), slot.mask()));
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Results {
    pub claimed: SlotSet,
    by_index: Vec<Matched>,
}

impl Results {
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

    pub(super) fn forget_objects(&mut self, block: Block, objects: Mask) {
        self.claimed.remove(block, objects);
        self.by_index.iter_mut().for_each(|matched| matched.objects.remove(block, objects));
    }
}

/// One handler's results. Objects that do not exist and clients that have not joined are ignored.
pub struct Matches<'a> {
    scene: &'a Scene<'a>,
    pub(super) results: &'a mut Results,
    touched: &'a mut Marks,
}

impl Matches<'_> {
    /// Says whether the handler has an attribute for an object, and so a say in who sees it. Giving that up clears the
    /// object's matches.
    ///
    /// An object that has lost its position stays claimed, and is matched by no client. Otherwise losing a position
    /// would show it to everyone.
    pub fn claim(&mut self, id: NetId, claimed: bool) {
        if !self.scene.contains(id) {
            return;
        }
        let space = self.scene.space;
        if claimed || !space.has_lost_position(id.slot) {
            return self.claim_slot(id.slot, claimed);
        }
        self.match_nobody(id.slot);
    }

    /// Claims an object, and clears its matches.
    pub(super) fn match_nobody(&mut self, slot: Slot) {
        if self.results.by_index.iter().any(|matched| matched.objects.contains(slot)) {
            self.claim_slot(slot, false);
        }
        self.claim_slot(slot, true);
    }

    /// The same for a handler that does not go by positions, and so means it when it gives an object up.
    pub(super) fn set_claimed(&mut self, id: NetId, claimed: bool) {
        if self.scene.contains(id) {
            self.claim_slot(id.slot, claimed);
        }
    }

    #[inline]
    pub(super) fn claim_slot(&mut self, slot: Slot, claimed: bool) {
        if self.results.claimed.contains(slot) != claimed {
            self.touched.insert(slot);
            if claimed {
                self.results.claimed.set(slot, true);
            } else {
                self.results.forget_objects(slot.block(), slot.mask());
            }
        }
    }

    /// Says whether a client's rule matches an object that the handler has claimed. At first, none does.
    pub fn set(&mut self, client: ClientId, id: NetId, matched: bool) {
        if let Some(index) = self.scene.viewers.index_of(client).filter(|_| self.scene.contains(id)) {
            self.results.of(index).set(id.slot, matched);
        }
    }
}

/// How a handler's results count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Merge {
    /// One such match is enough.
    Any,
    /// Every such match is needed.
    All,
}

pub(super) struct Handler {
    /// Never locked. The mutex lets threads share the results of a handler that is not `Sync`.
    logic: Mutex<Box<dyn InterestHandler>>,
    pub name: &'static str,
    pub merge: Merge,
    type_id: TypeId,
    pub results: Results,
}

impl Handler {
    pub(super) fn new<H: InterestHandler>(logic: H, merge: Merge) -> Self {
        Self {
            logic: Mutex::new(Box::new(logic)),
            name: type_name::<H>(),
            merge,
            type_id: TypeId::of::<H>(),
            results: Results::default(),
        }
    }

    #[inline]
    pub(super) fn is_proximity(&self) -> bool {
        self.type_id == TypeId::of::<Proximity>()
    }

    /// Whether it is one of the game's own.
    pub(super) fn is_custom(&self) -> bool {
        ![TypeId::of::<Proximity>(), TypeId::of::<Rooms>(), TypeId::of::<Bitmasks>()].contains(&self.type_id)
    }

    pub(super) fn downcast<H: InterestHandler>(&mut self) -> Option<&mut H> {
        (&mut **self.logic.get_mut().unwrap_or_else(PoisonError::into_inner) as &mut dyn Any).downcast_mut()
    }

    pub(super) fn run(&mut self, scene: &Scene<'_>, touched: &mut Marks) {
        let logic = self.logic.get_mut().unwrap_or_else(PoisonError::into_inner);
        logic.update(scene, &mut Matches { scene, results: &mut self.results, touched });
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
