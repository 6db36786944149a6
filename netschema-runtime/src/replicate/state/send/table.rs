//! The objects whose state on a connection is stored one by one.

use std::ops::Range;

use smallvec::SmallVec;

use super::block_mask::BlockMask;
use super::lifecycle::ObjectState;
use crate::base::mask::{Block, Mask};
use crate::base::prefetch::prefetch;

/// Under a tight budget each object has an entry of its own. Pages keep an insertion from moving all of them, while the
/// few entries of a usual tick still lie together in memory.
const PAGE_BLOCKS: u32 = 32;

/// A join fills pages that a usual tick never will, so only the memory of pages up to this size is kept for reuse.
const SPARE_PAGE_ENTRIES: usize = 64;
const MAX_SPARE_PAGES: usize = 8;

/// Objects of one block that are in the same state. A join or a mass despawn thus takes one entry for 64 objects.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub block: Block,
    pub objects: Mask,
    pub state: ObjectState,
}

impl Entry {
    #[inline]
    pub(super) fn with(&self, objects: Mask) -> BlockMask {
        BlockMask { block: self.block, objects }
    }
}

#[derive(Debug)]
struct Page {
    number: u32,
    /// Sorted by block. No entry is empty, and no object is in two.
    entries: Vec<Entry>,
}

impl Page {
    #[inline]
    fn range_of(&self, block: Block) -> Range<usize> {
        let start = self.entries.partition_point(|entry| entry.block < block);
        start..start + self.entries[start..].iter().take_while(|entry| entry.block == block).count()
    }

    /// Adds objects to the entries of their block, which are at `range`, and returns where those are afterwards.
    fn insert(&mut self, range: Range<usize>, new: Entry) -> Range<usize> {
        let entries = &mut self.entries[range.clone()];
        if let Some(equal) = entries.iter_mut().find(|entry| entry.state == new.state) {
            equal.objects |= new.objects;
        } else if let Some(vacant) = entries.iter_mut().find(|entry| entry.objects.is_empty()) {
            *vacant = new;
        } else {
            self.entries.insert(range.end, new);
            return range.start..range.end + 1;
        }
        range
    }
}

#[derive(Debug, Default)]
pub(super) struct StateTable {
    /// Sorted by number. The first few are inline, so that their entries can be prefetched without waiting for them.
    pages: SmallVec<[Page; 3]>,
    spare: Vec<Vec<Entry>>,
}

impl StateTable {
    #[inline]
    pub(super) fn prefetch(&self) {
        // A usual tick reads every entry, and one prefetch covers only so many.
        self.pages.iter().take(3).flat_map(|page| page.entries.chunks(24).take(2)).for_each(prefetch);
    }

    #[inline]
    fn find(&self, block: Block) -> Result<usize, usize> {
        self.pages.binary_search_by_key(&(block.0 / PAGE_BLOCKS), |page| page.number)
    }

    /// All entries, by ascending block.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.pages.iter().flat_map(|page| &page.entries)
    }

    #[inline]
    pub(super) fn in_block(&self, block: Block) -> &[Entry] {
        self.find(block).map_or(&[], |index| &self.pages[index].entries[self.pages[index].range_of(block)])
    }

    /// Adds objects that are not in the table.
    pub(super) fn insert(&mut self, entry: Entry) {
        debug_assert!(self.in_block(entry.block).iter().all(|known| !known.objects.intersects(entry.objects)));
        let index = self.find(entry.block).unwrap_or_else(|index| {
            let entries = self.spare.pop().unwrap_or_default();
            self.pages.insert(index, Page { number: entry.block.0 / PAGE_BLOCKS, entries });
            index
        });
        let page = &mut self.pages[index];
        page.insert(page.range_of(entry.block), entry);
    }

    /// Gives each of `objects` that is in the table the state that `next` returns, or removes it. Returns those objects.
    #[inline]
    pub(super) fn update(
        &mut self,
        BlockMask { block, objects }: BlockMask,
        mut next: impl FnMut(Mask, &ObjectState) -> Option<ObjectState>,
    ) -> Mask {
        let Ok(index) = self.find(block) else { return Mask::NONE };
        let page = &mut self.pages[index];
        let (mut range, mut found, mut moved) = (page.range_of(block), Mask::NONE, SmallVec::<[Entry; 4]>::new());
        for entry in page.entries[range.clone()].iter_mut().filter(|entry| entry.objects.intersects(objects)) {
            let objects = entry.objects & objects;
            found |= objects;
            let state = next(objects, &entry.state);
            if state != Some(entry.state) {
                entry.objects -= objects;
                moved.extend(state.map(|state| Entry { block, objects, state }));
            }
        }
        for &entry in &moved {
            range = page.insert(range, entry);
        }
        if page.entries[range.clone()].iter().any(|entry| entry.objects.is_empty()) {
            page.entries.extract_if(range, |entry| entry.objects.is_empty()).for_each(drop);
        }
        found
    }

    /// Changes the state of the objects that `select` picks from each entry. Entries that become equal are merged by a
    /// later [`update`](Self::update).
    #[inline]
    pub(super) fn update_all(&mut self, select: impl Fn(&Entry) -> Mask, change: impl Fn(&mut ObjectState)) {
        for Page { entries, .. } in &mut self.pages {
            let mut index = 0;
            while let Some(entry) = entries.get_mut(index) {
                index += 1;
                let objects = select(entry) & entry.objects;
                if objects == entry.objects {
                    change(&mut entry.state);
                } else if !objects.is_empty() {
                    entry.objects -= objects;
                    let mut split = Entry { objects, ..*entry };
                    change(&mut split.state);
                    entries.insert(index, split);
                    index += 1;
                }
            }
        }
    }

    /// Drops the empty pages, so that going through the table costs nothing for them.
    #[inline]
    pub(super) fn compact(&mut self) {
        self.pages.retain(|Page { entries, .. }| {
            let is_empty = entries.is_empty();
            if is_empty && entries.capacity() <= SPARE_PAGE_ENTRIES && self.spare.len() < MAX_SPARE_PAGES {
                self.spare.push(std::mem::take(entries));
            }
            !is_empty
        });
    }
}
