//! What makes a server an origin: it accepts edges, acts on their reports, and publishes each tick to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use web_time::Instant;

use super::connection::EdgeConnection;
use super::publisher::Publisher;
use super::settings::ViewSettings;
use super::snapshot::{SnapshotBudget, Snapshots};
use crate::base::bits::Malformed;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::base::queue::EventQueue;
use crate::edge::bus::{Address, Bus, EdgeId};
use crate::edge::config::MirrorConfig;
use crate::edge::levels::ClientLevels;
use crate::edge::wire::BUS_VERSION;
use crate::edge::wire::{
    Attempt, BusMessage, ConnectionId, EdgeCommand, EdgeReport, FirstTick, Fragment, ID_BATCH, MAX_MESSAGES, RunId,
    check_rpc, payload_bytes, read_inputs,
};
use crate::interest::{Interest, SettingTarget};
use crate::server::seam::{
    ClientCommand, ClientSetting, ClientTable, ClusterRole, Event, Forwarded, ID_LIMIT, ObjectSetting, RoutedCall,
    RulesAtCall, Stage,
};
use crate::value::layout::Fingerprint;
use crate::world::store::Store;
use crate::{ClientId, DisconnectReason, Level, NetId, ServerConfig, Tick};

/// An edge beyond this many is not answered.
const MAX_EDGES: usize = 4096;

/// What the origin knows of an edge's client, besides what is in the server's client table.
#[derive(Debug)]
struct ServedClient {
    edge: EdgeId,
    /// As of the client's latest call or input.
    levels: ClientLevels,
}

pub(in crate::edge) struct Origin {
    bus: Box<dyn Bus>,
    config: MirrorConfig,
    pub(in crate::edge) run: RunId,
    pub(in crate::edge) last_connection: u64,
    pub(in crate::edge) edges: BTreeMap<EdgeId, EdgeConnection>,
    /// Each client's edge is in `edges`.
    clients: BTreeMap<ClientId, ServedClient>,
    view_settings: ViewSettings,
    publisher: Publisher,
    snapshots: Snapshots,
    /// The edges whose reports are still to be read in this tick.
    unread: VecDeque<EdgeId>,
    /// The clients of edges that were given up, which the server has yet to be told of.
    lost_clients: VecDeque<(ClientId, DisconnectReason)>,
}

impl Origin {
    pub(super) fn new(bus: Box<dyn Bus>, config: MirrorConfig) -> Self {
        // Connection ids start from the same random number, so that a restarted origin does not repeat them.
        let run = RandomState::new().hash_one(());
        Self {
            bus,
            config,
            run: RunId(run),
            last_connection: run,
            edges: BTreeMap::new(),
            clients: BTreeMap::new(),
            view_settings: ViewSettings::default(),
            publisher: Publisher::default(),
            snapshots: Snapshots::default(),
            unread: VecDeque::new(),
            lost_clients: VecDeque::new(),
        }
    }

    pub(super) fn edge_ids(&self) -> impl Iterator<Item = EdgeId> {
        self.edges.keys().copied()
    }

    pub(super) fn edge_of(&self, client: ClientId) -> Option<EdgeId> {
        Some(self.clients.get(&client)?.edge)
    }

    fn send_to_edge_of(&mut self, client: ClientId, command: EdgeCommand) {
        if let Some(edge) = self.edge_of(client).and_then(|edge| self.edges.get_mut(&edge)) {
            edge.push(command);
        }
    }

    /// Sends the settings that decide the view of `client` to the edge of `receiver`.
    fn send_view_settings(&mut self, client: ClientId, receiver: ClientId) {
        for setting in Vec::from_iter(self.view_settings.of(client).cloned()) {
            self.send_to_edge_of(receiver, EdgeCommand::Client(client, ClientCommand::Set(setting)));
        }
    }

    fn on_message(&mut self, message: BusMessage, store: &Store, now: Instant) {
        match message {
            BusMessage::Join { attempt, version, fingerprint } => {
                let ours = store.tables.fingerprint.to_bits();
                if (version, fingerprint) == (BUS_VERSION, ours) {
                    return self.on_join(attempt, now);
                }
                let refusal = BusMessage::Mismatch { attempt, version: BUS_VERSION, fingerprint: ours };
                self.bus.publish(Address::Edge(attempt.edge), refusal.to_bytes());
            }
            BusMessage::Segment { attempt, connection, segment } => match self.edges.get_mut(&attempt.edge) {
                Some(edge) if edge.id() == connection => edge.stream.receive(&segment, now),
                _ => {
                    let why = "the origin has given it up, or restarted".into();
                    let close = BusMessage::Close { attempt, connection, why };
                    self.bus.publish(Address::Edge(attempt.edge), close.to_bytes());
                }
            },
            BusMessage::Close { attempt, connection, why } => {
                if self.edges.get(&attempt.edge).is_some_and(|edge| edge.id() == connection) {
                    self.drop_edge(attempt.edge, &why);
                }
            }
            BusMessage::Mismatch { .. } | BusMessage::Fragment(_) | BusMessage::Stopped(_) => {}
        }
    }

    fn on_join(&mut self, attempt: Attempt, now: Instant) {
        // An edge repeats its join until it hears the answer, and the bus may reorder the repeats.
        if self.edges.get(&attempt.edge).is_some_and(|edge| edge.attempt().number >= attempt.number) {
            return;
        }
        self.drop_edge(attempt.edge, "it has started again");
        if self.edges.len() < MAX_EDGES {
            self.last_connection = self.last_connection.wrapping_add(1);
            let id = ConnectionId(self.last_connection);
            self.edges.insert(attempt.edge, EdgeConnection::new(attempt, id, &self.config, now));
        }
    }

    /// Gives up on an edge, and so on its clients.
    fn drop_edge(&mut self, edge: EdgeId, why: &str) {
        let Some(connection) = self.edges.remove(&edge) else { return };
        tracing::warn!("{edge} is gone: {why}");
        connection.close(&mut *self.bus, why);
        let clients = self.clients.extract_if(.., |_, client| client.edge == edge);
        self.lost_clients.extend(clients.map(|(id, _)| (id, DisconnectReason::Edge(why.to_owned()))));
    }

    /// Reads an edge's reports up to the next one that the server must act on.
    fn read_reports(
        &mut self,
        edge: EdgeId,
        clients: &mut ClientTable,
        store: &Store,
    ) -> Result<Option<Forwarded>, Malformed> {
        while let Some(report) = self.edges.get_mut(&edge).map_or(Ok(None), EdgeConnection::next_report)? {
            if let Some(forwarded) = self.on_report(edge, report, clients, store)? {
                return Ok(Some(forwarded));
            }
        }
        Ok(None)
    }

    fn on_report(
        &mut self,
        edge: EdgeId,
        report: EdgeReport,
        clients: &mut ClientTable,
        store: &Store,
    ) -> Result<Option<Forwarded>, Malformed> {
        let Some(connection) = self.edges.get_mut(&edge) else { return Ok(None) };
        let (tables, tick) = (&store.tables, store.tick());
        // A report about a client that this edge does not have is ignored, and is no violation. The origin may have
        // kicked the client while the report was on its way.
        let stage = |id| self.clients.get(&id).filter(|client| client.edge == edge).and_then(|_| clients.stage(id));
        match report {
            EdgeReport::Hello { client, fingerprint, application } => {
                if client == ClientId::NONE || clients.stage(client).is_some() {
                    return Err(Malformed("a client with an id that is in use"));
                }
                clients.insert_on_edge(client, Fingerprint::from_bits(fingerprint));
                self.clients.insert(client, ServedClient { edge, levels: ClientLevels::default() });
                return Ok(Some(Forwarded::Hello(client, application)));
            }
            EdgeReport::Welcomed(client) if stage(client) == Some(Stage::Welcomed) => {
                return Ok(Some(Forwarded::Welcomed(client)));
            }
            EdgeReport::Disconnected(client, reason, stats) if stage(client).is_some() => {
                if let Some(record) = clients.record_mut(client) {
                    record.last_stats = stats;
                }
                // The client is forgotten first, so that its edge is not told to disconnect it.
                self.clients.remove(&client);
                return Ok(Some(Forwarded::Disconnected(client, reason)));
            }
            EdgeReport::Call(client, call) if stage(client) == Some(Stage::Joined) => {
                check_rpc(&call, tables)?;
                return Ok(Some(Forwarded::Call(client, call)));
            }
            EdgeReport::Write(client, write) if stage(client) == Some(Stage::Joined) => {
                let (write, roles) = write.decode(client, tables)?;
                return Ok(Some(Forwarded::Write(write, roles)));
            }
            EdgeReport::CallFailed(routed, client, failure) => {
                check_rpc(&routed.call, tables)?;
                return Ok(Some(Forwarded::CallFailed(routed, client, failure)));
            }
            EdgeReport::Inputs { client, newest, inputs } if stage(client).is_some() => {
                if let Some(buffer) = clients.edge_inputs_mut(client) {
                    read_inputs(&inputs, buffer, tick, &tables.inputs)?;
                    buffer.on_arrival(newest, tick);
                }
                connection.push(EdgeCommand::InputsArrived { client, newest });
            }
            EdgeReport::Welcomed(_)
            | EdgeReport::Disconnected(..)
            | EdgeReport::Call(..)
            | EdgeReport::Write(..)
            | EdgeReport::Inputs { .. } => {}
            EdgeReport::Levels(client, changes) => {
                // Any block would take memory, so only those of the world are allowed.
                let blocks = store.blocks().count();
                if changes.iter().any(|(block, _)| block.index() >= blocks) {
                    return Err(Malformed("levels of objects that never existed"));
                }
                if let Some(client) = self.clients.get_mut(&client).filter(|client| client.edge == edge) {
                    changes.into_iter().for_each(|(block, levels)| client.levels.set(block, levels));
                }
            }
            EdgeReport::IdsWanted if connection.is_being_granted_ids() => {
                return Err(Malformed("a second request for ids before the first is answered"));
            }
            EdgeReport::IdsWanted => {
                let ids = self.take_ids(clients, ID_BATCH);
                self.edges.entry(edge).and_modify(|connection| connection.grant_ids(ids));
            }
            EdgeReport::FrameMissed(tick) => {
                let frame = self.publisher.past_frame(tick);
                connection.repair(tick, frame.ok_or(Malformed("it has missed more than the origin keeps"))?);
            }
            EdgeReport::SlotsFreed(block, objects) => connection.on_slots_freed(block, objects),
            EdgeReport::Settled(tick) => connection.on_settled(tick),
            EdgeReport::PartLoaded => connection.on_part_loaded(),
        }
        Ok(None)
    }

    /// The next run of up to `count` ids that no client has and that no edge may still give out. It is never empty.
    fn take_ids(&self, clients: &mut ClientTable, count: u32) -> Range<u32> {
        let granted = || self.edges.values().flat_map(EdgeConnection::granted_ids);
        loop {
            let first = clients.next_id().0;
            if let Some(run) = granted().find(|run| run.contains(&first)) {
                clients.skip_ids(run.end - 1);
                continue;
            }
            let later_runs = granted().map(|run| run.start).filter(|&start| start > first);
            let end = later_runs.fold(ID_LIMIT.min(first + count), u32::min);
            let end = (first + 1..end).find(|&id| clients.is_id_in_use(ClientId(id))).unwrap_or(end);
            clients.skip_ids(end - 1);
            return first..end;
        }
    }

    fn publish_frame(&mut self, tick: Tick, frame: &[u8]) {
        let size = payload_bytes(&*self.bus);
        for (offset, bytes) in (0..).step_by(size).zip(frame.chunks(size)) {
            let is_last = offset + bytes.len() == frame.len();
            let fragment = Fragment { run: self.run, tick, offset, is_last, bytes: bytes.into() };
            self.bus.publish(Address::Edges, BusMessage::Fragment(fragment).to_bytes());
        }
    }

    /// How many edges to skip in `tick`, so that each edge is served first equally often.
    fn rotation(&self, tick: Tick) -> usize {
        tick.0.checked_rem(self.edges.len() as u64).unwrap_or(0) as usize
    }
}

impl ClusterRole for Origin {
    fn next_client_id(&mut self, clients: &mut ClientTable) -> Option<ClientId> {
        Some(ClientId(self.take_ids(clients, 1).start))
    }

    fn receive(&mut self, store: &Store, events: &mut EventQueue<Event>, now: Instant) {
        for _ in 0..MAX_MESSAGES {
            let Some(bytes) = self.bus.receive() else { break };
            match BusMessage::parse(&bytes) {
                Ok(message) => self.on_message(message, store, now),
                Err(error) => tracing::debug!("ignored a message to the origin: {}", error.0),
            }
        }
        if !events.is_full()
            && let Some(message) = self.bus.poll_error()
        {
            let bytes = message.len();
            events.push_sized(Event::BusError(message), bytes);
        }
        // Reading stops when the event queue is full. The rotation keeps that from always starving the same edges.
        let first = self.rotation(store.tick());
        self.unread.clear();
        self.unread.extend(self.edges.keys());
        self.unread.rotate_left(first);
    }

    fn poll(&mut self, clients: &mut ClientTable, store: &Store, may_read: bool) -> Option<Forwarded> {
        loop {
            if let Some((client, reason)) = self.lost_clients.pop_front() {
                return Some(Forwarded::Disconnected(client, reason));
            }
            let &edge = self.unread.front().filter(|_| may_read)?;
            match self.read_reports(edge, clients, store) {
                Ok(Some(forwarded)) => return Some(forwarded),
                Ok(None) => _ = self.unread.pop_front(),
                Err(Malformed(why)) => self.drop_edge(edge, why),
            }
        }
    }

    fn command(&mut self, client: ClientId, command: ClientCommand) {
        self.send_to_edge_of(client, EdgeCommand::Client(client, command.clone()));
        match command {
            ClientCommand::Disconnect(_) => _ = self.clients.remove(&client),
            ClientCommand::Join(seat) if seat != client => {
                self.clients.remove(&client).map(|served| self.clients.insert(seat, served));
                self.send_view_settings(seat, seat);
            }
            _ => {}
        }
    }

    fn on_client_setting(&mut self, client: ClientId, setting: &ClientSetting, store: &Store) {
        let is_shared = self.view_settings.insert(client, setting, store);
        let spectators = self.view_settings.spectators_of(client).filter(|_| is_shared);
        for edge in BTreeSet::from_iter(spectators.chain([client]).filter_map(|client| self.edge_of(client))) {
            let command = EdgeCommand::Client(client, ClientCommand::Set(setting.clone()));
            self.edges.entry(edge).and_modify(|edge| edge.push(command));
        }
        // Even the player's own edge needs these, because it may have lost the player by now.
        if let &ClientSetting::Spectating(Some(player)) = setting {
            self.send_view_settings(player, client);
        }
    }

    fn view_settings(&self, client: ClientId, interest: &mut Interest) -> Vec<ClientSetting> {
        // What the game has told the handlers in this tick has not been collected yet, and must come last.
        let newest = interest.changed_settings().into_iter().filter_map(|(target, setting)| {
            matches!(target, SettingTarget::Client(other) if other == client).then_some(ClientSetting::Handler(setting))
        });
        self.view_settings.of(client).cloned().chain(newest).collect()
    }

    fn is_in_group(&self, client: ClientId, audience: usize, group: u32) -> bool {
        self.view_settings.is_in_group(client, audience, group)
    }

    fn forget_client(&mut self, client: ClientId) {
        self.view_settings.remove(client);
    }

    fn forward_call(&mut self, recipient: Option<ClientId>, call: &RoutedCall, rules: &RulesAtCall) {
        let command = || EdgeCommand::Call(call.clone(), rules.clone());
        match recipient {
            Some(client) => self.send_to_edge_of(client, command()),
            None => self.edges.values_mut().filter(|edge| edge.has_world()).for_each(|edge| edge.push(command())),
        }
    }

    fn on_object_setting(&mut self, id: NetId, setting: ObjectSetting) {
        self.publisher.add_setting(id, setting);
    }

    fn before_interest(&mut self, clients: &ClientTable, store: &Store, interest: &mut Interest, now: Instant) {
        let failed = self.edges.iter().filter_map(|(&id, edge)| Some((id, edge.exceeded_limit(&self.config, now)?)));
        for (edge, why) in failed.collect::<Vec<_>>() {
            self.drop_edge(edge, why);
        }
        self.view_settings.on_despawned(store, interest);

        // The game sets these on the built-in handlers directly, so they are collected once a tick.
        self.publisher.add_new_handlers(interest);
        for (target, setting) in interest.changed_settings() {
            match target {
                SettingTarget::Object(id) => {
                    if interest.is_present(id.slot) && store.at(id.slot).is_some_and(|object| object.id == id) {
                        self.publisher.add_setting(id, ObjectSetting::Handler(setting));
                    }
                }
                SettingTarget::Client(client) if clients.stage(client).is_some() => {
                    self.on_client_setting(client, &ClientSetting::Handler(setting), store);
                }
                SettingTarget::Client(_) => {}
            }
        }
    }

    fn publish(&mut self, store: &Store, interest: &Interest, config: &ServerConfig, now: Instant) {
        let (tick, &ServerConfig { tick_rate, inputs_only, compatible_clients, .. }) = (store.tick(), config);
        // A frame is made even without edges, because that keeps the baselines current from which snapshots are taken.
        let (frame, has_changes) = self.publisher.next_frame(store, interest);
        if !self.edges.is_empty() {
            self.publish_frame(tick, &frame);
        }
        self.publisher.keep_frame(tick, frame, self.config.max_lag(tick_rate), self.config.max_backlog_bytes);
        self.edges.values_mut().for_each(|edge| edge.on_despawned(store.despawned()));

        let budget = SnapshotBudget::new(self.config.snapshot_rate, tick_rate, &*self.bus);
        self.snapshots.advance(self.edges.values_mut(), &self.publisher, budget);
        let (run, publisher) = (self.run, &self.publisher);
        let first_tick = |commands| FirstTick {
            run,
            tick,
            tick_rate,
            inputs_only,
            compatible_clients,
            frame: publisher.first_frame(),
            commands,
        };
        self.edges.values_mut().for_each(|edge| edge.finish_tick(tick, has_changes, first_tick));

        // The rotation keeps an edge whose parts are lost again and again from using up the others' share.
        let (first, mut snapshot_bytes) = (self.rotation(tick), budget.bytes_to_send());
        let mut flush = |edge: &mut EdgeConnection| edge.flush(&mut *self.bus, &mut snapshot_bytes, now);
        self.edges.values_mut().skip(first).for_each(&mut flush);
        self.edges.values_mut().take(first).for_each(&mut flush);
    }

    fn needed_despawns(&self, block: Block) -> Mask {
        self.edges.values().fold(Mask::NONE, |all, edge| all | edge.needed_despawns(block))
    }

    fn level_of(&self, client: ClientId, slot: Slot) -> Option<Level> {
        Some(self.clients.get(&client)?.levels.level_of(slot))
    }

    fn is_settled(&self) -> bool {
        self.publisher.is_idle() && self.edges.values().all(EdgeConnection::is_settled)
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.bus.publish(Address::Edges, BusMessage::Stopped(self.run).to_bytes());
    }
}
