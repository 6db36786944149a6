//! Each kind of item.

use std::collections::HashMap;

use netschema_layout::limits::{MAX_AUDIENCES, MAX_MEMBERS};
use netschema_layout::{Authority, Body, FieldDescriptor, Replication, StateSettings, TypeDescriptor, rules};

use super::attributes::has_error;
use super::names::Scope;
use super::renames::was;
use super::tables::{audience, level, ruled};
use super::values::{literal, number};
use super::{Checker, violated};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, Constant, Field, Fields, FloatType, Item, ItemKind, Protocol, TypeKind, Value};
use crate::vocabulary::{Key, Place};

impl<'a, 'm> Checker<'a, 'm> {
    /// Checks the item at `index`, after the items that it holds.
    pub(super) fn item(&mut self, index: usize) {
        let item = &self.graph.items[index];
        let place = match item.kind {
            ItemKind::State(_) => Place::State,
            // Any derived type may be listed as a state.
            ItemKind::Enum(_) | ItemKind::Flags(_) if item.name.is_rust() => Place::State,
            ItemKind::Object(_) => Place::Object,
            ItemKind::Rpc(_) => Place::Rpc,
            ItemKind::Protocol(_) => Place::Protocol,
            _ => Place::Type,
        };
        let is_sound = self.passes(|checker| checker.attributes(&item.attributes, place));
        let mut structure = |fields, place| self.fields(item, fields, place).map(Body::Struct);
        let body = match &item.kind {
            ItemKind::Struct(fields) => structure(fields, Place::Field),
            ItemKind::State(fields) => structure(fields, Place::StateField),
            ItemKind::Input(fields) => structure(fields, Place::InputField),
            ItemKind::Rpc(fields) => structure(fields, Place::Argument),
            ItemKind::Enum(variants) => self.variants(item, variants),
            ItemKind::Flags(flags) => self.flags(item, flags),
            ItemKind::Object(fields) => return self.object(fields),
            ItemKind::Const(constant) => return self.constant(constant),
            ItemKind::Protocol(protocol) => return self.protocol(item, protocol),
            ItemKind::Audience => return,
        };
        if place == Place::Rpc {
            self.rpc(item, is_sound);
        } else if place == Place::State && is_sound {
            self.state(item);
        }
        self.descriptors[index] = body.filter(|_| is_sound).and_then(|body| self.descriptor(item, body, place));
    }

    fn descriptor(&mut self, item: &Item, body: Body<'m>, place: Place) -> Option<&'m TypeDescriptor<'m>> {
        let authority = |word| if word == "owner" { Authority::Owner } else { Authority::Server };
        let (was, required) = (was(&item.attributes, Case::Pascal, self.arena), item.attributes.has(Key::Required));
        let settings = match place {
            Place::State => StateSettings {
                audience: audience(&item.attributes, self.arena),
                level: item.attributes.word(Key::Level).map(level),
                authority: item.attributes.word(Key::Authority).map(authority),
                rate: ruled(&item.attributes, Key::Rate, rules::rate),
                singleton: item.attributes.has(Key::Singleton),
                was,
                required,
            },
            _ => StateSettings { was, required, ..StateSettings::NONE },
        };
        let checked = match TypeDescriptor::new(self.arena.text(item.name.converted(Case::Pascal)), body, settings) {
            Ok(descriptor) if place == Place::Rpc => rules::arguments(&descriptor).map(|()| descriptor),
            other => other,
        };
        let diagnostic = match checked {
            Ok(descriptor) if descriptor.positions <= 1 || place != Place::State => {
                return Some(self.arena.keep(descriptor));
            }
            Ok(_) => {
                let message = format!("`{}` has two fields marked `position`", item.name.text);
                Diagnostic::new(Code::INVALID_OBJECT, item.name.span, message).help(ONE_POSITION)
            }
            Err(violation) => {
                let position = item.fields().filter_map(|field| field.attributes.get(Key::Position)).last();
                let otherwise = position.filter(|_| violation.blames("position")).map_or(item.name.span, |it| it.span);
                violated(violation, &item.attributes, otherwise)
            }
        };
        self.report(diagnostic);
        None
    }

    fn field_names(&mut self, fields: &'a Fields) -> bool {
        let mut scope = Scope::default();
        let mut declare_all = |checker: &mut Self| {
            fields.list.iter().for_each(|field| checker.declare(&mut scope, &field.name, Case::Snake));
        };
        fields.positional || self.passes(&mut declare_all)
    }

    pub(super) fn fields(
        &mut self,
        item: &'a Item,
        fields: &'a Fields,
        place: Place,
    ) -> Option<&'m [FieldDescriptor<'m>]> {
        if self.field_names(fields) && place == Place::StateField {
            self.change_names(item);
        }
        for skipped in fields.list.iter().filter(|field| field.attributes.has(Key::Skip)) {
            self.attributes(&skipped.attributes, place);
            self.value_type(&skipped.ty);
        }
        self.arena.all(fields.on_wire().into_iter().map(|field| self.field(field, place)))
    }

    fn field(&mut self, field: &Field, place: Place) -> Option<FieldDescriptor<'m>> {
        let attributes = &field.attributes;
        let is_sound = self.passes(|checker| {
            checker.attributes(attributes, place);
            checker.value_type(&field.ty);
            if let Some(parts @ (Value::List(_) | Value::Record { .. } | Value::Union(_))) =
                attributes.value(Key::Default)
            {
                checker.default_names(&field.ty, parts);
            }
        });
        if place == Place::StateField {
            self.idle_attributes(attributes);
            self.notify_elements(field);
        }
        let (encoding, default) = attributes.split_default();
        let layout = if is_sound { self.layout(&field.ty, &encoding)? } else { return None };
        let replication = Replication {
            audience: audience(attributes, self.arena),
            level: attributes.word(Key::Level).map(level),
            rate: ruled(attributes, Key::Rate, rules::rate),
            conditional: attributes.has(Key::Conditional),
            once: attributes.has(Key::Once),
            notify: attributes.notifies(),
            position: attributes.has(Key::Position),
            interpolate: attributes.has(Key::Interpolate),
            pulse: attributes.has(Key::Pulse),
            was: was(attributes, Case::Snake, self.arena),
            required: attributes.has(Key::Required),
        };
        let descriptor =
            FieldDescriptor::new(self.arena.text(field.name.converted(Case::Snake)), Ok(*layout), replication);
        let descriptor = match default {
            Some(default) => FieldDescriptor::with_default(descriptor, self.arena.keep(literal(default, self.arena)?)),
            None => descriptor,
        };
        descriptor.map_err(|violation| self.report(violated(violation, attributes, field.name.span))).ok()
    }

    fn notify_elements(&mut self, Field { attributes, ty, .. }: &Field) {
        use crate::model::TypeKind::{Array, Bytes, Error, List, Map, Rust, Set};
        let Some(attribute) = attributes.get(Key::NotifyElements) else { return };
        if attributes.has(Key::Notify) {
            let message = "a field notifies either as a whole or for each element";
            self.report(
                Diagnostic::new(Code::CONFLICTING_ATTRIBUTES, attribute.span, message).help("remove one of the two"),
            );
        } else if !matches!(ty.kind, Array(..) | Bytes | List(_) | Set(_) | Map(..) | Rust(_) | Error) {
            let message = "`notify_elements` needs a list, an array, a set or a map";
            self.report(Diagnostic::new(Code::MISPLACED_ATTRIBUTE, attribute.span, message).help("use `notify`"));
        }
    }

    fn object(&mut self, fields: &'a Fields) {
        self.field_names(fields);
        let (mut holders, mut position) = (HashMap::new(), None);
        for field in &fields.list {
            self.attributes(&field.attributes, Place::ObjectField);
            if field.attributes.has(Key::Skip) {
                self.value_type(&field.ty);
                continue;
            }
            let is_state = |kind: &ItemKind| matches!(kind, ItemKind::State(_));
            let help = "an object is made of states; declare one with `state`, and put the values in it";
            let Some(state) = self.item_type(&field.ty, is_state, "a state", help) else { continue };
            let invalid = |message| Diagnostic::new(Code::INVALID_OBJECT, field.ty.span, message);
            if self.is_singleton(state) {
                let diagnostic = violated(rules::SINGLETON_IN_OBJECT, &field.attributes, field.ty.span);
                self.report(Diagnostic { code: Code::INVALID_OBJECT, ..diagnostic });
            } else if let Some(first) = holders.insert(state, field.ty.span) {
                let diagnostic = invalid(format!("this object has `{}` twice", self.graph.items[state].name.text));
                self.report(
                    diagnostic.label(first, "first here").help("a state is found by its type, so each needs its own"),
                );
            } else if self.descriptors[state].is_some_and(|descriptor| descriptor.positions > 0)
                && let Some(first) = position.replace(field.ty.span)
            {
                let diagnostic = invalid("this object has two fields marked `position`".to_owned());
                self.report(diagnostic.label(first, "the other is in this state").help(ONE_POSITION));
            }
        }
    }

    fn constant(&mut self, Constant { ty, value, span }: &Constant) {
        let is_float =
            |float: FloatType, value| number(value).is_some_and(|number| float.round(number.to_f64()).is_finite());
        let fits = match (&ty.kind, value) {
            (TypeKind::Error, _) => true,
            (TypeKind::Bool, Value::Bool(_)) | (TypeKind::String, Value::Text(_)) => true,
            (TypeKind::Int(int), Value::Number(number)) => number.whole_in(int.bounds().0, int.bounds().1).is_some(),
            (TypeKind::Float(float), _) => is_float(*float, value),
            (TypeKind::Math(math), Value::List(components)) => {
                components.len() == math.components() && components.iter().all(|value| is_float(FloatType::F32, value))
            }
            (TypeKind::Bool | TypeKind::String | TypeKind::Int(_) | TypeKind::Math(_), _) => false,
            _ => {
                let diagnostic = Diagnostic::new(Code::INVALID_CONSTANT, ty.span, "a constant cannot be of this type");
                return self.report(diagnostic.help("it may be a `bool`, a number, a `string`, a vector or a `quat`"));
            }
        };
        if !fits && !has_error(value) {
            let diagnostic =
                Diagnostic::new(Code::INVALID_CONSTANT, *span, "the constant's type cannot hold this value");
            self.report(diagnostic.label(ty.span, "its type"));
        }
    }

    fn protocol(&mut self, item: &Item, protocol: &'a Protocol) {
        let Protocol { states, objects, rpcs, inputs, audiences } = protocol;
        // A schema's members are its items, whose names have been checked.
        if item.name.is_rust() {
            let mut scope = Scope::default();
            for member in [states, objects, rpcs, inputs].into_iter().flatten() {
                self.declare(&mut scope, &member.name, Case::Pascal);
            }
            self.audience_names(audiences.iter());
        }
        let lists = [("states", states), ("objects", objects), ("RPCs", rpcs), ("inputs", inputs)];
        let first_too_many =
            lists.map(|(noun, members)| (noun, MAX_MEMBERS, members.get(MAX_MEMBERS).map(|member| &member.name)));
        for (noun, most, name) in
            first_too_many.into_iter().chain([("audiences", MAX_AUDIENCES, audiences.get(MAX_AUDIENCES))])
        {
            if let Some(name) = name {
                self.report(Diagnostic::new(
                    Code::OVER_LIMIT,
                    name.span,
                    format!("a protocol may have at most {most} {noun}"),
                ));
            }
        }
    }
}

const ONE_POSITION: &str = "interest and priority go by an object's one position; remove the attribute from the other";
