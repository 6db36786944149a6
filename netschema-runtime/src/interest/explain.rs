//! Says why a client does or does not see an object.

use std::fmt;

use super::handlers::{Handlers, Merge};
use super::linked::LinkedView;
use super::propagate::{SpreadScratch, leaders};
use super::rules::ObjectRules;
use super::viewer::Viewer;
use crate::NetId;
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Marks, SlotSet};
use crate::world::links::Links;
use crate::world::store::Store;

/// Why a client does or does not see an object. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// Seen: the client owns it.
    Owned,
    /// Seen: it was shown to the client by hand.
    Shown,
    /// Seen: it is always relevant.
    Always,
    /// Seen: no handler has an attribute for it.
    Unclaimed,
    /// Seen: this handler matches it.
    MatchedBy(&'static str),
    /// Seen: the client sees the object named here, which is its parent, its child or its batch leader, or depends on
    /// it.
    LinkedTo(NetId),
    /// Not seen: it was hidden from the client by hand.
    Hidden,
    /// Not seen: it is only for its owner.
    OwnerOnly,
    /// Not seen: these handlers have attributes for it, and none matches.
    Unmatched(Vec<&'static str>),
    /// Not seen: this filter has an attribute for it, and does not match.
    FilteredBy(&'static str),
    /// Not seen: the client does not see the object named here, which is its parent or the leader of its batch.
    Follows(NetId),
}

impl Visibility {
    /// Whether the client sees the object.
    pub fn is_visible(&self) -> bool {
        !matches!(self, Self::Hidden | Self::OwnerOnly | Self::Unmatched(_) | Self::FilteredBy(_) | Self::Follows(_))
    }
}

impl fmt::Display for Visibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_visible() { "seen, because " } else { "not seen, because " })?;
        match self {
            Self::Owned => f.write_str("the client owns it"),
            Self::Shown => f.write_str("it was shown by hand"),
            Self::Always => f.write_str("it is always relevant"),
            Self::Unclaimed => f.write_str("no handler has an attribute for it"),
            Self::MatchedBy(handler) => write!(f, "{handler} matches it"),
            Self::LinkedTo(other) => write!(f, "it is linked to {other}, which is seen"),
            Self::Hidden => f.write_str("it was hidden by hand"),
            Self::OwnerOnly => f.write_str("it is only for its owner"),
            Self::Unmatched(handlers) => write!(f, "it is not matched by {}", handlers.join(" or ")),
            Self::FilteredBy(filter) => write!(f, "the filter {filter} does not match it"),
            Self::Follows(leader) => write!(f, "it follows {leader}, which is not seen"),
        }
    }
}

/// Applies the rules as they are now to the handlers' last results. The client's own view is not used, because that
/// dates from the last tick's links and overrides.
pub(super) fn explain(
    index: ClientIndex,
    viewer: &Viewer,
    slot: Slot,
    store: &Store,
    objects: &ObjectRules,
    handlers: &Handlers,
) -> Visibility {
    let (links, owned) = (&store.links, store.ownership.of(viewer.id()));
    let decide = |block| {
        objects.decide(block, links, handlers.verdicts(index, block), viewer.overrides(block), owned.in_block(block))
    };
    let (mut related, mut direct, mut linked) = (connected(slot, links), SlotSet::default(), LinkedView::default());
    for (block, _) in related.iter() {
        let decision = decide(block);
        *direct.in_block_mut(block) = decision.direct;
        linked.set_barred(block, decision.barred);
    }
    linked.update_seen(&direct, links, &[], &mut related, &mut SpreadScratch::default());

    let id_of = |slot| store.at(slot).map_or(NetId::NONE, |object| object.id);
    let is_barred = decide(slot.block()).barred.intersects(slot.mask());
    // Of two leaders, this is one that is not seen, and the batch leader if that leaves a choice.
    let leader = leaders(slot, links).map(|link| link.upper).max_by_key(|&leader| !linked.seen().contains(leader));
    let own = match leader {
        _ if owned.contains(slot) => Visibility::Owned,
        _ if viewer.is_hidden(slot) => Visibility::Hidden,
        _ if is_barred && objects.is_owner_only(slot) => Visibility::OwnerOnly,
        _ if is_barred => explain_matches(index, slot, handlers),
        Some(leader) => Visibility::Follows(id_of(leader)),
        None if viewer.overrides(slot.block()).all_shown().intersects(slot.mask()) => Visibility::Shown,
        None if objects.always().contains(slot) => Visibility::Always,
        None => explain_matches(index, slot, handlers),
    };
    match linked.seen_through(slot, &direct, links) {
        Some(other) if !own.is_visible() => Visibility::LinkedTo(id_of(other)),
        _ => own,
    }
}

/// An object and all that are linked to it, however remotely.
fn connected(start: Slot, links: &Links) -> Marks {
    let (mut found, mut pending) = (Marks::default(), vec![start]);
    while let Some(slot) = pending.pop() {
        if !found.contains(slot) {
            found.insert(slot);
            pending.extend(links.ups(slot).chain(links.downs(slot)));
        }
    }
    found
}

fn explain_matches(index: ClientIndex, slot: Slot, handlers: &Handlers) -> Visibility {
    let verdicts = |merge| handlers.named_verdicts(index, slot, merge);
    if let Some((filter, _)) = verdicts(Merge::All).find(|(_, matched)| !matched) {
        return Visibility::FilteredBy(filter);
    }
    if verdicts(Merge::Any).next().is_some() && verdicts(Merge::Any).all(|(_, matched)| !matched) {
        return Visibility::Unmatched(verdicts(Merge::Any).map(|(name, _)| name).collect());
    }
    let matching = verdicts(Merge::Any).chain(verdicts(Merge::All)).find(|(_, matched)| *matched);
    matching.map_or(Visibility::Unclaimed, |(name, _)| Visibility::MatchedBy(name))
}
