//! A client's connection from before its start to after its end.

use std::time::Instant;

use super::Core;
use super::event::Event;
use super::session::Session;
use super::timing::Timing;
use crate::DisconnectReason;
use crate::net::connection::{CloseHandshake, ControlDatagram};
use crate::net::transport::{PeerId, Transport, TransportEvent};

#[derive(Debug)]
pub(super) enum Stage {
    /// Waiting for the transport, since the first `send`.
    Dialing(Option<Instant>),
    Open(Box<Session>),
    Closing(PeerId, CloseHandshake),
    Closed,
}

impl Stage {
    pub(super) fn timing_mut(&mut self) -> Option<&mut Timing> {
        if let Self::Open(session) = self { session.timing.as_mut() } else { None }
    }
}

impl Core {
    pub(super) fn receive(&mut self, transport: &mut dyn Transport, now: Instant) {
        self.replica.begin_pass();
        if let Stage::Open(session) = &mut self.stage {
            session.reverted.clear();
        }
        transport.receive(now, &mut |event| match (event, &mut self.stage) {
            (TransportEvent::Connected { peer, .. }, Stage::Dialing(_)) => {
                self.stage = Stage::Open(Box::new(Session::new(peer, &self.config, &self.replica.tables, now)));
            }
            (TransportEvent::Connected { peer, .. }, Stage::Closed) => {
                self.stage = Stage::Closing(peer, CloseHandshake::new(&DisconnectReason::Left));
            }
            (TransportEvent::Datagram { bytes, .. }, Stage::Open(session)) => match ControlDatagram::parse(bytes) {
                Some(ControlDatagram::Close(reason)) => self.end(reason, Some(CloseHandshake::reply())),
                Some(_) => {}
                None => match session.on_packet(bytes, &mut self.replica, &mut self.events, now) {
                    Ok(()) => self.tick = session.server_tick().unwrap_or_default(),
                    Err(malformed) => self.disconnect(malformed.into()),
                },
            },
            (TransportEvent::Datagram { bytes, .. }, Stage::Closing(_, farewell)) => farewell.receive(bytes),
            (TransportEvent::Closed { .. }, Stage::Closing(..)) => self.stage = Stage::Closed,
            (TransportEvent::Closed { error, .. }, _) => self.end(DisconnectReason::of_transport(error), None),
            _ => {}
        });
        if let Stage::Open(session) = &mut self.stage
            && let Some(frame) = session.keep_time(&self.config, now)
        {
            self.playback.advance(&mut self.replica, frame, self.tick);
        }
    }

    pub(super) fn send(&mut self, transport: &mut dyn Transport, now: Instant) {
        let timed_out = match &mut self.stage {
            Stage::Dialing(since) => now.saturating_duration_since(*since.get_or_insert(now)) > self.config.timeout,
            Stage::Open(session) => session.connection.has_timed_out(now, session.send_tick, self.config.timeout),
            Stage::Closing(..) | Stage::Closed => false,
        };
        if timed_out {
            self.disconnect(DisconnectReason::TimedOut);
        } else if self.session().is_some()
            && self.events.is_full()
            && self.events.note_held_back(now) > self.config.timeout
        {
            // A game that polls nothing will not see the event either.
            tracing::error!("{}", DisconnectReason::ClientNotPolling);
            self.disconnect(DisconnectReason::ClientNotPolling);
        }
        match &mut self.stage {
            Stage::Open(session) => {
                session.learn_outcomes(now);
                session.sweep_writes(&self.replica);
                session.route_calls(&self.replica.tables);
                session.time_out_requests(self.config.request_timeout, &self.replica.tables, &mut self.events, now);
                session.send(transport, &self.replica.tables, now);
            }
            Stage::Closing(peer, farewell) => {
                if !farewell.send(transport, *peer, now) {
                    self.stage = Stage::Closed;
                }
            }
            Stage::Dialing(_) | Stage::Closed => {}
        }
        transport.flush(now);
    }

    /// Ends the connection from this side, and tells the server why.
    pub(super) fn disconnect(&mut self, reason: DisconnectReason) {
        let farewell = CloseHandshake::new(&reason);
        self.end(reason, Some(farewell));
    }

    fn end(&mut self, reason: DisconnectReason, farewell: Option<CloseHandshake>) {
        if let Stage::Open(session) = &mut self.stage {
            session.abandon_requests(&mut self.events);
        }
        self.stage = match (&self.stage, farewell) {
            (Stage::Closing(..) | Stage::Closed, _) => return,
            (Stage::Open(session), Some(farewell)) => Stage::Closing(session.peer, farewell),
            _ => Stage::Closed,
        };
        self.end_reason = Some(reason.clone());
        self.events.push(Event::Disconnected(reason));
    }
}
