//! The encoded deltas of one tick. Each is encoded once, for all the clients that need it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::block_mask::BlockMask;
use crate::base::bits::BitWriter;
use crate::base::mask::{Block, Marks, Mask};
use crate::base::prefetch::prefetch;
use crate::replicate::state::format::{DeltaWriter, EncodingKey, FieldsOnly, Subject};
use crate::world::store::Store;

/// A longer delta fits no packet, and is not kept.
const MAX_DELTA_BITS: usize = 8 << 14;

/// A delta up to this long fits any client's packet.
const PLAIN_DELTA_BITS: usize = 1024;

/// The cache starts afresh at this size, which keeps its positions within 32 bits.
const MAX_CACHE_BITS: usize = 1 << 30;

/// How many adjacent blocks share a page of the index, so that a run makes few hash lookups.
const PAGE_BLOCKS: u32 = 64;

/// About this much is encoded ahead of its use. Whatever then finds no room in a packet was encoded in vain.
const LOOKAHEAD_BITS: usize = 1 << 18;

/// How many objects are encoded in the time that it takes to fetch one from memory.
const PREFETCH_DISTANCE: usize = 6;

/// About this many entries fit the cache of one core. With more, it pays to prefetch those that are about to be read.
const CACHED_ENTRIES: u32 = 512;

/// Where a delta lies in [`EncodeCache::bits`].
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    end: u32,
}

/// A delta and its length in one word, so that copying it takes one load.
#[derive(Clone, Copy, Debug)]
pub(super) struct ShortDelta(u64);

impl ShortDelta {
    const LEN_BITS: u32 = 7;

    /// Stands for a delta that does not fit, and claims to be longer than a word.
    const LONG: Self = Self((1 << Self::LEN_BITS) - 1);

    fn new(bits: &BitWriter, span: Range<usize>) -> Self {
        let len = span.len() as u64;
        if len <= (64 - Self::LEN_BITS).into() {
            Self(bits.get_short(span) << Self::LEN_BITS | len)
        } else {
            Self::LONG
        }
    }

    #[inline]
    pub(super) fn bits(self) -> u64 {
        self.0 >> Self::LEN_BITS
    }

    #[inline]
    pub(super) fn len(self) -> u32 {
        (self.0 & Self::LONG.0) as u32
    }
}

/// The deltas of one block for one [`EncodingKey`].
#[derive(Debug)]
pub(super) struct CacheEntry {
    encoded: Mask,
    /// Whether each encoded delta directly follows the one before it, so that neighbours can be copied together.
    is_ordered: bool,
    /// The objects whose deltas were too long to keep.
    oversize: Mask,
    /// The token ids that each place's delta uses.
    tokens: Vec<(usize, u32)>,
    spans: [Span; Block::SLOTS],
    shorts: [ShortDelta; Block::SLOTS],
}

impl CacheEntry {
    const EMPTY: Self = Self {
        encoded: Mask::NONE,
        is_ordered: true,
        oversize: Mask::NONE,
        tokens: Vec::new(),
        spans: [Span { start: 0, end: 0 }; Block::SLOTS],
        shorts: [ShortDelta::LONG; Block::SLOTS],
    };

    #[inline]
    fn prefetch(&self, objects: Mask) {
        objects.first().inspect(|&place| prefetch(&self.shorts[place]));
    }

    #[inline]
    pub(super) fn span(&self, place: usize) -> Range<usize> {
        self.spans[place].start as usize..self.spans[place].end as usize
    }

    #[inline]
    pub(super) fn short(&self, place: usize) -> ShortDelta {
        self.shorts[place]
    }

    /// Which of `objects` have deltas of more than `bits`.
    pub(super) fn longer_than(&self, objects: Mask, bits: usize) -> Mask {
        (objects & self.oversize) | objects.filter(|place| self.span(place).len() > bits)
    }

    /// The objects whose deltas use a token id that is `wanted`.
    pub(super) fn with_token(&self, wanted: impl Fn(u32) -> bool) -> Mask {
        self.tokens.iter().filter(|&&(_, id)| wanted(id)).fold(Mask::NONE, |all, &(place, _)| all | Mask::at(place))
    }

    /// Whether the deltas of `objects` take no more than `room` bits.
    #[inline]
    pub(super) fn fit(&self, objects: Mask, room: usize) -> bool {
        let ends = objects.first().zip(objects.last()).filter(|_| self.is_ordered);
        ends.is_some_and(|(first, last)| self.stretch(first, last + 1 - first).len() <= room)
            || objects.places().map(|place| self.span(place).len()).sum::<usize>() <= room
    }

    /// The deltas of `count` neighbours from `first` on. The entry must be ordered.
    #[inline]
    fn stretch(&self, first: usize, count: usize) -> Range<usize> {
        self.spans[first].start as usize..self.spans[first + count - 1].end as usize
    }

    /// How many of the `most` deltas from place `first` on fit in `room` bits.
    #[inline]
    pub(super) fn fitting(&self, first: usize, most: usize, mut room: usize) -> usize {
        if self.is_ordered && self.stretch(first, most).len() <= room {
            return most;
        }
        let fits = |&place: &usize| room.checked_sub(self.span(place).len()).map(|left| room = left).is_some();
        (first..first + most).take_while(fits).count()
    }

    #[inline(always)]
    pub(super) fn copy(&self, out: &mut BitWriter, bits: &BitWriter, first: usize, count: usize) {
        if self.is_ordered {
            out.append(bits, self.stretch(first, count));
        } else {
            self.copy_each(out, bits, first..first + count);
        }
    }

    #[inline(never)]
    fn copy_each(&self, out: &mut BitWriter, bits: &BitWriter, places: Range<usize>) {
        places.for_each(|place| out.append(bits, self.span(place)));
    }

    /// Moves all the deltas to the end of `bits`, in the order of their slots.
    fn put_in_order(&mut self, bits: &mut BitWriter) {
        for place in self.encoded.places() {
            let start = bits.len() as u32;
            bits.repeat(self.span(place));
            self.spans[place] = Span { start, end: bits.len() as u32 };
        }
        self.is_ordered = true;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EntryId(u32);

impl EntryId {
    pub(super) const NONE: Self = Self(u32::MAX);
}

/// Objects of one block, and the entry that has their deltas.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub block: Block,
    pub objects: Mask,
    pub entry: EntryId,
}

impl Part {
    #[inline]
    pub(super) fn block_mask(&self) -> BlockMask {
        BlockMask { block: self.block, objects: self.objects }
    }
}

/// What the index says about a block. Most clients need no more than this to copy its deltas.
#[derive(Clone, Copy, Debug)]
struct IndexItem {
    /// The deltas that can be copied into any client's packet, because they are short and use no tokens.
    plain: Mask,
    entry: EntryId,
}

#[derive(Debug, Default)]
pub(super) struct EncodeCache {
    bits: BitWriter,
    writer: DeltaWriter,
    /// The objects that were encoded in this tick, for any client. The store may overwrite the versions of the others.
    encoded: Marks,
    /// Finds a page of the index by its key and its number.
    page_ids: FxHashMap<(EncodingKey, u32), usize>,
    pages: Vec<[IndexItem; PAGE_BLOCKS as usize]>,
    /// The first `entry_count` are in use.
    entries: Vec<CacheEntry>,
    entry_count: u32,
}

impl EncodeCache {
    #[inline]
    pub(super) fn entry(&self, id: EntryId) -> &CacheEntry {
        &self.entries[id.0 as usize]
    }

    #[inline]
    pub(super) fn bits(&self) -> &BitWriter {
        &self.bits
    }

    pub(super) fn encoded(&self) -> &Marks {
        &self.encoded
    }

    /// Notes objects that were encoded elsewhere.
    pub(super) fn mark_encoded(&mut self, BlockMask { block, objects }: BlockMask) {
        self.encoded.insert_all(block, objects);
    }

    pub(super) fn finish_tick(&mut self) {
        self.encoded.clear();
        self.forget_deltas();
    }

    fn forget_deltas(&mut self) {
        self.bits.clear();
        self.page_ids.clear();
        self.pages.clear();
        self.entry_count = 0;
    }

    /// Finds or encodes the deltas of the first items of `wanted`, at least one, and replaces `parts` with those.
    /// Returns whether all are plain. The parts that an earlier call gave are no longer valid.
    #[inline]
    pub(super) fn fetch(
        &mut self,
        key: EncodingKey,
        wanted: &[BlockMask],
        store: &Store,
        parts: &mut Vec<Part>,
    ) -> bool {
        if self.bits.len() > MAX_CACHE_BITS {
            self.forget_deltas();
        }
        let number = wanted[0].block.0 / PAGE_BLOCKS;
        let wanted = &wanted[..wanted.partition_point(|item| item.block.0 / PAGE_BLOCKS == number)];
        let page = *self.page_ids.entry((key, number)).or_insert_with(|| {
            self.pages.push([IndexItem { plain: Mask::NONE, entry: EntryId::NONE }; _]);
            self.pages.len() - 1
        });
        let item = |block: Block| self.pages[page][(block.0 % PAGE_BLOCKS) as usize];
        parts.clear();
        parts.extend(wanted.iter().map(|&BlockMask { block, objects }| Part {
            block,
            objects,
            entry: item(block).entry,
        }));
        let unusual = wanted.iter().fold(Mask::NONE, |all, wanted| all | (wanted.objects - item(wanted.block).plain));
        if self.entry_count > CACHED_ENTRIES {
            for part in parts.iter() {
                self.entries.get(part.entry.0 as usize).inspect(|entry| entry.prefetch(part.objects));
            }
        }
        unusual.is_empty() || self.encode_missing(key, page, store, parts)
    }

    /// Encodes what no client has needed yet, drops the parts that are too far ahead, and returns whether all are plain.
    fn encode_missing(&mut self, key: EncodingKey, page: usize, store: &Store, parts: &mut Vec<Part>) -> bool {
        let ages = key.base.map_or([0; 2], |base| [base.newer, base.older].map(|tick| store.tick().since(tick)));
        for part in parts.iter_mut() {
            if part.entry == EntryId::NONE {
                part.entry = self.new_entry();
                self.pages[page][(part.block.0 % PAGE_BLOCKS) as usize].entry = part.entry;
            }
            // The processor sees for itself that neighbours are coming, and `encode` prefetches their versions.
            if !part.objects.has_stretch() {
                let entry = self.entry(part.entry);
                for slot in part.block.slots(part.objects - entry.encoded) {
                    prefetch(&entry.spans[slot.place()]);
                    prefetch(&entry.shorts[slot.place()]);
                    store.at(slot).inspect(|object| prefetch(*object));
                }
            }
        }
        // Where an object's rows are is known only once the object itself has arrived.
        for part in parts.iter().filter(|part| !part.objects.has_stretch()) {
            let missing = part.block.slots(part.objects - self.entry(part.entry).encoded);
            missing.filter_map(|slot| store.at(slot)).for_each(|object| object.prefetch_versions(ages));
        }
        let (enough_bits, mut unusual) = (self.bits.len() + LOOKAHEAD_BITS, Mask::NONE);
        let shortcut = FieldsOnly::new(key, store.tick());
        let last = parts.iter().position(|&part| {
            let plain = self.encode(part, key, shortcut.as_ref(), ages, store);
            let item = &mut self.pages[page][(part.block.0 % PAGE_BLOCKS) as usize];
            item.plain |= plain;
            unusual |= part.objects - item.plain;
            self.bits.len() > enough_bits
        });
        parts.truncate(last.map_or(usize::MAX, |last| last + 1));
        unusual.is_empty()
    }

    #[inline(never)]
    fn new_entry(&mut self) -> EntryId {
        match self.entries.get_mut(self.entry_count as usize) {
            Some(entry) => {
                (entry.encoded, entry.oversize) = (Mask::NONE, Mask::NONE);
                entry.tokens.clear();
            }
            None => self.entries.push(CacheEntry::EMPTY),
        }
        self.entry_count += 1;
        EntryId(self.entry_count - 1)
    }

    /// Encodes the deltas that a part's entry lacks, and returns which of those are plain.
    fn encode(
        &mut self,
        Part { block, objects, entry }: Part,
        key: EncodingKey,
        shortcut: Option<&FieldsOnly>,
        ages: [u64; 2],
        store: &Store,
    ) -> Mask {
        let entry = &mut self.entries[entry.0 as usize];
        let (missing, mut plain) = (objects - entry.encoded, Mask::NONE);
        if missing.is_empty() {
            return plain;
        }
        // Each object's versions are an allocation of their own, and waiting for them would take half the time. They are
        // prefetched a few objects ahead, unless `encode_missing` has done that.
        let mut upcoming = (if objects.has_stretch() { missing } else { Mask::NONE }).places();
        for place in upcoming.by_ref().take(PREFETCH_DISTANCE) {
            if let Some(object) = store.at(block.slot(place)) {
                object.prefetch_versions(ages);
            }
        }
        for place in missing.places() {
            if let Some(object) = upcoming.next().and_then(|place| store.at(block.slot(place))) {
                object.prefetch_versions(ages);
            }
            let (start, token_count) = (self.bits.len(), entry.tokens.len());
            let token_id = &mut |text: &[u32]| store.tokens.id_of(text).inspect(|&id| entry.tokens.push((place, id)));
            if let Some(object) = store.at(block.slot(place))
                && !shortcut.is_some_and(|shortcut| shortcut.write(&mut self.bits, object, token_id))
            {
                let subject = Subject { object, history: object, key, tick: store.tick() };
                self.writer.write(&mut self.bits, &subject, &store.tables, token_id, &mut |_, _| {});
            }
            if self.bits.len() - start > MAX_DELTA_BITS {
                self.bits.truncate(start);
                entry.oversize |= Mask::at(place);
            }
            entry.spans[place] = Span { start: start as u32, end: self.bits.len() as u32 };
            entry.shorts[place] = ShortDelta::new(&self.bits, entry.span(place));
            let is_plain = self.bits.len() - start <= PLAIN_DELTA_BITS && entry.tokens.len() == token_count;
            plain |= Mask(u64::from(is_plain) << place);
        }
        entry.is_ordered = entry.encoded.is_empty();
        entry.encoded |= missing;
        self.encoded.insert_all(block, missing);
        // This client has filled the holes in another's view, and more like it are likely to come.
        if !entry.is_ordered && objects.has_stretch() {
            entry.put_in_order(&mut self.bits);
        }
        plain - entry.oversize
    }
}
