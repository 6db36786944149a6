//! Integers.

use super::Quantized;
use crate::{IntType, Literal, Settings, Violation};

/// An integer in a range. Its code is its distance from the least value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Int {
    /// The least value.
    pub min: i128,
    /// The greatest value.
    pub max: i128,
    /// The wire default.
    pub default: i128,
    /// Whether values near zero take fewer bits when written whole.
    pub varint: bool,
    /// Whether a value outside the range becomes the nearest end. Otherwise it is an error.
    pub clamp: bool,
}

impl Int {
    /// Checks the attributes of an integer.
    #[doc(hidden)]
    pub const fn new(ty: IntType, settings: &Settings) -> Result<Self, Violation> {
        let allowed = ["range", "bits", "varint", "clamp", "default"];
        tri!(settings.only(&allowed, "an integer takes only `range`, `bits`, `varint`, `clamp` and `default`"));
        let (min, max) = match (settings.range, settings.bits, settings.varint) {
            ([], None, _) => ty.bounds(),
            ([], Some(_), false) => {
                ty.bounds_of(tri!(settings.bits_in(1, ty.bits(), "`bits` must be from 1 to the width of the type")))
            }
            ([range], None, false) => {
                let (least, greatest) = ty.bounds();
                match (range.min.whole_in(least, greatest), range.max.whole_in(least, greatest)) {
                    (Some(min), Some(max)) if min <= max => (min, max),
                    (Some(_), Some(_)) => {
                        return Err(violation!(Some("range"), "the range is reversed", help = "swap its ends"));
                    }
                    _ => return Err(Violation::at("range", "both ends must be whole numbers that the type can hold")),
                }
            }
            ([_, _, ..], ..) => return Err(Violation::at("range", "only a vector takes a range for each axis")),
            (.., varint) => {
                let attribute = if varint { "varint" } else { "bits" };
                return Err(violation!(
                    Some(attribute),
                    "`range`, `bits` and `varint` each decide an integer's width",
                    help = "keep one"
                ));
            }
        };
        if settings.clamp && min == ty.bounds().0 && max == ty.bounds().1 {
            return Err(violation!(
                Some("clamp"),
                "every value of the type fits, so `clamp` has no effect",
                help = "narrow `range` or `bits`, or remove it"
            ));
        }
        let default = match settings.default {
            None if min > 0 => min,
            None if max < 0 => max,
            None => 0,
            Some(Literal::Number(number)) if let Some(default) = number.whole_in(min, max) => default,
            Some(_) => return Err(Violation::at("default", "the default must be a whole number within the range")),
        };
        Ok(Self { min, max, default, varint: settings.varint, clamp: settings.clamp })
    }

    /// The greatest code.
    #[inline]
    pub const fn last(&self) -> u64 {
        (self.max - self.min) as u64
    }

    /// The code of `value`.
    #[inline]
    #[doc(hidden)]
    pub const fn quantize(&self, value: i128) -> Quantized<u64> {
        if value < self.min {
            Quantized::beyond(0, self.clamp)
        } else if value > self.max {
            Quantized::beyond(self.last(), self.clamp)
        } else {
            Quantized::sound((value - self.min) as u64)
        }
    }

    /// The value of `code`.
    #[inline]
    #[doc(hidden)]
    pub const fn dequantize(&self, code: u64) -> i128 {
        self.min + code as i128
    }
}
