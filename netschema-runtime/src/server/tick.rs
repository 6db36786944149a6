//! The two halves of a tick: taking packets in, and sending what they and the game's writes call for.

use std::sync::Mutex;
use std::time::Instant;

use super::Core;
use super::remote::{Route, Stage};
use super::turn::Turns;
use crate::DisconnectReason;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::ClientIndex;
use crate::base::mask::Mask;
use crate::base::prefetch::prefetch;
use crate::net::connection::{ControlDatagram, Frame, Packet, StreamId};
use crate::net::transport::{TransportEvent, in_fair_order};

impl Core {
    pub(super) fn receive(&mut self, now: Instant) {
        let mut transports = std::mem::take(&mut self.transports);
        for (index, transport) in transports.iter_mut() {
            let route = |peer| Route { transport: index, peer };
            transport.receive(now, &mut |event| match event {
                TransportEvent::Connected { peer, address } => self.on_connected(route(peer), address, now),
                TransportEvent::Datagram { peer, bytes } => self.on_datagram(route(peer), bytes, now),
                TransportEvent::Closed { peer, error } => {
                    self.farewells.remove(&route(peer));
                    if let Some(index) = self.roster.by_route(route(peer)) {
                        self.end(index, DisconnectReason::of_transport(error), None);
                    }
                }
            });
        }
        self.transports = transports;
        self.drop_ended_transports();
        if self.origin.is_some() {
            self.receive_from_edges(now);
        }
    }

    fn on_datagram(&mut self, route: Route, bytes: &[u8], now: Instant) {
        let Some(index) = self.roster.by_route(route) else {
            return self.farewells.get_mut(&route).map_or((), |farewell| farewell.receive(bytes));
        };
        let result = match ControlDatagram::parse(bytes) {
            Some(notice) => self.on_notice(index, notice),
            None => self.on_packet(index, bytes, now),
        };
        if let Err(reason) = result {
            self.disconnect(index, reason);
        }
    }

    fn on_packet(&mut self, index: ClientIndex, bytes: &[u8], now: Instant) -> Result<(), DisconnectReason> {
        let Some(remote) = self.roster.at_mut(index).filter(|remote| remote.stage != Stage::Connected) else {
            return Ok(());
        };
        let Some(mut packet) = remote.connection.begin_read(bytes, now)? else { return Ok(()) };
        remote.learn_outcomes(now);
        self.check_welcome(index);
        while self.on_frame(index, &mut packet, now)? {}
        if let Some(remote) = self.roster.at_mut(index) {
            remote.connection.finish_read(&packet);
            if packet.is_refused()
                && self.router.lacks_room_for(remote.id, &self.events)
                && self.events.note_held_back(now) > self.config.timeout
            {
                tracing::error!("{}", DisconnectReason::ServerNotPolling);
                return Err(DisconnectReason::ServerNotPolling);
            }
        }
        self.release_calls(index, now)
    }

    /// Acts on a packet's next frame, and says whether there was one.
    fn on_frame(
        &mut self,
        index: ClientIndex,
        packet: &mut Packet<'_>,
        now: Instant,
    ) -> Result<bool, DisconnectReason> {
        let (Some(remote), tables) = (self.roster.at_mut(index), &self.store.tables) else { return Ok(false) };
        let client = remote.id;
        // A client may call once it has its welcome, which can be before the server knows that it has.
        let busy = self.router.lacks_room_for(client, &self.events)
            || self.front.as_ref().is_some_and(|front| front.is_congested && remote.stage == Stage::Joined)
            || matches!(remote.stage, Stage::Welcomed(_))
            || self.owners.inflow.is_over_quota(client)
            || self.router.holds_back(client);
        let has_welcome = matches!(remote.stage, Stage::Welcomed(_) | Stage::Joined);
        let may_call = remote.stage == Stage::Joined && !self.config.inputs_only;
        match packet.next_frame(busy)? {
            None => return Ok(false),
            Some(Frame::Ping) => {}
            Some(Frame::Input) if has_welcome => match &mut self.front {
                Some(front) => front.relay_inputs(remote, &mut packet.input, &self.store)?,
                None => remote.read_inputs(&mut packet.input, &self.store)?,
            },
            Some(Frame::Call) if may_call => remote.calls_in.read(&mut packet.input, tables, now)?,
            Some(Frame::Run) if may_call => self.on_write(client, packet.send_tick, &mut packet.input)?,
            Some(Frame::Fragment) => {
                let quota = remote.quota(may_call, tables);
                match remote.connection.read_fragment(&mut packet.input, quota)? {
                    None => {}
                    Some((StreamId::Handshake, bytes)) => self.on_message(index, &bytes)?,
                    Some((StreamId::State, bytes)) if may_call => {
                        self.on_write_message(client, packet.send_tick, &bytes)?
                    }
                    Some((StreamId::Call, bytes)) if may_call => {
                        remote.calls_in.read(&mut BitReader::new(&bytes), tables, now)?
                    }
                    Some(_) => return Err(Malformed("a message that a client may not send").into()),
                }
            }
            Some(_) => return Err(Malformed("a frame that a client may not send").into()),
        }
        Ok(true)
    }

    pub(super) fn send(&mut self, now: Instant) {
        self.check_clocks(now);
        self.settle_orphans();
        self.find_latecomers();
        self.inherit_from_leaders();
        self.prepare_edges(now);
        self.interest.run_handlers(&mut self.store);
        self.update_views();
        self.settle_writes();
        self.route_calls(now);
        self.publish(now);
        self.schedule.bulletin.compile(&mut self.store);
        let Self { store, interest, schedule, transports, .. } = self;
        let turns = Turns { store, interest, schedule, transports: Mutex::new(transports), now };
        self.pool.for_each(
            in_fair_order(self.roster.greeted_mut(), store.tick().0),
            |(index, remote), depth| turns.prefetch(*index, remote, depth),
            |worker, (index, remote)| turns.take(worker, index, remote),
        );
        self.flush(now);
        self.modified.forget_objects(self.store.despawned());
        self.interest.finish_tick(&self.store);
        self.store.detach_despawned();
        self.schedule.finish_tick();
        self.store.bury(|block| {
            let on_edges = self.origin.as_ref().map_or(Mask::NONE, |origin| origin.dying_in(block));
            self.roster.joined().fold(on_edges, |all, remote| all | remote.state.involved(block))
        });
        if let [first, others @ ..] = &mut self.pool.workers[..] {
            others.iter_mut().for_each(|other| first.encoder.absorb(&mut other.encoder));
            self.store.retention.set_longest_period(self.schedule.longest_shown_period().into());
            first.encoder.finish_tick(&mut self.store);
        }
    }

    /// Tells each client's sender what has changed in its view.
    fn update_views(&mut self) {
        let (store, ranking) = (&self.store, &self.schedule.ranking);
        self.interest.with_viewers(|interest, viewers| {
            let clients = self
                .roster
                .all_mut()
                .zip(viewers)
                .filter_map(|((index, remote), viewer)| Some((index, remote?, viewer.as_mut()?)));
            self.pool.for_each(
                clients,
                |_, _| {},
                |worker, (index, remote, viewer)| {
                    interest.update_view(index, viewer, store, ranking, &mut worker.views, &mut remote.state);
                },
            );
        });
    }

    /// Tells those who have gone why, and puts all datagrams on their way.
    pub(super) fn flush(&mut self, now: Instant) {
        self.farewells.retain(|route, farewell| farewell.send(&mut self.transports[route.transport], route.peer, now));
        for (_, transport) in self.transports.iter_mut() {
            transport.flush(now);
        }
    }

    /// Gives up on packets, and on clients, that have taken too long.
    fn check_clocks(&mut self, now: Instant) {
        let timeout = self.config.timeout;
        for index in self.roster.indices() {
            self.roster.ahead_of(index, 8).inspect(|remote| prefetch(&remote.connection));
            self.roster.ahead_of(index, 4).inspect(|remote| remote.connection.prefetch());
            let Some(remote) = self.roster.at_mut(index) else { continue };
            remote.learn_outcomes(now);
            let stuck = remote.stage != Stage::Joined && now.saturating_duration_since(remote.connected_at) > timeout;
            if stuck || remote.connection.has_timed_out(now, remote.round(self.store.tick()), timeout) {
                self.disconnect(index, DisconnectReason::TimedOut);
            }
        }
    }
}
