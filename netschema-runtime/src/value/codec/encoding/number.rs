//! Integers, floats and durations.

use std::num::NonZero;
use std::time::Duration;

use super::traits::quantize_each;
use super::{Component, Encoding, Marker, Plain, checked};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::layout::{FloatType, Int, IntType, Layout, Leaf};
use crate::value::rules::Checked;

/// Whether each value of an integer is its distance from the least, in one lane. A list of those is copied in one loop.
const fn is_one_plain_lane(checked: &Checked) -> bool {
    matches!(checked, Ok(Layout::Leaf(Leaf::Int(int))) if int.is_dense() && int.last() <= u32::MAX as u64)
}

/// Appends integers of [one plain lane](is_one_plain_lane), unless one is outside its range.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quantize_plain<T: Copy + Into<i128>>(elements: &[T], int: &Int, buffer: &mut QuantizeBuffer) -> bool {
    let mut fits = true;
    for &element in elements {
        fits &= int.quantize(element.into()).fault.is_none();
    }
    if fits {
        for (lane, &element) in buffer.grow(elements.len()).iter_mut().zip(elements) {
            *lane = int.quantize(element.into()).code as u32;
        }
    }
    fits
}

macro_rules! ints {
    ($($int:ident $ty:ident)*) => {$(
        impl<M: Marker, E, K> Encoding<$int> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::int(IntType::$ty, &M::SETTINGS);

            #[inline(always)]
            fn quantize(value: &$int, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.int(checked::int(<Self as Encoding<$int>>::LAYOUT), *value as i128)
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $int {
                lanes.int(checked::int(<Self as Encoding<$int>>::LAYOUT)) as $int
            }

            #[inline]
            fn quantize_all(elements: &[$int], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let int = checked::int(<Self as Encoding<$int>>::LAYOUT);
                if const { is_one_plain_lane(<Self as Encoding<$int>>::LAYOUT) } && quantize_plain(elements, int, buffer) {
                    return Ok(());
                }
                quantize_each::<Self, $int>(elements.iter(), buffer)
            }

            #[inline]
            fn dequantize_all(elements: &mut Vec<$int>, count: usize, lanes: &mut LaneReader<'_>) {
                let int = checked::int(<Self as Encoding<$int>>::LAYOUT);
                elements.resize(count, 0);
                if const { is_one_plain_lane(<Self as Encoding<$int>>::LAYOUT) }
                    && let Some(codes) = lanes.plain_lanes(count)
                {
                    for (element, &code) in elements.iter_mut().zip(codes) {
                        *element = int.dequantize(code.into()) as $int;
                    }
                } else {
                    for element in elements {
                        *element = lanes.int(int) as $int;
                    }
                }
            }
        }
    )*};
}

ints!(u8 U8 u16 U16 u32 U32 u64 U64 i8 I8 i16 I16 i32 I32 i64 I64);

/// Types that are one integer on the wire. `$from_int` gives `None` for an integer that the type cannot hold, which is
/// then read as `$instead`.
macro_rules! converted {
    ($($ty:ty: $layout:expr, $to_int:expr, $from_int:expr, $instead:expr;)*) => {$(
        impl<M: Marker, E, K> Encoding<$ty> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &$layout;

            #[inline]
            fn quantize(value: &$ty, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.int(checked::int(<Self as Encoding<$ty>>::LAYOUT), $to_int(*value) as i128)
            }

            #[inline]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $ty {
                let int = lanes.int(checked::int(<Self as Encoding<$ty>>::LAYOUT));
                int.try_into().ok().and_then($from_int).unwrap_or_else(|| lanes.refuse($instead(int)))
            }
        }
    )*};
}

/// `usize` and `isize` have 64 bits on the wire, so that builds for any platform can play together.
macro_rules! sizes {
    ($($int:ident $ty:ident)*) => {converted! {$(
        $int: Layout::int(IntType::$ty, &M::SETTINGS), std::convert::identity, Some,
            |int| if int < 0 { $int::MIN } else { $int::MAX };
    )*}};
}

macro_rules! non_zeros {
    ($($int:ident $ty:ident)*) => {converted! {$(
        NonZero<$int>: Layout::non_zero(IntType::$ty, &M::SETTINGS), NonZero::get, NonZero::<$int>::new,
            |int| if int < 0 { NonZero::<$int>::MIN } else { NonZero::<$int>::MAX };
    )*}};
}

sizes!(usize U64 isize I64);
non_zeros!(u8 U8 u16 U16 u32 U32 u64 U64 usize U64 i8 I8 i16 I16 i32 I32 i64 I64 isize I64);
converted! {
    char: Layout::char(&M::SETTINGS), u32::from, char::from_u32, |_| char::REPLACEMENT_CHARACTER;
}

macro_rules! halves {
    ($($int:ident)*) => {$(
        impl<M: Marker, E, K> Encoding<$int> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::halves(&M::SETTINGS);

            #[inline]
            fn quantize(value: &$int, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.code(*value as u64, u64::MAX);
                buffer.code((*value >> 64) as u64, u64::MAX);
                Ok(())
            }

            #[inline]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $int {
                $int::from(lanes.code(u64::MAX)) | $int::from(lanes.code(u64::MAX)) << 64
            }
        }

        /// It is sent less one, wrapping around, so that its default is 1. Only the two halves of all ones are no value.
        impl<M: Marker, E, K> Encoding<NonZero<$int>> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = <Self as Encoding<$int>>::LAYOUT;

            fn quantize(value: &NonZero<$int>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                <Self as Encoding<$int>>::quantize(&value.get().wrapping_sub(1), buffer)
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> NonZero<$int> {
                let int = <Self as Encoding<$int>>::dequantize(lanes).wrapping_add(1);
                NonZero::new(int).unwrap_or_else(|| lanes.refuse(NonZero::<$int>::MAX))
            }
        }
    )*};
}

halves!(u128 i128);

macro_rules! floats {
    ($($float:ident $ty:ident $component:ident)*) => {$(
        const $component: Component<$float> =
            Component { ty: FloatType::$ty, get: |&value| value.into(), make: |value| value as $float };

        impl<M: Marker, E, K> Encoding<$float> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::float(FloatType::$ty, &M::SETTINGS);
            const COMPONENT: Option<Component<$float>> = Some($component);

            #[inline(always)]
            fn quantize(value: &$float, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.floats(checked::leaf(<Self as Encoding<$float>>::LAYOUT), [(*value).into(), 0.0, 0.0, 0.0])
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $float {
                lanes.float(checked::float(<Self as Encoding<$float>>::LAYOUT)) as $float
            }
        }
    )*};
}

floats!(f32 F32 SINGLE f64 F64 DOUBLE);

impl<M: Marker, E, K> Encoding<Duration> for Plain<M, E, K> {
    const LAYOUT: &'static Checked = &Layout::duration(&M::SETTINGS);

    #[inline]
    fn quantize(value: &Duration, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        buffer.duration(checked::leaf(<Self as Encoding<Duration>>::LAYOUT), *value)
    }

    #[inline]
    fn dequantize(lanes: &mut LaneReader<'_>) -> Duration {
        lanes.duration(checked::leaf(<Self as Encoding<Duration>>::LAYOUT))
    }
}
