//! The structs, and the function that gives each its default.

use heck::{ToSnakeCase, ToUpperCamelCase};
use netschema_layout::IntType;

use super::header::{CType, Header, Parts};
use super::text::{self, MAX_LITERAL_BYTES, Scope, comment, member};
use crate::backend::model::{Body, Field, Ty, TyKind, TypeDef, Value, Variant};

const UNUSED: &str = "    uint8_t unused;\n";

impl Header<'_> {
    pub(super) fn define(&mut self, index: usize, ty: &TypeDef<'_>) {
        let (name, docs) = (self.types[index].name.clone(), comment(ty.docs, ""));
        match &ty.body {
            Body::Struct(fields) => {
                let (members, types) = self.members(fields, &ty.name, "    ");
                self.types[index].fields = types;
                self.push(&format!("{docs}typedef struct {name} {{\n{members}}} {name};"));
            }
            Body::Enum(variants) => self.define_enum(index, ty, variants),
            Body::Flags(int, flags) => {
                let mut text = format!("{docs}typedef {} {name};\n", int_type(*int));
                for flag in flags {
                    let constant = self.constant_name(&[&ty.name, flag.name]);
                    let value = format!("UINT{}_C({:#x})", int.bits(), flag.value);
                    text += &format!("{}#define {constant} {value}\n", comment(flag.docs, ""));
                }
                self.push(&text);
            }
        }
        self.text.pop();
        self.push(&format!("static_assert(sizeof({name}) == {}, \"the library needs natural alignment\");", ty.size));

        let (function, mut body) = (self.function_name(&[&ty.name, "default"]), String::new());
        self.assign_named("(*value)", index, &ty.default, 1, &mut body);
        self.push(&format!(
            "static inline void {function}({name} *value) {{\n    memset(value, 0, sizeof *value);\n{body}}}"
        ));
    }

    fn define_enum(&mut self, index: usize, ty: &TypeDef<'_>, variants: &[Variant<'_>]) {
        let (mut constants, mut union, mut scope) = (String::new(), String::new(), Scope::default());
        for Variant { name, docs, value, fields } in variants {
            let (constant, member) = (self.constant_name(&[&ty.name, name]), scope.claim(&name.to_snake_case()));
            constants += &format!("{}    {constant} = {},\n", comment(docs, "    "), text::int((*value).into()));
            if !fields.is_empty() {
                let (members, _) = self.members(fields, &format!("{}{name}", ty.name), "            ");
                union += &format!("        struct {{\n{members}        }} {member};\n");
            }
            self.types[index].variants.push((constant, member));
        }
        let name = &self.types[index].name;
        let definition = match union.is_empty() {
            true => format!("typedef int32_t {name};"),
            false => format!("typedef struct {name} {{\n    int32_t tag;\n    union {{\n{union}    }} as;\n}} {name};"),
        };
        self.push(&format!("enum {{\n{constants}}};\n{}{definition}", comment(ty.docs, "")));
    }

    fn members(&mut self, fields: &[Field<'_>], owner: &str, indent: &str) -> (String, Vec<(CType, Parts)>) {
        let (mut text, mut types) = (String::new(), Vec::new());
        for field in fields {
            let (ty, parts) = self.spell(&field.ty, &format!("{owner}{}", field.name.to_upper_camel_case()));
            text += &format!("{}{indent}{};\n", comment(field.docs, indent), ty.declare(&member(field.name)));
            types.push((ty, parts));
        }
        (if fields.is_empty() { UNUSED.into() } else { text }, types)
    }

    /// Spells a type. One that needs a struct is defined first, and is named after the `path` that leads to it.
    pub(super) fn spell(&mut self, ty: &Ty<'_>, path: &str) -> (CType, Parts) {
        let plain = |base: &str| (CType::plain(base), Parts::default());
        let list = |items: String| format!("    uint32_t len;\n    {items};\n");
        let mut parts = Parts::default();
        let mut part = |ty, suffix: &str| self.spell(ty, &format!("{path}{suffix}")).0;
        let members = match &ty.kind {
            TyKind::Bool => return plain("bool"),
            TyKind::Int(int) => return plain(&int_type(*int)),
            TyKind::Float(float) => return plain(text::float_type(*float)),
            TyKind::Duration | TyKind::Ref | TyKind::Tick => return plain("uint64_t"),
            TyKind::Client => return plain("uint32_t"),
            TyKind::Named(index) => return plain(&self.types[*index].name),
            TyKind::Math(math) => return (CType::plain("float").array(math.components()), parts),
            TyKind::Array { element, len } => {
                let element = parts.element.insert(part(element, "Item")).clone();
                if *len > 0 {
                    return (element.array(len), parts);
                }
                UNUSED.into()
            }
            TyKind::Text { max } => list(format!("char text[{max} + 1]")),
            TyKind::Bytes { max } => {
                list(parts.element.insert(CType::plain("uint8_t")).clone().array(max).declare("items"))
            }
            TyKind::List { element, max, .. } => {
                list(parts.element.insert(part(element, "Item")).clone().array(max).declare("items"))
            }
            TyKind::Set { element, max, .. } => {
                list(parts.key.insert(part(element, "Item")).clone().array(max).declare("items"))
            }
            TyKind::Option { value, .. } => {
                format!("    bool has_value;\n    {};\n", part(value, "Value").declare("value"))
            }
            TyKind::Map { key, value, max, .. } => {
                let key = parts.key.insert(part(key, "Key")).declare("key");
                let value = parts.element.insert(part(value, "Value")).declare("value");
                let entry = self.define_struct(&format!("{path}Entry"), &format!("    {key};\n    {value};\n"));
                list(entry.array(max).declare("items"))
            }
            TyKind::Tuple(fields) => self.members(fields, path, "    ").0,
        };
        (self.define_struct(path, &members), parts)
    }

    fn define_struct(&mut self, path: &str, members: &str) -> CType {
        let name = self.type_name(path);
        self.push(&format!("typedef struct {name} {{\n{members}}} {name};"));
        CType::plain(name)
    }

    /// Appends the statements that give `place`, which is all zeros, a value.
    fn assign(&self, place: &str, ty: &Ty<'_>, value: &Value, depth: usize, out: &mut String) {
        let indent = "    ".repeat(depth);
        let mut set =
            |member: &str, value: &dyn std::fmt::Display| *out += &format!("{indent}{place}{member} = {value};\n");
        match (&ty.kind, value) {
            (TyKind::Named(index), _) => self.assign_named(place, *index, value, depth, out),
            (_, Value::Bool(true)) => set("", &true),
            (_, &Value::Int(int)) if int != 0 => set("", &text::int(int)),
            (TyKind::Float(ty), &Value::Float(float)) if float.to_bits() != 0 => set("", &text::float(*ty, float)),
            (_, Value::Text(string)) if !string.is_empty() => {
                set(".len", &string.len());
                for (chunk, start) in string.as_bytes().chunks(MAX_LITERAL_BYTES).zip((0..).step_by(MAX_LITERAL_BYTES))
                {
                    *out +=
                        &format!("{indent}memcpy(&{place}.text[{start}], {}, {});\n", text::string(chunk), chunk.len());
                }
            }
            (TyKind::Option { value: ty, .. }, Value::Option(Some(value))) => {
                set(".has_value", &true);
                self.assign(&format!("{place}.value"), ty, value, depth, out);
            }
            (TyKind::Array { element, .. }, Value::Repeat(value, len)) => {
                let (index, mut body) = (format!("i{depth}"), String::new());
                self.assign(&format!("{place}[{index}]"), element, value, depth + 1, &mut body);
                if !body.is_empty() {
                    *out +=
                        &format!("{indent}for (size_t {index} = 0; {index} < {len}; {index}++) {{\n{body}{indent}}}\n");
                }
            }
            (kind, Value::List(values)) if !values.is_empty() => {
                let scalar = |size, kind| Ty { size, kind };
                let (items, element) = match kind {
                    TyKind::Array { element, .. } => ("", &**element),
                    TyKind::List { element, .. } => (".items", &**element),
                    TyKind::Bytes { .. } => (".items", &scalar(1, TyKind::Int(IntType::U8))),
                    _ => ("", &scalar(4, TyKind::Float(netschema_layout::FloatType::F32))),
                };
                if !items.is_empty() {
                    set(".len", &values.len());
                }
                for (index, value) in values.iter().enumerate() {
                    self.assign(&format!("{place}{items}[{index}]"), element, value, depth, out);
                }
            }
            (TyKind::Tuple(fields), Value::Fields(values)) => self.assign_fields(place, fields, values, depth, out),
            _ => {}
        }
    }

    fn assign_named(&self, place: &str, index: usize, value: &Value, depth: usize, out: &mut String) {
        let indent = "    ".repeat(depth);
        match (&self.model.types[index].body, value) {
            (Body::Struct(fields), Value::Fields(values)) => self.assign_fields(place, fields, values, depth, out),
            (Body::Enum(variants), Value::Variant(variant, values)) => {
                let (constant, member) = &self.types[index].variants[*variant];
                let tag = if variants.iter().all(|variant| variant.fields.is_empty()) { "" } else { ".tag" };
                *out += &format!("{indent}{place}{tag} = {constant};\n");
                self.assign_fields(&format!("{place}.as.{member}"), &variants[*variant].fields, values, depth, out);
            }
            (_, &Value::Int(flags @ 1..)) => *out += &format!("{indent}{place} = {};\n", text::int(flags)),
            _ => {}
        }
    }

    fn assign_fields(&self, place: &str, fields: &[Field<'_>], values: &[Value], depth: usize, out: &mut String) {
        for (field, value) in fields.iter().zip(values) {
            self.assign(&format!("{place}.{}", member(field.name)), &field.ty, value, depth, out);
        }
    }
}

fn int_type(int: IntType) -> String {
    format!("{}int{}_t", if int.bounds().0 == 0 { "u" } else { "" }, int.bits())
}
