//! The methods of [`Server`] that are about its clients.

use super::server::Server;
use crate::protocol::Protocol;
use crate::server::connected::Stage;
use crate::server::settings::ClientSetting;
use crate::value::layout::Fingerprint;
use crate::{Bandwidth, ClientId, ConnectionStats, DisconnectReason, Error, Profile};

/// Clients.
impl<P: Protocol> Server<P> {
    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.core.clients.joined_inputs().map(|(client, _)| client)
    }

    /// The [fingerprint](Protocol::fingerprint) that a client gave for its build. It differs from the server's only with
    /// [`compatible_clients`](crate::ServerConfig::compatible_clients).
    pub fn fingerprint_of(&self, client: ClientId) -> Option<Fingerprint> {
        self.core.clients.fingerprint(client)
    }

    /// Lets in a client that [asked to join](crate::ServerEvent::JoinRequested), if there is still room.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        if self.core.clients.has_just_left(client) { Ok(()) } else { self.parts.accept(&mut self.core, client) }
    }

    /// Turns away a client that [asked to join](crate::ServerEvent::JoinRequested). The client is sent the first 250
    /// bytes of `reason`.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        if self.core.clients.stage(client).is_some_and(|stage| stage != Stage::Screening) {
            return Err(Error::NoSuchClient(client));
        }
        self.disconnect(client, DisconnectReason::Refused(reason.into()))
    }

    /// Disconnects a client and frees its place at once. If the link still works, the client is sent the first 250
    /// bytes of `reason`.
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        self.disconnect(client, DisconnectReason::Kicked(reason.into()))
    }

    fn disconnect(&mut self, client: ClientId, reason: DisconnectReason) -> Result<(), Error> {
        if !self.core.clients.is_id_in_use(client) {
            return Err(Error::NoSuchClient(client));
        }
        self.parts.disconnect(&mut self.core, client, reason);
        Ok(())
    }

    /// Changes how much one client may be sent.
    pub fn set_bandwidth(&mut self, client: ClientId, bandwidth: Bandwidth) -> Result<(), Error> {
        self.core.configure_client(client, ClientSetting::Bandwidth(bandwidth))
    }

    /// Holds back all of a client's state, for example while it loads a map, or releases it. On release the client is
    /// sent the current state, and none of the changes in between.
    ///
    /// Global calls still reach a held client. For other calls, only the client's own objects count as being in view.
    pub fn set_held(&mut self, client: ClientId, held: bool) -> Result<(), Error> {
        self.core.configure_client(client, ClientSetting::Held(held))
    }

    /// How a client's connection is doing. For the client of an edge this is `None`: ask the edge's server.
    pub fn stats(&self, client: ClientId) -> Option<ConnectionStats> {
        let client = self.core.clients.get(client)?;
        let queued_objects = client.state.unsent_count(self.core.schedule.source(&self.core.store));
        Some(ConnectionStats { queued_objects, ..client.connection.stats() })
    }

    /// Starts to count what the bits of all clients' packets are spent on. Until [`stop_profile`](Self::stop_profile),
    /// each object is encoded once more for each client, which is slow.
    pub fn start_profile(&mut self) {
        for worker in self.parts.pool.workers_mut() {
            worker.buffer.profile.get_or_insert_default();
        }
    }

    /// Stops the counting, and returns what was counted.
    pub fn stop_profile(&mut self) -> Profile {
        let workers = self.parts.pool.workers_mut().iter_mut();
        let counters: Vec<_> = workers.filter_map(|worker| worker.buffer.profile.take()).collect();
        Profile::of(counters.iter().map(|counters| &**counters), &self.core.store.tables)
    }
}
