//! Replicates a [`Store`](crate::world::store::Store) into a [`Replica`].
//!
//! Nothing here queues operations. The sender keeps, per block, what the peer should have and what it has acknowledged,
//! and sends the difference. A baseline is a tick: it means the object as of that tick, whenever it last changed.

mod bundle;
mod code;
mod codes;
mod copy;
mod cruise;
mod departure;
mod flown;
mod gaps;
mod hold;
mod itemize;
mod lately;
mod ledger;
mod packed;
mod plan;
mod priority;
mod rates;
mod receiver;
mod replica;
mod run;
mod runs;
mod sender;
mod splice;
mod turn;

pub(crate) use code::{read_id, write_id};
pub(crate) use codes::Encoder;
pub(crate) use cruise::Bulletin;
pub(crate) use hold::TargetCopy;
pub(crate) use plan::Plan;
pub(crate) use priority::{PriorityAccumulator, Scratch};
pub(crate) use rates::{Pacer, TurnMemo, period_of};
pub(crate) use receiver::Change;
pub(crate) use replica::{Replica, Resident, Revision};
pub(crate) use run::End;
pub(crate) use sender::{Due, StateSender};
pub(crate) use splice::Output;
pub(crate) use turn::{Pace, Period, is_turn, last_turn};

/// The oldest baseline, in ticks, that is looked up in a history. It bounds the versions that a receiver must keep.
const MAX_AGE: u64 = 1024;
