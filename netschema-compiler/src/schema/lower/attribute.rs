//! Lowers attributes, reading a bare name as the attribute's key requires.

use super::{Lowering, arithmetic};
use crate::model::{Attribute, Attributes, Type, Value};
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
            (Takes::Literal, ExprKind::List(_) | ExprKind::Record { .. } | ExprKind::Union(_)) => {
                self.default_part(expr)
            }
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
}
