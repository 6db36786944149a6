//! Values to quantized lanes or bits, and back.
//!
//! Generated code turns a value into lanes and lanes into a value. Everything else works on the lanes, led by the
//! type's descriptor.

mod bits;
mod blend;
mod buffer;
pub(crate) mod encoding;
mod error;
mod fill;
pub(crate) mod finite;
mod lanes;
mod part;
#[cfg(all(test, feature = "derive"))]
mod tests;
mod token;
mod unrounded;
pub(crate) mod whole;

use std::fmt::Debug;
use std::io;

use bitstream_io::{BitRead, BitWrite};
pub(crate) use blend::{blend, interpolates};
pub use buffer::QuantizeBuffer;
pub use error::{DecodeError, DecodeErrorKind, ValueError, ValueErrorKind};
pub(crate) use fill::quantize_into;
pub use lanes::LaneReader;
use netschema_layout::TypeDescriptor;
pub(crate) use part::{Part, Run, each_part};
pub use token::Token;
pub(crate) use unrounded::UnroundedFloats;
pub(crate) use whole::{agree, blend_into, check, check_finite};

use self::encoding::TopLevel;

/// A struct or an enum that can be sent. A schema or `#[derive(Replicated)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    note = "derive `Replicated` for it, or give the field `via = Type`, `with = Codec`, `serde` or `skip`",
    note = "inside an option or a collection, write those as `each(via = Type)`"
)]
pub trait Replicated: Sized {
    /// Its fields, their layouts and who is sent them.
    const DESCRIPTOR: &'static TypeDescriptor;

    /// An enum with a variant for each `notify` field, which holds the old and the new value.
    type Change: Debug;

    /// Appends its lanes.
    #[doc(hidden)]
    fn quantize(&self, buffer: &mut QuantizeBuffer) -> Result<(), ValueError>;

    /// Takes its lanes.
    #[doc(hidden)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> Self;

    /// Takes its lanes, and keeps `skip` fields and what memory it can.
    #[doc(hidden)]
    fn dequantize_into(&mut self, lanes: &mut LaneReader<'_>) {
        *self = Self::dequantize(lanes);
    }

    /// The change of the field at an index of the descriptor, if that field has `notify`.
    #[doc(hidden)]
    fn change(_field: u16, _old: &mut LaneReader<'_>, _new: &mut LaneReader<'_>) -> Option<Self::Change> {
        None
    }

    /// The value that a client reads where it has been sent nothing.
    fn wire_default() -> Self {
        whole::default::<TopLevel, Self>()
    }

    /// Changes the value to what a client would read of it: numbers are rounded, and clamped where their field has
    /// `clamp`. `skip` fields are kept. Snapping a second time changes nothing.
    ///
    /// # Errors
    ///
    /// The value does not fit its fields, so [`Server::set`](crate::Server::set) would refuse it. It is then unchanged.
    fn snap(&mut self) -> Result<(), ValueError> {
        whole::snap(self)
    }

    /// Writes the whole value, as a call's arguments are written. It takes at most `DESCRIPTOR.size.bits`.
    ///
    /// # Errors
    ///
    /// The value does not fit its fields, in which case nothing is written; or the writer fails.
    fn write<W: BitWrite + ?Sized>(&self, writer: &mut W) -> Result<(), ValueError> {
        whole::write::<TopLevel, Self, W>(self, writer)
    }

    /// Reads what [`Replicated::write`] wrote.
    ///
    /// # Errors
    ///
    /// The bits end early, or are not a value of this type.
    fn read<R: BitRead + ?Sized>(reader: &mut R) -> Result<Self, DecodeError> {
        whole::read::<TopLevel, Self, R>(reader)
    }

    /// The whole value, written little-endian and padded with zeros to whole bytes.
    ///
    /// # Errors
    ///
    /// As for [`Replicated::write`].
    fn encode(&self) -> Result<Vec<u8>, ValueError> {
        let mut bytes = Vec::new();
        whole::encode::<TopLevel, Self>(self, &mut bytes).map(|()| bytes)
    }

    /// Reads what [`Replicated::encode`] wrote.
    ///
    /// # Errors
    ///
    /// As for [`Replicated::read`], or something follows the value.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        whole::decode::<TopLevel, Self>(bytes)
    }
}

/// A game's own serializer for `T`, which a field names with `#[net(with = …)]`.
///
/// In a state, the bytes that it writes are sent like a list of bytes: only those that change.
pub trait Codec<T> {
    /// The most bits that [`Codec::write`] writes. Writing more bytes than these need is an error.
    const MAX_BITS: u32;

    /// Part of the fingerprint. Change it whenever the format changes.
    const VERSION: u32;

    /// Writes `value`. Equal values should give equal bits, or they count as a change, so sort a hash map
    /// or set first. Bits that [`Codec::read`] refuses, or leaves bytes of, are an error for whoever set the value.
    fn write<W: BitWrite>(value: &T, writer: &mut W) -> io::Result<()>;

    /// Reads a value from bits that may be hostile. It must refuse any NaN or infinity that the game cannot take.
    fn read<R: BitRead>(reader: &mut R) -> io::Result<T>;

    /// What a client reads where it has been sent nothing, or where a state's bits cannot be read.
    fn wire_default() -> T;
}
