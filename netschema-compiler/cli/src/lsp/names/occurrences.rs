//! Walks a schema and lists every declaration and use of a symbol.

use netschema_compiler::model::{Case, Name};
use netschema_compiler::schema::syntax::{
    Argument, Attribute, AttributeValue, Expr, ExprKind, Item, ItemKind, Member, Type, TypeForm,
};
use netschema_compiler::vocabulary::{Key, Takes};

use super::scope::{Scope, Shape};
use super::symbol::{Symbol, variants};
use crate::lsp::analysis::{Analysis, Place};

/// A name as it is written in one place.
#[derive(Clone, Copy)]
pub(in crate::lsp) struct Occurrence<'a> {
    pub place: Place,
    pub symbol: Symbol<'a>,
}

pub(in crate::lsp) fn occurrences(analysis: &Analysis) -> Vec<Occurrence<'_>> {
    let mut walker = Walker { scope: Scope::of(analysis), found: Vec::new() };
    analysis.items().for_each(|item| walker.item(item));
    walker.found
}

pub(in crate::lsp) fn occurrence_at(analysis: &Analysis, cursor: Place) -> Option<Occurrence<'_>> {
    occurrences(analysis).into_iter().find(|occurrence| occurrence.place.touches(cursor))
}

struct Walker<'a> {
    scope: Scope<'a>,
    found: Vec<Occurrence<'a>>,
}

impl<'a> Walker<'a> {
    fn add(&mut self, name: &Name, symbol: Option<Symbol<'a>>) {
        self.found.extend(symbol.map(|symbol| Occurrence { place: Place::of(name.span), symbol }));
    }

    fn add_item(&mut self, name: &Name) {
        self.add(name, self.scope.item(&name.text).map(Symbol::Item));
    }

    fn item(&mut self, item: &'a Item) {
        self.declaration(Symbol::Item(item));
        let mut shape = Shape::Other;
        match &item.kind {
            ItemKind::Const { ty, value } => {
                ty.iter().for_each(|ty| self.ty(ty));
                self.value(value, ty.as_ref().map_or(Shape::Other, |ty| self.scope.shape(ty)));
            }
            // The attributes of a reply may be among its RPC's.
            ItemKind::Alias(ty) | ItemKind::Rpc { reply: Some(ty), .. } => {
                self.ty(ty);
                shape = self.scope.shape(ty);
            }
            _ => {}
        }
        self.attributes(&item.attributes, shape);
        for symbol in variants(item) {
            self.declaration(symbol);
            if let Symbol::Variant(_, variant) = symbol {
                self.attributes(&variant.attributes, Shape::Other);
                variant.value.iter().for_each(|value| self.value(value, Shape::Other));
            }
        }
    }

    /// An item or a variant, and its fields.
    fn declaration(&mut self, owner: Symbol<'a>) {
        self.add(owner.name(), Some(owner));
        let Some(fields) = owner.fields() else { return };
        for member in &fields.members {
            match member {
                Member::Spread(base) => self.add_item(base),
                Member::Field(field) => {
                    self.add(&field.name, (!fields.positional).then(|| owner.field(field)));
                    self.ty(&field.ty);
                }
            }
        }
    }

    fn ty(&mut self, ty: &'a Type) {
        match &ty.form {
            TypeForm::Tuple(elements) => elements.iter().for_each(|element| self.ty(element)),
            TypeForm::Named(name, arguments) if arguments.is_empty() => self.add_item(name),
            TypeForm::Named(_, arguments) => arguments.iter().for_each(|argument| match argument {
                Argument::Type(ty) => self.ty(ty),
                Argument::Value(length) => self.value(length, Shape::Other),
            }),
        }
        self.attributes(&ty.attributes, self.scope.shape(ty));
    }

    /// `shape` is that of the value which the attributes describe.
    fn attributes(&mut self, attributes: &'a [Attribute], shape: Shape<'a>) {
        for Attribute { name, value, .. } in attributes {
            match (Key::parse(&name.text), value) {
                (Some(Key::Each), AttributeValue::Nested(nested)) => self.attributes(nested, self.scope.element(shape)),
                (Some(Key::MapKey), AttributeValue::Nested(nested)) => self.attributes(nested, self.scope.key(shape)),
                (_, AttributeValue::Nested(nested)) => self.attributes(nested, shape),
                (Some(Key::Default), AttributeValue::Expr(value)) => self.value(value, shape),
                (Some(Key::Audience | Key::To), AttributeValue::Expr(value)) => self.audiences(value),
                (Some(Key::Kind), AttributeValue::Expr(value)) => self.value(value, Shape::Other),
                // Such a word means itself, even if an item has that name.
                (Some(key), _) if key == Key::Was || matches!(key.takes(), Takes::Choice(_) | Takes::Word) => {}
                (_, AttributeValue::Expr(value)) => self.value(value, Shape::Other),
                (_, AttributeValue::Flag) => {}
            }
        }
    }

    fn audiences(&mut self, value: &Expr) {
        match &value.kind {
            ExprKind::Name(name) => self.add(name, self.scope.audience(&name.text).map(Symbol::Item)),
            ExprKind::Union(parts) => parts.iter().for_each(|part| self.audiences(part)),
            _ => {}
        }
    }

    fn value(&mut self, value: &'a Expr, shape: Shape<'a>) {
        match &value.kind {
            ExprKind::Name(name) => drop(self.path(&[name], shape)),
            ExprKind::Path(owner, member) => drop(self.path(&[owner, member], shape)),
            ExprKind::Negated(operand) => self.value(operand, shape),
            ExprKind::Chain(first, rest) => {
                self.value(first, shape);
                rest.iter().for_each(|(_, operand)| self.value(operand, shape));
            }
            ExprKind::Range(min, max) => [min, max].into_iter().for_each(|end| self.value(end, shape)),
            ExprKind::Union(parts) => parts.iter().for_each(|part| self.value(part, shape)),
            ExprKind::List(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    let shape = match shape {
                        Shape::Tuple(types) => types.get(index).map_or(Shape::Other, |ty| self.scope.shape(ty)),
                        _ => self.scope.element(shape),
                    };
                    self.part(element, shape);
                }
            }
            ExprKind::Record { path, fields } => self.record(path, fields, shape),
            ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Error => {}
        }
    }

    /// A part of a default. As in the compiler, a name there is a constant if there is one by that name.
    fn part(&mut self, value: &'a Expr, shape: Shape<'a>) {
        let is_constant = matches!(&value.kind, ExprKind::Name(name)
            if matches!(self.scope.item(&name.text), Some(Item { kind: ItemKind::Const { .. }, .. })));
        self.value(value, if is_constant { Shape::Other } else { shape });
    }

    /// Adds the names of `Name` or `Owner::Name`, and returns what the last refers to.
    fn path(&mut self, path: &[&Name], mut shape: Shape<'a>) -> Option<Symbol<'a>> {
        let (name, owner) = path.split_last()?;
        if let [owner] = owner {
            self.add_item(owner);
            shape = self.scope.shape_named(&owner.text);
        }
        let variant =
            self.scope.variants(shape).find(|it| it.name().converted(Case::Pascal) == name.converted(Case::Pascal));
        let symbol = variant.or_else(|| self.scope.item(&name.text).filter(|_| owner.is_empty()).map(Symbol::Item));
        self.add(name, symbol);
        symbol
    }

    fn record(&mut self, path: &[Name], values: &'a [(Name, Expr)], shape: Shape<'a>) {
        let of_shape = |shape| if let Shape::Item(item) = shape { Some(Symbol::Item(item)) } else { None };
        let owner = match self.path(&Vec::from_iter(path), shape) {
            Some(Symbol::Item(item)) => of_shape(self.scope.shape_named(&item.name.text)),
            None => of_shape(self.scope.element(shape)),
            variant => variant,
        };
        let fields = owner.map(|owner| self.scope.fields(owner)).unwrap_or_default();
        for (name, value) in values {
            let symbol = fields.iter().copied().find(|field| field.name().text == name.text);
            // A positional field has its index for a name, which is not written.
            self.add(name, symbol.filter(|_| !name.text.starts_with(|first: char| first.is_ascii_digit())));
            let shape =
                if let Some(Symbol::Field(.., field)) = symbol { self.scope.shape(&field.ty) } else { Shape::Other };
            self.part(value, shape);
        }
    }
}
