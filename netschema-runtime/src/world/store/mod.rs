//! The quantized copy of a world, as its writer keeps it.

mod changes;
mod links;
mod mirror;
mod object;
mod retention;
mod ring;
mod shape;
mod slots;
#[cfg(feature = "__testing")]
pub(crate) mod testing;
mod write;
mod write_epoch;

use std::sync::Arc;

use netschema_layout::Level;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use changes::Changes;
pub(crate) use links::{Links, Relation};
pub(crate) use object::{Object, ObjectHeader, Version};
pub(crate) use retention::Retention;
pub(crate) use shape::{Archetype, Member, Shape, Shapes};
use slots::Slots;
pub use write_epoch::Correction;
pub(crate) use write_epoch::WriteEpoch;

use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Mask};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::view::{LEVELS, Reach};
use crate::world::ownership::Ownership;
use crate::world::tokens::TokenTable;
use crate::{ClientId, Error, NetId, Tick};

/// Each block is checked for objects that have come to rest once in this many ticks.
const SWEEP_TICKS: u64 = 64;

#[derive(Clone, Copy, Debug, Default)]
struct BlockState {
    alive: Mask,
    /// Destroyed, and kept until no client needs to hear of them.
    dead: Mask,
    /// Those of the dead that live on in the clients.
    torn_off: Mask,
    /// Spawned in this tick.
    born: Mask,
    /// With more than one version.
    deep: Mask,
    /// Whose newest version was sent to no one, and so is nobody's baseline.
    unsent: Mask,
    /// Whose shape is [slight](Shape::is_slight_at), at each level.
    slight: [Mask; 3],
    /// No baseline is older than this.
    horizon: Tick,
    /// For how many ticks versions are kept for rewinding, and whether the game is known to need them.
    retention: u32,
    is_rewound: bool,
}

impl BlockState {
    /// The oldest tick that a baseline or a rewind can need in `tick`.
    #[inline]
    fn needed_from(&self, tick: Tick) -> Tick {
        self.horizon.min(Tick(tick.0.saturating_sub(self.retention.into())))
    }

    fn set_shape(&mut self, slot: Slot, shape: &Shape) {
        for (slight, level) in self.slight.iter_mut().zip(LEVELS) {
            *slight = if shape.is_slight_at(level) { *slight | slot.mask() } else { *slight - slot.mask() };
        }
    }
}

/// Objects by slot, with their histories and the current tick's changes.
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
    /// Whether edges may have sent any version to their clients, so that none counts as unsent.
    pub has_edges: bool,
    tick: Tick,
    objects: Vec<Option<Object>>,
    blocks: Vec<BlockState>,
    with_dead: BlockSet,
    with_deep: BlockSet,
    alive: usize,
    /// The living object that has each map key.
    keys: FxHashMap<u64, NetId>,
    despawned: Vec<NetId>,
    /// The states with `once` fields that objects have gained in this tick.
    fresh: FxHashSet<(Slot, StateId)>,
    /// The `conditional` fields that were off when their state was removed, by index among the state's conditions.
    switched_off: FxHashMap<Slot, Vec<(StateId, usize)>>,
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
            has_edges: false,
            tick: Tick(1),
            objects: Vec::new(),
            blocks: Vec::new(),
            with_dead: BlockSet::default(),
            with_deep: BlockSet::default(),
            alive: 0,
            keys: FxHashMap::default(),
            despawned: Vec::new(),
            fresh: FxHashSet::default(),
            switched_off: FxHashMap::default(),
            slots: Slots::default(),
            shapes: Shapes::default(),
        }
    }

    /// The tick that writes belong to.
    #[inline]
    pub(crate) fn tick(&self) -> Tick {
        self.tick
    }

    pub(crate) fn len(&self) -> usize {
        self.alive
    }

    /// The object in `slot`, alive or dead.
    #[inline]
    pub(crate) fn at(&self, slot: Slot) -> Option<&Object> {
        self.objects.get(slot.index())?.as_ref()
    }

    /// The living object `id`.
    #[inline]
    pub(crate) fn get(&self, id: NetId) -> Result<&Object, Error> {
        match self.at(id.slot) {
            Some(object) if object.id == id && self.alive_in(id.slot.block()).intersects(id.slot.mask()) => Ok(object),
            _ => Err(Error::NoSuchObject(id)),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        self.blocks().flat_map(|block| block.slots(self.alive_in(block))).filter_map(|slot| self.at(slot))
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
    pub(crate) fn slight_in(&self, block: Block, level: Level) -> Mask {
        self.blocks[block.index()].slight[level as usize]
    }

    pub(crate) fn torn_off_in(&self, block: Block) -> Mask {
        self.blocks[block.index()].torn_off
    }

    /// The blocks that hold dead objects.
    pub(crate) fn with_dead(&self) -> &BlockSet {
        &self.with_dead
    }

    /// The objects that are destroyed and not yet buried.
    pub(crate) fn dead(&self) -> impl Iterator<Item = NetId> {
        let slots = self.with_dead.iter().flat_map(|block| block.slots(self.dead_in(block)));
        slots.filter_map(|slot| Some(self.at(slot)?.id))
    }

    /// Adds an object whose states hold their defaults.
    pub(crate) fn spawn(&mut self, archetype: &Archetype, key: Option<u64>) -> Result<NetId, Error> {
        if let Some((&key, &holder)) = key.and_then(|key| self.keys.get_key_value(&key)) {
            return Err(Error::KeyInUse { key, holder });
        }
        let id = self.slots.allocate().ok_or(Error::TooManyObjects)?;
        self.keys.extend(key.map(|key| (key, id)));
        let (slot, shape) = (id.slot, self.shapes.of(archetype, &self.tables));
        if slot.index() == self.objects.len() {
            self.objects.push(None);
            self.blocks.resize(slot.block().index() + 1, BlockState::default());
        }
        self.objects[slot.index()] = Some(Object::blank(id, key, self.tick, &shape));
        let block = &mut self.blocks[slot.block().index()];
        block.alive |= slot.mask();
        block.born |= slot.mask();
        block.set_shape(slot, &shape);
        self.alive += 1;
        let with_once = shape.members.iter().filter(|member| !self.tables.state(member.state).once.is_empty());
        self.fresh.extend(with_once.map(|member| (slot, member.state)));
        self.changes.mark(slot, Reach::EVERYONE);
        Ok(id)
    }

    /// Takes back a spawn that could not be completed. Nothing has been told of the object, so it is not listed as
    /// [despawned](Self::despawned).
    pub(crate) fn cancel_spawn(&mut self, id: NetId) {
        self.despawn(id.slot, false);
        self.despawned.pop_if(|last| *last == id);
    }

    /// Destroys one object, if it is alive. Its slot and its last version stay until [`Store::bury`].
    pub(super) fn despawn(&mut self, slot: Slot, torn_off: bool) {
        let Some(&Object { id, key, .. }) = self.at(slot).filter(|object| self.get(object.id).is_ok()) else { return };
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
            self.links.remove(id.slot);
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
        if let Some(to) = to {
            self.get(to)?;
            self.links.check(id.slot, relation, to.slot).map_err(|why| Error::BadLink { from: id, to, why })?;
        }
        self.links.set(id.slot, relation, to.map(|to| to.slot));
        Ok(())
    }

    /// Frees the dead objects of each block, except those that are `needed`.
    pub(crate) fn bury(&mut self, mut needed: impl FnMut(Block) -> Mask) {
        self.with_dead.retain(|block| {
            let state = &mut self.blocks[block.index()];
            let free = state.dead - needed(block);
            state.dead -= free;
            state.torn_off -= free;
            state.deep -= free;
            for object in block.slots(free).filter_map(|slot| self.objects[slot.index()].take()) {
                self.slots.release(object.id);
            }
            !state.dead.is_empty()
        });
    }

    /// Whether every object of a block can still be had as of `tick`, as far as that is kept for baselines.
    #[inline]
    pub(crate) fn remembers(&self, block: Block, tick: Tick) -> bool {
        self.blocks[block.index()].horizon <= tick
    }

    /// Starts the next tick. `sent` has the objects that were sent to anyone in this one, and `horizon` gives the oldest
    /// tick that a block's baselines name, if any do.
    pub(crate) fn advance(
        &mut self,
        sent: impl Iterator<Item = (Block, Mask)>,
        horizon: impl Fn(Block) -> Option<Tick>,
    ) {
        let tick = self.tick;
        let horizon = |block| horizon(block).map_or(tick, |horizon| horizon.min(tick));
        let moving = self.changes.iter().map(|(block, changes)| changes.all() - self.blocks[block.index()].born);
        let retention = self.retention.ticks(|| moving.map(|objects| objects.len() as u64).sum());
        for (block, changes) in self.changes.iter() {
            let state = &mut self.blocks[block.index()];
            state.horizon = horizon(block);
            (state.retention, state.is_rewound) = (retention as u32, self.retention.is_wanted());
            state.deep |= (changes.all() & (state.alive | state.dead)) - std::mem::take(&mut state.born);
            if !self.has_edges {
                state.unsent |= changes.all();
            }
            if !state.deep.is_empty() {
                self.with_deep.insert(block);
            }
        }
        sent.for_each(|(block, objects)| self.blocks[block.index()].unsent -= objects);
        self.fresh.clear();
        self.changes.clear();
        self.with_deep.retain(|block| {
            if !(tick.0 + u64::from(block.0)).is_multiple_of(SWEEP_TICKS) {
                return true;
            }
            let state = &mut self.blocks[block.index()];
            let rested = horizon(block).min(Tick(tick.since(Tick(SWEEP_TICKS.max(retention)))));
            state.deep = state.deep.filter(|place| match &mut self.objects[block.slot(place).index()] {
                Some(object) if object.newest().tick <= rested => {
                    object.forget_before(rested);
                    object.shrink_to_fit();
                    false
                }
                other => other.is_some(),
            });
            !state.deep.is_empty()
        });
        self.tick = Tick(tick.0 + 1);
    }
}
