//! mint's vectors, points and quaternions, which are sent as arrays are.

use std::marker::PhantomData;

use mint::{Point2, Point3, Quaternion, Vector2, Vector3, Vector4};

use super::{Encoding, Marker, Plain};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::rules::{Checked, Settings};

/// Stands for the attributes `M`, and `quat`.
pub struct AsQuat<M>(PhantomData<M>);

impl<M: Marker> Marker for AsQuat<M> {
    const SETTINGS: Settings = Settings { quat: true, ..M::SETTINGS };
}

macro_rules! as_arrays {
    ($($ty:ident $len:literal $marker:ty;)*) => {$(
        impl<M: Marker, E, K, T: Copy> Encoding<$ty<T>> for Plain<M, E, K>
        where
            Plain<$marker, E, K>: Encoding<[T; $len]>,
        {
            const LAYOUT: &'static Checked = <Plain<$marker, E, K> as Encoding<[T; $len]>>::LAYOUT;

            #[inline(always)]
            fn quantize(value: &$ty<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                <Plain<$marker, E, K> as Encoding<[T; $len]>>::quantize(&(*value).into(), buffer)
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $ty<T> {
                <Plain<$marker, E, K> as Encoding<[T; $len]>>::dequantize(lanes).into()
            }
        }
    )*};
}

as_arrays! {
    Vector2 2 M;
    Vector3 3 M;
    Vector4 4 M;
    Point2 2 M;
    Point3 3 M;
    Quaternion 4 AsQuat<M>;
}
