//! Owners' writes, from a client to the server.
//!
//! A record holds every state of one object whose newest value the server is not known to have, so states that were
//! written together arrive together. It travels in a frame or, if it is large, as a reliable message. As with state in
//! the other direction, nothing is queued: a loss only makes the object due again, with its newest values.
//!
//! Each write belongs to a [write epoch](crate::world::store::WriteEpoch). The server starts a new epoch when it
//! overrules the owner, which voids the writes that are still in flight.

mod history;
mod receiver;
mod record;
mod sender;

pub(crate) use receiver::{ReceivedWrite, WriteReceiver};
pub(crate) use record::FieldSet;
pub(crate) use sender::{Write, WriteSender};
