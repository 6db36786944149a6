//! The wasm module of the npm package: the language-neutral client on the browser's transports.
//!
//! Only the package's own TypeScript calls it. Values cross in the plain format, through a buffer in the module's memory,
//! so that a call allocates nothing on either side. On other targets this crate is empty.
#![cfg(target_family = "wasm")]
#![expect(missing_docs, reason = "each method does what that of the same name in `netschema_bindings` does")]

mod buffer;
mod connection;
mod error;
mod math;
mod options;
mod prediction;

pub use connection::Connection;
pub use error::Thrown;
pub use options::Options;
pub use prediction::{Prediction, Stepper};
