//! Folds constant expressions.

use std::collections::HashMap;

use super::scope::BUILT_IN_CONSTANTS;
use super::{Lowering, circular};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{FloatType, IntType, Name, Number, Operator, Span, Value};
use crate::schema::syntax::{Expr, ExprKind, Item, ItemKind, Type};

/// A constant that waits for those that it uses.
struct Pending<'a> {
    name: &'a str,
    ty: Option<&'a Type>,
    value: &'a Expr,
    uses: Vec<&'a Name>,
}

impl<'a> Lowering<'a> {
    /// Evaluates each constant after those that it uses, without recursion, so that a chain may have any length.
    pub(super) fn evaluate_constants(&mut self, items: &'a [Item]) {
        let mut stack: Vec<Pending> = Vec::new();
        let mut place_in_stack = HashMap::new();
        let mut roots = items.iter().map(|item| &item.name);
        while !self.gave_up() {
            let next = match stack.last_mut() {
                Some(top) => top.uses.pop(),
                None => roots.next(),
            };
            let Some(name) = next else {
                let Some(ready) = stack.pop() else { return };
                let value = self.evaluate(ready.value);
                let is_f32 = ready
                    .ty
                    .and_then(Type::bare_name)
                    .is_some_and(|ty| self.scope.stands_for(&ty.text, FloatType::F32.name()));
                self.constants.insert(ready.name, if is_f32 { as_f32(value) } else { value });
                continue;
            };
            let Some(Item { kind: ItemKind::Const { ty, value }, .. }) = self.scope.get(&name.text) else { continue };
            if self.constants.contains_key(name.text.as_str()) {
                continue;
            }
            let place = *place_in_stack.entry(&name.text).or_insert(stack.len());
            if place < stack.len() {
                self.diagnostics.push(circular(name, stack[place..].iter().map(|pending| pending.name)));
            } else {
                let mut uses = Vec::new();
                value.collect_names(&mut uses);
                stack.push(Pending { name: &name.text, ty: ty.as_ref(), value, uses });
            }
        }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Value {
        if !self.grow(1, expr.span) {
            return Value::Error;
        }
        match &expr.kind {
            ExprKind::Number(number) => Value::Number(*number),
            ExprKind::Text(text) => self.counted(Value::Text(text.clone()), expr.span),
            ExprKind::Name(name) => self.constant(name),
            ExprKind::Negated(operand) => {
                self.fold(Some(Number::Int(0)), [(Operator::Subtract, &**operand)], expr.span)
            }
            ExprKind::Chain(first, rest) => {
                let first = self.number(first);
                self.fold(first, rest.iter().map(|(operator, operand)| (*operator, operand)), expr.span)
            }
            ExprKind::Range(min, max) => match (self.number(min), self.number(max)) {
                (Some(min), Some(max)) => Value::Range(Value::Number(min).into(), Value::Number(max).into()),
                _ => Value::Error,
            },
            ExprKind::List(elements) => {
                let values: Vec<_> = elements.iter().map(|element| self.element(element)).collect();
                if values.iter().any(|value| matches!(value, Value::Error)) {
                    Value::Error
                } else {
                    Value::List(values)
                }
            }
            ExprKind::Path(owner, member) => self.bound(owner, member, expr.span),
            ExprKind::Union(parts) => {
                self.fold(Some(Number::Int(0)), parts.iter().map(|part| (Operator::Or, part)), expr.span)
            }
            ExprKind::Record { .. } => self.invalid(expr.span, "a struct's value can only be the `default` of a field"),
            ExprKind::Error => Value::Error,
        }
    }

    pub(super) fn constant(&mut self, name: &Name) -> Value {
        if let Ok(bool) = name.text.parse() {
            return Value::Bool(bool);
        }
        let error = |message| Diagnostic::new(Code::UNKNOWN_CONSTANT, name.span, message);
        match self.scope.get(&name.text) {
            // One without a value is part of a cycle, or did not parse.
            Some(Item { kind: ItemKind::Const { .. } | ItemKind::Broken, .. }) => {
                let value = self.constants.get(name.text.as_str()).cloned().unwrap_or(Value::Error);
                return self.counted(value, name.span);
            }
            Some(item) => {
                let error = error(format!("`{}` is not a constant", name.text));
                self.diagnostics.push(error.label(item.name.span, "it is declared here"));
            }
            None if let Some(&(_, value)) = BUILT_IN_CONSTANTS.iter().find(|(built_in, _)| *built_in == name.text) => {
                return Value::Number(Number::Float(value));
            }
            None => {
                let error = error(format!("cannot find the constant `{}`", name.text));
                let built_in = BUILT_IN_CONSTANTS.map(|(name, _)| name).into_iter().chain(["true", "false"]);
                self.diagnostics.push_unknown(error, &name.text, self.scope.constants().chain(built_in));
            }
        }
        Value::Error
    }

    pub(super) fn int_type(&self, name: &Name) -> Option<IntType> {
        IntType::ALL.into_iter().find(|int| int.name() == name.text)
    }

    /// The value of a path such as `i32::MAX`.
    fn bound(&mut self, owner: &Name, member: &Name, span: Span) -> Value {
        match (self.int_type(owner).map(IntType::bounds), member.text.as_str()) {
            (Some((min, _)), "MIN") => Value::Number(Number::Int(min)),
            (Some((_, max)), "MAX") => Value::Number(Number::Int(max)),
            (Some(_), written) => {
                let message = format!("`{}` has only the constants `MIN` and `MAX`", owner.text);
                let error = Diagnostic::new(Code::UNKNOWN_CONSTANT, member.span, message);
                self.diagnostics.push(error.suggest(written, ["MIN", "MAX"]));
                Value::Error
            }
            (None, "MIN" | "MAX") => self.invalid(span, "only the integer types, `u8` to `i64`, have `MIN` and `MAX`"),
            (None, _) => self.invalid(span, "a variant or a flag can only be the `default` of a field"),
        }
    }

    /// `value`, if the model has room for another copy of it.
    fn counted(&mut self, value: Value, span: Span) -> Value {
        let size = match &value {
            Value::Text(text) => text.len() / size_of::<Value>(),
            Value::List(values) => values.len(),
            _ => 0,
        };
        if self.grow(size, span) { value } else { Value::Error }
    }

    fn element(&mut self, expr: &Expr) -> Value {
        match self.evaluate(expr) {
            value @ (Value::Number(_) | Value::Range(..) | Value::Error) => value,
            _ => self.invalid(expr.span, "a list holds numbers or ranges"),
        }
    }

    fn number(&mut self, expr: &Expr) -> Option<Number> {
        match self.evaluate(expr) {
            Value::Number(number) => return Some(number),
            Value::Error => {}
            _ => drop(self.invalid(expr.span, "expected a number")),
        }
        None
    }

    /// Goes on after an error, to find those in the other operands.
    fn fold<'e>(
        &mut self,
        mut result: Option<Number>,
        rest: impl IntoIterator<Item = (Operator, &'e Expr)>,
        span: Span,
    ) -> Value {
        for (operator, operand) in rest {
            result = result.zip(self.number(operand)).and_then(|(left, right)| {
                left.apply(operator, right).map_err(|violation| self.invalid(span, violation.message)).ok()
            });
        }
        result.map_or(Value::Error, Value::Number)
    }

    pub(super) fn invalid(&mut self, span: Span, message: &str) -> Value {
        self.diagnostics.push(Diagnostic::new(Code::INVALID_EXPRESSION, span, message));
        Value::Error
    }
}

/// The value that Rust code sees in a constant of type `f32`, so that a derive which uses the constant agrees.
fn as_f32(value: Value) -> Value {
    let Value::Number(number) = value else { return value };
    let rounded = FloatType::F32.round(number.to_f64());
    if rounded.is_finite() { Value::Number(Number::Float(rounded)) } else { value }
}
