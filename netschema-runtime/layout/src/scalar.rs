//! Rust's number types.

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the Rust type of that name")]
pub enum IntType {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
}

impl IntType {
    /// Every integer type.
    pub const ALL: [Self; 8] = [Self::U8, Self::U16, Self::U32, Self::U64, Self::I8, Self::I16, Self::I32, Self::I64];

    /// Its name, in Rust and in a schema.
    pub const fn name(self) -> &'static str {
        ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"][self as usize]
    }

    /// Its width.
    pub const fn bits(self) -> u32 {
        8 << (self as u32 % 4)
    }

    /// Its least and greatest value.
    pub const fn bounds(self) -> (i128, i128) {
        self.bounds_of(self.bits())
    }

    /// The least and greatest value of a narrower integer with the same signedness.
    pub(crate) const fn bounds_of(self, bits: u32) -> (i128, i128) {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => (0, (1 << bits) - 1),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        }
    }
}

/// A floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatType {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl FloatType {
    /// Its name, in Rust and in a schema.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The nearest value that the type holds.
    #[inline]
    pub const fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => value as f32 as f64,
            Self::F64 => value,
        }
    }

    /// The gap between 1 and the next value.
    pub const fn epsilon(self) -> f64 {
        match self {
            Self::F32 => f32::EPSILON as f64,
            Self::F64 => f64::EPSILON,
        }
    }

    /// How many of the type's values lie in `0.0..magnitude`.
    #[inline]
    pub(crate) const fn ordinal(self, magnitude: f64) -> u64 {
        match self {
            Self::F32 => (magnitude as f32).to_bits() as u64,
            Self::F64 => magnitude.to_bits(),
        }
    }

    /// The inverse of [`FloatType::ordinal`].
    #[inline]
    pub(crate) const fn nth(self, ordinal: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(ordinal as u32) as f64,
            Self::F64 => f64::from_bits(ordinal),
        }
    }
}
