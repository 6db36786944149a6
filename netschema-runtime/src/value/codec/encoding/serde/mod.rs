//! Any serde type, as MessagePack.
//!
//! MessagePack cannot hold all that serde can say: `Some(None)` is written as `None` is. Each value is therefore read
//! back when it is set, and refused if it has changed.

mod floats;
mod record;
mod tree;

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::floats::MAX_DEPTH;
pub(crate) use self::floats::SpecialFloats;
use self::record::record;
use super::checked::unchecked;
use super::{Encoding, Marker};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError, ValueErrorKind};
use crate::value::layout::{Content, Layout};
use crate::value::rules::Checked;

/// The encoding of a field with `serde`. Its wire default is no bytes at all. Those read as `T::default()`, and so do
/// any bytes in a state that are not a `T`.
pub struct Serde<M>(PhantomData<M>);

impl<T: Serialize + DeserializeOwned + Default, M: Marker> Encoding<T> for Serde<M> {
    const LAYOUT: &'static Checked = &Layout::serde(&M::SETTINGS);

    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let &Ok(Layout::Bytes { content: Content::MessagePack { infinite }, max, .. }) = <Self as Encoding<T>>::LAYOUT
        else {
            unchecked()
        };
        let mut tree = record(value)?;
        let mut bytes = tree.to_bytes()?;
        if bytes.len() > max as usize {
            return Err(ValueErrorKind::TooLong { len: bytes.len(), max }.into());
        }
        let too_deep = || ValueErrorKind::Write(format!("it nests more than {MAX_DEPTH} levels deep"));
        SpecialFloats::of(&bytes).ok_or_else(too_deep)?.check(infinite || !buffer.is_client_written())?;
        let mut copy = record(&rmp_serde::from_slice::<T>(&bytes).map_err(|_| ValueErrorKind::Altered)?)?;
        if tree != copy {
            // The difference may only be the order of a collection that keeps none.
            tree.sort_where_order_differs(&mut copy);
            if tree != copy {
                return Err(ValueErrorKind::Altered.into());
            }
            bytes = tree.to_bytes()?;
        }
        buffer.bytes(&bytes, max)
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        lanes.deserialize(read).unwrap_or_default()
    }
}

fn read<T: Serialize + DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let sent = SpecialFloats::of(bytes)?;
    let value = rmp_serde::from_read(bytes).ok()?;
    // serde reads a huge `f64` into an `f32` as an infinity, which would get past the check of a client's bytes.
    if sent.overflows_f32 && SpecialFloats::of(&rmp_serde::to_vec_named(&value).ok()?)?.infinities > sent.infinities {
        return None;
    }
    Some(value)
}
