//! Quantizes, writes and reads one value that belongs to no store, such as a call's arguments.
//!
//! The functions take a layout and a closure in place of a type, so that they serve both a
//! [`Replicated`](super::Replicated) type and a reply, whose encoding comes from its RPC's attributes.

use std::cell::Cell;

use bitstream_io::{BitRead, BitReader, BitWrite, BitWriter, LittleEndian};
use netschema_layout::Layout;

use super::{DecodeError, DecodeErrorKind, LaneReader, QuantizeBuffer, ValueError, serialize};

/// A buffer that one large value has grown past this many words is freed, and not kept for the next use.
const MAX_KEPT_WORDS: usize = 1 << 14;

/// Lends out an empty buffer that keeps sequences inline.
///
/// Each thread keeps one buffer, to save an allocation for each value. A game's own serializer can call this again from
/// inside `job`, and then gets a new buffer.
pub(super) fn with_buffer<T>(job: impl FnOnce(&mut QuantizeBuffer) -> T) -> T {
    thread_local!(static SPARE: Cell<Option<Box<QuantizeBuffer>>> = const { Cell::new(None) });

    let mut buffer = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    buffer.start_inline();
    let result = job(&mut buffer);
    if buffer.capacity() <= MAX_KEPT_WORDS {
        _ = SPARE.try_with(|spare| spare.set(Some(buffer)));
    }
    result
}

/// The wire default of `layout`.
pub(super) fn default<T>(layout: &Layout, dequantize: impl FnOnce(&mut LaneReader<'_>) -> T) -> T {
    with_buffer(|buffer| {
        buffer.default_of(layout);
        dequantize(&mut LaneReader::inline(buffer.lanes()))
    })
}

/// Calls `look` with the lanes that `quantize` appends.
pub(crate) fn inspect<T>(
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    look: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, ValueError> {
    with_buffer(|buffer| quantize(buffer).map(|()| look(&mut LaneReader::inline(buffer.lanes()))))
}

/// Writes the value that `quantize` appends. Nothing is written if quantizing fails.
pub(super) fn write<W: BitWrite + ?Sized>(
    layout: &Layout,
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    writer: &mut W,
) -> Result<(), ValueError> {
    inspect(quantize, |lanes| serialize::write(layout, lanes, writer))?
}

/// Reads what [`write`] wrote.
pub(super) fn read<T, R: BitRead + ?Sized>(
    layout: &Layout,
    reader: &mut R,
    dequantize: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, DecodeError> {
    with_buffer(|buffer| {
        serialize::read(layout, reader, buffer)?;
        let mut lanes = LaneReader::inline(buffer.lanes());
        let value = dequantize(&mut lanes);
        if lanes.is_refused() { Err(error_in(layout, DecodeErrorKind::Refused)) } else { Ok(value) }
    })
}

/// Appends to `out` the value that `quantize` appends, padded with zeros to whole bytes.
pub(crate) fn encode(
    layout: &Layout,
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    out: &mut Vec<u8>,
) -> Result<(), ValueError> {
    let mut writer = BitWriter::endian(out, LittleEndian);
    write(layout, quantize, &mut writer)?;
    Ok(writer.byte_align()?)
}

/// Reads what [`encode`] wrote. The value must fill `bytes`, and its padding must be zeros.
pub(crate) fn decode<T>(
    layout: &Layout,
    mut bytes: &[u8],
    dequantize: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, DecodeError> {
    let mut reader = BitReader::endian(&mut bytes, LittleEndian);
    let value = read(layout, &mut reader, dequantize)?;
    let mut is_padding_zero = true;
    while !reader.byte_aligned() {
        is_padding_zero &= !reader.read_bit()?;
    }
    if is_padding_zero && bytes.is_empty() { Ok(value) } else { Err(error_in(layout, DecodeErrorKind::Trailing)) }
}

/// Checks that `bytes` hold a value of `layout`. It cannot tell whether a field's own serializer would accept its
/// bytes.
pub(crate) fn check(layout: &Layout, bytes: &[u8]) -> Result<(), DecodeError> {
    decode(layout, bytes, |_| ())
}

/// An error about a value as a whole, which names its type if it has one.
fn error_in(layout: &Layout, kind: DecodeErrorKind) -> DecodeError {
    match layout {
        Layout::Struct(descriptor) | Layout::Enum { descriptor, .. } => {
            DecodeError::from(kind).in_type(descriptor.name)
        }
        _ => kind.into(),
    }
}
