//! What netschema's compiler and runtime must agree on: descriptors, quantizer arithmetic and fingerprints.
//!
//! Do not depend on this crate, which any release may change. `netschema_runtime::layout` has the part that is for
//! games and tools.
//!
//! Each rule about values is a `const fn`, which the schema compiler calls and a derive leaves for rustc to evaluate.
//!
//! A descriptor borrows its names and its parts. Generated code has them as constants, which live for `'static`, and
//! the schema compiler and the loader of descriptions keep them in an arena.
//!
//! Quantizing turns a number into a *code*, which is an unsigned integer. The runtime stores codes in *lanes*: one
//! `u32` for each code, or two for a code of more than 32 bits.

/// `?` for a `const fn`.
macro_rules! tri {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(violation) => return Err(violation),
        }
    };
}

/// `for` over a slice, for a `const fn`.
macro_rules! each {
    ($item:pat in $slice:expr => $body:block) => {
        let mut index = 0;
        while index < $slice.len() {
            let $item = &$slice[index];
            index += 1;
            $body
        }
    };
}

/// A [`Violation`] with advice. The two texts are joined here, because a constant can panic only with a finished
/// string.
macro_rules! violation {
    ($attribute:expr, $problem:literal, help = $help:literal) => {
        $crate::Violation {
            attribute: $attribute,
            problem: $problem,
            help: Some($help),
            message: concat!($problem, "; ", $help),
        }
    };
}

mod arena;
mod arithmetic;
mod constructors;
mod default;
mod descriptor;
mod duration;
mod fingerprint;
mod flags;
mod layout;
mod leaf;
mod literal;
mod manifest;
mod number;
mod position;
mod quantize;
mod replication;
mod scalar;
mod settings;
mod size;
mod tables;
mod text;

#[cfg(feature = "compat")]
pub mod compat;
pub mod declared;
#[cfg(feature = "compat")]
pub mod file;
pub mod lanes;
pub mod limits;
#[cfg(feature = "compat")]
pub mod plain;
pub mod rules;

pub use arena::Arena;
pub use arithmetic::Operator;
pub use fingerprint::Fingerprint;
pub use flags::{Flag, FlagList, Flags};
pub use layout::{Body, Checked, Content, FieldDescriptor, Layout, StateSettings, TypeDescriptor, Variant};
pub use leaf::{CodeRange, Leaf, Motion, Vector};
pub use literal::Literal;
pub use manifest::{Difference, Manifest};
pub use number::Number;
pub use quantize::{Direction, FaultKind, Float, Grid, Int, IntKind, Precision, Quantized, Rotation};
pub use replication::{Audience, Authority, Callers, Level, OutOfView, Recipients, Relevance, Replication, Routing};
pub use scalar::{FloatType, IntType};
pub use settings::{Bounds, Settings, Violation};
pub use size::{Size, bits_for};
pub use tables::{InputEntry, ObjectDescriptor, ProtocolTables, RpcDescriptor, StateEntry, Target};
