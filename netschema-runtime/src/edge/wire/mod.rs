//! What an origin and its edges tell each other.
//!
//! There are two channels over the bus. The *state stream* has one frame for each tick, and is published once for all
//! edges. Everything else goes over a reliable stream between the origin and one edge. An edge that misses a frame asks
//! for it over that stream.

mod encoding;
mod inputs;
mod message;
mod object;
mod record;
mod remote;
mod stream;

pub(super) use encoding::{BAD_VALUE, Bytes, decode_prefix, encode, get_number, put_number, to_bytes};
pub(super) use inputs::{read_inputs, write_input};
pub(super) use message::{
    Attempt, BUS_VERSION, BusMessage, ConnectionId, Fragment, MAX_MESSAGES, RunId, payload_bytes,
};
pub(super) use object::StreamedObject;
pub(super) use record::{
    Despawn, EdgeCommand, EdgeReport, FirstTick, ForwardedWrite, FrameHeader, ID_BATCH, OriginMessage, SnapshotPart,
    check_rpc,
};
#[cfg(feature = "__testing")]
pub(super) use stream::LENGTH_BYTES;
pub(super) use stream::ReliableStream;
