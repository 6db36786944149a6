//! What a server tells the game.

use std::net::SocketAddr;

use super::route::Arrival;
use crate::protocol::notify::FieldChange;
use crate::protocol::rpc::{Answer, CallError, Outcome};
use crate::protocol::{Protocol, StateId};
use crate::replicate::rpc::RpcMessage;
use crate::{ClientId, DisconnectReason, NetId, WriteRefusal};

/// What a server tells the game.
#[derive(Debug)]
#[non_exhaustive]
pub enum ServerEvent<P: Protocol> {
    /// A client wants to join a server that [screens joins](crate::ServerConfig::screen_joins). It is sent nothing until
    /// the game calls [`accept`](crate::Server::accept) or [`refuse`](crate::Server::refuse), in any later tick.
    #[non_exhaustive]
    JoinRequested {
        /// The client.
        client: ClientId,
        /// What it gave to [`ClientConfig::credentials`](crate::ClientConfig::credentials).
        credentials: Vec<u8>,
        /// Where it is, if on a network.
        address: Option<SocketAddr>,
    },
    /// A client has joined. It is sent state from this tick on.
    #[non_exhaustive]
    Joined {
        /// The client.
        client: ClientId,
    },
    /// A connection ended before its client had joined.
    #[non_exhaustive]
    JoinFailed {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
    },
    /// A client that had joined is gone. Its objects have no owner now.
    #[non_exhaustive]
    Left {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
        /// What it owned, by ascending id. The next `send` ends those that are [to end](crate::OnLeave).
        objects: Vec<NetId>,
    },
    /// An owner's write has changed a `notify` field. The game's own writes raise none.
    #[non_exhaustive]
    Notify {
        /// The object.
        id: NetId,
        /// Its owner, who wrote it.
        client: ClientId,
        /// The state and its field, with the old and the new value.
        change: P::Notify,
    },
    /// An owner's write was not stored. The owner is corrected, and its other writes in flight are void.
    #[non_exhaustive]
    WriteRefused {
        /// The object.
        id: NetId,
        /// Its owner.
        client: ClientId,
        /// The state, to compare with a [`State::ID`](crate::State::ID).
        state: StateId,
        /// Why.
        reason: WriteRefusal,
    },
    /// A call is to run here.
    Rpc(P::ServerRpc),
    /// A request that this server made has ended.
    Answered(Answer<P>),
    /// A reliable call that this server made could not be sent to one of its recipients, or was refused.
    #[non_exhaustive]
    CallFailed {
        /// The call's target.
        target: NetId,
        /// The recipient; [`ClientId::NONE`] if the call was made on a client's behalf and refused.
        client: ClientId,
        /// The RPC, and why.
        error: CallError,
    },
    /// The bus between an [origin](crate::Server::origin) and its edges has a fault that an operator has to mend, such
    /// as a refused permission. The text says how.
    BusError(String),
}

/// A [`ServerEvent`] before its types are known.
#[derive(Debug)]
pub(super) enum Event {
    JoinRequested {
        client: ClientId,
        credentials: Vec<u8>,
        address: Option<SocketAddr>,
    },
    Joined {
        client: ClientId,
    },
    JoinFailed {
        client: ClientId,
        reason: DisconnectReason,
    },
    Left {
        client: ClientId,
        reason: DisconnectReason,
        objects: Vec<NetId>,
    },
    Notify {
        id: NetId,
        client: ClientId,
        change: Box<FieldChange>,
    },
    WriteRefused {
        id: NetId,
        client: ClientId,
        state: StateId,
        reason: WriteRefusal,
    },
    Call(RpcMessage),
    /// A call or a reply in a client's name.
    Arrived(Arrival),
    Answered(Outcome),
    BusError(String),
    CallFailed {
        target: NetId,
        client: ClientId,
        error: CallError,
    },
}
