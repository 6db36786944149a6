//! What netschema's compiler and runtime must agree on: descriptors, quantizer arithmetic and fingerprints.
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

mod replication;
mod scalar;
mod settings;

pub use replication::{Callers, Level, OutOfView, Recipients, Routing};
pub use scalar::{FloatType, IntType};
pub use settings::{Bounds, Literal, Number, Settings, Violation};
