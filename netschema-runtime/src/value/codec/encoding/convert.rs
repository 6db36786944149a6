//! Types that are sent as another type, or by the game's own serializer.

use std::marker::PhantomData;

use bitstream_io::{BitReader, BitWrite, BitWriter, LittleEndian};
use smallvec::SmallVec;

use super::checked::{self, unchecked};
use super::{Component, Encoding, Marker};
use crate::value::codec::{Codec, LaneReader, QuantizeBuffer, ValueError, ValueErrorKind};
use crate::value::layout::Layout;
use crate::value::rules::Checked;

/// `via = U`: converts to `U`, whose encoding is `E`.
pub struct Via<U, E>(PhantomData<(U, E)>);

impl<T: Clone + Into<U>, U: Into<T>, E: Encoding<U>> Encoding<T> for Via<U, E> {
    const LAYOUT: &'static Checked = E::LAYOUT;
    const COMPONENT: Option<Component<T>> = match &E::COMPONENT {
        None => None,
        Some(component) => Some(Component {
            ty: component.ty,
            get: |value| E::COMPONENT.map_or_else(|| unchecked(), |inner| (inner.get)(&value.clone().into())),
            make: |float| E::COMPONENT.map_or_else(|| unchecked(), |inner| (inner.make)(float).into()),
        }),
    };

    #[inline(always)]
    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        E::quantize(&value.clone().into(), buffer)
    }

    #[inline(always)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        E::dequantize(lanes).into()
    }
}

/// `with = C`: the bytes that `C` writes.
pub struct With<C, M>(PhantomData<(C, M)>);

impl<T, C: Codec<T>, M: Marker> Encoding<T> for With<C, M> {
    const LAYOUT: &'static Checked = &Layout::custom(C::MAX_BITS, C::VERSION, &M::SETTINGS);

    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let max = checked::max(<Self as Encoding<T>>::LAYOUT);
        let mut bytes = SmallVec::<[u8; 256]>::new();
        let mut writer = BitWriter::endian(&mut bytes, LittleEndian);
        C::write(value, &mut writer)?;
        writer.byte_align()?;
        buffer.bytes(&bytes, max)?;
        // A codec may round, but bytes that it cannot read would arrive as its default.
        let mut rest = bytes.as_slice();
        let is_read = C::read(&mut BitReader::endian(&mut rest, LittleEndian)).is_ok();
        if is_read && rest.is_empty() { Ok(()) } else { Err(ValueErrorKind::Altered.into()) }
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        let read = |bytes: &mut &[u8]| C::read(&mut BitReader::endian(bytes, LittleEndian)).ok();
        lanes.deserialize(read).unwrap_or_else(C::wire_default)
    }
}
