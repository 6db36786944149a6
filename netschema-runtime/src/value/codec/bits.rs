//! A whole value's lanes as bits.
//!
//! Each number takes the bits of its greatest code. An option or an enum is its tag and then the variant in use. A
//! collection is its count, above the least allowed, and then its elements.

use bitstream_io::{BitRead, BitWrite};
use netschema_layout::{Content, Digit, FieldDescriptor, Layout, bits_for};

use super::part::extent;
use super::{DecodeError, DecodeErrorKind, LaneReader, QuantizeBuffer, Run, ValueError};

/// Writes the value of `layout` that `lanes` holds.
pub(super) fn write<W: BitWrite + ?Sized>(
    layout: &Layout,
    lanes: &mut LaneReader<'_>,
    out: &mut W,
) -> Result<(), ValueError> {
    match *layout {
        Layout::Leaf(ref leaf) => leaf.digits().try_for_each(|digit| write_digit(digit, lanes.code(digit.max), out))?,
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
            write_digit(Digit::label(variants.len() as u64 - 1), tag as u64, out)?;
            variants[tag].fields.iter().try_for_each(|field| write(&field.layout, lanes, out))?;
            lanes.skip_unused(&variants[tag + 1..]);
        }
        _ => Run::of(layout).into_iter().try_for_each(|run| write_run(&run, lanes, out))?,
    }
    Ok(())
}

fn write_run<W: BitWrite + ?Sized>(run: &Run, lanes: &mut LaneReader<'_>, out: &mut W) -> Result<(), ValueError> {
    lanes.collection(|lanes, count| {
        write_digit(count_digit(run), count as u64 - u64::from(run.min), out)?;
        let padding = padding(run);
        (0..count).try_for_each(|_| {
            run.columns().try_for_each(|column| write(column, lanes, out))?;
            write_digit(padding, 0, out)
        })
    })
}

fn write_digit<W: BitWrite + ?Sized>(digit: Digit, code: u64, out: &mut W) -> Result<(), ValueError> {
    let Some(zero) = digit.varint else {
        let bits = bits_for(digit.max);
        return Ok(if bits > 0 { out.write_unsigned_var(bits, code) } else { Ok(()) }?);
    };
    let distance = code.wrapping_sub(zero) as i64;
    let mut rest = if zero == 0 { code } else { (distance << 1 ^ distance >> 63) as u64 };
    while rest >= 0x80 {
        out.write_unsigned::<8, u8>(rest as u8 | 0x80)?;
        rest >>= 7;
    }
    Ok(out.write_unsigned::<8, u8>(rest as u8)?)
}

/// Appends to `buffer` the lanes of a value of `layout`. Nothing is set aside for elements that have yet to be read.
pub(super) fn read<R: BitRead + ?Sized>(
    layout: &Layout,
    input: &mut R,
    buffer: &mut QuantizeBuffer,
) -> Result<(), DecodeError> {
    match *layout {
        Layout::Leaf(ref leaf) => {
            leaf.digits().try_for_each(|digit| read_digit(digit, input).map(|code| buffer.code(code, digit.max)))?;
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
            let tag = read_digit(Digit::label(variants.len() as u64 - 1), input);
            let tag = tag.map_err(|error| error.in_type(descriptor.name))? as usize;
            buffer.push(tag as u32);
            buffer.unused(&variants[..tag]);
            read_fields(descriptor.name, variants[tag].fields, input, buffer)
                .map_err(|error| error.in_field(descriptor.name, variants[tag].name))?;
            buffer.unused(&variants[tag + 1..]);
        }
        _ => Run::of(layout).into_iter().try_for_each(|run| read_run(&run, input, buffer))?,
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

fn read_run<R: BitRead + ?Sized>(run: &Run, input: &mut R, buffer: &mut QuantizeBuffer) -> Result<(), DecodeError> {
    let count = run.min + read_digit(count_digit(run), input)? as u32;
    buffer.blob(count, |buffer| {
        if let Some(content) = run.content {
            let bytes = input.read_to_vec(count as usize)?;
            if matches!(content, Content::String | Content::Token) && str::from_utf8(&bytes).is_err() {
                return Err(DecodeErrorKind::NotUtf8.into());
            }
            buffer.words.extend(bytes.into_iter().map(u32::from));
            return Ok(());
        }
        let (padding, mut last_key) = (padding(run), None);
        for index in 0..count as usize {
            let start = buffer.words.len();
            run.columns()
                .try_for_each(|column| read(column, input, buffer))
                .map_err(|error| error.in_element(index))?;
            read_digit(padding, input)?;
            if let Some(key) = run.key {
                let key = start..start + extent(key, &buffer.words[start..]);
                if last_key.replace(key.clone()).is_some_and(|last| buffer.words[last] >= buffer.words[key]) {
                    return Err(DecodeErrorKind::UnsortedKeys.into());
                }
            }
        }
        Ok(())
    })
}

fn read_digit<R: BitRead + ?Sized>(digit: Digit, input: &mut R) -> Result<u64, DecodeError> {
    let code = match (digit.varint, bits_for(digit.max)) {
        (None, 0) => 0,
        (None, bits) => input.read_unsigned_var(bits)?,
        (Some(0), _) => read_varint(input)?,
        (Some(zero), _) => {
            read_varint(input).map(|zigzag| zero.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg()))?
        }
    };
    if code <= digit.max { Ok(code) } else { Err(DecodeErrorKind::OutOfRange.into()) }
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

fn count_digit(run: &Run) -> Digit {
    Digit::label((run.max - run.min).into())
}

/// What follows each element: one bit if it has none of its own, so that a reader's work is bounded by its input.
fn padding(run: &Run) -> Digit {
    Digit::label(run.columns().all(|column| column.size().bits == 0).into())
}
