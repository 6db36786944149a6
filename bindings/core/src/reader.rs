//! Reads the values of one type. A game does this for thousands of objects in a frame, so it is planned in advance.

use netschema_layout::lanes::{Part, each_part};
use netschema_layout::plain::Kind;
use netschema_layout::{Float, FloatType, IntKind, Leaf};
use netschema_runtime::__dynamic::LaneReader;

use crate::read::{put, put_int, read};
use crate::shape::{Field, Shape};

#[derive(Debug)]
pub(crate) struct Reader {
    shape: Shape,
    plan: Option<Plan>,
}

/// The parts of a struct without sequences, each of which is always at the same lane. They are sorted by what they are,
/// so that the loops over the common ones do not branch on a type.
#[derive(Debug, Default)]
struct Plan {
    lanes: usize,
    floats: Vec<(Place, Float)>,
    /// Integers whose lane is their distance from the least value, with that value and their size.
    ints: Vec<(Place, u64, usize)>,
    others: Vec<(Place, Shape)>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    lane: usize,
    offset: usize,
}

impl Reader {
    pub(crate) fn new(shape: &Shape) -> Self {
        let mut plan = Plan::default();
        let is_planned = matches!(&shape.kind, Kind::Struct { fields, .. } if plan.add(fields, 0));
        Self { shape: shape.clone(), plan: is_planned.then_some(plan) }
    }

    /// `out` has the size of the type.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn read(&self, lanes: &mut LaneReader<'_>, out: &mut [u8]) {
        // A value between two updates is not in its lanes alone.
        let planned = self.plan.as_ref().and_then(|plan| Some((plan, lanes.plain_lanes(plan.lanes)?)));
        let Some((plan, row)) = planned else { return read(&self.shape, lanes, out) };
        for (Place { lane, offset }, float) in &plan.floats {
            put(&mut out[*offset..], (float.dequantize(row[*lane].into()) as f32).to_le_bytes());
        }
        for &(Place { lane, offset }, least, size) in &plan.ints {
            put_int(&mut out[offset..], least.wrapping_add(row[lane].into()), size);
        }
        for (Place { lane, offset }, shape) in &plan.others {
            read(shape, &mut LaneReader::inline(&row[*lane..]), &mut out[*offset..]);
        }
    }
}

impl Plan {
    /// Returns `false` if a field holds a sequence.
    fn add(&mut self, fields: &[Field], start: usize) -> bool {
        let is_narrow = |float: &Float| float.ty == FloatType::F32 && float.last() <= u32::MAX.into();
        fields.iter().all(|Field { descriptor, offset, shape, .. }| {
            let place = Place { lane: self.lanes, offset: start + offset };
            let (lanes, mut is_fixed) = (descriptor.layout.size().lanes as usize, true);
            match &shape.kind {
                Kind::Struct { fields, .. } => return self.add(fields, place.offset),
                Kind::Bool => self.ints.push((place, 0, 1)),
                Kind::Int { int, .. } if lanes == 1 && int.step == 1 && int.kind == IntKind::Plain => {
                    self.ints.push((place, int.min as u64, shape.size));
                }
                Kind::Floats { leaf: leaf @ (Leaf::Float(_) | Leaf::Vector(_)), .. }
                    if leaf.axes().iter().all(is_narrow) =>
                {
                    let places = (0..).map(|axis| Place { lane: place.lane + axis, offset: place.offset + 4 * axis });
                    self.floats.extend(places.zip(leaf.axes().iter().copied()));
                }
                _ => {
                    each_part(&descriptor.layout, &mut |part| is_fixed &= !matches!(part, Part::Sequence(_)));
                    self.others.push((place, shape.clone()));
                }
            }
            self.lanes += lanes;
            is_fixed
        })
    }
}
