//! Interpolates between two quantized values. Fields without `interpolate` keep the first value.
//!
//! An interpolated float usually lies between two codes, so it cannot be put in a lane. It is given to the
//! [`LaneReader`] of the first value as a [`Substitute`].

use std::f64::consts::{PI, TAU};

use smallvec::SmallVec;

use super::reader::Substitute;
use super::replicated::{layout, quantize_all};
use super::standalone::with_buffer;
use super::{LaneReader, Replicated};
use crate::value::format::SequenceLayout;
use crate::value::layout::{FieldDescriptor, Float, IntKind, Layout, Leaf, Precision};

/// Calls `read` with lanes that dequantize to the value of `layout` at `fraction` of the way from `from` to `to`.
pub(crate) fn blend<U>(
    layout: &Layout,
    from: LaneReader<'_>,
    to: LaneReader<'_>,
    fraction: f64,
    read: impl FnOnce(&mut LaneReader<'_>) -> U,
) -> U {
    let mut blender = Blender::<2> { fraction, leaves: SmallVec::new() };
    if fraction > 0.0 {
        blender.value(layout, false, &mut [from.clone(), to]);
    }
    read(&mut from.with_substitutes(&blender.leaves))
}

/// Moves the `interpolate` fields of `value` by a `fraction` of the difference between `from` and `to`, if all three can be
/// quantized.
pub(crate) fn shift<T: Replicated>(value: &mut T, from: &T, to: &T, fraction: f64) {
    with_buffer(|buffer| {
        if let Ok(lanes) = quantize_all(buffer, [value, from, to]) {
            shift_words(layout::<T>(), lanes, fraction, |lanes| value.dequantize_into(lanes));
        }
    });
}

/// Calls `read` with lanes that dequantize to the first of three values, with its `interpolate` fields moved by a
/// `fraction` of the difference between the other two.
#[cfg_attr(not(feature = "__bindings"), expect(unreachable_pub))]
pub fn shift_words(layout: &Layout, words: [&[u32]; 3], fraction: f64, read: impl FnOnce(&mut LaneReader<'_>)) {
    let mut blender = Blender::<3> { fraction, leaves: SmallVec::new() };
    blender.value(layout, false, &mut words.map(LaneReader::inline));
    read(&mut LaneReader::inline(words[0]).with_substitutes(&blender.leaves));
}

/// Walks `N` values of one layout side by side, and collects a substitute for each interpolated leaf of the first.
///
/// The first value is moved by a fraction of the difference between the last two. With two values, that is interpolation.
struct Blender<const N: usize> {
    fraction: f64,
    leaves: SmallVec<[Substitute; 8]>,
}

impl<const N: usize> Blender<N> {
    /// Takes a value from each reader. `interpolated` is true inside a field that has `interpolate`.
    fn value(&mut self, layout: &Layout, interpolated: bool, readers: &mut [LaneReader<'_>; N]) {
        // An option or an enum is interpolated only if all values have the same variant.
        let tag = || common(readers.each_ref().map(LaneReader::peek));
        match *layout {
            Layout::Leaf(ref leaf) if interpolated => self.leaf(leaf, readers),
            Layout::Struct(descriptor) => self.fields(descriptor.fields(), interpolated, readers),
            Layout::Array { element, len, is_inline: true } => {
                (0..len).for_each(|_| self.value(element, interpolated, readers));
            }
            Layout::Option { inner, .. } if tag() == Some(1) => {
                readers.iter_mut().for_each(|reader| _ = reader.lane());
                self.value(inner, interpolated, readers);
            }
            Layout::Enum { variants, .. } if tag().is_some() => {
                let index = readers.each_mut().map(|reader| reader.enter_variant(variants))[0];
                self.fields(variants[index].fields, interpolated, readers);
                readers.iter_mut().for_each(|reader| reader.skip_unused(&variants[index + 1..]));
            }
            _ => match SequenceLayout::of(layout).filter(|sequence| interpolated || sequence.element.interpolates()) {
                Some(sequence) => self.elements(&sequence, interpolated, readers),
                None => skip(layout, readers),
            },
        }
    }

    fn fields(&mut self, fields: &[FieldDescriptor], interpolated: bool, readers: &mut [LaneReader<'_>; N]) {
        for field in fields {
            self.value(&field.layout, interpolated || field.replication.interpolate, readers);
        }
    }

    /// Elements are paired only if the lengths are equal, and in a map only up to the first keys that differ.
    fn elements(&mut self, sequence: &SequenceLayout, interpolated: bool, readers: &mut [LaneReader<'_>; N]) {
        let mut blobs = readers.each_mut().map(LaneReader::blob);
        for _ in 0..common(blobs.each_mut().map(LaneReader::lane)).unwrap_or(0) {
            if sequence.key.is_some_and(|key| common(blobs.each_mut().map(|blob| blob.take_value(key))).is_none()) {
                return;
            }
            self.value(sequence.element, interpolated, &mut blobs);
        }
    }

    fn leaf(&mut self, leaf: &Leaf, readers: &mut [LaneReader<'_>; N]) {
        let mut substitute = Substitute { at: readers[0].position(), offset: 0, floats: [0.0; 4] };
        let mut floats = || operands(readers.each_mut().map(|reader| reader.floats(leaf)));
        match leaf {
            Leaf::Int(int) => {
                let offset = |value: i128| (value - int.min) as u64;
                let [start, a, b] =
                    operands(readers.each_mut().map(|reader| offset(int.dequantize(reader.code(int.last())))));
                let distance = ((a.abs_diff(b) as f64 * self.fraction).round() as u64).min(a.abs_diff(b));
                substitute.offset = if a < b {
                    start.saturating_add(distance).min(offset(int.max))
                } else {
                    start.saturating_sub(distance)
                };
                // A non-zero integer jumps over zero.
                substitute.offset += u64::from(int.kind == IntKind::NonZero && substitute.offset == offset(0));
            }
            Leaf::Float(float) => {
                substitute.floats[0] =
                    self.float(float, operands(readers.each_mut().map(|reader| reader.float(float))));
            }
            Leaf::Vector(vector) if !vector.is_quaternion() => {
                let vectors = floats();
                for (axis, float) in vector.axes().iter().enumerate() {
                    substitute.floats[axis] = self.float(float, vectors.map(|vector| vector[axis]));
                }
            }
            Leaf::Direction(_) => {
                let [value, a, b] = floats();
                let between = slerp(a, b, self.fraction);
                substitute.floats = if value == a { between } else { shift_direction(value, a, between) };
            }
            Leaf::Rotation(_) | Leaf::Vector(_) => {
                let [value, a, b] = floats();
                let between = slerp_rotation(a, b, self.fraction);
                substitute.floats = if value == a { between } else { shift_rotation(value, a, between) };
            }
            Leaf::Bool { .. } | Leaf::Flags(_) | Leaf::Ref { .. } | Leaf::Client | Leaf::Tick => {
                return skip(&Layout::Leaf(*leaf), readers);
            }
        }
        self.leaves.push(substitute);
    }

    /// An angle goes the short way round. There is nothing between a number and an infinity, so `value` is kept.
    fn float(&self, float: &Float, [value, a, b]: [f64; 3]) -> f64 {
        match float.precision {
            Precision::Angle { .. } => wrap_angle(value + (wrap_angle(b - a + PI) - PI) * self.fraction),
            _ if (b - a).is_finite() => value + (b - a) * self.fraction,
            _ => value,
        }
    }
}

/// The value to move, and the two whose difference it is moved by.
fn operands<T: Copy, const N: usize>(values: [T; N]) -> [T; 3] {
    [values[0], values[N - 2], values[N - 1]]
}

/// The one value that all are equal to.
fn common<T: Copy + PartialEq, const N: usize>(values: [T; N]) -> Option<T> {
    values.iter().all(|value| *value == values[0]).then_some(values[0])
}

/// Brings an angle that is less than a turn outside `0..2π` into that range. `rem_euclid` would be a slow library call.
fn wrap_angle(angle: f64) -> f64 {
    match angle {
        ..0.0 => angle + TAU,
        TAU.. => angle - TAU,
        _ => angle,
    }
}

fn skip(layout: &Layout, readers: &mut [LaneReader<'_>]) {
    readers.iter_mut().for_each(|reader| reader.skip(layout));
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Moves a unit vector as `from` moves to `to`. It stays as it is if the result has no direction.
fn shift_direction(value: [f64; 4], from: [f64; 4], to: [f64; 4]) -> [f64; 4] {
    let moved: [f64; 4] = std::array::from_fn(|axis| value[axis] + to[axis] - from[axis]);
    let length = dot(moved, moved).sqrt();
    if length > 1e-4 { moved.map(|part| part / length) } else { value }
}

/// Turns a quaternion by the rotation that takes `from` to `to`. It stays as it is if `from` has no inverse.
fn shift_rotation(value: [f64; 4], from @ [x, y, z, w]: [f64; 4], to: [f64; 4]) -> [f64; 4] {
    let inverse = [-x, -y, -z, w].map(|part| part / dot(from, from));
    Some(multiply(multiply(to, inverse), value)).filter(|turned| dot(*turned, *turned).is_finite()).unwrap_or(value)
}

fn multiply([ax, ay, az, aw]: [f64; 4], [bx, by, bz, bw]: [f64; 4]) -> [f64; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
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
