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
        self.core.for_client(client, |core| core.accept(client))
    }

    /// Turns away a client that [asked to join](crate::ServerEvent::JoinRequested). It learns 250 bytes of `reason`.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let reason = DisconnectReason::Refused(reason.into());
        self.core.for_client(client, |core| {
            core.roster.seat_at(client, Stage::Screening).map(|seat| core.disconnect(seat, reason))
        })
    }

    /// Disconnects a client and frees its place at once. It learns 250 bytes of `reason`, if the link still works.
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let reason = DisconnectReason::Kicked(reason.into());
        self.core.for_client(client, |core| core.roster.seat_of(client).map(|seat| core.disconnect(seat, reason)))
    }

    /// Changes how much one client may be sent.
    pub fn set_bandwidth(&mut self, client: ClientId, bandwidth: Bandwidth) -> Result<(), Error> {
        self.core.for_client(client, |core| {
            core.roster.get_mut(client).map(|remote| remote.connection.set_bandwidth(bandwidth))
        })
    }

    /// Holds back all of a client's state, say while it loads a map, or lets it go on. It then gets only the outcome.
    ///
    /// Global calls still flow. For other calls, a held client has only its own objects in view.
    pub fn set_held(&mut self, client: ClientId, held: bool) -> Result<(), Error> {
        self.core.for_client(client, |core| core.roster.get_mut(client).map(|remote| remote.is_held = held))
    }

    /// The smoothed time from sending a client a packet to having its acknowledgement.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        Some(self.core.roster.get(client)?.connection.round_trip())
    }
}
