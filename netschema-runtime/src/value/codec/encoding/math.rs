//! The vectors, points and quaternions of glam and mint, which are sent as arrays are.

use std::marker::PhantomData;

use super::{Encoding, Marker, Plain};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::rules::{Checked, Settings};

/// Stands for the attributes `M`, and `quat`.
pub struct AsQuat<M>(PhantomData<M>);

impl<M: Marker> Marker for AsQuat<M> {
    const SETTINGS: Settings = Settings { quat: true, ..M::SETTINGS };
}

macro_rules! as_array {
    ($ty:ty $(where $parameter:ident)?, $array:ty, $marker:ty, $from_array:expr) => {
        impl<M: Marker, E, K $(, $parameter: Copy)?> Encoding<$ty> for Plain<M, E, K>
        where
            Plain<$marker, E, K>: Encoding<$array>,
        {
            const LAYOUT: &'static Checked = <Plain<$marker, E, K> as Encoding<$array>>::LAYOUT;

            #[inline(always)]
            fn quantize(value: &$ty, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                <Plain<$marker, E, K> as Encoding<$array>>::quantize(&(*value).into(), buffer)
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $ty {
                $from_array(<Plain<$marker, E, K> as Encoding<$array>>::dequantize(lanes))
            }
        }
    };
}

#[cfg(feature = "mint")]
const _: () = {
    as_array!(mint::Vector2<T> where T, [T; 2], M, From::from);
    as_array!(mint::Vector3<T> where T, [T; 3], M, From::from);
    as_array!(mint::Vector4<T> where T, [T; 4], M, From::from);
    as_array!(mint::Point2<T> where T, [T; 2], M, From::from);
    as_array!(mint::Point3<T> where T, [T; 3], M, From::from);
    as_array!(mint::Quaternion<T> where T, [T; 4], AsQuat<M>, From::from);
};

#[cfg(feature = "glam")]
const _: () = {
    macro_rules! vectors {
        ($($component:ty: $two:ident $three:ident $four:ident;)*) => {$(
            as_array!(glam::$two, [$component; 2], M, From::from);
            as_array!(glam::$three, [$component; 3], M, From::from);
            as_array!(glam::$four, [$component; 4], M, From::from);
        )*};
    }
    vectors! {
        f32: Vec2 Vec3 Vec4;
        f64: DVec2 DVec3 DVec4;
        i32: IVec2 IVec3 IVec4;
        u32: UVec2 UVec3 UVec4;
    }
    as_array!(glam::Vec3A, [f32; 3], M, From::from);
    as_array!(glam::Quat, [f32; 4], AsQuat<M>, glam::Quat::from_array);
    as_array!(glam::DQuat, [f64; 4], AsQuat<M>, glam::DQuat::from_array);
};
