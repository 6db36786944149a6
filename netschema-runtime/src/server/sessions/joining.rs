//! Takes a connection through the handshake, as a new client or as one that returns to its seat.

use std::net::SocketAddr;

use netschema_layout::Manifest;
use web_time::Instant;

use super::Sessions;
use crate::base::bits::Malformed;
use crate::net::connection::handshake::{Hello, MAX_CREDENTIALS_BYTES, MAX_REQUEST_ID, Message};
use crate::net::connection::{CloseHandshake, ControlDatagram, SeatGrant, WIRE_VERSION};
use crate::server::application::{Acceptance, Application};
use crate::server::calls::{self, Router};
use crate::server::connected::{ConnectedClient, Stage};
use crate::server::core::Core;
use crate::server::event::Event;
use crate::server::owner_writes::OwnerWrites;
use crate::server::role::ClientCommand;
use crate::server::settings::ClientSetting;
use crate::server::transports::TransportPeer;
use crate::{ClientId, DisconnectReason, SeatToken};

/// How many connections beyond `max_clients` may be in the handshake, and how many may be waiting for their reason.
const MAX_UNJOINED: usize = 256;

impl Sessions {
    pub(in crate::server) fn on_connected(
        &mut self,
        core: &mut Core,
        peer: TransportPeer,
        address: Option<SocketAddr>,
        now: Instant,
    ) {
        let connections = core.clients.connection_count();
        if connections >= core.config.max_clients.saturating_add(MAX_UNJOINED) || core.events.is_full() {
            self.turn_away(core, peer, &DisconnectReason::Full, connections + MAX_UNJOINED);
        } else if core.clients.index_of_peer(peer).is_none() {
            let Some(id) = core.role.next_client_id(&mut core.clients) else {
                let reason = DisconnectReason::Edge("it is waiting for the origin".to_owned());
                return self.turn_away(core, peer, &reason, MAX_UNJOINED);
            };
            let Core { clients, config, store, schedule, .. } = core;
            clients.insert(ConnectedClient::new(id, peer, address, config, schedule.rates(), store.tick(), now));
        }
    }

    /// Refuses a connection before it has a session. If `max_closing` peers are already being told their reasons, this
    /// one is told only once, so that a flood of connections takes no lasting memory.
    fn turn_away(&mut self, core: &mut Core, peer: TransportPeer, reason: &DisconnectReason, max_closing: usize) {
        core.count_end(reason, false);
        let close = CloseHandshake::new(reason);
        self.closing.insert(peer, if self.closing.len() >= max_closing { close.once() } else { close });
    }

    pub(in crate::server) fn on_control_datagram(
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

    pub(in crate::server) fn on_handshake_message(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        bytes: &[u8],
    ) -> Result<(), DisconnectReason> {
        let (Some(connected), tables) = (core.clients.get_mut(client), &core.store.tables) else { return Ok(()) };
        match (Message::parse(bytes)?, connected.stage) {
            (Message::Hello(Hello { fingerprint, .. }), Stage::AwaitingHello)
                if fingerprint != tables.fingerprint && !core.config.compatible_clients =>
            {
                Message::ManifestWanted.post(connected.connection.outbox_mut());
                connected.stage = Stage::AwaitingManifest;
                Ok(())
            }
            (
                Message::Hello(Hello { fingerprint, render_margin, limits, token, credentials }),
                Stage::AwaitingHello,
            ) => {
                if credentials.len() > MAX_CREDENTIALS_BYTES {
                    return Err(Malformed("credentials that are too large").into());
                }
                (connected.fingerprint, connected.render_margin) = (Some(fingerprint), render_margin);
                connected.state.set_limits(limits);
                let application = Application { credentials: credentials.into(), address: connected.address, token };
                self.on_hello(core, router, client, application)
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
    pub(in crate::server) fn on_hello(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        application: Application,
    ) -> Result<(), DisconnectReason> {
        core.clients.set_stage(client, Stage::Screening);
        core.clients.add_record(client, application.address);
        if let Some(shutdown) = &self.shutdown {
            return Err(shutdown.reason.clone());
        }
        if let Some(token) = application.token.filter(|_| core.role.is_authoritative()) {
            return self.claim_seat(core, router, client, token);
        }
        if self.is_closed_to_new_clients {
            return Err(DisconnectReason::NotAccepting);
        }
        if let Some(index) = core.clients.index_of(client) {
            core.interest.add_applicant(index, client);
        }
        if !core.config.screen_joins {
            return self.accept(core, router, client);
        }
        // The game is asked even if the server is full, because it may want to make room.
        let fingerprint = core.clients.fingerprint(client).unwrap_or(core.store.tables.fingerprint);
        let bytes = application.credentials.len();
        core.events.push_sized(Event::JoinRequested { client, application, fingerprint }, bytes);
        Ok(())
    }

    /// Admits a client that is being screened, unless the server is full or lacks a validator.
    pub(in crate::server) fn accept(
        &mut self,
        core: &mut Core,
        router: &Router,
        client: ClientId,
    ) -> Result<(), DisconnectReason> {
        router.check_validators(&core.store.tables).map_err(|error| {
            tracing::error!("{error}");
            DisconnectReason::Refused(error.to_string())
        })?;
        let kept_for = core.config.keep_seats;
        let token = (!kept_for.is_zero()).then(|| self.seats.open(client)).transpose()?;
        let seat = token.map(|token| SeatGrant { token, kept_for, last_request: 0 });
        self.admit(core, client, Acceptance { id: client, seat })
    }

    /// Gives an accepted client one of the server's places, and welcomes it.
    pub(crate) fn admit(
        &mut self,
        core: &mut Core,
        client: ClientId,
        acceptance: Acceptance,
    ) -> Result<(), DisconnectReason> {
        if self.admitted.len() >= core.config.max_clients {
            return Err(DisconnectReason::Full);
        }
        self.admitted.insert(client);
        welcome(core, client, acceptance);
        Ok(())
    }

    /// Welcomes a connection to the seat of its token. The seat has a place already, and its client was screened before.
    fn claim_seat(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        token: SeatToken,
    ) -> Result<(), DisconnectReason> {
        let has_joined = |&seat: &ClientId| matches!(core.clients.stage(seat), Some(Stage::Joined | Stage::Away));
        let seat = self.seats.find(token).filter(has_joined).ok_or(DisconnectReason::NoSeat)?;
        let token = self.seats.claim(seat, token, client)?;
        // The client often knows sooner than the server that its connection is lost.
        if core.clients.has_joined(seat) {
            self.disconnect(core, router, seat, DisconnectReason::Replaced);
        }
        let last_request = core.clients.record(seat).map_or(0, |record| record.last_request.min(MAX_REQUEST_ID));
        let grant = SeatGrant { token, kept_for: core.config.keep_seats, last_request };
        welcome(core, client, Acceptance { id: seat, seat: Some(grant) });
        Ok(())
    }

    /// Completes the join of a connection that has its welcome.
    pub(in crate::server) fn join(
        &mut self,
        core: &mut Core,
        owner_writes: &mut OwnerWrites,
        client: ClientId,
    ) -> Result<(), DisconnectReason> {
        self.seats.confirm(client).map(|id| self.join_as(core, owner_writes, client, id))
    }

    /// Completes a join. If `id` is not the connection's own, it is that of the seat which the client returns to.
    pub(crate) fn join_as(&mut self, core: &mut Core, owner_writes: &mut OwnerWrites, client: ClientId, id: ClientId) {
        debug_assert_eq!(core.clients.stage(client), Some(Stage::Welcomed));
        core.clients.set_stage(client, Stage::Joined);
        match core.clients.get_mut(client) {
            Some(connected) => calls::start_grace_tracking(connected, &core.store.tables, core.config.tick_rate),
            None => core.role.command(client, ClientCommand::Join(id)),
        }
        if id == client {
            core.interest.on_joined(client);
            return core.events.push(Event::Joined { client });
        }

        self.admitted.remove(&client);
        self.admitted.insert(id);
        core.clients.move_to_seat(client, id);
        core.on_detached(client);
        if core.clients.get(id).is_some() {
            core.ensure_viewer(id);
        } else {
            core.on_detached(id);
        }
        owner_writes.on_reconnected(core, id);
        if core.role.is_authoritative() {
            restore_connection_settings(core, id);
        }
        core.events.push(Event::Reconnected { client: id });
    }
}

fn welcome(core: &mut Core, client: ClientId, acceptance: Acceptance) {
    debug_assert_eq!(core.clients.stage(client), Some(Stage::Screening));
    core.clients.set_stage(client, Stage::Welcomed);
    let parameters = core.parameters();
    match core.clients.get_mut(client) {
        Some(connected) => connected.send_welcome(acceptance, parameters, core.config.load_timeout, &core.store.tables),
        None => core.role.command(client, ClientCommand::Welcome(acceptance)),
    }
}

/// Gives a client's new connection the settings that ended with the old one.
fn restore_connection_settings(core: &mut Core, client: ClientId) {
    let Some(record) = core.clients.record(client) else { return };
    let settings = [
        record.bandwidth.map(ClientSetting::Bandwidth),
        record.is_held.then_some(ClientSetting::Held(true)),
        record.spectating.map(|player| ClientSetting::Spectating(Some(player))),
    ];
    for setting in settings.into_iter().flatten() {
        let result = core.configure_client(client, setting);
        debug_assert!(result.is_ok(), "these settings fit any client that has joined");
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
