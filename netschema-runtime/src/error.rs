//! Why a change to the world was not made.

use crate::codec::ValueError;
use crate::{ClientId, NetId};

/// Why the server did not make a change. Nothing has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The object was destroyed, or never existed.
    #[error("{0} does not exist")]
    NoSuchObject(NetId),
    /// The client has left, or is not at the stage of joining that the operation is for.
    #[error("{0} is not connected, or not at the right stage of joining")]
    NoSuchClient(ClientId),
    /// A string or a collection is over its `max`, or a codec failed.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// A number is outside its range or is NaN, and the server is [strict](crate::ServerConfig::strict).
    #[error("`{state}.{field}` is outside its range or is not a number")]
    OutOfRange {
        /// The state.
        state: &'static str,
        /// Its field.
        field: &'static str,
    },
    /// An object keeps the states that its kind declares.
    #[error("`{state}` cannot be removed from a `{kind}`, which declares it")]
    StateOfKind {
        /// The state.
        state: &'static str,
        /// The object's kind.
        kind: &'static str,
    },
    /// All 4,194,304 slots are in use.
    #[error("there is no room for another object")]
    TooManyObjects,
}
