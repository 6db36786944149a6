//! Matches two builds of a protocol by name, and converts values between them.
//!
//! The handshake, `netschema diff --compatible` and the loading of saves all use this module, so they cannot disagree.
//! `docs/patching.md` has the rules.

mod convert;
mod findings;
mod names;
mod number;
mod plan;
mod protocol;

pub use convert::{Base, Report};
pub use findings::{Conflict, Effect, Findings, Loss, Note};
pub use names::Pairing;
pub use plan::Conversion;
pub use protocol::{Import, Translation, TwoWay};
