//! What netschema's compiler and runtime must agree on: descriptors, quantizer arithmetic and fingerprints.
//!
//! Do not depend on this crate, which any release may change. `netschema_runtime::layout` has the part that is for
//! games and tools.
//!
//! Each rule about values is a `const fn`, which the schema compiler calls and a derive leaves for rustc to evaluate.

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

mod arithmetic;
mod descriptor;
mod fingerprint;
mod layout;
mod leaf;
mod manifest;
mod quantize;
mod replication;
mod scalar;
mod settings;
mod size;
mod tables;

pub mod declared;
pub mod limits;
pub mod rules;

pub use arithmetic::Operator;
pub use descriptor::{Body, FieldDescriptor, StateSettings, TypeDescriptor, Variant};
pub use fingerprint::Fingerprint;
pub use layout::{Checked, Content, Layout};
pub use leaf::{Digit, Leaf, Motion, Vector, bits_for};
pub use manifest::{Difference, Manifest};
pub use quantize::{Direction, FaultKind, Float, Grid, Int, Precision, Quantized, Rotation};
pub use replication::{Audience, Authority, Callers, Level, OutOfView, Recipients, Relevance, Replication, Routing};
pub use scalar::{FloatType, IntType};
pub use settings::{Bounds, Literal, Number, Settings, Violation};
pub use size::Size;
pub use tables::{InputEntry, ObjectDescriptor, ProtocolTables, RpcDescriptor, StateEntry, Target};
