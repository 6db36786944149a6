//! Every way in which a session ends.
//!
//! To the game a session ends at once. Its connection may first linger until the reliable calls made so far have arrived, and
//! then repeats the reason until the client confirms it.

use std::time::Duration;

use web_time::Instant;

use super::{Lingering, Sessions, Shutdown};
use crate::net::connection::{CloseHandshake, ControlDatagram};
use crate::server::calls::Router;
use crate::server::connected::Stage;
use crate::server::core::Core;
use crate::server::event::Event;
use crate::server::role::ClientCommand;
use crate::server::settings::ClientSetting;
use crate::server::transports::{TransportPeer, Transports};
use crate::world::hierarchy;
use crate::{ClientId, DisconnectReason};

/// How long a shutdown waits, after the time to linger, for its reason to be confirmed.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(4);

impl Sessions {
    /// Ends a session from this side, and tells the client why.
    pub(in crate::server) fn disconnect(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        reason: DisconnectReason,
    ) {
        let close = CloseHandshake::new(&reason);
        self.end(core, router, client, reason, Some(close));
    }

    /// Ends every session, and refuses all later ones.
    pub(in crate::server) fn shut_down(&mut self, core: &mut Core, router: &mut Router, reason: &DisconnectReason) {
        self.shutdown.get_or_insert_with(|| Shutdown { reason: reason.clone(), since: None, is_overdue: false });
        let known = core.clients.records().map(|(client, _)| client);
        let mut clients: Vec<_> = core.clients.iter().map(|client| client.id).chain(known).collect();
        // Spectators go first, so that they still view as their players when their last calls are delivered.
        clients.sort_by_cached_key(|&client| {
            (core.clients.record(client).is_none_or(|record| record.spectating.is_none()), client)
        });
        clients.into_iter().for_each(|client| self.disconnect(core, router, client, reason.clone()));
    }

    pub(in crate::server) fn has_shut_down(&self, core: &Core) -> bool {
        self.shutdown.as_ref().is_some_and(|shutdown| {
            shutdown.is_overdue || (shutdown.since.is_some() && self.is_settled() && core.role.is_settled())
        })
    }

    /// Ends the session of a peer whose transport has lost the connection, so that nothing more can be sent.
    pub(in crate::server) fn on_closed(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        peer: TransportPeer,
        error: Option<String>,
    ) {
        self.stop_lingering(core, |_, lingering| lingering.peer == peer);
        self.closing.remove(&peer);
        if let Some((_, connected)) = core.clients.of_peer(peer) {
            let client = connected.id;
            self.end(core, router, client, DisconnectReason::of_transport(error), None);
        }
    }

    /// Ends whatever sessions a transport that is being dropped has not reported as closed.
    pub(in crate::server) fn on_transport_ended(&mut self, core: &mut Core, router: &mut Router, transport: usize) {
        self.closing.retain(|peer, _| peer.transport != transport);
        let peers = core.clients.iter().map(|client| client.peer).filter(|peer| peer.transport == transport);
        for peer in peers.collect::<Vec<_>>() {
            self.on_closed(core, router, peer, None);
        }
    }

    /// Ends a client's connection, if it has one. Unless its seat is kept, frees all that belongs to it. Tells the game.
    pub(super) fn end(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        reason: DisconnectReason,
        close: Option<CloseHandshake>,
    ) {
        let Some(stage) = core.clients.stage(client) else { return };
        if stage != Stage::Away {
            core.count_end(&reason, stage == Stage::Joined);
            self.end_connection(core, router, client, &reason, close);
        }
        let is_lost = reason.is_outage() || reason == DisconnectReason::Replaced;
        if stage == Stage::Joined && is_lost && self.seats.contains(client) {
            router.on_connection_lost(core, client);
            core.clients.mark_away(client, reason.clone());
            core.on_detached(client);
            return core.events.push(Event::Dropped { client, reason });
        }

        // On an edge, the objects keep their owner and the spectators keep their player until the origin says otherwise.
        let mut objects = Vec::new();
        if self.admitted.remove(&client) && core.role.is_authoritative() {
            objects = hierarchy::release_objects(&mut core.store, client);
            release_spectators(core, client);
        }
        let seat = self.seats.claimed_by(client);
        self.seats.forget(client);
        core.clients.mark_gone(client);
        core.on_detached(client);
        if let Some(seat) = seat.filter(|_| reason == DisconnectReason::Left) {
            self.end(core, router, seat, DisconnectReason::Left, None);
        }
        let bytes = size_of_val(&*objects);
        if matches!(stage, Stage::Joined | Stage::Away) {
            router.forget_client(core, client);
            core.events.push_sized(Event::Left { client, reason, objects }, bytes);
        } else {
            core.events.push_sized(Event::JoinFailed { client, reason, objects }, bytes);
        }
    }

    fn end_connection(
        &mut self,
        core: &mut Core,
        router: &mut Router,
        client: ClientId,
        reason: &DisconnectReason,
        close: Option<CloseHandshake>,
    ) {
        let Some(connected) = core.clients.get_mut(client) else {
            core.clients.detach(client);
            return core.role.command(client, ClientCommand::Disconnect(reason.clone()));
        };
        let (peer, stats) = (connected.peer, connected.stats(core.schedule.source(&core.store)));
        let last_calls = router.delivery.last_calls(connected, &core.store);
        let is_orderly =
            connected.has_joined() && matches!(reason, DisconnectReason::Kicked(_) | DisconnectReason::ShutDown(_));
        if is_orderly && (!last_calls.is_empty() || !connected.calls_out.is_idle()) {
            connected.stage = Stage::Leaving;
            let due = Some((client, last_calls));
            self.lingering.push(Lingering { peer, reason: reason.clone(), due, since: None });
        } else {
            core.clients.detach(client);
            core.count_traffic(&stats);
            self.closing.extend(close.map(|close| (peer, close)));
        }
        if let Some(record) = core.clients.record_mut(client) {
            record.last_stats = Some(stats);
        }
    }

    /// Hands the clients that were disconnected in this tick their last calls. The views must be up to date.
    pub(in crate::server) fn deliver_last_calls(&mut self, core: &mut Core, router: &mut Router) {
        for lingering in &mut self.lingering {
            if let Some(((_, last_calls), (_, client))) =
                lingering.due.as_ref().zip(core.clients.of_peer(lingering.peer))
            {
                router.delivery.deliver_to_leaving(client, last_calls, &core.store);
            }
            lingering.give_up_view(core);
        }
        self.stop_lingering(core, |core, lingering| {
            core.clients.of_peer(lingering.peer).is_none_or(|(_, client)| client.calls_out.is_idle())
        });
    }

    /// Starts to tell the lingering connections that are `done` their reasons.
    fn stop_lingering(&mut self, core: &mut Core, mut done: impl FnMut(&mut Core, &mut Lingering) -> bool) {
        self.lingering.retain_mut(|lingering| {
            if !done(core, lingering) {
                return true;
            }
            lingering.give_up_view(core);
            if let Some(connected) = core.clients.remove_leaving(lingering.peer) {
                core.count_traffic(&connected.connection.stats());
            }
            self.closing.insert(lingering.peer, CloseHandshake::new(&lingering.reason));
            false
        });
    }

    /// Gives up on the calls of every lingering connection.
    #[cfg(feature = "edges")]
    pub(crate) fn stop_all_lingering(&mut self, core: &mut Core) {
        self.stop_lingering(core, |_, _| true);
    }

    /// Ends the lingering that has taken too long, and gives up the seats whose time is over.
    pub(in crate::server) fn check_deadlines(&mut self, core: &mut Core, router: &mut Router, now: Instant) {
        let age = |since: &mut Option<Instant>| now.saturating_duration_since(*since.get_or_insert(now));
        self.stop_lingering(core, |core, Lingering { due, since, .. }| {
            age(since) >= core.config.linger && due.is_none()
        });
        if let Some(shutdown) = &mut self.shutdown {
            shutdown.is_overdue = age(&mut shutdown.since) > core.config.linger.saturating_add(SHUTDOWN_GRACE);
        }
        let absences = core.clients.absences_mut();
        let expired = absences.filter_map(|(client, absence)| {
            (age(&mut absence.since) > core.config.keep_seats).then(|| (client, absence.reason.clone()))
        });
        for (client, reason) in Vec::from_iter(expired) {
            self.end(core, router, client, reason, None);
        }
    }

    /// Takes a datagram from a peer whose session has ended. It may acknowledge its last calls, or confirm the reason.
    pub(in crate::server) fn on_datagram_after_end(
        &mut self,
        core: &mut Core,
        peer: TransportPeer,
        bytes: &[u8],
        now: Instant,
    ) {
        if let Some((_, leaving)) = core.clients.of_peer(peer) {
            // A packet's frames are not read, so it is not acknowledged either.
            let is_over = match ControlDatagram::parse(bytes) {
                Some(datagram) => matches!(datagram, ControlDatagram::Close(_)),
                None => leaving.connection.begin_read(bytes, now).is_err(),
            };
            leaving.collect_outcomes(now);
            if is_over {
                self.stop_lingering(core, |_, lingering| lingering.peer == peer);
            }
        }
        if let Some(close) = self.closing.get_mut(&peer) {
            close.receive(bytes);
        }
    }

    /// Repeats each reason that has not been confirmed, and closes the connections that are done.
    pub(in crate::server) fn send_reasons(&mut self, transports: &mut Transports, now: Instant) {
        self.closing.retain(|to, close| close.send(&mut *transports[to.transport], to.peer, now));
    }
}

impl Lingering {
    /// Parts the connection from its client's id and view.
    fn give_up_view(&mut self, core: &mut Core) {
        let Some((client, _)) = self.due.take() else { return };
        if let Some(connected) = core.clients.detach(client) {
            core.clients.insert_leaving(connected);
        }
        core.on_detached(client);
    }
}

/// Returns the spectators of a player who is gone to their own views.
fn release_spectators(core: &mut Core, player: ClientId) {
    let spectators = core.clients.records().filter(|(_, record)| record.spectating == Some(player));
    let mut spectators: Vec<_> = spectators.map(|(client, _)| client).collect();
    spectators.sort_unstable();
    // This fails for a spectator that has left too.
    spectators.into_iter().for_each(|client| _ = core.configure_client(client, ClientSetting::Spectating(None)));
}
