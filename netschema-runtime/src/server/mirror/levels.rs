//! Tells the origin at which levels an edge's clients see objects, which [`rewind`](crate::Server::rewind) needs.
//!
//! Only a call or an input has a view time, so nothing is reported for a client that only watches.

use rustc_hash::FxHashMap;

use super::record::Note;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::replicate::state::StateSender;
use crate::server::Core;
use crate::{ClientId, Level, Tick};

/// Inputs come in every tick, and a client's objects are by default ranked this often.
const INPUT_REPORT_TICKS: u64 = 8;

/// A block's objects in the midground, and those in the background.
pub(super) type Distant = (Mask, Mask);

/// The objects that one client sees outside the foreground.
#[derive(Debug, Default)]
pub(in crate::server) struct GuestLevels(FxHashMap<Block, Distant>);

impl GuestLevels {
    fn of(sender: &StateSender, blocks: impl Iterator<Item = Block>) -> Self {
        let mut levels = Self::default();
        for block in blocks {
            levels.set(block, (sender.at_level(block, Level::Midground), sender.at_level(block, Level::Background)));
        }
        levels
    }

    pub(super) fn set(&mut self, block: Block, distant: Distant) {
        if !(distant.0 | distant.1).is_empty() {
            self.0.insert(block, distant);
        } else if !self.0.is_empty() {
            self.0.remove(&block);
        }
    }

    /// What must be [set](Self::set) in `old` to make it equal to this.
    fn changes_since(&self, old: &Self) -> Vec<(Block, Distant)> {
        let gone = old.0.keys().filter(|block| !self.0.contains_key(block)).map(|&block| (block, Distant::default()));
        let changed = self.0.iter().filter(|&(block, distant)| old.0.get(block) != Some(distant));
        changed.map(|(&block, &distant)| (block, distant)).chain(gone).collect()
    }

    pub(in crate::server) fn level_of(&self, slot: Slot) -> Level {
        match self.0.get(&slot.block()) {
            Some((midground, _)) if midground.intersects(slot.mask()) => Level::Midground,
            Some((_, background)) if background.intersects(slot.mask()) => Level::Background,
            _ => Level::Foreground,
        }
    }
}

/// What the origin was last told of each client, and when.
#[derive(Debug, Default)]
pub(super) struct LevelReports(FxHashMap<ClientId, (Tick, GuestLevels)>);

impl Core {
    /// The notes that must come before `notes`, so that the origin can rewind for the calls and inputs among them.
    pub(super) fn report_levels(&mut self, notes: &[Note]) -> Vec<Note> {
        let (Self { front: Some(front), roster, store, schedule, .. }, mut reports) = (self, Vec::new()) else {
            return Vec::new();
        };
        let [foreground, others @ ..] = schedule.level_periods();
        if others == [foreground; 2] {
            return reports;
        }
        for note in notes {
            let (client, interval) = match *note {
                Note::Call(client, _) => (client, 1),
                Note::Inputs { client, .. } => (client, INPUT_REPORT_TICKS),
                Note::Gone(client, _) => {
                    front.levels.0.remove(&client);
                    continue;
                }
                _ => continue,
            };
            let Some(remote) = roster.get(client) else { continue };
            let (reported_at, reported) = front.levels.0.entry(client).or_default();
            if store.tick().since(*reported_at) >= interval {
                let levels = GuestLevels::of(&remote.state, store.blocks());
                let changes = levels.changes_since(reported);
                (*reported_at, *reported) = (store.tick(), levels);
                reports.extend((!changes.is_empty()).then_some(Note::Levels(client, changes)));
            }
        }
        reports
    }

    /// The levels of an edge's client, as of its latest call or input.
    pub(in crate::server) fn guest_levels(&self, client: ClientId) -> Option<&GuestLevels> {
        self.guest(client).map(|guest| &guest.levels)
    }
}
