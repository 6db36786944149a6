//! Sets of objects as bit masks.

mod block;
mod sets;

pub(crate) use block::{Block, Mask, Slot};
pub(crate) use sets::{BlockSet, Marks, SlotSet, SparseSlots};
