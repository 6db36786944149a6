//! What is known about a call apart from its arguments. The traits of a protocol pass this on when they decode a call.

use crate::{ClientId, NetId, Tick, ViewTime};

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The server.
    Server,
    /// A client, as the server has checked, or the server [on its behalf](crate::Server::on_behalf_of).
    Client(ClientId),
}

impl Caller {
    /// The client, unless the server made the call in its own name.
    pub const fn client(self) -> Option<ClientId> {
        match self {
            Self::Server => None,
            Self::Client(client) => Some(client),
        }
    }
}

/// A [`Call`](crate::Call) without its arguments.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub(crate) target: NetId,
    pub(crate) caller: Caller,
    pub(crate) by_owner: bool,
    pub(crate) tick: Tick,
    pub(crate) view_time: ViewTime,
    pub(crate) back: ReturnPath,
    /// The group that a global call to a named audience is for.
    pub(crate) group: Option<u32>,
}

impl CallInfo {
    /// The details of a call that the server makes in `tick`.
    pub(crate) fn new(target: NetId, tick: Tick) -> Self {
        Self {
            target,
            caller: Caller::Server,
            by_owner: false,
            tick,
            view_time: tick.into(),
            back: ReturnPath::HERE,
            group: None,
        }
    }
}

/// Identifies one request among all that the same server or client has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

impl RequestId {
    /// Stands in for a call that has no reply.
    pub(crate) const NONE: Self = Self(0);
}

/// Where to send the reply to a call, or the report that it failed.
#[derive(Clone, Copy, Debug)]
pub struct ReturnPath {
    /// On a server, the client whose connection brought the call; [`ClientId::NONE`] if the server made it.
    pub(crate) origin: ClientId,
    /// The id that the origin gave the request.
    pub(crate) request: RequestId,
}

impl ReturnPath {
    /// The path of a call that this peer made itself, and that needs no reply.
    pub(crate) const HERE: Self = Self { origin: ClientId::NONE, request: RequestId::NONE };
}
