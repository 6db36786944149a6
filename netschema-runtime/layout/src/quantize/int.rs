//! Integers.

use super::Quantized;
use crate::number::nanoseconds;
use crate::{IntType, Literal, Settings, Violation};

/// An integer in a range. Its codes number the values that it keeps, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Int {
    /// The least value.
    pub min: i128,
    /// The greatest value.
    pub max: i128,
    /// The gap between the values that it keeps. They are the multiples of the step if the range holds zero, and else
    /// are counted from its start. Both ends of the range are kept too.
    pub step: u64,
    /// What the number stands for.
    pub kind: IntKind,
    /// The wire default.
    pub default: i128,
    /// Whether values near zero take fewer bits when written whole.
    pub varint: bool,
    /// Whether a value outside the range becomes the nearest end. Otherwise it is an error.
    pub clamp: bool,
}

/// What an [`Int`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntKind {
    /// A number.
    Plain,
    /// A number on either side of zero. Zero itself has no code.
    NonZero,
    /// A character's code point. The surrogates have no codes.
    Char,
    /// A duration, in nanoseconds.
    Nanoseconds,
}

impl Int {
    /// Checks the attributes of an integer.
    #[doc(hidden)]
    pub const fn new(ty: IntType, settings: &Settings) -> Result<Self, Violation> {
        let allowed = ["range", "bits", "step", "varint", "clamp", "default"];
        let message = "an integer takes only `range`, `bits`, `step`, `varint`, `clamp` and `default`";
        tri!(settings.only(&allowed, message));
        let (min, max) = tri!(bounds(ty, settings));
        if settings.clamp && min == ty.bounds().0 && max == ty.bounds().1 {
            return Err(violation!(
                Some("clamp"),
                "every value of the type fits, so `clamp` has no effect",
                help = "narrow `range` or `bits`, or remove it"
            ));
        }
        let step = match settings.step {
            None => 1,
            Some(step) if let Some(step) = step.whole_in(1, max - min) => step as u64,
            Some(_) => {
                return Err(Violation::at(
                    "step",
                    "an integer's step is a whole number, from 1 to the width of its range",
                ));
            }
        };
        let (Settings { varint, clamp, .. }, kind) = (*settings, IntKind::Plain);
        let int = Self { min, max, step, kind, default: nearest_to_zero(min, max), varint, clamp };
        if let Some(default) = &settings.default { int.with_default(default) } else { Ok(int) }
    }

    /// Checks the attributes of an integer that is never zero.
    pub(crate) const fn non_zero(ty: IntType, settings: &Settings) -> Result<Self, Violation> {
        let int = tri!(Self::new(ty, &Settings { default: None, ..*settings }));
        let (min, max) = (if int.min == 0 { 1 } else { int.min }, if int.max == 0 { -1 } else { int.max });
        if min > max {
            return Err(Violation::at("range", "the range holds only zero, which this type cannot"));
        }
        let kind = if min < 0 && max > 0 { IntKind::NonZero } else { IntKind::Plain };
        if int.step > 1 && int.min <= 0 && int.max >= 0 {
            return Err(Violation::at(
                "step",
                "with a `step`, a non-zero integer needs a `range` that leaves out zero",
            ));
        }
        let int = Self { min, max, kind, default: if int.default != 0 { int.default } else { max.signum() }, ..int };
        if let Some(default) = &settings.default { int.with_default(default) } else { Ok(int) }
    }

    /// Checks the attributes of a character.
    pub(crate) const fn char(settings: &Settings) -> Result<Self, Violation> {
        tri!(settings.only(&["varint", "default"], "a `char` takes only `varint` and `default`"));
        let int = tri!(Self::new(IntType::U32, &Settings { default: None, ..*settings }));
        let int = Self { max: char::MAX as i128, kind: IntKind::Char, ..int };
        if let Some(default) = &settings.default { int.with_default(default) } else { Ok(int) }
    }

    pub(crate) const fn with_default(self, literal: &Literal) -> Result<Self, Violation> {
        let default = match (self.kind, *literal) {
            (IntKind::Nanoseconds, Literal::Number(seconds)) if let Some(whole) = nanoseconds(seconds) => whole as i128,
            (IntKind::Nanoseconds, _) => {
                return Err(Violation::at("default", "the default of a duration is in seconds, to the nanosecond"));
            }
            (_, Literal::Number(number)) if let Some(default) = number.whole_in(self.min, self.max) => default,
            _ => return Err(Violation::at("default", "the default must be a whole number within the range")),
        };
        if self.dequantize(self.quantize(default).code) == default {
            Ok(Self { default, ..self })
        } else if self.step > 1 {
            Err(Violation::at("default", "the default lies between two steps"))
        } else {
            Err(Violation::at("default", "the type cannot hold this default"))
        }
    }

    /// Whether it keeps every value in its range, so that a code is a distance from the least value.
    #[inline]
    #[doc(hidden)]
    pub const fn is_dense(&self) -> bool {
        self.step == 1 && matches!(self.kind, IntKind::Plain | IntKind::Nanoseconds)
    }

    /// The greatest code.
    #[inline]
    pub const fn last(&self) -> u64 {
        if self.is_dense() { (self.max - self.min) as u64 } else { self.sparse_code(self.max) }
    }

    /// The code of the kept value that is nearest to zero.
    pub(crate) const fn zero(&self) -> u64 {
        self.quantize(0).code
    }

    /// The code of the kept value nearest to `value`.
    #[inline]
    #[doc(hidden)]
    pub const fn quantize(&self, value: i128) -> Quantized<u64> {
        if value < self.min {
            Quantized::beyond(0, self.clamp)
        } else if value > self.max {
            Quantized::beyond(self.last(), self.clamp)
        } else if self.is_dense() {
            Quantized::sound((value - self.min) as u64)
        } else {
            Quantized::sound(self.sparse_code(value))
        }
    }

    /// The value of `code`.
    #[inline]
    #[doc(hidden)]
    pub const fn dequantize(&self, code: u64) -> i128 {
        if self.is_dense() { self.min + code as i128 } else { self.sparse_value(code) }
    }

    /// The first value that has no code, and how many in a row have none. Such an integer has no step.
    #[inline]
    const fn gap(&self) -> Option<(i128, i128)> {
        match self.kind {
            IntKind::NonZero => Some((0, 1)),
            IntKind::Char => Some((0xD800, 0x800)),
            IntKind::Plain | IntKind::Nanoseconds => None,
        }
    }

    /// Where the code 0 would be if every gap were a whole step. It is at most the least value.
    #[inline]
    const fn origin(&self) -> i128 {
        if self.min <= 0 && self.max >= 0 { self.min - self.min.rem_euclid(self.step as i128) } else { self.min }
    }

    #[inline]
    const fn sparse_code(&self, value: i128) -> u64 {
        if let Some((start, len)) = self.gap() {
            let value = if value >= start + len {
                value - len
            } else if value > start {
                start
            } else {
                value
            };
            return (value - self.min) as u64;
        }
        let below = ((value - self.origin()) / self.step as i128) as u64;
        let (under, over) = (value - self.sparse_value(below), self.sparse_value(below + 1) - value);
        if under == 0 || under < over { below } else { below + 1 }
    }

    #[inline]
    const fn sparse_value(&self, code: u64) -> i128 {
        let value = match self.gap() {
            Some((start, len)) if self.min + code as i128 >= start => self.min + code as i128 + len,
            Some(_) => self.min + code as i128,
            None => self.origin().saturating_add((code as i128).saturating_mul(self.step as i128)),
        };
        if value < self.min {
            self.min
        } else if value > self.max {
            self.max
        } else {
            value
        }
    }
}

const fn nearest_to_zero(min: i128, max: i128) -> i128 {
    if min > 0 {
        min
    } else if max < 0 {
        max
    } else {
        0
    }
}

const fn bounds(ty: IntType, settings: &Settings) -> Result<(i128, i128), Violation> {
    let (least, greatest) = ty.bounds();
    match (settings.range, settings.bits) {
        ([], None) => Ok((least, greatest)),
        ([], Some(_)) if settings.varint || settings.step.is_some() => Err(violation!(
            Some("bits"),
            "`bits` fixes an integer's width, which `varint` and `step` would change",
            help = "give a `range` in its place"
        )),
        ([], Some(_)) => {
            Ok(ty.bounds_of(tri!(settings.bits_in(1, ty.bits(), "`bits` must be from 1 to the width of the type"))))
        }
        ([range], None) => match (range.min.whole_in(least, greatest), range.max.whole_in(least, greatest)) {
            (Some(min), Some(max)) if min <= max => Ok((min, max)),
            (Some(_), Some(_)) => Err(violation!(Some("range"), "the range is reversed", help = "swap its ends")),
            _ => Err(Violation::at("range", "both ends must be whole numbers that the type can hold")),
        },
        ([_, _, ..], _) => Err(Violation::at("range", "only a vector takes a range for each axis")),
        ([_], Some(_)) => {
            Err(violation!(Some("bits"), "`range` and `bits` both decide an integer's width", help = "keep one"))
        }
    }
}
