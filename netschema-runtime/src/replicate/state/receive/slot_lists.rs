//! The slots of recent listed runs, to which later runs refer.

use std::collections::VecDeque;

use crate::Tick;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::replicate::state::format::{Gaps, MAX_LIST_AGE};

/// A list is kept only once all its deltas have been read, so the size of a packet bounds its length.
#[derive(Debug, Default)]
pub(super) struct SlotLists {
    /// Oldest first.
    recent: VecDeque<(Tick, Vec<Slot>)>,
    spare: Vec<Vec<Slot>>,
}

impl SlotLists {
    /// Reads the slots of a listed run, in ascending order.
    pub(super) fn read(&mut self, input: &mut BitReader<'_>, reference: Option<Tick>) -> Result<Vec<Slot>, Malformed> {
        let mut slots = self.spare.pop().unwrap_or_default();
        slots.clear();
        let mut known: &[Slot] = &[];
        if let Some(reference) = reference {
            // A sender never goes back to an older reference.
            while let Some((_, old)) = self.recent.pop_front_if(|(tick, _)| *tick < reference) {
                self.spare.push(old);
            }
            let found = self.recent.front().filter(|(tick, _)| *tick == reference);
            known = &found.ok_or(Malformed("a list of slots against one that was never received"))?.1;
        }
        let mut gaps = Gaps::default();
        while let Some(differing) = gaps.read(input)? {
            for slot in differing {
                let before;
                (before, known) = known.split_at(known.partition_point(|&other| other < slot));
                slots.extend_from_slice(before);
                match known.split_first() {
                    Some((&same, after)) if same == slot => known = after,
                    _ => slots.push(slot),
                }
            }
        }
        slots.extend_from_slice(known);
        Ok(slots)
    }

    pub(super) fn keep(&mut self, tick: Tick, slots: Vec<Slot>) {
        if self.recent.len() > MAX_LIST_AGE as usize {
            self.spare.extend(self.recent.pop_front().map(|(_, old)| old));
        }
        self.recent.push_back((tick, slots));
    }
}
