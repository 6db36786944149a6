//! What a client tells the game.

use crate::base::queue::EventQueue;
use crate::protocol::notify::FieldChange;
use crate::protocol::rpc::{Answer, CallError, Outcome};
use crate::protocol::{Protocol, StateId};
use crate::replicate::rpc::RpcMessage;
use crate::replicate::state::Change;
use crate::{ClientId, Correction, DisconnectReason, EndReason, NetId, Tick};

/// What a client tells the game, in the order that it happened.
#[derive(Debug)]
#[non_exhaustive]
pub enum ClientEvent<P: Protocol> {
    /// The server has accepted this client.
    #[non_exhaustive]
    Connected {
        /// Its id.
        client: ClientId,
    },
    /// The connection is lost, and the client is [trying to return](crate::Client::reconnect_with) to its seat. Its objects stay
    /// as they were. [`Reconnected`](Self::Reconnected) or [`Disconnected`](Self::Disconnected) follows.
    #[non_exhaustive]
    Reconnecting {
        /// How the connection was lost.
        reason: DisconnectReason,
    },
    /// The client has its seat again. The usual events follow for all that has changed meanwhile, and then
    /// [`Synced`](Self::Synced).
    #[non_exhaustive]
    Reconnected {},
    /// The server is [holding back](crate::Server::set_held) this client's state. [`Synced`](Self::Synced) follows the release.
    #[non_exhaustive]
    Held {},
    /// Everything that was in view on joining, on reconnecting or at the end of a hold has arrived, and what was not has ended.
    #[non_exhaustive]
    Synced {
        /// The tick in which the server learned that everything had arrived.
        tick: Tick,
    },
    /// An object has arrived, with all its states.
    #[non_exhaustive]
    Spawned {
        /// The object.
        id: NetId,
        /// Its kind, unless it was spawned from a tuple.
        kind: Option<P::Kind>,
        /// Its owner.
        owner: Option<ClientId>,
        /// Its parent, which has arrived before it. The parent can be absent only if this object is sent just for its
        /// last state or its calls, because it is destroyed or out of view, or because this client is held.
        parent: Option<NetId>,
        /// Its key, if it was [placed in a map](crate::Server::spawn_placed).
        key: Option<u64>,
        /// Whether it returns from the client's cache. Events follow for the states that it gained and lost meanwhile.
        returned: bool,
        /// The provisional id of the [predicted spawn](crate::PredictedObjects::spawn) whose place it takes.
        predicted: Option<NetId>,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// The server has not [confirmed](crate::Server::confirm_spawn) an object that this client predicted.
    #[non_exhaustive]
    SpawnWithdrawn {
        /// The provisional id of the [predicted spawn](crate::PredictedObjects::spawn).
        id: NetId,
    },
    /// An object has gained a state.
    #[non_exhaustive]
    StateAdded {
        /// The object.
        id: NetId,
        /// The state, to compare with a [`State::ID`](crate::State::ID).
        state: StateId,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// An object has lost a state.
    #[non_exhaustive]
    StateRemoved {
        /// The object.
        id: NetId,
        /// The state, to compare with a [`State::ID`](crate::State::ID).
        state: StateId,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// An object has a new owner, or none.
    #[non_exhaustive]
    OwnerChanged {
        /// The object.
        id: NetId,
        /// Its owner.
        owner: Option<ClientId>,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// An object has a new parent, or none.
    #[non_exhaustive]
    ParentChanged {
        /// The object.
        id: NetId,
        /// Its parent.
        parent: Option<NetId>,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// A `notify` field has changed. Every update that came in the same packet has been applied.
    ///
    /// A field raises no event when it starts or stops being sent to this client, or when this client writes it.
    #[non_exhaustive]
    Notify {
        /// The object, or [`NetId::NONE`] if the state is a singleton.
        id: NetId,
        /// The state and its field, with the value that this client read before and the new value.
        change: P::Notify,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// The server has overruled a state that this client [writes](crate::Client::set). Everything that the client wrote
    /// to the state before this event is void. It reads the server's value until it writes again.
    #[non_exhaustive]
    Corrected {
        /// The object.
        id: NetId,
        /// The state, to compare with a [`State::ID`](crate::State::ID).
        state: StateId,
        /// Why. Of several corrections in one update, this is the last.
        cause: Correction,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// An object that ended as [`Cached`](EndReason::Cached) has been dropped from the cache. If it comes back, it
    /// arrives as a new object.
    #[non_exhaustive]
    Evicted {
        /// The object.
        id: NetId,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// An object has ended. It can still be read until the next event is polled.
    #[non_exhaustive]
    Despawned {
        /// The object.
        id: NetId,
        /// Why.
        reason: EndReason,
        /// The server's tick of the update.
        tick: Tick,
    },
    /// A call is to run here.
    Rpc(P::ClientRpc),
    /// A request that this client made has ended.
    Answered(Answer<P>),
    /// A reliable call that this client made was refused by the server, or could not reach one or more recipients.
    #[non_exhaustive]
    CallFailed {
        /// The call's target.
        target: NetId,
        /// The RPC, and why.
        error: CallError,
    },
    /// The server has [another build](crate::ServerConfig::compatible_clients), and has sent a value that this build's
    /// field cannot hold. The game reads the nearest number, or the first elements. A field raises this event only once.
    #[non_exhaustive]
    Clamped {
        /// The object or the call's target, or [`NetId::NONE`] if there is none.
        id: NetId,
        /// The state or the RPC, and the place within it, such as `Vitals.health`.
        field: String,
    },
    /// The connection has ended, or could not be made. This is the last event. Objects can still be read as they were.
    #[non_exhaustive]
    Disconnected {
        /// Why.
        reason: DisconnectReason,
    },
}

/// A [`ClientEvent`] without the game's types. It is given them when it is polled.
#[derive(Debug)]
pub(crate) enum Event {
    Connected(ClientId),
    Reconnecting(DisconnectReason),
    Reconnected,
    Held,
    Synced(Tick),
    Object { id: NetId, tick: Tick, change: Change, predicted: Option<NetId> },
    SpawnWithdrawn(NetId),
    Notify { id: NetId, change: Box<FieldChange>, tick: Tick },
    Corrected { id: NetId, state: StateId, cause: Correction, tick: Tick },
    Call(RpcMessage),
    Answered(Outcome),
    CallFailed { target: NetId, error: CallError },
    Clamped { id: NetId, field: String },
    Disconnected(DisconnectReason),
}

pub(crate) type Events = EventQueue<Event>;

impl<P: Protocol> ClientEvent<P> {
    pub(super) fn of_change(id: NetId, tick: Tick, change: Change, predicted: Option<NetId>) -> Self {
        match change {
            Change::Spawned { kind, key, header, returned } => {
                let (owner, parent) = (header.owner.some(), header.parent.some());
                Self::Spawned { id, kind: kind.and_then(P::kind), owner, parent, key, returned, predicted, tick }
            }
            Change::StateAdded(state) => Self::StateAdded { id, state, tick },
            Change::StateRemoved(state) => Self::StateRemoved { id, state, tick },
            Change::Owner(owner) => Self::OwnerChanged { id, owner: owner.some(), tick },
            Change::Parent(parent) => Self::ParentChanged { id, parent: parent.some(), tick },
            Change::Ended(end) => Self::Despawned { id, reason: end.reason(), tick },
            Change::Evicted => Self::Evicted { id, tick },
        }
    }
}
