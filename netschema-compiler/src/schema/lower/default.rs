//! Lowers the values of `default`, in which a name may be a constant, a variant or a flag.

use super::{Lowering, arithmetic};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attribute, Attributes, Case, Name, Type, TypeKind, Value};
use crate::schema::syntax::{Expr, ExprKind, Item, ItemKind};
use crate::vocabulary::Key;

impl Lowering<'_> {
    /// A default that has parts, or one of those parts. No type is at hand, so a name is a constant if there is one by
    /// that name, and else a variant or a flag.
    pub(super) fn default_part(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            _ if !self.grow(1, expr.span) => Value::Error,
            ExprKind::Path(owner, variant) if self.is_type(owner) => {
                Value::Words(vec![Name::new(self.scope.unaliased(&owner.text), owner.span), variant.clone()])
            }
            _ if let Some(variant) = self.variant_in(expr) => Value::Words(vec![variant.clone()]),
            ExprKind::Union(parts) if parts.iter().any(|part| self.variant_in(part).is_some()) => {
                // Beside a flag, a name that is no constant is a flag too, and the checker can say which was meant.
                let flag = |part: &Expr| match &part.kind {
                    ExprKind::Name(name) if !self.constants.contains_key(name.text.as_str()) => {
                        Value::Words(vec![name.clone()])
                    }
                    _ => self.default_part(part),
                };
                Value::Union(parts.iter().map(flag).collect())
            }
            ExprKind::List(elements) => {
                Value::List(elements.iter().map(|element| self.default_part(element)).collect())
            }
            ExprKind::Record { path, .. } if let Some(unknown) = path.first().filter(|it| !self.names_a_value(it)) => {
                let message = format!("cannot find the struct or the variant `{}`", unknown.text);
                let error = Diagnostic::new(Code::UNKNOWN_TYPE, unknown.span, message);
                self.diagnostics.push_unknown(error, &unknown.text, self.scope.records());
                Value::Error
            }
            ExprKind::Record { path, fields } => Value::Record {
                name: path.last().cloned(),
                fields: fields.iter().map(|(name, value)| (name.clone(), self.default_part(value))).collect(),
            },
            _ => arithmetic::canonical(self.evaluate(expr)),
        }
    }

    /// The variant or the flag that `expr` is, if it is one.
    fn variant_in<'e>(&self, expr: &'e Expr) -> Option<&'e Name> {
        match &expr.kind {
            ExprKind::Name(name) if !self.constants.contains_key(name.text.as_str()) => {
                self.variants.contains(&name.converted(Case::Pascal)).then_some(name)
            }
            ExprKind::Path(owner, variant) => self.is_type(owner).then_some(variant),
            _ => None,
        }
    }

    fn is_type(&self, name: &Name) -> bool {
        self.scope.get(&name.text).is_some() || self.extern_types.contains_key(&name.text)
    }

    /// Whether `name` can come before the fields of a value.
    fn names_a_value(&self, name: &Name) -> bool {
        self.is_type(name) || self.variants.contains(&name.converted(Case::Pascal))
    }

    /// Reads each `default = NAME` as a variant where the value is an enum, and as a constant elsewhere.
    pub(super) fn resolve_defaults(&mut self, ty: &Type, attributes: &mut Attributes) {
        let mut held = ty;
        match &ty.kind {
            TypeKind::Option(inner) | TypeKind::Array(inner, _) if attributes.is_only_each() => held = inner,
            TypeKind::Option(inner) | TypeKind::Array(inner, _) => return self.resolve_defaults(inner, attributes),
            TypeKind::List(inner) | TypeKind::Set(inner) | TypeKind::Map(_, inner) => held = inner,
            _ => {}
        }
        for Attribute { name, value, .. } in &mut attributes.0 {
            match (Key::parse(&name.text), &mut *value, &ty.kind) {
                (Some(Key::Each), Value::Nested(each), _) => self.resolve_defaults(held, each),
                (Some(Key::MapKey), Value::Nested(nested), TypeKind::Map(key, _)) => self.resolve_defaults(key, nested),
                (Some(Key::Elements), Value::Nested(elements), TypeKind::Tuple(types)) => {
                    for Attribute { name, value, .. } in &mut elements.0 {
                        let ty = name.text.parse().ok().and_then(|index: usize| types.get(index));
                        if let (Some(ty), Value::Nested(nested)) = (ty, value) {
                            self.resolve_defaults(ty, nested);
                        }
                    }
                }
                (Some(Key::Default), Value::Record { name: Some(written), .. }, TypeKind::Named(ty))
                    if self.is_another_struct(written, ty) =>
                {
                    let message = format!("expected a value of `{}`, found one of `{}`", ty.text, written.text);
                    let error = Diagnostic::new(Code::INVALID_VALUE, written.span, message);
                    self.diagnostics.push(Diagnostic { suggestion: Some(ty.text.clone()), ..error });
                    *value = Value::Error;
                }
                (Some(Key::Default), Value::Words(words), _) => *value = self.named_default(ty, words),
                _ => {}
            }
        }
    }

    fn is_another_struct(&self, written: &Name, ty: &Name) -> bool {
        let is_struct = matches!(self.scope.get(&ty.text), Some(Item { kind: ItemKind::Record(..), .. }));
        is_struct && !self.scope.stands_for(&written.text, &ty.text)
    }

    fn named_default(&mut self, ty: &Type, path: &[Name]) -> Value {
        let is_constant = |name: &Name| self.constants.contains_key(name.text.as_str());
        match (&ty.kind, path) {
            (TypeKind::Named(ty), [owner, _]) if !self.scope.stands_for(&owner.text, &ty.text) => {
                let message = format!("expected a variant of `{}`, found one of `{}`", ty.text, owner.text);
                let error = Diagnostic::new(Code::INVALID_VALUE, owner.span, message);
                self.diagnostics.push(Diagnostic { suggestion: Some(ty.text.clone()), ..error });
                Value::Error
            }
            (TypeKind::Rust(_), [name]) if is_constant(name) => arithmetic::canonical(self.constant(name)),
            (TypeKind::Named(_) | TypeKind::Rust(_), [.., variant]) => Value::Words(vec![variant.clone()]),
            (TypeKind::Error, _) | (_, []) => Value::Error,
            (_, [name]) => arithmetic::canonical(self.constant(name)),
            (_, [owner, ..]) => self.invalid(owner.span, "the default is a variant, but the value is not an enum"),
        }
    }
}
