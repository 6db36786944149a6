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
mod changing;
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

use block::BlockState;
pub(crate) use changes::Changes;
use destroyed::RecentlyDestroyed;
pub(crate) use object::{Object, ObjectHeader, Version};
pub(crate) use retention::Retention;
pub(crate) use shape::{Archetype, Member, Shape, Shapes};
use slots::Slots;
pub(crate) use spawn_tag::SpawnTag;
use throttle::Throttle;
pub use write_epoch::Correction;
pub(crate) use write_epoch::WriteEpoch;
pub(crate) use write_time::WriteTime;

use super::error::Error;
use super::links::Link;
pub(crate) use super::links::{Links, Relation};
use super::ownership::Ownership;
use super::tokens::TokenTable;
use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Mask};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::kinds::Kinds;
use crate::value::view::Reach;
use crate::{ClientId, NetId, Tick};

/// Each block is checked for objects that have come to rest once in this many ticks.
const SWEEP_TICKS: u64 = 64;

/// Objects by slot, with their histories and the current tick's changes.
///
/// Only `world` can change a link or an owner.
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
