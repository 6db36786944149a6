//! Calls and replies, delivered in order and after the state that they depend on.
//!
//! A reliable call travels as a reliable message, and an unreliable call as a frame. Calls have one sequence of numbers
//! for each connection. Neither end keeps a counter for each channel, because every object is a channel. Instead, each
//! call names the previous reliable call on its channel, if that call may not have run yet.

mod channel;
mod header;
mod load;
mod message;
mod occupancy;
mod receiver;
mod requests;
mod sender;
#[cfg(feature = "__testing")]
pub(crate) mod testing;

pub(crate) use channel::Channel;
pub(crate) use load::Load;
pub(crate) use message::{MessageType, RpcMessage};
pub(crate) use occupancy::Occupancy;
pub(crate) use receiver::CallReceiver;
pub(crate) use requests::{MAX_CLIENT_REQUESTS, PendingRequest, PendingRequests, deadline};
pub(crate) use sender::CallSender;
