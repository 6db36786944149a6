//! Call routing: how a call gets from its caller to the game or to other clients.
//!
//! 1. The `router` takes a call from the game or from a client. A client's call must first pass the `checks` that need
//!    no types, and its `rate` limit.
//! 2. A call in a client's name then waits in the event queue (`incoming`) until the game's validator has seen it.
//!    The validator may first have to wait for earlier calls that are still `unhandled`.
//! 3. A call for clients is kept for `delivery` at the end of the tick, when it is known who sees its target. For each
//!    `recipient` it is then sent, dropped, or put in a `queue` until the target comes into view.
//! 4. Replies and failures go back to the caller as `outcomes`.

mod checks;
mod delivery;
mod incoming;
mod outcomes;
mod queue;
mod rate;
mod recipient;
mod router;
mod unhandled;
mod viewers;

pub(super) use checks::{recheck, start_grace_tracking};
#[cfg(feature = "record")]
pub(super) use delivery::Delivery;
pub(super) use delivery::LastCalls;
pub use incoming::NextCall;
pub(crate) use router::Router;
pub use unhandled::Handling;
pub(super) use unhandled::find_refs;
