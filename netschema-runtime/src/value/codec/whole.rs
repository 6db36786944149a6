//! What is done with one value on its own, outside any store.

use std::cell::Cell;

use bitstream_io::{BitRead, BitReader, BitWrite, BitWriter, LittleEndian};
use netschema_layout::{Authority, Layout};

use super::encoding::{Encoding, layout_of};
use super::{DecodeError, DecodeErrorKind, LaneReader, QuantizeBuffer, Replicated, ValueError, bits, blend, finite};

/// Lends out this thread's draft, or a new one if that is in use.
fn with_buffer<T>(job: impl FnOnce(&mut QuantizeBuffer) -> T) -> T {
    /// A draft that one large value has grown past this many lanes is not kept.
    const KEPT_WORDS: usize = 1 << 14;
    thread_local!(static SPARE: Cell<Option<Box<QuantizeBuffer>>> = const { Cell::new(None) });

    let mut buffer = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    buffer.start(true);
    let result = job(&mut buffer);
    if buffer.words.capacity() <= KEPT_WORDS {
        _ = SPARE.try_with(|spare| spare.set(Some(buffer)));
    }
    result
}

pub(crate) fn default<E: Encoding<T>, T>() -> T {
    with_buffer(|buffer| {
        buffer.default_of(layout_of::<E, T>());
        E::dequantize(&mut LaneReader::inline(&buffer.words))
    })
}

pub(crate) fn snap<T: Replicated>(value: &mut T) -> Result<(), ValueError> {
    with_buffer(|buffer| {
        buffer.is_client_written = T::DESCRIPTOR.authority == Authority::Owner;
        value.quantize(buffer)?;
        value.dequantize_into(&mut LaneReader::inline(&buffer.words));
        Ok(())
    })
}

/// Whether two values are the same when quantized.
pub(crate) fn agree<T: Replicated>(a: &T, b: &T) -> bool {
    with_buffer(|buffer| {
        let middle = a.quantize(buffer).map(|()| buffer.words.len());
        middle.is_ok_and(|middle| b.quantize(buffer).is_ok() && buffer.words[..middle] == buffer.words[middle..])
    })
}

/// Moves the `interpolate` fields of `value` a `fraction` of the way to `other`, if both can be quantized.
pub(crate) fn blend_into<T: Replicated>(value: &mut T, other: &T, fraction: f64) {
    with_buffer(|buffer| {
        let middle = value.quantize(buffer).map(|()| buffer.words.len());
        if let (Ok(middle), Ok(())) = (middle, other.quantize(buffer)) {
            let (from, to) = buffer.words.split_at(middle);
            blend::<T, _>(LaneReader::inline(from), LaneReader::inline(to), fraction, |lanes| {
                value.dequantize_into(lanes)
            });
        }
    });
}

/// Calls `look` with the lanes that `value` would have in a state.
pub(crate) fn inspect<E: Encoding<T>, T, U>(
    value: &T,
    look: impl FnOnce(&mut LaneReader<'_>) -> U,
) -> Result<U, ValueError> {
    with_buffer(|buffer| E::quantize(value, buffer).map(|()| look(&mut LaneReader::inline(&buffer.words))))
}

pub(super) fn write<E: Encoding<T>, T, W: BitWrite + ?Sized>(value: &T, writer: &mut W) -> Result<(), ValueError> {
    with_buffer(|buffer| {
        E::quantize(value, buffer)?;
        bits::write(layout_of::<E, T>(), &mut LaneReader::inline(&buffer.words), writer)
    })
}

pub(super) fn read<E: Encoding<T>, T, R: BitRead + ?Sized>(reader: &mut R) -> Result<T, DecodeError> {
    with_buffer(|buffer| {
        bits::read(layout_of::<E, T>(), reader, buffer)?;
        let mut lanes = LaneReader::inline(&buffer.words);
        let value = E::dequantize(&mut lanes);
        if lanes.is_refused { Err(whole_error::<E, T>(DecodeErrorKind::Refused)) } else { Ok(value) }
    })
}

/// Appends `value`, padded to whole bytes.
pub fn encode<E: Encoding<T>, T>(value: &T, out: &mut Vec<u8>) -> Result<(), ValueError> {
    let mut writer = BitWriter::endian(out, LittleEndian);
    write::<E, T, _>(value, &mut writer)?;
    Ok(writer.byte_align()?)
}

/// Reads a value that fills `bytes`.
pub fn decode<E: Encoding<T>, T>(mut bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = BitReader::endian(&mut bytes, LittleEndian);
    let value = read::<E, T, _>(&mut reader)?;
    if is_padded(&mut reader)? && bytes.is_empty() {
        Ok(value)
    } else {
        Err(whole_error::<E, T>(DecodeErrorKind::Trailing))
    }
}

/// Checks that `bytes` hold a value of `layout`, as far as that can be told without its type.
pub(crate) fn check(layout: &Layout, mut bytes: &[u8]) -> Result<(), DecodeError> {
    let mut reader = BitReader::endian(&mut bytes, LittleEndian);
    with_buffer(|buffer| bits::read(layout, &mut reader, buffer))?;
    if is_padded(&mut reader)? && bytes.is_empty() { Ok(()) } else { Err(DecodeErrorKind::Trailing.into()) }
}

/// Checks a client's arguments or reply for an infinity that it may not send. Bytes that are not a value of `layout`
/// pass, since whatever decodes them refuses them.
pub(crate) fn check_finite(layout: &Layout, bytes: &[u8]) -> Result<(), ValueError> {
    if !finite::applies_to(layout) {
        return Ok(());
    }
    with_buffer(|buffer| match bits::read(layout, &mut BitReader::endian(bytes, LittleEndian), buffer) {
        Ok(()) => finite::check(layout, &mut LaneReader::inline(&buffer.words)),
        Err(_) => Ok(()),
    })
}

/// Reads to the end of the byte, and says whether that was all zeros.
fn is_padded(reader: &mut impl BitRead) -> Result<bool, DecodeError> {
    let mut is_padded = true;
    while !reader.byte_aligned() {
        is_padded &= !reader.read_bit()?;
    }
    Ok(is_padded)
}

fn whole_error<E: Encoding<T>, T>(kind: DecodeErrorKind) -> DecodeError {
    match layout_of::<E, T>() {
        Layout::Struct(descriptor) | Layout::Enum { descriptor, .. } => {
            DecodeError::from(kind).in_type(descriptor.name)
        }
        _ => kind.into(),
    }
}
