//! Evaluates arithmetic on literals.
//!
//! Left to rustc, `1 << 40` would have no type to go by, and would overflow an `i32`.

use netschema_compiler::model::{Number, Value};
use proc_macro2::TokenStream;
use syn::{BinOp, Expr, Lit, UnOp};

/// A number if `tokens` are made of literals, and else a constant for rustc to evaluate.
pub(crate) fn lower(tokens: TokenStream) -> syn::Result<Value> {
    let expression = syn::parse2(tokens.clone());
    match (expression.as_ref().map_or(Err(Stop::NotLiteral), evaluate), expression) {
        (Ok(number), _) => Ok(Value::Number(number)),
        (Err(Stop::Overflow), _) => Err(syn::Error::new_spanned(tokens, "this overflows, or divides by zero")),
        // The checker says what the attribute takes instead.
        (Err(Stop::NotLiteral), Ok(Expr::Lit(literal))) if !matches!(literal.lit, Lit::Byte(_)) => {
            Ok(Value::Text(tokens.to_string()))
        }
        (Err(Stop::NotLiteral), _) => Ok(Value::Rust(tokens)),
    }
}

enum Stop {
    NotLiteral,
    Overflow,
}

fn evaluate(expression: &Expr) -> Result<Number, Stop> {
    let number = match expression {
        Expr::Paren(inner) => return evaluate(&inner.expr),
        Expr::Group(inner) => return evaluate(&inner.expr),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) if !int.suffix().starts_with('f') => int.base10_parse().ok().map(Number::Int),
            Lit::Int(float) => parse_float(float.base10_digits(), float.suffix()),
            Lit::Float(float) => parse_float(float.base10_digits(), float.suffix()),
            _ => return Err(Stop::NotLiteral),
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => match evaluate(&unary.expr)? {
            Number::Int(int) => int.checked_neg().map(Number::Int),
            Number::Float(float) => Some(Number::Float(-float)),
        },
        Expr::Binary(binary) => match (evaluate(&binary.left)?, evaluate(&binary.right)?) {
            (Number::Int(a), Number::Int(b)) => on_ints(&binary.op, a, b)?.map(Number::Int),
            (a, b) => Some(Number::Float(on_floats(&binary.op, a.to_f64(), b.to_f64())?)),
        },
        _ => return Err(Stop::NotLiteral),
    };
    number.filter(|number| number.to_f64().is_finite()).ok_or(Stop::Overflow)
}

fn parse_float(digits: &str, suffix: &str) -> Option<Number> {
    let float = if suffix == "f32" { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
    float.ok().map(Number::Float)
}

fn on_ints(operator: &BinOp, a: i128, b: i128) -> Result<Option<i128>, Stop> {
    let power = || 2i128.checked_pow(b.try_into().ok()?);
    Ok(match operator {
        BinOp::Add(_) => a.checked_add(b),
        BinOp::Sub(_) => a.checked_sub(b),
        BinOp::Mul(_) => a.checked_mul(b),
        BinOp::Div(_) => a.checked_div(b),
        BinOp::Rem(_) => a.checked_rem(b),
        BinOp::Shl(_) => power().and_then(|power| a.checked_mul(power)),
        BinOp::Shr(_) => power().map(|power| a.div_euclid(power)),
        BinOp::BitOr(_) => Some(a | b),
        BinOp::BitAnd(_) => Some(a & b),
        _ => return Err(Stop::NotLiteral),
    })
}

fn on_floats(operator: &BinOp, a: f64, b: f64) -> Result<f64, Stop> {
    Ok(match operator {
        BinOp::Add(_) => a + b,
        BinOp::Sub(_) => a - b,
        BinOp::Mul(_) => a * b,
        BinOp::Div(_) => a / b,
        _ => return Err(Stop::NotLiteral),
    })
}
