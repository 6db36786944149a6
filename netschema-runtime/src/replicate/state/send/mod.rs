//! Decides what each client is sent of the store, and writes it.
//!
//! Every object takes the same path in a tick ([`Encoder::send`]):
//!
//! 1. `plan` lists what is due, from the client's `acks` and the shared `dirty` sets.
//! 2. If that may not fit, `priority` chooses among it.
//! 3. `packer` sorts it into runs and copies their deltas from the `encode_cache`. What must arrive together, or fits
//!    no packet, goes through `atomic`.
//! 4. `in_flight` records each packet, and its outcome moves the objects on in their `lifecycle`.

mod acks;
mod admission;
mod atomic;
mod block_mask;
mod copy;
mod deliveries;
mod departures;
mod dirty;
mod encode_cache;
mod encoder;
mod group;
mod history;
mod holds;
mod in_flight;
mod lifecycle;
mod listed;
mod messages;
mod output;
mod packer;
mod plan;
mod priority;
mod runs;
mod sender;
mod snapshots;
mod speculation;
mod table;
#[cfg(all(test, feature = "derive"))]
mod tests;

pub(crate) use deliveries::Delivery;
pub(crate) use dirty::DirtySets;
pub(crate) use encoder::{Encoder, Recipient};
pub(crate) use holds::TargetCopy;
pub(crate) use plan::Source;
pub(crate) use priority::PriorityAccumulator;
pub(crate) use sender::StateSender;
