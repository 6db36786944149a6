//! Merges everything that bears on one client's view, and passes the changes to its sender.

use netschema_layout::Level;
use smallvec::SmallVec;

use super::family::Family;
use super::handler::Merge;
use super::{Interest, Viewer};
use crate::base::ids::ClientIndex;
use crate::base::mask::{Block, Marks, Mask};
use crate::interest::{Contest, Ranking, Weigher};
use crate::replicate::state::StateSender;
use crate::value::view::{Roles, View};
use crate::world::store::Store;

/// Memory for updating a view.
#[derive(Debug, Default)]
pub(crate) struct ViewScratch {
    /// The objects whose view may have changed for the client in hand.
    touched: Marks,
    arrivals: Vec<(Block, Mask)>,
    family: Family,
    contest: Contest,
}

/// What the handlers and filters say about the objects of one block, for one client.
#[derive(Clone, Copy, Debug, Default)]
struct Verdicts {
    /// Some handler has an attribute for them.
    claimed: Mask,
    /// Some handler other than [`Proximity`](super::Proximity) has one.
    claimed_apart_from_distance: Mask,
    /// Some handler matches them.
    granted: Mask,
    /// Some filter has an attribute for them, and does not match.
    filtered: Mask,
}

impl Interest {
    #[inline]
    fn verdicts(&self, index: ClientIndex, block: Block) -> Verdicts {
        let mut verdicts = Verdicts::default();
        for handler in &self.handlers {
            let (claimed, matched) = (handler.results.claimed.in_block(block), handler.results.matched(index, block));
            if handler.merge == Merge::All {
                verdicts.filtered |= claimed - matched;
                continue;
            }
            verdicts.claimed |= claimed;
            verdicts.granted |= matched;
            if !handler.is_proximity() {
                verdicts.claimed_apart_from_distance |= claimed;
            }
        }
        verdicts
    }

    /// The objects of a block that a client may not see, whatever they are linked to.
    #[inline]
    pub(super) fn barred(&self, viewer: &Viewer, block: Block, store: &Store) -> Mask {
        self.barred_by(self.verdicts(viewer.index, block), viewer, block)
            - store.ownership.of(viewer.id).in_block(block)
    }

    #[inline]
    fn barred_by(&self, verdicts: Verdicts, viewer: &Viewer, block: Block) -> Mask {
        // A batch stands where its leader does, but joining one must not take an object out of its room.
        let unmatched =
            verdicts.claimed_apart_from_distance - verdicts.granted - viewer.shown_with_batch.in_block(block);
        let refused = verdicts.filtered | (unmatched & self.objects.batched.in_block(block));
        let restricted = (refused - self.objects.always.in_block(block)) | self.objects.owner_only.in_block(block);
        (restricted - viewer.shown.in_block(block)) | viewer.hidden_in(block)
    }

    /// The objects of a block that a client sees on their own account.
    fn direct(&self, viewer: &Viewer, block: Block, store: &Store) -> Mask {
        let verdicts = self.verdicts(viewer.index, block);
        let shown = viewer.shown.in_block(block) | viewer.shown_with_batch.in_block(block);
        let wanted = verdicts.granted | (Mask::ALL - verdicts.claimed) | self.objects.always.in_block(block) | shown;
        let wanted = wanted - self.objects.followers.in_block(block) - self.barred_by(verdicts, viewer, block);
        (wanted | store.ownership.of(viewer.id).in_block(block)) & self.objects.present.in_block(block)
    }

    /// Tells a client's sender what has changed in its view.
    #[inline]
    pub(crate) fn update_view(
        &self,
        index: ClientIndex,
        viewer: &mut Viewer,
        store: &Store,
        ranking: &Ranking,
        scratch: &mut ViewScratch,
        sender: &mut StateSender,
    ) {
        let ViewScratch { touched, arrivals, family, contest } = scratch;
        let everything = std::mem::take(&mut viewer.is_new).then(|| self.objects.present.iter());
        for (block, objects) in
            self.objects.touched.iter().chain(viewer.touched.drain(..)).chain(everything.into_iter().flatten())
        {
            touched.insert_all(block, objects & self.objects.present.in_block(block));
        }
        let has_moved = std::mem::take(&mut viewer.has_moved);
        if ranking.has_levels() {
            viewer.ranks.is_stale |=
                has_moved || self.space.has_moves() || !touched.is_empty() || ranking.has_new_priorities();
        }
        if touched.is_empty() && !viewer.ranks.is_stale {
            return;
        }

        arrivals.clear();
        for (block, _) in touched.iter() {
            let (before, direct) = (viewer.direct.in_block(block), self.direct(viewer, block, store));
            if before != direct {
                *viewer.direct.in_block_mut(block) = direct;
                viewer.ranks.forget(block, before - direct);
                arrivals.push((block, direct - before));
            }
        }
        let Viewer { id, viewpoints, direct, ranks, .. } = viewer;
        let owned = store.ownership.of(*id);
        let weigher = Weigher { client: *id, viewpoints, owned, space: &self.space, store };
        if !ranking.place(ranks, &weigher, arrivals, index) {
            sender.prefetch();
            direct.prefetch();
            ranks.prefetch();
            ranking.rank(ranks, &weigher, direct, contest, touched);
        }

        for (block, objects) in touched.iter() {
            let objects = objects - store.links.in_block(block);
            let visible = objects & viewer.direct.in_block(block);
            sender.hide(block, objects - visible);
            for (level, objects) in
                ranking.levels_of(&viewer.ranks, block, visible, store.ownership.of(viewer.id).in_block(block))
            {
                self.show(viewer, block, objects, level, store, sender);
            }
        }
        family.update(self, viewer, touched, store, ranking, sender);
        touched.clear();
    }

    /// Tells a sender that `objects` are in view at `level`, each with the roles that the client has for it.
    pub(super) fn show(
        &self,
        viewer: &Viewer,
        block: Block,
        objects: Mask,
        level: Level,
        store: &Store,
        sender: &mut StateSender,
    ) {
        if objects.is_empty() {
            return;
        }
        let owned = objects & store.ownership.of(viewer.id).in_block(block);
        if owned.is_empty() && viewer.memberships.is_empty() {
            return sender.show(block, objects, View::bystander(level), store);
        }
        let mut parts: SmallVec<[(Mask, Roles); 4]> =
            [(objects - owned, Roles::OTHERS), (owned, Roles::OWNER)][..].into();
        for membership in &viewer.memberships {
            let (role, members) = (Roles::named(membership.audience), self.audiences.members(membership, block));
            for index in 0..parts.len() {
                let (objects, roles) = parts[index];
                if objects.intersects(members) {
                    parts[index].0 -= members;
                    parts.push((objects & members, roles.union(role)));
                }
            }
        }
        for (objects, roles) in parts.into_iter().filter(|(objects, _)| !objects.is_empty()) {
            sender.show(block, objects, View { roles, level }, store);
        }
    }
}
