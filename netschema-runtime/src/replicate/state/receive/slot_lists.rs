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

    pub(super) fn keep(&mut self, tick: Tick, slots: Vec<Slot>) -> Result<(), Malformed> {
        if self.recent.back().is_some_and(|&(last, _)| last >= tick) {
            return Err(Malformed("two listed runs in one tick"));
        }
        if self.recent.len() > MAX_LIST_AGE as usize {
            self.spare.extend(self.recent.pop_front().map(|(_, old)| old));
        }
        self.recent.push_back((tick, slots));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::bits::BitWriter;

    fn read(lists: &mut SlotLists, slots: &[u32], reference: Option<u64>) -> Result<Vec<Slot>, Malformed> {
        let (mut gaps, mut out, mut bytes) = (Gaps::default(), BitWriter::default(), Vec::new());
        slots.iter().for_each(|&slot| gaps.write(&mut out, Slot(slot), 1));
        gaps.write_stop(&mut out);
        out.write_to(&mut bytes);
        lists.read(&mut BitReader::new(&bytes), reference.map(Tick))
    }

    #[test]
    fn a_list_adds_and_removes_the_slots_that_it_names() {
        let mut lists = SlotLists::default();
        lists.keep(Tick(5), [3, 9, 200].map(Slot).into()).unwrap();
        assert!(lists.keep(Tick(5), Vec::new()).is_err());
        assert_eq!(read(&mut lists, &[1, 9, 500], Some(5)).unwrap(), [1, 3, 200, 500].map(Slot));
    }

    #[test]
    fn a_reference_that_is_unknown_or_too_old_is_refused() {
        let mut lists = SlotLists::default();
        (1..=200).for_each(|tick| lists.keep(Tick(tick), vec![Slot(1)]).unwrap());
        assert!(read(&mut lists, &[], Some(199 - MAX_LIST_AGE)).is_err());
        assert!(read(&mut lists, &[], Some(200 - MAX_LIST_AGE)).is_ok());
        assert!(read(&mut lists, &[], Some(201)).is_err());
    }
}
