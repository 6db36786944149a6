//! The part of a server's API that decides who sees what, and how soon.

use netschema_layout::{Level, Relevance};

use super::server::Server;
use crate::base::ids::Slot;
use crate::interest::{InterestHandler, Merge, Region, Viewpoint, Visibility};
use crate::protocol::Protocol;
use crate::server::settings::{ClientSetting, ObjectSetting};
use crate::world::links::Relation;
use crate::{ClientId, Error, NetId};

/// Interest and priority. Every change takes effect in the next [`send`](Self::send). If several changes in one tick
/// undo one another, nothing is sent for them.
impl<P: Protocol> Server<P> {
    fn slot(&self, id: NetId) -> Result<Slot, Error> {
        self.core.store.get(id).map(|_| id.slot)
    }

    fn audience(name: &str) -> Result<usize, Error> {
        P::TABLES.audiences.binary_search(&name).map_err(|_| Error::NoSuchAudience(name.to_owned()))
    }

    /// Adds a handler. A client sees an object if at least one of the handlers that have an attribute for it matches.
    /// An object for which no handler has an attribute is sent to all clients.
    pub fn add_interest(&mut self, handler: impl InterestHandler) {
        self.core.interest.add_handler(handler, Merge::Any, &self.core.store);
    }

    /// Adds a handler as a filter. A client sees an object only if all the filters that have an attribute for it match.
    /// Filters also apply to a child, a dependency and a member of a batch.
    pub fn add_interest_filter(&mut self, handler: impl InterestHandler) {
        self.core.interest.add_handler(handler, Merge::All, &self.core.store);
    }

    /// The handler or filter of type `H`, so that you can set its rules and attributes.
    pub fn interest<H: InterestHandler>(&mut self) -> Option<&mut H> {
        self.core.interest.handler_mut()
    }

    /// Sets where a client looks from.
    pub fn set_viewpoints(&mut self, client: ClientId, viewpoints: &[Viewpoint]) -> Result<(), Error> {
        self.core.configure_client(client, ClientSetting::Viewpoints(viewpoints.into()))
    }

    /// Places an object by hand, or with `None`, by its `position` field again. A NaN counts as infinitely far.
    ///
    /// An object that is left with no position is near no client.
    pub fn set_position(&mut self, id: NetId, position: Option<[f32; 3]>) -> Result<(), Error> {
        if position.is_none() && self.core.interest.is_placed_by_hand(self.slot(id)?) {
            self.core.configure_object(id, ObjectSetting::WasPlaced)?;
        }
        self.core.configure_object(id, ObjectSetting::Position(position))
    }

    /// Gives an object a size, so that it is in view as soon as its edge is.
    pub fn set_extent(&mut self, id: NetId, extent: Region) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Extent(extent))
    }

    /// Overrides the `relevance` of an object's kind.
    pub fn set_relevance(&mut self, id: NetId, relevance: Relevance) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Relevance(relevance))
    }

    /// Shows or hides an object for one client, whatever the handlers say. `None` leaves it to the handlers again.
    ///
    /// An owner always sees its objects, and a child is seen only with its parent.
    ///
    /// The setting extends to the rest of the object's batch, and stays when the batch breaks up. Showing one object
    /// of a batch does not show another that was itself hidden, is only for its owner or is rejected by a filter.
    pub fn set_visible(&mut self, client: ClientId, id: NetId, visible: Option<bool>) -> Result<(), Error> {
        self.slot(id)?;
        self.core.configure_client(client, ClientSetting::Visible(id, visible))
    }

    /// Puts an object in one numbered group of a named audience, such as team 2, or in none.
    pub fn set_audience(&mut self, id: NetId, audience: &str, group: Option<u32>) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Audience(Self::audience(audience)?, group))
    }

    /// Puts a client in exactly these groups of a named audience. The client is then in that audience for every object
    /// that is in one of the groups.
    pub fn set_client_audience(&mut self, client: ClientId, audience: &str, groups: &[u32]) -> Result<(), Error> {
        self.core.configure_client(client, ClientSetting::Audience(Self::audience(audience)?, groups.into()))
    }

    /// Adds one client to a named audience of one object, as when a player opens a chest, or takes it out again. This is
    /// independent of the groups that the two are in.
    pub fn set_in_audience(&mut self, client: ClientId, id: NetId, audience: &str, is_in: bool) -> Result<(), Error> {
        self.slot(id)?;
        self.core.configure_client(client, ClientSetting::Added(Self::audience(audience)?, id, is_in))
    }

    /// Makes an object a child, which takes its parent's level and owner, arrives after it, and ends with it.
    ///
    /// A client sees the child with its parent, unless the child is hidden from that client, is only for its owner or
    /// is rejected by a filter.
    pub fn set_parent(&mut self, id: NetId, parent: Option<NetId>) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Link(Relation::Parent, parent))
    }

    /// An object's parent.
    pub fn parent(&self, id: NetId) -> Option<NetId> {
        self.core.store.get(id).ok()?.newest().header.parent.some()
    }

    /// Makes an object depend on another, as a rider does on a vehicle. A client that sees the rider also gets the
    /// vehicle, and gets it first.
    ///
    /// The client does not get the vehicle if the vehicle, its parent or its batch leader is hidden from the client, is
    /// only for its owner or is rejected by a filter.
    pub fn set_dependency(&mut self, id: NetId, on: Option<NetId>) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Link(Relation::Dependency, on))
    }

    /// Puts an object in the batch of `leader`. A batch has its leader's position, level and priority. All the objects
    /// that a client sees of a batch are from the same tick.
    ///
    /// A client sees the object only with its leader, and only if the object's own rules, other than distance, allow
    /// it. If the leader is destroyed, the object takes over the leader's rules where it has none of its own, so that
    /// it is not revealed to more clients.
    pub fn set_batch(&mut self, id: NetId, leader: Option<NetId>) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Link(Relation::Batch, leader))
    }

    /// Overrides the `priority` of an object's kind.
    pub fn set_priority(&mut self, id: NetId, priority: f32) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Priority(priority))
    }

    /// Overrides the `rate` of an object's kind: the most updates a second, or with `None`, one on every tick.
    ///
    /// The rate does not delay the object's spawn, its despawn, a change of audience or the state that a call needs. A
    /// rate must be greater than zero.
    pub fn set_rate(&mut self, id: NetId, rate: Option<f32>) -> Result<(), Error> {
        self.core.configure_object(id, ObjectSetting::Rate(rate))
    }

    /// The level at which a client sees an object as of the last `send`, or `None` if it does not see the object.
    ///
    /// For the client of an edge, ask the edge's server.
    pub fn level(&self, client: ClientId, id: NetId) -> Option<Level> {
        Some(self.core.clients.get(client)?.state.view_of(self.slot(id).ok()?)?.level)
    }

    /// Why a client does or does not see an object, by the handlers' results in the last `send`.
    ///
    /// For the client of an edge, ask the edge's server.
    pub fn explain(&self, client: ClientId, id: NetId) -> Result<Visibility, Error> {
        let (index, core) = (self.core.clients.index_of(client).ok_or(Error::NoSuchClient(client))?, &self.core);
        core.interest.explain(index, self.slot(id)?, &core.store).ok_or(Error::NoSuchClient(client))
    }
}
