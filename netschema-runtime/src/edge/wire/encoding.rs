//! Turns messages into bytes with postcard. Only objects and inputs, which are most of the traffic, are packed as bits.
//!
//! Decoding is bounded by its input: no type here is recursive, every element of a list takes at least a byte, and
//! postcard reserves no room for a list that claims more elements than there are bytes left.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::bits::{BitReader, BitWriter, Malformed};

pub(in crate::edge) const BAD_VALUE: Malformed = Malformed("a record with an impossible value");

/// Bytes that a message carries without looking at them. They are shared, because a frame goes to many edges.
pub(in crate::edge) type Bytes = Arc<[u8]>;

pub(in crate::edge) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard fails only for a list of unknown length")
}

pub(in crate::edge) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    decode_prefix(bytes).map(|(value, _)| value)
}

/// Also returns the bytes that follow the value.
pub(in crate::edge) fn decode_prefix<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), Malformed> {
    postcard::take_from_bytes(bytes).map_err(|_| BAD_VALUE)
}

/// For `#[serde(with)]`. It copies [`Bytes`] in one piece, where serde would visit each byte.
pub(super) mod bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<super::Bytes, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Into::into)
    }
}

const GOLOMB_ORDER: u32 = 4;

/// Writes a number among bits. Small numbers take few.
pub(in crate::edge) fn put_number(out: &mut BitWriter, number: impl Into<u64>) {
    out.put_golomb(number.into(), GOLOMB_ORDER);
}

pub(in crate::edge) fn get_number<T: TryFrom<u64>>(input: &mut BitReader<'_>) -> Result<T, Malformed> {
    input.get_golomb(GOLOMB_ORDER)?.try_into().map_err(|_| BAD_VALUE)
}

/// The bits, padded with zeros to whole bytes.
pub(in crate::edge) fn to_bytes(bits: &BitWriter) -> Bytes {
    let mut bytes = Vec::new();
    bits.write_to(&mut bytes);
    bytes.into()
}
