//! Why a value could not be written or read, and where in it.

use std::time::Duration;
use std::{fmt, io};

use crate::NetId;

/// The path from a type down to one of its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Path {
    type_name: &'static str,
    /// Such as `.inventory[3].item`.
    steps: String,
}

/// Defines an error that has a kind and a [`Path`]. It is boxed, so that the results of serializers stay one word wide.
macro_rules! located_error {
    ($(#[$docs:meta])* $error:ident, $kind:ident) => {
        $(#[$docs])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $error(Box<($kind, Path)>);

        impl $error {
            /// What is wrong.
            pub fn kind(&self) -> &$kind {
                &self.0.0
            }

            /// The outermost type.
            pub fn type_name(&self) -> &'static str {
                self.0.1.type_name
            }

            /// The place in that type, such as `inventory[3].item`; empty for the type as a whole.
            pub fn field(&self) -> &str {
                self.0.1.steps.trim_start_matches('.')
            }

            /// Adds a field or a variant of the type `type_name` to the start of the path.
            #[cold]
            #[doc(hidden)]
            pub fn in_field(mut self, type_name: &'static str, field: &str) -> Self {
                self.0.1.steps.insert_str(0, &format!(".{field}"));
                self.in_type(type_name)
            }

            #[cold]
            #[doc(hidden)]
            pub fn in_element(mut self, index: usize) -> Self {
                self.0.1.steps.insert_str(0, &format!("[{index}]"));
                self
            }

            #[cold]
            pub(crate) fn in_type(mut self, type_name: &'static str) -> Self {
                self.0.1.type_name = type_name;
                self
            }
        }

        impl From<$kind> for $error {
            #[cold]
            fn from(kind: $kind) -> Self {
                Self(Box::new((kind, Path::default())))
            }
        }

        impl fmt::Display for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match &*self.0 {
                    (kind, Path { type_name: "", steps }) if steps.is_empty() => kind.fmt(f),
                    (kind, Path { type_name, steps }) => write!(f, "`{type_name}{steps}`: {kind}"),
                }
            }
        }

        impl std::error::Error for $error {}
    };
}

located_error! {
    /// A value that cannot be sent.
    ValueError, ValueErrorKind
}

located_error! {
    /// Bits that are not a value of the expected type.
    DecodeError, DecodeErrorKind
}

/// What is wrong with a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueErrorKind {
    /// A string or a collection is over its `max`.
    #[error("its length of {len} is over its `max` of {max}")]
    TooLong {
        /// Its elements, or for a string or a serialized value, its bytes.
        len: usize,
        /// The most that it may have.
        max: u32,
    },
    /// An integer is outside its range, and its field has no `clamp`.
    #[error("{value} is outside its range of {min}..={max}")]
    OutOfRange {
        /// The integer.
        value: i128,
        /// The least allowed.
        min: i128,
        /// The greatest allowed.
        max: i128,
    },
    /// A float is more than half a step outside its range, and its field has no `clamp`.
    #[error("{} is outside its range of {}..={}", narrowed(*value), narrowed(*min), narrowed(*max))]
    FloatOutOfRange {
        /// The float.
        value: f64,
        /// The least allowed.
        min: f64,
        /// The greatest allowed.
        max: f64,
    },
    /// A duration is more than half a step outside its range, and its field has no `clamp`.
    #[error("{:?} s is outside its range of {:?}..={:?}", value.as_secs_f64(), min.as_secs_f64(), max.as_secs_f64())]
    DurationOutOfRange {
        /// The duration.
        value: Duration,
        /// The least allowed.
        min: Duration,
        /// The greatest allowed.
        max: Duration,
    },
    /// A set of flags has these bits, which are none of its type's flags.
    #[error("its bits {0:#x} are not flags of its type")]
    UnknownFlags(u128),
    /// A float is a NaN.
    #[error("it is not a number")]
    NotANumber,
    /// A float is infinite. A quantized float never can be, and where clients write, an exact one needs `infinite`.
    #[error("it is infinite, which its field does not allow")]
    Infinite,
    /// A `unit` vector or a quaternion with `bits` is all zeros.
    #[error("its length is zero, so it is not a direction or a rotation")]
    ZeroLength,
    /// A `ref<Kind>` names an object of another kind, or an id that no object has ever had.
    #[error("{id} is not a `{kind}`")]
    WrongKind {
        /// The object.
        id: NetId,
        /// The kind that the field asks for.
        kind: &'static str,
    },
    /// The server has [another build](crate::ServerConfig::compatible_clients), whose field cannot hold the value.
    #[error("it does not fit this field in the server's build")]
    ServerBuild,
    /// Two keys of a map, or two elements of a set, are equal once they are clamped or converted.
    #[error("two of its keys are equal once they are quantized")]
    DuplicateKey,
    /// A `serde` value does not read back as it was set, or a `with` codec cannot read what it wrote.
    #[error("it would not arrive as it was set, since its serializer does not read back what it writes")]
    Altered,
    /// A string from another language is not UTF-8.
    #[error("it is not UTF-8")]
    NotUtf8,
    /// An enum from another language has this value, which is that of none of its variants.
    #[error("{0} is not one of its variants")]
    UnknownVariant(i32),
    /// A `with` or `serde` serializer, or the writer, failed with this message.
    #[error("it could not be written: {0}")]
    Write(String),
}

// The floats in it are never NaN, so equality is reflexive.
impl Eq for ValueErrorKind {}

/// Prints an `f32` that was widened without the digits that the widening adds.
fn narrowed(float: f64) -> String {
    if f64::from(float as f32) == float { format!("{:?}", float as f32) } else { format!("{float:?}") }
}

/// What is wrong with some bits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// The bits end before the value does.
    #[error("the data ends early")]
    Truncated,
    /// The bits go on after the value ends.
    #[error("more data follows the value")]
    Trailing,
    /// A number, a length or a variant is beyond its greatest value.
    #[error("a number is outside its range")]
    OutOfRange,
    /// A string is not UTF-8.
    #[error("the text is not UTF-8")]
    NotUtf8,
    /// The keys of a map are repeated or out of order.
    #[error("the keys are repeated or out of order")]
    UnsortedKeys,
    /// A `with` or `serde` serializer refused its bytes, or a number does not fit its Rust type on this platform.
    #[error("a field's own serializer refused its data")]
    Refused,
    /// The protocol has no such call, or it does not run on this side.
    #[error("no such call runs on this side")]
    UnexpectedCall,
    /// The reader failed.
    #[error("it could not be read: {0}")]
    Read(io::ErrorKind),
}

impl From<io::Error> for ValueError {
    fn from(error: io::Error) -> Self {
        ValueErrorKind::Write(error.to_string()).into()
    }
}

impl From<io::Error> for DecodeError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => DecodeErrorKind::Truncated.into(),
            kind => DecodeErrorKind::Read(kind).into(),
        }
    }
}
