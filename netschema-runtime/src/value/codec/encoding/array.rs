//! Arrays, among them vectors, directions and rotations.

use std::array;

use super::collection::quantize_all;
use super::{Each, Encoding, Marker, Plain, layout_of};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::layout::Layout;
use crate::value::rules::Checked;

impl<M: Marker, E: Each, K, T, const N: usize> Encoding<[T; N]> for Plain<M, E, K>
where
    E::Wrapped<Self>: Encoding<T>,
{
    const LAYOUT: &'static Checked = &{
        let float = if let Some(component) = &E::Wrapped::<Self>::COMPONENT { Some(component.ty) } else { None };
        Layout::array(E::Wrapped::<Self>::LAYOUT, N as u64, float, &M::SETTINGS)
    };

    #[inline(always)]
    fn quantize(value: &[T; N], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let elements = |buffer: &mut QuantizeBuffer| quantize_all::<E::Wrapped<Self>, T>(value, buffer);
        match (layout_of::<Self, [T; N]>(), E::Wrapped::<Self>::COMPONENT) {
            (Layout::Leaf(leaf), Some(component)) => {
                let get = |axis: usize| value.get(axis).map_or(0.0, component.get);
                buffer.floats(leaf, [get(0), get(1), get(2), get(3)])
            }
            (Layout::Array { is_inline: false, .. }, _) => buffer.collection(N, N as u32, elements),
            _ => elements(buffer),
        }
    }

    #[inline(always)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> [T; N] {
        let elements = |lanes: &mut LaneReader<'_>| array::from_fn(|_| E::Wrapped::<Self>::dequantize(lanes));
        match (layout_of::<Self, [T; N]>(), E::Wrapped::<Self>::COMPONENT) {
            (Layout::Leaf(leaf), Some(component)) => {
                let floats = lanes.floats(leaf);
                array::from_fn(|axis| (component.make)(floats[axis]))
            }
            (Layout::Array { is_inline: false, .. }, _) => lanes.collection(|lanes, _| elements(lanes)),
            _ => elements(lanes),
        }
    }

    #[inline]
    fn dequantize_into(value: &mut [T; N], lanes: &mut LaneReader<'_>) {
        let mut elements = |lanes: &mut LaneReader<'_>| {
            value.iter_mut().for_each(|element| E::Wrapped::<Self>::dequantize_into(element, lanes));
        };
        match layout_of::<Self, [T; N]>() {
            Layout::Array { is_inline: true, .. } => elements(lanes),
            Layout::Array { is_inline: false, .. } => lanes.collection(|lanes, _| elements(lanes)),
            _ => *value = <Self as Encoding<[T; N]>>::dequantize(lanes),
        }
    }
}
