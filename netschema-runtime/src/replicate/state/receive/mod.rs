//! Applies the state that a client receives.

mod object;
mod replica;

pub(crate) use object::ReplicaObject;
pub(crate) use replica::{Change, Replica, Revision};
