//! The places that a client looks from.

use smallvec::SmallVec;

use super::box_tree::BoxTree;
use super::region::Region;
use super::space::Space;
use crate::NetId;
use crate::world::store::Store;

/// A place that a client looks from. Objects near it have priority, and [`Proximity`](super::Proximity) shows the
/// client the objects in its region.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Viewpoint {
    pub(crate) follows: Option<NetId>,
    /// `None` until the object that it follows has had a position.
    pub(crate) position: Option<[f32; 3]>,
    /// Of unit length.
    pub(crate) facing: Option<[f32; 3]>,
    pub(crate) region: Option<Region>,
}

impl Viewpoint {
    /// A fixed place. If a coordinate is infinite or a NaN, the viewpoint sees nothing.
    pub fn at(position: [f32; 3]) -> Self {
        Self { follows: None, position: finite(position), facing: None, region: None }
    }

    /// Wherever an object is. If the object is destroyed, the viewpoint stays where it was.
    pub fn following(object: NetId) -> Self {
        Self { follows: Some(object), position: None, facing: None, region: None }
    }

    /// Sets how far the viewpoint sees. Without a region, it affects only priority.
    pub fn seeing(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Sets which way the viewpoint looks. Objects behind it have less priority.
    pub fn facing(self, direction: [f32; 3]) -> Self {
        let length = direction.iter().map(|axis| axis * axis).sum::<f32>().sqrt();
        Self { facing: finite(direction.map(|axis| axis / length)), ..self }
    }

    /// Gives each of the `new` viewpoints the place of the `old` one, if both follow the same object. A game may name that
    /// object in every tick, and once it is destroyed, only the old viewpoint knows the place.
    pub(crate) fn keep_places(new: &mut [Self], old: &[Self]) {
        for (new, old) in
            new.iter_mut().zip(old).filter(|(new, old)| new.follows.is_some() && new.follows == old.follows)
        {
            new.position = old.position.or(new.position);
        }
    }

    /// Where the viewpoint is, if that is known.
    pub fn position(&self) -> Option<[f32; 3]> {
        self.position
    }
}

fn finite(point: [f32; 3]) -> Option<[f32; 3]> {
    point.iter().all(|axis| axis.is_finite()).then_some(point)
}

/// One client's viewpoints.
#[derive(Debug)]
pub(super) struct Viewpoints {
    list: SmallVec<[Viewpoint; 1]>,
    /// An index of their positions, which is current after [`follow`](Self::follow).
    tree: BoxTree,
    /// Whether they are new, or have changed or moved in this tick.
    has_moved: bool,
}

impl Viewpoints {
    pub(super) fn new() -> Self {
        Self { list: SmallVec::new(), tree: BoxTree::default(), has_moved: true }
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[Viewpoint] {
        &self.list
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub(super) fn tree(&self) -> &BoxTree {
        &self.tree
    }

    #[inline]
    pub(super) fn has_moved(&self) -> bool {
        self.has_moved
    }

    #[inline]
    pub(super) fn take_has_moved(&mut self) -> bool {
        std::mem::take(&mut self.has_moved)
    }

    /// Returns whether they had moved before.
    pub(super) fn set_moved(&mut self, has_moved: bool) -> bool {
        std::mem::replace(&mut self.has_moved, has_moved)
    }

    pub(super) fn mark_moved(&mut self) {
        self.has_moved = true;
    }

    pub(super) fn set(&mut self, viewpoints: &[Viewpoint]) {
        let mut list = SmallVec::<[Viewpoint; 1]>::from_slice(viewpoints);
        Viewpoint::keep_places(&mut list, &self.list);
        if self.list != list {
            *self = Self { list, ..Self::new() };
        }
    }

    /// Moves the viewpoints that follow objects.
    #[inline]
    pub(super) fn follow(&mut self, space: &Space, store: &Store) {
        if !self.has_moved && !space.has_moves() {
            return;
        }
        for viewpoint in &mut self.list {
            let Some(id) = viewpoint.follows.filter(|id| self.has_moved || space.has_moved(id.slot)) else { continue };
            if let Some(position) = store.get(id).ok().and_then(|_| space.position(id.slot)) {
                viewpoint.position = Some(position);
                self.has_moved = true;
            }
        }
        if self.has_moved {
            self.tree = BoxTree::new(&self.list, |viewpoint| Some((viewpoint.position?, [0.0; 3])));
        }
    }
}
