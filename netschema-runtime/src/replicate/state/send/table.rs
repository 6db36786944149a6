//! The objects whose state on a connection is stored one by one.

use std::ops::Range;

use smallvec::SmallVec;

use super::block_mask::BlockMask;
use super::lifecycle::ObjectState;
use crate::base::mask::{Block, Mask};
use crate::base::prefetch::prefetch;

/// Under a tight budget each object has an entry of its own. A page is split at this size, so that an insertion does not
/// move all of them. It is more than two blocks can have, so a page can always be split between blocks.
const MAX_PAGE_ENTRIES: usize = 3 * Block::SLOTS;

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
    /// It has the blocks from this one up to the first block of the next page.
    first: Block,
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

#[derive(Debug)]
pub(super) struct StateTable {
    /// Sorted, and the first page starts at block 0. It is usually the only one, and is inline so that its entries can be
    /// prefetched without waiting for it.
    pages: SmallVec<[Page; 1]>,
}

impl Default for StateTable {
    fn default() -> Self {
        Self { pages: [Page { first: Block(0), entries: Vec::new() }].into() }
    }
}

impl StateTable {
    #[inline]
    pub(super) fn prefetch(&self) {
        // A tick reads every entry, and one prefetch covers only so many.
        self.pages[0].entries.chunks(24).take(3).for_each(prefetch);
    }

    #[inline]
    fn page_of(&self, block: Block) -> usize {
        self.pages[1..].partition_point(|page| page.first <= block)
    }

    /// All entries, by ascending block.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.pages.iter().flat_map(|page| &page.entries)
    }

    #[inline]
    pub(super) fn in_block(&self, block: Block) -> &[Entry] {
        let page = &self.pages[self.page_of(block)];
        &page.entries[page.range_of(block)]
    }

    /// Adds objects that are not in the table.
    pub(super) fn insert(&mut self, entry: Entry) {
        debug_assert!(self.in_block(entry.block).iter().all(|known| !known.objects.intersects(entry.objects)));
        let index = self.page_of(entry.block);
        let page = &mut self.pages[index];
        page.insert(page.range_of(entry.block), entry);
        self.split_if_full(index);
    }

    #[inline]
    fn split_if_full(&mut self, index: usize) {
        let page = &mut self.pages[index];
        if page.entries.len() > MAX_PAGE_ENTRIES {
            let first = page.entries[page.entries.len() / 2].block;
            let entries = page.entries.split_off(page.range_of(first).start);
            self.pages.insert(index + 1, Page { first, entries });
        }
    }

    /// Gives each of `objects` that is in the table the state that `next` returns, or removes it. Returns those objects.
    #[inline]
    pub(super) fn update(
        &mut self,
        BlockMask { block, objects }: BlockMask,
        mut next: impl FnMut(Mask, &ObjectState) -> Option<ObjectState>,
    ) -> Mask {
        let index = self.page_of(block);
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
        self.split_if_full(index);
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

    /// Merges neighbouring pages that have become small, so that going through the table costs nothing for a past join.
    #[inline]
    pub(super) fn compact(&mut self) {
        self.pages.dedup_by(|next, kept| {
            let is_merged = kept.entries.len() + next.entries.len() <= MAX_PAGE_ENTRIES / 3;
            if is_merged {
                kept.entries.append(&mut next.entries);
            }
            is_merged
        });
        if let [Page { entries, .. }] = &mut self.pages[..]
            && entries.capacity() > (MAX_PAGE_ENTRIES / 3).max(8 * entries.len())
        {
            entries.shrink_to(MAX_PAGE_ENTRIES / 6);
            self.pages.shrink_to_fit();
        }
    }
}
