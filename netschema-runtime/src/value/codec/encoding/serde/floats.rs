//! Scans MessagePack without knowing its type, to limit its depth and to find the floats that are not finite.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::value::codec::{ValueError, ValueErrorKind};

/// Keeps hostile nesting from overflowing the stack.
pub(super) const MAX_DEPTH: usize = 64;

/// The unusual floats of one value.
#[derive(Debug, Default)]
pub(crate) struct SpecialFloats {
    has_nan: bool,
    pub(super) infinities: usize,
    /// Whether one is finite, but too large for an `f32`.
    pub(super) overflows_f32: bool,
}

impl SpecialFloats {
    /// Scans `bytes`. It is `None` unless they start with MessagePack that nests at most [`MAX_DEPTH`] deep. A typed
    /// read could not enforce the depth, because rmp-serde does not count enums.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let (mut floats, mut deserializer) = (Self::default(), rmp_serde::Deserializer::from_read_ref(bytes));
        // rmp-serde refuses the level that reaches its limit, so the limit is one more.
        deserializer.set_max_depth(MAX_DEPTH + 1);
        DeserializeSeed::deserialize(&mut floats, &mut deserializer).ok()?;
        Some(floats)
    }

    pub(crate) fn check(&self, may_be_infinite: bool) -> Result<(), ValueError> {
        if self.has_nan {
            Err(ValueErrorKind::NotANumber.into())
        } else if self.infinities > 0 && !may_be_infinite {
            Err(ValueErrorKind::Infinite.into())
        } else {
            Ok(())
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut SpecialFloats {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! ignore {
    ($($method:ident($($ty:ty)?))*) => {$(
        fn $method<E: Error>(self $(, _: $ty)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut SpecialFloats {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    ignore! { visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_str(&str) visit_bytes(&[u8]) }

    fn visit_f64<E: Error>(self, float: f64) -> Result<(), E> {
        self.has_nan |= float.is_nan();
        self.infinities += usize::from(float.is_infinite());
        self.overflows_f32 |= float.is_finite() && (float as f32).is_infinite();
        Ok(())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, extension: D) -> Result<(), D::Error> {
        extension.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while elements.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}
