//! The rules that tie a child to its parent: it has the parent's owner, and it ends when the parent does.
//!
//! The store changes one object at a time. These functions apply a change to a whole subtree.

use smallvec::{SmallVec, smallvec};

use super::error::Error;
use super::links::{Links, Relation};
use super::store::Store;
use super::work;
use crate::base::ids::Slot;
use crate::{ClientId, NetId};

/// An object and all its descendants, parents first.
fn subtree(root: Slot, links: &Links) -> SmallVec<[Slot; 4]> {
    let (mut all, mut next): (SmallVec<_>, _) = (smallvec![root], 0);
    while let Some(&slot) = all.get(next) {
        all.extend(links.down(slot, Relation::Parent));
        next += 1;
        work::step();
    }
    all
}

/// Destroys an object and its descendants.
pub(crate) fn despawn(store: &mut Store, id: NetId, torn_off: bool) -> Result<(), Error> {
    store.get(id)?;
    // A child that was destroyed earlier in this tick is still linked, and the store ignores it.
    subtree(id.slot, &store.links).into_iter().for_each(|slot| store.despawn(slot, torn_off));
    Ok(())
}

/// Gives an object that has no parent, and all its descendants, to `owner`.
pub(crate) fn set_owner(store: &mut Store, id: NetId, owner: ClientId) -> Result<(), Error> {
    let header = store.get(id)?.newest().header;
    if !header.parent.is_none() {
        return Err(Error::HasParent { child: id, parent: header.parent });
    }
    assign_subtree(store, id.slot, owner);
    Ok(())
}

/// Leaves the objects of a client without an owner, and returns them by ascending id.
pub(crate) fn release_objects(store: &mut Store, client: ClientId) -> Vec<NetId> {
    let objects = store.owned_by(client);
    objects.iter().for_each(|id| store.update_header(id.slot, |header| header.owner = ClientId::NONE));
    objects
}

/// Links an object to another, or cuts its link. A new child takes its parent's owner, and one that is cut loose keeps
/// the owner that it has.
pub(crate) fn set_link(store: &mut Store, id: NetId, relation: Relation, to: Option<NetId>) -> Result<(), Error> {
    store.link(id, relation, to)?;
    if relation == Relation::Parent {
        store.update_header(id.slot, |header| header.parent = to.unwrap_or_default());
        if let Some(parent) = to {
            assign_subtree(store, id.slot, store.get(parent)?.newest().header.owner);
        }
    }
    Ok(())
}

fn assign_subtree(store: &mut Store, root: Slot, owner: ClientId) {
    // The living objects of a tree all have one owner, so a subtree whose root is right needs no walk.
    if store.at(root).is_some_and(|object| object.newest().header.owner != owner) {
        for slot in subtree(root, &store.links) {
            store.update_header(slot, |header| header.owner = owner);
        }
    }
}
