//! For each type of a field: its C# type, and the code that reads, writes, compares and spells out a value.

use netschema_compiler::model::MathType;
use netschema_layout::{FloatType, IntType};

use super::Generator;
use super::names::TypeNames;
use super::source::{float, float_type, list, string};
use crate::backend::model::{Body, Field, Ty, TyKind, Value};

/// A type, and whether it is a map's key, which cannot be null.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    ty: &'a Ty<'a>,
    is_key: bool,
}

impl<'a> Place<'a> {
    pub(super) fn of(ty: &'a Ty<'a>) -> Self {
        Self { ty, is_key: false }
    }

    pub(super) fn key(ty: &'a Ty<'a>) -> Self {
        Self { ty, is_key: true }
    }

    /// How this option holds a `value`.
    fn option(self, value: &Ty<'_>) -> OptionForm {
        match value.kind {
            TyKind::Option { .. } => OptionForm::Maybe,
            _ if self.is_key => OptionForm::Maybe,
            TyKind::Text { .. } => OptionForm::Reference,
            _ if is_collection(value) => OptionForm::Reference,
            _ => OptionForm::Nullable,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum OptionForm {
    Reference,
    Nullable,
    Maybe,
}

impl OptionForm {
    /// Whether `option` has a value, and that value. Neither expression throws.
    fn parts(self, option: &str) -> (String, String) {
        match self {
            Self::Reference => (format!("({option} != null)"), option.to_owned()),
            Self::Nullable => (format!("{option}.HasValue"), format!("{option}.GetValueOrDefault()")),
            Self::Maybe => (format!("{option}.HasValue"), format!("{option}.Value")),
        }
    }
}

fn is_collection(ty: &Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Bytes { .. } | TyKind::Map { .. }) || sequence(ty).is_some()
}

/// Whether equal values have equal hash codes, which is not so for a collection.
pub(super) fn is_hashable(ty: &Ty<'_>) -> bool {
    match &ty.kind {
        TyKind::Option { value, .. } => is_hashable(value),
        TyKind::Tuple(fields) => fields.iter().all(|field| is_hashable(&field.ty)),
        _ => !is_collection(ty),
    }
}

/// For an array, a list or a set: the method that reads and writes it, its element, and where its elements lie.
fn sequence<'a>(ty: &'a Ty<'a>) -> Option<(&'static str, Place<'a>, String)> {
    let (method, element, first, max) = match &ty.kind {
        TyKind::Array { element, len } => ("Array", element, 0, len),
        TyKind::List { element, offset, max } => ("List", element, *offset, max),
        TyKind::Set { element, offset, max } => ("Set", element, *offset, max),
        _ => return None,
    };
    Some((method, Place::of(element), room(first, element.size, *max)))
}

fn room(first: usize, stride: usize, max: u32) -> String {
    format!("new Gen::Room({first}, {stride}, {max})")
}

pub(super) fn int_type(ty: IntType) -> &'static str {
    match ty {
        IntType::U8 => "byte",
        IntType::U16 => "ushort",
        IntType::U32 => "uint",
        IntType::U64 => "ulong",
        IntType::I8 => "sbyte",
        IntType::I16 => "short",
        IntType::I32 => "int",
        IntType::I64 => "long",
    }
}

pub(super) fn math_type(ty: MathType) -> &'static str {
    match ty {
        MathType::Vec2 => "Num::Vector2",
        MathType::Vec3 => "Num::Vector3",
        MathType::Vec4 => "Num::Vector4",
        MathType::Quat => "Num::Quaternion",
    }
}

/// Each element of `tuple`, with the expression for it.
fn elements<'a>(fields: &'a [Field<'a>], tuple: &str) -> impl Iterator<Item = (&'a Field<'a>, String)> {
    fields.iter().zip(1..).map(move |(field, number)| (field, format!("{tuple}.Item{number}")))
}

impl Generator<'_> {
    pub(super) fn type_name(&self, place: Place<'_>) -> String {
        let of = |ty| self.type_name(Place::of(ty));
        match &place.ty.kind {
            TyKind::Bool => "bool".into(),
            TyKind::Int(ty) => int_type(*ty).into(),
            TyKind::Float(ty) => float_type(*ty).into(),
            TyKind::Math(ty) => math_type(*ty).into(),
            TyKind::Duration => "Net::Duration".into(),
            TyKind::Ref => "Net::NetId".into(),
            TyKind::Client => "Net::ClientId".into(),
            TyKind::Tick => "Net::Tick".into(),
            TyKind::Text { .. } => "string".into(),
            TyKind::Bytes { .. } => "byte[]".into(),
            TyKind::Option { value, .. } if place.option(value) == OptionForm::Maybe => {
                format!("Net::Maybe<{}>", of(value))
            }
            TyKind::Option { value, .. } => of(value) + "?",
            TyKind::Array { element, .. } => of(element) + "[]",
            TyKind::List { element, .. } => format!("Col::List<{}>", of(element)),
            TyKind::Set { element, .. } => format!("Col::HashSet<{}>", of(element)),
            TyKind::Map { key, value, .. } => format!("Col::Dictionary<{}>", self.entry_types(key, value)),
            TyKind::Tuple(fields) => match fields.as_slice() {
                [] => "Sys::ValueTuple".into(),
                [only] => format!("Sys::ValueTuple<{}>", of(&only.ty)),
                _ => format!("({})", list(fields.iter().map(|field| of(&field.ty)))),
            },
            TyKind::Named(index) => self.names.types[*index].name.clone(),
        }
    }

    fn entry_types(&self, key: &Ty<'_>, value: &Ty<'_>) -> String {
        list([Place::key(key), Place::of(value)].map(|place| self.type_name(place)))
    }

    /// Whether a type is a generated struct, as opposed to a C# enum.
    fn is_struct(&self, index: usize) -> bool {
        matches!(self.model.types[index].body, Body::Struct(_)) || self.names.types[index].union.is_some()
    }

    /// A `ReadValue` delegate.
    pub(super) fn reader(&self, place: Place<'_>) -> String {
        format!("static (reader, old) => {}", self.read(place, 0, "old"))
    }

    /// An expression for the value at the offset `at` of `reader`, which reuses the memory of `old`.
    pub(super) fn read(&self, place: Place<'_>, at: usize, old: &str) -> String {
        let name = self.type_name(place);
        match &place.ty.kind {
            _ if let Some((method, element, room)) = sequence(place.ty) => {
                format!("reader.{method}<{}>({at}, {room}, {old}, {})", self.type_name(element), self.reader(element))
            }
            TyKind::Text { .. } => format!("reader.Text({at}, {old})"),
            TyKind::Bytes { .. } => format!("reader.Bytes({at}, {old})"),
            TyKind::Option { value, offset } => {
                let form = place.option(value);
                let value = self.read(Place::of(value), at + offset, &form.parts(old).1);
                let some = if form == OptionForm::Maybe { format!("new {name}({value})") } else { value };
                format!("(reader.Get<bool>({at}) ? {some} : default({name}))")
            }
            &TyKind::Map { ref key, ref value, offset, stride, value_offset, max } => {
                let (types, room) = (self.entry_types(key, value), room(offset, stride, max));
                let key = self.read(Place::key(key), 0, "old.Key");
                let value = self.read(Place::of(value), value_offset, "old.Value");
                let entry = format!("static (reader, old) => new Col::KeyValuePair<{types}>({key}, {value})");
                format!("reader.Map<{types}>({at}, {room}, {old}, {entry})")
            }
            TyKind::Tuple(fields) => {
                let read =
                    |(field, old): (&Field<'_>, String)| self.read(Place::of(&field.ty), at + field.offset, &old);
                tuple(&name, elements(fields, old).map(read).collect())
            }
            &TyKind::Named(index) if self.is_struct(index) => format!("reader.Struct({at}, {old})"),
            _ => format!("reader.Get<{name}>({at})"),
        }
    }

    /// A `WriteValue` delegate.
    pub(super) fn writer(&self, place: Place<'_>) -> String {
        format!("static (writer, value) => {{ {} }}", self.write(place, 0, "value"))
    }

    /// Statements that write `source` at the offset `at` of `writer`.
    pub(super) fn write(&self, place: Place<'_>, at: usize, source: &str) -> String {
        match &place.ty.kind {
            _ if let Some((method, element, room)) = sequence(place.ty) => {
                let (name, write) = (self.type_name(element), self.writer(element));
                format!("writer.{method}<{name}>({at}, {room}, {source}, {write});")
            }
            TyKind::Text { max } => format!("writer.Text({at}, {max}, {source});"),
            TyKind::Bytes { max } => format!("writer.Bytes({at}, {max}, {source});"),
            TyKind::Option { value, offset } => {
                let (is_some, inner) = place.option(value).parts(source);
                format!(
                    "if (writer.Option({at}, {is_some})) {{ {} }}",
                    self.write(Place::of(value), at + offset, &inner)
                )
            }
            &TyKind::Map { ref key, ref value, offset, stride, value_offset, max } => {
                let (types, room) = (self.entry_types(key, value), room(offset, stride, max));
                let key = self.write(Place::key(key), 0, "entry.Key");
                let value = self.write(Place::of(value), value_offset, "entry.Value");
                format!("writer.Map<{types}>({at}, {room}, {source}, static (writer, entry) => {{ {key} {value} }});")
            }
            TyKind::Tuple(fields) if !fields.is_empty() => {
                let write =
                    |(field, it): (&Field<'_>, String)| self.write(Place::of(&field.ty), at + field.offset, &it);
                Vec::from_iter(elements(fields, source).map(write)).join(" ")
            }
            &TyKind::Named(index) if self.is_struct(index) => format!("writer.Struct({at}, {source});"),
            _ => format!("writer.Put({at}, {source});"),
        }
    }

    /// An expression for whether two values are equal.
    pub(super) fn equal(&self, place: Place<'_>, left: &str, right: &str) -> String {
        let by = |method, types: String, equal: String| {
            format!("Gen::Equality.{method}<{types}>({left}, {right}, static (a, b) => {equal})")
        };
        match &place.ty.kind {
            _ if let Some((method, element, _)) = sequence(place.ty) => by(
                if method == "Set" { method } else { "Ordered" },
                self.type_name(element),
                self.equal(element, "a", "b"),
            ),
            TyKind::Bytes { .. } => by("Ordered", "byte".into(), "a == b".into()),
            TyKind::Option { value, .. } => {
                let [left, right] = [left, right].map(|option| place.option(value).parts(option));
                format!("{} == {} && {}", left.0, right.0, self.equal(Place::of(value), &left.1, &right.1))
            }
            TyKind::Map { key, value, .. } => {
                let keys = self.equal(Place::key(key), "a.Key", "b.Key");
                let values = self.equal(Place::of(value), "a.Value", "b.Value");
                by("Map", self.entry_types(key, value), format!("{keys} && {values}"))
            }
            TyKind::Tuple(fields) if fields.is_empty() => "true".into(),
            TyKind::Tuple(fields) => {
                let pairs = elements(fields, left).zip(elements(fields, right));
                Vec::from_iter(pairs.map(|((field, a), (_, b))| self.equal(Place::of(&field.ty), &a, &b))).join(" && ")
            }
            _ => format!("{left} == {right}"),
        }
    }

    /// An expression for a default.
    fn literal(&self, place: Place<'_>, value: &Value) -> String {
        let name = self.type_name(place);
        match (&place.ty.kind, value) {
            (&TyKind::Named(index), _) => self.named_literal(index, value),
            (_, Value::Bool(flag)) => flag.to_string(),
            (TyKind::Int(_), Value::Int(int)) => int.to_string(),
            (_, Value::Int(bits)) => format!("new {name}({bits})"),
            (&TyKind::Float(ty), &Value::Float(value)) => float(ty, value),
            (_, Value::Text(text)) => string(text),
            (TyKind::Option { value: ty, .. }, Value::Option(Some(value))) => {
                let value = self.literal(Place::of(ty), value);
                if place.option(ty) == OptionForm::Maybe { format!("new {name}({value})") } else { value }
            }
            (TyKind::Math(_), Value::List(components)) => {
                let component = Ty { size: 4, kind: TyKind::Float(FloatType::F32) };
                format!("new {name}({})", list(components.iter().map(|it| self.literal(Place::of(&component), it))))
            }
            (TyKind::Array { element, .. }, Value::Repeat(value, len)) => {
                let (name, value) = (self.type_name(Place::of(element)), self.literal(Place::of(element), value));
                format!("Gen::Arrays.Repeat<{name}>({len}, static () => {value})")
            }
            (_, Value::List(values)) => {
                let byte = Ty { size: 1, kind: TyKind::Int(IntType::U8) };
                let element = sequence(place.ty).map_or(Place::of(&byte), |(_, element, _)| element);
                initializer(&name, values.iter().map(|value| self.literal(element, value)))
            }
            (TyKind::Tuple(fields), Value::Fields(values)) => tuple(
                &name,
                fields.iter().zip(values).map(|(it, value)| self.literal(Place::of(&it.ty), value)).collect(),
            ),
            _ => format!("default({name})"),
        }
    }

    pub(super) fn named_literal(&self, index: usize, value: &Value) -> String {
        let names = &self.names.types[index];
        match (&self.model.types[index].body, value) {
            (Body::Struct(fields), Value::Fields(values)) => self.struct_literal(names, fields, values),
            (Body::Enum(variants), Value::Variant(index, values)) => {
                let variant = &variants[*index];
                let Some(union) = &names.union else { return self.member(&names.name, variant.name) };
                match &union.payloads[*index] {
                    Some((_, payload)) => self.struct_literal(payload, &variant.fields, values),
                    None => initializer(
                        &names.name,
                        [format!("{} = {}", union.tag, self.member(&union.tag_type, variant.name))],
                    ),
                }
            }
            (_, Value::Int(flags)) => format!("({}){flags}", names.name),
            _ => format!("default({})", names.name),
        }
    }

    fn struct_literal(&self, names: &TypeNames, fields: &[Field<'_>], values: &[Value]) -> String {
        let values = fields.iter().zip(values).map(|(field, value)| self.literal(Place::of(&field.ty), value));
        initializer(&names.name, names.fields.iter().zip(values).map(|(name, value)| format!("{name} = {value}")))
    }

    /// A static member of a generated type. In an expression, a field could hide the type's short name.
    pub(super) fn member(&self, ty: &str, member: &str) -> String {
        format!("global::{}.{ty}.{member}", self.names.namespace)
    }
}

fn initializer(ty: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts = list(parts);
    if parts.is_empty() { format!("new {ty} {{ }}") } else { format!("new {ty} {{ {parts} }}") }
}

/// C# has no syntax for a tuple of fewer than two elements.
fn tuple(ty: &str, elements: Vec<String>) -> String {
    if elements.len() < 2 { format!("new {ty}({})", list(elements)) } else { format!("({})", list(elements)) }
}
