//! Chooses what to send when not all fits: the objects whose weight has added up the most while they waited.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::replicate::state::{Due, Output, Plan, StateSender};
use crate::world::store::Store;

/// The share of the room that a helping is sized for. A helping goes by slot, so it should fit whole.
const HELPING: f32 = 0.8;

#[derive(Debug)]
struct Waiting {
    objects: Mask,
    claims: Box<[f32; Block::SLOTS]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    /// The bits of a positive float, which sort as it does.
    strength: u32,
    slot: Slot,
}

/// Memory for choosing.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    claims: Vec<Claim>,
    helping: Vec<Due>,
}

/// What one client is waiting for.
#[derive(Debug)]
pub(crate) struct PriorityAccumulator {
    waiting: FxHashMap<Block, Waiting>,
    /// Whether something was left over in the last tick.
    is_short: bool,
    /// The strongest claim of the last tick, if it was left over.
    passed_over: Option<Slot>,
    /// A running mean.
    bytes_per_object: f32,
}

impl Default for PriorityAccumulator {
    fn default() -> Self {
        // A join is likely to be short of room, and should start with what is nearest.
        Self { waiting: FxHashMap::default(), is_short: true, passed_over: None, bytes_per_object: 16.0 }
    }
}

impl PriorityAccumulator {
    /// Writes a whole plan if that is likely to fit, and says whether it was.
    #[inline]
    pub(crate) fn write_all(
        &mut self,
        plan: &Plan,
        sender: &mut StateSender,
        store: &Store,
        output: &mut Output<'_, '_>,
    ) -> bool {
        let limit = output.packets.limited_allowance().map(|allowance| (allowance, plan.len()));
        if let Some((allowance, count)) = limit
            && (self.is_short || count as f32 * self.bytes_per_object >= HELPING * allowance as f32)
        {
            return false;
        }
        let before = bytes_of(output);
        sender.write(&plan.due, store, output);
        let landed = sender.write_convoys(&plan.convoys, store, output);
        if let Some((_, count)) = limit {
            let unsent = count_unsent(&plan.due, sender) + landed;
            self.is_short = unsent > 0;
            self.learn(count - unsent, bytes_of(output).wrapping_sub(before));
        }
        true
    }

    /// Writes as much of `due` as fits.
    pub(crate) fn write_weightiest(
        &mut self,
        due: &[Due],
        weigh: impl Fn(Slot) -> f32,
        scratch: &mut Scratch,
        sender: &mut StateSender,
        store: &Store,
        output: &mut Output<'_, '_>,
    ) {
        self.accumulate(due, weigh, sender, &mut scratch.claims);
        let strongest =
            scratch.claims.iter().max_by_key(|claim| (claim.strength, Reverse(claim.slot))).map(|claim| claim.slot);
        let mut claims = &mut scratch.claims[..];
        // One that a helping's order has let down goes alone, so nothing starves.
        let (mut alone, mut least) = (strongest == self.passed_over, 1);
        while !claims.is_empty() && output.packets.has_room() {
            let fitting = (HELPING * output.packets.allowance() as f32 / self.bytes_per_object) as usize;
            let size = if std::mem::take(&mut alone) { 1 } else { fitting.max(least).min(claims.len()) };
            claims.select_nth_unstable_by_key(size - 1, |claim| (Reverse(claim.strength), claim.slot));
            let helping;
            (helping, claims) = claims.split_at_mut(size);
            sort_into_blocks(helping, &mut scratch.helping);
            // Helpings grow, or a long list of objects that cannot go now would take quadratic time.
            least =
                if self.write_helping(&scratch.helping, sender, store, output) < size { 2 * size } else { least + 1 };
        }
        self.is_short = due.iter().any(|due| sender.unsent(due.block).intersects(due.objects));
        self.passed_over = strongest.filter(|slot| sender.unsent(slot.block()).intersects(slot.mask()));
        self.waiting.retain(|&block, waiting| {
            waiting.objects &= sender.unsent(block);
            self.is_short || !waiting.objects.is_empty()
        });
    }

    fn accumulate(&mut self, due: &[Due], weigh: impl Fn(Slot) -> f32, sender: &StateSender, claims: &mut Vec<Claim>) {
        claims.clear();
        for &Due { block, objects } in due {
            let waiting = self
                .waiting
                .entry(block)
                .or_insert_with(|| Waiting { objects: Mask::NONE, claims: Box::new([0.0; Block::SLOTS]) });
            // What was lost gets its place in the line back.
            waiting.objects |= objects & sender.lost(block);
            for slot in block.slots(objects) {
                let claim = &mut waiting.claims[slot.place()];
                *claim = weigh(slot) + if waiting.objects.intersects(slot.mask()) { *claim } else { 0.0 };
                claims.push(Claim { strength: claim.to_bits(), slot });
            }
            waiting.objects |= objects;
        }
    }

    /// Returns how many were sent.
    fn write_helping(
        &mut self,
        due: &[Due],
        sender: &mut StateSender,
        store: &Store,
        output: &mut Output<'_, '_>,
    ) -> usize {
        let before = bytes_of(output);
        sender.write(due, store, output);
        let sent = due.iter().map(|due| due.objects.len()).sum::<usize>() - count_unsent(due, sender);
        self.learn(sent, bytes_of(output).wrapping_sub(before));
        sent
    }

    fn learn(&mut self, objects: usize, bytes: usize) {
        if objects > 0 {
            let (mean, trust) = (bytes as f32 / objects as f32, objects as f32 / (objects as f32 + 8.0));
            self.bytes_per_object += trust * (mean.max(0.25) - self.bytes_per_object);
        }
    }
}

/// A count of the bytes in packets and reliable messages, which wraps.
fn bytes_of(output: &Output<'_, '_>) -> usize {
    output.outbox.posted_bytes().wrapping_add(output.packets.bytes())
}

fn count_unsent(due: &[Due], sender: &StateSender) -> usize {
    due.iter().map(|due| (due.objects & sender.unsent(due.block)).len()).sum()
}

fn sort_into_blocks(claims: &mut [Claim], due: &mut Vec<Due>) {
    claims.sort_unstable_by_key(|claim| claim.slot);
    due.clear();
    due.extend(claims.chunk_by(|a, b| a.slot.block() == b.slot.block()).map(|claims| Due {
        block: claims[0].slot.block(),
        objects: claims.iter().fold(Mask::NONE, |all, claim| all | claim.slot.mask()),
    }));
}
