//! The slots of a run.

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};

/// The gaps and weights below these are looked up, since a crowd's tick writes a million of them.
const SMALL_GAPS: usize = 512;
const SMALL_WEIGHTS: usize = 3072;

static ORDERS: [u8; SMALL_WEIGHTS] = {
    let (mut table, mut weight) = ([0; SMALL_WEIGHTS], 0);
    while weight < SMALL_WEIGHTS {
        table[weight] = order_of(weight as u32) as u8;
        weight += 1;
    }
    table
};

/// The step to one object, by order and gap, as `bits << 8 | len`.
static STEPS: [[u32; SMALL_GAPS]; 16] = {
    let (mut table, mut index) = ([[0; SMALL_GAPS]; 16], 0);
    while index < (order_of(SMALL_WEIGHTS as u32 - 1) as usize + 1) * SMALL_GAPS {
        let (order, gap) = (index / SMALL_GAPS, index % SMALL_GAPS);
        let Step { bits, len } = Step::new(gap as u32, 1, order as u32);
        table[order][gap] = (bits as u32) << 8 | len;
        index += 1;
    }
    table
};

const fn order_of(weight: u32) -> u32 {
    if weight < 6 { 0 } else { (weight / 6).ilog2() }
}

/// What is written between two deltas.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub bits: u64,
    pub len: u32,
}

impl Step {
    #[inline]
    const fn new(gap: u32, count: u32, order: u32) -> Self {
        let step = Self::golomb(gap + (gap as u64 >= Gaps::STOP) as u32, order);
        if gap > 0 {
            return step;
        }
        let count = Self::golomb(count - 1, 0);
        Self { bits: step.bits | count.bits << step.len, len: step.len + count.len }
    }

    /// What [`BitWriter::put_golomb`] writes.
    #[inline]
    const fn golomb(value: u32, order: u32) -> Self {
        let shifted = value as u64 + (1 << order);
        let top = shifted.ilog2();
        Self { bits: ((shifted ^ 1 << top) << 1 | 1) << (top - order), len: 2 * top - order + 1 }
    }
}

/// Writes and reads the slots of a run.
///
/// Each step is the number of slots skipped, in an exponential Golomb code whose order follows the recent gaps. Only a gap
/// of zero is followed by a count, so a full block costs a few bits and a sparse view pays for no counts. A block with many
/// holes has a mask instead.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gaps {
    next: u32,
    /// Four times the mean of the recent gaps.
    weight: u32,
}

impl Gaps {
    /// The symbol that ends a run. Gaps from this size on are written one higher.
    const STOP: u64 = 2;

    /// This stands in place of a count, and says that a mask of the rest of the block follows.
    const MASK: u64 = Block::SLOTS as u64;

    /// A step and the end of the run.
    pub(crate) const MAX_BITS: usize = 46 + 13 + 24;

    #[inline]
    fn order(self) -> u32 {
        ORDERS.get(self.weight as usize).map_or_else(|| order_of(self.weight), |&order| order.into())
    }

    #[inline]
    fn advance(&mut self, gap: u32, count: u32) {
        self.next += gap + count;
        self.weight = 3 * self.weight / 4 + gap;
    }

    /// Whether a step to `slot` can take several adjacent objects.
    #[inline]
    pub(crate) fn adjoins(self, slot: Slot) -> bool {
        slot.0 == self.next
    }

    /// The step to one object and the state after that step, if the tables have it.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn small_step_to(mut self, slot: Slot) -> Option<(Step, Self)> {
        let gap = slot.0 - self.next;
        let entry = *STEPS[usize::from(*ORDERS.get(self.weight as usize)?) % STEPS.len()].get(gap as usize)?;
        self.advance(gap, 1);
        Some((Step { bits: u64::from(entry >> 8), len: entry & 0xff }, self))
    }

    /// Steps over `count` objects, which can be more than one only if the first [adjoins](Self::adjoins).
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn step_to(&mut self, first: Slot, count: usize) -> Step {
        if let Some((step, next)) = self.small_step_to(first).filter(|_| count == 1) {
            *self = next;
            return step;
        }
        let gap = first.0 - self.next;
        let step = Step::new(gap, count as u32, self.order());
        self.advance(gap, count as u32);
        step
    }

    #[inline]
    pub(crate) fn write(&mut self, out: &mut BitWriter, first: Slot, count: usize) {
        let Step { bits, len } = self.step_to(first, count);
        out.put(bits, len);
    }

    /// Steps over `objects`, which all follow the last object in its block.
    #[inline]
    pub(crate) fn write_mask(&mut self, out: &mut BitWriter, objects: Mask) {
        let (Step { bits, len }, place) = (Step::new(0, Self::MASK as u32 + 1, self.order()), Slot(self.next).place());
        out.put(bits, len);
        out.put(objects.0 >> place, (Block::SLOTS - place) as u32);
        self.advance(0, (Block::SLOTS - place) as u32);
    }

    #[inline]
    pub(crate) fn write_stop(self, out: &mut BitWriter) {
        out.put_golomb(Self::STOP, self.order());
    }

    /// The next slots, or `None` at the end of the run.
    #[inline]
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
    ) -> Result<Option<impl Iterator<Item = Slot> + use<>>, Malformed> {
        let (gap, more) = match input.get_golomb(self.order())? {
            Self::STOP => return Ok(None),
            0 => (0, input.get_golomb(0)?),
            symbol => (symbol - u64::from(symbol > Self::STOP), 0),
        };
        if more > Self::MASK || gap.saturating_add(u64::from(self.next) + more % Self::MASK) >= Slot::LIMIT.into() {
            return Err(Malformed("an object beyond the last slot"));
        }
        let first = Slot(self.next + gap as u32);
        let count = if more == Self::MASK { Block::SLOTS - first.place() } else { more as usize + 1 };
        let objects = if more == Self::MASK { Mask(input.get(count as u32)?) } else { Mask::stretch(0, count) };
        self.advance(gap as u32, count as u32);
        Ok(Some(objects.places().map(move |offset| Slot(first.0 + offset as u32))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_of_every_size_are_read_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut gaps, mut out, mut slots) = (Gaps::default(), BitWriter::default(), Vec::new());
            let least_shift = rng.u32(..20);
            while let first @ ..4_000_000 = gaps.next + (rng.u32(..Slot::LIMIT) >> rng.u32(least_shift..26))
                && slots.len() < 500
            {
                let count = if gaps.adjoins(Slot(first)) { 1 + (rng.u32(..64) >> rng.u32(..8)) } else { 1 };
                gaps.write(&mut out, Slot(first), count as usize);
                slots.extend((first..first + count).map(Slot));
                let next = Slot(gaps.next);
                if next.place() > 0 && rng.u8(..8) == 0 {
                    let objects = Mask(rng.u64(..) << next.place());
                    gaps.write_mask(&mut out, objects);
                    slots.extend(next.block().slots(objects));
                }
            }
            gaps.write_stop(&mut out);
            let mut bytes = Vec::new();
            out.write_to(&mut bytes);
            let (mut input, mut gaps) = (BitReader::new(&bytes), Gaps::default());
            assert!(std::iter::from_fn(|| gaps.read(&mut input).unwrap()).flatten().eq(slots));
            assert!(input.remaining() < 8);
        }
    }
}
