//! Replicates a multiplayer game's state and calls from generated tables.

mod form;
mod heap;
mod ids;
mod protocol;
mod rpc;
mod view;
mod wire;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;
pub mod codec;
pub mod reflect;
pub mod sim;
pub mod transport;

pub use codec::{Codec, DecodeError, Replicated, Token, ValueError};
pub use ids::{ClientId, NetId, Tick};
pub use netschema_layout as layout;
pub use protocol::{Bundle, InputId, InputOf, KindId, Protocol, RpcId, RpcOf, State, StateId};
pub use rpc::{Call, Caller};
