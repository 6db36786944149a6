//! The traits that generated code implements, and through which the runtime reaches a game's types.

use std::fmt::Debug;

use crate::codec::{DecodeError, Replicated, ValueError};
use crate::layout::{Fingerprint, ProtocolTables};
use crate::rpc::CallInfo;

/// A state's index in [`ProtocolTables::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u16);

/// An object kind's index in [`ProtocolTables::objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindId(pub u16);

/// An RPC's index in [`ProtocolTables::rpcs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RpcId(pub u16);

/// Everything that a game replicates. A schema's `protocol` line or the `protocol!` macro implements it.
pub trait Protocol: Sized + 'static {
    /// The calls that can run on the server.
    type ServerRpc: Debug + Send;
    /// The calls that can run on a client.
    type ClientRpc: Debug + Send;
    /// The kinds of object.
    type Kind: Copy + Debug + Eq + Send;
    /// The changes of `notify` fields.
    type Notify: Debug + Send;

    /// The descriptors of every state, object, RPC and input.
    const TABLES: &'static ProtocolTables;

    /// A hash of all that affects the wire. Two builds connect only if theirs are equal.
    fn fingerprint() -> Fingerprint {
        Self::TABLES.fingerprint()
    }

    #[doc(hidden)]
    fn kind(id: KindId) -> Option<Self::Kind>;

    /// Fails on bad arguments, and for a call that cannot run on the server.
    #[doc(hidden)]
    fn server_rpc(id: RpcId, info: CallInfo, args: &[u8]) -> Result<Self::ServerRpc, DecodeError>;

    /// Fails on bad arguments, and for a call that cannot run on a client.
    #[doc(hidden)]
    fn client_rpc(id: RpcId, info: CallInfo, args: &[u8]) -> Result<Self::ClientRpc, DecodeError>;
}

/// A state of the protocol `P`.
pub trait State<P: Protocol>: Replicated {
    /// Its place in the protocol's tables.
    const ID: StateId;
}

/// What an object of the protocol `P` is spawned from: one of its object types, or a tuple of its states.
pub trait Bundle<P: Protocol> {
    /// The object's kind; `None` for a tuple.
    const KIND: Option<KindId>;

    #[doc(hidden)]
    fn visit<V: StateVisitor<P>>(&self, visitor: &mut V) -> Result<(), V::Error>;
}

/// Is shown each state of a [`Bundle`].
pub trait StateVisitor<P: Protocol> {
    /// What ends the visit.
    type Error;

    /// Takes one state.
    fn state<S: State<P>>(&mut self, state: &S) -> Result<(), Self::Error>;
}

/// An RPC of the protocol `P`.
pub trait RpcOf<P: Protocol> {
    /// Its place in the protocol's tables.
    const ID: RpcId;

    /// Appends the arguments, padded to whole bytes.
    #[doc(hidden)]
    fn write_args(&self, out: &mut Vec<u8>) -> Result<(), ValueError>;
}
