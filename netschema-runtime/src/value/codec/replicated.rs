//! The traits that make a game's types replicable.

use std::fmt::Debug;
use std::io;

use bitstream_io::{BitRead, BitWrite};

use super::class::{Classified, Declared};
use super::standalone::{self, Loan, with_buffer};
use super::{DecodeError, LaneReader, QuantizeBuffer, ValueError};
use crate::value::format::RowFormat;
use crate::value::layout::{Authority, Layout, TypeDescriptor};

/// A struct, an enum or a set of flags that can be sent. A schema or `#[derive(Replicated)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    note = "derive `Replicated` for it, or give the field `via = Type`, `with = Codec`, `serde` or `skip`",
    note = "inside an option or a collection, write those as `each(via = Type)`"
)]
pub trait Replicated: Sized + Classified<Class = Declared> {
    /// Its fields, their layouts and who is sent them.
    const DESCRIPTOR: &'static TypeDescriptor;

    /// An enum with a variant for each `notify` field, which holds the old and the new value.
    type Change: Debug;

    /// Appends the value's lanes to `buffer`.
    #[doc(hidden)]
    fn quantize(&self, buffer: &mut QuantizeBuffer) -> Result<(), ValueError>;

    /// Reads a value from its lanes.
    #[doc(hidden)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> Self;

    /// Reads a value in place. This keeps its `skip` fields, and reuses its allocations where it can.
    #[doc(hidden)]
    fn dequantize_into(&mut self, lanes: &mut LaneReader<'_>) {
        *self = Self::dequantize(lanes);
    }

    /// Reports the changes of the field at an index of the descriptor, if that field has `notify` or `notify_elements`.
    #[doc(hidden)]
    fn change(
        _field: u16,
        _old: &mut LaneReader<'_>,
        _new: &mut LaneReader<'_>,
        _report: &mut dyn FnMut(Self::Change),
    ) {
    }

    /// The value that a client reads in the fields that it has not been sent.
    fn wire_default() -> Self {
        Self::dequantize(&mut Loan::new().default_of(layout::<Self>()))
    }

    /// Changes the value to what a client would receive: numbers are rounded, and clamped where their field has
    /// `clamp`. `skip` fields are kept. Snapping a second time changes nothing.
    ///
    /// # Errors
    ///
    /// The value does not fit its fields, so [`Server::set`](crate::Server::set) would refuse it. It is then unchanged.
    fn snap(&mut self) -> Result<(), ValueError> {
        with_buffer(|buffer| {
            buffer.set_client_written(Self::DESCRIPTOR.authority == Authority::Owner);
            self.quantize(buffer)?;
            self.dequantize_into(&mut LaneReader::inline(buffer.lanes()));
            Ok(())
        })
    }

    /// Writes the whole value, as a call's arguments are written. It takes at most `DESCRIPTOR.size.bits` bits.
    ///
    /// # Errors
    ///
    /// The writer fails, or the value does not fit its fields. In the second case nothing is written.
    fn write<W: BitWrite + ?Sized>(&self, writer: &mut W) -> Result<(), ValueError> {
        standalone::write(layout::<Self>(), |buffer| self.quantize(buffer), writer)
    }

    /// Reads what [`Replicated::write`] wrote.
    ///
    /// # Errors
    ///
    /// The bits end early, or are not a value of this type.
    fn read<R: BitRead + ?Sized>(reader: &mut R) -> Result<Self, DecodeError> {
        standalone::read(layout::<Self>(), reader, Self::dequantize)
    }

    /// The whole value, written little-endian and padded with zeros to whole bytes.
    ///
    /// # Errors
    ///
    /// As for [`Replicated::write`].
    fn encode(&self) -> Result<Vec<u8>, ValueError> {
        let mut bytes = Vec::new();
        standalone::encode(layout::<Self>(), |buffer| self.quantize(buffer), &mut bytes).map(|()| bytes)
    }

    /// Reads what [`Replicated::encode`] wrote.
    ///
    /// # Errors
    ///
    /// As for [`Replicated::read`], or something follows the value.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        standalone::decode(layout::<Self>(), bytes, Self::dequantize)
    }
}

/// A game's own serializer for `T`, which a field names with `#[net(with = …)]`.
///
/// In a state, the bytes that it writes are treated like a list of bytes, so only the bytes that change are sent.
pub trait Codec<T> {
    /// The most bits that [`Codec::write`] writes. Writing more bytes than these need is an error.
    const MAX_BITS: u32;

    /// Part of the fingerprint. Change it whenever the format changes.
    const VERSION: u32;

    /// Writes `value`. Equal values should give equal bits, because different bits count as a change. Sort a hash map
    /// or a hash set before writing it.
    ///
    /// The bits are read back at once. If [`Codec::read`] refuses them or leaves a byte unread, setting the value
    /// fails.
    fn write<W: BitWrite>(value: &T, writer: &mut W) -> io::Result<()>;

    /// Reads a value from bits that may be hostile. It must refuse any NaN or infinity that the game cannot take.
    fn read<R: BitRead>(reader: &mut R) -> io::Result<T>;

    /// The value that a client reads if it has not been sent the field, or if the field's bits in a state cannot be
    /// read.
    fn wire_default() -> T;
}

/// The layout of a whole `T`, as a constant.
pub(crate) fn layout<T: Replicated>() -> &'static Layout {
    const { &T::DESCRIPTOR.layout() }
}

/// Replaces the contents of `buffer` with `value`, which is a state or an input of that `format`.
#[inline]
pub(crate) fn quantize_into<T: Replicated>(
    buffer: &mut QuantizeBuffer,
    value: &T,
    format: &RowFormat,
) -> Result<(), ValueError> {
    buffer.start_row(format);
    value.quantize(buffer)?;
    debug_assert_eq!(buffer.lanes().len(), format.defaults.len(), "the format is not that of {}", T::DESCRIPTOR.name);
    Ok(())
}

/// The words of a value, with its sequences inline.
pub(crate) fn words_of<T: Replicated>(value: &T) -> Result<Vec<u32>, ValueError> {
    standalone::words(|buffer| value.quantize(buffer))
}

/// Whether two values are the same when quantized. A value that cannot be quantized agrees with nothing.
pub(crate) fn agree<T: Replicated>(a: &T, b: &T) -> bool {
    with_buffer(|buffer| quantize_all(buffer, [a, b]).is_ok_and(|[a, b]| a == b))
}

/// The words of several values, quantized one after the other into an empty inline buffer.
pub(super) fn quantize_all<'a, T: Replicated, const N: usize>(
    buffer: &'a mut QuantizeBuffer,
    values: [&T; N],
) -> Result<[&'a [u32]; N], ValueError> {
    let mut ranges = values.map(|_| 0..0);
    for (value, range) in values.into_iter().zip(&mut ranges) {
        let start = buffer.lanes().len();
        value.quantize(buffer)?;
        *range = start..buffer.lanes().len();
    }
    Ok(ranges.map(|range| &buffer.lanes()[range]))
}
