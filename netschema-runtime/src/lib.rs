//! Replicates a multiplayer game's state and calls from generated tables.

mod client;
mod connection;
mod error;
mod form;
mod heap;
mod ids;
mod include;
mod mask;
mod notify;
mod protocol;
mod queue;
mod rpc;
mod schedule;
mod server;
mod snapshot;
mod sparse;
mod stats;
mod store;
mod stream;
mod tables;
mod time;
mod view;
mod view_time;
mod wire;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;
pub mod codec;
pub mod interest;
pub mod reflect;
pub mod sim;
pub mod transport;
pub mod visit;

#[doc(inline)]
pub use __private::Request;
pub use client::{Client, ClientConfig, ClientEvent, EndReason};
pub use codec::{Codec, DecodeError, Replicated, Token, ValueError};
pub use connection::{Bandwidth, DisconnectReason};
pub use error::Error;
pub use ids::{ClientId, NetId, Tick};
#[cfg(feature = "derive")]
pub use netschema_derive::{Input, Object, Replicated, Rpc, protocol};
pub use netschema_layout as layout;
pub use netschema_layout::{Level, Relevance};
pub use protocol::{Bundle, InputId, InputOf, KindId, Protocol, RpcId, RpcOf, State, StateId};
pub use rpc::{Answer, Call, CallCounts, CallError, CallErrorKind, CallLoad, Caller, Peer, RequestId, Sent};
pub use schedule::{Levels, Priorities, Prioritizer};
pub use server::mirror;
pub use server::{
    OnBehalf, OnLeave, OwnerWrite, Rewind, Server, ServerConfig, ServerEvent, ValueFaults, WriteRefusal, WriteVerdict,
};
pub use stats::{ConnectionStats, Expense, Profile};
pub use store::Correction;
pub use stream::input::{InputError, TickInput};
pub use time::{Predictable, Predicted, Rollback, Step};
pub use view_time::ViewTime;
