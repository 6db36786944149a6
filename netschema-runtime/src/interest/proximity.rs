//! Interest by distance: a uniform grid of objects, against which each client's viewpoints are tested.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::box_tree::BoxTree;
use super::grid::{Cell, Entry, Grid, Key, KeyRange, distance_bound};
use super::handler::{InterestHandler, Matched, Matches, Scene};
use super::region::{Region, per_axis};
use super::space::Space;
use super::viewpoint::Viewpoint;
use crate::ClientId;
use crate::base::prefetch::prefetch;
use crate::world::work;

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

/// The part of space that one viewpoint sees.
#[derive(Clone, Copy, Debug)]
struct Area {
    position: [f32; 3],
    region: Region,
}

/// The areas of one client's viewpoints.
#[derive(Debug, Default)]
struct Areas {
    list: SmallVec<[Area; 1]>,
    tree: BoxTree,
}

impl Areas {
    fn new(viewpoints: &[Viewpoint], axes: Axes) -> Self {
        let area = |viewpoint: &Viewpoint| {
            Some(Area { position: axes.project(viewpoint.position?), region: viewpoint.region? })
        };
        let list: SmallVec<_> = viewpoints.iter().filter_map(area).collect();
        Self { tree: BoxTree::new(&list, |area: &Area| Some((area.position, area.region.reach()))), list }
    }

    /// Whether `test` holds for any area. It must be false for an area that does not touch `extent` around `point`.
    #[inline(always)]
    fn any(&self, point: [f32; 3], extent: Region, mut test: impl FnMut(&Area) -> bool) -> bool {
        let mut test = |area: &Area| {
            work::step();
            test(area)
        };
        if self.tree.is_empty() {
            return self.list.iter().any(test);
        }
        let (within, mut is_found) = (extent.reach().iter().sum(), false);
        self.tree.search(point, within, |index| {
            is_found = test(&self.list[index]);
            if is_found { -1.0 } else { within }
        });
        is_found
    }
}

/// The areas of all clients, for finding the few that hold a point.
#[derive(Debug)]
struct AreaIndex {
    list: Vec<(ClientId, Area)>,
    tree: BoxTree,
}

impl AreaIndex {
    fn new(areas: &FxHashMap<ClientId, Areas>) -> Self {
        let list = areas.iter().flat_map(|(&client, areas)| areas.list.iter().map(move |&area| (client, area)));
        let list = Vec::from_iter(list);
        Self { tree: BoxTree::new(&list, |(_, area)| Some((area.position, area.region.reach()))), list }
    }

    /// A client is listed once for each of its areas that holds `point`.
    fn clients_at(&self, point: [f32; 3]) -> Vec<ClientId> {
        let mut clients = Vec::new();
        let mut test = |&(client, area): &(ClientId, Area)| {
            work::step();
            clients.extend(area.region.contains(per_axis(|axis| point[axis] - area.position[axis])).then_some(client));
        };
        if self.tree.is_empty() {
            self.list.iter().for_each(test);
        } else {
            self.tree.search(point, 0.0, |index| {
                test(&self.list[index]);
                0.0
            });
        }
        clients
    }
}

/// How much of a cell a client sees. Only in a partly covered cell does it matter where exactly an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cover {
    None,
    Part,
    Whole,
}

/// Matches a client and each object that touches the region of one of its [viewpoints](crate::Server::set_viewpoints).
///
/// It applies to every object and call that has a position. An object that loses its position matches no client until it has one
/// again. Its cost depends on how many objects move, and on how many are near the edge of a view.
#[derive(Debug)]
pub struct Proximity {
    axes: Axes,
    margin: f32,
    grid: Grid,
    /// Each client's areas as of its last update.
    areas: FxHashMap<ClientId, Areas>,
    /// Built for the first call that has a position, and dropped when any area changes.
    index: Option<AreaIndex>,
}

impl Proximity {
    /// Sorts objects into cells of `cell_size`, which affects only speed. A third of a view's radius works well.
    pub fn new(axes: Axes, cell_size: f32) -> Self {
        let cell_size = if cell_size.is_normal() { cell_size.abs() } else { 1.0 };
        Self { axes, margin: 0.0, grid: Grid::new(cell_size), areas: FxHashMap::default(), index: None }
    }

    /// How far beyond a region an object must go to leave the view, so that an object on the edge does not flicker.
    /// Default: 0.
    #[must_use]
    pub fn margin(self, margin: f32) -> Self {
        Self { margin: margin.max(0.0), ..self }
    }

    /// The axes, the cell size and the margin.
    #[cfg(feature = "edges")]
    pub(super) fn parameters(&self) -> (Axes, f32, f32) {
        (self.axes, self.grid.cell_size(), self.margin)
    }

    /// How far outside an area the centre of an object that is seen can be.
    #[inline]
    fn fringe(&self) -> Region {
        Region { half_size: [self.grid.overhang(); 3], radius: self.margin }
    }

    /// The cells that can hold an object which is seen from `area`.
    fn cells_near(&self, area: &Area) -> KeyRange {
        let reach = self.axes.project(area.region.plus(self.fringe()).reach().map(|reach| reach + self.slack()));
        [-1.0, 1.0].map(|side| self.grid.key_of(per_axis(|axis| area.position[axis] + side * reach[axis])))
    }

    /// A distance that is greater than any by which rounding can put an object outside its cell.
    #[inline]
    fn slack(&self) -> f32 {
        self.grid.cell_size() / 32.0
    }

    #[inline(always)]
    fn cover(&self, areas: &Areas, key: Key) -> Cover {
        let size = self.grid.cell_size();
        let half = self.axes.project([size / 2.0 + self.slack(); 3]);
        let centre = self.axes.project(per_axis(|axis| (key[axis] as f32 + 0.5) * size));
        let (extent, mut cover) = (self.fringe().plus(Region { half_size: half, radius: 0.0 }), Cover::None);
        let is_whole = areas.any(centre, extent, |area| {
            let offset = per_axis(|axis| (centre[axis] - area.position[axis]).abs());
            if area.region.plus(extent).contains(offset) {
                cover = Cover::Part;
            }
            area.region.contains(per_axis(|axis| offset[axis] + half[axis]))
        });
        if is_whole { Cover::Whole } else { cover }
    }

    #[inline]
    fn judge(&self, areas: &Areas, Entry { position, slot }: Entry, extent: Region, matched: &mut Matched) {
        let margin = if matched.contains(slot) { self.margin } else { 0.0 };
        let extent = Region { radius: extent.radius + margin, ..extent };
        let sees =
            |area: &Area| area.region.plus(extent).contains(per_axis(|axis| position[axis] - area.position[axis]));
        matched.set(slot, areas.any(position, extent, sees));
    }

    /// Judges objects without extents against one area, which is where nearly all the time goes. No object has come
    /// more than `travel` nearer or farther since it was last judged, so only those that close to the edge can have
    /// crossed it.
    #[inline]
    fn judge_points(&self, area: &Area, entries: &[Entry], travel: f32, matched: &mut Matched) {
        let rounding = 1e-5 * (area.region.reach().iter().sum::<f32>() + self.margin + travel);
        let (radius, travel) = (area.region.radius, travel + rounding);
        let limits = [radius, radius + self.margin].map(|radius| radius * radius);
        let [inner, outer] = [(radius - travel).max(0.0), radius + self.margin + travel].map(|radius| radius * radius);
        for &Entry { position, slot } in entries {
            let gap = area.region.gap_squared(per_axis(|axis| position[axis] - area.position[axis]));
            // This tests `inner <= gap <= outer` with one branch, since the bits of non-negative floats sort as the
            // floats do. Two branches would be slower, because the side on which an object lies cannot be predicted.
            if gap.to_bits().wrapping_sub(inner.to_bits()) <= outer.to_bits().wrapping_sub(inner.to_bits()) {
                let was_seen = matched.contains(slot);
                matched.set(slot, gap <= limits[usize::from(was_seen)]);
            }
        }
    }

    /// Judges the objects that have crossed a cell's border. Given how far the areas have moved, as `travel`, it also
    /// judges all the objects in the cell.
    #[inline]
    fn judge_cell(&self, areas: &Areas, cell: &Cell, travel: Option<f32>, space: &Space, matched: &mut Matched) {
        for &slot in &cell.crossed {
            if let Some(position) = self.grid.position_of(slot) {
                self.judge(areas, Entry { position, slot }, space.extent(slot), matched);
            }
        }
        match (&areas.list[..], travel) {
            (_, None) => {}
            ([area], Some(travel)) if !cell.has_extents => {
                self.judge_points(area, &cell.entries, travel + cell.drift, matched)
            }
            _ => cell.entries.iter().for_each(|&entry| self.judge(areas, entry, space.extent(entry.slot), matched)),
        }
    }

    /// Updates one client's matches. `before` has its old areas, if they have changed or moved.
    fn update_client(&self, areas: &Areas, before: Option<&Areas>, space: &Space, matched: &mut Matched) {
        matched.prefetch();
        let has_changed = |cell: &Cell| before.is_some() || cell.has_moves;
        let travel = match (&areas.list[..], before.map(|before| &before.list[..])) {
            (_, None) => 0.0,
            ([area], Some([before])) if area.region == before.region => distance_bound(area.position, before.position),
            _ => f32::INFINITY,
        };
        let oversize = self.grid.oversize();
        self.judge_cell(areas, oversize, has_changed(oversize).then_some(travel), space, matched);

        let all_areas = areas.list.iter().chain(before.into_iter().flat_map(|before| &before.list));
        let mut ranges: SmallVec<[KeyRange; 4]> = all_areas.map(|area| self.cells_near(area)).collect();
        ranges.dedup();
        // Each step is taken for all cells before the next step, so that their cache misses overlap.
        let mut cells = SmallVec::<[(Key, &Cell, bool); 96]>::new();
        self.grid.each_cell(&ranges, |key, cell| {
            prefetch(cell);
            cells.push((key, cell, true));
        });
        // In a cell that was and is wholly seen, or wholly unseen, only the objects that crossed its border can change.
        for (key, cell, is_settled) in cells.iter_mut().filter(|(_, cell, _)| has_changed(cell)) {
            let cover = self.cover(areas, *key);
            *is_settled = cover != Cover::Part && before.is_none_or(|before| self.cover(before, *key) == cover);
            if !*is_settled {
                prefetch(&cell.entries[..]);
            }
        }
        for &(_, cell, is_settled) in &cells {
            self.judge_cell(areas, cell, (!is_settled).then_some(travel), space, matched);
        }
    }
}

impl InterestHandler for Proximity {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        let space = scene.space();
        for (block, objects) in space.moved_by_block() {
            self.grid.prefetch(block.slots(objects));
            for slot in block.slots(objects) {
                if let Some(position) = space.position(slot) {
                    matches.claim_slot(slot, true);
                    self.grid.put(slot, self.axes.project(position), space.extent(slot));
                } else if space.has_lost_position(slot) {
                    matches.match_nobody(slot);
                    self.grid.remove(slot);
                }
            }
        }
        let has_moves = self.grid.has_moves();
        for (index, viewer) in scene.viewers().iter() {
            if viewer.viewpoints().has_moved() {
                let areas = Areas::new(viewer.viewpoints().as_slice(), self.axes);
                self.index = None;
                let before = self.areas.insert(viewer.id(), areas).unwrap_or_default();
                self.update_client(&self.areas[&viewer.id()], Some(&before), space, matches.of(index));
            } else if has_moves && let Some(areas) = self.areas.get(&viewer.id()) {
                self.update_client(areas, None, space, matches.of(index));
            }
        }
        scene.removed().iter().for_each(|id| self.grid.remove(id.slot));
        self.grid.clear_moves();
        for client in scene.departed_clients() {
            self.areas.remove(client);
            self.index = None;
        }
    }

    fn viewers_of(&mut self, _: &Scene<'_>, position: [f32; 3]) -> Option<Vec<ClientId>> {
        Some(self.index.get_or_insert_with(|| AreaIndex::new(&self.areas)).clients_at(self.axes.project(position)))
    }
}
