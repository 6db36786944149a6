//! The part of a server's API that is about its clients.

use std::time::Duration;

use super::Server;
use super::remote::Stage;
use crate::protocol::Protocol;
use crate::{Bandwidth, ClientId, DisconnectReason, Error};

/// Clients.
impl<P: Protocol> Server<P> {
    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.core.roster.joined().map(|remote| remote.id)
    }

    /// Lets in a client that [asked to join](crate::ServerEvent::JoinRequested), if there is still room.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.core.accept(client)
    }

    /// Turns away a client that [asked to join](crate::ServerEvent::JoinRequested). It learns 250 bytes of `reason`.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let seat = self.core.roster.seat_at(client, Stage::Screening)?;
        self.core.disconnect(seat, DisconnectReason::Refused(reason.into()));
        Ok(())
    }

    /// Disconnects a client and frees its place at once. It learns 250 bytes of `reason`, if the link still works.
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let seat = self.core.roster.seat_of(client)?;
        self.core.disconnect(seat, DisconnectReason::Kicked(reason.into()));
        Ok(())
    }

    /// Changes how much one client may be sent.
    pub fn set_bandwidth(&mut self, client: ClientId, bandwidth: Bandwidth) -> Result<(), Error> {
        let remote = self.core.roster.seat_of(client).map(|seat| self.core.roster.at_mut(seat))?;
        remote.ok_or(Error::NoSuchClient(client))?.connection.set_bandwidth(bandwidth);
        Ok(())
    }

    /// Holds back all of a client's state, say while it loads a map, or lets it go on. It then gets only the outcome.
    ///
    /// Global calls still flow. For other calls, a held client has only its own objects in view.
    pub fn set_held(&mut self, client: ClientId, held: bool) -> Result<(), Error> {
        let remote = self.core.roster.seat_of(client).map(|seat| self.core.roster.at_mut(seat))?;
        remote.ok_or(Error::NoSuchClient(client))?.is_held = held;
        Ok(())
    }

    /// The smoothed time from sending a client a packet to having its acknowledgement.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        Some(self.core.roster.at(self.core.roster.seat_of(client).ok()?)?.connection.round_trip())
    }
}
