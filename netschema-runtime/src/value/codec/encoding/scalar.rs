//! Booleans, ids and text.

use std::sync::Arc;

use super::{Encoding, Marker, Plain, checked};
use crate::value::codec::{LaneReader, QuantizeBuffer, Token, ValueError};
use crate::value::layout::{Content, Layout, Leaf};
use crate::value::rules::Checked;
use crate::{ClientId, NetId, Tick};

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
    ($($text:ty: $content:ident;)*) => {$(
        impl<M: Marker, E, K> Encoding<$text> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::text(Content::$content, &M::SETTINGS);

            fn quantize(value: &$text, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                buffer.bytes(value.as_bytes(), checked::max(<Self as Encoding<$text>>::LAYOUT))
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $text {
                lanes.text().into()
            }
        }
    )*};
}

texts! {
    String: String;
    Box<str>: String;
    Arc<str>: String;
    Token: Token;
}
