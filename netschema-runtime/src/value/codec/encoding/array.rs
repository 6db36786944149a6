//! Arrays, among them vectors, directions and rotations.

use std::array;

use super::checked::{self, unchecked};
use super::traits::quantize_each;
use super::{Component, Each, Encoding, Marker, Plain};
use crate::value::codec::{LaneReader, LargeArray, QuantizeBuffer, ValueError};
use crate::value::layout::Layout;
use crate::value::rules::Checked;

/// Whether an array is quantized as one vector.
const fn is_vector<T>(checked: &Checked, component: &Option<Component<T>>) -> bool {
    matches!(checked, Ok(Layout::Leaf(_))) && component.is_some()
}

/// Whether an array is stored like a list.
const fn is_sequence(checked: &Checked) -> bool {
    matches!(checked, Ok(Layout::Array { is_inline: false, .. }))
}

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
        if const { is_vector(<Self as Encoding<[T; N]>>::LAYOUT, &E::Wrapped::<Self>::COMPONENT) } {
            quantize_vector(value, E::Wrapped::<Self>::COMPONENT, <Self as Encoding<[T; N]>>::LAYOUT, buffer)
        } else if const { is_sequence(<Self as Encoding<[T; N]>>::LAYOUT) } {
            let sequence = buffer.open_collection(N, N as u32)?;
            E::Wrapped::<Self>::quantize_all(value, buffer)?;
            buffer.close(sequence);
            Ok(())
        } else {
            quantize_each::<E::Wrapped<Self>, T>(value.iter(), buffer)
        }
    }

    #[inline(always)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> [T; N] {
        if const { is_vector(<Self as Encoding<[T; N]>>::LAYOUT, &E::Wrapped::<Self>::COMPONENT) } {
            dequantize_vector(E::Wrapped::<Self>::COMPONENT, <Self as Encoding<[T; N]>>::LAYOUT, lanes)
        } else if const { is_sequence(<Self as Encoding<[T; N]>>::LAYOUT) } {
            let (mut elements, _) = lanes.open_collection();
            let value = dequantize_elements::<E::Wrapped<Self>, T, N>(&mut elements);
            lanes.close(elements);
            value
        } else {
            dequantize_elements::<E::Wrapped<Self>, T, N>(lanes)
        }
    }

    #[inline]
    fn dequantize_into(value: &mut [T; N], lanes: &mut LaneReader<'_>) {
        if const { is_vector(<Self as Encoding<[T; N]>>::LAYOUT, &E::Wrapped::<Self>::COMPONENT) } {
            replace::<Self, [T; N]>(value, lanes);
        } else if const { is_sequence(<Self as Encoding<[T; N]>>::LAYOUT) } {
            let (mut elements, _) = lanes.open_collection();
            update_elements::<E::Wrapped<Self>, T>(value, &mut elements);
            lanes.close(elements);
        } else {
            update_elements::<E::Wrapped<Self>, T>(value, lanes);
        }
    }

    fn dequantize_boxed(lanes: &mut LaneReader<'_>) -> Box<[T; N]> {
        let elements = |lanes: &mut LaneReader<'_>| LargeArray::from_fn(|_| E::Wrapped::<Self>::dequantize(lanes));
        if const { is_vector(<Self as Encoding<[T; N]>>::LAYOUT, &E::Wrapped::<Self>::COMPONENT) } {
            boxed::<Self, [T; N]>(lanes)
        } else if const { is_sequence(<Self as Encoding<[T; N]>>::LAYOUT) } {
            lanes.collection(|lanes, _| elements(lanes)).into_box()
        } else {
            elements(lanes).into_box()
        }
    }
}

/// The value passes through this function's stack frame. A caller that also serves large arrays must not hold one, since
/// a debug build reserves the space even in a branch that it leaves out.
#[inline]
fn replace<E: Encoding<T>, T>(value: &mut T, lanes: &mut LaneReader<'_>) {
    *value = E::dequantize(lanes);
}

/// A function of its own for the same reason as [`replace`].
fn boxed<E: Encoding<T>, T>(lanes: &mut LaneReader<'_>) -> Box<T> {
    Box::new(E::dequantize(lanes))
}

#[inline]
fn dequantize_elements<E: Encoding<T>, T, const N: usize>(lanes: &mut LaneReader<'_>) -> [T; N] {
    array::from_fn(|_| E::dequantize(lanes))
}

#[inline]
fn update_elements<E: Encoding<T>, T>(elements: &mut [T], lanes: &mut LaneReader<'_>) {
    for element in elements {
        E::dequantize_into(element, lanes);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn quantize_vector<T, const N: usize>(
    value: &[T; N],
    component: Option<Component<T>>,
    checked: &Checked,
    buffer: &mut QuantizeBuffer,
) -> Result<(), ValueError> {
    let Some(component) = component else { unchecked() };
    let mut floats = [0.0; 4];
    for (float, axis) in floats.iter_mut().zip(value) {
        *float = (component.get)(axis);
    }
    buffer.floats(checked::leaf(checked), floats)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn dequantize_vector<T, const N: usize>(
    component: Option<Component<T>>,
    checked: &Checked,
    lanes: &mut LaneReader<'_>,
) -> [T; N] {
    let (Some(component), floats) = (component, lanes.floats(checked::leaf(checked))) else { unchecked() };
    array::from_fn(|axis| (component.make)(floats[axis]))
}
