//! Finds the `position` field of a state, for spatial interest.

use smallvec::{SmallVec, smallvec};

use crate::value::codec::LaneReader;
use crate::value::layout::{Layout, Leaf, TypeDescriptor};

/// Reads the `position` field of a state from its lanes, without dequantizing the other fields.
#[derive(Debug)]
pub(crate) struct Locator {
    /// The position's first lane in the state.
    lane: usize,
    /// The quantizer of each axis, which is an integer or a float.
    axes: SmallVec<[Leaf; 3]>,
}

impl Locator {
    /// The locator of a type that has a `position`, which may be in a nested struct.
    pub(crate) fn of(descriptor: &TypeDescriptor) -> Option<Self> {
        let mut lane = 0;
        for field in descriptor.fields() {
            match field.layout {
                Layout::Struct(inner) if inner.positions > 0 => {
                    return Self::of(inner).map(|inner| Self { lane: lane + inner.lane, ..inner });
                }
                Layout::Leaf(Leaf::Vector(vector)) if field.replication.position => {
                    return Some(Self { lane, axes: vector.axes().iter().map(|&axis| Leaf::Float(axis)).collect() });
                }
                Layout::Array { element: &Layout::Leaf(axis), len, .. } if field.replication.position => {
                    return Some(Self { lane, axes: smallvec![axis; len as usize] });
                }
                _ => lane += field.layout.size().lanes as usize,
            }
        }
        None
    }

    /// The position in `lanes`, which start with those of the state. A position in two dimensions gets a `z` of 0.
    #[inline]
    pub(crate) fn read(&self, lanes: &[u32]) -> [f32; 3] {
        let mut lanes = LaneReader::inline(&lanes[self.lane..]);
        let mut position = [0.0; 3];
        for (value, axis) in position.iter_mut().zip(&self.axes) {
            *value = match axis {
                Leaf::Float(float) => lanes.float(float) as f32,
                Leaf::Int(int) => lanes.int(int) as f32,
                _ => 0.0,
            };
        }
        position
    }
}
