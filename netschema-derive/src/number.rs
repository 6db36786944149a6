//! Lowers a number in an attribute, with the arithmetic of a schema.
//!
//! Left to rustc, `5 / 2` would be 2, `1 << 40` would overflow an `i32`, and a product with an `f32` constant would be
//! rounded early. Only the operands that a schema could not spell are left to rustc.

use netschema_compiler::model::{Number, Operator, Value};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{BinOp, Expr, ExprBinary, Lit, UnOp};

/// A number if `tokens` are made of literals, and else what rustc is to evaluate.
pub(crate) fn lower(tokens: TokenStream) -> syn::Result<Value> {
    let Ok(expression) = syn::parse2(tokens.clone()) else { return Ok(Value::Rust(tokens)) };
    Ok(match (evaluate(&expression)?, expression) {
        (Value::Number(number), _) => Value::Number(number.canonical()),
        // The checker says what the attribute takes instead.
        (_, Expr::Lit(literal)) if !matches!(literal.lit, Lit::Byte(_)) => Value::Text(tokens.to_string()),
        (Value::Rust(_), _) => Value::Rust(tokens),
        (arithmetic, _) => arithmetic,
    })
}

fn evaluate(expression: &Expr) -> syn::Result<Value> {
    let number = match expression {
        Expr::Paren(inner) => return evaluate(&inner.expr),
        Expr::Group(inner) => return evaluate(&inner.expr),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) if !int.suffix().starts_with('f') => int.base10_parse().ok().map(Number::Int),
            Lit::Int(float) => parse_float(float.base10_digits(), float.suffix()),
            Lit::Float(float) => parse_float(float.base10_digits(), float.suffix()),
            _ => return Ok(Value::Rust(expression.to_token_stream())),
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            return apply([Value::Number(Number::Int(0)), evaluate(&unary.expr)?], Operator::Subtract, expression);
        }
        Expr::Binary(binary) => return evaluate_binary(binary, expression),
        _ => return Ok(Value::Rust(expression.to_token_stream())),
    };
    number.map(Value::Number).ok_or_else(|| syn::Error::new_spanned(expression, "this number is too large"))
}

fn evaluate_binary(binary: &ExprBinary, whole: &Expr) -> syn::Result<Value> {
    let operands = [evaluate(&binary.left)?, evaluate(&binary.right)?];
    let operator = match binary.op {
        BinOp::Add(_) => Operator::Add,
        BinOp::Sub(_) => Operator::Subtract,
        BinOp::Mul(_) => Operator::Multiply,
        BinOp::Div(_) => Operator::Divide,
        BinOp::Rem(_) => Operator::Remainder,
        BinOp::Shl(_) => Operator::ShiftLeft,
        // On constants these are left to rustc, where they mean the same, and where `|` also joins flags.
        _ if !matches!(operands, [Value::Number(_), Value::Number(_)]) => {
            return Ok(Value::Rust(whole.to_token_stream()));
        }
        BinOp::Shr(_) => Operator::ShiftRight,
        BinOp::BitAnd(_) => Operator::And,
        BinOp::BitOr(_) => Operator::Or,
        _ => return Ok(Value::Rust(whole.to_token_stream())),
    };
    apply(operands, operator, whole)
}

fn apply(operands: [Value; 2], operator: Operator, whole: &Expr) -> syn::Result<Value> {
    let [Value::Number(left), Value::Number(right)] = operands else {
        return Ok(Value::Arithmetic { operands: Box::new(operands), operator, written: whole.to_token_stream() });
    };
    left.apply(operator, right)
        .map(Value::Number)
        .map_err(|violation| syn::Error::new_spanned(whole, violation.message))
}

fn parse_float(digits: &str, suffix: &str) -> Option<Number> {
    let float = if suffix == "f32" { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
    float.ok().filter(|float| float.is_finite()).map(Number::Float)
}
