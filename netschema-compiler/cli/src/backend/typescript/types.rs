//! For each type of the model, its TypeScript type, its codec and its literals.

use netschema_compiler::model::MathType;
use netschema_layout::{FloatType, IntType};

use super::text::{Scope, camel, commas, comment, is_tuple, number, object, string, struct_keys, variant_keys};
use crate::backend::model::{Body, Field, Flag, Ty, TyKind, TypeDef, Value, Variant};

#[derive(Clone, Copy)]
pub(super) struct Types<'a>(pub &'a [TypeDef<'a>]);

impl Types<'_> {
    pub(super) fn name(self, ty: &Ty<'_>) -> String {
        match &ty.kind {
            TyKind::Bool => "boolean".into(),
            TyKind::Int(int) if int.bits() == 64 => "bigint".into(),
            TyKind::Int(_) | TyKind::Float(_) | TyKind::Duration | TyKind::Tick => "number".into(),
            TyKind::Math(math) => format!("$.Vec{}", components(*math)),
            TyKind::Ref => "$.NetId".into(),
            TyKind::Client => "$.ClientId".into(),
            TyKind::Text { .. } => "string".into(),
            TyKind::Bytes { .. } => "$.Bytes".into(),
            TyKind::Option { value, .. } if is_option(value) => format!("{{ some: {} }} | null", self.name(value)),
            TyKind::Option { value, .. } => format!("{} | null", self.name(value)),
            TyKind::Array { element, .. } | TyKind::List { element, .. } => match is_option(element) {
                true => format!("({})[]", self.name(element)),
                false => format!("{}[]", self.name(element)),
            },
            TyKind::Set { element, .. } => format!("$.SetOf<{}>", self.name(element)),
            TyKind::Map { key, value, .. } => format!("$.MapOf<{}, {}>", self.name(key), self.name(value)),
            TyKind::Tuple(fields) => self.tuple(fields),
            TyKind::Named(index) => self.0[*index].name.clone(),
        }
    }

    fn tuple(self, fields: &[Field<'_>]) -> String {
        format!("[{}]", commas(fields.iter().map(|field| self.name(&field.ty))))
    }

    /// The `export` of a type.
    pub(super) fn declaration(self, TypeDef { name, body, .. }: &TypeDef<'_>) -> String {
        match body {
            Body::Struct(fields) if is_tuple(fields) => format!("export type {name} = {};\n", self.tuple(fields)),
            Body::Struct(fields) if !fields.is_empty() => {
                format!("export interface {name} {{\n{}}}\n", self.properties(struct_keys(fields), fields, "  "))
            }
            Body::Flags(_, flags) if !flags.is_empty() => {
                let lines =
                    flag_keys(flags).map(|(key, flag)| format!("{}  {key}: boolean;\n", comment(flag.docs, "  ")));
                format!("export interface {name} {{\n{}}}\n", String::from_iter(lines))
            }
            Body::Struct(_) | Body::Flags(..) => format!("export type {name} = $.Empty;\n"),
            Body::Enum(variants) => {
                let has_fields = has_fields(variants);
                let lines = variants.iter().map(|Variant { name, docs, fields, .. }| {
                    let (docs, tag) = (comment(docs, "  "), string(name));
                    if !has_fields {
                        format!("\n{docs}  | {tag}")
                    } else if fields.is_empty() {
                        format!("\n{docs}  | {{ type: {tag} }}")
                    } else {
                        let properties = self.properties(variant_keys(fields), fields, "      ");
                        format!("\n{docs}  | {{\n      type: {tag};\n{properties}    }}")
                    }
                });
                format!("export type {name} ={};\n", String::from_iter(lines))
            }
        }
    }

    fn properties(self, keys: Vec<String>, fields: &[Field<'_>], indent: &str) -> String {
        let line = |(key, field): (_, &Field<'_>)| {
            let unit = ["In seconds.".to_owned()].into_iter().filter(|_| matches!(field.ty.kind, TyKind::Duration));
            let docs = Vec::from_iter(field.docs.iter().cloned().chain(unit));
            format!("{}{indent}{key}: {};\n", comment(&docs, indent), self.name(&field.ty))
        };
        keys.into_iter().zip(fields).map(line).collect()
    }

    pub(super) fn codec(self, Ty { size, kind, .. }: &Ty<'_>) -> String {
        match kind {
            TyKind::Bool => "$.bool".into(),
            TyKind::Int(int) => format!("$.{}{}", if int.bounds().0 < 0 { 'i' } else { 'u' }, int.bits()),
            TyKind::Float(FloatType::F32) => "$.f32".into(),
            TyKind::Float(FloatType::F64) => "$.f64".into(),
            TyKind::Math(math) => format!("$.vec{}", components(*math)),
            TyKind::Duration => "$.seconds".into(),
            TyKind::Ref => "$.ref".into(),
            TyKind::Client => "$.client".into(),
            TyKind::Tick => "$.tick".into(),
            TyKind::Text { max } => format!("$.text({size}, {max})"),
            TyKind::Bytes { max } => format!("$.bytes({size}, {max})"),
            TyKind::Option { value, offset } if is_option(value) => {
                format!("$.option({size}, {offset}, $.some({}))", self.codec(value))
            }
            TyKind::Option { value, offset } => format!("$.option({size}, {offset}, {})", self.codec(value)),
            TyKind::Array { element, len } => format!("$.array({size}, {len}, {})", self.codec(element)),
            TyKind::List { element, offset, max } => {
                format!("$.list({size}, {offset}, {max}, {})", self.codec(element))
            }
            TyKind::Set { element, offset, max } => format!("$.set({size}, {offset}, {max}, {})", self.codec(element)),
            TyKind::Map { key, value, offset, stride, value_offset, max } => {
                let (key, value) = (self.codec(key), self.codec(value));
                format!("$.map({size}, {offset}, {max}, {stride}, {key}, [{value_offset}, {value}])")
            }
            TyKind::Tuple(fields) => {
                format!("$.tuple<{}>({size}, [{}])", self.tuple(fields), commas(self.parts(fields)))
            }
            TyKind::Named(index) => format!("{}.codec", self.0[*index].name),
        }
    }

    fn parts(self, fields: &[Field<'_>]) -> impl Iterator<Item = String> {
        fields.iter().map(move |field| format!("[{}, {}]", field.offset, self.codec(&field.ty)))
    }

    pub(super) fn codec_of_definition(self, TypeDef { name, size, body, .. }: &TypeDef<'_>) -> String {
        let call = |function: &str, properties: Vec<(String, String)>| {
            let lines = String::from_iter(properties.iter().map(|(key, value)| format!("\n    {key}: {value},")));
            format!("$.{function}<{name}>({size}, {{{lines}{}}})", if lines.is_empty() { "" } else { "\n  " })
        };
        match body {
            Body::Struct(fields) if is_tuple(fields) => {
                format!("$.tuple<{name}>({size}, [{}])", commas(self.parts(fields)))
            }
            Body::Struct(fields) => call("struct", struct_keys(fields).into_iter().zip(self.parts(fields)).collect()),
            Body::Flags(_, flags) => call(
                "flags",
                flag_keys(flags).map(|(key, flag)| (key, flag.value.trailing_zeros().to_string())).collect(),
            ),
            Body::Enum(variants) if has_fields(variants) => {
                let entries = variants.iter().map(|Variant { name, value, fields, .. }| {
                    let parts = object(variant_keys(fields).into_iter().zip(self.parts(fields)));
                    ((*name).to_owned(), format!("[{value}, {parts}]"))
                });
                call("union", entries.collect())
            }
            Body::Enum(variants) => call(
                "names",
                variants.iter().map(|variant| (variant.name.to_owned(), variant.value.to_string())).collect(),
            ),
        }
    }

    fn literal(self, ty: &Ty<'_>, value: &Value) -> String {
        let all = |element: &Ty<'_>, values: &[Value]| commas(values.iter().map(|value| self.literal(element, value)));
        match (&ty.kind, value) {
            (TyKind::Named(index), _) => self.literal_of_definition(&self.0[*index], value),
            (TyKind::Int(int), Value::Int(value)) => integer(*int, *value),
            (TyKind::Duration, Value::Int(nanoseconds)) => number(*nanoseconds as f64 / 1e9),
            (TyKind::Ref, _) => "$.NO_OBJECT".into(),
            (TyKind::Client, _) => "$.NO_CLIENT".into(),
            (TyKind::Set { .. }, _) => "$.newSet()".into(),
            (TyKind::Map { .. }, _) => "$.newMap()".into(),
            (TyKind::Bytes { .. }, _) => format!("$.newBytes({})", untyped(value)),
            (TyKind::Option { value: inner, .. }, Value::Option(Some(value))) => match is_option(inner) {
                true => object([("some", self.literal(inner, value))]),
                false => self.literal(inner, value),
            },
            (TyKind::Array { element, .. } | TyKind::List { element, .. }, Value::List(values)) => {
                format!("[{}]", all(element, values))
            }
            (TyKind::Array { element, .. }, Value::Repeat(value, len)) => {
                format!("$.repeat({len}, (): {} => ({}))", self.name(element), self.literal(element, value))
            }
            (TyKind::Tuple(fields), Value::Fields(values)) => format!("[{}]", commas(self.literals(fields, values))),
            _ => untyped(value),
        }
    }

    fn literals(self, fields: &[Field<'_>], values: &[Value]) -> impl Iterator<Item = String> {
        fields.iter().zip(values).map(move |(field, value)| self.literal(&field.ty, value))
    }

    pub(super) fn literal_of_definition(self, definition: &TypeDef<'_>, value: &Value) -> String {
        match (&definition.body, value) {
            (Body::Struct(fields), Value::Fields(values)) => match is_tuple(fields) {
                true => format!("[{}]", commas(self.literals(fields, values))),
                false => object(struct_keys(fields).into_iter().zip(self.literals(fields, values))),
            },
            (Body::Flags(_, flags), Value::Int(bits)) => {
                object(flag_keys(flags).map(|(key, flag)| (key, (bits & i128::from(flag.value) != 0).to_string())))
            }
            (Body::Enum(variants), Value::Variant(index, values)) => {
                let Variant { name, fields, .. } = &variants[*index];
                let properties = variant_keys(fields).into_iter().zip(self.literals(fields, values));
                match has_fields(variants) {
                    true => object([("type".to_owned(), string(name))].into_iter().chain(properties)),
                    false => string(name),
                }
            }
            _ => unreachable!("the default of `{}` has another type", definition.name),
        }
    }
}

/// A literal that is the same whatever its type.
fn untyped(value: &Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Float(float) => number(*float),
        Value::Text(text) => string(text),
        Value::List(values) => format!("[{}]", commas(values.iter().map(untyped))),
        Value::Option(None) => "null".into(),
        _ => unreachable!("{value:?} needs its type"),
    }
}

pub(super) fn integer(ty: IntType, value: i128) -> String {
    format!("{value}{}", if ty.bits() == 64 { "n" } else { "" })
}

pub(super) fn components(math: MathType) -> usize {
    match math {
        MathType::Vec2 => 2,
        MathType::Vec3 => 3,
        MathType::Vec4 | MathType::Quat => 4,
    }
}

fn is_option(ty: &Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Option { .. })
}

fn has_fields(variants: &[Variant<'_>]) -> bool {
    variants.iter().any(|variant| !variant.fields.is_empty())
}

fn flag_keys<'a>(flags: &'a [Flag<'a>]) -> impl Iterator<Item = (String, &'a Flag<'a>)> {
    let mut scope = Scope::default();
    flags.iter().map(move |flag| (scope.claim(camel(flag.name)), flag))
}
