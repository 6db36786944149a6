//! Fills packets with runs of shared codes.

use super::codes::{BlockCodes, Codes, Encoder, Finder, Shelf};
use super::copy::{Cursor, Part, copy};
use super::gaps::Gaps;
use super::run::Header;
use super::sender::{Due, StateSender};
use crate::base::ids::Slot;
use crate::base::mask::Mask;
use crate::net::connection::{Frame, Outbox, PacketBuilder, PacketNumber};
use crate::world::store::Store;

/// A run's codes are fetched at most about so far ahead of their use. Any that then find no room were encoded in vain.
const LOOKAHEAD_PARTS: usize = 128;
const LOOKAHEAD_BITS: usize = 1 << 18;

/// Where a sender writes.
pub(crate) struct Output<'a, 'f> {
    pub packets: &'a mut PacketBuilder<'f>,
    pub outbox: &'a mut Outbox,
    pub encoder: &'a mut Encoder,
}

/// The shared codes, and memory for copying them.
#[derive(Debug, Default)]
pub(super) struct Press {
    pub codes: Codes,
    /// Objects that need a packet or a reliable message arranged for them.
    pub apart: Vec<Slot>,
    /// The objects in hand.
    parts: Vec<Part>,
}

impl StateSender {
    /// Writes objects under one header, and tells `sent` which went into each packet. Those that cannot be copied are set
    /// apart. Returns whether there was room for the rest.
    #[inline]
    pub(super) fn write_run(
        &mut self,
        header: Header,
        mut due: &[Due],
        store: &Store,
        press: &mut Press,
        packets: &mut PacketBuilder<'_>,
        mut sent: impl FnMut(&mut Self, PacketNumber, &[Part]),
    ) -> bool {
        let mut open: Option<Gaps> = None;
        while !due.is_empty() {
            let longest_bits = packets.max_frame_bits() - Header::MAX_BITS - Gaps::MAX_BITS;
            due = self.fetch(header, due, longest_bits, store, press);
            let (codes, mut parts) = (header.terms.map(|_| &press.codes), press.parts.as_mut_slice());
            while let Some(&Part { objects, shelf, .. }) = parts.first() {
                let is_fresh = open.is_none();
                if is_fresh {
                    let code_bits =
                        codes.zip(objects.first()).map_or(0, |(codes, first)| codes.on(shelf).span(first).len());
                    if !packets.reserve(Header::MAX_BITS + Gaps::MAX_BITS + code_bits) {
                        return false;
                    }
                    header.write(packets.frame(Frame::Run), store.tick());
                }
                let (gaps, end_bits) = (open.get_or_insert_default(), packets.end_bits());
                let Cursor { part: whole, left } = copy(packets.out(), end_bits, gaps, parts, codes, is_fresh);
                let mut begun = whole;
                if let Some(cut) = parts.get_mut(whole) {
                    gaps.write_stop(packets.out());
                    open = None;
                    cut.objects -= left;
                    begun += usize::from(!cut.objects.is_empty());
                }
                if let Some((tally, terms)) = packets.profile().zip(header.terms) {
                    let slots = parts[..begun].iter().flat_map(|part| part.block.slots(part.objects));
                    slots.for_each(|slot| self.itemize(slot, terms, false, store, tally));
                }
                sent(self, packets.number(), &parts[..begun]);
                parts = &mut parts[whole..];
                if let Some(cut) = parts.first_mut() {
                    cut.objects = left;
                }
            }
        }
        if let Some(gaps) = open {
            gaps.write_stop(packets.out());
        }
        true
    }

    /// Takes the first of `due` in hand, with their codes, and returns the rest.
    fn fetch<'a>(
        &self,
        header: Header,
        due: &'a [Due],
        longest_bits: usize,
        store: &Store,
        Press { codes, apart, parts }: &mut Press,
    ) -> &'a [Due] {
        parts.clear();
        let Some(terms) = header.terms else {
            parts.extend(due.iter().map(|&Due { block, objects }| Part { block, objects, shelf: Shelf::NONE }));
            return &[];
        };
        let mut finder = codes.finder(terms);
        if codes.look_up(&mut finder, &due[..due.len().min(LOOKAHEAD_PARTS)], parts) {
            return &due[parts.len()..];
        }
        parts.iter_mut().for_each(|part| part.shelf = codes.find(&mut finder, part.block).shelf);
        encode_lacking(codes, parts, &mut finder, store);
        let rest = &due[parts.len()..];
        parts.retain_mut(|part| {
            let unusual = part.objects - codes.find(&mut finder, part.block).plain;
            if !unusual.is_empty() {
                let unfit = self.unfit(codes.on(part.shelf), unusual, longest_bits, store);
                apart.extend(part.block.slots(unfit));
                part.objects -= unfit;
            }
            !part.objects.is_empty()
        });
        rest
    }

    /// The objects whose codes cannot simply be copied: too long, or with tokens that the peer lacks.
    #[cold]
    fn unfit(&self, codes: &BlockCodes, objects: Mask, longest_bits: usize, store: &Store) -> Mask {
        let unknown = codes.tokens.iter().filter(|&&(_, id)| !self.tokens.knows(id, &store.tokens));
        let unknown = unknown.fold(Mask::NONE, |all, &(place, _)| all | Mask::at(place));
        (objects & (codes.oversize | unknown)) | objects.filter(|place| codes.span(place).len() > longest_bits)
    }
}

/// Encodes what `parts` lack, and drops those that are too far ahead.
fn encode_lacking(codes: &mut Codes, parts: &mut Vec<Part>, finder: &mut Finder, store: &Store) {
    let ages = finder.terms.base.map_or([0; 2], |base| [base.newer, base.older].map(|tick| store.tick().since(tick)));
    // The processor sees for itself that neighbours are coming.
    for &part in parts.iter().filter(|part| !part.objects.has_stretch()) {
        part.block
            .slots(codes.lacking(part))
            .filter_map(|slot| store.at(slot))
            .for_each(|object| object.prefetch(ages));
    }
    let enough_bits = codes.bits().len() + LOOKAHEAD_BITS;
    let last = parts.iter().position(|&part| {
        if !codes.lacking(part).is_empty() {
            codes.encode(part, finder, store);
        }
        codes.bits().len() > enough_bits
    });
    parts.truncate(last.map_or(usize::MAX, |last| last + 1));
}
