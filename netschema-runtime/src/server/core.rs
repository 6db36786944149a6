//! The data that every part of the server works on.

use std::sync::Arc;

use super::client_table::ClientTable;
use super::config::ServerConfig;
use super::event::Event;
#[cfg(feature = "metrics")]
use super::metrics::Metrics;
use super::role::ClusterRole;
use super::schedule::Schedule;
use super::settings::{ClientSetting, ObjectSetting};
use super::unrounded::UnroundedStates;
use crate::base::queue::EventQueue;
use crate::interest::{Inherited, Interest, SettingTarget};
use crate::net::connection::handshake::ServerParameters;
use crate::protocol::tables::Tables;
use crate::value::codec::QuantizeBuffer;
use crate::world::hierarchy;
use crate::world::store::{Archetype, Store};
use crate::{ClientId, ConnectionStats, DisconnectReason, Error, NetId, Relevance};

/// The fields are open so that a caller can borrow several at once. Each of them guards its own invariants.
pub(crate) struct Core {
    pub config: ServerConfig,
    pub store: Store,
    /// Holds a quantized state on its way into the store.
    pub buffer: QuantizeBuffer,
    pub unrounded: UnroundedStates,
    pub interest: Interest,
    pub schedule: Schedule,
    pub clients: ClientTable,
    pub events: EventQueue<Event>,
    pub role: Box<dyn ClusterRole>,
    #[cfg(feature = "metrics")]
    pub metrics: Option<Metrics>,
    /// The clients whose viewers may have lost their last use in this tick.
    unused_viewers: Vec<ClientId>,
}

impl Core {
    pub(super) fn new(tables: Tables, config: ServerConfig, role: Box<dyn ClusterRole>) -> Self {
        let mut store = Store::new(Arc::new(tables));
        store.retention = config.retention();
        let mut core = Self {
            store,
            buffer: QuantizeBuffer::default(),
            unrounded: UnroundedStates::default(),
            interest: Interest::default(),
            schedule: Schedule::new(&config),
            clients: ClientTable::default(),
            events: EventQueue::new(config.max_events),
            role,
            #[cfg(feature = "metrics")]
            metrics: config.metrics.clone().map(Metrics::new),
            unused_viewers: Vec::new(),
            config,
        };
        // An edge is sent its origin's holders.
        if core.role.is_authoritative() {
            core.spawn_holders();
        }
        core
    }

    /// Adds the objects that hold the singletons. They have no states until the game sets those.
    fn spawn_holders(&mut self) {
        for state in self.store.tables.singletons.clone() {
            let id = self.store.spawn(&Archetype::default(), None).ok();
            debug_assert_eq!(id, self.store.tables.holder_of(state), "holders are the first objects");
            id.into_iter().for_each(|id| self.on_spawned(id));
        }
    }

    /// What clients are told of the settings.
    pub(super) fn parameters(&self) -> ServerParameters {
        let ServerConfig { tick_rate, inputs_only, .. } = self.config;
        ServerParameters { tick_rate, periods: self.schedule.level_periods(), inputs_only }
    }

    /// Gives an object that the store has just gained the relevance, priority and rate of its kind.
    pub(crate) fn on_spawned(&mut self, id: NetId) {
        self.interest.add_object(id, &self.store);
        self.schedule.add_object(id, &self.store);
    }

    /// Applies a setting to an object. An origin's edges then do the same.
    pub(crate) fn configure_object(&mut self, id: NetId, setting: ObjectSetting) -> Result<(), Error> {
        let Self { interest, schedule, store, role, .. } = self;
        store.get(id)?;
        match setting {
            ObjectSetting::Position(position) => interest.set_position(id.slot, position),
            ObjectSetting::WasPlaced => interest.mark_placed(id.slot),
            ObjectSetting::Extent(extent) => interest.set_extent(id.slot, extent),
            ObjectSetting::Relevance(relevance) => interest.set_relevance(id.slot, relevance),
            ObjectSetting::Audience(audience, group) => {
                check_audience(audience, &store.tables)?;
                // A held value may be meant for the old group.
                if interest.group_of(id.slot, audience) != group {
                    store.expedite(id.slot);
                }
                interest.set_audience(id.slot, audience, group);
            }
            ObjectSetting::Link(relation, to) if role.is_authoritative() => {
                hierarchy::set_link(store, id, relation, to)?;
            }
            // The owners and parents that follow from the link reach an edge with the objects' states.
            ObjectSetting::Link(relation, to) => store.link(id, relation, to)?,
            ObjectSetting::Priority(priority) => schedule.set_priority(id.slot, priority),
            ObjectSetting::Rate(Some(rate)) if rate.is_nan() || rate <= 0.0 => return Err(Error::BadRate(id)),
            ObjectSetting::Rate(rate) => schedule.set_rate(id.slot, rate),
            ObjectSetting::Handler(ref setting) => interest.apply_setting(SettingTarget::Object(id), setting),
        }
        role.on_object_setting(id, setting);
        Ok(())
    }

    /// Applies a setting to a client. An origin also has it applied on the edges that need it.
    pub(crate) fn configure_client(&mut self, client: ClientId, setting: ClientSetting) -> Result<(), Error> {
        if self.clients.stage(client).is_none() && self.clients.index_of(client).is_none() {
            return if self.clients.has_just_left(client) { Ok(()) } else { Err(Error::NoSuchClient(client)) };
        }
        if let ClientSetting::Audience(audience, _) | ClientSetting::Added(audience, ..) = setting {
            check_audience(audience, &self.store.tables)?;
        }
        if let ClientSetting::Visible(id, _) | ClientSetting::Added(_, id, _) = setting {
            self.store.get(id)?;
        }
        if let ClientSetting::Added(_, id, _) = setting {
            // A held value may be meant for the old audience.
            self.store.expedite(id.slot);
        }
        match (&setting, self.clients.record_mut(client)) {
            (&ClientSetting::Bandwidth(bandwidth), Some(record)) => record.bandwidth = Some(bandwidth),
            (&ClientSetting::Held(is_held), Some(record)) => record.is_held = is_held,
            (&ClientSetting::Spectating(player), Some(record)) => record.spectating = player,
            _ => {}
        }
        if self.clients.stage(client).is_some() {
            self.role.on_client_setting(client, &setting, &self.store);
        }
        self.apply_here(client, setting)
    }

    /// Applies a setting to the connection and the viewer that a client has on this server, if any.
    fn apply_here(&mut self, client: ClientId, setting: ClientSetting) -> Result<(), Error> {
        let Self { interest, store, clients, .. } = self;
        if clients.index_of(client).is_none() {
            return Ok(());
        }
        match (setting, clients.get_mut(client)) {
            (ClientSetting::Viewpoints(viewpoints), _) => interest.set_viewpoints(client, &viewpoints)?,
            (ClientSetting::Visible(id, visible), _) => {
                interest.set_visible(client, store.get(id)?.id.slot, visible, store)?
            }
            (ClientSetting::Audience(audience, groups), _) => {
                interest.set_client_audience(client, audience, &groups)?
            }
            (ClientSetting::Added(audience, id, is_added), _) => {
                interest.set_added(client, audience, store.get(id)?.id.slot, is_added)?
            }
            #[cfg(feature = "edges")]
            (ClientSetting::Overrides(id, overrides), _) => interest.copy_overrides(client, id, overrides, store),
            (ClientSetting::Handler(setting), _) => interest.apply_setting(SettingTarget::Client(client), &setting),
            (ClientSetting::Bandwidth(bandwidth), Some(connected)) => connected.connection.set_bandwidth(bandwidth),
            (ClientSetting::Held(is_held), Some(connected)) => connected.sync.set_held(is_held),
            (ClientSetting::Spectating(player), Some(_)) => {
                player.into_iter().for_each(|player| self.ensure_viewer(player));
                self.unused_viewers.extend(self.interest.restart_view(client, player));
            }
            (_, None) => {}
        }
        Ok(())
    }

    /// Gives a client a viewer on this server. It has none if it has so far been served by another server of the cluster.
    pub(super) fn ensure_viewer(&mut self, client: ClientId) {
        let index = self.clients.index_of(client).unwrap_or_else(|| self.clients.reserve(client));
        if self.interest.viewer(index).is_none() {
            self.interest.add_client(index, client);
            // This fails for a setting whose object has since been destroyed.
            self.role
                .view_settings(client, &mut self.interest)
                .into_iter()
                .for_each(|setting| _ = self.apply_here(client, setting));
        }
    }

    /// Stops updating a client's view, unless its index still has a connection.
    pub(super) fn on_detached(&mut self, client: ClientId) {
        match self
            .clients
            .index_of(client)
            .filter(|&index| self.clients.at(index).is_none())
            .map(|index| self.interest.viewer(index))
        {
            Some(Some(_)) => {
                self.unused_viewers.extend(self.interest.restart_view(client, None).into_iter().chain([client]))
            }
            Some(None) => self.clients.release(client),
            None => {}
        }
    }

    /// Drops the viewers that have no connection, no kept seat and no spectator.
    ///
    /// This comes just before the handlers run, so that no handler sees a client depart and return within one update.
    pub(super) fn drop_unused_viewers(&mut self) {
        let Self { unused_viewers, clients, interest, .. } = self;
        for client in unused_viewers.drain(..) {
            let is_needed = clients.is_away(client) || interest.has_spectators(client);
            if let Some(index) = clients.index_of(client).filter(|&index| !is_needed && clients.at(index).is_none()) {
                interest.remove_client(index);
                clients.release(client);
            }
        }
    }

    /// Passes the settings of the batch leaders that were destroyed in this tick on to their members.
    pub(super) fn inherit_from_leaders(&mut self) {
        let inherited = self.interest.inherit_from_leaders(&self.store);
        if !self.role.is_authoritative() {
            return;
        }
        for (member, setting) in inherited {
            let setting = match setting {
                Inherited::OwnerOnly => ObjectSetting::Relevance(Relevance::Owner),
                Inherited::WasPlaced => ObjectSetting::WasPlaced,
                Inherited::Handler(setting) => ObjectSetting::Handler(setting),
            };
            let result = self.configure_object(member, setting);
            debug_assert!(result.is_ok(), "only living members inherit, and these settings fit any object");
        }
    }
}

/// What the metrics are told as it happens.
#[cfg_attr(not(feature = "metrics"), expect(unused_variables, reason = "there are no metrics to tell"))]
impl Core {
    /// Counts a connection that has ended or was refused.
    pub(super) fn count_end(&self, reason: &DisconnectReason, had_joined: bool) {
        #[cfg(feature = "metrics")]
        self.metrics.iter().for_each(|metrics| metrics.on_end(reason, had_joined));
    }

    /// Counts all the traffic of a connection that is being dropped.
    pub(super) fn count_traffic(&mut self, stats: &ConnectionStats) {
        #[cfg(feature = "metrics")]
        self.metrics.iter_mut().for_each(|metrics| metrics.on_connection_dropped(stats));
    }
}

/// The game names audiences, so only an index that comes from an origin can be out of range.
fn check_audience(audience: usize, tables: &Tables) -> Result<(), Error> {
    let known = tables.protocol.audiences.get(audience);
    known.map(|_| ()).ok_or_else(|| Error::NoSuchAudience(audience.to_string()))
}
