//! The game's say in who sees what, and how soon, as it travels to the edges.

use std::mem::discriminant;

use smallvec::SmallVec;

use crate::interest::{HandlerSetting, Region, SettingTarget, Viewpoint};
use crate::server::Core;
use crate::value::wire::fields;
use crate::world::hierarchy;
use crate::world::store::Relation;
use crate::{Bandwidth, ClientId, Error, NetId, Relevance};

/// A setting of an object. Every edge gets it, and a late one gets those that are in force.
#[derive(Clone, Debug)]
pub(in crate::server) enum ObjectRule {
    Position(Option<[f32; 3]>),
    Extent(Region),
    Relevance(Relevance),
    Audience(usize, Option<u32>),
    Link(Relation, Option<NetId>),
    Priority(f32),
    Rate(Option<f32>),
    Handler(HandlerSetting),
    /// It has had a position. An edge that joins later could not tell from its states.
    WasPlaced,
}

/// A setting of a client. Only its edge gets it.
#[derive(Clone, Debug)]
pub(in crate::server) enum ClientRule {
    Viewpoints(SmallVec<[Viewpoint; 1]>),
    Visible(NetId, Option<bool>),
    Audience(usize, SmallVec<[u32; 4]>),
    Handler(HandlerSetting),
    Bandwidth(Bandwidth),
    Held(bool),
}

fields!(enum Relevance { 0 Interest, 1 Always, 2 Owner });
fields!(enum Relation { 0 Parent, 1 Dependency, 2 Batch });
fields!(enum Bandwidth { 0 UpTo(rate), 1 Unlimited });
fields!(enum ObjectRule {
    0 Position(position),
    1 Extent(extent),
    2 Relevance(relevance),
    3 Audience(audience, group),
    4 Link(relation, to),
    5 Priority(priority),
    6 Rate(rate),
    7 Handler(setting),
    8 WasPlaced,
});
fields!(enum ClientRule {
    0 Viewpoints(viewpoints),
    1 Visible(id, visible),
    2 Audience(audience, groups),
    3 Handler(setting),
    4 Bandwidth(bandwidth),
    5 Held(held),
});

impl ObjectRule {
    /// Whether both set the same thing.
    pub(super) fn replaces(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Audience(ours, _), Self::Audience(theirs, _)) => ours == theirs,
            (Self::Link(ours, _), Self::Link(theirs, _)) => ours == theirs,
            (Self::Handler(ours), Self::Handler(theirs)) => discriminant(ours) == discriminant(theirs),
            _ => discriminant(self) == discriminant(other),
        }
    }
}

impl Core {
    /// Applies a setting of an object, and has the edges, if any, do the same.
    pub(in crate::server) fn rule_object(&mut self, id: NetId, rule: ObjectRule) -> Result<(), Error> {
        self.store.get(id)?;
        let Self { interest, schedule, store, .. } = self;
        match rule {
            ObjectRule::Position(position) => interest.set_position(id.slot, position),
            ObjectRule::WasPlaced => interest.mark_placed(id.slot),
            ObjectRule::Extent(extent) => interest.set_extent(id.slot, extent),
            ObjectRule::Relevance(relevance) => interest.set_relevance(id.slot, relevance),
            ObjectRule::Audience(audience, group) => {
                self.check_audience(audience)?;
                self.interest.set_audience(id.slot, audience, group);
            }
            // An edge is told of the owners and parents that follow from a link.
            ObjectRule::Link(relation, to) if self.front.is_some() => store.link(id, relation, to)?,
            ObjectRule::Link(relation, to) => hierarchy::set_link(store, id, relation, to)?,
            ObjectRule::Priority(priority) => schedule.set_priority(id.slot, priority),
            ObjectRule::Rate(Some(rate)) if rate.is_nan() || rate <= 0.0 => return Err(Error::BadRate(id)),
            ObjectRule::Rate(rate) => schedule.set_rate(id.slot, rate),
            ObjectRule::Handler(ref setting) => interest.apply_setting(SettingTarget::Object(id), setting),
        }
        if let Some(origin) = &mut self.origin {
            origin.publisher.note(id, rule);
        }
        Ok(())
    }

    /// Applies a setting of a client that is served here.
    pub(super) fn rule_client(&mut self, client: ClientId, rule: ClientRule) -> Result<(), Error> {
        match rule {
            ClientRule::Viewpoints(viewpoints) => self.interest.set_viewpoints(client, &viewpoints)?,
            ClientRule::Visible(id, visible) => {
                self.store.get(id)?;
                self.interest.set_visible(client, id.slot, visible, &self.store)?;
            }
            ClientRule::Audience(audience, groups) => {
                self.check_audience(audience)?;
                self.interest.set_client_audience(client, audience, &groups)?;
            }
            ClientRule::Handler(setting) => self.interest.apply_setting(SettingTarget::Client(client), &setting),
            ClientRule::Bandwidth(bandwidth) => self.roster.get_mut(client)?.connection.set_bandwidth(bandwidth),
            ClientRule::Held(held) => self.roster.get_mut(client)?.is_held = held,
        }
        Ok(())
    }

    fn check_audience(&self, audience: usize) -> Result<(), Error> {
        let known = self.store.tables.protocol.audiences.get(audience);
        known.map(|_| ()).ok_or_else(|| Error::NoSuchAudience(audience.to_string()))
    }
}
