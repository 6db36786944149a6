//! Interest by distance.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::grid::{Cell, Entry, Grid, Key, at_least_distance, holds};
use super::handler::Matched;
use super::region::per_axis;
use super::{HandlerSpec, InterestHandler, Matches, Region, Scene, Space, Viewpoint};
use crate::ClientId;
use crate::base::prefetch::prefetch;

/// The axes along which [`Proximity`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// A plane, for a world in which z is up, or one with two dimensions.
    Xy,
    /// A plane, for a world in which y is up.
    Xz,
    /// All three.
    Xyz,
}

impl Axes {
    #[inline]
    fn project(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        match self {
            Self::Xy => [x, y, 0.0],
            Self::Xz => [x, 0.0, z],
            Self::Xyz => [x, y, z],
        }
    }
}

/// A viewpoint that has a place and a region.
#[derive(Clone, Copy, Debug)]
struct Eye {
    position: [f32; 3],
    region: Region,
}

type Eyes = SmallVec<[Eye; 1]>;

/// How much of a cell some eyes see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cover {
    None,
    Part,
    Whole,
}

/// Matches a client and each object that touches the region of one of its [viewpoints](crate::Server::set_viewpoints).
///
/// It has a say about every object that has a position. An object that loses its position matches no client until it
/// has one again. The work follows what moved and what is near a view's edge.
#[derive(Debug)]
pub struct Proximity {
    axes: Axes,
    cell_size: f32,
    margin: f32,
    grid: Grid,
    /// Each client's eyes as of its last update.
    eyes: FxHashMap<ClientId, Eyes>,
}

impl Proximity {
    /// Sorts objects into cells of `cell_size`, which affects only speed. A third of a view's radius works well.
    pub fn new(axes: Axes, cell_size: f32) -> Self {
        let cell_size = if cell_size.is_normal() { cell_size.abs() } else { 1.0 };
        Self { axes, cell_size, margin: 0.0, grid: Grid::new(cell_size), eyes: FxHashMap::default() }
    }

    /// How far beyond a region an object must go to leave the view, so that one on the edge does not flicker. Default: 0.
    #[must_use]
    pub fn margin(self, margin: f32) -> Self {
        Self { margin: margin.max(0.0), ..self }
    }

    pub(super) fn spec(&self) -> HandlerSpec {
        HandlerSpec::Proximity { axes: self.axes, cell_size: self.cell_size, margin: self.margin }
    }

    fn eye(&self, viewpoint: &Viewpoint) -> Option<Eye> {
        Some(Eye { position: self.axes.project(viewpoint.position?), region: viewpoint.region? })
    }

    /// Everything that an eye could see, or could still be seeing, is in this region around it.
    fn outer(&self, eye: &Eye) -> Region {
        eye.region.plus(Region { half_size: [self.grid.overhang; 3], radius: self.margin })
    }

    fn keys(&self, eye: &Eye) -> [Key; 2] {
        let reach = self.axes.project(self.outer(eye).reach().map(|reach| reach + self.slack()));
        [-1.0, 1.0].map(|side| self.grid.key_of(per_axis(|axis| eye.position[axis] + side * reach[axis])))
    }

    /// More than rounding can put an object outside its cell.
    fn slack(&self) -> f32 {
        self.grid.cell_size / 32.0
    }

    #[inline(always)]
    fn cover(&self, eyes: &[Eye], key: Key) -> Cover {
        let (size, half) = (self.grid.cell_size, self.axes.project([self.grid.cell_size / 2.0 + self.slack(); 3]));
        let centre = self.axes.project(per_axis(|axis| (key[axis] as f32 + 0.5) * size));
        let mut cover = Cover::None;
        for eye in eyes {
            let offset = per_axis(|axis| (centre[axis] - eye.position[axis]).abs());
            if eye.region.contains(per_axis(|axis| offset[axis] + half[axis])) {
                return Cover::Whole;
            }
            if self.outer(eye).plus(Region { half_size: half, radius: 0.0 }).contains(offset) {
                cover = Cover::Part;
            }
        }
        cover
    }

    #[inline]
    fn judge(&self, eyes: &[Eye], Entry { position, slot }: Entry, extent: Region, matched: &mut Matched) {
        let margin = if matched.objects.contains(slot) { self.margin } else { 0.0 };
        let extent = Region { radius: extent.radius + margin, ..extent };
        let sees = |eye: &Eye| eye.region.plus(extent).contains(per_axis(|axis| position[axis] - eye.position[axis]));
        matched.set(slot, eyes.iter().any(sees));
    }

    /// The same for one eye and objects without extents, which is where nearly all the time goes. None has come more than
    /// `travel` nearer or farther since it was last judged, so only those that close to the region's edge can have crossed.
    #[inline]
    fn judge_points(&self, eye: &Eye, entries: &[Entry], travel: f32, matched: &mut Matched) {
        let rounding = 1e-5 * (eye.region.reach().iter().sum::<f32>() + self.margin + travel);
        let (radius, travel) = (eye.region.radius, travel + rounding);
        let limits = [radius, radius + self.margin].map(|radius| radius * radius);
        let [inner, outer] = [(radius - travel).max(0.0), radius + self.margin + travel].map(|radius| radius * radius);
        for &Entry { position, slot } in entries {
            let gap = eye.region.gap_squared(per_axis(|axis| position[axis] - eye.position[axis]));
            // One comparison, since which side of the band an object is on cannot be predicted.
            if gap.to_bits().wrapping_sub(inner.to_bits()) <= outer.to_bits().wrapping_sub(inner.to_bits()) {
                let was_seen = matched.objects.contains(slot);
                matched.set(slot, gap <= limits[usize::from(was_seen)]);
            }
        }
    }

    /// Judges what has crossed a cell's border, and if given how far the eyes have moved, everything in it.
    #[inline]
    fn judge_cell(&self, eyes: &[Eye], cell: &Cell, travel: Option<f32>, space: &Space, matched: &mut Matched) {
        for &slot in &cell.crossed {
            if let Some(position) = self.grid.position_of(slot) {
                self.judge(eyes, Entry { position, slot }, space.extent(slot), matched);
            }
        }
        match (eyes, travel) {
            (_, None) => {}
            ([eye], Some(travel)) if !cell.has_extents => {
                self.judge_points(eye, &cell.entries, travel + cell.drift, matched)
            }
            _ => cell.entries.iter().for_each(|&entry| self.judge(eyes, entry, space.extent(entry.slot), matched)),
        }
    }

    /// Updates one client, whose eyes were `before` if they have moved.
    fn look(&self, eyes: &[Eye], before: Option<&[Eye]>, space: &Space, matched: &mut Matched) {
        let has_changed = |cell: &Cell| before.is_some() || cell.has_moves;
        let travel = match (eyes, before) {
            (_, None) => 0.0,
            ([eye], Some([before])) if eye.region == before.region => at_least_distance(eye.position, before.position),
            _ => f32::INFINITY,
        };
        let oversize = self.grid.oversize();
        self.judge_cell(eyes, oversize, has_changed(oversize).then_some(travel), space, matched);
        let mut visited = SmallVec::<[[Key; 2]; 4]>::new();
        for keys in eyes.iter().chain(before.unwrap_or_default()).map(|eye| self.keys(eye)) {
            if visited.contains(&keys) {
                continue;
            }
            // Each step is taken for all cells before the next, so that they wait for memory together.
            let mut cells = SmallVec::<[(Key, &Cell, bool); 96]>::new();
            self.grid.each_cell(keys, |key, cell| {
                if !visited.iter().any(|&keys| holds(keys, key)) {
                    prefetch(cell);
                    cells.push((key, cell, true));
                }
            });
            for (key, cell, is_settled) in cells.iter_mut().filter(|(_, cell, _)| has_changed(cell)) {
                let cover = self.cover(eyes, *key);
                *is_settled = cover != Cover::Part && before.is_none_or(|before| self.cover(before, *key) == cover);
                if !*is_settled {
                    prefetch(&cell.entries[..]);
                }
            }
            for &(_, cell, is_settled) in &cells {
                self.judge_cell(eyes, cell, (!is_settled).then_some(travel), space, matched);
            }
            visited.push(keys);
        }
    }
}

impl InterestHandler for Proximity {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for (block, objects) in scene.space.moved_by_block() {
            self.grid.prefetch(block.slots(objects));
            for slot in block.slots(objects) {
                if let Some(position) = scene.space.position(slot) {
                    matches.claim_slot(slot, true);
                    self.grid.put(slot, self.axes.project(position), scene.space.extent(slot));
                } else if scene.space.has_lost_position(slot) {
                    matches.match_nobody(slot);
                    self.grid.remove(slot);
                }
            }
        }
        let has_moves = self.grid.has_moves();
        for (index, viewer) in scene.viewers.iter().filter(|(_, viewer)| viewer.has_moved || has_moves) {
            let eyes: Eyes = viewer.viewpoints.iter().filter_map(|viewpoint| self.eye(viewpoint)).collect();
            let before = viewer.has_moved.then(|| self.eyes.insert(viewer.id, eyes.clone()).unwrap_or_default());
            self.look(&eyes, before.as_deref(), scene.space, matches.results.of(index));
        }
        scene.removed().iter().for_each(|id| self.grid.remove(id.slot));
        self.grid.clear_moves();
        for client in scene.departed_clients() {
            self.eyes.remove(client);
        }
    }
}
