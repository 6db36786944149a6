//! Writes a whole value's lanes as bits, without a baseline. Calls and replies are sent this way.
//!
//! Each number takes the bits of its greatest code. An option or an enum is its tag and then the variant in use. A
//! collection is its count, above the least allowed, and then its elements.

use bitstream_io::{BitRead, BitWrite};
use netschema_layout::{CodeRange, Content, FieldDescriptor, Layout, bits_for};

use super::{DecodeError, DecodeErrorKind, LaneReader, QuantizeBuffer, ValueError};
use crate::value::form::{SequenceLayout, inline_len};

/// Writes the value of `layout` that `lanes` holds.
pub(super) fn write<W: BitWrite + ?Sized>(
    layout: &Layout,
    lanes: &mut LaneReader<'_>,
    out: &mut W,
) -> Result<(), ValueError> {
    match *layout {
        Layout::Leaf(ref leaf) => {
            leaf.code_ranges().try_for_each(|range| write_code(range, lanes.code(range.max), out))?
        }
        Layout::Option { inner, .. } => {
            let is_some = lanes.lane() != 0;
            out.write_bit(is_some)?;
            if is_some { write(inner, lanes, out)? } else { lanes.skip(inner) }
        }
        Layout::Array { element, len, is_inline: true } => (0..len).try_for_each(|_| write(element, lanes, out))?,
        Layout::Struct(descriptor) => {
            descriptor.fields().iter().try_for_each(|field| write(&field.layout, lanes, out))?
        }
        Layout::Enum { variants, .. } => {
            let tag = lanes.enter_variant(variants);
            write_code(CodeRange::label(variants.len() as u64 - 1), tag as u64, out)?;
            variants[tag].fields.iter().try_for_each(|field| write(&field.layout, lanes, out))?;
            lanes.skip_unused(&variants[tag + 1..]);
        }
        _ => SequenceLayout::of(layout).into_iter().try_for_each(|sequence| write_sequence(&sequence, lanes, out))?,
    }
    Ok(())
}

fn write_sequence<W: BitWrite + ?Sized>(
    sequence: &SequenceLayout,
    lanes: &mut LaneReader<'_>,
    out: &mut W,
) -> Result<(), ValueError> {
    lanes.collection(|lanes, count| {
        write_code(count_range(sequence), count as u64 - u64::from(sequence.min), out)?;
        let padding = padding(sequence);
        (0..count).try_for_each(|_| {
            sequence.element_layouts().try_for_each(|layout| write(layout, lanes, out))?;
            write_code(padding, 0, out)
        })
    })
}

fn write_code<W: BitWrite + ?Sized>(range: CodeRange, code: u64, out: &mut W) -> Result<(), ValueError> {
    let Some(zero) = range.varint else {
        let bits = bits_for(range.max);
        return Ok(if bits > 0 { out.write_unsigned_var(bits, code) } else { Ok(()) }?);
    };
    // A varint is LEB128. If the range has numbers below zero, it holds the zigzagged distance from zero.
    let distance = code.wrapping_sub(zero) as i64;
    let mut rest = if zero == 0 { code } else { (distance << 1 ^ distance >> 63) as u64 };
    while rest >= 0x80 {
        out.write_unsigned::<8, u8>(rest as u8 | 0x80)?;
        rest >>= 7;
    }
    Ok(out.write_unsigned::<8, u8>(rest as u8)?)
}

/// Appends to `buffer` the lanes of a value of `layout`. No memory is reserved for elements that have not been
/// read yet, so a hostile count costs no more than the data that backs it.
pub(super) fn read<R: BitRead + ?Sized>(
    layout: &Layout,
    input: &mut R,
    buffer: &mut QuantizeBuffer,
) -> Result<(), DecodeError> {
    match *layout {
        Layout::Leaf(ref leaf) => {
            leaf.code_ranges()
                .try_for_each(|range| read_code(range, input).map(|code| buffer.code(code, range.max)))?;
        }
        Layout::Option { inner, .. } => {
            let is_some = input.read_bit()?;
            buffer.push(is_some.into());
            if is_some { read(inner, input, buffer)? } else { buffer.default_of(inner) }
        }
        Layout::Array { element, len, is_inline: true } => {
            (0..len as usize)
                .try_for_each(|index| read(element, input, buffer).map_err(|error| error.in_element(index)))?;
        }
        Layout::Struct(descriptor) => read_fields(descriptor.name, descriptor.fields(), input, buffer)?,
        Layout::Enum { descriptor, variants, .. } => {
            let tag = read_code(CodeRange::label(variants.len() as u64 - 1), input);
            let tag = tag.map_err(|error| error.in_type(descriptor.name))? as usize;
            buffer.push(tag as u32);
            buffer.unused(&variants[..tag]);
            read_fields(descriptor.name, variants[tag].fields, input, buffer)
                .map_err(|error| error.in_field(descriptor.name, variants[tag].name))?;
            buffer.unused(&variants[tag + 1..]);
        }
        _ => SequenceLayout::of(layout).into_iter().try_for_each(|sequence| read_sequence(&sequence, input, buffer))?,
    }
    Ok(())
}

fn read_fields<R: BitRead + ?Sized>(
    type_name: &'static str,
    fields: &[FieldDescriptor],
    input: &mut R,
    buffer: &mut QuantizeBuffer,
) -> Result<(), DecodeError> {
    fields
        .iter()
        .try_for_each(|field| read(&field.layout, input, buffer).map_err(|e| e.in_field(type_name, field.name)))
}

fn read_sequence<R: BitRead + ?Sized>(
    sequence: &SequenceLayout,
    input: &mut R,
    buffer: &mut QuantizeBuffer,
) -> Result<(), DecodeError> {
    let count = sequence.min + read_code(count_range(sequence), input)? as u32;
    buffer.blob(count, |buffer| {
        if let Some(content) = sequence.content {
            let bytes = input.read_to_vec(count as usize)?;
            if matches!(content, Content::String | Content::Token) && str::from_utf8(&bytes).is_err() {
                return Err(DecodeErrorKind::NotUtf8.into());
            }
            buffer.push_bytes(&bytes);
            return Ok(());
        }
        let (padding, mut last_key) = (padding(sequence), None);
        for index in 0..count as usize {
            let start = buffer.lanes().len();
            sequence
                .element_layouts()
                .try_for_each(|layout| read(layout, input, buffer))
                .map_err(|error| error.in_element(index))?;
            read_code(padding, input)?;
            // Keys must ascend, so that a map has only one encoding and no key is repeated.
            if let Some(key) = sequence.key {
                let key = start..start + inline_len(key, &buffer.lanes()[start..]);
                if last_key.replace(key.clone()).is_some_and(|last| buffer.lanes()[last] >= buffer.lanes()[key]) {
                    return Err(DecodeErrorKind::UnsortedKeys.into());
                }
            }
        }
        Ok(())
    })
}

fn read_code<R: BitRead + ?Sized>(range: CodeRange, input: &mut R) -> Result<u64, DecodeError> {
    let code = match (range.varint, bits_for(range.max)) {
        (None, 0) => 0,
        (None, bits) => input.read_unsigned_var(bits)?,
        (Some(0), _) => read_varint(input)?,
        (Some(zero), _) => {
            read_varint(input).map(|zigzag| zero.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg()))?
        }
    };
    if code <= range.max { Ok(code) } else { Err(DecodeErrorKind::OutOfRange.into()) }
}

/// Accepts only the shortest spelling of a number, so that a value is never longer than its type's largest size.
fn read_varint<R: BitRead + ?Sized>(input: &mut R) -> Result<u64, DecodeError> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = input.read_unsigned::<8, u8>()?;
        let group = u64::from(byte & 0x7f);
        if group << shift >> shift != group || (byte == 0 && shift > 0) {
            break;
        }
        number |= group << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(DecodeErrorKind::OutOfRange.into())
}

fn count_range(sequence: &SequenceLayout) -> CodeRange {
    CodeRange::label((sequence.max - sequence.min).into())
}

/// The padding after each element. An element of no bits gets one bit, so that a reader's work is bounded by its input.
fn padding(sequence: &SequenceLayout) -> CodeRange {
    CodeRange::label(sequence.element_layouts().all(|layout| layout.size().bits == 0).into())
}
