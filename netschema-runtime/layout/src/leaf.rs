//! Values that are one to four integers on the wire.

use crate::quantize::unit_default;
use crate::{
    Direction, Flags, Float, FloatType, Int, IntKind, Literal, Number, Precision, Rotation, Settings, Size, Violation,
    bits_for,
};

/// A value with no parts that have a layout of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "layouts are constants, which cannot box")]
pub enum Leaf<'a> {
    /// `true` or `false`.
    Bool {
        /// The wire default.
        default: bool,
    },
    /// An integer.
    Int(Int),
    /// A set of flags.
    Flags(Flags<'a>),
    /// A float.
    Float(Float),
    /// An array of one to four floats.
    Vector(Vector),
    /// A `unit` vector.
    Direction(Direction),
    /// A quaternion with `bits`.
    Rotation(Rotation),
    /// An object's id: its slot, then its generation.
    Ref {
        /// The name of the kind that the object must be, if there is one.
        kind: Option<&'a str>,
    },
    /// A client's id.
    Client,
    /// A tick.
    Tick,
}

/// One to four floats that change together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector {
    axes: [Float; 4],
    len: usize,
    is_quaternion: bool,
}

/// The values that one code of a [`Leaf`] can have, and how they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRange {
    /// The code is in `0..=max`.
    pub max: u64,
    /// How the code changes over time.
    pub motion: Motion,
    /// The code that stands for zero, if a whole value writes this code as a varint of its distance from there.
    pub varint: Option<u64>,
}

/// How a number's next value relates to its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// A tag, a flag or an id. A value near the last one is no likelier than any other, though small values may be.
    Label,
    /// A quantity. Codes are in the order of the values, so that a small change is a small difference of codes. A
    /// signed or unbounded number is therefore biased, not zigzagged.
    Linear,
    /// An angle. `max` is one less than a power of two, and the code after it is 0.
    Wrapping,
}

impl CodeRange {
    /// A choice among `0..=max`.
    pub const fn label(max: u64) -> Self {
        Self { max, motion: Motion::Label, varint: None }
    }

    const fn linear(max: u64) -> Self {
        Self { max, motion: Motion::Linear, varint: None }
    }

    /// Whether it takes two lanes.
    #[inline]
    pub const fn is_wide(self) -> bool {
        self.max > u32::MAX as u64
    }

    pub(crate) const fn size(self) -> Size {
        let bits = match self.varint {
            None => bits_for(self.max),
            Some(zero) => {
                // Codes on both sides of zero are zigzagged, which doubles their distance from it.
                let (below, above) = ((2 * zero as u128).saturating_sub(1), 2 * (self.max - zero) as u128);
                let greatest = if zero == 0 {
                    self.max as u128
                } else if below > above {
                    below
                } else {
                    above
                };
                (greatest | 1).ilog2() / 7 * 8 + 8
            }
        };
        Size::number(bits, 1 + self.is_wide() as u64)
    }

    const fn of_float(float: &Float) -> Self {
        let linear = Self::linear(float.last());
        match float.precision {
            Precision::Exact | Precision::Ranged(_) => linear,
            Precision::Unbounded { .. } => Self { varint: Some(linear.max / 2), ..linear },
            Precision::Angle { .. } => Self { motion: Motion::Wrapping, ..linear },
        }
    }
}

impl<'a> Leaf<'a> {
    /// How many codes it has.
    #[inline]
    #[doc(hidden)]
    pub const fn width(&self) -> usize {
        match self {
            Self::Bool { .. } | Self::Int(_) | Self::Flags(_) | Self::Float(_) | Self::Client | Self::Tick => 1,
            Self::Vector(vector) => vector.len,
            Self::Direction(Direction { len: 2, .. }) => 1,
            Self::Direction(Direction { len: 3, .. }) | Self::Ref { .. } => 2,
            Self::Direction(_) | Self::Rotation(_) => 4,
        }
    }

    /// The range of each of its codes.
    #[doc(hidden)]
    pub fn code_ranges(&self) -> impl Iterator<Item = CodeRange> {
        (0..self.width()).map(|index| self.code_range(index))
    }

    const fn code_range(&self, index: usize) -> CodeRange {
        match self {
            Self::Bool { .. } => CodeRange::label(1),
            Self::Int(int) => {
                CodeRange { varint: if int.varint { Some(int.zero()) } else { None }, ..CodeRange::linear(int.last()) }
            }
            Self::Flags(flags) => CodeRange::label(flags.last()),
            Self::Float(float) => CodeRange::of_float(float),
            Self::Vector(vector) => CodeRange::of_float(&vector.axes[index]),
            Self::Direction(Direction { len: 2, bits, .. }) => {
                CodeRange { motion: Motion::Wrapping, ..CodeRange::linear((1 << *bits) - 1) }
            }
            Self::Direction(_) if index == 3 => CodeRange::label(1),
            Self::Direction(direction) => CodeRange::linear(2 * direction.half() as u64),
            Self::Rotation(_) if index == 0 => CodeRange::label(3),
            Self::Rotation(rotation) => CodeRange::linear(2 * rotation.half() as u64),
            Self::Ref { .. } | Self::Client => CodeRange { varint: Some(0), ..CodeRange::label(u32::MAX as u64) },
            Self::Tick => CodeRange { varint: Some(0), ..CodeRange::linear(u64::MAX) },
        }
    }

    /// The quantizer of each float, if it is a float or a vector.
    #[doc(hidden)]
    pub const fn axes(&self) -> &[Float] {
        match self {
            Self::Float(float) => std::slice::from_ref(float),
            Self::Vector(vector) => vector.axes(),
            _ => &[],
        }
    }

    /// The codes of the wire default. Those past [`Leaf::width`] have no meaning.
    #[doc(hidden)]
    pub fn default_codes(&self) -> [u64; 4] {
        match self {
            Self::Bool { default } => [u64::from(*default); 4],
            Self::Int(int) => [int.quantize(int.default).code; 4],
            Self::Flags(flags) => [flags.default; 4],
            Self::Float(float) => [float.default; 4],
            Self::Vector(vector) => vector.axes.map(|axis| axis.default),
            Self::Direction(direction) => direction.quantize(direction.default).code.map(u64::from),
            Self::Rotation(rotation) => rotation.quantize(rotation.default).code.map(u64::from),
            Self::Ref { .. } | Self::Client | Self::Tick => [0; 4],
        }
    }

    /// The largest error of a value in range: of each component for a float or a vector, and as a distance for a
    /// direction or a rotation, and in seconds for a duration. It is 0 for what is kept exactly.
    pub fn max_error(&self) -> f64 {
        match self {
            Self::Int(int) if int.kind == IntKind::Nanoseconds => (int.step / 2) as f64 / 1e9,
            Self::Int(int) => (int.step / 2) as f64,
            Self::Float(float) => float.step() / 2.0,
            Self::Vector(vector) => vector.axes().iter().map(|axis| axis.step() / 2.0).fold(0.0, f64::max),
            Self::Direction(direction) => direction.max_error(),
            Self::Rotation(rotation) => rotation.max_error(),
            Self::Bool { .. } | Self::Flags(_) | Self::Ref { .. } | Self::Client | Self::Tick => 0.0,
        }
    }

    pub(crate) const fn size(&self) -> Size {
        let (mut size, mut index) = (Size::ZERO, 0);
        while index < self.width() {
            size = size.and(self.code_range(index).size());
            index += 1;
        }
        size
    }

    /// Checks attributes that are given for a whole array of one to four floats.
    #[doc(hidden)]
    pub const fn floats(ty: FloatType, len: usize, settings: &Settings<'a>) -> Result<Self, Violation> {
        let default = if settings.default.is_some() { settings.default } else { settings.vector_default };
        let settings = &Settings { default, ..*settings };
        if settings.unit {
            return Ok(Self::Direction(tri!(Direction::new(ty, len, settings))));
        }
        if !settings.quat {
            return Ok(Self::Vector(tri!(Vector::new(ty, len, settings))));
        }
        tri!(settings.only(&["quat", "bits", "default"], "a quaternion takes only `bits` and `default`"));
        if len != 4 {
            return Err(Violation::at("quat", "a quaternion is four floats: x, y, z and w"));
        }
        if settings.bits.is_some() {
            return Ok(Self::Rotation(tri!(Rotation::new(ty, settings))));
        }
        const ZERO: Literal = Literal::Number(Number::Int(0));
        const IDENTITY: Literal = Literal::List(&[ZERO, ZERO, ZERO, Literal::Number(Number::Int(1))]);
        let vector = Vector { is_quaternion: true, ..tri!(Vector::new(ty, len, &Settings::NONE)) };
        Self::Vector(vector).with_default(if let Some(default) = &default { default } else { &IDENTITY })
    }

    /// The same leaf with another wire default.
    #[doc(hidden)]
    pub const fn with_default(self, literal: &Literal) -> Result<Self, Violation> {
        Ok(match self {
            Self::Bool { .. } if let Literal::Bool(default) = *literal => Self::Bool { default },
            Self::Bool { .. } => return Err(Violation::at("default", "the default of a `bool` is `true` or `false`")),
            Self::Int(int) => Self::Int(tri!(int.with_default(literal))),
            Self::Flags(flags) => Self::Flags(tri!(flags.with_default(literal))),
            Self::Float(float) => Self::Float(tri!(float.with_default(literal))),
            Self::Vector(vector) => Self::Vector(tri!(vector.with_default(literal))),
            Self::Direction(unit) => {
                let default = tri!(unit_default(Some(literal), unit.ty, unit.len, unit.default));
                Self::Direction(Direction { default, ..unit })
            }
            Self::Rotation(rotation) => {
                let default = tri!(unit_default(Some(literal), rotation.ty, 4, rotation.default));
                Self::Rotation(Rotation { default, ..rotation })
            }
            Self::Ref { .. } | Self::Client | Self::Tick => {
                return Err(Violation::at("default", "a reference, a client or a tick cannot be given a default"));
            }
        })
    }
}

impl Vector {
    /// The quantizer of each component.
    #[inline]
    pub const fn axes(&self) -> &[Float] {
        self.axes.split_at(self.len).0
    }

    /// Whether it is a `quat` without `bits`. Such a value is sent like any four exact floats, but is interpolated as a
    /// rotation.
    pub const fn is_quaternion(&self) -> bool {
        self.is_quaternion
    }

    /// A vector of these axes, unless there are none or more than four.
    #[cfg(feature = "compat")]
    pub(crate) fn of_axes(axes: &[Float], is_quaternion: bool) -> Option<Self> {
        let mut vector = Self { is_quaternion, ..Self::uniform(*axes.first()?, axes.len()) };
        vector.axes.get_mut(..axes.len())?.copy_from_slice(axes);
        Some(vector)
    }

    pub(crate) const fn uniform(axis: Float, len: usize) -> Self {
        Self { axes: [axis; 4], len, is_quaternion: false }
    }

    const fn new(ty: FloatType, len: usize, settings: &Settings) -> Result<Self, Violation> {
        let message = "a vector takes only `range`, `step`, `bits`, `angle`, `unit`, `clamp`, `infinite` and `default`";
        tri!(settings.only(&["range", "step", "bits", "angle", "clamp", "infinite", "default"], message));
        if settings.range.len() > 1 && settings.range.len() != len {
            return Err(Violation::at("range", "give one range for the whole vector, or one for each axis"));
        }
        let mut vector = Self::uniform(tri!(Self::axis(ty, 0, settings)), len);
        let mut index = 1;
        while index < len {
            vector.axes[index] = tri!(Self::axis(ty, index, settings));
            index += 1;
        }
        if let Some(default) = &settings.default { vector.with_default(default) } else { Ok(vector) }
    }

    const fn axis(ty: FloatType, index: usize, settings: &Settings) -> Result<Float, Violation> {
        let range =
            if settings.range.len() > 1 { std::slice::from_ref(&settings.range[index]) } else { settings.range };
        Float::new(ty, &Settings { range, default: None, ..*settings })
    }

    /// One number is the default of every axis.
    const fn with_default(mut self, literal: &Literal) -> Result<Self, Violation> {
        if self.is_quaternion {
            tri!(unit_default(Some(literal), self.axes[0].ty, self.len, Rotation::IDENTITY));
        }
        if matches!(literal, Literal::List(components) if components.len() != self.len) {
            return Err(Violation::at("default", "the default needs a number for each component"));
        }
        let mut index = 0;
        while index < self.axes.len() {
            self.axes[index] = match literal {
                // The unused axes repeat the first, so that equal vectors compare equal however they were spelled.
                _ if index >= self.len => self.axes[0],
                Literal::List(components) => tri!(self.axes[index].with_default(&components[index])),
                _ => tri!(self.axes[index].with_default(literal)),
            };
            index += 1;
        }
        Ok(self)
    }
}
