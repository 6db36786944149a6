//! Replicates a [`Store`](crate::store::Store) into a [`Replica`].
//!
//! Nothing here queues operations. The sender keeps, per block, what the peer should have and what it has acknowledged,
//! and sends the difference. A baseline is a tick: it means the object as of that tick, whenever it last changed.

mod bundle;
mod code;
mod codes;
mod departure;
mod itemize;
mod lately;
mod ledger;
mod packed;
mod receiver;
mod replica;
mod run;
mod sender;
mod splice;

pub(crate) use code::{read_id, write_id};
pub(crate) use codes::Encoder;
pub(crate) use receiver::Change;
pub(crate) use replica::{Replica, Resident, Revision};
pub(crate) use run::End;
pub(crate) use sender::{Due, Pace, StateSender};
pub(crate) use splice::Output;

/// The oldest baseline, in ticks, that is looked up in a history. It bounds the versions that a receiver must keep.
const MAX_AGE: u64 = 1024;
