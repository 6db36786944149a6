//! The part of a client's core that makes recordings and plays them.

use std::sync::Arc;

use web_time::Instant;

use super::{Core, Stage};
use crate::client::playback::Playback;
use crate::client::recorders::{Mark, Recorders};
use crate::client::replay::{Output, Replay};
use crate::protocol::tables::Tables;
use crate::replicate::state::Replica;

impl Core {
    pub(in crate::client) fn start_replay(&mut self, reader: crate::recording::Reader) {
        match self.build.adopt_recorded(reader.runtime_tables()) {
            Ok(tables) if self.end_reason.is_none() => {
                self.replica = Replica::new(tables, self.config.max_objects, self.config.max_state_bytes);
                self.playback = Playback::wanted();
                self.stage = Stage::Replaying(Box::new(Replay::new(reader, self.config.render_margin)));
            }
            Ok(_) => {}
            Err(reason) => self.end(reason, None),
        }
    }

    pub(in crate::client) fn replay(&self) -> Option<&Replay> {
        if let Stage::Replaying(replay) = &self.stage { Some(replay) } else { None }
    }

    pub(in crate::client) fn replay_mut(&mut self) -> Option<&mut Replay> {
        if let Stage::Replaying(replay) = &mut self.stage { Some(replay) } else { None }
    }

    pub(super) fn advance_replay(&mut self, now: Instant) {
        let Self { stage: Stage::Replaying(replay), replica, playback, events, .. } = self else { return };
        let result = replay.advance(now, Output { replica, playback, events });
        self.tick = replay.tick();
        self.build.check_changes(&self.replica, &mut |event| self.events.push(event));
        if let Err(reason) = result {
            self.end(reason, None);
        }
    }

    pub(in crate::client) fn recorders_mut(&mut self) -> (&mut Recorders, &Arc<Tables>) {
        (&mut self.recorders, &self.replica.tables)
    }

    pub(super) fn record_since(&mut self, mark: Mark, packet_bytes: usize) {
        if let Stage::Open(session) = &self.stage {
            self.recorders.record((session, self.tick), (&self.replica, &self.events), mark, packet_bytes);
        }
    }
}
