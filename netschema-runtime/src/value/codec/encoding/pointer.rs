//! Boxes and shared pointers, which are sent as what they point to.

use std::sync::Arc;

use super::traits::ByClass;
use super::{Encoding, Plain};
use crate::value::codec::class::Boxed;
use crate::value::codec::{LaneReader, LargeArray, QuantizeBuffer, ValueError};
use crate::value::rules::Checked;

impl<P: Encoding<T>, T> Encoding<Box<T>> for ByClass<Boxed, P> {
    const LAYOUT: &'static Checked = P::LAYOUT;

    #[inline]
    fn quantize(value: &Box<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        P::quantize(value, buffer)
    }

    #[inline]
    fn dequantize(lanes: &mut LaneReader<'_>) -> Box<T> {
        P::dequantize_boxed(lanes)
    }

    #[inline]
    fn dequantize_into(value: &mut Box<T>, lanes: &mut LaneReader<'_>) {
        P::dequantize_into(value, lanes);
    }
}

impl<M, E, K, T> Encoding<Arc<T>> for Plain<M, E, K>
where
    Self: Encoding<T>,
{
    const LAYOUT: &'static Checked = <Self as Encoding<T>>::LAYOUT;

    #[inline]
    fn quantize(value: &Arc<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        <Self as Encoding<T>>::quantize(value, buffer)
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> Arc<T> {
        <Self as Encoding<T>>::dequantize_boxed(lanes).into()
    }

    /// A value that is shared is replaced, since its other holders must not see it change.
    fn dequantize_into(value: &mut Arc<T>, lanes: &mut LaneReader<'_>) {
        match Arc::get_mut(value) {
            Some(unshared) => <Self as Encoding<T>>::dequantize_into(unshared, lanes),
            None => *value = <Self as Encoding<Arc<T>>>::dequantize(lanes),
        }
    }
}

impl<M, E, K, T, const N: usize> Encoding<LargeArray<T, N>> for Plain<M, E, K>
where
    Self: Encoding<[T; N]>,
{
    const LAYOUT: &'static Checked = <Self as Encoding<[T; N]>>::LAYOUT;

    fn quantize(value: &LargeArray<T, N>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        <Self as Encoding<[T; N]>>::quantize(value, buffer)
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> LargeArray<T, N> {
        <Self as Encoding<[T; N]>>::dequantize_boxed(lanes).into()
    }

    fn dequantize_into(value: &mut LargeArray<T, N>, lanes: &mut LaneReader<'_>) {
        <Self as Encoding<[T; N]>>::dequantize_into(value, lanes);
    }
}
