//! Lowers attributes, reading a bare name as the attribute's key requires.

use super::{Lowering, arithmetic};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attribute, Attributes, Name, Type, TypeKind, Value};
use crate::schema::syntax::{self, AttributeValue, Expr, ExprKind};
use crate::vocabulary::{Key, Takes};

impl Lowering<'_> {
    pub(super) fn attributes(&mut self, written: &[syntax::Attribute]) -> Attributes {
        let lowered = written.iter().map_while(|attribute| {
            let value = match (&attribute.value, Key::parse(&attribute.name.text)) {
                _ if !self.grow(1, attribute.span) => return None,
                (AttributeValue::Flag, _) => Value::Flag,
                (AttributeValue::Nested(nested), _) => Value::Nested(self.attributes(nested)),
                (AttributeValue::Expr(expr), Some(key)) => self.attribute_value(key, expr),
                (AttributeValue::Expr(_), None) => Value::Flag,
            };
            Some(Attribute { name: attribute.name.clone(), value, span: attribute.span })
        });
        Attributes(lowered.collect())
    }

    fn attribute_value(&mut self, key: Key, expr: &Expr) -> Value {
        match (key.takes(), &expr.kind) {
            (Takes::Type, _) if key == Key::Returns => self.invalid(expr.span, "a reply is written `rpc Name(…) -> T`"),
            (Takes::Type, ExprKind::Name(name)) => Value::Type(Type { kind: self.declared(name), span: name.span }),
            (Takes::Number | Takes::Range, _) => arithmetic::canonical(self.evaluate(expr)),
            // `resolve_defaults` decides what these mean, once the type is known.
            (Takes::Literal, ExprKind::Path(owner, variant)) if self.int_type(owner).is_none() => {
                Value::Words(vec![owner.clone(), variant.clone()])
            }
            (_, ExprKind::Name(name)) => Value::Words(vec![name.clone()]),
            (Takes::Words | Takes::Word | Takes::Choice(_), ExprKind::Union(parts)) => {
                let words = parts.iter().map(|part| match &part.kind {
                    ExprKind::Name(name) => Ok(name.clone()),
                    _ => Err(part.span),
                });
                match words.collect() {
                    _ if !self.grow(parts.len(), expr.span) => Value::Error,
                    Ok(words) => Value::Words(words),
                    Err(span) => self.invalid(span, "expected a name"),
                }
            }
            _ => arithmetic::canonical(self.evaluate(expr)),
        }
    }

    /// Reads each `default = NAME` as a variant where the value is an enum, and as a constant elsewhere.
    pub(super) fn resolve_defaults(&mut self, ty: &Type, attributes: &mut Attributes) {
        let mut held = ty;
        match &ty.kind {
            TypeKind::Option(inner) | TypeKind::Array(inner, _) if attributes.is_only_each() => held = inner,
            TypeKind::Option(inner) | TypeKind::Array(inner, _) => return self.resolve_defaults(inner, attributes),
            TypeKind::List(inner) | TypeKind::Map(_, inner) => held = inner,
            _ => {}
        }
        for Attribute { name, value, .. } in &mut attributes.0 {
            match (Key::parse(&name.text), &mut *value, &ty.kind) {
                (Some(Key::Each), Value::Nested(each), _) => self.resolve_defaults(held, each),
                (Some(Key::MapKey), Value::Nested(nested), TypeKind::Map(key, _)) => self.resolve_defaults(key, nested),
                (Some(Key::Default), Value::Words(words), _) => *value = self.named_default(ty, words),
                _ => {}
            }
        }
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
