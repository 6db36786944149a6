//! Finds the `position` of a state or of a call, for spatial interest.

use smallvec::SmallVec;

use crate::value::codec::{LaneReader, standalone};
use crate::value::format::{Part, each_part};
use crate::value::layout::{FieldDescriptor, Layout, Leaf, TypeDescriptor};

/// One coordinate of a position.
#[derive(Debug)]
struct Coordinate {
    /// 0 for x, 1 for y and 2 for z.
    axis: usize,
    /// Its first lane in the state or the arguments.
    lane: usize,
    /// Its quantizer, which is an integer or a float.
    leaf: Leaf,
}

/// Reads a position from lanes, without dequantizing the other fields.
#[derive(Debug, Default)]
pub(crate) struct Locator {
    coordinates: SmallVec<[Coordinate; 3]>,
}

impl Locator {
    /// The locator of a state that has a `position`, which may be in a nested struct.
    pub(crate) fn of(state: &TypeDescriptor) -> Option<Self> {
        (state.positions > 0).then(|| Self::of_fields(state, has_position))
    }

    /// The locator of a call that has an argument marked `position`. A state that is passed as an argument brings its
    /// own mark along, and that alone must not change who gets the call.
    pub(crate) fn of_arguments(arguments: &TypeDescriptor) -> Option<Self> {
        let is_marked = |field: &FieldDescriptor| field.replication.position;
        arguments.fields().iter().any(is_marked).then(|| Self::of_fields(arguments, is_marked))
    }

    fn of_fields(descriptor: &TypeDescriptor, is_point: fn(&FieldDescriptor) -> bool) -> Self {
        let mut locator = Self::default();
        locator.add_fields(descriptor, 0, is_point);
        locator
    }

    /// Adds the fields of a struct that are axes, and those that are a whole position as `is_point` says.
    fn add_fields(&mut self, descriptor: &TypeDescriptor, mut lane: usize, is_point: fn(&FieldDescriptor) -> bool) {
        for (index, field) in descriptor.fields().iter().enumerate() {
            match (descriptor.axis_of(index), field.layout) {
                (Some(axis), Layout::Leaf(leaf)) => self.coordinates.push(Coordinate { axis, lane, leaf }),
                _ if is_point(field) => self.add_point(&field.layout, lane),
                _ => {}
            }
            lane += field.layout.size().lanes as usize;
        }
    }

    fn add_point(&mut self, layout: &Layout, lane: usize) {
        match *layout {
            Layout::Leaf(Leaf::Vector(vector)) => self.add_axes(vector.axes().iter().copied().map(Leaf::Float), lane),
            Layout::Array { element: &Layout::Leaf(leaf), len, .. } => self.add_axes((0..len).map(|_| leaf), lane),
            Layout::Struct(inner) => match inner.fields() {
                [only] => self.add_point(&only.layout, lane),
                _ => self.add_fields(inner, lane, has_position),
            },
            _ => debug_assert!(false, "a descriptor has no other kind of position"),
        }
    }

    fn add_axes(&mut self, leaves: impl Iterator<Item = Leaf>, mut lane: usize) {
        for (axis, leaf) in leaves.enumerate() {
            self.coordinates.push(Coordinate { axis, lane, leaf });
            lane += Layout::Leaf(leaf).size().lanes as usize;
        }
    }

    /// The position in `lanes`, which start with those of the state. An axis that the position lacks is 0.
    #[inline]
    pub(crate) fn read(&self, lanes: &[u32]) -> [f32; 3] {
        let mut position = [0.0; 3];
        for Coordinate { axis, lane, leaf } in &self.coordinates {
            let mut lanes = LaneReader::inline(&lanes[*lane..]);
            position[*axis] = match leaf {
                Leaf::Float(float) => lanes.float(float) as f32,
                Leaf::Int(int) => lanes.int(int) as f32,
                _ => 0.0,
            };
        }
        position
    }

    /// The position in a call's encoded `arguments`, unless the bytes are not such arguments.
    pub(crate) fn read_call(&self, arguments: &'static TypeDescriptor, bytes: &[u8]) -> Option<[f32; 3]> {
        standalone::inspect_arguments(arguments, bytes, |words| {
            // Decoded arguments have their sequences inline, but coordinates count each sequence as one lane.
            let mut lanes = SmallVec::<[u32; 32]>::new();
            each_part(&arguments.layout(), &mut |part| match part {
                Part::Sequence(_) => lanes.push(words.collection(|_, _| 0)),
                _ => lanes.extend((0..part.inline_len(&[])).map(|_| words.lane())),
            });
            self.read(&lanes)
        })
    }
}

fn has_position(field: &FieldDescriptor) -> bool {
    field.replication.position || matches!(field.layout, Layout::Struct(inner) if inner.positions > 0)
}
