//! A `default = EXPRESSION` whose type only rustc knows.
//!
//! A constant cannot call a trait's methods, so [`Constant`] has an inherent `literal` method for each type.

use netschema_layout::Number;

use crate::value::codec::Replicated;
use crate::value::layout::Literal;

/// The value of the expression.
pub struct Constant<'a, T>(pub &'a T);

macro_rules! literals {
    ($($($ty:ty),* => |$value:ident| $literal:expr;)*) => {$($(
        impl Constant<'_, $ty> {
            /// The value as the literal of an attribute.
            pub const fn literal(self, _last_segment: &'static str) -> Literal {
                let $value = *self.0;
                $literal
            }
        }
    )*)*};
}

literals! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, i128, isize => |int| Literal::Number(Number::Int(int as i128));
    char => |letter| Literal::Number(Number::Int(letter as i128));
    std::time::Duration => |duration| Literal::Number(Number::Float(duration.as_secs_f64()));
    f32, f64 => |float| Literal::Number(Number::Float(float as f64));
    bool => |flag| Literal::Bool(flag);
    &'static str => |text| Literal::Text(text);
}

impl<T: Replicated> Constant<'_, T> {
    /// An enum's variant or a flag, which is known by how its path ends.
    pub const fn literal(self, last_segment: &'static str) -> Literal {
        Literal::Variant(last_segment)
    }
}
