//! The declarations of constants, structs and enums.

use netschema_layout::FloatType;

use super::Generator;
use super::names::{TypeNames, UnionNames, pascal, scope_inside};
use super::source::{Source, float, float_type, list, string};
use super::values::{Place, int_type, is_hashable, math_type};
use crate::backend::model::{Body, ConstantValue, Docs, Field, Variant};

impl Generator<'_> {
    pub(super) fn constants(&self, out: &mut Source) {
        if self.model.constants.is_empty() {
            return;
        }
        let mut scope = scope_inside(&self.names.constants);
        out.block(format!("public static class {}", self.names.constants), |out| {
            for constant in &self.model.constants {
                let (modifiers, ty, value) = match &constant.value {
                    ConstantValue::Bool(flag) => ("const", "bool", flag.to_string()),
                    ConstantValue::Int(ty, int) => ("const", int_type(*ty), int.to_string()),
                    ConstantValue::Float(ty, value) => ("const", float_type(*ty), float(*ty, *value)),
                    ConstantValue::Text(text) => ("const", "string", string(text)),
                    ConstantValue::Math(ty, components) => {
                        let components = list(components.iter().map(|&it| float(FloatType::F32, it.into())));
                        ("static readonly", math_type(*ty), format!("new {}({components})", math_type(*ty)))
                    }
                };
                out.docs(constant.docs);
                out.line(format!("public {modifiers} {ty} {} = {value};", scope.claim(pascal(&constant.name))));
            }
        });
    }

    pub(super) fn kinds(&self, out: &mut Source) {
        let kinds = self.model.kinds.iter().zip(0..).map(|(kind, id)| (kind.docs, kind.name.to_owned(), id));
        enumeration(&self.names.kinds, kinds, out);
    }

    pub(super) fn definition(&self, index: usize, out: &mut Source) {
        let (ty, names) = (&self.model.types[index], &self.names.types[index]);
        let default = format!("public static {} Default => {};", names.name, self.named_literal(index, &ty.default));
        out.docs(ty.docs);
        match &ty.body {
            Body::Flags(int, flags) => {
                let mut scope = scope_inside("");
                let flags =
                    Vec::from_iter(flags.iter().map(|it| (it.docs, scope.claim(pascal(it.name)), it.value.into())));
                let none = (&[][..], scope.claim("None"), 0);
                out.gap();
                out.line("[Sys::FlagsAttribute]");
                enumeration(&format!("{} : {}", names.name, int_type(*int)), [none].into_iter().chain(flags), out);
            }
            Body::Enum(variants) => match &names.union {
                Some(union) => self.union(&names.name, union, variants, &default, out),
                None => enumeration(&names.name, variants.iter().map(tag), out),
            },
            Body::Struct(fields) => {
                let Some((role, id)) = self.role(index) else {
                    return self.structure(names, "Gen::IValue", fields, &[default], out);
                };
                let descriptor =
                    format!("new Gen::Descriptor({}, {id}, {})", self.member(&self.names.client, "Schema"), ty.size);
                let descriptor = format!("Gen::Descriptor Gen::IMember.Descriptor => {descriptor};");
                self.structure(names, role, fields, &[default, descriptor], out);
            }
        }
    }

    /// The interface and the id of a state or an input.
    fn role(&self, ty: usize) -> Option<(&'static str, usize)> {
        let state = self.model.states.iter().zip(0..).find(|(state, _)| state.ty == ty);
        let state = state.map(|(state, id)| match (state.is_singleton, state.is_owned) {
            (true, _) => ("Net::ISingleton", id),
            (_, true) => ("Net::IOwnedState", id),
            _ => ("Net::IState", id),
        });
        state.or_else(|| Some(("Net::IInput", self.model.inputs.iter().position(|&input| input == ty)?)))
    }

    fn structure(&self, names: &TypeNames, role: &str, fields: &[Field<'_>], members: &[String], out: &mut Source) {
        let fields = || fields.iter().zip(&names.fields).map(|(field, name)| (field, Place::of(&field.ty), name));
        out.block(format!("public partial struct {0} : {role}, Sys::IEquatable<{0}>", names.name), |out| {
            for (field, place, name) in fields() {
                out.docs(field.docs);
                out.line(format!("public {} {name};", self.type_name(place)));
            }
            out.gap();
            members.iter().for_each(|member| out.line(member));
            out.block(READ, |out| {
                fields()
                    .for_each(|(it, place, name)| out.line(format!("{name} = {};", self.read(place, it.offset, name))));
            });
            out.block(WRITE, |out| fields().for_each(|(it, place, name)| out.line(self.write(place, it.offset, name))));
            let equal = fields().map(|(_, place, name)| self.equal(place, name, &format!("other.{name}")));
            let hashed = fields().filter(|(field, ..)| is_hashable(&field.ty)).map(|(.., name)| name);
            equality(&names.name, equal, hashed, out);
        });
    }

    fn union(&self, name: &str, union: &UnionNames, variants: &[Variant<'_>], default: &str, out: &mut Source) {
        let UnionNames { tag_type, tag: kind, .. } = union;
        let payloads = variants.iter().zip(&union.payloads).filter_map(|(variant, payload)| {
            payload.as_ref().map(|(field, names)| (variant, self.member(tag_type, variant.name), field, names))
        });
        let payloads = Vec::from_iter(payloads);
        out.block(format!("public partial struct {name} : Gen::IValue, Sys::IEquatable<{name}>"), |out| {
            out.line("/// <summary>The variant. Only the field that is named after it has meaning.</summary>");
            out.line(format!("public {tag_type} {kind};"));
            for (variant, _, field, payload) in &payloads {
                out.docs(variant.docs);
                out.line(format!("public {} {field};", payload.name));
            }
            out.gap();
            out.line(default);
            for (_, case, field, payload) in &payloads {
                let value = format!("new {name} {{ {kind} = {case}, {field} = value }}");
                out.line(format!("public static implicit operator {name}({} value) => {value};", payload.name));
            }
            // The offsets of a variant's fields count from the start of the whole enum.
            out.block(READ, |out| {
                out.line(format!("{kind} = reader.Get<{tag_type}>(0);"));
                for (_, case, field, _) in &payloads {
                    out.line(format!("if ({kind} == {case}) {field} = reader.Struct(0, {field});"));
                }
            });
            out.block(WRITE, |out| {
                out.line(format!("writer.Put(0, {kind});"));
                for (_, case, field, _) in &payloads {
                    out.line(format!("if ({kind} == {case}) writer.Struct(0, {field});"));
                }
            });
            let equal = payloads.iter().map(|(_, case, it, _)| format!("({kind} != {case} || {it} == other.{it})"));
            equality(name, [format!("{kind} == other.{kind}")].into_iter().chain(equal), [kind].into_iter(), out);
        });
        enumeration(tag_type, variants.iter().map(tag), out);
        for (variant, _, _, payload) in &payloads {
            out.docs(variant.docs);
            self.structure(payload, "Gen::IValue", &variant.fields, &[], out);
        }
    }
}

const READ: &str = "void Gen::IValue.Read(Gen::ValueReader reader)";
const WRITE: &str = "void Gen::IValue.Write(Gen::ValueWriter writer)";

fn tag<'a>(variant: &Variant<'a>) -> (Docs<'a>, String, i128) {
    (variant.docs, variant.name.to_owned(), variant.value.into())
}

fn enumeration<'a>(head: &str, members: impl Iterator<Item = (Docs<'a>, String, i128)>, out: &mut Source) {
    out.block(format!("public enum {head}"), |out| {
        for (docs, name, value) in members {
            out.docs(docs);
            out.line(format!("{name} = {value},"));
        }
    });
}

/// Without these members, .NET would compare and hash the struct by reflection.
fn equality<'a>(
    name: &str,
    equal: impl Iterator<Item = String>,
    hashed: impl Iterator<Item = &'a String>,
    out: &mut Source,
) {
    out.block(format!("public readonly bool Equals({name} other)"), |out| {
        equal.filter(|it| it != "true").for_each(|equal| out.line(format!("if (!({equal})) return false;")));
        out.line("return true;");
    });
    out.block("public override readonly int GetHashCode()", |out| {
        out.line("var hash = new Sys::HashCode();");
        hashed.for_each(|field| out.line(format!("hash.Add({field});")));
        out.line("return hash.ToHashCode();");
    });
    out.gap();
    out.line(format!("public override readonly bool Equals(object? obj) => obj is {name} other && Equals(other);"));
    out.line(format!("public static bool operator ==({name} left, {name} right) => left.Equals(right);"));
    out.line(format!("public static bool operator !=({name} left, {name} right) => !left.Equals(right);"));
}
