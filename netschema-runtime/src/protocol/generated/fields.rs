//! The functions that generated serializers call.

use std::fmt;
use std::marker::PhantomData;

use crate::value::codec::encoding::{Encoding, layout};
use crate::value::codec::{DecodeError, LaneReader, QuantizeBuffer, Replicated, ValueError, standalone};
use crate::value::layout::{Body, FieldDescriptor, Literal, Replication, TypeDescriptor, Variant};
use crate::value::reflect::Value;
use crate::value::rules::{Checked, StateSettings};

/// A `T` with the encoding `E`. An alias of this names a field's serializers in one word.
pub struct Field<E, T>(PhantomData<(E, T)>);

#[expect(missing_docs, reason = "each forwards to the item of `Encoding` with the same name")]
impl<E: Encoding<T>, T> Field<E, T> {
    pub const LAYOUT: &'static Checked = E::LAYOUT;

    #[inline(always)]
    pub fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        E::quantize(value, buffer)
    }

    #[inline(always)]
    pub fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        E::dequantize(lanes)
    }

    #[inline(always)]
    pub fn dequantize_into(value: &mut T, lanes: &mut LaneReader<'_>) {
        E::dequantize_into(value, lanes);
    }
}

/// Describes a field of a schema, whose rules the schema compiler has applied.
pub const fn field(name: &'static str, layout: &Checked, replication: Replication) -> FieldDescriptor {
    super::checked!(FieldDescriptor::new(name, *layout, replication))
}

/// Gives a field of a schema a default that has parts.
pub const fn with_default(field: FieldDescriptor, default: &'static Literal) -> FieldDescriptor {
    super::checked!(FieldDescriptor::with_default(Ok(field), default))
}

/// Describes a type of a schema, whose rules the schema compiler has applied.
pub const fn descriptor(name: &'static str, body: Body, settings: StateSettings) -> TypeDescriptor {
    super::checked!(TypeDescriptor::new(name, body, settings))
}

/// Gives an error the path of a field.
#[inline(always)]
pub fn at(type_name: &'static str, path: &'static str) -> impl FnOnce(ValueError) -> ValueError {
    move |error| error.in_field(type_name, path)
}

/// The variants of the enum `T`. It is `None` if they have no fields, so that the walk over them is compiled out.
#[inline(always)]
fn variants<T: Replicated>() -> Option<&'static [Variant]> {
    match T::DESCRIPTOR.body {
        Body::Enum { variants, .. } if T::DESCRIPTOR.size.lanes > 1 => Some(variants),
        _ => None,
    }
}

/// Appends the variant `tag` of the enum `T`, whose own lanes `fields` appends.
#[inline]
pub fn put_variant<T: Replicated>(
    tag: usize,
    buffer: &mut QuantizeBuffer,
    fields: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
) -> Result<(), ValueError> {
    buffer.push(tag as u32);
    let Some(variants) = variants::<T>() else { return fields(buffer) };
    buffer.unused(&variants[..tag]);
    fields(buffer)?;
    buffer.unused(&variants[tag + 1..]);
    Ok(())
}

/// Takes the enum `T`. `fields` is given the tag, and takes that variant's lanes.
#[inline]
pub fn take_variant<T: Replicated, U>(
    lanes: &mut LaneReader<'_>,
    fields: impl FnOnce(usize, &mut LaneReader<'_>) -> U,
) -> U {
    let Some(variants) = variants::<T>() else { return fields(lanes.lane() as usize, lanes) };
    let tag = lanes.enter_variant(variants);
    let value = fields(tag, lanes);
    lanes.skip_unused(&variants[tag + 1..]);
    value
}

/// Takes only the field at `index` of the struct `Owner`.
pub fn take_field<Owner: Replicated, E: Encoding<T>, T>(index: usize, lanes: &mut LaneReader<'_>) -> T {
    Owner::DESCRIPTOR.fields()[..index].iter().for_each(|field| lanes.skip(&field.layout));
    E::dequantize(lanes)
}

/// Appends `value` to `out`, padded to whole bytes.
pub fn encode<E: Encoding<T>, T>(value: &T, out: &mut Vec<u8>) -> Result<(), ValueError> {
    standalone::encode(layout(E::LAYOUT), |buffer| E::quantize(value, buffer), out)
}

/// Reads a value that fills `bytes`.
pub fn decode<E: Encoding<T>, T>(bytes: &[u8]) -> Result<T, DecodeError> {
    standalone::decode(layout(E::LAYOUT), bytes, E::dequantize)
}

/// Prints a value whose type may not implement `Debug`.
pub fn shown<E: Encoding<T>, T>(value: &T) -> impl fmt::Debug {
    fmt::from_fn(|f| match Value::encoded_by::<E, T>(value) {
        Ok(value) => fmt::Debug::fmt(&value, f),
        Err(error) => write!(f, "<{error}>"),
    })
}

/// Reads a state and drops it, so that `lanes` learns whether its fields' own serializers accept their bytes.
pub fn read_state<T: Replicated>(lanes: &mut LaneReader<'_>) {
    T::dequantize(lanes);
}
