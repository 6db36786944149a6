//! Tells a client whether it is held, and how far it has come in receiving its view.
//!
//! A client syncs once on joining, and once more after each hold.

use crate::base::mask::{Block, Mask};
use crate::net::connection::handshake::{Message, SyncStatus};
use crate::net::connection::{MessageId, Outbox};
use crate::replicate::state::StateSender;
use crate::world::store::Store;

#[derive(Debug, Default)]
enum Phase {
    Held {
        is_told: bool,
    },
    #[default]
    Starting,
    Receiving(Receiving),
    /// The client is being told that it is in sync.
    Finishing(MessageId),
    Synced,
}

#[derive(Debug)]
struct Receiving {
    /// Objects that come into view later are not added, or a busy world would never be in sync.
    unsynced: Vec<(Block, Mask)>,
    total: u32,
    /// The last report, and how many objects it said had arrived.
    report: Option<(MessageId, u32)>,
}

#[derive(Debug, Default)]
pub(crate) struct SyncSender {
    /// How many holds there have been.
    round: u32,
    phase: Phase,
}

impl SyncSender {
    #[inline]
    pub(super) fn is_held(&self) -> bool {
        matches!(self.phase, Phase::Held { .. })
    }

    /// Whether the client has been held, and has yet to confirm that it is in sync again.
    #[inline]
    pub(super) fn is_loading(&self) -> bool {
        self.round > 0 && !matches!(self.phase, Phase::Synced)
    }

    /// Whether the client has been told all that there is to tell for now.
    pub(super) fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Finishing(_) | Phase::Synced | Phase::Held { is_told: true })
    }

    pub(super) fn set_held(&mut self, is_held: bool) {
        if is_held != self.is_held() {
            self.round = self.round.saturating_add(is_held.into());
            self.phase = if is_held { Phase::Held { is_told: false } } else { Phase::Starting };
        }
    }

    /// Sends a joined client its news.
    #[inline]
    pub(super) fn advance(&mut self, state: &StateSender, store: &Store, outbox: &mut Outbox) {
        let round = self.round;
        let post = |status, outbox: &mut Outbox| Message::Sync { round, status }.post(outbox);
        if let Phase::Starting = self.phase {
            let unsynced: Vec<_> = store.blocks().map(|block| (block, state.unsynced(block, store))).collect();
            self.phase = Phase::Receiving(Receiving { total: count(&unsynced), unsynced, report: None });
        }
        match &mut self.phase {
            Phase::Held { is_told: is_told @ false } => {
                post(SyncStatus::Held, outbox);
                *is_told = true;
            }
            Phase::Receiving(Receiving { unsynced, total, report }) => {
                unsynced.retain_mut(|(block, objects)| {
                    *objects &= state.unsynced(*block, store);
                    !objects.is_empty()
                });
                let arrived = *total - count(unsynced);
                if unsynced.is_empty() {
                    self.phase = Phase::Finishing(post(SyncStatus::Synced(store.tick()), outbox));
                } else if report.is_none_or(|(last, reported)| reported < arrived && outbox.is_delivered(last)) {
                    *report = Some((post(SyncStatus::Receiving { arrived, total: *total }, outbox), arrived));
                }
            }
            Phase::Finishing(message) if outbox.is_delivered(*message) => self.phase = Phase::Synced,
            _ => {}
        }
    }
}

fn count(objects: &[(Block, Mask)]) -> u32 {
    objects.iter().map(|(_, objects)| objects.len() as u32).sum()
}
