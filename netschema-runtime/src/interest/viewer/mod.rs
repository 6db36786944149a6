//! One client's own rules and its view, and the update that turns a tick's changes into changes of that view.

pub(super) mod table;

use netschema_layout::Level;
use rustc_hash::FxHashMap;

use super::audience::Audiences;
use super::level::{RankScratch, Ranking, Ranks};
use super::linked::LinkedView;
use super::priority::WeightInputs;
use super::propagate::SpreadScratch;
use super::rules::{ObjectRules, Overrides, Verdicts};
use super::sink::ViewSink;
use super::space::Space;
use super::viewpoint::Viewpoints;
use crate::ClientId;
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::base::prefetch::prefetch;
use crate::value::view::{Roles, View};
use crate::world::links::LinkChanges;
use crate::world::store::Store;
use crate::world::work;

/// What the updates of all clients read. None of it changes meanwhile, so the updates can run in parallel.
pub(super) struct ViewInputs<'a> {
    pub store: &'a Store,
    pub objects: &'a ObjectRules,
    pub audiences: &'a Audiences,
    pub space: &'a Space,
    pub ranking: &'a Ranking,
    /// The objects whose view may have changed for any client.
    pub dirty: &'a [(Block, Mask)],
    pub link_changes: &'a LinkChanges,
}

/// Memory for updating a view. Nothing in it carries over from one client to the next.
#[derive(Debug, Default)]
pub(crate) struct ViewScratch {
    /// The objects whose view may have changed for the client in hand.
    dirty: Marks,
    /// Those of them that have a link, or have just lost one.
    linked: Marks,
    /// The objects that the client has begun to see directly.
    arrivals: Vec<(Block, Mask)>,
    spread: SpreadScratch,
    rank: RankScratch,
}

#[derive(Debug, Default)]
pub(super) struct RuleChanges {
    dirty: Vec<(Block, Mask)>,
    has_moved: bool,
}

/// The client that a spectator views as.
#[derive(Clone, Copy, Debug)]
struct Watch {
    player: ClientId,
    /// The spectator's own index.
    spectator: ClientIndex,
}

/// A client's rules and its view. The rules exist from when the client asks to join, and the view is updated only while the
/// client is joined and connected.
#[derive(Debug)]
pub(crate) struct Viewer {
    id: ClientId,
    viewpoints: Viewpoints,
    /// Only the blocks in which `set_visible` has something to say.
    overrides: FxHashMap<Block, Overrides>,
    /// The objects whose view may have changed for this client alone. Whatever changes an input of
    /// [`ObjectRules::decide`] must make the object dirty, here or for all clients.
    dirty: Vec<(Block, Mask)>,
    /// Whether its view is empty and has yet to be updated, which makes every object dirty.
    is_new: bool,
    /// The game's own handlers are shown only the clients that have joined.
    has_joined: bool,
    watch: Option<Watch>,
    /// The objects that it sees on their own account, and not through a link. Only these are ranked.
    direct: SlotSet,
    ranks: Ranks,
    /// Boxed, so that it takes no room in the cache in a world without links.
    linked: Box<LinkedView>,
}

impl Viewer {
    fn new(id: ClientId) -> Self {
        Self {
            id,
            viewpoints: Viewpoints::new(),
            overrides: FxHashMap::default(),
            dirty: Vec::new(),
            is_new: true,
            has_joined: false,
            watch: None,
            direct: SlotSet::default(),
            ranks: Ranks::default(),
            linked: Box::default(),
        }
    }

    #[inline]
    pub(crate) fn id(&self) -> ClientId {
        self.id
    }

    pub(super) fn has_joined(&self) -> bool {
        self.has_joined
    }

    /// The client whose rules decide this view in place of its own.
    #[inline]
    pub(crate) fn watched(&self) -> Option<ClientId> {
        self.watch.map(|watch| watch.player)
    }

    /// Empties the view, so that the next update works it out from the rules alone.
    fn restart(&mut self) {
        (self.direct, self.ranks, self.linked) = Default::default();
        self.is_new = true;
    }

    /// The objects of a block that the client sees whatever the rules say, because it or the client that it views as owns them.
    #[inline]
    fn owned_in<'a>(&self, store: &'a Store) -> impl Fn(Block) -> Mask + use<'a> {
        let (own, watched) = (store.ownership.of(self.id), self.watched().map(|player| store.ownership.of(player)));
        move |block| own.in_block(block) | watched.map_or(Mask::NONE, |watched| watched.in_block(block))
    }

    /// What has changed in this tick for this viewer's own rules.
    pub(super) fn changes(&self) -> RuleChanges {
        RuleChanges { dirty: self.dirty.clone(), has_moved: self.viewpoints.has_moved() }
    }

    /// Runs `update` with the rules of `player`, which have had these `changes`, in place of this viewer's own.
    pub(super) fn with_rules_of(&mut self, player: &mut Self, changes: RuleChanges, update: impl FnOnce(&mut Self)) {
        self.dirty.extend(changes.dirty);
        self.viewpoints.set_moved(false);
        let had_moved = player.viewpoints.set_moved(changes.has_moved);
        self.swap_rules(player);
        update(self);
        self.swap_rules(player);
        player.viewpoints.set_moved(had_moved);
    }

    fn swap_rules(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.viewpoints, &mut other.viewpoints);
        std::mem::swap(&mut self.overrides, &mut other.overrides);
    }

    #[inline]
    pub(super) fn viewpoints(&self) -> &Viewpoints {
        &self.viewpoints
    }

    #[inline]
    pub(super) fn viewpoints_mut(&mut self) -> &mut Viewpoints {
        &mut self.viewpoints
    }

    pub(super) fn is_settled(&self) -> bool {
        !self.viewpoints.has_moved() && self.dirty.is_empty() && !self.ranks.is_stale()
    }

    #[inline]
    pub(super) fn mark_dirty(&mut self, block: Block, objects: Mask) {
        self.dirty.push((block, objects));
    }

    #[inline]
    pub(super) fn overrides(&self, block: Block) -> Overrides {
        self.overrides.get(&block).copied().unwrap_or_default()
    }

    pub(super) fn is_hidden(&self, slot: Slot) -> bool {
        self.overrides(slot.block()).all_hidden().intersects(slot.mask())
    }

    /// Changes the overrides of `objects`, which become dirty only if that makes a difference.
    pub(super) fn edit_overrides(&mut self, block: Block, objects: Mask, edit: impl FnOnce(&mut Overrides, Mask)) {
        if self.replace_overrides(block, |overrides| edit(overrides, objects)) {
            self.mark_dirty(block, objects);
        }
    }

    fn replace_overrides(&mut self, block: Block, edit: impl FnOnce(&mut Overrides)) -> bool {
        work::step();
        let before = self.overrides(block);
        let mut after = before;
        edit(&mut after);
        if after == Overrides::default() {
            self.overrides.remove(&block);
        } else {
            self.overrides.insert(block, after);
        }
        after != before
    }

    /// Forgets destroyed objects, so that the next objects in their slots inherit nothing. The linked view needs no
    /// such care, because cutting an object's links makes it dirty there.
    pub(super) fn forget(&mut self, gone: &Marks) {
        for (block, objects) in gone.iter() {
            if !self.overrides.is_empty() {
                self.replace_overrides(block, |overrides| overrides.clear(objects));
            }
            let seen = objects & self.direct.in_block(block);
            if !seen.is_empty() {
                self.direct.remove(block, seen);
                self.ranks.forget(block, seen);
            }
        }
    }

    #[inline]
    pub(super) fn weight_inputs<'a>(&'a self, space: &'a Space, store: &'a Store) -> WeightInputs<'a> {
        WeightInputs { client: self.id, viewpoints: &self.viewpoints, owned: store.ownership.of(self.id), space, store }
    }

    /// Where the client's first viewpoint is.
    #[inline]
    pub(crate) fn position(&self) -> Option<[f32; 3]> {
        self.viewpoints.as_slice().first()?.position
    }

    /// Whether something is known to have changed for this client in particular.
    #[inline]
    pub(crate) fn has_changes(&self) -> bool {
        !self.dirty.is_empty()
    }

    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(&self.dirty[..]);
        self.direct.prefetch();
    }

    /// Tells `sink` what has changed in the view.
    #[inline]
    pub(super) fn update(
        &mut self,
        index: ClientIndex,
        inputs: &ViewInputs<'_>,
        verdicts: impl Fn(Block) -> Verdicts,
        scratch: &mut ViewScratch,
        sink: &mut impl ViewSink,
    ) {
        let &ViewInputs { objects, ranking, link_changes, .. } = inputs;
        let present = objects.present();
        let everything = std::mem::take(&mut self.is_new).then(|| present.iter()).into_iter().flatten();
        for (block, objects) in inputs.dirty.iter().copied().chain(self.dirty.drain(..)).chain(everything) {
            scratch.dirty.insert_all(block, objects & present.in_block(block));
        }
        // These include objects that are gone, which the linked view has yet to drop.
        link_changes.relinked.iter().for_each(|(block, objects)| scratch.dirty.insert_all(block, objects));
        let has_moved = self.viewpoints.take_has_moved();
        if ranking.has_levels()
            && (has_moved || inputs.space.has_moves() || !scratch.dirty.is_empty() || ranking.has_new_priorities())
        {
            self.ranks.mark_stale();
        }
        if scratch.dirty.is_empty() && !self.ranks.is_stale() {
            return;
        }
        self.update_direct(inputs, verdicts, scratch);
        self.update_ranks(index, inputs, scratch, sink);
        self.update_linked(inputs, scratch);
        self.report(index, inputs, &scratch.dirty, sink);
        scratch.dirty.clear();
    }

    #[inline]
    fn update_direct(
        &mut self,
        inputs: &ViewInputs<'_>,
        verdicts: impl Fn(Block) -> Verdicts,
        scratch: &mut ViewScratch,
    ) {
        let (links, owned_in) = (&inputs.store.links, self.owned_in(inputs.store));
        scratch.arrivals.clear();
        for (block, dirty) in scratch.dirty.iter() {
            work::step();
            let decision = inputs.objects.decide(block, links, verdicts(block), self.overrides(block), owned_in(block));
            let before = self.direct.in_block(block);
            debug_assert_eq!(before - dirty, decision.direct - dirty, "a rule changed without making its object dirty");
            if before != decision.direct {
                *self.direct.in_block_mut(block) = decision.direct;
                self.ranks.forget(block, before - decision.direct);
                scratch.arrivals.push((block, decision.direct - before));
            }
            if !links.in_block(block).is_empty() {
                self.linked.set_barred(block, decision.barred & links.in_block(block));
            }
        }
    }

    #[inline]
    fn update_ranks(
        &mut self,
        index: ClientIndex,
        inputs: &ViewInputs<'_>,
        scratch: &mut ViewScratch,
        sink: &impl ViewSink,
    ) {
        let &ViewInputs { store, space, ranking, .. } = inputs;
        if !ranking.has_levels() {
            return;
        }
        let client = self.watched().unwrap_or(self.id);
        let Self { viewpoints, direct, ranks, .. } = self;
        let weights = WeightInputs { client, viewpoints, owned: store.ownership.of(client), space, store };
        if !ranking.place(ranks, &weights, &scratch.arrivals, index) {
            sink.prefetch();
            direct.prefetch();
            ranks.prefetch();
            ranking.rank(ranks, &weights, direct, &mut scratch.rank, &mut scratch.dirty);
        }
    }

    #[inline]
    fn update_linked(&mut self, inputs: &ViewInputs<'_>, scratch: &mut ViewScratch) {
        let ViewScratch { dirty, linked, spread, .. } = scratch;
        let (links, LinkChanges { relinked, cut }) = (&inputs.store.links, inputs.link_changes);
        dirty.iter().for_each(|(block, objects)| linked.insert_all(block, objects & links.in_block(block)));
        relinked.iter().for_each(|(block, objects)| linked.insert_all(block, objects));
        if linked.is_empty() {
            return;
        }
        self.linked.update_seen(&self.direct, links, cut, linked, spread);
        if inputs.ranking.has_levels() {
            let owned_in = self.owned_in(inputs.store);
            let ranked =
                |block| self.ranks.within(block, owned_in(block)).map(|objects| objects & self.direct.in_block(block));
            self.linked.update_levels(ranked, links, cut, linked, spread);
        }
        linked.iter().for_each(|(block, objects)| dirty.insert_all(block, objects));
        linked.clear();
    }

    /// Shows or hides each dirty object.
    #[inline]
    fn report(&self, index: ClientIndex, inputs: &ViewInputs<'_>, dirty: &Marks, sink: &mut impl ViewSink) {
        let (store, owned_in) = (inputs.store, self.owned_in(inputs.store));
        for (block, objects) in dirty.iter() {
            let objects = objects & inputs.objects.present().in_block(block);
            let (owned, linked) = (owned_in(block), objects & store.links.in_block(block));
            let mut seen = (objects - linked) & self.direct.in_block(block);
            let mut within = self.ranks.within(block, owned | store.holders_in(block)).map(|within| within - linked);
            if !linked.is_empty() {
                seen |= linked & self.linked.seen().in_block(block);
                let through_links = self.linked.within(block);
                within = [0, 1].map(|level| within[level] | (linked & through_links[level]));
            }
            let [near, far] = if inputs.ranking.has_levels() { within.map(|within| within & seen) } else { [seen; 2] };
            sink.hide(block, objects - seen);
            for (level, objects) in
                [(Level::Foreground, near), (Level::Midground, far - near), (Level::Background, seen - far)]
            {
                if !objects.is_empty() {
                    let show = |objects, roles| sink.show(block, objects, View { roles, level }, store);
                    match self.watch {
                        None => inputs.audiences.split_by_roles(index, block, objects, owned, show),
                        Some(watch) => watch.split_by_roles(index, block, objects, owned, inputs, show),
                    }
                }
            }
        }
    }
}

impl Watch {
    /// Splits `objects` by a spectator's roles. `owned` has its own objects and those of the player, whose index is `player`.
    fn split_by_roles(
        self,
        player: ClientIndex,
        block: Block,
        objects: Mask,
        owned: Mask,
        inputs: &ViewInputs<'_>,
        mut found: impl FnMut(Mask, Roles),
    ) {
        let theirs = objects & inputs.store.ownership.of(self.player).in_block(block);
        let own = (objects & owned) - theirs;
        for (index, objects, extra) in
            [(self.spectator, own, Roles(0)), (player, theirs, Roles::OWNER), (player, objects - owned, Roles(0))]
        {
            if !objects.is_empty() {
                inputs
                    .audiences
                    .split_by_roles(index, block, objects, own, |objects, roles| found(objects, roles.union(extra)));
            }
        }
    }
}
