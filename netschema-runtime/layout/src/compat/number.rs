//! Converts numbers, vectors and ids by their values.

use super::findings::Loss;
use crate::{Direction, Float, FloatType, Int, IntKind, Leaf, Precision, Quantized};

const NANOSECONDS: f64 = 1e9;

/// The kinds of leaf. A value converts only within its kind.
#[derive(PartialEq)]
enum Kind {
    Bool,
    Integer,
    Char,
    Duration,
    Float { is_angle: bool },
    Vector { len: usize, is_angle: bool },
    Direction { len: usize },
    Rotation,
    Flags,
    Ref,
    Client,
    Tick,
}

fn kind_of(leaf: &Leaf) -> Kind {
    let is_angle = leaf.axes().iter().any(|axis| matches!(axis.precision, Precision::Angle { .. }));
    match *leaf {
        Leaf::Bool { .. } => Kind::Bool,
        Leaf::Int(Int { kind: IntKind::Plain | IntKind::NonZero, .. }) => Kind::Integer,
        Leaf::Int(Int { kind: IntKind::Char, .. }) => Kind::Char,
        Leaf::Int(_) | Leaf::Float(Float { is_duration: true, .. }) => Kind::Duration,
        Leaf::Float(_) => Kind::Float { is_angle },
        Leaf::Vector(vector) => Kind::Vector { len: vector.axes().len(), is_angle },
        Leaf::Direction(Direction { len, .. }) => Kind::Direction { len },
        Leaf::Rotation(_) => Kind::Rotation,
        Leaf::Flags(_) => Kind::Flags,
        Leaf::Ref { .. } => Kind::Ref,
        Leaf::Client => Kind::Client,
        Leaf::Tick => Kind::Tick,
    }
}

pub(super) fn are_of_one_kind(from: &Leaf, to: &Leaf) -> bool {
    let is_quaternion =
        |leaf: &Leaf| matches!(leaf, Leaf::Rotation(_)) || matches!(leaf, Leaf::Vector(it) if it.is_quaternion());
    kind_of(from) == kind_of(to) || (is_quaternion(from) && is_quaternion(to))
}

/// The losses that some value of `from` may suffer as a `to`.
pub(super) fn possible_losses(from: &Leaf, to: &Leaf) -> impl Iterator<Item = Loss> + use<> {
    let (is_narrower, is_coarser) = match (from, to) {
        (Leaf::Int(from), Leaf::Int(to)) => {
            let loses_zero =
                to.kind == IntKind::NonZero && from.kind == IntKind::Plain && from.min <= 0 && from.max >= 0;
            let keeps_steps = to.step == 1 || (from.step, from.min, from.max) == (to.step, to.min, to.max);
            (from.min < to.min || from.max > to.max || loses_zero, !keeps_steps)
        }
        (Leaf::Int(_), Leaf::Float(_)) => (true, true),
        (Leaf::Float(_), Leaf::Int(_)) | (Leaf::Vector(_), Leaf::Rotation(_)) => (false, true),
        (Leaf::Direction(from), Leaf::Direction(to)) => (false, from.bits != to.bits),
        (Leaf::Rotation(from), Leaf::Rotation(to)) => (false, from.bits != to.bits),
        _ => {
            let mut axes = from.axes().iter().zip(to.axes());
            let is_narrower = |(from, to)| ends(from).0 < ends(to).0 || ends(from).1 > ends(to).1;
            (axes.clone().any(is_narrower), axes.any(|(from, to)| !keeps_steps(from, to)))
        }
    };
    let clamps = matches!(to, Leaf::Int(int) if int.clamp) || to.axes().iter().any(|axis| axis.clamp);
    is_narrower.then_some(beyond(clamps)).into_iter().chain(is_coarser.then_some(Loss::Rounded))
}

fn beyond(clamps: bool) -> Loss {
    if clamps { Loss::Clamped } else { Loss::DoesNotFit }
}

fn largest(ty: FloatType) -> f64 {
    if ty == FloatType::F32 { f32::MAX.into() } else { f64::MAX }
}

/// The least and the greatest value. An exact float also holds the infinities, which count as a little beyond those.
fn ends(float: &Float) -> ((f64, i8), (f64, i8)) {
    let infinity = i8::from(float.precision == Precision::Exact);
    match float.precision {
        Precision::Ranged(grid) => ((grid.min, 0), (grid.max, 0)),
        Precision::Angle { .. } => ((0.0, 0), (0.0, 0)),
        Precision::Exact | Precision::Unbounded { .. } => {
            ((-largest(float.ty), -infinity), (largest(float.ty), infinity))
        }
    }
}

/// Whether `to` keeps each value of `from` that is within its range.
fn keeps_steps(from: &Float, to: &Float) -> bool {
    let origin = |float: &Float| match float.precision {
        Precision::Ranged(grid) if grid.min > 0.0 || grid.max < 0.0 => grid.min,
        _ => 0.0,
    };
    let ratio = from.step() / to.step();
    let is_on_grid = ratio >= 0.5 && (ratio - ratio.round()).abs() < 1e-9 && origin(from) == origin(to);
    (to.precision == Precision::Exact || is_on_grid) && (to.ty == FloatType::F64 || from.ty == FloatType::F32)
}

/// The codes of the value of `to` that is nearest to a value of `from`. Flags are not converted here.
pub(super) fn convert(from: &Leaf, to: &Leaf, codes: [u64; 4], lose: &mut dyn FnMut(Loss)) -> [u64; 4] {
    match (from, to) {
        (Leaf::Int(from), Leaf::Int(to)) => [int_code(to, from.dequantize(codes[0]), lose); 4],
        (Leaf::Int(from), Leaf::Float(to)) => {
            [float_code(to, from.dequantize(codes[0]) as f64 / NANOSECONDS, f64::EPSILON, lose); 4]
        }
        (Leaf::Float(from), Leaf::Int(to)) => {
            [int_code(to, (from.dequantize(codes[0]) * NANOSECONDS).round() as i128, lose); 4]
        }
        (Leaf::Direction(from), Leaf::Direction(to)) if from.bits == to.bits => codes,
        (Leaf::Rotation(from), Leaf::Rotation(to)) if from.bits == to.bits => codes,
        (_, Leaf::Direction(unit)) => unit_codes(to, unit.quantize(floats(from, codes)), lose),
        (_, Leaf::Rotation(rotation)) => unit_codes(to, rotation.quantize(floats(from, codes)), lose),
        (_, Leaf::Float(_) | Leaf::Vector(_)) => {
            let floats = floats(from, codes);
            std::array::from_fn(|index| match (from.axes().get(index), to.axes().get(index)) {
                (_, None) => 0,
                (Some(from), Some(to)) if (from.ty, from.precision) == (to.ty, to.precision) => codes[index],
                (from, Some(to)) => float_code(to, floats[index], from.map_or(1.0, |from| from.ty.epsilon()), lose),
            })
        }
        _ => codes,
    }
}

fn floats(leaf: &Leaf, codes: [u64; 4]) -> [f64; 4] {
    match leaf {
        Leaf::Direction(direction) => direction.dequantize(codes.map(|code| code as u32)),
        Leaf::Rotation(rotation) => rotation.dequantize(codes.map(|code| code as u32)),
        _ => std::array::from_fn(|index| leaf.axes().get(index).map_or(0.0, |axis| axis.dequantize(codes[index]))),
    }
}

fn int_code(to: &Int, value: i128, lose: &mut dyn FnMut(Loss)) -> u64 {
    let code = to.quantize(value).code;
    if !(to.min..=to.max).contains(&value) {
        lose(beyond(to.clamp));
    } else if to.dequantize(code) != value {
        lose(if to.step > 1 { Loss::Rounded } else { Loss::DoesNotFit });
    }
    code
}

/// `epsilon` is the relative error that `value` has anyway.
fn float_code(to: &Float, value: f64, epsilon: f64, lose: &mut dyn FnMut(Loss)) -> u64 {
    let holds_it = to.precision == Precision::Exact && value.is_infinite();
    let held = if holds_it { value } else { value.clamp(-largest(to.ty), largest(to.ty)) };
    let Quantized { code, fault } = Float { clamp: false, ..*to }.quantize(held);
    let code = code.min(to.last());
    if fault.is_some() || held != value {
        lose(beyond(to.clamp));
    } else if (to.dequantize(code) - value).abs() > value.abs() * epsilon {
        lose(Loss::Rounded);
    }
    code
}

fn unit_codes(to: &Leaf, quantized: Quantized<[u32; 4]>, lose: &mut dyn FnMut(Loss)) -> [u64; 4] {
    // Only an exact quaternion can have no direction.
    lose(if quantized.fault.is_some() { Loss::DoesNotFit } else { Loss::Rounded });
    if quantized.fault.is_some() { to.default_codes() } else { quantized.code.map(u64::from) }
}
