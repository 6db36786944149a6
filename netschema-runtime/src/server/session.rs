//! Connections from their first datagram to their last: the handshake, and every way of ending.

use std::net::SocketAddr;
use std::time::Instant;

use netschema_layout::Manifest;

use super::Core;
use super::event::Event;
use super::remote::{Remote, Route, Stage};
use crate::base::bits::Malformed;
use crate::base::ids::ClientIndex;
use crate::net::connection::handshake::{Message, ServerParameters};
use crate::net::connection::{CloseHandshake, ControlDatagram, WIRE_VERSION};
use crate::world::hierarchy;
use crate::{ClientId, DisconnectReason, Error, ServerConfig};

/// How many connections beyond `max_clients` may be in the handshake, and how many may be waiting for their reason.
const MAX_UNJOINED: usize = 256;

impl Core {
    pub(super) fn on_connected(&mut self, route: Route, address: Option<SocketAddr>, now: Instant) {
        if self.roster.len() >= self.config.max_clients.saturating_add(MAX_UNJOINED) || self.events.is_full() {
            let crowded = self.farewells.len() >= self.roster.len() + MAX_UNJOINED;
            let farewell = CloseHandshake::new(&DisconnectReason::Full);
            self.farewells.insert(route, if crowded { farewell.once() } else { farewell });
        } else if self.roster.by_route(route).is_none() {
            let Some(id) = self.next_client_id() else {
                let farewell = CloseHandshake::new(&DisconnectReason::Edge("it is waiting for the origin".to_owned()));
                self.farewells
                    .insert(route, if self.farewells.len() >= MAX_UNJOINED { farewell.once() } else { farewell });
                return;
            };
            self.roster.insert(Remote::new(
                id,
                route,
                address,
                &self.config,
                &self.schedule.bulletin,
                self.store.tick(),
                now,
            ));
        }
    }

    pub(super) fn on_notice(&mut self, index: ClientIndex, notice: ControlDatagram) -> Result<(), DisconnectReason> {
        match (notice, self.roster.at_mut(index)) {
            (ControlDatagram::Connect { version: WIRE_VERSION }, Some(remote)) if remote.stage == Stage::Connected => {
                remote.stage = Stage::Greeted;
            }
            (ControlDatagram::Connect { version: client }, _) if client != WIRE_VERSION => {
                return Err(DisconnectReason::WireVersion { server: WIRE_VERSION, client });
            }
            (ControlDatagram::Close(reason), _) => {
                // A client is believed only about what it can know.
                let credible = matches!(
                    reason,
                    DisconnectReason::TimedOut | DisconnectReason::ClientNotPolling | DisconnectReason::Violation(_)
                );
                self.end(index, if credible { reason } else { DisconnectReason::Left }, Some(CloseHandshake::reply()));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn on_message(&mut self, index: ClientIndex, bytes: &[u8]) -> Result<(), DisconnectReason> {
        let Some(remote) = self.roster.at_mut(index) else { return Ok(()) };
        match (Message::parse(bytes)?, remote.stage) {
            (Message::Hello { fingerprint, .. }, Stage::Greeted) if fingerprint != self.store.tables.fingerprint => {
                Message::ManifestWanted.post(remote.connection.outbox_mut());
                remote.stage = Stage::Mismatched;
                Ok(())
            }
            (Message::Hello { credentials, .. }, Stage::Greeted) => {
                remote.stage = Stage::Screening;
                if self.admitted >= self.config.max_clients || !self.config.screen_joins {
                    return self.welcome(index);
                }
                let event = Event::JoinRequested {
                    client: remote.id,
                    credentials: credentials.into(),
                    address: remote.address,
                };
                self.events.push_sized(event, credentials.len());
                Ok(())
            }
            (Message::Manifest(theirs), Stage::Mismatched) => {
                let theirs = Manifest::from_bytes(theirs).ok_or(Malformed("an unreadable manifest"))?;
                let difference = self.store.tables.protocol.manifest().first_difference(&theirs);
                let difference = difference.ok_or(Malformed("a manifest that belies its fingerprint"))?;
                Err(DisconnectReason::Mismatch { type_name: difference.type_name, field: difference.field })
            }
            _ => Err(Malformed("a handshake message that is out of turn").into()),
        }
    }

    /// Fails unless another client can be let in.
    pub(super) fn check_room(&self) -> Result<(), DisconnectReason> {
        self.check_validators().map_err(|error| {
            tracing::error!("{error}");
            DisconnectReason::Refused(error.to_string())
        })?;
        if self.admitted < self.config.max_clients { Ok(()) } else { Err(DisconnectReason::Full) }
    }

    fn welcome(&mut self, index: ClientIndex) -> Result<(), DisconnectReason> {
        self.check_room()?;
        if let Some(remote) = self.roster.at_mut(index) {
            let ServerConfig { tick_rate, inputs_only, .. } = self.config;
            let rules = ServerParameters { tick_rate, periods: self.schedule.level_periods(), inputs_only };
            let welcome = Message::Welcome { client: remote.id, epoch: remote.epoch, parameters: rules };
            remote.stage = Stage::Welcomed(welcome.post(remote.connection.outbox_mut()));
            self.admitted += 1;
        }
        Ok(())
    }

    pub(super) fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        if self.is_screening_guest(client) {
            self.welcome_guest(client);
            return Ok(());
        }
        let index = self.roster.index_at(client, Stage::Screening)?;
        if let Err(reason) = self.welcome(index) {
            self.disconnect(index, reason);
        }
        Ok(())
    }

    /// Completes the join of a client whose welcome has arrived. An edge waits for its origin to say so.
    #[inline]
    pub(super) fn check_welcome(&mut self, index: ClientIndex) {
        let Some(remote) = self.roster.at_mut(index) else { return };
        if matches!(remote.stage, Stage::Welcomed(message) if remote.connection.outbox().is_delivered(message))
            && self.front.is_none()
        {
            self.join(index);
        }
    }

    pub(super) fn join(&mut self, index: ClientIndex) {
        if let Some(remote) = self.roster.at_mut(index) {
            remote.stage = Stage::Joined;
            self.interest.add_client(index, remote.id);
            self.events.push(Event::Joined { client: remote.id });
            self.add_caller(index);
        }
    }

    pub(super) fn poll_event(&mut self) -> Option<Event> {
        let mut event = self.router.arrivals.next_event(&mut self.events, &self.store.tables)?;
        let (client, objects) = match &mut event {
            Event::Left { client, objects, .. } => (*client, objects),
            Event::JoinFailed { client, .. } => (*client, &mut Vec::new()),
            _ => return Some(event),
        };
        self.unannounced.remove(&client);
        self.orphans.announce(client, objects);
        Some(event)
    }

    /// Runs an operation on a client, unless that is gone and the game cannot know it yet.
    pub(super) fn for_client(
        &mut self,
        client: ClientId,
        operation: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.unannounced.contains(&client) { Ok(()) } else { operation(self) }
    }

    /// Ends a connection from this side, and tells the client why.
    pub(super) fn disconnect(&mut self, index: ClientIndex, reason: DisconnectReason) {
        let farewell = CloseHandshake::new(&reason);
        self.end(index, reason, Some(farewell));
    }

    /// Frees everything that belongs to a connection, and tells the game.
    pub(super) fn end(&mut self, index: ClientIndex, reason: DisconnectReason, farewell: Option<CloseHandshake>) {
        let Some(Remote { id: client, route, stage, .. }) = self.roster.remove(index) else { return };
        self.farewells.extend(farewell.map(|farewell| (route, farewell)));
        self.unannounced.insert(client);
        self.admitted -= usize::from(matches!(stage, Stage::Welcomed(_) | Stage::Joined));
        if stage == Stage::Joined {
            self.remove_caller(client);
            // On an edge the objects keep their owner until the origin says otherwise.
            let objects =
                if self.front.is_some() { Vec::new() } else { hierarchy::release_objects(&mut self.store, client) };
            self.interest.remove_client(index);
            let bytes = size_of_val(&*objects);
            self.events.push_sized(Event::Left { client, reason, objects }, bytes);
        } else {
            self.events.push(Event::JoinFailed { client, reason });
        }
    }
}
