//! Clients' sessions from the first datagram to the last: the handshake, joining, and every way of ending.
//!
//! A client of an edge goes through the same stages. Where a connected client would be sent a message, its edge is sent
//! a command.

use std::net::SocketAddr;
use std::time::Instant;

use netschema_layout::Manifest;
use rustc_hash::FxHashMap;

use super::calls::{self, Router};
use super::connected::{ConnectedClient, Stage};
use super::core::Core;
use super::event::Event;
use super::role::ClientCommand;
use super::transports::{TransportPeer, Transports};
use crate::base::bits::Malformed;
use crate::net::connection::handshake::Message;
use crate::net::connection::{CloseHandshake, ControlDatagram, WIRE_VERSION};
use crate::world::hierarchy;
use crate::{ClientId, DisconnectReason};

/// How many connections beyond `max_clients` may be in the handshake, and how many may be waiting for their reason.
const MAX_UNJOINED: usize = 256;

#[derive(Default)]
pub(crate) struct Sessions {
    /// How many clients are welcomed or joined. This is the number that `max_clients` limits.
    admitted: usize,
    /// The connections that have ended, and whose peers are still being told why.
    closing: FxHashMap<TransportPeer, CloseHandshake>,
}

/// Joining.
impl Sessions {
    pub(super) fn on_connected(
        &mut self,
        core: &mut Core,
        peer: TransportPeer,
        address: Option<SocketAddr>,
        now: Instant,
    ) {
        let Core { clients, config, store, schedule, .. } = core;
        let connections = clients.connection_count();
        if connections >= config.max_clients.saturating_add(MAX_UNJOINED) || core.events.is_full() {
            self.turn_away(peer, &DisconnectReason::Full, connections + MAX_UNJOINED);
        } else if clients.index_of_peer(peer).is_none() {
            let Some(id) = core.role.next_client_id(clients) else {
                let reason = DisconnectReason::Edge("it is waiting for the origin".to_owned());
                return self.turn_away(peer, &reason, MAX_UNJOINED);
            };
            clients.insert(ConnectedClient::new(id, peer, address, config, schedule.rates(), store.tick(), now));
        }
    }

    /// Refuses a connection before it has a session. If `max_closing` peers are already being told their reasons, this
    /// one is told only once, so that a flood of connections takes no lasting memory.
    fn turn_away(&mut self, peer: TransportPeer, reason: &DisconnectReason, max_closing: usize) {
        let close = CloseHandshake::new(reason);
        self.closing.insert(peer, if self.closing.len() >= max_closing { close.once() } else { close });
    }

    pub(super) fn on_control_datagram(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        datagram: ControlDatagram,
    ) -> Result<(), DisconnectReason> {
        match datagram {
            ControlDatagram::Connect { version } if version != WIRE_VERSION => {
                return Err(DisconnectReason::WireVersion { server: WIRE_VERSION, client: version });
            }
            ControlDatagram::Connect { .. } if core.clients.stage(client) == Some(Stage::AwaitingVersion) => {
                core.clients.set_stage(client, Stage::AwaitingHello);
            }
            ControlDatagram::Close(reason) => {
                // A client could claim any reason, such as having been kicked. It is believed only about what it can
                // know.
                let is_credible = matches!(
                    reason,
                    DisconnectReason::TimedOut | DisconnectReason::ClientNotPolling | DisconnectReason::Violation(_)
                );
                let is_credible = is_credible || is_checking_tables(core, client, &reason);
                let reason = if is_credible { reason } else { DisconnectReason::Left };
                self.end(core, router, client, reason, Some(CloseHandshake::reply()));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn on_handshake_message(
        &mut self,
        core: &mut Core,
        router: &Router,
        client: ClientId,
        bytes: &[u8],
    ) -> Result<(), DisconnectReason> {
        let (Some(connected), tables) = (core.clients.get_mut(client), &core.store.tables) else { return Ok(()) };
        match (Message::parse(bytes)?, connected.stage) {
            (Message::Hello { fingerprint, .. }, Stage::AwaitingHello)
                if fingerprint != tables.fingerprint && !core.config.compatible_clients =>
            {
                Message::ManifestWanted.post(connected.connection.outbox_mut());
                connected.stage = Stage::AwaitingManifest;
                Ok(())
            }
            (Message::Hello { fingerprint, credentials, render_margin }, Stage::AwaitingHello) => {
                (connected.fingerprint, connected.render_margin) = (Some(fingerprint), render_margin);
                let address = connected.address;
                self.on_hello(core, router, client, credentials, address)
            }
            (Message::Manifest(theirs), Stage::AwaitingManifest) => {
                let theirs = Manifest::from_bytes(theirs).ok_or(Malformed("an unreadable manifest"))?;
                let difference = tables.protocol.manifest().first_difference(&theirs);
                let difference = difference.ok_or(Malformed("a manifest that does not match its fingerprint"))?;
                Err(DisconnectReason::Mismatch { type_name: difference.type_name, field: difference.field })
            }
            _ => Err(Malformed("a handshake message that is out of order").into()),
        }
    }

    /// Decides on a client whose fingerprint is admitted, or asks the game to.
    pub(super) fn on_hello(
        &mut self,
        core: &mut Core,
        router: &Router,
        client: ClientId,
        credentials: &[u8],
        address: Option<SocketAddr>,
    ) -> Result<(), DisconnectReason> {
        core.clients.set_stage(client, Stage::Screening);
        // The game is not asked about a client for which there is no room: `welcome` refuses it.
        if !core.config.screen_joins || self.admitted >= core.config.max_clients {
            return self.welcome(core, router, client);
        }
        let fingerprint = core.clients.fingerprint(client).unwrap_or(core.store.tables.fingerprint);
        let event = Event::JoinRequested { client, credentials: credentials.into(), address, fingerprint };
        core.events.push_sized(event, credentials.len());
        Ok(())
    }

    /// Admits a client that is being screened, unless the server is full or lacks a validator.
    pub(super) fn welcome(
        &mut self,
        core: &mut Core,
        router: &Router,
        client: ClientId,
    ) -> Result<(), DisconnectReason> {
        debug_assert_eq!(core.clients.stage(client), Some(Stage::Screening));
        router.check_validators(&core.store.tables).map_err(|error| {
            tracing::error!("{error}");
            DisconnectReason::Refused(error.to_string())
        })?;
        if self.admitted >= core.config.max_clients {
            return Err(DisconnectReason::Full);
        }
        self.admitted += 1;
        core.clients.set_stage(client, Stage::Welcomed);
        let parameters = core.parameters();
        match core.clients.get_mut(client) {
            Some(connected) => connected.send_welcome(parameters, &core.store.tables),
            None => core.role.command(client, ClientCommand::Welcome),
        }
        Ok(())
    }

    /// Completes the join of a client that has its welcome.
    pub(crate) fn join(&self, core: &mut Core, client: ClientId) {
        debug_assert_eq!(core.clients.stage(client), Some(Stage::Welcomed));
        core.clients.set_stage(client, Stage::Joined);
        match core.clients.index_of(client).zip(core.clients.get_mut(client)) {
            Some((index, connected)) => {
                core.interest.add_client(index, client);
                calls::start_grace_tracking(connected, &core.store.tables, core.config.tick_rate);
            }
            None => core.role.command(client, ClientCommand::Join),
        }
        core.events.push(Event::Joined { client });
    }
}

/// Leaving.
impl Sessions {
    /// Ends a session from this side, and tells the client why.
    pub(super) fn disconnect(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        reason: DisconnectReason,
    ) {
        let close = CloseHandshake::new(&reason);
        self.end(core, router, client, reason, Some(close));
    }

    /// Ends the session of a peer whose transport has lost the connection, so that nothing more can be sent.
    pub(super) fn on_closed(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        peer: TransportPeer,
        error: Option<String>,
    ) {
        self.closing.remove(&peer);
        if let Some(connected) = core.clients.index_of_peer(peer).and_then(|index| core.clients.at_mut(index)) {
            let client = connected.id;
            self.end(core, router, client, DisconnectReason::of_transport(error), None);
        }
    }

    /// Ends whatever sessions a transport that is being dropped has not reported as closed.
    pub(super) fn on_transport_ended(&mut self, core: &mut Core, router: &mut Router, transport: usize) {
        self.closing.retain(|peer, _| peer.transport != transport);
        let peers = core.clients.iter().map(|client| client.peer).filter(|peer| peer.transport == transport);
        for peer in peers.collect::<Vec<_>>() {
            self.on_closed(core, router, peer, None);
        }
    }

    /// Frees everything that belongs to a client, and tells the game.
    fn end(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        reason: DisconnectReason,
        close: Option<CloseHandshake>,
    ) {
        let (Some(stage), index) = (core.clients.stage(client), core.clients.index_of(client)) else { return };
        match core.clients.get(client) {
            Some(connected) => self.closing.extend(close.map(|close| (connected.peer, close))),
            None => core.role.command(client, ClientCommand::Disconnect(reason.clone())),
        }
        core.clients.remove(client);
        self.admitted -= usize::from(matches!(stage, Stage::Welcomed | Stage::Joined));
        if stage != Stage::Joined {
            return core.events.push(Event::JoinFailed { client, reason });
        }
        router.forget_client(core, client);
        // On an edge the objects keep their owner until the origin says otherwise.
        let objects =
            if core.role.is_authoritative() { hierarchy::release_objects(&mut core.store, client) } else { Vec::new() };
        if let Some(index) = index {
            core.interest.remove_client(index);
        }
        let bytes = size_of_val(&*objects);
        core.events.push_sized(Event::Left { client, reason, objects }, bytes);
    }

    /// Takes a datagram from a peer that has no session. It may confirm that the peer knows why.
    pub(super) fn on_datagram_after_end(&mut self, peer: TransportPeer, bytes: &[u8]) {
        if let Some(close) = self.closing.get_mut(&peer) {
            close.receive(bytes);
        }
    }

    /// Repeats each reason that has not been confirmed, and closes the connections that are done.
    pub(super) fn send_reasons(&mut self, transports: &mut Transports, now: Instant) {
        self.closing.retain(|to, close| close.send(&mut *transports[to.transport], to.peer, now));
    }

    /// Whether no peer is still being told why it was disconnected.
    pub(super) fn is_settled(&self) -> bool {
        self.closing.is_empty()
    }
}

/// Whether a client may just have found that it cannot play with the server's tables. The names end up in logs.
fn is_checking_tables(core: &Core, client: ClientId, reason: &DisconnectReason) -> bool {
    let DisconnectReason::Mismatch { type_name, field } = reason else { return false };
    let is_checking =
        |client: &ConnectedClient| client.stage == Stage::Welcomed && client.has_another_build(&core.store.tables);
    core.clients.get(client).is_some_and(is_checking)
        && !field.iter().chain([type_name]).any(|name| name.contains(char::is_control))
}
