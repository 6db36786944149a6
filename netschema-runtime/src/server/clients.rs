//! The part of a server's API that is about its clients.

use super::Server;
use super::mirror::ClientRule;
use super::remote::Stage;
use crate::protocol::Protocol;
use crate::{Bandwidth, ClientId, ConnectionStats, DisconnectReason, Error, Profile};

/// Clients.
impl<P: Protocol> Server<P> {
    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.core.roster.joined().map(|remote| remote.id).chain(self.core.guests().map(|(client, _)| client))
    }

    /// Lets in a client that [asked to join](crate::ServerEvent::JoinRequested), if there is still room.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.core.for_client(client, |core| core.accept(client))
    }

    /// Turns away a client that [asked to join](crate::ServerEvent::JoinRequested). It learns 250 bytes of `reason`.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let reason = DisconnectReason::Refused(reason.into());
        self.core.for_client(client, |core| {
            if !core.is_screening_guest(client) {
                core.roster.index_at(client, Stage::Screening)?;
            }
            core.dismiss(client, reason)
        })
    }

    /// Disconnects a client and frees its place at once. It learns 250 bytes of `reason`, if the link still works.
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let reason = DisconnectReason::Kicked(reason.into());
        self.core.for_client(client, |core| core.dismiss(client, reason))
    }

    /// Changes how much one client may be sent.
    pub fn set_bandwidth(&mut self, client: ClientId, bandwidth: Bandwidth) -> Result<(), Error> {
        self.core.configure(client, ClientRule::Bandwidth(bandwidth))
    }

    /// Holds back all of a client's state, say while it loads a map, or lets it go on. It then gets only the outcome.
    ///
    /// Global calls still flow. For other calls, a held client has only its own objects in view.
    pub fn set_held(&mut self, client: ClientId, held: bool) -> Result<(), Error> {
        self.core.configure(client, ClientRule::Held(held))
    }

    /// How a client's connection is doing, unless an [edge](crate::mirror::Edge::server) has it.
    pub fn stats(&self, client: ClientId) -> Option<ConnectionStats> {
        let remote = self.core.roster.get(client)?;
        let queued_objects = remote.state.unsent_count(&self.core.schedule.bulletin);
        Some(ConnectionStats { queued_objects, ..remote.connection.stats() })
    }

    /// Starts to count what the bits of all clients' packets are spent on. Until [`stop_profile`](Self::stop_profile),
    /// each object is encoded once more for each client, which is slow.
    pub fn start_profile(&mut self) {
        self.core.pool.workers.iter_mut().for_each(|worker| _ = worker.buffer.profile.get_or_insert_default());
    }

    /// Ends the counting, and returns what was counted.
    pub fn stop_profile(&mut self) -> Profile {
        let tallies: Vec<_> =
            self.core.pool.workers.iter_mut().filter_map(|worker| worker.buffer.profile.take()).collect();
        Profile::of(tallies.iter().map(|tally| &**tally), &self.core.store.tables)
    }
}
