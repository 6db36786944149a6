//! A client's side of interest, apart from handlers' rules.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::audience::Membership;
use super::{Space, Viewpoint};
use crate::ClientId;
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SlotSet, SparseSlots};
use crate::interest::Ranks;
use crate::world::store::Store;

#[derive(Debug)]
pub(crate) struct Viewer {
    pub id: ClientId,
    pub(super) index: ClientIndex,
    pub viewpoints: SmallVec<[Viewpoint; 1]>,
    /// Whether its viewpoints are new or have moved in this tick.
    pub has_moved: bool,
    /// Whether it has joined in this tick.
    pub(super) is_new: bool,
    /// Shown and hidden by hand.
    pub(super) shown: SparseSlots,
    pub(super) hidden: SparseSlots,
    /// Shown and hidden because that was done to an object of their batch.
    pub(super) shown_with_batch: SparseSlots,
    pub(super) hidden_with_batch: SparseSlots,
    pub(super) memberships: SmallVec<[Membership; 2]>,
    /// The objects that it sees on their own account, not through a link.
    pub(super) direct: SlotSet,
    pub(super) ranks: Ranks,
    /// The objects whose view may have changed for it alone.
    pub(super) touched: Vec<(Block, Mask)>,
}

impl Viewer {
    pub(super) fn new(id: ClientId, index: ClientIndex) -> Self {
        Self {
            id,
            index,
            viewpoints: SmallVec::new(),
            has_moved: true,
            is_new: true,
            shown: SparseSlots::default(),
            hidden: SparseSlots::default(),
            shown_with_batch: SparseSlots::default(),
            hidden_with_batch: SparseSlots::default(),
            memberships: SmallVec::new(),
            direct: SlotSet::default(),
            ranks: Ranks::default(),
            touched: Vec::new(),
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        !self.has_moved && self.touched.is_empty() && !self.ranks.is_stale
    }

    pub(crate) fn set_viewpoints(&mut self, viewpoints: &[Viewpoint]) {
        if self.viewpoints[..] != *viewpoints {
            self.viewpoints = viewpoints.into();
            self.has_moved = true;
        }
    }

    /// Moves the viewpoints that follow objects.
    pub(super) fn follow(&mut self, space: &Space, store: &Store) {
        for viewpoint in &mut self.viewpoints {
            let Some(id) = viewpoint.follows.filter(|id| self.has_moved || space.has_moved(id.slot)) else { continue };
            if let Some(position) = store.get(id).ok().and_then(|_| space.position(id.slot)) {
                viewpoint.position = Some(position);
                self.has_moved = true;
            }
        }
    }

    pub(super) fn touch(&mut self, slot: Slot) {
        self.touched.push((slot.block(), slot.mask()));
    }

    pub(super) fn force(&mut self, slot: Slot, visible: Option<bool>) {
        self.shown.set(slot, visible == Some(true));
        self.hidden.set(slot, visible == Some(false));
        self.touch(slot);
    }

    /// Applies the setting of an object's batch. It never undoes the hiding of the object itself.
    pub(super) fn force_with_batch(&mut self, slot: Slot, visible: Option<bool>) {
        self.shown_with_batch.set(slot, visible == Some(true));
        self.hidden_with_batch.set(slot, visible == Some(false));
        if visible != Some(true) {
            self.shown.set(slot, false);
        }
        self.touch(slot);
    }

    /// The objects of a block that are hidden by hand, alone or with their batch.
    #[inline]
    pub(super) fn hidden_in(&self, block: Block) -> Mask {
        self.hidden.in_block(block) | self.hidden_with_batch.in_block(block)
    }

    pub(super) fn forget(&mut self, block: Block, objects: Mask) {
        let Self { shown, hidden, shown_with_batch, hidden_with_batch, .. } = self;
        for set in [shown, hidden, shown_with_batch, hidden_with_batch] {
            set.remove(block, objects);
        }
        self.direct.remove(block, objects);
        self.ranks.forget(block, objects);
    }
}

/// The clients that have joined.
#[derive(Debug, Default)]
pub(super) struct Viewers {
    pub by_index: Vec<Option<Viewer>>,
    indices: FxHashMap<ClientId, ClientIndex>,
}

impl Viewers {
    pub(super) fn insert(&mut self, index: ClientIndex, viewer: Viewer) {
        self.by_index.resize_with(self.by_index.len().max(index.0 + 1), || None);
        self.indices.insert(viewer.id, index);
        self.by_index[index.0] = Some(viewer);
    }

    pub(super) fn remove(&mut self, index: ClientIndex) -> Option<Viewer> {
        self.by_index.get_mut(index.0)?.take().inspect(|viewer| {
            self.indices.remove(&viewer.id);
        })
    }

    pub(super) fn index_of(&self, client: ClientId) -> Option<ClientIndex> {
        self.indices.get(&client).copied()
    }

    pub(super) fn at(&self, index: ClientIndex) -> Option<&Viewer> {
        self.by_index.get(index.0)?.as_ref()
    }

    pub(super) fn at_mut(&mut self, index: ClientIndex) -> Option<&mut Viewer> {
        self.by_index.get_mut(index.0)?.as_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (ClientIndex, &Viewer)> {
        self.by_index.iter().enumerate().filter_map(|(index, viewer)| Some((ClientIndex(index), viewer.as_ref()?)))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (ClientIndex, &mut Viewer)> {
        self.by_index.iter_mut().enumerate().filter_map(|(index, viewer)| Some((ClientIndex(index), viewer.as_mut()?)))
    }
}
