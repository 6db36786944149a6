//! The traits that generated code implements, and through which the runtime reaches a game's types.

use std::fmt::{self, Debug};

use crate::protocol::call_info::CallInfo;
use crate::value::codec::{DecodeError, LaneReader, Replicated, ValueError};
use crate::value::layout::{Authority, Fingerprint, Layout, ProtocolTables, Routing};

/// A state's index in [`ProtocolTables::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u16);

/// An object kind's index in [`ProtocolTables::objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindId(pub u16);

/// An RPC's index in [`ProtocolTables::rpcs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RpcId(pub u16);

/// An input's index in [`ProtocolTables::inputs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InputId(pub u16);

/// Everything that a game replicates. A schema's `protocol` line or the `protocol!` macro implements it.
///
/// Only generated code may implement this, [`Replicated`], [`State`], [`Bundle`], [`RpcOf`], [`InputOf`] and
/// [`Request`]. They have hidden items, which any release may change.
pub trait Protocol: Debug + Sized + 'static {
    /// The calls that can run on the server.
    type ServerRpc: Debug + Send;
    /// The calls that can run on a client.
    type ClientRpc: Debug + Send;
    /// The kinds of object.
    type Kind: Copy + Debug + Eq + Send;
    /// The changes of `notify` fields.
    type Notify: Debug + Send + 'static;

    /// The descriptors of every state, object, RPC and input.
    const TABLES: &'static ProtocolTables;

    /// For each state, a function that reads it and drops it. Only the programs that load saves compile these.
    #[doc(hidden)]
    const STATE_READERS: &'static [fn(&mut LaneReader<'_>)];

    /// The contents of a file that describes the protocol. Keep that of each build that you ship, and check later builds
    /// against it with `netschema diff --compatible`.
    fn description() -> Vec<u8> {
        netschema_layout::file::description_file(Self::TABLES)
    }

    /// A hash of all that affects the wire. Two builds connect only if theirs are equal, unless the server admits
    /// [compatible clients](crate::ServerConfig::compatible_clients).
    fn fingerprint() -> Fingerprint {
        Self::TABLES.fingerprint()
    }

    #[doc(hidden)]
    fn kind(id: KindId) -> Option<Self::Kind>;

    /// Decodes a call. It fails on bad arguments, and for a call that cannot run on the server.
    #[doc(hidden)]
    fn server_rpc(id: RpcId, info: CallInfo, args: &[u8]) -> Result<Self::ServerRpc, DecodeError>;

    /// Decodes a call. It fails on bad arguments, and for a call that cannot run on a client.
    #[doc(hidden)]
    fn client_rpc(id: RpcId, info: CallInfo, args: &[u8]) -> Result<Self::ClientRpc, DecodeError>;

    /// Reports the changes of one field between two versions of a state's lanes, if that field notifies.
    #[doc(hidden)]
    fn notify(
        state: StateId,
        field: u16,
        old: &mut LaneReader<'_>,
        new: &mut LaneReader<'_>,
        report: &mut dyn FnMut(Self::Notify),
    );
}

/// A state of the protocol `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state of the protocol `{P}`",
    note = "a protocol has what its schema declares, or what its `protocol!` lists under `states`"
)]
pub trait State<P: Protocol>: Replicated {
    /// Its index in the protocol's tables.
    const ID: StateId;
}

/// Whether a state has `authority = owner`. This is a constant, so the code for owners' writes is compiled out for
/// other states.
pub(crate) const fn is_owned<S: Replicated>() -> bool {
    matches!(S::DESCRIPTOR.authority, Authority::Owner)
}

/// What an object of the protocol `P` is spawned from: one of its object types, or a tuple of its states.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an object or a tuple of states of the protocol `{P}`",
    note = "a protocol has what its schema declares, or what its `protocol!` lists under `objects`"
)]
pub trait Bundle<P: Protocol> {
    /// The object's kind; `None` for a tuple.
    const KIND: Option<KindId>;

    #[doc(hidden)]
    fn visit<V: StateVisitor<P>>(&self, visitor: &mut V) -> Result<(), V::Error>;
}

macro_rules! tuple_bundles {
    ([$($state:ident $index:tt)*]) => {};
    ([$($state:ident $index:tt)*] $next:ident $next_index:tt $($rest:tt)*) => {
        impl<P: Protocol, $($state: State<P>,)* $next: State<P>> Bundle<P> for ($($state,)* $next,) {
            const KIND: Option<KindId> = None;

            fn visit<V: StateVisitor<P>>(&self, visitor: &mut V) -> Result<(), V::Error> {
                $(visitor.state(&self.$index)?;)*
                visitor.state(&self.$next_index)
            }
        }
        tuple_bundles!([$($state $index)* $next $next_index] $($rest)*);
    };
}

tuple_bundles!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// Visits each state of a [`Bundle`].
pub trait StateVisitor<P: Protocol> {
    /// The error that ends the visit early.
    type Error;

    /// Visits one state.
    fn state<S: State<P>>(&mut self, state: &S) -> Result<(), Self::Error>;
}

/// An RPC of the protocol `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an RPC of the protocol `{P}`",
    note = "a protocol has what its schema declares, or what its `protocol!` lists under `rpcs`"
)]
pub trait RpcOf<P: Protocol> {
    /// Its index in the protocol's tables.
    const ID: RpcId;

    /// Appends the arguments, padded to whole bytes.
    #[doc(hidden)]
    fn write_args(&self, out: &mut Vec<u8>) -> Result<(), ValueError>;
}

/// An input of the protocol `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of the protocol `{P}`",
    note = "a protocol has what its schema declares, or what its `protocol!` lists under `inputs`"
)]
pub trait InputOf<P: Protocol>: Replicated {
    /// Its index in the protocol's tables.
    const ID: InputId;
}

/// An RPC.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an RPC", note = "add `#[derive(Rpc)]` to it")]
pub trait Rpc: Replicated {
    /// Its route and guarantees.
    const ROUTING: Routing;
    /// The layout of its reply.
    const REPLY: Option<&'static Layout> = None;
    /// Its [`Call`](crate::Call), or an uninhabited type if it cannot run on the server.
    type OnServer: CallPayload;
    /// Its [`Call`](crate::Call), or an uninhabited type if it cannot run on a client.
    type OnClient: CallPayload;
}

/// An RPC with a reply.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no reply",
    note = "declare one with `-> TYPE`, or `returns = TYPE`"
)]
pub trait Request: Rpc {
    /// The type of its reply.
    type Reply;

    /// Appends a reply, padded to whole bytes.
    #[doc(hidden)]
    fn write_reply(reply: &Self::Reply, out: &mut Vec<u8>) -> Result<(), ValueError>;

    /// Reads a reply that fills `bytes`.
    #[doc(hidden)]
    fn read_reply(bytes: &[u8]) -> Result<Self::Reply, DecodeError>;
}

/// The payload of a variant of an RPC enum.
pub trait CallPayload: Sized {
    /// Reads a call that has arrived.
    fn decode(info: CallInfo, args: &[u8]) -> Result<Self, DecodeError>;

    /// Prints the variant `name`, whether or not the arguments implement `Debug`.
    fn show(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}
