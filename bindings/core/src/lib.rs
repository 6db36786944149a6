//! The client that the C library and the wasm module wrap.
//!
//! Generated code embeds a [`Schema`]. A [`Client`] of that schema has its fingerprint, and behaves as a typed Rust client
//! does, also on a server of another build. Values are bytes in the plain format, which `docs/plain-format.md` specifies.
//! States, kinds, inputs and RPCs are named by their indices in the protocol's tables.
//!
//! No argument makes a method panic. This crate opens no socket and reads no clock.

mod client;
mod error;
mod event;
mod notify;
mod predictor;
mod read;
mod reader;
mod schema;
mod shape;
mod status;
mod write;

pub use client::{Client, Destination, MAX_OPEN_REQUESTS, Source};
pub use error::{Error, ErrorCode};
pub use event::{CorrectionCode, DisconnectCode, EndCode, Event, EventKind, EventPart, NO_INDEX};
pub use predictor::{Predictor, StepBuffers};
pub use schema::Schema;
pub use status::{ObjectInfo, Stats, Status};
