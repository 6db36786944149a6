//! Quantizes a value in the plain format. Its bytes come from another language, and may hold anything.

use std::time::Duration;

use netschema_layout::FloatType;
use netschema_layout::plain::Kind;
use netschema_runtime::__dynamic::QuantizeBuffer;
use netschema_runtime::{NetId, ValueError, ValueErrorKind};

use crate::shape::{Field, Shape};

/// Appends the value at the start of `bytes`, which has at least the size of `shape`.
pub(crate) fn write(shape: &Shape, bytes: &[u8], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
    match &shape.kind {
        Kind::Bool => buffer.push((bytes[0] != 0).into()),
        Kind::Int { ty, int } => {
            let (value, (min, max)) = (i128::from(unsigned(bytes, shape.size)), ty.bounds());
            buffer.int(int, if value > max { value + 2 * min } else { value })?;
        }
        Kind::Flags { flags, bits, .. } => {
            let value = unsigned(bytes, shape.size);
            let unknown = bits.iter().fold(value, |rest, bit| rest & !(1 << bit));
            if unknown != 0 {
                return Err(ValueErrorKind::UnknownFlags(unknown.into()).into());
            }
            let code = bits.iter().enumerate().fold(0, |code, (index, bit)| code | (value >> bit & 1) << index);
            buffer.code(code, flags.last());
        }
        &Kind::Floats { ty, len, leaf } => {
            let float = |index: usize| match ty {
                _ if index >= len => 0.0,
                FloatType::F32 => f32::from_bits(unsigned(&bytes[4 * index..], 4) as u32).into(),
                FloatType::F64 => f64::from_bits(unsigned(&bytes[8 * index..], 8)),
            };
            buffer.floats(leaf, std::array::from_fn(float))?;
        }
        Kind::Duration(leaf) => buffer.duration(leaf, Duration::from_nanos(unsigned(bytes, 8)))?,
        Kind::Ref => buffer.code(NetId::from_bits(unsigned(bytes, 8)).to_bits(), u64::MAX),
        Kind::Tick => buffer.code(unsigned(bytes, 8), u64::MAX),
        Kind::Client => buffer.push(unsigned(bytes, 4) as u32),
        Kind::Text { max } => {
            let text = &bytes[4..][..length(bytes, *max)?];
            str::from_utf8(text).map_err(|_| ValueErrorKind::NotUtf8)?;
            buffer.bytes(text, *max)?;
        }
        Kind::Option { value, offset, layout } => {
            buffer.push((bytes[0] != 0).into());
            if bytes[0] == 0 { buffer.default_of(layout) } else { write(value, &bytes[*offset..], buffer)? }
        }
        Kind::Array { element, len, is_inline: true } => elements(element, bytes, *len as usize, buffer)?,
        &Kind::Array { ref element, len, .. } => {
            buffer.collection(len as usize, len, |buffer| elements(element, bytes, len as usize, buffer))?;
        }
        Kind::List { element, offset, max } => {
            let len = length(bytes, *max)?;
            buffer.collection(len, *max, |buffer| elements(element, &bytes[*offset..], len, buffer))?;
        }
        Kind::Map { key, value, offset, stride, max } => buffer.map(
            bytes[*offset..].chunks_exact(*stride).take(length(bytes, *max)?).map(|entry| (entry, entry)),
            *max,
            |entry, buffer| write(key, entry, buffer),
            |entry, buffer| value.as_ref().map_or(Ok(()), |(value, at)| write(value, &entry[*at..], buffer)),
        )?,
        Kind::Struct { name, fields } => write_fields(name, fields, bytes, buffer)?,
        Kind::Enum { name, variants, cases } => {
            let value = unsigned(bytes, 4) as i32;
            let tag = cases.iter().position(|case| case.value == value).ok_or(ValueErrorKind::UnknownVariant(value))?;
            buffer.push(tag as u32);
            buffer.unused(&variants[..tag]);
            write_fields(name, &cases[tag].fields, bytes, buffer)
                .map_err(|error| error.in_field(name, variants[tag].name))?;
            buffer.unused(&variants[tag + 1..]);
        }
    }
    Ok(())
}

fn write_fields(
    name: &'static str,
    fields: &[Field],
    bytes: &[u8],
    buffer: &mut QuantizeBuffer,
) -> Result<(), ValueError> {
    fields.iter().try_for_each(|field| {
        write(&field.shape, &bytes[field.offset..], buffer).map_err(|error| error.in_field(name, field.descriptor.name))
    })
}

fn elements(element: &Shape, bytes: &[u8], len: usize, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
    let mut elements = bytes.chunks_exact(element.size).take(len).enumerate();
    elements.try_for_each(|(index, bytes)| write(element, bytes, buffer).map_err(|error| error.in_element(index)))
}

/// The length at the start of a string or a collection.
pub(crate) fn length(bytes: &[u8], max: u32) -> Result<usize, ValueError> {
    let len = unsigned(bytes, 4) as usize;
    if len <= max as usize { Ok(len) } else { Err(ValueErrorKind::TooLong { len, max }.into()) }
}

fn unsigned(bytes: &[u8], size: usize) -> u64 {
    bytes[..size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}
