//! Flags, numbers, ids and text.

use super::traits::unchecked;
use super::{Component, Encoding, Marker, Plain, layout_of};
use crate::value::codec::{LaneReader, QuantizeBuffer, Token, ValueError};
use crate::value::layout::{Content, FloatType, IntType, Layout, Leaf};
use crate::value::rules::Checked;
use crate::{ClientId, NetId, Tick};

macro_rules! ints {
    ($($int:ident $ty:ident)*) => {$(
        impl<M: Marker, E, K> Encoding<$int> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::int(IntType::$ty, &M::SETTINGS);

            #[inline(always)]
            fn quantize(value: &$int, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let Layout::Leaf(Leaf::Int(int)) = layout_of::<Self, $int>() else { unchecked() };
                buffer.int(int, (*value).into())
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $int {
                let Layout::Leaf(Leaf::Int(int)) = layout_of::<Self, $int>() else { unchecked() };
                lanes.int(int) as $int
            }

            #[inline]
            fn quantize_in_bulk(elements: &[$int], buffer: &mut QuantizeBuffer) -> bool {
                let Layout::Leaf(Leaf::Int(int)) = layout_of::<Self, $int>() else { unchecked() };
                let quantize = |&element: &$int| int.quantize(element.into());
                let is_narrow = int.last() <= u32::MAX.into();
                let fits = is_narrow && elements.iter().all(|element| quantize(element).fault.is_none());
                if fits {
                    buffer.lanes_mut().extend(elements.iter().map(|element| quantize(element).code as u32));
                }
                fits
            }

            #[inline]
            fn dequantize_in_bulk(elements: &mut Vec<$int>, count: usize, lanes: &mut LaneReader<'_>) -> bool {
                let Layout::Leaf(Leaf::Int(int)) = layout_of::<Self, $int>() else { unchecked() };
                let codes = if int.last() <= u32::MAX.into() { lanes.plain_lanes(count) } else { None };
                let Some(codes) = codes else { return false };
                elements.clear();
                elements.extend(codes.iter().map(|&code| int.dequantize(code.into()) as $int));
                true
            }
        }
    )*};
}

ints!(u8 U8 u16 U16 u32 U32 u64 U64 i8 I8 i16 I16 i32 I32 i64 I64);

macro_rules! floats {
    ($($float:ident $ty:ident)*) => {$(
        impl<M: Marker, E, K> Encoding<$float> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::float(FloatType::$ty, &M::SETTINGS);
            const COMPONENT: Option<Component<$float>> =
                Some(Component { ty: FloatType::$ty, get: |&value| value.into(), make: |value| value as $float });

            #[inline(always)]
            fn quantize(value: &$float, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let Layout::Leaf(leaf @ Leaf::Float(float)) = layout_of::<Self, $float>() else { unchecked() };
                buffer.note_unrounded(leaf, [(*value).into(), 0.0, 0.0, 0.0]);
                buffer.float(float, (*value).into())
            }

            #[inline(always)]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $float {
                let Layout::Leaf(Leaf::Float(float)) = layout_of::<Self, $float>() else { unchecked() };
                lanes.float(float) as $float
            }
        }
    )*};
}

floats!(f32 F32 f64 F64);

/// Types that are one code, of which the greatest is `$last`.
macro_rules! codes {
    ($($ty:ty: $layout:expr, $last:expr, $to_code:expr, $from_code:expr;)*) => {$(
        impl<M: Marker, E, K> Encoding<$ty> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &$layout;

            #[inline]
            fn quantize(value: &$ty, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.code($to_code(*value), $last);
                Ok(())
            }

            #[inline]
            fn dequantize(lanes: &mut LaneReader<'_>) -> $ty {
                $from_code(lanes.code($last))
            }
        }
    )*};
}

codes! {
    bool: Layout::bool(&M::SETTINGS), 1, u64::from, |code| code != 0;
    // The low and the high lane are the slot and the generation.
    NetId: Layout::reference(&M::SETTINGS), u64::MAX, NetId::to_bits, NetId::from_bits;
    ClientId: Layout::id(Leaf::Client, &M::SETTINGS), u32::MAX.into(), |id: ClientId| id.0.into(), |code| ClientId(code as u32);
    Tick: Layout::id(Leaf::Tick, &M::SETTINGS), u64::MAX, |tick: Tick| tick.0, Tick;
}

macro_rules! texts {
    ($($text:ident)*) => {$(
        impl<M: Marker, E, K> Encoding<$text> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::text(Content::$text, &M::SETTINGS);

            fn quantize(value: &$text, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let &Layout::Bytes { max, .. } = layout_of::<Self, $text>() else { unchecked() };
                buffer.bytes(value.as_bytes(), max)
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $text {
                lanes.text().into()
            }
        }
    )*};
}

texts!(String Token);
