//! How a field of each Rust type becomes lanes.
//!
//! A macro sees only how a type is spelled, so the choice is left to trait resolution. The generator names an encoding
//! for each field from its attributes alone: [`Via`], [`With`], `Serde`, or else [`Plain`], which is implemented for
//! every supported type. The attributes are constants of a marker type, so the optimizer folds them into the code.

mod array;
mod collection;
mod compared;
mod convert;
#[cfg(feature = "mint")]
mod mint;
mod scalar;
#[cfg(feature = "serde")]
mod serde;
mod traits;

pub use compared::{Compared, Equality, MaybeEq, Probe, WithoutEq};
pub use convert::{Via, With};
pub(crate) use traits::layout_of;
pub use traits::{
    AlsoEach, At, Attributes, Bare, Component, Each, Encoding, Marker, NoEach, OnlyEach, Plain, TopLevel,
};

#[cfg(feature = "serde")]
pub use self::serde::Serde;
#[cfg(feature = "serde")]
pub(crate) use self::serde::SpecialFloats;
