//! Follows what the server says about holds, and about how much of the view has arrived.

use crate::net::connection::handshake::SyncStatus;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SyncState {
    /// How many holds there have been on this connection.
    round: u32,
    /// `None` until the server has said anything.
    status: Option<SyncStatus>,
}

impl SyncState {
    /// Takes a message, unless a later one has overtaken it. Returns whether it is the first of a hold, or `None` if it is old.
    pub(super) fn update(&mut self, round: u32, status: SyncStatus) -> Option<bool> {
        let is_new_round = round > self.round;
        let is_later = round == self.round && !self.is_synced() && Some(status) > self.status;
        (is_new_round || is_later).then(|| {
            *self = Self { round, status: Some(status) };
            is_new_round
        })
    }

    pub(crate) fn is_held(self) -> bool {
        self.status == Some(SyncStatus::Held)
    }

    pub(crate) fn is_synced(self) -> bool {
        matches!(self.status, Some(SyncStatus::Synced(_)))
    }

    /// Whether the client has been held, and is not yet in sync again.
    pub(super) fn is_loading(self) -> bool {
        self.round > 0 && !self.is_synced()
    }

    /// From 0 to 1. It reaches 1 only when the client is in sync.
    pub(crate) fn progress(self) -> f32 {
        match self.status {
            None | Some(SyncStatus::Held) => 0.0,
            Some(SyncStatus::Receiving { arrived, total }) => (arrived as f32 / total.max(1) as f32).min(0.99),
            Some(SyncStatus::Synced(_)) => 1.0,
        }
    }
}
