//! Finds the `position` field of a state, for spatial interest.

use smallvec::SmallVec;

use crate::value::codec::LaneReader;
use crate::value::layout::{Layout, Leaf, TypeDescriptor};

/// Reads the `position` field of a state.
#[derive(Debug)]
pub(crate) struct Locator {
    pub lane: usize,
    /// Integers or floats.
    axes: SmallVec<[Leaf; 3]>,
}

impl Locator {
    pub(crate) fn of(descriptor: &TypeDescriptor) -> Option<Self> {
        let mut lane = 0;
        for field in descriptor.fields() {
            let axes = match field.layout {
                Layout::Struct(inner) if inner.positions > 0 => {
                    return Self::of(inner).map(|inner| Self { lane: lane + inner.lane, ..inner });
                }
                _ if !field.replication.position => SmallVec::new(),
                Layout::Leaf(Leaf::Vector(vector)) => vector.axes().iter().map(|&axis| Leaf::Float(axis)).collect(),
                Layout::Array { element: &Layout::Leaf(axis), len, .. } => smallvec::smallvec![axis; len as usize],
                _ => SmallVec::new(),
            };
            if !axes.is_empty() {
                return Some(Self { lane, axes });
            }
            lane += field.layout.size().lanes as usize;
        }
        None
    }

    #[inline]
    pub(crate) fn read(&self, lanes: &mut LaneReader<'_>) -> [f32; 3] {
        let mut position = [0.0; 3];
        for (value, axis) in position.iter_mut().zip(&self.axes) {
            *value = match axis {
                Leaf::Float(float) => float.dequantize(lanes.code(float.last())) as f32,
                Leaf::Int(int) => int.dequantize(lanes.code(int.last())) as f32,
                _ => 0.0,
            };
        }
        position
    }
}
