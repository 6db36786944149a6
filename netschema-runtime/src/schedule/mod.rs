//! Decides which of a client's due objects are sent in this tick.

use crate::layout::Level;
use crate::mask::{Block, Mask};
use crate::store::Store;
use crate::stream::state::{Due, Output, Pace, StateSender};

#[derive(Debug, Default)]
pub(crate) struct Scheduler {
    due: Vec<Due>,
}

struct EveryTick;

impl Pace for EveryTick {
    fn turn(&self, _: Block, _: Level) -> Mask {
        Mask::ALL
    }
}

impl Scheduler {
    pub(crate) fn write(&mut self, sender: &mut StateSender, store: &Store, output: &mut Output<'_, '_>) {
        sender.plan(store, &EveryTick, output.encoder, &mut self.due);
        if !self.due.is_empty() {
            sender.write(&self.due, store, output);
        }
    }
}
