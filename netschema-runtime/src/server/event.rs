//! What a server tells the game.

use std::net::SocketAddr;

use super::application::Application;
use super::validate::WriteRefusal;
use crate::protocol::notify::FieldChange;
use crate::protocol::rpc::{Answer, CallError, Outcome};
use crate::protocol::{Protocol, StateId};
use crate::replicate::rpc::RpcMessage;
use crate::value::layout::Fingerprint;
use crate::{ClientId, ConnectionStats, DisconnectReason, NetId};

/// What a server tells the game.
#[derive(Debug)]
#[non_exhaustive]
pub enum ServerEvent<P: Protocol> {
    /// A client wants to join a server that [screens joins](crate::ServerConfig::screen_joins). It is sent nothing
    /// until the game calls [`accept`](crate::Server::accept) or [`refuse`](crate::Server::refuse), in any later tick.
    /// A full server raises this too, so that the game can make room first.
    #[non_exhaustive]
    JoinRequested {
        /// The client.
        client: ClientId,
        /// What the client gave to [`ClientConfig::credentials`](crate::ClientConfig::credentials).
        credentials: Vec<u8>,
        /// The client's address, if it is on a network.
        address: Option<SocketAddr>,
        /// The [fingerprint](crate::Server::fingerprint_of) of the client's build.
        fingerprint: Fingerprint,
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
        /// The objects that the game gave it on accepting it. They are treated as in [`Left`](Self::Left).
        objects: Vec<NetId>,
    },
    /// A client has lost its connection, and its [seat is kept](crate::ServerConfig::keep_seats). It still owns its objects.
    /// [`Reconnected`](Self::Reconnected) or [`Left`](Self::Left) follows.
    #[non_exhaustive]
    Dropped {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
    },
    /// A client that had [dropped](Self::Dropped) is back. It is sent state from this tick on.
    #[non_exhaustive]
    Reconnected {
        /// The client.
        client: ClientId,
    },
    /// A client that had joined is gone. Its objects have no owner now.
    #[non_exhaustive]
    Left {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
        /// The objects that it owned, by ascending id. The next `send` applies their [`OnLeave`](crate::OnLeave).
        objects: Vec<NetId>,
        /// The last statistics of its connection. An origin has them only if the client's edge reported the end.
        stats: Option<ConnectionStats>,
    },
    /// An owner's write has changed a `notify` field. The game's own writes raise no such event.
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
        /// The recipient, or [`ClientId::NONE`] if the call was made on a client's behalf and refused.
        client: ClientId,
        /// The RPC, and why the call failed.
        error: CallError,
    },
    /// The bus between an origin and its edges has a fault that an operator has to fix, such
    /// as a refused permission. The text says how to fix it.
    #[non_exhaustive]
    BusError {
        /// What is wrong, and what to do about it.
        message: String,
    },
}

/// A [`ServerEvent`] without the game's types.
#[derive(Debug)]
pub(crate) enum Event {
    JoinRequested {
        client: ClientId,
        application: Application,
        fingerprint: Fingerprint,
    },
    Joined {
        client: ClientId,
    },
    JoinFailed {
        client: ClientId,
        reason: DisconnectReason,
        objects: Vec<NetId>,
    },
    Dropped {
        client: ClientId,
        reason: DisconnectReason,
    },
    Reconnected {
        client: ClientId,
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
    /// A call that the game made in its own name, and that runs here.
    OwnCall(RpcMessage),
    ClientCall(IncomingCall),
    Answered(Outcome),
    #[cfg(feature = "edges")]
    BusError(String),
    CallFailed {
        target: NetId,
        client: ClientId,
        error: CallError,
    },
}

/// A call or a reply in a client's name, which has passed the checks that need no types.
#[derive(Debug)]
pub(crate) struct IncomingCall {
    pub call: RpcMessage,
    pub progress: CallProgress,
}

/// What the end of a tick has done with a call that the game had not polled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallProgress {
    /// Nothing yet.
    New,
    /// It was left for the game to poll.
    Unpolled,
    /// It was validated and relayed, and is still to run here.
    Relayed,
    /// It was relayed or refused, and its event is about to be dropped.
    Done,
}
