//! How a field of each Rust type becomes lanes.
//!
//! A macro sees only how a type is spelled, so the choice is left to trait resolution. The generator names an encoding
//! for each field from its attributes alone: [`Via`], [`With`], `Serde`, or else [`Plain`], which is implemented for
//! every supported type. The attributes are constants of a marker type, so the optimizer folds them into the code.
//!
//! Whatever is generic over a marker is compiled once for each field. Those methods are therefore thin: they pass their
//! layout to functions that are not, use loops in place of closures, and choose between shapes with `if const`, which
//! keeps the other branch from being compiled. This halves the time of a game's debug build.

mod array;
mod checked;
mod collection;
mod compared;
mod convert;
#[cfg(any(feature = "glam", feature = "mint"))]
mod math;
mod number;
mod pointer;
mod scalar;
#[cfg(feature = "serde")]
mod serde;
mod traits;
mod tuple;

pub(crate) use checked::layout;
pub use compared::{Compared, Equality, MaybeEq, Probe, WithoutEq};
pub use convert::{Via, With};
pub use traits::{
    AlsoEach, At, Attributes, Bare, Component, Each, Encoding, Marker, NoEach, OnlyEach, Plain, TopLevel,
};
pub use tuple::Elements;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
#[cfg(feature = "serde")]
pub(crate) use self::serde::SpecialFloats;
