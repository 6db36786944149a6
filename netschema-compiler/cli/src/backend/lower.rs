//! Builds the model from a checked schema.

use std::collections::HashMap;
use std::path::Path;

use netschema_compiler::check::{Arena, check};
use netschema_compiler::model::{self as source, Case, Item, ItemKind, Number, Schema, Type, TypeKind};
use netschema_compiler::vocabulary::Key;
use netschema_layout::plain::{self, Kind, Shape};
use netschema_layout::{Authority, FloatType, Layout, TypeDescriptor, file};

use super::declarations::{self, Items, sorted};
use super::defaults;
use super::model::{
    Body, Constant, ConstantValue, Docs, Field, Flag, Model, Notify, ObjectKind, Rpc, State, Ty, TyKind, TypeDef,
    Variant,
};

pub(super) fn lower<'m>(schema: &'m Schema, root: &Path, arena: &'m Arena) -> Result<Model<'m>, String> {
    let checked = check(schema, arena);
    let tables = checked.tables.ok_or("it has extern types, which only rustc can see")?;
    let protocol = schema.items.iter().find(|item| matches!(item.kind, ItemKind::Protocol(_)));
    let protocol = protocol.ok_or("it names no protocol; add a line such as `protocol MyGame;`")?;
    let description = file::describe(&tables);
    file::read_description(&description, arena).map_err(|error| error.to_string())?;

    let has_values =
        |item: &&Item| !matches!(item.kind, ItemKind::Const(_) | ItemKind::Audience | ItemKind::Protocol(_));
    let items = || schema.items.iter().filter(has_values);
    let described = schema.items.iter().zip(checked.descriptors).filter_map(|(item, it)| Some((item, it?)));
    let described = Vec::from_iter(described.filter(|(item, _)| !matches!(item.kind, ItemKind::Object(_))));
    let mut lowering = Lowering {
        arena,
        items: items().map(|item| (item.name.text.as_str(), item)).collect(),
        members: items().map(|item| (item.name.converted(Case::Pascal), item)).collect(),
        descriptors: described.iter().map(|&(item, descriptor)| (item.name.text.as_str(), descriptor)).collect(),
        indices: HashMap::new(),
        types: Vec::new(),
        declarations: Vec::new(),
    };
    described.iter().try_for_each(|(item, _)| lowering.define(item).map(drop))?;

    let states = tables.states.iter().map(|state| {
        let TypeDescriptor { singleton, authority, .. } = *state.descriptor;
        let ty = lowering.member(state.name)?;
        Ok(State { ty, is_singleton: singleton, is_owned: authority == Authority::Owner })
    });
    let states = states.collect::<Result<_, String>>()?;
    let inputs = tables.inputs.iter().map(|input| lowering.member(input.name)).collect::<Result<_, _>>()?;
    let rpcs = tables.rpcs.iter().map(|rpc| {
        let arguments = lowering.member(rpc.name)?;
        let reply = rpc.reply.map(|layout| lowering.reply(rpc.name, layout)).transpose()?;
        Ok(Rpc { arguments, reply, routing: rpc.routing })
    });
    let rpcs = rpcs.collect::<Result<_, String>>()?;
    let kinds = tables.objects.iter();
    let kinds = kinds.map(|it| ObjectKind { name: it.name, docs: &lowering.members[it.name].docs });
    Ok(Model {
        name: tables.name,
        docs: &protocol.docs,
        file_name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        bundle: plain::bundle(&description, &lowering.declarations),
        constants: schema.items.iter().filter_map(constant).collect(),
        kinds: kinds.collect(),
        types: lowering.types,
        states,
        inputs,
        rpcs,
    })
}

struct Lowering<'m> {
    arena: &'m Arena,
    items: Items<'m>,
    /// The items, by the names that descriptors have for them.
    members: HashMap<String, &'m Item>,
    descriptors: HashMap<&'m str, &'m TypeDescriptor<'m>>,
    /// Where each item that has been defined is in `types`.
    indices: HashMap<&'m str, usize>,
    types: Vec<TypeDef<'m>>,
    /// Those of the bundle so far.
    declarations: Vec<i32>,
}

impl<'m> Lowering<'m> {
    /// Adds a state, an input or an RPC's arguments to the bundle, and returns the index of its type.
    fn member(&mut self, name: &str) -> Result<usize, String> {
        let item = self.members[name];
        declarations::of_item(item, &self.items, &mut self.declarations);
        self.define(item)
    }

    /// Adds an RPC's reply to the bundle.
    fn reply(&mut self, name: &str, layout: &'m Layout<'m>) -> Result<Ty<'m>, String> {
        let ty = self.members[name].attributes.ty(Key::Returns).ok_or("a reply has no type")?;
        let start = self.declarations.len();
        declarations::of_type(ty, &self.items, &mut self.declarations);
        let shape = Shape::of(layout, &mut self.declarations[start..].iter().copied());
        self.ty(ty, &shape.map_err(|error| format!("the reply of `{name}`: {error}"))?)
    }

    /// Returns the index of an item's type.
    fn define(&mut self, item: &'m Item) -> Result<usize, String> {
        let name = item.name.text.as_str();
        if let Some(&index) = self.indices.get(name) {
            return Ok(index);
        }
        let (layout, mut numbers) = (self.arena.keep(self.descriptors[name].layout()), Vec::new());
        declarations::of_item(item, &self.items, &mut numbers);
        let shape = Shape::of(layout, &mut numbers.into_iter()).map_err(|error| format!("`{name}`: {error}"))?;
        let body = match (&item.kind, &shape.kind) {
            (ItemKind::Enum(declared), Kind::Enum { variants, cases, .. }) => {
                let mut all = Vec::new();
                for ((index, variant), case) in sorted(declared, Case::Pascal).into_iter().zip(*variants).zip(cases) {
                    let (docs, fields) = (&declared[index].docs, self.named(&declared[index].fields, &case.fields)?);
                    all.push((index, Variant { name: variant.name, docs, value: case.value, fields }));
                }
                all.sort_by_key(|&(index, _)| index);
                Body::Enum(all.into_iter().map(|(_, variant)| variant).collect())
            }
            (ItemKind::Flags(flags), &Kind::Flags { ty, .. }) => {
                let flags = flags.iter().zip(source::Variant::flag_values(flags)).map(|(flag, value)| Flag {
                    name: self.arena.text(flag.name.converted(Case::Shouty)),
                    docs: &flag.docs,
                    value: value as u64,
                });
                Body::Flags(ty, flags.collect())
            }
            (kind, Kind::Struct { fields, .. }) if let Some(declared) = kind.fields() => {
                Body::Struct(self.named(declared, fields)?)
            }
            _ => return Err(format!("`{name}` does not match its descriptor")),
        };
        let default = defaults::of(layout, &shape, &|name, tag| match &self.members[name].kind {
            ItemKind::Enum(variants) => sorted(variants, Case::Pascal)[tag],
            _ => tag,
        });
        let size = shape.size;
        self.indices.insert(name, self.types.len());
        self.types.push(TypeDef { name: item.name.converted(Case::Pascal), docs: &item.docs, size, body, default });
        Ok(self.types.len() - 1)
    }

    fn named(&mut self, declared: &'m source::Fields, fields: &[plain::Field<'m>]) -> Result<Vec<Field<'m>>, String> {
        self.fields(declared.on_wire().into_iter().map(|field| (&field.ty, field.docs.as_slice())), fields)
    }

    fn fields(
        &mut self,
        declared: impl Iterator<Item = (&'m Type, Docs<'m>)>,
        fields: &[plain::Field<'m>],
    ) -> Result<Vec<Field<'m>>, String> {
        let mut all = Vec::new();
        for (index, ((ty, docs), field)) in declared.zip(fields).enumerate() {
            let (name, replication) = (field.descriptor.name, &field.descriptor.replication);
            let notify = match (field.notifies_elements, replication.notify) {
                (true, _) => Notify::Elements,
                (_, true) => Notify::Whole,
                _ => Notify::Never,
            };
            let ty = self.ty(ty, &field.shape)?;
            all.push(Field { name, docs, index, offset: field.offset, ty, notify });
        }
        all.sort_by_key(|field| field.offset);
        Ok(all)
    }

    fn ty(&mut self, ty: &'m Type, shape: &Shape<'m>) -> Result<Ty<'m>, String> {
        let mut part = |ty, shape| self.ty(ty, shape).map(Box::new);
        let kind = match (&ty.kind, &shape.kind) {
            (TypeKind::Named(name), _) => TyKind::Named(self.define(self.items[name.text.as_str()])?),
            (TypeKind::Math(math), _) => TyKind::Math(*math),
            (TypeKind::Float(float), _) => TyKind::Float(*float),
            (_, Kind::Bool) => TyKind::Bool,
            (_, &Kind::Int { ty, .. }) => TyKind::Int(ty),
            (_, Kind::Duration(_)) => TyKind::Duration,
            (_, Kind::Ref) => TyKind::Ref,
            (_, Kind::Client) => TyKind::Client,
            (_, Kind::Tick) => TyKind::Tick,
            (_, &Kind::Text { max }) => TyKind::Text { max },
            (TypeKind::Bytes, &Kind::List { max, .. }) => TyKind::Bytes { max },
            // A short array of floats is sent as a vector.
            (_, &Kind::Floats { ty, len, .. }) => {
                let element = Box::new(Ty { size: shape.align, kind: TyKind::Float(ty) });
                TyKind::Array { element, len: len as u32 }
            }
            (TypeKind::Option(inner), &Kind::Option { ref value, offset, .. }) => {
                TyKind::Option { value: part(inner, value)?, offset }
            }
            (TypeKind::Array(inner, _), &Kind::Array { ref element, len, .. }) => {
                TyKind::Array { element: part(inner, element)?, len }
            }
            (TypeKind::List(inner), &Kind::List { ref element, offset, max }) => {
                TyKind::List { element: part(inner, element)?, offset, max }
            }
            (TypeKind::Set(inner) | TypeKind::Map(inner, _), &Kind::Map { ref key, value: None, offset, max, .. }) => {
                TyKind::Set { element: part(inner, key)?, offset, max }
            }
            (
                TypeKind::Map(keys, values),
                &Kind::Map { ref key, value: Some((ref value, at)), offset, stride, max },
            ) => TyKind::Map {
                key: part(keys, key)?,
                value: part(values, value)?,
                offset,
                stride,
                value_offset: at,
                max,
            },
            (TypeKind::Tuple(elements), Kind::Struct { fields, .. }) => {
                TyKind::Tuple(self.fields(elements.iter().map(|element| (element, &[][..])), fields)?)
            }
            _ => return Err("a type does not match its descriptor".into()),
        };
        Ok(Ty { size: shape.size, kind })
    }
}

fn constant(item: &Item) -> Option<Constant<'_>> {
    let ItemKind::Const(constant) = &item.kind else { return None };
    let value = match (&constant.ty.kind, &constant.value) {
        (_, source::Value::Bool(flag)) => ConstantValue::Bool(*flag),
        (_, source::Value::Text(text)) => ConstantValue::Text(text),
        (TypeKind::Int(ty), source::Value::Number(Number::Int(int))) => ConstantValue::Int(*ty, *int),
        (TypeKind::Float(ty), source::Value::Number(number)) => ConstantValue::Float(*ty, ty.round(number.to_f64())),
        (TypeKind::Math(math), source::Value::List(components)) => {
            let float = |component: &source::Value| match component {
                source::Value::Number(number) => Some(FloatType::F32.round(number.to_f64()) as f32),
                _ => None,
            };
            ConstantValue::Math(*math, components.iter().map(float).collect::<Option<_>>()?)
        }
        _ => return None,
    };
    Some(Constant { name: item.name.converted(Case::Shouty), docs: &item.docs, value })
}
