//! Applies the state that a client receives.

mod object;
mod replica;
mod slot_lists;

pub(crate) use object::ReplicaObject;
pub(crate) use replica::{Change, Replica, Revision};
