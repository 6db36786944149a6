//! Objects sorted into cubic cells, with a record of what moved in the current tick.

use rustc_hash::{FxHashMap, FxHashSet};

use super::region::Region;
use crate::base::ids::Slot;
use crate::base::prefetch::prefetch;

/// The coordinates of a cell.
pub(super) type Key = [i32; 3];

/// The lowest and the highest key of a box of cells.
pub(super) type KeyRange = [Key; 2];

/// Among this many ranges, looking through the earlier ones for a cell is faster than keeping a set of cells.
const FEW_RANGES: usize = 8;

/// Cells this far from the origin are still placed exactly by an `f32`.
const MAX_KEY: f32 = 65_536.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub position: [f32; 3],
    pub slot: Slot,
}

#[derive(Debug, Default)]
pub(super) struct Cell {
    key: Key,
    pub entries: Vec<Entry>,
    /// Whether any of its objects has had an extent.
    pub has_extents: bool,
    /// Whether anything moved into, out of or within it.
    pub has_moves: bool,
    /// No object has moved farther than this within the cell in this tick.
    pub drift: f32,
    /// The objects that moved into or out of it, or changed their extent.
    pub crossed: Vec<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    cell: u32,
    index: u32,
}

#[derive(Debug)]
pub(super) struct Grid {
    cell_size: f32,
    /// The farthest that any object has reached out of its cell.
    overhang: f32,
    /// The first cell holds the objects that are too large or too far out for any other. Every client tests all of
    /// those.
    cells: Vec<Cell>,
    by_key: FxHashMap<Key, u32>,
    free: Vec<u32>,
    with_moves: Vec<u32>,
    /// By slot.
    places: Vec<Option<Place>>,
    /// The lowest and highest key that has been used.
    bounds: KeyRange,
}

impl Grid {
    const OVERSIZE: u32 = 0;

    pub(super) fn new(cell_size: f32) -> Self {
        Self {
            cell_size,
            overhang: 0.0,
            cells: vec![Cell { has_extents: true, ..Cell::default() }],
            by_key: FxHashMap::default(),
            free: Vec::new(),
            with_moves: Vec::new(),
            places: Vec::new(),
            bounds: [[i32::MAX; 3], [i32::MIN; 3]],
        }
    }

    #[inline]
    pub(super) fn cell_size(&self) -> f32 {
        self.cell_size
    }

    #[inline]
    pub(super) fn overhang(&self) -> f32 {
        self.overhang
    }

    pub(super) fn has_moves(&self) -> bool {
        !self.with_moves.is_empty()
    }

    pub(super) fn oversize(&self) -> &Cell {
        &self.cells[Self::OVERSIZE as usize]
    }

    #[inline]
    pub(super) fn key_of(&self, position: [f32; 3]) -> Key {
        // Biased so that the cast rounds down, since `floor` is a library call on the baseline x86-64.
        let bias = 2.0 * f64::from(MAX_KEY);
        let key = |axis: f32| (f64::from((axis / self.cell_size).clamp(-MAX_KEY, MAX_KEY)) + bias) as i32 - bias as i32;
        [key(position[0]), key(position[1]), key(position[2])]
    }

    pub(super) fn position_of(&self, slot: Slot) -> Option<[f32; 3]> {
        let Place { cell, index } = (*self.places.get(slot.index())?)?;
        Some(self.cells[cell as usize].entries[index as usize].position)
    }

    /// [Prefetches](crate::base::prefetch) what is changed when `slots` are [put](Self::put).
    #[inline]
    pub(super) fn prefetch(&self, slots: impl Iterator<Item = Slot>) {
        let places = slots.filter_map(|slot| *self.places.get(slot.index())?);
        places.for_each(|Place { cell, index }| prefetch(&self.cells[cell as usize].entries[index as usize]));
    }

    #[inline]
    pub(super) fn put(&mut self, slot: Slot, position: [f32; 3], extent: Region) {
        let key = self.key_of(position);
        let is_point = extent == Region::POINT;
        let reach = if is_point { 0.0 } else { extent.reach().into_iter().fold(0.0, f32::max) };
        let fits = reach <= self.cell_size && key.iter().all(|axis| axis.abs() < MAX_KEY as i32);
        let place = self.places.get(slot.index()).copied().flatten();
        // The usual case is a point that moves within its cell. If the cell has no extents, the object had none before.
        if let Some(Place { cell, index }) = place.filter(|place| {
            let cell = &self.cells[place.cell as usize];
            fits && is_point && !cell.has_extents && cell.key == key
        }) {
            let cell = self.touch(cell);
            let before = std::mem::replace(&mut cell.entries[index as usize].position, position);
            cell.drift = cell.drift.max(distance_bound(before, position));
            return;
        }
        self.remove(slot);
        let index = if fits { self.cell_at(key) } else { Self::OVERSIZE };
        if fits {
            self.overhang = self.overhang.max(reach);
        }
        let cell = self.touch(index);
        cell.has_extents |= !is_point;
        cell.crossed.push(slot);
        cell.entries.push(Entry { position, slot });
        let place = Place { cell: index, index: cell.entries.len() as u32 - 1 };
        self.places.resize(self.places.len().max(slot.index() + 1), None);
        self.places[slot.index()] = Some(place);
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        let Some(place) = self.places.get_mut(slot.index()).and_then(Option::take) else { return };
        let cell = self.touch(place.cell);
        cell.crossed.push(slot);
        cell.entries.swap_remove(place.index as usize);
        if let Some(&Entry { slot: swapped, .. }) = cell.entries.get(place.index as usize) {
            self.places[swapped.index()] = Some(place);
        }
    }

    fn cell_at(&mut self, key: Key) -> u32 {
        *self.by_key.entry(key).or_insert_with(|| {
            let [low, high] = self.bounds;
            self.bounds = [std::array::from_fn(|i| low[i].min(key[i])), std::array::from_fn(|i| high[i].max(key[i]))];
            let index = self.free.pop().unwrap_or_else(|| {
                self.cells.push(Cell::default());
                self.cells.len() as u32 - 1
            });
            let cell = &mut self.cells[index as usize];
            (cell.key, cell.has_extents) = (key, false);
            index
        })
    }

    #[inline]
    fn touch(&mut self, index: u32) -> &mut Cell {
        let cell = &mut self.cells[index as usize];
        if !std::mem::replace(&mut cell.has_moves, true) {
            self.with_moves.push(index);
        }
        cell
    }

    /// Visits once each cell that is in any of `ranges`, and perhaps others. It looks the keys up or, if that is less
    /// work, goes through all cells.
    #[inline]
    pub(super) fn each_cell<'a>(&'a self, ranges: &[KeyRange], mut visit: impl FnMut(Key, &'a Cell)) {
        let keys = |[low, high]: KeyRange, axis: usize| {
            low[axis].max(self.bounds[0][axis])..=high[axis].min(self.bounds[1][axis])
        };
        let count = |&range: &KeyRange| (0..3).map(|axis| keys(range, axis).size_hint().0 as f32).product::<f32>();
        let is_few = ranges.len() <= FEW_RANGES;
        if ranges.iter().map(count).sum::<f32>() > self.by_key.len() as f32 {
            let cells =
                self.by_key.iter().filter(|&(&key, _)| !is_few || ranges.iter().any(|&range| holds(range, key)));
            return cells.for_each(|(&key, &index)| visit(key, &self.cells[index as usize]));
        }
        let mut visited = FxHashSet::default();
        for (earlier, &range) in ranges.iter().enumerate() {
            let mut is_new = |key| {
                if is_few { !ranges[..earlier].iter().any(|&range| holds(range, key)) } else { visited.insert(key) }
            };
            for z in keys(range, 2) {
                for y in keys(range, 1) {
                    for key in keys(range, 0).map(|x| [x, y, z]).filter(|&key| is_new(key)) {
                        if let Some(&index) = self.by_key.get(&key) {
                            visit(key, &self.cells[index as usize]);
                        }
                    }
                }
            }
        }
    }

    /// Forgets the tick's moves, and the cells that they left empty.
    pub(super) fn clear_moves(&mut self) {
        for index in self.with_moves.drain(..) {
            let cell = &mut self.cells[index as usize];
            (cell.has_moves, cell.drift) = (false, 0.0);
            cell.crossed.clear();
            if cell.entries.is_empty() && index != Self::OVERSIZE {
                self.by_key.remove(&cell.key);
                self.free.push(index);
            }
        }
    }
}

/// The Manhattan distance, which is never less than the true distance and needs no square root.
#[inline]
pub(super) fn distance_bound(a: [f32; 3], b: [f32; 3]) -> f32 {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs() + (a[2] - b[2]).abs()
}

/// Whether a range of keys holds `key`.
#[inline]
fn holds([low, high]: KeyRange, key: Key) -> bool {
    (0..3).all(|axis| (low[axis]..=high[axis]).contains(&key[axis]))
}
