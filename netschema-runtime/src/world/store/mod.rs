//! The server's quantized copy of the world: each object's recent versions, and what changed in this tick.
//!
//! An object is *alive* from its spawn to its despawn. It is then *dead*: it keeps its slot and its last version,
//! because clients have yet to be sent those. Its owner and its links last only until the end of that tick. Once no
//! client needs the object, the slot is freed for another.
//!
//! Each singleton is the only state of an object called its *holder*, so it is replicated like any other state. The game
//! cannot reach a holder by its id.

mod block;
mod changes;
mod destroyed;
#[cfg(feature = "edges")]
pub(crate) mod import;
mod object;
pub(crate) mod restore;
mod retention;
mod ring;
mod shape;
mod slots;
mod spawn_tag;
#[cfg(feature = "__testing")]
pub(crate) mod testing;
mod throttle;
mod write_epoch;
mod write_time;
mod writer;

use std::sync::Arc;

use netschema_layout::Level;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use block::BlockState;
pub(crate) use changes::Changes;
use destroyed::RecentlyDestroyed;
pub(crate) use object::{Object, ObjectHeader, Version};
pub(crate) use retention::Retention;
pub(crate) use shape::{Archetype, Member, Shape, Shapes};
use slots::Slots;
pub(crate) use spawn_tag::SpawnTag;
use throttle::{RateKey, Throttle};
pub use write_epoch::Correction;
pub(crate) use write_epoch::WriteEpoch;
pub(crate) use write_time::WriteTime;
use writer::{ObjectWriter, WriteOutcome};

use super::error::Error;
use super::links::Link;
pub(crate) use super::links::{Links, Relation};
use super::ownership::Ownership;
use super::tokens::TokenTable;
use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Mask};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::QuantizeBuffer;
use crate::value::codec::kinds::{self, Kinds};
use crate::value::format::Group;
use crate::value::heap::Row;
use crate::value::view::{Reach, Roles};
use crate::{ClientId, NetId, Tick};

/// Each block is checked for objects that have come to rest once in this many ticks.
const SWEEP_TICKS: u64 = 64;

/// Objects by slot, with their histories and the current tick's changes.
///
/// The open fields are parts that guard their own data: only `world` can change a link or an owner.
#[derive(Debug)]
pub(crate) struct Store {
    pub tables: Arc<Tables>,
    pub changes: Changes,
    pub tokens: TokenTable,
    pub links: Links,
    pub ownership: Ownership,
    /// The objects whose owner has changed, if the protocol lets owners write. The server empties it in each tick.
    pub handovers: Vec<NetId>,
    pub retention: Retention,
    pub destroyed: RecentlyDestroyed,
    /// Whether edges may have sent any version to their clients, so that no version counts as unsent.
    pub has_edges: bool,
    tick: Tick,
    objects: Vec<Option<Object>>,
    blocks: Vec<BlockState>,
    with_dead: BlockSet,
    /// The blocks in which some object may have more than one version.
    with_history: BlockSet,
    alive: usize,
    /// The living object that has each map key.
    keys: FxHashMap<u64, NetId>,
    despawned: Vec<NetId>,
    /// The states that objects have gained in this tick, whose `once` fields can therefore still be written.
    new_states: FxHashSet<(Slot, StateId)>,
    /// The `conditional` fields that were off when their state was removed, by index among the state's conditions.
    switched_off: FxHashMap<Slot, Vec<(StateId, usize)>>,
    /// How many of each client's predicted spawns were confirmed in this tick.
    tagged_spawns: FxHashMap<ClientId, usize>,
    throttle: Throttle,
    slots: Slots,
    shapes: Shapes,
}

impl Store {
    pub(crate) fn new(tables: Arc<Tables>) -> Self {
        Self {
            tables,
            changes: Changes::default(),
            tokens: TokenTable::default(),
            links: Links::default(),
            ownership: Ownership::default(),
            handovers: Vec::new(),
            retention: Retention::default(),
            destroyed: RecentlyDestroyed::default(),
            has_edges: false,
            tick: Tick(1),
            objects: Vec::new(),
            blocks: Vec::new(),
            with_dead: BlockSet::default(),
            with_history: BlockSet::default(),
            alive: 0,
            keys: FxHashMap::default(),
            despawned: Vec::new(),
            new_states: FxHashSet::default(),
            switched_off: FxHashMap::default(),
            tagged_spawns: FxHashMap::default(),
            throttle: Throttle::default(),
            slots: Slots::default(),
            shapes: Shapes::default(),
        }
    }

    /// The tick that writes belong to.
    #[inline]
    pub(crate) fn tick(&self) -> Tick {
        self.tick
    }

    /// Moves a store that has sent nothing to the tick of the world that it is to continue.
    pub(crate) fn start_at(&mut self, tick: Tick) {
        self.tick = tick;
    }

    /// How many objects are alive.
    pub(crate) fn len(&self) -> usize {
        self.alive
    }

    /// The object in `slot`, alive or dead.
    #[inline]
    pub(crate) fn at(&self, slot: Slot) -> Option<&Object> {
        self.objects.get(slot.index())?.as_ref()
    }

    /// The object in `slot`, if it is alive.
    #[inline]
    pub(crate) fn living(&self, slot: Slot) -> Option<&Object> {
        self.at(slot).filter(|_| self.alive_in(slot.block()).intersects(slot.mask()))
    }

    /// The living object `id`, unless it is the holder of a singleton.
    #[inline]
    pub(crate) fn get(&self, id: NetId) -> Result<&Object, Error> {
        if self.tables.is_holder(id.slot) { Err(Error::NoSuchObject(id)) } else { self.get_any(id) }
    }

    /// The living object `id`, even if it is the holder of a singleton.
    #[inline]
    pub(crate) fn get_any(&self, id: NetId) -> Result<&Object, Error> {
        match self.living(id.slot) {
            Some(object) if object.id == id => Ok(object),
            _ => Err(Error::NoSuchObject(id)),
        }
    }

    /// The living objects other than holders, by ascending slot.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        let slots = self.blocks().flat_map(|block| block.slots(self.alive_in(block) - self.holders_in(block)));
        slots.filter_map(|slot| self.at(slot))
    }

    /// The holders of singletons in a block.
    #[inline]
    pub(crate) fn holders_in(&self, block: Block) -> Mask {
        match self.tables.singletons.len().saturating_sub(block.slot(0).index()) {
            0 => Mask::NONE,
            count => Mask::stretch(0, count.min(Block::SLOTS)),
        }
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    #[inline]
    pub(crate) fn alive_in(&self, block: Block) -> Mask {
        self.blocks[block.index()].alive
    }

    #[inline]
    pub(crate) fn dead_in(&self, block: Block) -> Mask {
        self.blocks[block.index()].dead
    }

    #[inline]
    pub(crate) fn compact_in(&self, block: Block, level: Level) -> Mask {
        self.blocks[block.index()].compact[level as usize]
    }

    /// The objects of a block that can be [large](Version::is_large).
    #[inline]
    pub(crate) fn unbounded_in(&self, block: Block) -> Mask {
        self.blocks[block.index()].unbounded
    }

    pub(crate) fn torn_off_in(&self, block: Block) -> Mask {
        self.blocks[block.index()].torn_off
    }

    /// The blocks that hold dead objects.
    pub(crate) fn with_dead(&self) -> &BlockSet {
        &self.with_dead
    }

    /// Adds an object whose states hold their defaults.
    pub(crate) fn spawn(&mut self, archetype: &Archetype, key: Option<u64>) -> Result<NetId, Error> {
        if let Some((&key, &holder)) = key.and_then(|key| self.keys.get_key_value(&key)) {
            return Err(Error::KeyInUse { key, holder });
        }
        let id = self.slots.allocate().ok_or(Error::TooManyObjects)?;
        self.spawn_as(id, archetype, key);
        Ok(id)
    }

    /// Like [`spawn`](Self::spawn), with an id that has been set aside and a key that is free.
    pub(crate) fn spawn_as(&mut self, id: NetId, archetype: &Archetype, key: Option<u64>) {
        let shape = self.shapes.of(archetype, &self.tables);
        self.insert(id, key, &shape);
        self.keys.extend(key.map(|key| (key, id)));
        self.blocks[id.slot.block().index()].spawned |= id.slot.mask();
        let with_once = shape.members.iter().filter(|member| !self.tables.state(member.state).once.is_empty());
        self.new_states.extend(with_once.map(|member| (id.slot, member.state)));
    }

    fn insert(&mut self, id: NetId, key: Option<u64>, shape: &Arc<Shape>) {
        let slot = id.slot;
        debug_assert!(self.at(slot).is_none(), "a slot is reused only after it is freed");
        if slot.index() >= self.objects.len() {
            self.objects.resize_with(slot.index() + 1, || None);
            self.blocks.resize(slot.block().index() + 1, BlockState::default());
        }
        self.objects[slot.index()] = Some(Object::blank(id, key, self.tick, shape));
        let block = &mut self.blocks[slot.block().index()];
        block.alive |= slot.mask();
        block.set_shape(slot, shape);
        self.alive += 1;
        self.changes.mark(slot, Reach::EVERYONE);
    }

    /// Takes back a spawn that could not be completed. Nothing has been told of the object, so it is not listed as
    /// [despawned](Self::despawned).
    pub(crate) fn cancel_spawn(&mut self, id: NetId) {
        self.despawn(id.slot, false);
        self.despawned.pop_if(|last| *last == id);
        self.destroyed.remove(id);
    }

    /// Destroys one object, if it is alive. Its slot and its last version stay until [`Store::free_dead`].
    pub(super) fn despawn(&mut self, slot: Slot, torn_off: bool) {
        let Some(&Object { id, key, .. }) = self.living(slot) else { return };
        if self.tables.has_rates {
            self.release_last_state(slot);
        }
        let block = &mut self.blocks[slot.block().index()];
        block.alive -= slot.mask();
        block.dead |= slot.mask();
        if torn_off {
            block.torn_off |= slot.mask();
        }
        self.alive -= 1;
        self.switched_off.remove(&slot);
        self.with_dead.insert(slot.block());
        key.and_then(|key| self.keys.remove(&key));
        self.despawned.push(id);
        self.destroyed.insert(id, self.tick);
    }

    /// The objects that were destroyed in this tick, in that order.
    pub(crate) fn despawned(&self) -> &[NetId] {
        &self.despawned
    }

    /// Takes this tick's destroyed objects from their owners and cuts their links. Both last until the tick has been
    /// sent, because they decide who gets an object's last state and calls.
    pub(crate) fn detach_despawned(&mut self) {
        for id in self.despawned.drain(..) {
            if let Some(object) = &self.objects[id.slot.index()] {
                self.ownership.remove(id.slot, object.newest().header.owner);
            }
            self.links.cut_all(id.slot);
        }
    }

    /// The living objects that a client owns, by ascending id.
    pub(crate) fn owned_by(&self, client: ClientId) -> Vec<NetId> {
        let owned = self.ownership.of(client).iter();
        let alive = owned.flat_map(|(block, objects)| block.slots(objects & self.alive_in(block)));
        let mut ids: Vec<NetId> = alive.filter_map(|slot| Some(self.at(slot)?.id)).collect();
        ids.sort_unstable();
        ids
    }

    /// Changes one link of a living object, and nothing that [follows from it](crate::world::hierarchy::set_link).
    pub(crate) fn link(&mut self, id: NetId, relation: Relation, to: Option<NetId>) -> Result<(), Error> {
        self.get(id)?;
        let Some(to) = to else {
            self.links.cut(id.slot, relation);
            return Ok(());
        };
        self.get(to)?;
        let link = Link { upper: to.slot, relation, lower: id.slot };
        self.links.link(link).map_err(|why| Error::BadLink { from: id, to, why })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn writer(&mut self, slot: Slot) -> Option<ObjectWriter<'_>> {
        let Self { objects, blocks, tick, tables, changes, tokens, throttle, .. } = self;
        let object = objects.get_mut(slot.index())?.as_mut()?;
        let block = &mut blocks[slot.block().index()];
        Some(ObjectWriter { object, block, tick: *tick, tables, changes, tokens, throttle })
    }

    /// The value that a write to `state` would replace. That is the default if the object lacks the state.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn previous(&self, id: NetId, state: StateId) -> Result<Row<'_>, Error> {
        let newest = self.get_any(id)?.newest();
        let default = || Row { lanes: &self.tables.state(state).format.defaults, heap: newest.row.heap };
        Ok(newest.written_row(state).unwrap_or_else(default))
    }

    /// Whether writing `buffer` would change a living object, in one of the groups that are `wanted`.
    pub(crate) fn differs(
        &self,
        id: NetId,
        state: StateId,
        buffer: &QuantizeBuffer,
        wanted: impl Fn(&Group) -> bool,
    ) -> bool {
        let Some(old) = self.get(id).ok().and_then(|object| object.newest().written_row(state)) else { return true };
        let mut groups = buffer.words_by_group(&self.tables.state(state).format);
        groups.any(|(group, words)| wanted(group) && old.words(group) != words)
    }

    /// Fails if `buffer` has a reference to the wrong kind of object, or would change a `once` field after the tick in
    /// which its state was added.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn check_write(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        if self.tables.state(state).is_checked { self.check_fields(id, state, buffer) } else { Ok(()) }
    }

    fn check_fields(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        let descriptor = self.tables.protocol.states[usize::from(state.0)].descriptor;
        if descriptor.has_typed_ref {
            kinds::check_state(descriptor, &self.tables.state(state).format, buffer, self)?;
        }
        self.check_once(id, state, buffer)
    }

    fn check_once(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        if self.new_states.contains(&(id.slot, state)) {
            return Ok(());
        }
        let Some(old) = self.get_any(id)?.newest().written_row(state) else { return Ok(()) };
        let table = self.tables.state(state);
        for (group, words) in buffer.words_by_group(&table.format) {
            if table.once.contains(&group.field) && old.words(group) != words {
                let field = self.tables.protocol.states[usize::from(state.0)].field_name(group.field.into());
                return Err(Error::Once { state: table.name, field });
            }
        }
        Ok(())
    }

    /// Gives a living object the state in `buffer`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn write(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        debug_assert!(self.get_any(id).is_ok());
        match self.writer(id.slot).map(|mut writer| writer.write(state, buffer)) {
            // Games tend to write objects in the order in which they spawned them.
            Some(WriteOutcome::Changed) => {
                _ = self.at(Slot(id.slot.0 + 4)).inspect(|next| next.prefetch([0, u64::MAX]))
            }
            Some(WriteOutcome::NoSuchState) => self.add_state(id, state, buffer),
            Some(WriteOutcome::Unchanged) | None => {}
        }
    }

    /// Gives a living object a state with `authority = owner`, from `buffer`. `time` is `None` if the server writes it.
    pub(crate) fn write_owned(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer, time: Option<WriteTime>) {
        let (table, newest) = (self.tables.state(state), self.get(id).map(Object::newest));
        // A change that is switched off, or that a `rate` holds back, must not be given away by its time.
        let is_sent = |&Group { field, reach, .. }: &Group| {
            table.rate_group_of(field).is_none()
                && newest.as_ref().is_ok_and(|newest| newest.shows(state, field, reach.audience, &self.tables))
        };
        let has_changed = |&index: &usize| {
            self.differs(id, state, buffer, |group| group.reach == table.timed_reaches[index] && is_sent(group))
        };
        let changed: SmallVec<[usize; 4]> = (0..table.timed_reaches.len()).filter(has_changed).collect();
        self.write(id, state, buffer);
        if let Some(mut writer) = self.writer(id.slot) {
            changed.into_iter().for_each(|index| writer.set_write_time(state, index, time));
        }
    }

    #[cold]
    fn add_state(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        let Ok(newest) = self.get_any(id).map(Object::newest) else { return };
        let (mut archetype, header) = (newest.shape.archetype.clone(), newest.header);
        archetype.add(state, &self.tables);
        self.new_states.insert((id.slot, state));
        self.reshape(id, &archetype, header, self.tables.state(state).audience);
        let mut off = self.switched_off.remove(&id.slot).unwrap_or_default();
        let Some(mut writer) = self.writer(id.slot) else { return };
        off.extract_if(.., |(of, _)| *of == state).for_each(|(_, index)| writer.switch(state, index, false));
        writer.write(state, buffer);
        writer.overrule(state, Correction::Overwritten);
        if !off.is_empty() {
            self.switched_off.insert(id.slot, off);
        }
    }

    /// Takes a state from an object, and says whether it had it.
    pub(crate) fn remove_state(&mut self, id: NetId, state: StateId) -> Result<bool, Error> {
        let (newest, table) = (self.get_any(id)?.newest(), self.tables.state(state));
        let (mut archetype, header, audience) = (newest.shape.archetype.clone(), newest.header, table.audience);
        if let Some(kind) = archetype.kind.filter(|&kind| self.tables.states_of(Some(kind)).contains(&state)) {
            return Err(Error::StateOfKind { state: table.name, kind: self.tables.kind(kind).name });
        }
        let Some(member) = newest.shape.member(state) else { return Ok(false) };
        archetype.extras.retain(|extra| *extra != state);
        // A field that the game has switched off must not be revealed by removing its state and setting it again.
        let off = (0..table.conditions.len()).filter(|&index| newest.row.lanes[member.switch(index)] == 0);
        for index in off.collect::<Vec<_>>() {
            self.switched_off.entry(id.slot).or_default().push((state, index));
        }
        RateKey::of_state(id.slot, state, &self.tables).for_each(|key| self.throttle.forget(key));
        self.reshape(id, &archetype, header, audience);
        Ok(true)
    }

    /// Switches a `conditional` field on or off.
    pub(crate) fn set_condition(&mut self, id: NetId, state: StateId, name: &str, on: bool) -> Result<(), Error> {
        let (table, field) = (self.tables.state(state), self.tables.field(state, name));
        let index = table.conditions.iter().position(|&conditional| Some(conditional) == field);
        let Some(index) = self.get(id)?.newest().shape.member(state).and(index) else {
            return Err(Error::NoSuchCondition { state: table.name, field: name.to_owned() });
        };
        if let Some(mut writer) = self.writer(id.slot) {
            writer.switch(state, index, on);
        }
        Ok(())
    }

    /// Voids the writes to a state that its owner has made, or will make before it hears of this tick, and has the
    /// owner sent the state as it is now. Says whether the state has an owner that writes it.
    pub(crate) fn overrule(&mut self, id: NetId, state: StateId, cause: Correction) -> bool {
        self.writer(id.slot).is_some_and(|mut writer| writer.overrule(state, cause))
    }

    /// Changes the header of the object in `slot`, if it is alive. The owner and the parent are for
    /// [`hierarchy`](super::hierarchy) to change, which keeps a tree consistent.
    pub(crate) fn update_header(&mut self, slot: Slot, update: impl FnOnce(&mut ObjectHeader)) {
        let Some(object) = self.living(slot) else { return };
        let (id, before) = (object.id, object.newest().header);
        let mut header = before;
        update(&mut header);
        if header.owner != before.owner {
            header.spawn_tag = SpawnTag::default();
        }
        if header == before {
            return;
        }
        self.reshape(id, &object.newest().shape.archetype.clone(), header, Roles::ALL);
        // A held value may be meant for the old owner, or be relative to the old parent.
        self.expedite(slot);
        if let Some(mut writer) = self.writer(slot).filter(|_| header.owner != before.owner) {
            for &state in &writer.tables.owned {
                writer.overrule(state, Correction::Reassigned);
            }
        }
    }

    /// Marks a living object as the next of its owner's predicted spawns in this tick, unless it is marked already.
    pub(crate) fn tag_spawn(&mut self, id: NetId) -> Result<(), Error> {
        let header = self.get(id)?.newest().header;
        if header.spawn_tag.is_none() {
            let count = self.tagged_spawns.entry(header.owner).or_default();
            let tag = SpawnTag::new(self.tick, std::mem::replace(count, *count + 1));
            self.update_header(id.slot, |header| header.spawn_tag = tag);
        }
        Ok(())
    }

    /// Marks that a living object has jumped in this tick.
    pub(crate) fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.get(id)?;
        self.update_header(id.slot, |header| header.jumps = header.jumps.wrapping_add(1));
        Ok(())
    }

    /// Starts a version with other states or another header. Every change of owner passes through here.
    fn reshape(&mut self, id: NetId, archetype: &Archetype, header: ObjectHeader, audience: Roles) {
        let shape = self.shapes.of(archetype, &self.tables);
        let Some(mut writer) = self.writer(id.slot) else { return };
        let owner = writer.object.newest().header.owner;
        writer.reshape(&shape, header, audience);
        if owner != header.owner {
            self.ownership.transfer(id.slot, owner, header.owner);
            if !self.tables.owned.is_empty() {
                self.handovers.push(id);
            }
        }
    }

    /// Has the changes that rates hold back in an object released at the end of this tick, along with any that are
    /// written until then.
    pub(crate) fn expedite(&mut self, slot: Slot) {
        if self.tables.has_rates
            && let Some(Some(object)) = self.objects.get(slot.index())
        {
            self.throttle.expedite(RateKey::of_object(slot, object.newest().shape, &self.tables));
        }
    }

    /// Releases the held changes whose turn has come. It must follow the tick's last write. `period_of` gives the ticks
    /// between two releases at a rate.
    pub(crate) fn release_due(&mut self, period_of: impl Fn(f32) -> u32) {
        while let Some(key) = self.throttle.pop_due(self.tick) {
            let Some(mut writer) = self.writer(key.slot) else { continue };
            writer.release(key);
            let rate = self.tables.state(key.state).rate_groups[usize::from(key.group)].rate;
            self.throttle.rest_until(key, Tick(self.tick.0 + u64::from(period_of(rate))));
        }
    }

    /// Whether a rate is holding back some change.
    pub(crate) fn is_holding_changes(&self) -> bool {
        self.throttle.is_holding()
    }

    fn release_last_state(&mut self, slot: Slot) {
        let Some(mut writer) = self.writer(slot) else { return };
        let shape = Arc::clone(writer.object.newest().shape);
        for key in RateKey::of_object(slot, &shape, writer.tables) {
            writer.release(key);
            writer.throttle.forget(key);
        }
    }

    /// Frees the dead objects of each block, except those that are `needed`.
    pub(crate) fn free_dead(&mut self, mut needed: impl FnMut(Block) -> Mask) {
        debug_assert!(self.despawned.is_empty(), "no link or owner may name a slot that is freed");
        self.with_dead.retain(|block| {
            let state = &mut self.blocks[block.index()];
            let free = state.dead - needed(block);
            state.dead -= free;
            state.torn_off -= free;
            state.with_history -= free;
            for object in block.slots(free).filter_map(|slot| self.objects[slot.index()].take()) {
                self.slots.release(object.id);
                self.destroyed.keep(object, self.tick);
            }
            !state.dead.is_empty()
        });
    }

    /// Starts the next tick. `sent` has the objects that were sent to anyone in this tick, and `horizon` gives the tick
    /// of the oldest baseline that any client has in a block.
    pub(crate) fn advance(
        &mut self,
        sent: impl Iterator<Item = (Block, Mask)>,
        horizon: impl Fn(Block) -> Option<Tick>,
    ) {
        let tick = self.tick;
        let horizon = |block| horizon(block).map_or(tick, |horizon| horizon.min(tick));
        let moving = self.changes.iter().map(|(block, changes)| changes.all() - self.blocks[block.index()].spawned);
        let rewind_ticks = self.retention.ticks(|| moving.map(|objects| objects.len() as u64).sum());
        for (block, changes) in self.changes.iter() {
            let state = &mut self.blocks[block.index()];
            state.horizon = horizon(block);
            (state.rewind_ticks, state.is_rewound) = (rewind_ticks as u32, self.retention.is_wanted());
            state.with_history |= (changes.all() & (state.alive | state.dead)) - std::mem::take(&mut state.spawned);
            if !self.has_edges {
                state.unsent |= changes.all();
            }
            if !state.with_history.is_empty() {
                self.with_history.insert(block);
            }
        }
        sent.for_each(|(block, objects)| self.blocks[block.index()].unsent -= objects);
        self.new_states.clear();
        self.tagged_spawns.clear();
        self.destroyed.expire(tick, &self.retention);
        self.changes.clear_blocks(|_| true);
        // A write trims the history of its object. Objects that have come to rest are trimmed here, a few blocks a
        // tick.
        self.with_history.retain(|block| {
            if !(tick.0 + u64::from(block.0)).is_multiple_of(SWEEP_TICKS) {
                return true;
            }
            let state = &mut self.blocks[block.index()];
            let rested = horizon(block).min(Tick(tick.since(Tick(SWEEP_TICKS.max(rewind_ticks)))));
            state.with_history =
                state.with_history.filter(|place| match &mut self.objects[block.slot(place).index()] {
                    Some(object) if object.newest().tick <= rested => {
                        object.forget_before(rested);
                        object.shrink_to_fit();
                        false
                    }
                    other => other.is_some(),
                });
            !state.with_history.is_empty()
        });
        self.tick = Tick(tick.0 + 1);
    }
}

/// A reference outlives its object, so an id passes once its object has been freed. No client has that object any more,
/// and the id is never used again. An id that has yet to be issued does not pass, because any object could get it.
impl Kinds for Store {
    fn may_be(&self, id: NetId, kind: &str) -> bool {
        match self.at(id.slot).filter(|object| object.id == id) {
            Some(object) => object.newest().is_kind(kind, &self.tables),
            None => self.slots.has_issued(id),
        }
    }
}
