//! The codes of one tick, each encoded once for all the peers that need it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::code::{Projector, Subject, write_code};
use super::run::Terms;
use super::splice::Runs;
use crate::Tick;
use crate::mask::{Block, Marks, Mask};
use crate::store::Store;
use crate::wire::BitWriter;

/// A longer code fits no packet, and is not kept.
const MAX_CODE_BITS: usize = 8 << 14;

/// The cache starts afresh at this size, which keeps its positions within 32 bits.
const MAX_CACHE_BITS: usize = 1 << 30;

/// Where a code lies in [`Codes::bits`].
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    end: u32,
}

/// The codes of one block on one set of [`Terms`].
#[derive(Debug)]
pub(super) struct BlockCodes {
    encoded: Mask,
    /// Those that directly follow the code of the place before.
    joined: Mask,
    /// Those too long to keep.
    pub oversize: Mask,
    longest_bits: usize,
    /// The token ids that each place's code uses.
    pub tokens: Vec<(usize, u32)>,
    spans: [Span; Block::SLOTS],
}

impl BlockCodes {
    const EMPTY: Self = Self {
        encoded: Mask::NONE,
        joined: Mask::NONE,
        oversize: Mask::NONE,
        longest_bits: 0,
        tokens: Vec::new(),
        spans: [Span { start: 0, end: 0 }; Block::SLOTS],
    };

    #[inline]
    pub(super) fn bits_of(&self, place: usize) -> usize {
        self.span(place).len()
    }

    #[inline]
    pub(super) fn span(&self, place: usize) -> Range<usize> {
        self.spans[place].start as usize..self.spans[place].end as usize
    }

    #[inline]
    pub(super) fn longest_bits(&self) -> usize {
        self.longest_bits
    }

    /// Whether every code can be copied into any peer's packet that has room for `longest_bits`.
    #[inline]
    pub(super) fn is_plain(&self, longest_bits: usize) -> bool {
        self.longest_bits <= longest_bits && self.oversize.is_empty() && self.tokens.is_empty()
    }

    /// How many of the `most` codes from place `first` on fit in `room` bits.
    #[inline]
    pub(super) fn fitting(&self, first: usize, most: usize, mut room: usize) -> usize {
        if self.lie_together(first, most)
            && (self.spans[first + most - 1].end - self.spans[first].start) as usize <= room
        {
            return most;
        }
        let fits = |&place: &usize| room.checked_sub(self.bits_of(place)).map(|left| room = left).is_some();
        (first..first + most).take_while(fits).count()
    }

    #[inline]
    pub(super) fn copy(&self, out: &mut BitWriter, bits: &BitWriter, first: usize, count: usize) {
        let spans = &self.spans[first..first + count];
        if self.lie_together(first, count) {
            out.append(bits, spans[0].start as usize..spans[count - 1].end as usize);
        } else {
            spans.iter().for_each(|span| out.append(bits, span.start as usize..span.end as usize));
        }
    }

    #[inline]
    fn lie_together(&self, first: usize, count: usize) -> bool {
        (Mask::stretch(first, count) - Mask::at(first) - self.joined).is_empty()
    }
}

/// [`Terms`], as a number that holds for one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TermsId(u32);

#[derive(Debug, Default)]
pub(super) struct Codes {
    bits: BitWriter,
    pub projector: Projector,
    /// The objects that were encoded, for whomever.
    pub sent: Marks,
    terms: FxHashMap<Terms, TermsId>,
    places: FxHashMap<(TermsId, Block), u32>,
    /// The first `places.len()` are in use.
    blocks: Vec<BlockCodes>,
}

impl Codes {
    pub(super) fn intern(&mut self, terms: Terms) -> TermsId {
        let next = TermsId(self.terms.len() as u32);
        *self.terms.entry(terms).or_insert(next)
    }

    /// The codes of `wanted`, of which those that no peer has needed yet are encoded now.
    #[inline]
    pub(super) fn get(
        &mut self,
        (id, terms): (TermsId, Terms),
        block: Block,
        wanted: Mask,
        store: &Store,
    ) -> (&BlockCodes, &BitWriter) {
        if self.bits.len() > MAX_CACHE_BITS {
            self.bits.clear();
            self.places.clear();
        }
        let next = self.places.len() as u32;
        let place = *self.places.entry((id, block)).or_insert(next) as usize;
        if place == next as usize {
            self.reset(place);
        }
        if !(wanted - self.blocks[place].encoded).is_empty() {
            self.encode(place, terms, block, wanted, store);
        }
        (&self.blocks[place], &self.bits)
    }

    fn reset(&mut self, place: usize) {
        let Some(codes) = self.blocks.get_mut(place) else { return self.blocks.push(BlockCodes::EMPTY) };
        (codes.encoded, codes.joined, codes.oversize, codes.longest_bits) = (Mask::NONE, Mask::NONE, Mask::NONE, 0);
        codes.tokens.clear();
    }

    fn encode(&mut self, place: usize, terms: Terms, block: Block, wanted: Mask, store: &Store) {
        let codes = &mut self.blocks[place];
        let missing = wanted - codes.encoded;
        for place in missing.places() {
            let Some(object) = store.at(block.slot(place)) else { continue };
            let (start, subject) = (self.bits.len(), Subject { object, history: object, terms, tick: store.tick() });
            let mut token_id = |text: &[u32]| store.tokens.id_of(text).inspect(|&id| codes.tokens.push((place, id)));
            write_code(&mut self.bits, &subject, &store.tables, &mut self.projector, &mut token_id, &mut |_, _| {});
            if self.bits.len() - start > MAX_CODE_BITS {
                self.bits.truncate(start);
                codes.oversize |= Mask::at(place);
            }
            codes.spans[place] = Span { start: start as u32, end: self.bits.len() as u32 };
            codes.longest_bits = codes.longest_bits.max(self.bits.len() - start);
        }
        codes.joined |= missing & Mask(missing.0 << 1);
        codes.encoded |= missing;
        self.sent.insert_all(block, missing);
    }
}

/// The oldest tick that any peer's baselines name, in each block.
#[derive(Debug, Default)]
pub(super) struct Horizons {
    oldest: Vec<Tick>,
    noted: Vec<Block>,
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
}

/// What the senders of one store share within a tick.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    pub(super) codes: Codes,
    pub(super) horizons: Horizons,
    pub(super) runs: Runs,
    /// For codes that are not shared.
    pub(super) private: BitWriter,
}

impl Encoder {
    /// Takes over what another thread's encoder has learned in this tick.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        other.codes.sent.iter().for_each(|(block, objects)| self.codes.sent.insert_all(block, objects));
        other.horizons.noted.iter().for_each(|&block| self.horizons.note(block, other.horizons.oldest[block.index()]));
        other.clear();
    }

    /// Starts the store's next tick, once every sender has planned and written, and forgets this one.
    pub(crate) fn finish_tick(&mut self, store: &mut Store) {
        let horizon =
            |block: Block| self.horizons.oldest.get(block.index()).copied().filter(|&tick| tick != Horizons::NONE);
        store.advance(self.codes.sent.iter(), horizon);
        self.clear();
    }

    fn clear(&mut self) {
        self.codes.sent.clear();
        self.codes.bits.clear();
        self.codes.terms.clear();
        self.codes.places.clear();
        for block in self.horizons.noted.drain(..) {
            self.horizons.oldest[block.index()] = Horizons::NONE;
        }
    }
}
