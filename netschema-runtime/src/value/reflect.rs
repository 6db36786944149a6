//! Values without their Rust types, for inspectors, logs and editors.

use std::fmt;
use std::time::Duration;

use crate::value::codec::encoding::{Encoding, TopLevel, layout};
use crate::value::codec::{LaneReader, Replicated, ValueError, standalone};
use crate::value::layout::{Content, Direction, FieldDescriptor, IntKind, Layout, Leaf, ProtocolTables, Rotation};
use crate::{ClientId, NetId, Tick};

/// A value of any replicated type, as it is after quantizing. It prints as Rust's `Debug` would.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// An integer of up to 64 bits. One of 128 bits is a list of its low and its high half.
    Int(i128),
    /// A float of either width.
    Float(f64),
    /// A character.
    Char(char),
    /// A duration.
    Duration(Duration),
    /// The names of the flags that are set, in alphabetical order.
    Flags(Vec<&'static str>),
    /// A string or a token.
    Text(String),
    /// What a `with` or `serde` field was serialized to.
    Opaque(Vec<u8>),
    /// A reference to an object.
    Ref(NetId),
    /// A client's id.
    Client(ClientId),
    /// A tick.
    Tick(Tick),
    /// An option.
    Option(Option<Box<Value>>),
    /// A list, an array, a vector or a quaternion.
    List(Vec<Value>),
    /// A set's elements.
    Set(Vec<Value>),
    /// A tuple's elements.
    Tuple(Vec<Value>),
    /// A map's keys with their values.
    Map(Vec<(Value, Value)>),
    /// A struct.
    Struct(Record),
    /// The variant that an enum holds.
    Variant(Record),
}

/// A struct or a variant.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The name of the struct or the variant.
    pub name: &'static str,
    /// Its fields by name, in the order of its descriptor.
    pub fields: Vec<(&'static str, Value)>,
}

impl Value {
    /// `value` as a client would receive it.
    ///
    /// # Errors
    ///
    /// The value does not fit its fields. For example, a number is outside its range, or a string is over its `max`.
    pub fn of<T: Replicated>(value: &T) -> Result<Self, ValueError> {
        Self::encoded_by::<TopLevel, T>(value)
    }

    pub(crate) fn encoded_by<E: Encoding<T>, T>(value: &T) -> Result<Self, ValueError> {
        standalone::inspect(|buffer| E::quantize(value, buffer), |lanes| take(layout(E::LAYOUT), lanes))
    }

    /// The field of this name, in a struct or a variant.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let (Self::Struct(record) | Self::Variant(record)) = self else { return None };
        record.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    /// The same value with the name that its protocol has for it, if it is a struct.
    pub(crate) fn named(self, name: &'static str) -> Self {
        if let Self::Struct(record) = self { Self::Struct(Record { name, ..record }) } else { self }
    }

    /// The element at `index`, in a list, an array, a vector or a tuple.
    pub fn element(&self, index: usize) -> Option<&Self> {
        if let Self::List(elements) | Self::Tuple(elements) = self { elements.get(index) } else { None }
    }
}

/// Whether `T` has an `interpolate` field at any depth, and so is worth [sampling](crate::Client::sample).
pub fn interpolates<T: Replicated>() -> bool {
    T::DESCRIPTOR.layout().interpolates()
}

/// The value of the state at `state_index` that `lanes` holds.
pub(crate) fn read(tables: &ProtocolTables, state_index: usize, lanes: &mut LaneReader<'_>) -> Value {
    let state = &tables.states[state_index];
    take(&state.descriptor.layout(), lanes).named(state.name)
}

/// Takes a value of `layout`.
pub(crate) fn take(layout: &Layout, lanes: &mut LaneReader<'_>) -> Value {
    let list =
        |element, lanes: &mut LaneReader<'_>, count| Value::List((0..count).map(|_| take(element, lanes)).collect());
    match *layout {
        Layout::Leaf(ref leaf) => take_leaf(leaf, lanes),
        Layout::Bytes { content: Content::String | Content::Token, .. } => Value::Text(lanes.text()),
        Layout::Bytes { .. } => Value::Opaque(lanes.bytes()),
        Layout::Option { inner, .. } => {
            let (is_some, inner) = (lanes.lane() != 0, take(inner, lanes));
            Value::Option(is_some.then(|| Box::new(inner)))
        }
        Layout::Array { element, len, is_inline: true } => list(element, lanes, len as usize),
        Layout::Array { element, .. } | Layout::List { element, .. } => {
            lanes.collection(|lanes, count| list(element, lanes, count))
        }
        _ if let Some(element) = layout.set_element() => {
            lanes.collection(|lanes, count| Value::Set((0..count).map(|_| take(element, lanes)).collect()))
        }
        Layout::Map { key, value, .. } => lanes.collection(|lanes, count| {
            Value::Map((0..count).map(|_| (take(key, lanes), take(value, lanes))).collect())
        }),
        Layout::Struct(tuple) if tuple.is_tuple() => {
            Value::Tuple(tuple.fields().iter().map(|field| take(&field.layout, lanes)).collect())
        }
        Layout::Struct(descriptor) => Value::Struct(take_record(descriptor.name, descriptor.fields(), lanes)),
        Layout::Enum { variants, .. } => {
            let tag = lanes.enter_variant(variants);
            let record = take_record(variants[tag].name, variants[tag].fields, lanes);
            lanes.skip_unused(&variants[tag + 1..]);
            Value::Variant(record)
        }
    }
}

fn take_record(name: &'static str, fields: &[FieldDescriptor], lanes: &mut LaneReader<'_>) -> Record {
    Record { name, fields: fields.iter().map(|field| (field.name, take(&field.layout, lanes))).collect() }
}

fn take_leaf(leaf: &Leaf, lanes: &mut LaneReader<'_>) -> Value {
    let (ty, len) = match *leaf {
        Leaf::Bool { .. } => return Value::Bool(lanes.lane() != 0),
        Leaf::Int(int) => {
            let value = int.dequantize(lanes.code(int.last()));
            return match int.kind {
                IntKind::Plain | IntKind::NonZero => Value::Int(value),
                IntKind::Char => Value::Char(char::from_u32(value as u32).unwrap_or_default()),
                IntKind::Nanoseconds => Value::Duration(Duration::from_nanos(value as u64)),
            };
        }
        Leaf::Flags(flags) => return Value::Flags(flags.names(lanes.code(flags.last())).collect()),
        Leaf::Float(float) if float.is_duration => return Value::Duration(lanes.duration(leaf)),
        Leaf::Float(float) => return Value::Float(float.dequantize(lanes.code(float.last()))),
        Leaf::Ref { .. } => return Value::Ref(NetId::from_bits(lanes.code(u64::MAX))),
        Leaf::Client => return Value::Client(ClientId::from_bits(lanes.lane())),
        Leaf::Tick => return Value::Tick(Tick(lanes.code(u64::MAX))),
        Leaf::Vector(ref vector) => (vector.axes()[0].ty, vector.axes().len()),
        Leaf::Direction(Direction { ty, len, .. }) => (ty, len),
        Leaf::Rotation(Rotation { ty, .. }) => (ty, 4),
    };
    Value::List(lanes.floats(leaf)[..len].iter().map(|&float| Value::Float(ty.round(float))).collect())
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(int) => int.fmt(f),
            // As an `f64`, the `f32` nearest 0.1 would print as 0.10000000149011612.
            Self::Float(float) if f64::from(*float as f32) == *float => (*float as f32).fmt(f),
            Self::Float(float) => float.fmt(f),
            Self::Char(letter) => letter.fmt(f),
            Self::Duration(duration) => duration.fmt(f),
            Self::Flags(names) if names.is_empty() => f.write_str("(empty)"),
            Self::Flags(names) => f.write_str(&names.join(" | ")),
            Self::Text(text) => text.fmt(f),
            Self::Opaque(bytes) => write!(f, "<{} bytes>", bytes.len()),
            Self::Ref(id) => id.fmt(f),
            Self::Client(client) => client.fmt(f),
            Self::Tick(tick) => tick.fmt(f),
            Self::Option(option) => option.fmt(f),
            Self::List(elements) => elements.fmt(f),
            Self::Set(elements) => f.debug_set().entries(elements).finish(),
            Self::Tuple(elements) if elements.is_empty() => f.write_str("()"),
            Self::Tuple(elements) => elements.iter().fold(&mut f.debug_tuple(""), |tuple, it| tuple.field(it)).finish(),
            Self::Map(entries) => f.debug_map().entries(entries.iter().map(|(key, value)| (key, value))).finish(),
            Self::Struct(record) | Self::Variant(record) => record.fmt(f),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = self.fields.iter();
        if self.fields.first().is_some_and(|(name, _)| name.starts_with(|first: char| first.is_ascii_digit())) {
            fields.fold(&mut f.debug_tuple(self.name), |tuple, (_, value)| tuple.field(value)).finish()
        } else {
            fields.fold(&mut f.debug_struct(self.name), |record, (name, value)| record.field(name, value)).finish()
        }
    }
}
