//! The codes of one tick, each encoded once for all the peers that need it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::code::{Projector, Subject, write_code};
use super::copy::Part;
use super::run::Terms;
use super::runs::Runs;
use super::sender::Due;
use super::splice::Press;
use crate::Tick;
use crate::base::bits::BitWriter;
use crate::base::mask::{Block, Marks, Mask};
use crate::world::store::Store;

/// A longer code fits no packet, and is not kept.
const MAX_CODE_BITS: usize = 8 << 14;

/// A code up to this long fits any peer's packet.
const PLAIN_CODE_BITS: usize = 1024;

/// The cache starts afresh at this size, which keeps its positions within 32 bits.
const MAX_CACHE_BITS: usize = 1 << 30;

/// Where a code lies in [`Codes::bits`].
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    end: u32,
}

/// A code and its length in one word, so that copying it takes one load.
#[derive(Clone, Copy, Debug)]
pub(super) struct Short(u64);

impl Short {
    const LEN_BITS: u32 = 7;

    /// Stands for a code that does not fit, and claims to be longer than a word.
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

/// The codes of one block on one set of [`Terms`].
#[derive(Debug)]
pub(super) struct BlockCodes {
    encoded: Mask,
    /// Whether each of those directly follows the one before it.
    is_ordered: bool,
    /// Those too long to keep.
    pub oversize: Mask,
    /// The token ids that each place's code uses.
    pub tokens: Vec<(usize, u32)>,
    spans: [Span; Block::SLOTS],
    shorts: [Short; Block::SLOTS],
}

impl BlockCodes {
    const EMPTY: Self = Self {
        encoded: Mask::NONE,
        is_ordered: true,
        oversize: Mask::NONE,
        tokens: Vec::new(),
        spans: [Span { start: 0, end: 0 }; Block::SLOTS],
        shorts: [Short::LONG; Block::SLOTS],
    };

    #[inline]
    pub(super) fn span(&self, place: usize) -> Range<usize> {
        self.spans[place].start as usize..self.spans[place].end as usize
    }

    #[inline]
    pub(super) fn short(&self, place: usize) -> Short {
        self.shorts[place]
    }

    /// Whether the codes of `objects` take no more than `room` bits.
    #[inline]
    pub(super) fn fit(&self, objects: Mask, room: usize) -> bool {
        let ends = objects.first().zip(objects.last()).filter(|_| self.is_ordered);
        ends.is_some_and(|(first, last)| self.stretch(first, last + 1 - first).len() <= room)
            || objects.places().map(|place| self.span(place).len()).sum::<usize>() <= room
    }

    /// The codes of `count` neighbours from `first` on, which must lie together.
    #[inline]
    fn stretch(&self, first: usize, count: usize) -> Range<usize> {
        self.spans[first].start as usize..self.spans[first + count - 1].end as usize
    }

    /// How many of the `most` codes from place `first` on fit in `room` bits.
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

    /// Moves all the codes to the end of `bits`, so that neighbours can be copied together.
    fn put_in_order(&mut self, bits: &mut BitWriter) {
        for place in self.encoded.places() {
            let start = bits.len() as u32;
            bits.repeat(self.span(place));
            self.spans[place] = Span { start, end: bits.len() as u32 };
        }
        self.is_ordered = true;
    }
}

/// [`Terms`], as a number that holds for one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct TermsId(u32);

/// Where the [`BlockCodes`] of one block and one set of terms are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shelf(u32);

impl Shelf {
    pub(super) const NONE: Self = Self(u32::MAX);
}

/// All that most peers need to know of a block's codes before they copy them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label {
    /// The codes that can be copied into any peer's packet as they are.
    pub plain: Mask,
    pub shelf: Shelf,
}

/// How many adjacent blocks share an entry of [`Codes::aisles`], so that a run looks few up.
const AISLE_BLOCKS: u32 = 64;

/// Finds the codes of ascending blocks on one set of terms.
pub(super) struct Finder {
    pub terms: Terms,
    id: TermsId,
    /// The number of the last block's aisle, and its place in [`Codes::shelves`].
    aisle: Option<(u32, usize)>,
}

#[derive(Debug, Default)]
pub(super) struct Codes {
    bits: BitWriter,
    pub projector: Projector,
    /// The objects that were encoded, for whomever.
    pub sent: Marks,
    terms: FxHashMap<Terms, TermsId>,
    aisles: FxHashMap<(TermsId, u32), usize>,
    shelves: Vec<[Label; AISLE_BLOCKS as usize]>,
    /// The first `stocked` are in use.
    blocks: Vec<BlockCodes>,
    stocked: u32,
}

impl Codes {
    /// Starts on a run. The [shelves](Shelf) of earlier ones may be given to others.
    pub(super) fn finder(&mut self, terms: Terms) -> Finder {
        if self.bits.len() > MAX_CACHE_BITS {
            self.forget();
        }
        let next = TermsId(self.terms.len() as u32);
        Finder { terms, id: *self.terms.entry(terms).or_insert(next), aisle: None }
    }

    fn forget(&mut self) {
        self.bits.clear();
        self.terms.clear();
        self.aisles.clear();
        self.shelves.clear();
        self.stocked = 0;
    }

    /// Adds a part for each of `due`, and says whether all are plain. If not, some may be without a shelf.
    #[inline]
    pub(super) fn look_up(&mut self, finder: &mut Finder, mut due: &[Due], parts: &mut Vec<Part>) -> bool {
        let mut unusual = Mask::NONE;
        while let Some(number) = due.first().map(|due| due.block.0 / AISLE_BLOCKS) {
            let near;
            (near, due) = due.split_at(due.partition_point(|due| due.block.0 / AISLE_BLOCKS == number));
            let aisle = self.enter_aisle(finder, number);
            let labels = &self.shelves[aisle];
            let label = |block: Block| labels[(block.0 % AISLE_BLOCKS) as usize];
            parts.extend(near.iter().map(|&Due { block, objects }| Part { block, objects, shelf: label(block).shelf }));
            unusual |= near.iter().fold(Mask::NONE, |all, due| all | (due.objects - label(due.block).plain));
        }
        unusual.is_empty()
    }

    /// Finds the shelf of a block, whatever is on it.
    #[inline]
    pub(super) fn find(&mut self, finder: &mut Finder, block: Block) -> Label {
        let label = *self.label(finder, block);
        if label.shelf != Shelf::NONE {
            return label;
        }
        let label = Label { shelf: self.empty_shelf(), ..label };
        *self.label(finder, block) = label;
        label
    }

    #[inline]
    fn label(&mut self, finder: &mut Finder, block: Block) -> &mut Label {
        let aisle = match finder.aisle {
            Some((number, aisle)) if number == block.0 / AISLE_BLOCKS => aisle,
            _ => self.enter_aisle(finder, block.0 / AISLE_BLOCKS),
        };
        &mut self.shelves[aisle][(block.0 % AISLE_BLOCKS) as usize]
    }

    /// The objects of `part` that no peer has needed yet.
    #[inline]
    pub(super) fn lacking(&self, part: Part) -> Mask {
        part.objects - self.on(part.shelf).encoded
    }

    fn enter_aisle(&mut self, finder: &mut Finder, number: u32) -> usize {
        let aisle = *self.aisles.entry((finder.id, number)).or_insert_with(|| {
            self.shelves.push([Label { plain: Mask::NONE, shelf: Shelf::NONE }; _]);
            self.shelves.len() - 1
        });
        finder.aisle = Some((number, aisle));
        aisle
    }

    #[inline]
    pub(super) fn on(&self, shelf: Shelf) -> &BlockCodes {
        &self.blocks[shelf.0 as usize]
    }

    #[inline]
    pub(super) fn bits(&self) -> &BitWriter {
        &self.bits
    }

    #[inline(never)]
    fn empty_shelf(&mut self) -> Shelf {
        match self.blocks.get_mut(self.stocked as usize) {
            Some(codes) => {
                (codes.encoded, codes.oversize) = (Mask::NONE, Mask::NONE);
                codes.tokens.clear();
            }
            None => self.blocks.push(BlockCodes::EMPTY),
        }
        self.stocked += 1;
        Shelf(self.stocked - 1)
    }

    /// Encodes what is [lacking](Self::lacking).
    pub(super) fn encode(&mut self, Part { block, objects: wanted, shelf }: Part, finder: &mut Finder, store: &Store) {
        let codes = &mut self.blocks[shelf.0 as usize];
        let (missing, terms, mut plain) = (wanted - codes.encoded, finder.terms, Mask::NONE);
        for place in missing.places() {
            let start = self.bits.len();
            let tokens = codes.tokens.len();
            let mut token_id = |text: &[u32]| store.tokens.id_of(text).inspect(|&id| codes.tokens.push((place, id)));
            if let Some(object) = store.at(block.slot(place)) {
                let subject = Subject { object, history: object, terms, tick: store.tick() };
                write_code(&mut self.bits, &subject, &store.tables, &mut self.projector, &mut token_id, &mut |_, _| {});
            }
            if self.bits.len() - start > MAX_CODE_BITS {
                self.bits.truncate(start);
                codes.oversize |= Mask::at(place);
            }
            codes.spans[place] = Span { start: start as u32, end: self.bits.len() as u32 };
            codes.shorts[place] = Short::new(&self.bits, codes.span(place));
            let is_plain = self.bits.len() - start <= PLAIN_CODE_BITS && codes.tokens.len() == tokens;
            plain |= Mask(u64::from(is_plain) << place);
        }
        codes.is_ordered = codes.encoded.is_empty();
        codes.encoded |= missing;
        self.sent.insert_all(block, missing);
        // This peer has filled the holes in another's view, and more like it are to come.
        if !codes.is_ordered && wanted.has_stretch() {
            codes.put_in_order(&mut self.bits);
        }
        plain -= codes.oversize;
        self.label(finder, block).plain |= plain;
    }
}

/// The oldest tick that any peer's baselines name, in each block.
#[derive(Debug, Default)]
pub(super) struct Horizons {
    oldest: Vec<Tick>,
    noted: Vec<Block>,
    /// What holds for all blocks.
    everywhere: Option<Tick>,
}

impl Horizons {
    const NONE: Tick = Tick(u64::MAX);

    #[inline]
    pub(super) fn note(&mut self, block: Block, tick: Tick) {
        if block.index() >= self.oldest.len() {
            self.oldest.resize(block.index() + 1, Self::NONE);
        }
        let oldest = &mut self.oldest[block.index()];
        if *oldest == Self::NONE {
            self.noted.push(block);
        }
        *oldest = tick.min(*oldest);
    }

    #[inline]
    pub(super) fn note_everywhere(&mut self, tick: Tick) {
        self.everywhere = Some(self.everywhere.map_or(tick, |known| known.min(tick)));
    }

    fn of(&self, block: Block) -> Option<Tick> {
        let own = self.oldest.get(block.index()).copied().filter(|&tick| tick != Self::NONE);
        own.into_iter().chain(self.everywhere).min()
    }
}

/// What the senders of one store share within a tick.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    pub(super) press: Press,
    pub(super) horizons: Horizons,
    pub(super) runs: Runs,
    /// For codes that are not shared.
    pub(super) private: BitWriter,
}

impl Encoder {
    /// Takes over what another thread's encoder has learned in this tick.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        other.press.codes.sent.iter().for_each(|(block, objects)| self.press.codes.sent.insert_all(block, objects));
        other.horizons.noted.iter().for_each(|&block| self.horizons.note(block, other.horizons.oldest[block.index()]));
        other.horizons.everywhere.into_iter().for_each(|tick| self.horizons.note_everywhere(tick));
        other.clear();
    }

    /// Starts the store's next tick, once every sender has planned and written, and forgets this one.
    pub(crate) fn finish_tick(&mut self, store: &mut Store) {
        store.advance(self.press.codes.sent.iter(), |block| self.horizons.of(block));
        self.clear();
    }

    fn clear(&mut self) {
        self.press.codes.sent.clear();
        self.press.codes.forget();
        self.horizons.everywhere = None;
        for block in self.horizons.noted.drain(..) {
            self.horizons.oldest[block.index()] = Horizons::NONE;
        }
    }
}
