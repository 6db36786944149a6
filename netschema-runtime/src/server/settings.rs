//! What the game can set for an object or a client, as values that an origin can pass on to its edges.

use smallvec::SmallVec;

use crate::interest::{HandlerSetting, Region, Viewpoint};
use crate::world::store::Relation;
use crate::{Bandwidth, ClientId, NetId, Relevance};

#[derive(Clone, Debug)]
pub(crate) enum ObjectSetting {
    Position(Option<[f32; 3]>),
    Extent(Region),
    Relevance(Relevance),
    /// The index of a named audience, and the object's group in it.
    Audience(usize, Option<u32>),
    Link(Relation, Option<NetId>),
    Priority(f32),
    Rate(Option<f32>),
    Handler(HandlerSetting),
    /// The object has had a position, so without one it is near no client. An edge that joins later could not tell that
    /// from the object's states.
    WasPlaced,
}

#[derive(Clone, Debug)]
pub(crate) enum ClientSetting {
    Viewpoints(SmallVec<[Viewpoint; 1]>),
    Visible(NetId, Option<bool>),
    /// What all calls of `set_visible` have come to for one object. An origin sends this to a server that is new to the client.
    #[cfg(feature = "edges")]
    Overrides(NetId, crate::interest::Overrides),
    /// The index of a named audience, and the client's groups in it.
    Audience(usize, SmallVec<[u32; 4]>),
    /// The index of a named audience, an object, and whether the client is added to that audience of the object.
    Added(usize, NetId, bool),
    #[cfg_attr(not(feature = "edges"), expect(dead_code, reason = "the game gives these to a handler directly"))]
    Handler(HandlerSetting),
    Bandwidth(Bandwidth),
    Held(bool),
    /// The client that this one views as.
    Spectating(Option<ClientId>),
}
