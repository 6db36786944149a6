//! The methods of [`Server`] that are about its clients.

use std::any::Any;
use std::net::SocketAddr;

use super::server::Server;
use crate::protocol::Protocol;
use crate::server::client_table::ClientRecord;
use crate::server::settings::ClientSetting;
use crate::value::layout::Fingerprint;
use crate::{Bandwidth, ClientId, ConnectionStats, DisconnectReason, Error, JoinStage, Profile};

/// Clients.
impl<P: Protocol> Server<P> {
    /// The clients that have joined and have not left. That includes those that are [away](Self::is_away).
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.core.clients.joined_inputs().map(|(client, _)| client).chain(self.core.clients.away())
    }

    /// Whether a client has [dropped](crate::ServerEvent::Dropped), and its seat is being kept.
    pub fn is_away(&self, client: ClientId) -> bool {
        self.core.clients.is_away(client)
    }

    /// The address that a client last connected from, if it is on a network. It can be read for as long as the
    /// [client's data](Self::client_data).
    pub fn address_of(&self, client: ClientId) -> Option<SocketAddr> {
        self.core.clients.record(client)?.address
    }

    /// Attaches the game's own data to a client, such as its account, in place of any earlier data.
    pub fn set_client_data(&mut self, client: ClientId, data: impl Any + Send) -> Result<(), Error> {
        self.edit_record(client, |record| record.data = Some(Box::new(data)))
    }

    /// The data that the game has [attached](Self::set_client_data) to a client, if it is a `T`.
    ///
    /// It can be read in every later event of that client, and for a second after the last one has been polled.
    pub fn client_data<T: Any>(&self, client: ClientId) -> Option<&T> {
        self.core.clients.record(client)?.data.as_ref()?.downcast_ref()
    }

    /// Like [`client_data`](Self::client_data), but to change it.
    pub fn client_data_mut<T: Any>(&mut self, client: ClientId) -> Option<&mut T> {
        self.core.clients.record_mut(client)?.data.as_mut()?.downcast_mut()
    }

    fn edit_record(&mut self, client: ClientId, edit: impl FnOnce(&mut ClientRecord)) -> Result<(), Error> {
        let is_known = self.core.clients.is_id_in_use(client);
        self.core.clients.record_mut(client).filter(|_| is_known).map(edit).ok_or(Error::NoSuchClient(client))
    }

    /// The [fingerprint](Protocol::fingerprint) that a client gave for its build. It differs from the server's only with
    /// [`compatible_clients`](crate::ServerConfig::compatible_clients).
    pub fn fingerprint_of(&self, client: ClientId) -> Option<Fingerprint> {
        self.core.clients.fingerprint(client)
    }

    /// Lets in a client that [asked to join](crate::ServerEvent::JoinRequested), if there is still room. It can be given
    /// objects from now on.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        if !self.core.clients.has_just_left(client) {
            self.core.clients.require(client, JoinStage::Requested..=JoinStage::Requested)?;
            self.parts.accept(&mut self.core, client);
        }
        Ok(())
    }

    /// Turns away a client that [asked to join](crate::ServerEvent::JoinRequested). The client is sent the first 250
    /// bytes of `reason`.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        if !self.core.clients.has_just_left(client) {
            self.core.clients.require(client, JoinStage::Requested..=JoinStage::Requested)?;
        }
        self.disconnect(client, DisconnectReason::Refused(reason.into()))
    }

    /// Says whether new clients may ask to join. While they may not, they are told
    /// [`NotAccepting`](DisconnectReason::NotAccepting). A client can still return to its seat.
    pub fn set_accepting(&mut self, is_accepting: bool) {
        self.parts.sessions.set_accepting(is_accepting);
    }

    /// Disconnects a client, or gives up its seat if it is away. Its place is free at once.
    ///
    /// If the link still works, the client gets the reliable calls that were made before, and then the first 250 bytes of
    /// `reason`. The calls are given up after the time to [linger](crate::ServerConfig::linger).
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        self.disconnect(client, DisconnectReason::Kicked(reason.into()))
    }

    /// Disconnects every client as a [kick](Self::kick) would, with [`ShutDown`](DisconnectReason::ShutDown) as the reason, and
    /// refuses all later ones. Go on running ticks until the server [has shut down](Self::has_shut_down).
    pub fn shut_down(&mut self, reason: impl Into<String>) {
        let reason = DisconnectReason::ShutDown(reason.into());
        self.parts.sessions.shut_down(&mut self.core, &mut self.parts.router, &reason);
    }

    /// Whether every client has been told of the [shutdown](Self::shut_down), so that the server can be dropped. That takes
    /// at most four seconds more than the time to [linger](crate::ServerConfig::linger).
    pub fn has_shut_down(&self) -> bool {
        self.parts.sessions.has_shut_down(&self.core)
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
    /// The client is told [`Held`](crate::ClientEvent::Held), and after the release, [`Synced`](crate::ClientEvent::Synced).
    /// Meanwhile it may be silent for the [`load_timeout`](crate::ServerConfig::load_timeout).
    ///
    /// Global calls and replies still reach a held client. For other calls, only the client's own objects count as being in
    /// view. A reliable call brings the state of its target with it.
    pub fn set_held(&mut self, client: ClientId, held: bool) -> Result<(), Error> {
        self.core.configure_client(client, ClientSetting::Held(held))
    }

    /// Has a client see what `player` sees, in place of what its own rules show it. `None` ends that, and so does the player's
    /// leaving.
    ///
    /// The spectator gets the player's viewpoints, rooms and audiences, and the fields that are only for the player's eyes. It
    /// still sees its own objects, and it is not sent the calls that are addressed to the player or to the player's groups.
    pub fn set_spectating(&mut self, client: ClientId, player: Option<ClientId>) -> Result<(), Error> {
        let clients = &self.core.clients;
        let player = player.filter(|&player| player != client && !clients.has_just_left(player));
        player.map_or(Ok(()), |player| clients.require(player, JoinStage::Accepted..=JoinStage::Joined))?;
        if clients.is_id_in_use(client) && clients.record(client).is_some_and(|record| record.spectating == player) {
            return Ok(());
        }
        self.core.configure_client(client, ClientSetting::Spectating(player))
    }

    /// Says whether a client may only watch. The server then refuses its calls and its writes, and gives the game none of its
    /// inputs. It may still reply to requests.
    pub fn set_read_only(&mut self, client: ClientId, is_read_only: bool) -> Result<(), Error> {
        self.edit_record(client, |record| record.is_read_only = is_read_only)
    }

    /// How a client's connection is doing. For the client of an edge this is `None`: ask the edge's server.
    pub fn stats(&self, client: ClientId) -> Option<ConnectionStats> {
        Some(self.core.clients.get(client)?.stats(self.core.schedule.source(&self.core.store)))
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
