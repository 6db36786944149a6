//! Applies the origin's ticks to an edge's server.

use rustc_hash::FxHashMap;

use super::EdgeError;
use super::publisher::End;
use super::record::{Note, Order, Part};
use super::rule::ObjectRule;
use super::shadow::Shadow;
use crate::NetId;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::interest::{HandlerSpec, Merge};
use crate::server::Core;
use crate::server::remote::Stage;
use crate::value::wire::{BAD_FIELD, Field};
use crate::world::hierarchy;
use crate::world::store::Relation;

/// A snapshot of which parts are yet to come.
#[derive(Debug, Default)]
struct Loading {
    /// The edge has the slots before this one, and ignores what the stream says of the others.
    next_slot: u32,
    /// Each object's links, by [`Relation`]. They are made at the end, because they can lead to slots that come later.
    links: FxHashMap<NetId, [Option<NetId>; 3]>,
    /// How many parts were loaded since the origin was last told.
    unreported_parts: usize,
}

#[derive(Debug, Default)]
pub(super) struct Follower {
    loading: Option<Loading>,
    /// By slot.
    shadows: Vec<Option<Shadow>>,
    /// The dead objects whose slots the origin keeps free for this edge's sake.
    dying: SparseSlots,
    /// How each of the edge's own handlers counts, but for those that the origin has named so far.
    spare_handlers: Vec<Merge>,
    lanes: Vec<u32>,
}

impl Follower {
    pub(super) fn new(custom_handlers: Vec<Merge>) -> Self {
        Self { loading: Some(Loading::default()), spare_handlers: custom_handlers, ..Self::default() }
    }

    /// Whether the last part of the snapshot has been loaded.
    pub(super) fn is_loaded(&self) -> bool {
        self.loading.is_none()
    }

    /// What the origin is yet to be told about the snapshot.
    pub(super) fn take_notes(&mut self) -> Vec<Note> {
        let parts = self.loading.as_mut().map_or(0, |loading| std::mem::take(&mut loading.unreported_parts));
        std::iter::repeat_with(|| Note::Loaded).take(parts).collect()
    }

    fn follows(&self, slot: Slot) -> bool {
        self.loading.as_ref().is_none_or(|loading| slot.0 < loading.next_slot)
    }

    /// Does to `core` what the game did to the origin in the same tick.
    pub(super) fn apply(&mut self, core: &mut Core, frame: &[u8], mut orders: Vec<Order>) -> Result<(), EdgeError> {
        let input = &mut BitReader::new(frame);
        for (spec, merge) in Vec::<(HandlerSpec, Merge)>::get(input)? {
            if matches!(spec, HandlerSpec::Custom) {
                let alike = self.spare_handlers.iter().position(|&own| own == merge);
                self.spare_handlers.swap_remove(alike.ok_or(EdgeError::MissingHandler)?);
            }
            core.interest.add_built_in(spec, merge, &core.store);
        }
        // A client must be there to be given objects, and objects must be there to be named, even if they then end.
        for order in &orders {
            if let &Order::Start(client) = order
                && let Ok(index) = core.roster.index_of(client)
                && core.roster.at(index).is_some_and(|remote| matches!(remote.stage, Stage::Welcomed(_)))
            {
                core.join(index);
            }
        }
        let (rules, ends) = <(Vec<(NetId, ObjectRule)>, Vec<End>)>::get(input)?;
        self.read_objects(core, input)?;
        rules.into_iter().for_each(|(id, rule)| self.rule(core, id, rule));
        let last = orders.pop_if(|order| matches!(order, Order::Load(_)));
        orders.into_iter().try_for_each(|order| core.obey(order))?;
        ends.into_iter().try_for_each(|end| self.end(core, end))?;
        if let Some(Order::Load(part)) = last {
            self.load(core, &part)?;
        }
        Ok(())
    }

    fn rule(&mut self, core: &mut Core, id: NetId, rule: ObjectRule) {
        match (&mut self.loading, rule) {
            (Some(loading), ObjectRule::Link(relation, to)) if core.store.get(id).is_ok() => {
                loading.links.entry(id).or_default()[relation as usize] = to;
            }
            // The rule of an object that is not loaded yet comes again with that object.
            (_, rule) => _ = core.rule_object(id, rule),
        }
    }

    fn end(&mut self, core: &mut Core, (id, is_torn_off): End) -> Result<(), Malformed> {
        if !self.follows(id.slot) {
            return Ok(());
        }
        self.shadows.get_mut(id.slot.index()).and_then(Option::take).ok_or(BAD_FIELD)?;
        // A child has ended with its parent.
        _ = hierarchy::despawn(&mut core.store, id, is_torn_off);
        match &mut self.loading {
            // The origin keeps no slot free for an edge that is joining, and so must not be told of a burial.
            Some(loading) => _ = loading.links.remove(&id),
            None => self.dying.set(id.slot, true),
        }
        Ok(())
    }

    fn load(&mut self, core: &mut Core, part: &Part) -> Result<(), Malformed> {
        let loading = self.loading.as_ref().ok_or(Malformed("a part of a snapshot after the last"))?;
        let (input, mut slot) = (&mut BitReader::new(&part.slots), Slot(loading.next_slot));
        while input.get_bool()? {
            if slot.0 >= Slot::LIMIT {
                return Err(Malformed("a snapshot with too many slots"));
            }
            self.make_room(slot.block());
            if input.get_bool()? {
                let id = self.read_object(core, input, slot)?;
                Vec::get(input)?.into_iter().for_each(|rule| self.rule(core, id, rule));
            }
            slot.0 += 1;
        }
        if let Some(loading) = &mut self.loading {
            (loading.next_slot, loading.unreported_parts) = (slot.0, loading.unreported_parts + 1);
        }
        for (id, links) in self.loading.take_if(|_| part.is_last).into_iter().flat_map(|loading| loading.links) {
            for relation in Relation::ALL {
                // This fails for a link to an object that has since ended, which the origin has cut too.
                _ = core.rule_object(id, ObjectRule::Link(relation, links[relation as usize]));
            }
        }
        Ok(())
    }

    fn make_room(&mut self, block: Block) {
        self.shadows.resize_with(self.shadows.len().max((block.index() + 1) * Block::SLOTS), || None);
    }

    fn read_objects(&mut self, core: &mut Core, input: &mut BitReader<'_>) -> Result<(), Malformed> {
        while input.get_bool()? {
            let (block, objects) = (Block::get(input)?, Mask(input.get(64)?));
            if block >= Slot(Slot::LIMIT).block() {
                return Err(BAD_FIELD);
            }
            if !self.follows(block.slot(0)) {
                return Ok(());
            }
            // The origin fills its slots from the first, so a few bits cannot stand for millions of them.
            if block.index() > self.shadows.len() / Block::SLOTS {
                return Err(Malformed("a block of objects that skips others"));
            }
            self.make_room(block);
            for slot in block.slots(objects) {
                if !self.follows(slot) {
                    return Ok(());
                }
                self.read_object(core, input, slot)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn read_object(&mut self, core: &mut Core, input: &mut BitReader<'_>, slot: Slot) -> Result<NetId, Malformed> {
        let shadow = Shadow::read(&mut self.shadows[slot.index()], input, slot, &mut core.store, &mut self.lanes)?;
        let (id, new) = (shadow.id, shadow.version());
        if core.store.get(id).is_err() {
            core.store.adopt(id, shadow.key, new.shape)?;
            core.enroll(id);
        }
        if core.store.copy(id, &new) {
            core.owners.corrected.push(id);
        }
        Ok(id)
    }

    /// Tells the origin of the slots that have become free.
    pub(super) fn report_burials(&mut self, core: &mut Core) {
        let Core { front: Some(front), store, .. } = core else { return };
        let buried = self.dying.iter().map(|(block, objects)| (block, objects - store.dead_in(block)));
        for (block, objects) in buried.filter(|(_, objects)| !objects.is_empty()).collect::<Vec<_>>() {
            self.dying.remove(block, objects);
            front.notes.push(Note::Buried(block, objects));
        }
    }
}

impl Core {
    /// Carries out an order. One about a client that has left meanwhile has no effect.
    fn obey(&mut self, order: Order) -> Result<(), Malformed> {
        let Some(front) = &mut self.front else { return Ok(()) };
        match order {
            Order::Ids { first, count } => front.grant_ids(first, count),
            Order::Welcome(client) => {
                front.welcomed.push(client);
                _ = self.accept(client);
            }
            Order::Start(_) => {}
            Order::Load(_) => return Err(Malformed("a part of a snapshot that is out of turn")),
            Order::Disconnect(client, reason) => _ = self.dismiss(client, reason),
            Order::Rule(client, rule) => _ = self.rule_client(client, rule),
            Order::Call(routed, placement) => self.on_forwarded(routed, placement)?,
            Order::Notice(notice) => self.on_notice_owed(notice)?,
            Order::InputsArrived { client, newest } => {
                if let Ok(remote) = self.roster.get_mut(client) {
                    remote.inputs.on_arrival(newest, self.store.tick());
                }
            }
        }
        Ok(())
    }
}
