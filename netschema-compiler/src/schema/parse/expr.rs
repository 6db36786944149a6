//! Builds expressions from pest's pairs.

use pest::iterators::Pair;

use super::grammar::Rule;
use super::{Reader, child, children, literal, required};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Name, Operator, Span};
use crate::schema::syntax::{Expr, ExprKind};

impl Reader<'_> {
    pub(super) fn expr(&mut self, mut pair: Pair<Rule>) -> Expr {
        // Each level of precedence wraps the next, even without an operator.
        while pair.as_rule() != Rule::path && pair.clone().into_inner().len() == 1 {
            pair = pair.into_inner().next().expect("it has one child");
        }
        let span = self.span(&pair);
        let mut parts = pair.clone().into_inner();
        let mut operand = |part: Option<_>| Box::new(self.expr(part.expect("the grammar requires an operand")));
        let kind = match pair.as_rule() {
            Rule::union => ExprKind::Union(children(pair, Rule::intersection).map(|part| self.expr(part)).collect()),
            Rule::value => {
                let range = ExprKind::Range(operand(parts.next()), operand(parts.next_back()));
                child(&pair, Rule::until).map_or(range, |dots| self.half_open_range(&dots))
            }
            Rule::intersection | Rule::shifted | Rule::length | Rule::sum | Rule::product => {
                let first = operand(parts.next());
                let rest = std::iter::from_fn(|| Some((operator(parts.next()?.as_rule()), *operand(parts.next()))));
                ExprKind::Chain(first, rest.collect())
            }
            Rule::signed => {
                let mut expr = operand(parts.next_back());
                if parts.len().is_multiple_of(2) {
                    expr = Box::new(Expr { kind: ExprKind::Negated(expr), span });
                }
                ExprKind::Negated(expr)
            }
            Rule::number => self.literal(literal::number(pair.as_str()).map(ExprKind::Number), span),
            Rule::string => self.literal(literal::text(pair.as_str()).map(ExprKind::Text), span),
            Rule::path => {
                let first = self.name(&required(&pair, Rule::value_name));
                match child(&pair, Rule::name) {
                    Some(second) => ExprKind::Path(first, self.name(&second)),
                    None => ExprKind::Name(first),
                }
            }
            Rule::constructed => {
                let names = required(&pair, Rule::path).into_inner().filter(|it| it.as_rule() != Rule::path_separator);
                let path = names.map(|name| self.name(&name)).collect();
                ExprKind::Record { path, fields: self.members(parts.next_back().expect("it has two children")) }
            }
            Rule::members => ExprKind::Record { path: Vec::new(), fields: self.members(pair) },
            rule @ (Rule::tuple | Rule::array) => {
                let mut values: Vec<_> = children(pair, Rule::value).map(|value| self.expr(value)).collect();
                if rule == Rule::tuple && values.len() == 1 { values.remove(0).kind } else { ExprKind::List(values) }
            }
            rule => unreachable!("{rule:?} is not an expression"),
        };
        Expr { kind, span }
    }

    /// The fields in the braces or the parentheses of a struct's value.
    fn members(&mut self, list: Pair<Rule>) -> Vec<(Name, Expr)> {
        let members = list.into_inner().filter(|pair| matches!(pair.as_rule(), Rule::member | Rule::value));
        let member = |(index, pair): (usize, Pair<Rule>)| match pair.as_rule() {
            Rule::member => (self.name(&required(&pair, Rule::name)), self.expr(required(&pair, Rule::value))),
            _ => (Name::new(index.to_string(), self.span(&pair)), self.expr(pair)),
        };
        members.enumerate().map(member).collect()
    }

    fn literal(&mut self, value: Result<ExprKind, &str>, span: Span) -> ExprKind {
        value.unwrap_or_else(|message| {
            self.diagnostics.push(Diagnostic::new(Code::INVALID_LITERAL, span, message));
            ExprKind::Error
        })
    }

    fn half_open_range(&mut self, dots: &Pair<Rule>) -> ExprKind {
        let error = Diagnostic::new(Code::SYNTAX, self.span(dots), "a range includes both of its ends");
        self.diagnostics.push(Diagnostic { suggestion: Some("..=".to_owned()), ..error });
        ExprKind::Error
    }
}

fn operator(rule: Rule) -> Operator {
    match rule {
        Rule::plus => Operator::Add,
        Rule::minus => Operator::Subtract,
        Rule::times => Operator::Multiply,
        Rule::over => Operator::Divide,
        Rule::modulo => Operator::Remainder,
        Rule::shift_left => Operator::ShiftLeft,
        Rule::shift_right => Operator::ShiftRight,
        Rule::ampersand => Operator::And,
        rule => unreachable!("{rule:?} is not an operator"),
    }
}
