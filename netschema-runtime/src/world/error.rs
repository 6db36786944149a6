//! Why a change to the world was not made.

use std::fmt;

use crate::value::codec::ValueError;
use crate::{ClientId, NetId};

/// Why a change to the world was not made. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The object was destroyed, or never existed.
    #[error("{0} does not exist")]
    NoSuchObject(NetId),
    /// The client has left, or never existed.
    #[error("{0} has left, or never existed")]
    NoSuchClient(ClientId),
    /// The client is not at the stage of joining that the operation needs.
    #[error("this needs a client that {needed}, but {client} {stage}")]
    #[non_exhaustive]
    WrongStage {
        /// The client.
        client: ClientId,
        /// The stage that it is at.
        stage: JoinStage,
        /// The stage that the operation needs.
        needed: JoinStage,
    },
    /// A value does not fit its field: a number is outside its range or is a NaN, a string or a collection is over its
    /// `max`, a reference names the wrong kind of object, or a codec failed.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// An object keeps the states that its kind declares.
    #[error("`{state}` cannot be removed from a `{kind}`, which declares it")]
    StateOfKind {
        /// The state.
        state: &'static str,
        /// The object's kind.
        kind: &'static str,
    },
    /// A `once` field cannot change after the tick in which its state was added.
    #[error("`{state}.{field}` is marked `once`, and cannot change after the tick in which its state was added")]
    Once {
        /// The state.
        state: &'static str,
        /// Its field.
        field: &'static str,
    },
    /// The object lacks the state, or the state has no such `conditional` field.
    #[error("the object has no `{state}` with a `conditional` field `{field}`")]
    NoSuchCondition {
        /// The state.
        state: &'static str,
        /// The name that was given.
        field: String,
    },
    /// A singleton was given to an object, or in an ECS to several entities.
    #[error("`{state}` is a singleton, so there is only one and no object can have it; write it with `set_singleton`")]
    Singleton {
        /// The state.
        state: &'static str,
    },
    /// A state that is not a singleton belongs to an object.
    #[error("`{state}` is not a singleton; declare it with `singleton`, or `set` it on an object")]
    NotSingleton {
        /// The state.
        state: &'static str,
    },
    /// Only a state with `authority = owner` is written by clients.
    #[error("`{state}` is written only by the server; give it `authority = owner` to let an object's owner write it")]
    ServerAuthority {
        /// The state.
        state: &'static str,
    },
    /// An owner cannot change a field that it is never sent.
    #[error(
        "`{state}.{field}` is not sent to the owner, so only the server can change it; to let the owner write it, remove its `audience`"
    )]
    HiddenFromOwner {
        /// The state.
        state: &'static str,
        /// Its field.
        field: &'static str,
    },
    /// A client writes only the objects that it owns.
    #[error("{0} does not belong to this client")]
    NotOwner(NetId),
    /// The object lacks the state, and only [`Server::set`](crate::Server::set) adds one.
    #[error("{id} has no `{state}`, and only the server's `set` can add it")]
    NoSuchState {
        /// The object.
        id: NetId,
        /// The state.
        state: &'static str,
    },
    /// The client has yet to be accepted, or has been disconnected.
    #[error("the client is not connected")]
    NotConnected,
    /// The server takes [only inputs](crate::ServerConfig::inputs_only) from its clients.
    #[error("the server takes nothing but inputs from its clients")]
    InputsOnly,
    /// The protocol declares no such audience.
    #[error("the protocol has no audience `{0}`")]
    NoSuchAudience(String),
    /// An RPC is marked `validated`, and the server has no validator for it.
    #[error("`{0}` is marked `validated`, but the server has no validator for it; add one with `validate_calls`")]
    NoValidator(&'static str),
    /// A child always has its parent's owner, so its own cannot be set.
    #[error("{child} has the owner of its parent, {parent}; set that one's instead")]
    HasParent {
        /// The object.
        child: NetId,
        /// Its parent.
        parent: NetId,
    },
    /// The parent, dependency or batch cannot be set.
    #[error("{from} cannot be linked to {to}: {why}")]
    BadLink {
        /// The object.
        from: NetId,
        /// What it was to be linked to.
        to: NetId,
        /// The rule that forbids the link.
        why: &'static str,
    },
    /// A rate is a number of updates a second. At zero, an object would never be updated.
    #[error("the rate of {0} must be greater than zero")]
    BadRate(NetId),
    /// Another living object has this map key.
    #[error("the map key {key} belongs to {holder}")]
    KeyInUse {
        /// The key.
        key: u64,
        /// The object that has it.
        holder: NetId,
    },
    /// All 4,194,304 slots are in use.
    #[error("there is no room for another object")]
    TooManyObjects,
}

/// How far a client has come in joining a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum JoinStage {
    /// It has [asked to join](crate::ServerEvent::JoinRequested), and waits for the game's decision.
    Requested,
    /// It has been accepted, and has yet to confirm that.
    Accepted,
    /// It has [joined](crate::ServerEvent::Joined).
    Joined,
}

impl fmt::Display for JoinStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "is waiting for `accept` or `refuse`",
            Self::Accepted => "has been accepted",
            Self::Joined => "has joined",
        })
    }
}
