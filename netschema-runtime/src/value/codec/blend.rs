//! A value between two others: its `interpolate` fields part of the way, and the rest as in the first.
//!
//! The numbers in between are finer than any code, so they are handed to [`LaneReader`] beside the first value's lanes.

use std::f64::consts::{PI, TAU};

use netschema_layout::{FieldDescriptor, Float, Layout, Leaf, Precision, Vector};
use smallvec::SmallVec;

use super::encoding::dequantize_floats;
use super::part::extent;
use super::{LaneReader, Replicated, Run};

/// What is read in place of one leaf.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blended {
    /// The address of the leaf's first lane.
    pub at: usize,
    /// For an integer.
    pub code: u64,
    pub floats: [f64; 4],
}

/// Calls `read` with lanes that dequantize to the `T` at `fraction` of the way from `from` to `to`.
pub(crate) fn blend<T: Replicated, U>(
    from: LaneReader<'_>,
    mut to: LaneReader<'_>,
    fraction: f64,
    read: impl FnOnce(&mut LaneReader<'_>) -> U,
) -> U {
    let mut blender = Blender { fraction, leaves: SmallVec::new() };
    if fraction > 0.0 {
        blender.value(&T::DESCRIPTOR.layout(), false, &mut from.clone(), &mut to);
    }
    read(&mut from.with_blended(&blender.leaves))
}

struct Blender {
    fraction: f64,
    leaves: SmallVec<[Blended; 8]>,
}

impl Blender {
    /// `is_on` inside a field that has `interpolate`.
    fn value(&mut self, layout: &Layout, is_on: bool, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        let tags = (from.clone().lane(), to.clone().lane());
        match *layout {
            Layout::Leaf(ref leaf) if is_on => self.leaf(leaf, from, to),
            Layout::Struct(descriptor) => self.fields(descriptor.fields(), is_on, from, to),
            Layout::Array { element, len, is_inline: true } => {
                (0..len).for_each(|_| self.value(element, is_on, from, to));
            }
            Layout::Option { inner, .. } if tags == (1, 1) => {
                _ = (from.lane(), to.lane());
                self.value(inner, is_on, from, to);
            }
            Layout::Enum { variants, .. } if tags.0 == tags.1 => {
                let (tag, _) = (from.enter_variant(variants), to.enter_variant(variants));
                self.fields(variants[tag].fields, is_on, from, to);
                from.skip_unused(&variants[tag + 1..]);
                to.skip_unused(&variants[tag + 1..]);
            }
            _ => match Run::of(layout).filter(|run| is_on || interpolates(run.element)) {
                Some(run) => self.elements(&run, is_on, from, to),
                None => skip(layout, from, to),
            },
        }
    }

    fn fields(&mut self, fields: &[FieldDescriptor], is_on: bool, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        fields.iter().for_each(|field| self.value(&field.layout, is_on || field.replication.interpolate, from, to));
    }

    /// Elements are paired only while the length and the keys stay the same.
    fn elements(&mut self, run: &Run, is_on: bool, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        let (mut from, mut to) = (LaneReader::inline(from.next_blob()), LaneReader::inline(to.next_blob()));
        let count = from.lane();
        for _ in 0..if count == to.lane() { count } else { 0 } {
            if let Some(key) = run.key
                && from.take(extent(key, from.rest())) != to.take(extent(key, to.rest()))
            {
                return;
            }
            self.value(run.element, is_on, &mut from, &mut to);
        }
    }

    fn leaf(&mut self, leaf: &Leaf, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        let mut blended = Blended { at: from.rest().as_ptr().addr(), code: 0, floats: [0.0; 4] };
        match leaf {
            Leaf::Int(int) => {
                let (a, b) = (from.code(int.last()), to.code(int.last()));
                let way = ((a.abs_diff(b) as f64 * self.fraction).round() as u64).min(a.abs_diff(b));
                blended.code = if a < b { a + way } else { a - way };
            }
            Leaf::Float(float) => blended.floats[0] = self.float(float, from.float(float), to.float(float)),
            Leaf::Vector(vector) => {
                let (a, b) = (dequantize_floats(leaf, from), dequantize_floats(leaf, to));
                if is_quaternion(vector, a, b) {
                    blended.floats = slerp_rotation(a, b, self.fraction);
                } else {
                    for (axis, float) in vector.axes().iter().enumerate() {
                        blended.floats[axis] = self.float(float, a[axis], b[axis]);
                    }
                }
            }
            Leaf::Direction(_) => {
                blended.floats = slerp(dequantize_floats(leaf, from), dequantize_floats(leaf, to), self.fraction);
            }
            Leaf::Rotation(_) => {
                let (a, b) = (dequantize_floats(leaf, from), dequantize_floats(leaf, to));
                blended.floats = slerp_rotation(a, b, self.fraction);
            }
            Leaf::Bool { .. } | Leaf::Ref | Leaf::Client | Leaf::Tick => {
                return skip(&Layout::Leaf(*leaf), from, to);
            }
        }
        self.leaves.push(blended);
    }

    fn float(&self, float: &Float, a: f64, b: f64) -> f64 {
        match float.precision {
            Precision::Angle { .. } => (a + ((b - a + PI).rem_euclid(TAU) - PI) * self.fraction).rem_euclid(TAU),
            _ if (b - a).is_finite() => a + (b - a) * self.fraction,
            _ => a,
        }
    }
}

fn skip(layout: &Layout, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
    from.skip(layout);
    to.skip(layout);
}

pub(crate) fn interpolates(layout: &Layout) -> bool {
    let any = |fields: &[FieldDescriptor]| {
        fields.iter().any(|field| field.replication.interpolate || interpolates(&field.layout))
    };
    match *layout {
        Layout::Leaf(_) | Layout::Bytes { .. } => false,
        Layout::Option { inner, .. }
        | Layout::Array { element: inner, .. }
        | Layout::List { element: inner, .. }
        | Layout::Map { value: inner, .. } => interpolates(inner),
        Layout::Struct(descriptor) => any(descriptor.fields()),
        Layout::Enum { variants, .. } => variants.iter().any(|variant| any(variant.fields)),
    }
}

/// A `quat` without `bits` is laid out as four exact floats. It is told by its default and its values, all of length 1.
fn is_quaternion(vector: &Vector, a: [f64; 4], b: [f64; 4]) -> bool {
    let Ok(axes) = <&[Float; 4]>::try_from(vector.axes()) else { return false };
    axes.iter().all(|axis| axis.precision == Precision::Exact)
        && [axes.map(|axis| axis.dequantize(axis.default)), a, b].iter().all(|&q| (dot(q, q) - 1.0).abs() < 1e-3)
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A quaternion and its negative are one rotation, and the nearer of them gives the shorter way.
fn slerp_rotation(a: [f64; 4], b: [f64; 4], fraction: f64) -> [f64; 4] {
    slerp(a, if dot(a, b) < 0.0 { b.map(|part| -part) } else { b }, fraction)
}

/// Between opposite directions no way is the shortest, so the first is kept.
fn slerp(a: [f64; 4], b: [f64; 4], fraction: f64) -> [f64; 4] {
    let angle = (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).clamp(-1.0, 1.0).acos();
    let (of_a, of_b) = match angle {
        ..1e-4 => (1.0 - fraction, fraction),
        _ if angle < PI - 1e-4 => {
            ((angle * (1.0 - fraction)).sin() / angle.sin(), (angle * fraction).sin() / angle.sin())
        }
        _ => (1.0, 0.0),
    };
    std::array::from_fn(|axis| a[axis] * of_a + b[axis] * of_b)
}
