//! Any serde type, as MessagePack.
//!
//! MessagePack cannot hold all that serde can say: `Some(None)` is written as `None` is. Each value is therefore read
//! back when it is set, and refused if it has changed.

mod floats;
mod record;
mod tree;

use std::marker::PhantomData;

use netschema_layout::{Checked, Content, Layout};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::floats::Floats;
use self::floats::MAX_DEPTH;
use self::tree::Node;
use super::convert::deserialize;
use super::{Encoding, Marker, layout_of, unchecked};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError, ValueErrorKind};

/// `serde`. Its wire default is no bytes, which read as `T::default()`, as do a state's bytes that are not a `T`.
pub struct Serde<M>(PhantomData<M>);

impl<T: Serialize + DeserializeOwned + Default, M: Marker> Encoding<T> for Serde<M> {
    const LAYOUT: &'static Checked = &Layout::serde(&M::SETTINGS);

    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let &Layout::Bytes { content: Content::MessagePack { infinite }, max, .. } = layout_of::<Self, T>() else {
            unchecked()
        };
        let mut tree = Node::of(value)?;
        let mut bytes = tree.to_bytes()?;
        if bytes.len() > max as usize {
            return Err(ValueErrorKind::TooLong { len: bytes.len(), max }.into());
        }
        let too_deep = || ValueErrorKind::Write(format!("it nests more than {MAX_DEPTH} levels deep"));
        Floats::of(&bytes).ok_or_else(too_deep)?.check(infinite || !buffer.is_client_written)?;
        let mut copy = Node::of(&rmp_serde::from_slice::<T>(&bytes).map_err(|_| ValueErrorKind::Altered)?)?;
        if tree != copy {
            tree.sort_where_order_differs(&mut copy);
            if tree != copy {
                return Err(ValueErrorKind::Altered.into());
            }
            bytes = tree.to_bytes()?;
        }
        buffer.bytes(&bytes, max)
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        deserialize(lanes, read).unwrap_or_default()
    }
}

fn read<T: Serialize + DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let sent = Floats::of(bytes)?;
    let value = rmp_serde::from_read(bytes).ok()?;
    // serde reads a huge `f64` into an `f32` as an infinity, which would get past the check of a client's bytes.
    if sent.overflows_f32 && Floats::of(&rmp_serde::to_vec_named(&value).ok()?)?.infinities > sent.infinities {
        return None;
    }
    Some(value)
}
