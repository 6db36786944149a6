//! Arrays, among them vectors, directions and rotations.

use std::array;

use netschema_layout::{Checked, Layout, Leaf, Vector};

use super::collection::quantize_all;
use super::{Each, Encoding, Marker, Plain, layout_of, unchecked};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};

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
                quantize_floats(leaf, [get(0), get(1), get(2), get(3)], buffer)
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
                let floats = dequantize_floats(leaf, lanes);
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

// The axes are written out, so that each one's parameters become constants whether or not a loop would be unrolled.

#[inline(always)]
fn quantize_floats(leaf: &Leaf, floats: [f64; 4], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
    buffer.note_given(leaf, floats);
    match leaf {
        Leaf::Vector(vector) => {
            buffer.axis(vector, 0, floats)?;
            buffer.axis(vector, 1, floats)?;
            buffer.axis(vector, 2, floats)?;
            buffer.axis(vector, 3, floats)
        }
        Leaf::Direction(direction) => buffer.codes(direction.quantize(floats), leaf.width()),
        Leaf::Rotation(rotation) => buffer.codes(rotation.quantize(floats), leaf.width()),
        _ => unchecked(),
    }
}

/// Takes a vector, a direction or a rotation. Unused components are 0.
#[inline(always)]
pub(crate) fn dequantize_floats(leaf: &Leaf, lanes: &mut LaneReader<'_>) -> [f64; 4] {
    let blended = lanes.blended();
    let floats = match leaf {
        Leaf::Vector(vector) => {
            [lanes.axis(vector, 0), lanes.axis(vector, 1), lanes.axis(vector, 2), lanes.axis(vector, 3)]
        }
        Leaf::Direction(direction) => direction.dequantize(lanes.codes(leaf.width())),
        Leaf::Rotation(rotation) => rotation.dequantize(lanes.codes(leaf.width())),
        _ => unchecked(),
    };
    blended.map_or(floats, |blended| blended.floats)
}

impl QuantizeBuffer {
    #[inline(always)]
    fn axis(&mut self, vector: &Vector, axis: usize, floats: [f64; 4]) -> Result<(), ValueError> {
        let Some(float) = vector.axes().get(axis) else { return Ok(()) };
        self.float(float, floats[axis])
    }
}

impl LaneReader<'_> {
    #[inline(always)]
    fn axis(&mut self, vector: &Vector, axis: usize) -> f64 {
        let Some(float) = vector.axes().get(axis) else { return 0.0 };
        float.dequantize(self.code(float.last()))
    }
}
