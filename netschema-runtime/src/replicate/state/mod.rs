//! Replicates a [`Store`](crate::world::store::Store) into each client's [`Replica`].
//!
//! Nothing here queues operations. The sender knows what a client should have and what it has acknowledged, and sends the
//! difference. A baseline is a tick, and stands for the object as it was in that tick, whenever it last changed.

mod format;
mod rates;
mod receive;
mod send;
mod track;

#[cfg(feature = "record")]
pub(crate) use format::End;
pub(crate) use format::{read_id, write_id};
pub(crate) use rates::{Period, UpdateRates, last_turn, next_turn, period_of};
#[cfg(feature = "record")]
pub(crate) use receive::WholeVersion;
pub(crate) use receive::{Change, Replica, ReplicaObject, Revision};
pub(crate) use send::{Delivery, DirtySets, Encoder, PriorityAccumulator, Recipient, Source, StateSender, TargetCopy};
pub(crate) use track::{PlaybackSettings, Received, Track, TrackUpdate};
