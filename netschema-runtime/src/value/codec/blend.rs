//! Interpolates between two quantized values. Fields without `interpolate` keep the first value.
//!
//! An interpolated float usually lies between two codes, so it cannot be put in a lane. It is given to the
//! [`LaneReader`] of the first value as a [`Substitute`].

use std::f64::consts::{PI, TAU};

use smallvec::SmallVec;

use super::reader::Substitute;
use super::replicated::{layout, quantize_both};
use super::standalone::with_buffer;
use super::{LaneReader, Replicated};
use crate::value::format::SequenceLayout;
use crate::value::layout::{FieldDescriptor, Float, Layout, Leaf, Precision};

/// Calls `read` with lanes that dequantize to the `T` at `fraction` of the way from `from` to `to`.
pub(crate) fn blend<T: Replicated, U>(
    from: LaneReader<'_>,
    mut to: LaneReader<'_>,
    fraction: f64,
    read: impl FnOnce(&mut LaneReader<'_>) -> U,
) -> U {
    let mut blender = Blender { fraction, leaves: SmallVec::new() };
    if fraction > 0.0 {
        blender.value(layout::<T>(), false, &mut from.clone(), &mut to);
    }
    read(&mut from.with_substitutes(&blender.leaves))
}

/// Moves the `interpolate` fields of `value` a `fraction` of the way to `other`, if both can be quantized.
pub(crate) fn blend_into<T: Replicated>(value: &mut T, other: &T, fraction: f64) {
    with_buffer(|buffer| {
        if let Ok((from, to)) = quantize_both(buffer, value, other) {
            blend::<T, _>(LaneReader::inline(from), LaneReader::inline(to), fraction, |lanes| {
                value.dequantize_into(lanes)
            });
        }
    });
}

/// Walks two values of one layout side by side, and collects a substitute for each interpolated leaf.
struct Blender {
    fraction: f64,
    leaves: SmallVec<[Substitute; 8]>,
}

impl Blender {
    /// Takes a value from both readers. `interpolated` is true inside a field that has `interpolate`.
    fn value(&mut self, layout: &Layout, interpolated: bool, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        // An option or an enum is interpolated only if both values have the same variant.
        let tags = (from.peek(), to.peek());
        match *layout {
            Layout::Leaf(ref leaf) if interpolated => self.leaf(leaf, from, to),
            Layout::Struct(descriptor) => self.fields(descriptor.fields(), interpolated, from, to),
            Layout::Array { element, len, is_inline: true } => {
                (0..len).for_each(|_| self.value(element, interpolated, from, to));
            }
            Layout::Option { inner, .. } if tags == (1, 1) => {
                _ = (from.lane(), to.lane());
                self.value(inner, interpolated, from, to);
            }
            Layout::Enum { variants, .. } if tags.0 == tags.1 => {
                let (tag, _) = (from.enter_variant(variants), to.enter_variant(variants));
                self.fields(variants[tag].fields, interpolated, from, to);
                from.skip_unused(&variants[tag + 1..]);
                to.skip_unused(&variants[tag + 1..]);
            }
            _ => match SequenceLayout::of(layout).filter(|sequence| interpolated || sequence.element.interpolates()) {
                Some(sequence) => self.elements(&sequence, interpolated, from, to),
                None => skip(layout, from, to),
            },
        }
    }

    fn fields(
        &mut self,
        fields: &[FieldDescriptor],
        interpolated: bool,
        from: &mut LaneReader<'_>,
        to: &mut LaneReader<'_>,
    ) {
        fields
            .iter()
            .for_each(|field| self.value(&field.layout, interpolated || field.replication.interpolate, from, to));
    }

    /// Elements are paired only if the lengths are equal, and in a map only up to the first keys that differ.
    fn elements(
        &mut self,
        sequence: &SequenceLayout,
        interpolated: bool,
        from: &mut LaneReader<'_>,
        to: &mut LaneReader<'_>,
    ) {
        let (mut from, mut to) = (from.blob(), to.blob());
        let count = from.lane();
        if count != to.lane() {
            return;
        }
        for _ in 0..count {
            if let Some(key) = sequence.key
                && from.take_value(key) != to.take_value(key)
            {
                return;
            }
            self.value(sequence.element, interpolated, &mut from, &mut to);
        }
    }

    fn leaf(&mut self, leaf: &Leaf, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
        let mut substitute = Substitute { at: from.position(), code: 0, floats: [0.0; 4] };
        match leaf {
            Leaf::Int(int) => {
                let (a, b) = (from.code(int.last()), to.code(int.last()));
                let distance = ((a.abs_diff(b) as f64 * self.fraction).round() as u64).min(a.abs_diff(b));
                substitute.code = if a < b { a + distance } else { a - distance };
            }
            Leaf::Float(float) => substitute.floats[0] = self.float(float, from.float(float), to.float(float)),
            Leaf::Vector(vector) if !vector.is_quaternion() => {
                let (a, b) = (from.floats(leaf), to.floats(leaf));
                for (axis, float) in vector.axes().iter().enumerate() {
                    substitute.floats[axis] = self.float(float, a[axis], b[axis]);
                }
            }
            Leaf::Direction(_) => {
                substitute.floats = slerp(from.floats(leaf), to.floats(leaf), self.fraction);
            }
            Leaf::Rotation(_) | Leaf::Vector(_) => {
                let (a, b) = (from.floats(leaf), to.floats(leaf));
                substitute.floats = slerp_rotation(a, b, self.fraction);
            }
            Leaf::Bool { .. } | Leaf::Ref { .. } | Leaf::Client | Leaf::Tick => {
                return skip(&Layout::Leaf(*leaf), from, to);
            }
        }
        self.leaves.push(substitute);
    }

    /// An angle goes the short way round. There is nothing between a number and an infinity, so `a` is kept.
    fn float(&self, float: &Float, a: f64, b: f64) -> f64 {
        match float.precision {
            Precision::Angle { .. } => wrap_angle(a + (wrap_angle(b - a + PI) - PI) * self.fraction),
            _ if (b - a).is_finite() => a + (b - a) * self.fraction,
            _ => a,
        }
    }
}

/// Brings an angle that is less than a turn outside `0..2π` into that range. `rem_euclid` would be a slow library call.
fn wrap_angle(angle: f64) -> f64 {
    match angle {
        ..0.0 => angle + TAU,
        TAU.. => angle - TAU,
        _ => angle,
    }
}

fn skip(layout: &Layout, from: &mut LaneReader<'_>, to: &mut LaneReader<'_>) {
    from.skip(layout);
    to.skip(layout);
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A quaternion and its negative are one rotation, and the nearer of them gives the shorter way.
fn slerp_rotation(a: [f64; 4], b: [f64; 4], fraction: f64) -> [f64; 4] {
    slerp(a, if dot(a, b) < 0.0 { b.map(|part| -part) } else { b }, fraction)
}

/// Spherical interpolation. It keeps `a` if there is no shortest arc: if the two are opposite, or if an exact
/// quaternion is zero or infinite, which makes the angle a NaN.
fn slerp(a: [f64; 4], b: [f64; 4], fraction: f64) -> [f64; 4] {
    let angle = (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).clamp(-1.0, 1.0).acos();
    let (of_a, of_b) = match angle {
        // The sine of such a small angle is too imprecise to divide by.
        ..1e-4 => (1.0 - fraction, fraction),
        _ if angle < PI - 1e-4 => {
            ((angle * (1.0 - fraction)).sin() / angle.sin(), (angle * fraction).sin() / angle.sin())
        }
        _ => return a,
    };
    std::array::from_fn(|axis| a[axis] * of_a + b[axis] * of_b)
}
