//! What generated code uses, under one path. It is not for games, and changes without notice.

mod constant;
mod fields;
mod flags;
mod members;

pub use core::convert::Infallible as Never;
pub use core::default::Default;
pub use core::fmt;
pub use core::ops::FnMut;
pub use core::option::Option::{self, None, Some};
pub use core::primitive::{f32, f64, i128, str, u8, u16, u32, u128};
pub use core::result::Result::{self, Err, Ok};
pub use std::vec::Vec;

pub use bitflags;
pub use constant::Constant;
pub use fields::*;
pub use flags::*;
pub use members::*;
pub use netschema_layout::{Bounds, FlagList, Level, Number, Operator, Relevance, declared, rules};

pub use crate::protocol::elements::{ChangeIn, Comparable};
pub use crate::protocol::rpc::{Call, CallInfo, request, send, send_to_group};
pub use crate::protocol::traits::*;
pub use crate::value::codec::class::{Classified, Declared};
pub use crate::value::codec::encoding::*;
pub use crate::value::codec::{DecodeError, LaneReader, QuantizeBuffer, Replicated, ValueError};
pub use crate::value::layout::*;
pub use crate::value::rules::*;
pub use crate::{__checked as checked, __flags_body as flags_body, __serde_encoding as serde_encoding, visit};

/// Generated code asserts that this is the number that it was generated for.
pub const CODEGEN_VERSION: u32 = 3;

/// Unwraps the result of a rule in a constant. As a macro, it fails at its caller's span.
#[doc(hidden)]
#[macro_export]
macro_rules! __checked {
    ($result:expr) => {
        match $result {
            ::core::result::Result::Ok(value) => value,
            ::core::result::Result::Err(violation) => ::core::panic!("{}", violation.message),
        }
    };
}

/// The encoding of a field with `serde`.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_encoding {
    ($marker:ty) => { $crate::__private::Serde<$marker> };
}

/// Without the `serde` feature, a field with `serde` is an error that names the feature.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_encoding {
    ($marker:ty) => {
        ::core::compile_error!("`#[net(serde)]` needs the `serde` feature of netschema-runtime")
    };
}
