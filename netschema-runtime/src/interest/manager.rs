//! The interest manager, which holds all rules and all views, and is the only part of this module that the server
//! calls.
//!
//! During a tick the game's changes are only recorded. At the tick's end the server calls, in this order:
//! [`inherit_from_leaders`](Interest::inherit_from_leaders), [`run_handlers`](Interest::run_handlers),
//! [`with_spectators`](Interest::with_spectators), [`with_viewers`](Interest::with_viewers) and, once the tick has been
//! sent, [`finish_tick`](Interest::finish_tick).

use netschema_layout::Relevance;

use smallvec::SmallVec;

use super::audience::Audiences;
use super::explain::{Visibility, explain};
use super::handler::{InterestHandler, Scene};
#[cfg(feature = "edges")]
use super::handlers::HandlerSpec;
use super::handlers::{HandlerSetting, Handlers, Merge, SettingTarget};
use super::inherit::{Inherited, inherit, with_leaders};
use super::level::Ranking;
use super::region::Region;
use super::rules::{ObjectRules, edits_of_visible};
use super::sink::ViewSink;
use super::space::{Space, made_finite};
use super::viewer::table::Viewers;
use super::viewer::{ViewInputs, ViewScratch, Viewer};
use super::viewpoint::Viewpoint;
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::value::view::Roles;
use crate::world::links::{LinkChanges, Links, Relation};
use crate::world::store::Store;
use crate::{ClientId, Error, NetId};

/// The rules of one object that are the same for every client.
pub(crate) struct OwnRules {
    pub relevance: Relevance,
    /// The position that was set in place of a `position` field.
    pub position: Option<[f32; 3]>,
    pub extent: Region,
    pub was_placed: bool,
    pub handlers: Vec<HandlerSetting>,
}

#[derive(Default)]
pub(crate) struct Interest {
    objects: ObjectRules,
    space: Space,
    audiences: Audiences,
    handlers: Handlers,
    viewers: Viewers,
    /// The objects whose view may have changed for any client in this tick.
    dirty: Marks,
    /// The objects that were spawned in this tick. All of them are dirty.
    spawned: SlotSet,
    /// The objects that were spawned, shown, hidden or given a relevance in this tick.
    with_new_rules: Marks,
    /// The clients that left in this tick.
    departed: Vec<ClientId>,
    /// The clients whose views were restarted in this tick.
    restarted: Vec<ClientId>,
    /// The dirty objects that every client has to look at. `run_handlers` fills this and the next for the views.
    dirty_for_all: Vec<(Block, Mask)>,
    link_changes: LinkChanges,
    /// Empty outside `finish_tick`.
    gone: Marks,
}

impl Interest {
    pub(crate) fn add_object(&mut self, id: NetId, store: &Store) {
        let Ok(object) = store.get_any(id) else { return };
        let kind = object.newest().shape.archetype.kind;
        self.objects.set_present(id.slot, true);
        self.spawned.set(id.slot, true);
        let without_kind = if store.tables.is_holder(id.slot) { Relevance::Always } else { Relevance::Interest };
        self.set_relevance(id.slot, kind.map_or(without_kind, |kind| store.tables.kind(kind).relevance));
    }

    /// Whether an object is alive, or was destroyed in this tick.
    #[cfg(feature = "edges")]
    pub(crate) fn is_present(&self, slot: Slot) -> bool {
        self.objects.present().contains(slot)
    }

    pub(crate) fn set_relevance(&mut self, slot: Slot, relevance: Relevance) {
        self.objects.set_relevance(slot, relevance);
        self.dirty.insert(slot);
        self.with_new_rules.insert(slot);
    }

    /// Overrides an object's `position` field, or with `None`, goes back to the field.
    pub(crate) fn set_position(&mut self, slot: Slot, position: Option<[f32; 3]>) {
        self.space.set_position(slot, position);
    }

    /// Where an object was when the handlers last ran.
    #[cfg(feature = "edges")]
    pub(crate) fn position_of(&self, slot: Slot) -> Option<[f32; 3]> {
        self.space.position(slot)
    }

    pub(crate) fn is_placed_by_hand(&self, slot: Slot) -> bool {
        self.space.is_placed_by_hand(slot)
    }

    /// Notes that an object has had a position, so that without one it is near no client.
    pub(crate) fn mark_placed(&mut self, slot: Slot) {
        self.space.mark_placed(slot);
    }

    pub(crate) fn set_extent(&mut self, slot: Slot, extent: Region) {
        self.space.set_extent(slot, extent);
    }

    pub(crate) fn set_audience(&mut self, slot: Slot, audience: usize, group: Option<u32>) {
        self.audiences.set_object(slot, audience, group);
        self.dirty.insert(slot);
    }

    /// Starts to keep the rules of a client that has joined.
    pub(crate) fn add_client(&mut self, index: ClientIndex, client: ClientId) {
        self.add_applicant(index, client);
        self.on_joined(client);
    }

    /// Starts to keep the rules of a client that has yet to [join](Self::on_joined).
    pub(crate) fn add_applicant(&mut self, index: ClientIndex, client: ClientId) {
        self.viewers.insert(index, client);
    }

    pub(crate) fn on_joined(&mut self, client: ClientId) {
        self.viewers.on_joined(client);
    }

    /// Empties a client's view, and has it follow the rules of `player`, or with `None`, its own. The view then need not be
    /// updated until the client can be sent state again. Returns the client that it viewed as before.
    pub(crate) fn restart_view(&mut self, client: ClientId, player: Option<ClientId>) -> Option<ClientId> {
        let before = self.viewers.get_mut(client)?.1.watched();
        self.viewers.restart(client, player);
        self.restarted.push(client);
        before
    }

    pub(crate) fn has_spectators(&self, client: ClientId) -> bool {
        self.viewers.spectators_of(client).next().is_some()
    }

    /// The viewer whose rules decide what a client sees, and its index.
    #[inline]
    pub(crate) fn deciding_viewer(&self, index: ClientIndex) -> Option<(ClientIndex, &Viewer)> {
        let viewer = self.viewers.at(index)?;
        let Some(player) = viewer.watched() else { return Some((index, viewer)) };
        self.viewers.index_of(player).and_then(|index| Some((index, self.viewers.at(index)?)))
    }

    pub(crate) fn remove_client(&mut self, index: ClientIndex) {
        self.departed.extend(self.viewers.remove(index));
        self.audiences.remove_client(index);
        self.handlers.forget_client(index);
    }

    #[inline]
    pub(crate) fn viewer(&self, index: ClientIndex) -> Option<&Viewer> {
        self.viewers.at(index)
    }

    pub(crate) fn set_viewpoints(&mut self, client: ClientId, viewpoints: &[Viewpoint]) -> Result<(), Error> {
        let (_, viewer) = self.viewers.get_mut(client).ok_or(Error::NoSuchClient(client))?;
        viewer.viewpoints_mut().set(viewpoints);
        Ok(())
    }

    /// Shows or hides an object and its batch for one client, or with `None`, leaves them to the handlers again.
    pub(crate) fn set_visible(
        &mut self,
        client: ClientId,
        slot: Slot,
        visible: Option<bool>,
        store: &Store,
    ) -> Result<(), Error> {
        let (_, viewer) = self.viewers.get_mut(client).ok_or(Error::NoSuchClient(client))?;
        edits_of_visible(slot, visible, &store.links, |block, objects, edit| {
            viewer.edit_overrides(block, objects, edit)
        });
        self.with_new_rules.insert(store.links.batch_leader(slot).unwrap_or(slot));
        Ok(())
    }

    /// Gives one object the overrides that it has for a client on another server.
    #[cfg(feature = "edges")]
    pub(crate) fn copy_overrides(&mut self, client: ClientId, id: NetId, overrides: super::Overrides, store: &Store) {
        // An object that was destroyed in this tick has yet to pass them on to its batch.
        let is_present = self.is_present(id.slot) && store.get_any(id).is_ok();
        if let Some((_, viewer)) = self.viewers.get_mut(client).filter(|_| is_present) {
            viewer.edit_overrides(id.slot.block(), id.slot.mask(), |own, object| own.copy_from(overrides, object));
        }
    }

    pub(crate) fn set_client_audience(
        &mut self,
        client: ClientId,
        audience: usize,
        groups: &[u32],
    ) -> Result<(), Error> {
        let (index, viewer) = self.viewers.get_mut(client).ok_or(Error::NoSuchClient(client))?;
        self.audiences.set_client(index, audience, groups, |block, objects| viewer.mark_dirty(block, objects));
        Ok(())
    }

    /// Adds a client to the audience of one object, or takes it out.
    pub(crate) fn set_added(
        &mut self,
        client: ClientId,
        audience: usize,
        slot: Slot,
        is_added: bool,
    ) -> Result<(), Error> {
        let (index, viewer) = self.viewers.get_mut(client).ok_or(Error::NoSuchClient(client))?;
        self.audiences.set_added(slot, audience, index, is_added);
        viewer.mark_dirty(slot.block(), slot.mask());
        Ok(())
    }

    pub(crate) fn is_in_group(&self, index: ClientIndex, audience: usize, group: u32) -> bool {
        self.audiences.is_in_group(index, audience, group)
    }

    /// Whether a client is in one of an object's named audiences among `roles`.
    pub(crate) fn is_in_audience(&self, index: ClientIndex, slot: Slot, roles: Roles) -> bool {
        self.audiences.includes(index, slot, roles)
    }

    /// The group of `audience` that an object is in.
    pub(crate) fn group_of(&self, slot: Slot, audience: usize) -> Option<u32> {
        self.audiences.group_of(slot, audience)
    }

    /// The clients that are in one group of `audience`, or were added to that audience of `object`.
    pub(crate) fn clients_in(&self, audience: usize, group: Option<u32>, object: Option<Slot>) -> Vec<ClientId> {
        let in_group = group.into_iter().flat_map(|group| self.audiences.clients_in(audience, group));
        let added = object.into_iter().flat_map(|slot| self.audiences.added_to(slot, audience));
        let added = added.filter(|&index| group.is_none_or(|group| !self.is_in_group(index, audience, group)));
        in_group.chain(added).filter_map(|index| self.viewers.at(index)).map(Viewer::id).collect()
    }

    pub(crate) fn add_handler<H: InterestHandler>(&mut self, handler: H, merge: Merge, store: &Store) {
        self.handlers.add(handler, merge);
        self.replay_moves(store);
    }

    /// Reports every object and every client as moved, which is how a new handler learns of them.
    fn replay_moves(&mut self, store: &Store) {
        self.space.replay(store);
        self.viewers.iter_mut().for_each(|(_, viewer)| viewer.viewpoints_mut().mark_moved());
    }

    pub(crate) fn handler_mut<H: InterestHandler>(&mut self) -> Option<&mut H> {
        self.handlers.get_mut()
    }

    pub(crate) fn apply_setting(&mut self, target: SettingTarget, setting: &HandlerSetting) {
        self.handlers.apply_setting(target, setting);
    }

    /// On an edge, adds a built-in handler like one of the origin's.
    #[cfg(feature = "edges")]
    pub(crate) fn add_built_in(&mut self, spec: HandlerSpec, merge: Merge, store: &Store) {
        self.handlers.add_built_in(spec, merge);
        self.replay_moves(store);
    }

    /// Describes the handlers from the `first` on, for an origin's edges.
    #[cfg(feature = "edges")]
    pub(crate) fn handler_specs(&mut self, first: usize) -> Vec<(HandlerSpec, Merge)> {
        self.handlers.specs(first)
    }

    /// What the game has told the built-in handlers in this tick, for an origin's edges.
    #[cfg(feature = "edges")]
    pub(crate) fn changed_settings(&mut self) -> Vec<(SettingTarget, HandlerSetting)> {
        self.handlers.changed_settings()
    }

    /// Whether an object is new in this tick, or it or one of its leaders was shown, hidden, or given another
    /// relevance, other rooms or another mask. Calls use this to tell the rules before them from the rules after them.
    pub(crate) fn has_new_rules(&mut self, id: NetId, store: &Store) -> bool {
        if self.with_new_rules.is_empty() && !self.handlers.is_touched() {
            return false;
        }
        let mut objects = with_leaders(id.slot, &store.links).into_iter().filter_map(|slot| store.at(slot));
        objects
            .any(|object| self.with_new_rules.contains(object.id.slot) || self.handlers.has_changed_object(object.id))
    }

    /// Whether an object [has new rules](Self::has_new_rules), or another owner, link or group of an audience.
    pub(crate) fn has_changed_anything_for(&mut self, id: NetId, store: &Store) -> bool {
        self.dirty.contains(id.slot)
            || store.links.changes().relinked.contains(id.slot)
            || store.ownership.has_changed_hands(id.slot)
            || self.has_new_rules(id, store)
    }

    /// The clients whose views follow other rooms, another mask or another player since this tick.
    pub(crate) fn clients_with_new_rules(&mut self) -> Vec<ClientId> {
        let mut clients = self.handlers.changed_clients();
        let spectators = Vec::from_iter(clients.iter().flat_map(|&client| self.viewers.spectators_of(client)));
        clients.extend(spectators.iter().chain(&self.restarted));
        clients
    }

    /// What the game has set for an object. If the object `is_orphan`, it is about to lose its batch leader, and has the
    /// rules that it would inherit.
    pub(crate) fn rules_of(&self, id: NetId, is_orphan: bool, store: &Store) -> OwnRules {
        let mut objects = SmallVec::<[NetId; 4]>::from_slice(&[id]);
        if is_orphan {
            objects =
                with_leaders(id.slot, &store.links).into_iter().filter_map(|slot| Some(store.at(slot)?.id)).collect();
        }
        let above = if store.links.up(id.slot, Relation::Parent).is_none() { &objects[1..] } else { &[] };
        let has_position =
            |id: &NetId| store.at(id.slot).is_some_and(|object| object.newest().shape.positioned.is_some());
        OwnRules {
            relevance: match self.objects.always().contains(id.slot) {
                true => Relevance::Always,
                false if objects.iter().any(|id| self.objects.is_owner_only(id.slot)) => Relevance::Owner,
                false => Relevance::Interest,
            },
            position: self.space.position(id.slot).filter(|_| self.space.is_placed_by_hand(id.slot)),
            extent: self.space.extent(id.slot),
            was_placed: above.iter().chain([&id]).any(|id| self.space.was_placed(id.slot) || has_position(id)),
            handlers: self.handlers.settings_of(&objects).collect(),
        }
    }

    /// The name of the handler that a setting is for, if the game has not added one.
    pub(crate) fn missing_handler(&self, setting: &HandlerSetting) -> Option<&'static str> {
        self.handlers.missing_for(setting)
    }

    /// Passes on the rules of the batch leaders that were destroyed in this tick. Returns those that the server must
    /// apply, because its edges have to hear of them too.
    pub(crate) fn inherit_from_leaders(&mut self, store: &Store) -> Vec<(NetId, Inherited)> {
        let mut rules = Vec::new();
        for leader in store.despawned() {
            let members = store.links.down(leader.slot, Relation::Batch).filter_map(|slot| store.living(slot));
            let members: Vec<NetId> = members.map(|member| member.id).collect();
            if !members.is_empty() {
                members.iter().for_each(|member| self.dirty.insert(member.slot));
                let Self { objects, space, handlers, viewers, .. } = self;
                rules.extend(inherit(leader.slot, &members, store, objects, space, handlers, viewers));
            }
        }
        rules
    }

    /// Brings positions, viewpoints and the handlers' results up to date, and takes the store's changes of links and
    /// owners. What changes in the store after this belongs to the next tick's views.
    pub(crate) fn run_handlers(&mut self, store: &mut Store) {
        store.links.take_changes(&mut self.link_changes);
        // An owner makes a difference only to itself, so no other client has to look at the object.
        for (client, slot) in store.ownership.drain_transfers() {
            if let Some((_, viewer)) = self.viewers.get_mut(client) {
                viewer.mark_dirty(slot.block(), slot.mask());
            }
        }

        let needs_positions = !self.handlers.is_empty() || self.has_viewpoints();
        self.space.refresh(store, self.objects.present(), needs_positions);
        self.viewers.iter_mut().for_each(|(_, viewer)| viewer.viewpoints_mut().follow(&self.space, store));
        let scene = Scene::new(store, &self.space, &self.viewers, self.objects.present(), &self.departed);
        self.handlers.run(&scene, &mut self.dirty);
        self.handlers.mark_changed_matches(&mut self.viewers);

        for (block, objects) in self.dirty.iter() {
            // A new object that a handler has claimed is seen only by the clients that match it, own it or are shown
            // it, and it is dirty for each of those already. So a spawn costs the other clients nothing here.
            let spawned = std::mem::take(self.spawned.in_block_mut(block));
            let objects = objects - ((spawned & self.handlers.claimed(block)) - self.objects.always().in_block(block));
            self.dirty_for_all.extend((!objects.is_empty()).then_some((block, objects)));
        }
    }

    /// The clients that see a place, as of the last [`run_handlers`](Self::run_handlers), or `None` if all do.
    pub(crate) fn viewers_of(&mut self, position: [f32; 3], store: &Store) -> Option<Vec<ClientId>> {
        let scene = Scene::new(store, &self.space, &self.viewers, self.objects.present(), &self.departed);
        let mut clients = self.handlers.viewers_of(&scene, made_finite(position))?;
        if self.viewers.watches().next().is_some() {
            let spectators = Vec::from_iter(clients.iter().flat_map(|&client| self.viewers.spectators_of(client)));
            clients
                .retain(|&client| self.viewers.get_mut(client).is_some_and(|(_, viewer)| viewer.watched().is_none()));
            clients.extend(spectators);
        }
        Some(clients)
    }

    pub(crate) fn has_viewpoints(&self) -> bool {
        self.viewers.iter().any(|(_, viewer)| !viewer.viewpoints().is_empty())
    }

    /// Lends out each spectator with the rules and the index of its player, so that it can [update its view](Self::update_view).
    /// This comes before the other views are updated. `update` is also given the spectator's own index.
    pub(crate) fn with_spectators(&mut self, mut update: impl FnMut(&Self, [ClientIndex; 2], &mut Viewer)) {
        // A player may be a spectator too, and then loses its changes in its own update.
        let changes_of = |player| self.viewers.at(player).map(Viewer::changes).unwrap_or_default();
        let watches =
            Vec::from_iter(self.viewers.watches().map(|(player, spectator)| (player, spectator, changes_of(player))));
        let mut viewers = std::mem::take(&mut self.viewers);
        for (player, spectator, changes) in watches {
            if let Ok([Some(rules), Some(viewer)]) = viewers.as_mut_slice().get_disjoint_mut([player.0, spectator.0]) {
                viewer.with_rules_of(rules, changes, |viewer| update(self, [player, spectator], viewer));
            }
        }
        self.viewers = viewers;
    }

    /// Lends out the viewers, by client index, so that each can [update its view](Self::update_view) on any thread.
    /// Then forgets this tick's changes.
    pub(crate) fn with_viewers(&mut self, update: impl FnOnce(&Self, &mut [Option<Viewer>])) {
        let mut viewers = std::mem::take(&mut self.viewers);
        update(self, viewers.as_mut_slice());
        self.viewers = viewers;
        self.viewers.skip_idle();
        self.dirty.clear();
        self.dirty_for_all.clear();
        self.with_new_rules.clear();
        self.space.clear_moves();
        self.departed.clear();
        self.restarted.clear();
    }

    /// Tells `sink` what has changed in a client's view. From the first time until the view is
    /// [restarted](Self::restart_view), it must be called in every tick, since a tick's changes are not kept.
    #[inline]
    pub(crate) fn update_view(
        &self,
        index: ClientIndex,
        viewer: &mut Viewer,
        store: &Store,
        ranking: &Ranking,
        scratch: &mut ViewScratch,
        sink: &mut impl ViewSink,
    ) {
        let Self { objects, audiences, space, dirty_for_all: dirty, link_changes, .. } = self;
        let inputs = ViewInputs { store, objects, audiences, space, ranking, dirty, link_changes };
        viewer.update(index, &inputs, |block| self.handlers.verdicts(index, block), scratch, sink);
    }

    /// A function that gives each object's weight for one client. A follower has the weight of its topmost leader.
    pub(crate) fn weights<'a>(
        &'a self,
        index: ClientIndex,
        store: &'a Store,
        ranking: &'a Ranking,
    ) -> impl Fn(Slot) -> f32 {
        let inputs = self.deciding_viewer(index).map(|(_, viewer)| viewer.weight_inputs(&self.space, store));
        move |slot| inputs.as_ref().map_or(1.0, |inputs| ranking.weigh(inputs, top_leader(slot, &store.links)))
    }

    /// Forgets the objects that were destroyed in the tick that has just been sent.
    pub(crate) fn finish_tick(&mut self, store: &Store) {
        if store.despawned().is_empty() {
            return;
        }
        for &NetId { slot, .. } in store.despawned() {
            self.audiences.remove_object(slot);
            self.space.remove(slot);
            self.objects.set_present(slot, false);
            self.gone.insert(slot);
        }
        self.viewers.iter_mut().for_each(|(_, viewer)| viewer.forget(&self.gone));
        self.handlers.forget_objects(&self.gone);
        self.gone.clear();
    }

    /// Whether another tick would change no view.
    pub(crate) fn is_settled(&self, store: &Store) -> bool {
        !self.handlers.is_touched()
            && !self.space.has_moves()
            && !store.ownership.has_transfers()
            && store.links.changes().relinked.is_empty()
            && self.dirty.is_empty()
            && self.viewers.iter().all(|(_, viewer)| viewer.is_settled())
    }

    pub(crate) fn explain(&self, index: ClientIndex, slot: Slot, store: &Store) -> Option<Visibility> {
        let (index, viewer) = self.deciding_viewer(index)?;
        Some(explain(index, viewer, slot, store, &self.objects, &self.handlers))
    }
}

#[inline]
fn top_leader(mut slot: Slot, links: &Links) -> Slot {
    while let Some(leader) = links.up(slot, Relation::Batch).or(links.up(slot, Relation::Parent)) {
        slot = leader;
    }
    slot
}
