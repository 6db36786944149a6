//! What the members of a batch take over from a leader that is destroyed.
//!
//! The members were seen only with their leader, so they may have no rules of their own. Without the leader's rules
//! they would then be sent to every client.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::handlers::{HandlerSetting, Handlers};
use super::propagate::leaders;
use super::rules::ObjectRules;
use super::space::Space;
use super::viewer::table::Viewers;
use crate::NetId;
use crate::base::ids::Slot;
use crate::world::links::{Links, Relation};
use crate::world::store::Store;

/// A rule that an object takes over.
#[derive(Debug)]
pub(crate) enum Inherited {
    OwnerOnly,
    /// Its leader had a position, so without one of its own it is near no client.
    WasPlaced,
    Handler(HandlerSetting),
}

/// An object, its parent and its batch leader, theirs, and so on, nearest first.
pub(crate) fn with_leaders(slot: Slot, links: &Links) -> SmallVec<[Slot; 4]> {
    let (mut all, mut next): (SmallVec<_>, _) = (smallvec![slot], 0);
    // An object can be reached twice only after the path has forked, so a plain chain never allocates this set.
    let mut since_fork = FxHashSet::default();
    while let Some(&slot) = all.get(next) {
        next += 1;
        let has_forked = !since_fork.is_empty() || leaders(slot, links).count() > 1;
        all.extend(
            leaders(slot, links).map(|link| link.upper).filter(|&leader| !has_forked || since_fork.insert(leader)),
        );
    }
    all
}

/// Hides `members` from the clients that `leader` was hidden from, and lists the other rules that they are to be given.
/// A member gets only the rules that it lacks, each from the nearest of the leader and its own leaders that has one.
pub(super) fn inherit(
    leader: Slot,
    members: &[NetId],
    store: &Store,
    objects: &ObjectRules,
    space: &Space,
    handlers: &mut Handlers,
    viewers: &mut Viewers,
) -> Vec<(NetId, Inherited)> {
    let above: Vec<_> = with_leaders(leader, &store.links).into_iter().filter_map(|slot| store.at(slot)).collect();
    let ids: Vec<NetId> = above.iter().map(|object| object.id).collect();
    for (_, viewer) in viewers.iter_mut().filter(|(_, viewer)| ids.iter().any(|id| viewer.is_hidden(id.slot))) {
        for NetId { slot, .. } in members {
            viewer.edit_overrides(slot.block(), slot.mask(), |overrides, member| {
                overrides.set_with_batch(member, Some(false))
            });
        }
    }
    let is_owner_only = ids.iter().any(|id| objects.is_owner_only(id.slot));
    let was_placed =
        above.iter().any(|object| space.was_placed(object.id.slot) || object.newest().shape.positioned.is_some());
    let settings = handlers.inherit(&ids, members).into_iter();
    let mut rules: Vec<_> = settings.map(|(member, setting)| (member, Inherited::Handler(setting))).collect();
    for &member in members {
        if is_owner_only && !objects.always().contains(member.slot) {
            rules.push((member, Inherited::OwnerOnly));
        }
        // A child is still seen only with its parent, so it needs no position.
        if was_placed && store.links.up(member.slot, Relation::Parent).is_none() {
            rules.push((member, Inherited::WasPlaced));
        }
    }
    rules
}
