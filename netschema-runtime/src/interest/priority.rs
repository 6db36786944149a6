//! How much an object matters to a client.

use std::fmt;
use std::sync::Arc;

use super::prefilter::{Mesh, RankPrefilter};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::interest::{Space, Viewpoint, per_axis};
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// Every weight is kept within these, so that waiting always adds up and nothing starves.
const MIN_WEIGHT: f32 = 1e-6;
const MAX_WEIGHT: f32 = 1e9;

/// A game's own say in how much an object matters to a client.
pub trait Prioritizer: Send + Sync + 'static {
    /// The weight to use in place of `weight`, the built-in one.
    ///
    /// It is asked only when weights matter: to rank objects into levels, and when a client's budget is short.
    fn weigh(&self, client: ClientId, object: NetId, weight: f32) -> f32;
}

impl<F: Fn(ClientId, NetId, f32) -> f32 + Send + Sync + 'static> Prioritizer for F {
    fn weigh(&self, client: ClientId, object: NetId, weight: f32) -> f32 {
        self(client, object, weight)
    }
}

/// How an object's weight for a client follows from its `priority`. The factors multiply.
#[derive(Clone)]
#[must_use]
pub struct Priorities {
    near: f32,
    behind: f32,
    owner: f32,
    custom: Option<Arc<dyn Prioritizer>>,
}

impl Default for Priorities {
    fn default() -> Self {
        Self { near: 10.0, behind: 0.4, owner: 4.0, custom: None }
    }
}

impl Priorities {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Up to about this distance from a viewpoint an object has its full weight, and at ten times it, a tenth. Default: 10.
    pub fn near(self, distance: f32) -> Self {
        Self { near: sane(distance), ..self }
    }

    /// The factor for an object straight behind a viewpoint that has a direction. Default: 0.4.
    pub fn behind(self, factor: f32) -> Self {
        Self { behind: sane(factor), ..self }
    }

    /// The factor for the client's own objects. Default: 4.
    pub fn owner(self, factor: f32) -> Self {
        Self { owner: sane(factor), ..self }
    }

    /// Has the last word on every weight.
    pub fn prioritizer(self, prioritizer: impl Prioritizer) -> Self {
        Self { custom: Some(Arc::new(prioritizer)), ..self }
    }
}

impl fmt::Debug for Priorities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { near, behind, owner, .. } = self;
        f.debug_struct("Priorities")
            .field("near", near)
            .field("behind", behind)
            .field("owner", owner)
            .finish_non_exhaustive()
    }
}

/// Clamps a weight, and takes a NaN for the least.
#[inline]
fn sane(weight: f32) -> f32 {
    if weight >= MIN_WEIGHT { weight.min(MAX_WEIGHT) } else { MIN_WEIGHT }
}

/// One client, as far as its weights depend on it.
pub(crate) struct Weigher<'a> {
    pub client: ClientId,
    pub viewpoints: &'a [Viewpoint],
    pub owned: &'a SparseSlots,
    pub space: &'a Space,
    pub store: &'a Store,
}

/// Objects' priorities, and the rules that turn them into weights.
#[derive(Debug, Default)]
pub(crate) struct Scale {
    pub rules: Priorities,
    priorities: Vec<[f32; Block::SLOTS]>,
}

impl Scale {
    pub(crate) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.priorities.resize(self.priorities.len().max(slot.block().index() + 1), [1.0; Block::SLOTS]);
        self.priorities[slot.block().index()][slot.place()] = sane(priority);
    }

    /// The factor for an object at `offset` from a viewpoint.
    #[inline(always)]
    fn nearness(&self, [x, y, z]: [f32; 3], facing: Option<[f32; 3]>) -> f32 {
        let Priorities { near, behind, .. } = self.rules;
        let inverse = 1.0 / (near * near + x * x + y * y + z * z).sqrt();
        match facing {
            None => near * inverse,
            Some([a, b, c]) => {
                // From 0 straight ahead to 1 straight behind, with less either way for what is close.
                let turned = 0.5 - 0.5 * (x * a + y * b + z * c) * inverse;
                near * inverse * (1.0 + (behind - 1.0) * turned)
            }
        }
    }

    #[inline]
    pub(crate) fn weigh(&self, weigher: &Weigher<'_>, slot: Slot) -> f32 {
        let mut weight = self.priorities.get(slot.block().index()).map_or(1.0, |block| block[slot.place()]);
        if let Some(at) = weigher.space.position(slot) {
            let factors = weigher.viewpoints.iter().filter_map(|viewpoint| {
                let from = viewpoint.position?;
                Some(self.nearness(std::array::from_fn(|axis| at[axis] - from[axis]), viewpoint.facing))
            });
            weight *= factors.reduce(f32::max).unwrap_or(1.0);
        }
        if weigher.owned.contains(slot) {
            weight *= self.rules.owner;
        }
        if let Some((custom, object)) = self.rules.custom.as_ref().zip(weigher.store.at(slot)) {
            weight = custom.weigh(weigher.client, object.id, weight);
        }
        sane(weight)
    }

    /// Turns a sieve into bounds on distance, if weights follow from that alone.
    pub(crate) fn mesh(&self, weigher: &Weigher<'_>, prefilter: RankPrefilter) -> Option<Mesh> {
        let (&[Viewpoint { position: Some(from), facing, .. }], None) = (weigher.viewpoints, &self.rules.custom) else {
            return None;
        };
        let (near, behind) = (self.rules.near * self.rules.near, facing.map_or(1.0, |_| self.rules.behind));
        let bound = |weight: f32, factor: f32| near * (factor / weight) * (factor / weight);
        // Each errs on the side of weighing the object.
        let [floor, top] = [prefilter.floor, prefilter.top].map(|weight| 1.001 * bound(weight, behind.max(1.0)));
        Some(Mesh { from, facing, near, floor, sure: 0.999 * bound(prefilter.sure, behind.min(1.0)), top })
    }

    /// Calls `found` with each of a block's `objects` that the `prefilter` does not settle, and perhaps with a few more.
    /// Returns those that it has found to be between the sieve's upper bounds. None of them is the client's own.
    #[inline]
    pub(crate) fn weigh_block(
        &self,
        weigher: &Weigher<'_>,
        block: Block,
        mut objects: Mask,
        (prefilter, mesh): (RankPrefilter, Option<&Mesh>),
        [inner, outer]: [Mask; 2],
        mut found: impl FnMut(Slot, f32),
    ) -> Mask {
        let mut between = Mask::NONE;
        if let (Some(mesh), Some((placed, coordinates)), Some(priorities)) =
            (mesh, weigher.space.block(block), self.priorities.get(block.index()))
            && (objects & placed).len() >= Block::SLOTS / 8
        {
            let reaching;
            (reaching, between) = mesh.sift(coordinates, priorities);
            between = (objects & placed & between) - inner;
            for place in ((objects & placed & (reaching | outer)) - between).places() {
                let offset = per_axis(|axis| coordinates[axis][place] - mesh.from[axis]);
                found(block.slot(place), sane(priorities[place] * self.nearness(offset, mesh.facing)));
            }
            objects -= placed;
        }
        for slot in block.slots(objects) {
            let weight = self.weigh(weigher, slot);
            if weight >= prefilter.floor || outer.intersects(slot.mask()) {
                found(slot, weight);
            }
        }
        between
    }
}
