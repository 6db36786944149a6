//! The streams that share a connection: state, calls, inputs, owners' writes and tokens.
//!
//! Each stream writes frames or reliable messages, reads them at the other end, and is told the outcome of each packet.
//! The server and the client decide in which order the streams share a tick's bytes.

pub(crate) mod input;
pub(crate) mod owner_write;
pub(crate) mod rpc;
pub(crate) mod state;
pub(crate) mod token;
