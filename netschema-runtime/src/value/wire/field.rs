//! Plain records, for what an origin and its edges tell each other.

use std::net::SocketAddr;
use std::sync::Arc;

use smallvec::{Array, SmallVec};

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::{ClientId, NetId, Tick, ViewTime};

pub(crate) const BAD_FIELD: Malformed = Malformed("a record with an impossible value");

/// A value that is written on its own, against no baseline. Each takes at least one bit.
pub(crate) trait Field: Sized {
    fn put(&self, out: &mut BitWriter);

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed>;

    fn to_bytes(&self) -> Vec<u8> {
        packed(|out| self.put(out))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        Self::get(&mut BitReader::new(bytes))
    }
}

/// What `write` writes, padded to whole bytes.
pub(crate) fn packed(write: impl FnOnce(&mut BitWriter)) -> Vec<u8> {
    let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
    write(&mut bits);
    bits.write_to(&mut bytes);
    bytes
}

/// Implements [`Field`] for a struct by its fields, or for an enum by the numbers and fields of its variants.
macro_rules! fields {
    (struct $name:ty { $($field:tt),* }) => {
        impl $crate::value::wire::Field for $name {
            fn put(&self, out: &mut $crate::base::bits::BitWriter) {
                $($crate::value::wire::Field::put(&self.$field, out);)*
            }

            fn get(input: &mut $crate::base::bits::BitReader<'_>) -> Result<Self, $crate::base::bits::Malformed> {
                Ok(Self { $($field: $crate::value::wire::Field::get(input)?),* })
            }
        }
    };
    (enum $name:ty { $($tag:literal $variant:ident $({ $($field:ident),* })? $(( $($item:ident),* ))?),* $(,)? }) => {
        impl $crate::value::wire::Field for $name {
            fn put(&self, out: &mut $crate::base::bits::BitWriter) {
                match self {$(
                    Self::$variant $({ $($field),* })? $(( $($item),* ))? => {
                        out.put_golomb($tag, 2);
                        $($($crate::value::wire::Field::put($field, out);)*)?
                        $($($crate::value::wire::Field::put($item, out);)*)?
                    }
                )*}
            }

            fn get(input: &mut $crate::base::bits::BitReader<'_>) -> Result<Self, $crate::base::bits::Malformed> {
                match input.get_golomb(2)? {
                    $($tag => {
                        $($(let $field = $crate::value::wire::Field::get(input)?;)*)?
                        $($(let $item = $crate::value::wire::Field::get(input)?;)*)?
                        Ok(Self::$variant $({ $($field),* })? $(( $($item),* ))?)
                    })*
                    _ => Err($crate::value::wire::BAD_FIELD),
                }
            }
        }
    };
}
pub(crate) use fields;

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Field for $int {
            fn put(&self, out: &mut BitWriter) {
                out.put_golomb(*self as u64, 4);
            }

            fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
                input.get_golomb(4)?.try_into().map_err(|_| BAD_FIELD)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize);

fields!(struct Tick { 0 });
fields!(struct Slot { 0 });
fields!(struct ClientId { 0 });
fields!(struct NetId { slot, generation });
fields!(struct ViewTime { tick, part });

impl Field for bool {
    fn put(&self, out: &mut BitWriter) {
        out.put_bool(*self);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        input.get_bool()
    }
}

impl Field for f32 {
    fn put(&self, out: &mut BitWriter) {
        out.put(self.to_bits().into(), 32);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        input.get(32).map(|bits| Self::from_bits(bits as u32))
    }
}

impl Field for [f32; 3] {
    fn put(&self, out: &mut BitWriter) {
        self.iter().for_each(|axis| axis.put(out));
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok([f32::get(input)?, f32::get(input)?, f32::get(input)?])
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn put(&self, out: &mut BitWriter) {
        self.0.put(out);
        self.1.put(out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok((A::get(input)?, B::get(input)?))
    }
}

impl<T: Field> Field for Option<T> {
    fn put(&self, out: &mut BitWriter) {
        out.put_bool(self.is_some());
        self.iter().for_each(|value| value.put(out));
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        input.get_bool()?.then(|| T::get(input)).transpose()
    }
}

impl<T: Field> Field for Vec<T> {
    fn put(&self, out: &mut BitWriter) {
        put_all(self, out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        (0..usize::get(input)?).map(|_| T::get(input)).collect()
    }
}

impl<A: Array<Item: Field>> Field for SmallVec<A> {
    fn put(&self, out: &mut BitWriter) {
        put_all(self, out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Vec::get(input).map(Self::from_vec)
    }
}

fn put_all(values: &[impl Field], out: &mut BitWriter) {
    values.len().put(out);
    values.iter().for_each(|value| value.put(out));
}

/// Bytes that a record carries without looking at them.
pub(crate) type Bytes = Arc<[u8]>;

impl Field for Bytes {
    fn put(&self, out: &mut BitWriter) {
        self.len().put(out);
        out.put_bytes(self);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        let (len, mut bytes) = (usize::get(input)?, Vec::new());
        input.get_bytes(len, &mut bytes).map(|()| bytes.into())
    }
}

impl Field for String {
    fn put(&self, out: &mut BitWriter) {
        Bytes::from(self.as_bytes()).put(out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Self::from_utf8(Bytes::get(input)?.to_vec()).map_err(|_| BAD_FIELD)
    }
}

impl Field for SocketAddr {
    fn put(&self, out: &mut BitWriter) {
        self.to_string().put(out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        String::get(input)?.parse().map_err(|_| BAD_FIELD)
    }
}
