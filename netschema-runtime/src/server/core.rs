//! The data that every part of the server works on.

use std::sync::Arc;

use super::client_table::ClientTable;
use super::config::ServerConfig;
use super::connected::Stage;
use super::event::Event;
use super::role::{ClientCommand, ClusterRole};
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
use crate::{ClientId, Error, NetId, Relevance};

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

    /// Applies a setting to a client, or has the client's edge do so.
    pub(crate) fn configure_client(&mut self, client: ClientId, setting: ClientSetting) -> Result<(), Error> {
        let Self { interest, store, clients, role, .. } = self;
        if let Some(stage) = clients.edge_stage(client) {
            // The edge cannot return an error, so the one that it would meet is returned here.
            let needs_view = !matches!(setting, ClientSetting::Bandwidth(_) | ClientSetting::Held(_));
            if needs_view && stage != Stage::Joined {
                return Err(Error::NoSuchClient(client));
            }
            role.command(client, ClientCommand::Set(setting));
            return Ok(());
        }
        if clients.has_just_left(client) {
            return Ok(());
        }
        let connected = clients.get_mut(client).ok_or(Error::NoSuchClient(client));
        match setting {
            ClientSetting::Viewpoints(viewpoints) => interest.set_viewpoints(client, &viewpoints)?,
            ClientSetting::Visible(id, visible) => {
                store.get(id)?;
                interest.set_visible(client, id.slot, visible, store)?;
            }
            ClientSetting::Audience(audience, groups) => {
                check_audience(audience, &store.tables)?;
                interest.set_client_audience(client, audience, &groups)?;
            }
            ClientSetting::Handler(setting) => interest.apply_setting(SettingTarget::Client(client), &setting),
            ClientSetting::Bandwidth(bandwidth) => connected?.connection.set_bandwidth(bandwidth),
            ClientSetting::Held(held) => connected?.is_held = held,
        }
        Ok(())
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

/// The game names audiences, so only an index that comes from an origin can be out of range.
fn check_audience(audience: usize, tables: &Tables) -> Result<(), Error> {
    let known = tables.protocol.audiences.get(audience);
    known.map(|_| ()).ok_or_else(|| Error::NoSuchAudience(audience.to_string()))
}
