//! The origin's side of the mirror: its edges, and what it publishes in each tick.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use super::guest::Guest;
use super::link::Link;
use super::message::{Attempt, Fragment, LinkId, MAX_MESSAGES, Message, RunId, payload_bytes};
use super::publisher::Publisher;
use super::record::{Order, Start};
use super::rule::{ClientRule, ObjectRule};
use super::snapshot::{Allowance, Snapshots};
use super::{Address, Bus, EdgeId, MirrorConfig};
use crate::base::mask::{Block, Mask};
use crate::interest::SettingTarget;
use crate::net::connection::WIRE_VERSION;
use crate::protocol::Protocol;
use crate::server::event::Event;
use crate::server::{Core, Server};
use crate::value::wire::Field;
use crate::{ClientId, DisconnectReason, ServerConfig, Tick};

/// An edge beyond these is not answered.
const MAX_EDGES: usize = 4096;

pub(in crate::server) struct Origin {
    pub(super) publisher: Publisher,
    pub(super) links: BTreeMap<EdgeId, Link>,
    /// The edges' clients.
    pub(super) guests: BTreeMap<ClientId, Guest>,
    snapshots: Snapshots,
    bus: Box<dyn Bus>,
    config: MirrorConfig,
    pub(super) run: RunId,
    pub(super) last_link: u64,
}

/// Edges.
impl<P: Protocol> Server<P> {
    /// An empty world that [edges](crate::mirror::Edge) can join through `bus`, at any time.
    ///
    /// Their clients are clients of this server like those that it [listens](Self::listen) for itself, and count towards
    /// its [`max_clients`](ServerConfig::max_clients). But a tick does no work for them, besides taking what they send.
    pub fn origin(config: ServerConfig, bus: impl Bus, mirror: MirrorConfig) -> Self {
        let (mut server, run) = (Self::new(config), RandomState::new().hash_one(()));
        server.core.store.has_edges = true;
        server.core.origin = Some(Box::new(Origin {
            publisher: Publisher::default(),
            links: BTreeMap::new(),
            guests: BTreeMap::new(),
            snapshots: Snapshots::default(),
            bus: Box::new(bus),
            config: mirror,
            run: RunId(run),
            last_link: run,
        }));
        server
    }

    /// The edges that follow this server.
    pub fn edges(&self) -> impl Iterator<Item = EdgeId> {
        self.core.origin.iter().flat_map(|origin| origin.links.keys().copied())
    }

    /// The edge that serves a client, unless this server does.
    pub fn edge_of(&self, client: ClientId) -> Option<EdgeId> {
        Some(self.core.origin.as_ref()?.guests.get(&client)?.edge)
    }
}

impl Origin {
    /// Gives an order to a client's edge, and says whether it has one.
    pub(in crate::server) fn order(&mut self, client: ClientId, order: Order) -> bool {
        let link = self.guests.get(&client).and_then(|guest| self.links.get_mut(&guest.edge));
        link.map(|link| link.orders.push(order)).is_some()
    }

    pub(in crate::server) fn order_all(&mut self, order: &Order) {
        let serving = self.links.values_mut().filter(|link| link.snapshot.is_none());
        serving.for_each(|link| link.orders.push(order.clone()));
    }

    pub(in crate::server) fn is_settled(&self) -> bool {
        self.publisher.is_idle() && self.links.values().all(Link::is_settled)
    }

    /// The dead objects of a block that some edge still has.
    pub(in crate::server) fn dying_in(&self, block: Block) -> Mask {
        self.links.values().fold(Mask::NONE, |all, link| all | link.dying.in_block(block))
    }

    fn publish_frame(&mut self, tick: Tick, frame: &[u8]) {
        let size = payload_bytes(&*self.bus);
        for (offset, bytes) in (0..).step_by(size).zip(frame.chunks(size)) {
            let is_last = offset + bytes.len() == frame.len();
            let fragment = Fragment { run: self.run, tick, offset, is_last, bytes: bytes.into() };
            self.bus.publish(Address::Edges, Message::Fragment(fragment).to_bytes());
        }
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.bus.publish(Address::Edges, Message::Stopped(self.run).to_bytes());
    }
}

impl Core {
    /// Takes in all that the edges have sent.
    pub(in crate::server) fn receive_from_edges(&mut self, now: Instant) {
        for _ in 0..MAX_MESSAGES {
            let Some(bytes) = self.origin.as_mut().and_then(|origin| origin.bus.receive()) else { break };
            match Message::from_bytes(&bytes) {
                Ok(message) => self.on_edge_message(message, now),
                Err(error) => tracing::debug!("ignored a message to the origin: {}", error.0),
            }
        }
        let Some(origin) = &mut self.origin else { return };
        if !self.events.is_full()
            && let Some(message) = origin.bus.poll_error()
        {
            let bytes = message.len();
            self.events.push_sized(Event::BusError(message), bytes);
        }
        // Each edge is first in turn, so that none is starved while the game is behind with its events.
        let mut edges: Vec<EdgeId> = origin.links.keys().copied().collect();
        let first = self.store.tick().0.checked_rem(edges.len() as u64).unwrap_or(0);
        edges.rotate_left(first as usize);
        for edge in edges {
            if let Err(error) = self.read_notes(edge, now) {
                self.drop_edge(edge, error.0);
            }
        }
    }

    fn on_edge_message(&mut self, message: Message, now: Instant) {
        let Some(origin) = &mut self.origin else { return };
        match message {
            Message::Join { attempt, version, fingerprint } => self.on_join(attempt, (version, fingerprint), now),
            Message::Segment { attempt, link, segment } => match origin.links.get_mut(&attempt.edge) {
                Some(known) if known.id == link => known.pipe.receive(&segment, now),
                _ => {
                    let close =
                        Message::Close { attempt, link, why: "the origin has given it up, or restarted".into() };
                    origin.bus.publish(Address::Edge(attempt.edge), close.to_bytes());
                }
            },
            Message::Close { attempt, link, why } => {
                if origin.links.get(&attempt.edge).is_some_and(|known| known.id == link) {
                    self.drop_edge(attempt.edge, &why);
                }
            }
            Message::Mismatch { .. } | Message::Fragment(_) | Message::Stopped(_) => {}
        }
    }

    fn on_join(&mut self, attempt: Attempt, build: (u16, u64), now: Instant) {
        let Some(origin) = &mut self.origin else { return };
        let (version, fingerprint) = (WIRE_VERSION, self.store.tables.fingerprint.to_bits());
        if build != (version, fingerprint) {
            let refusal = Message::Mismatch { attempt, version, fingerprint };
            return origin.bus.publish(Address::Edge(attempt.edge), refusal.to_bytes());
        }
        if origin.links.get(&attempt.edge).is_some_and(|link| link.attempt.number >= attempt.number) {
            return;
        }
        self.drop_edge(attempt.edge, "it has started again");
        if let Some(origin) = self.origin.as_mut().filter(|origin| origin.links.len() < MAX_EDGES) {
            origin.last_link = origin.last_link.wrapping_add(1);
            origin.links.insert(attempt.edge, Link::new(attempt, LinkId(origin.last_link), &origin.config, now));
        }
    }

    /// Gives up on an edge, and so on its clients.
    fn drop_edge(&mut self, edge: EdgeId, why: &str) {
        let Some(origin) = &mut self.origin else { return };
        let Some(link) = origin.links.remove(&edge) else { return };
        tracing::warn!("{edge} is gone: {why}");
        link.close(&mut *origin.bus, why);
        let guests = origin.guests.iter().filter(|(_, guest)| guest.edge == edge);
        for client in guests.map(|(&client, _)| client).collect::<Vec<_>>() {
            self.end_guest(client, DisconnectReason::Edge(why.to_owned()));
        }
    }

    /// Gives up on the edges that are past a bound, and collects what the game has told the built-in handlers.
    pub(in crate::server) fn prepare_edges(&mut self, now: Instant) {
        let Some(origin) = &self.origin else { return };
        let overrun = origin.links.iter().filter_map(|(&edge, link)| Some((edge, link.overrun(&origin.config, now)?)));
        overrun.collect::<Vec<_>>().into_iter().for_each(|(edge, why)| self.drop_edge(edge, why));
        let Self { origin: Some(origin), interest, store, .. } = self else { return };
        origin.publisher.learn_handlers(interest);
        for (target, setting) in interest.changed_settings() {
            match target {
                SettingTarget::Object(id)
                    if interest.is_present(id.slot) && store.at(id.slot).is_some_and(|at| at.id == id) =>
                {
                    origin.publisher.note(id, ObjectRule::Handler(setting));
                }
                SettingTarget::Object(_) => {}
                SettingTarget::Client(client) => {
                    _ = origin.order(client, Order::Rule(client, ClientRule::Handler(setting)))
                }
            }
        }
    }

    /// Publishes this tick, and gives more of the world to the edges that are joining.
    pub(in crate::server) fn publish(&mut self, now: Instant) {
        let Self { origin: Some(origin), store, interest, config, .. } = self else { return };
        let (tick, tick_rate, inputs_only) = (store.tick(), config.tick_rate, config.inputs_only);
        let (frame, has_news) = origin.publisher.frame(store, interest);
        if !origin.links.is_empty() {
            origin.publish_frame(tick, &frame);
        }
        let Origin { publisher, links, snapshots, bus, config, run, .. } = &mut **origin;
        publisher.remember(tick, frame, config.max_lag(tick_rate), config.max_backlog_bytes);
        // An edge without clients frees a slot in the tick in which its object ends.
        for link in links.values_mut().filter(|link| link.snapshot.is_none()) {
            store.despawned().iter().for_each(|id| link.dying.set(id.slot, true));
        }
        let allowance = Allowance::new(config.snapshot_rate, tick_rate, &**bus);
        snapshots.advance(links.values_mut(), publisher, allowance);
        let start = |orders| Start { run: *run, tick, tick_rate, inputs_only, frame: publisher.first_frame(), orders };
        links.values_mut().for_each(|link| link.finish_tick(tick, has_news, start));
        // Each edge is first in turn, so that one whose parts keep being lost does not use up the others' allowance.
        let (first, mut snapshot_bytes) = (tick.0.checked_rem(links.len() as u64), allowance.bytes_to_send());
        let first = first.unwrap_or(0) as usize;
        links.values_mut().skip(first).for_each(|link| link.flush(&mut **bus, &mut snapshot_bytes, now));
        links.values_mut().take(first).for_each(|link| link.flush(&mut **bus, &mut snapshot_bytes, now));
    }
}
