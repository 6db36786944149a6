//! Says why a client does or does not see an object.

use std::fmt;

use super::Interest;
use super::family::Family;
use super::handler::Merge;
use crate::NetId;
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::interest::Ranking;
use crate::world::store::{Relation, Store};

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
    /// Seen: the client sees this object, which is its parent or child, is in its batch or depends on it.
    LinkedTo(NetId),
    /// Not seen: it was hidden from the client by hand.
    Hidden,
    /// Not seen: it is only for its owner.
    OwnerOnly,
    /// Not seen: these handlers have attributes for it, and none matches.
    Unmatched(Vec<&'static str>),
    /// Not seen: this filter has an attribute for it, and does not match.
    FilteredBy(&'static str),
    /// Not seen: neither is this object, its parent or the leader of its batch.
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

impl Interest {
    pub(crate) fn explain(
        &self,
        index: ClientIndex,
        slot: Slot,
        store: &Store,
        ranking: &Ranking,
    ) -> Option<Visibility> {
        let viewer = self.viewers.at(index)?;
        let id_of = |slot| store.at(slot).map_or(NetId::NONE, |object| object.id);
        let mut family = Family::default();
        family.resolve(slot, self, viewer, store, ranking);
        let leaders = [Relation::Batch, Relation::Parent].into_iter().filter_map(|up| store.links.up(slot, up));
        let leader = leaders.min_by_key(|leader| family.seen.contains_key(leader));
        let is_barred = self.barred(viewer, slot.block(), store).intersects(slot.mask());
        let own = match leader {
            _ if store.ownership.of(viewer.id).contains(slot) => Visibility::Owned,
            _ if viewer.hidden_in(slot.block()).intersects(slot.mask()) => Visibility::Hidden,
            _ if is_barred && self.objects.owner_only.contains(slot) => Visibility::OwnerOnly,
            _ if is_barred => self.explain_matches(index, slot),
            Some(leader) => Visibility::Follows(id_of(leader)),
            None if viewer.shown.contains(slot) || viewer.shown_with_batch.contains(slot) => Visibility::Shown,
            None if self.objects.always.contains(slot) => Visibility::Always,
            None => self.explain_matches(index, slot),
        };
        let through = family.seen.get(&slot).and_then(|&(_, through)| through).filter(|_| !own.is_visible());
        Some(through.map_or(own, |through| Visibility::LinkedTo(id_of(through))))
    }

    fn explain_matches(&self, index: ClientIndex, slot: Slot) -> Visibility {
        let verdicts = |merge| {
            let claiming = self
                .handlers
                .iter()
                .filter(move |handler| handler.merge == merge && handler.results.claimed.contains(slot));
            claiming.map(|handler| (handler.name, handler.results.matched(index, slot.block()).intersects(slot.mask())))
        };
        if let Some((filter, _)) = verdicts(Merge::All).find(|(_, matched)| !matched) {
            return Visibility::FilteredBy(filter);
        }
        if verdicts(Merge::Any).next().is_some() && verdicts(Merge::Any).all(|(_, matched)| !matched) {
            return Visibility::Unmatched(verdicts(Merge::Any).map(|(name, _)| name).collect());
        }
        let matching = verdicts(Merge::Any).chain(verdicts(Merge::All)).find(|(_, matched)| *matched);
        matching.map_or(Visibility::Unclaimed, |(name, _)| Visibility::MatchedBy(name))
    }
}
