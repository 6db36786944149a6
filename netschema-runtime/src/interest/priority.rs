//! An object's *weight* for a client: its priority, scaled by its distance and direction from the client's viewpoints.
//!
//! Weights decide the levels, and which objects are sent first when the budget is short.

use std::fmt;
use std::sync::Arc;

use super::prefilter::{DistanceBounds, RankPrefilter};
use super::region::per_axis;
use super::space::Space;
use super::viewpoint::{Viewpoint, Viewpoints};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::world::store::Store;
use crate::world::work;
use crate::{ClientId, NetId};

/// Every weight is kept within these, so that waiting always adds up and nothing starves.
const MIN_WEIGHT: f32 = 1e-6;
const MAX_WEIGHT: f32 = 1e9;

/// Lets a game adjust how much an object matters to a client.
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

    /// An object has its full weight up to about this distance from a viewpoint, and a tenth of it at ten times the
    /// distance. Default: 10.
    pub fn near(self, distance: f32) -> Self {
        Self { near: clamp_weight(distance), ..self }
    }

    /// The factor for an object straight behind a viewpoint that has a direction. Default: 0.4.
    pub fn behind(self, factor: f32) -> Self {
        Self { behind: clamp_weight(factor), ..self }
    }

    /// The factor for the client's own objects. Default: 4.
    pub fn owner(self, factor: f32) -> Self {
        Self { owner: clamp_weight(factor), ..self }
    }

    /// Sets a prioritizer, which is applied to every weight after the other factors.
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

/// Clamps a weight to its range. A NaN becomes the least weight.
#[inline]
fn clamp_weight(weight: f32) -> f32 {
    if weight >= MIN_WEIGHT { weight.min(MAX_WEIGHT) } else { MIN_WEIGHT }
}

/// What one client's weights depend on.
pub(super) struct WeightInputs<'a> {
    pub client: ClientId,
    pub viewpoints: &'a Viewpoints,
    pub owned: &'a SparseSlots,
    pub space: &'a Space,
    pub store: &'a Store,
}

/// Objects' priorities, and the rules that turn them into weights.
#[derive(Debug, Default)]
pub(super) struct Weights {
    rules: Priorities,
    /// By block, in the same form as the coordinates, for the vector instructions of the prefilter.
    priorities: Vec<[f32; Block::SLOTS]>,
}

impl Weights {
    pub(super) fn new(rules: Priorities) -> Self {
        Self { rules, priorities: Vec::new() }
    }

    pub(super) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.priorities.resize(self.priorities.len().max(slot.block().index() + 1), [1.0; Block::SLOTS]);
        self.priorities[slot.block().index()][slot.place()] = clamp_weight(priority);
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

    /// The greatest factor that any viewpoint gives to an object `at` a position.
    #[inline]
    fn best_nearness(&self, viewpoints: &Viewpoints, at: [f32; 3]) -> Option<f32> {
        let factor = |viewpoint: &Viewpoint| {
            work::step();
            let from = viewpoint.position?;
            Some(self.nearness(per_axis(|axis| at[axis] - from[axis]), viewpoint.facing))
        };
        if viewpoints.tree().is_empty() {
            return viewpoints.as_slice().iter().filter_map(factor).reduce(f32::max);
        }
        let (Priorities { near, behind, .. }, mut best) = (&self.rules, 0.0_f32);
        viewpoints.tree().search(at, f32::INFINITY, |index| {
            best = best.max(factor(&viewpoints.as_slice()[index]).unwrap_or(0.0));
            // A factor is at most `near * behind.max(1) / hypot(near, distance)`, which this solves for the distance.
            near * ((1.001 * behind.max(1.0) / best).powi(2) - 1.0).max(0.0).sqrt()
        });
        Some(best)
    }

    #[inline]
    pub(super) fn weigh(&self, inputs: &WeightInputs<'_>, slot: Slot) -> f32 {
        let mut weight = self.priorities.get(slot.block().index()).map_or(1.0, |block| block[slot.place()]);
        if let Some(at) = inputs.space.position(slot) {
            weight *= self.best_nearness(inputs.viewpoints, at).unwrap_or(1.0);
        }
        if inputs.owned.contains(slot) {
            weight *= self.rules.owner;
        }
        if let Some((custom, object)) = self.rules.custom.as_ref().zip(inputs.store.at(slot))
            && !inputs.store.tables.is_holder(slot)
        {
            weight = custom.weigh(inputs.client, object.id, weight);
        }
        clamp_weight(weight)
    }

    /// Turns a prefilter into bounds on distance. That needs a single viewpoint and no prioritizer.
    pub(super) fn distance_bounds(
        &self,
        inputs: &WeightInputs<'_>,
        prefilter: RankPrefilter,
    ) -> Option<DistanceBounds> {
        let (&[Viewpoint { position: Some(from), facing, .. }], None) =
            (inputs.viewpoints.as_slice(), &self.rules.custom)
        else {
            return None;
        };
        let (near, behind) = (self.rules.near * self.rules.near, facing.map_or(1.0, |_| self.rules.behind));
        let bound = |weight: f32, factor: f32| near * (factor / weight) * (factor / weight);
        // Each bound is widened a little, so that an object in doubt is weighed exactly.
        let [floor, top] = [prefilter.floor, prefilter.top].map(|weight| 1.001 * bound(weight, behind.max(1.0)));
        Some(DistanceBounds { from, facing, near, floor, sure: 0.999 * bound(prefilter.sure, behind.min(1.0)), top })
    }

    /// Calls `found` with the weight of each of a block's `objects` whose level the `prefilter` leaves in doubt, and
    /// perhaps of a few more. Returns the objects that the prefilter puts in the midground without weighing them.
    ///
    /// `objects` has none of the client's own. `inner` and `outer` are the objects that are in the foreground, and in
    /// the foreground or the midground, from the last ranking.
    #[inline]
    pub(super) fn weigh_block(
        &self,
        inputs: &WeightInputs<'_>,
        block: Block,
        mut objects: Mask,
        (prefilter, bounds): (RankPrefilter, Option<&DistanceBounds>),
        [inner, outer]: [Mask; 2],
        mut found: impl FnMut(Slot, f32),
    ) -> Mask {
        let mut between = Mask::NONE;
        // Classifying a whole block pays only if enough of its objects are in view.
        if let (Some(bounds), Some((placed, coordinates)), Some(priorities)) =
            (bounds, inputs.space.block(block), self.priorities.get(block.index()))
            && (objects & placed).len() >= Block::SLOTS / 8
        {
            let reaching;
            (reaching, between) = bounds.classify(coordinates, priorities);
            between = (objects & placed & between) - inner;
            for place in ((objects & placed & (reaching | outer)) - between).places() {
                let offset = per_axis(|axis| coordinates[axis][place] - bounds.from[axis]);
                found(block.slot(place), clamp_weight(priorities[place] * self.nearness(offset, bounds.facing)));
            }
            objects -= placed;
        }
        for slot in block.slots(objects) {
            let weight = self.weigh(inputs, slot);
            if weight >= prefilter.floor || outer.intersects(slot.mask()) {
                found(slot, weight);
            }
        }
        between
    }
}
