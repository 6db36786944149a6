//! Applies the state that a client receives.

mod object;
mod replica;
mod slot_lists;
mod unconfirmed;

pub(crate) use object::ReplicaObject;
#[cfg(feature = "record")]
pub(crate) use replica::whole::WholeVersion;
pub(crate) use replica::{Change, Replica, Revision};
