//! The quantizers in a description.

use super::choices::{FLOAT_TYPES, INT_KINDS, ensure, read_former_names, read_name, write_names};
use crate::file::bytes::{Input, Output};
use crate::file::error::FileError;
use crate::limits::MAX_FLAGS;
use crate::number::MAX_SECONDS;
use crate::quantize::unit_default;
use crate::{
    Arena, Direction, Flag, Flags, Float, FloatType, Grid, Int, IntKind, IntType, Leaf, Literal, Number, Precision,
    Rotation, Vector,
};

const BAD_QUANTIZER: &str = "a number has an encoding that no schema gives";

pub(super) fn write_leaf(out: &mut Output, leaf: &Leaf) {
    match leaf {
        Leaf::Bool { default } => [0, u8::from(*default)].into_iter().for_each(|number| out.number(number)),
        Leaf::Int(int) => {
            out.number(1u8);
            out.choice(&INT_KINDS, int.kind);
            [int.min, int.max, int.default].into_iter().for_each(|number| out.signed(number));
            [int.step, int.varint.into(), int.clamp.into()].into_iter().for_each(|number| out.number(number));
        }
        Leaf::Flags(flags) => {
            out.number(2u8);
            out.text(flags.name);
            write_flags(out, flags.flags);
            out.number(flags.default);
        }
        Leaf::Float(float) => {
            out.number(3u8);
            write_float(out, float);
        }
        Leaf::Vector(vector) => {
            out.number(4u8);
            out.list(vector.axes(), write_float);
            out.number(vector.is_quaternion());
        }
        Leaf::Direction(unit) => write_unit(out, 5, unit.ty, unit.bits, &unit.default[..unit.len]),
        Leaf::Rotation(rotation) => write_unit(out, 6, rotation.ty, rotation.bits, &rotation.default),
        Leaf::Ref { kind } => {
            out.number(7u8);
            out.option(*kind, Output::text);
        }
        Leaf::Client => out.number(8u8),
        Leaf::Tick => out.number(9u8),
    }
}

pub(super) fn read_leaf<'m>(input: &mut Input, arena: &'m Arena) -> Result<Leaf<'m>, FileError> {
    Ok(match input.up_to(9u8)? {
        0 => Leaf::Bool { default: input.flag()? },
        1 => Leaf::Int(read_int(input)?),
        2 => {
            let flags = Flags { name: read_name(input, arena)?, flags: read_flags(input, arena)?, default: 0 };
            Leaf::Flags(Flags { default: input.up_to(flags.last())?, ..flags })
        }
        3 => Leaf::Float(read_float(input)?),
        4 => {
            let (axes, is_quaternion) = (input.list(4, read_float)?, input.flag()?);
            let is_sound = axes.iter().all(|axis| axis.ty == axes[0].ty && !axis.is_duration);
            let vector =
                Vector::of_axes(&axes, is_quaternion).filter(|_| is_sound && (!is_quaternion || axes.len() == 4));
            Leaf::Vector(vector.ok_or(FileError::Corrupted(BAD_QUANTIZER))?)
        }
        tag @ (5 | 6) => {
            let (ty, bits) = (input.choice(&FLOAT_TYPES)?, input.up_to(32)?);
            let default = input.list(4, |input| input.float().map(|float| Literal::Number(Number::Float(float))))?;
            let (len, is_direction) = (default.len(), tag == 5);
            ensure(if is_direction { bits >= 2 && len >= 2 } else { bits >= 3 && len == 4 }, BAD_QUANTIZER)?;
            let default = unit_default(Some(&Literal::List(&default)), ty, len, [0.0; 4])?;
            if is_direction {
                Leaf::Direction(Direction { ty, len, bits, default })
            } else {
                Leaf::Rotation(Rotation { ty, bits, default })
            }
        }
        7 => Leaf::Ref { kind: input.option(|input| read_name(input, arena))? },
        8 => Leaf::Client,
        _ => Leaf::Tick,
    })
}

pub(super) fn write_flags(out: &mut Output, flags: &[Flag]) {
    out.list(flags, |out, flag| {
        out.text(flag.name);
        write_names(out, flag.was);
        out.number(flag.bit);
    });
}

pub(super) fn read_flags<'m>(input: &mut Input, arena: &'m Arena) -> Result<&'m [Flag<'m>], FileError> {
    let flags = input.list(MAX_FLAGS, |input| -> Result<_, FileError> {
        Ok(Flag { name: read_name(input, arena)?, was: read_former_names(input, arena)?, bit: input.up_to(127)? })
    })?;
    ensure(!flags.is_empty(), "a set has no flags")?;
    Ok(arena.slice(flags))
}

fn write_unit(out: &mut Output, tag: u8, ty: FloatType, bits: u32, default: &[f64]) {
    out.number(tag);
    out.choice(&FLOAT_TYPES, ty);
    out.number(bits);
    out.list(default, |out, component| out.float(*component));
}

fn read_int(input: &mut Input) -> Result<Int, FileError> {
    let (kind, min, max, default) = (input.choice(&INT_KINDS)?, input.signed()?, input.signed()?, input.signed()?);
    let int = Int { kind, min, max, default, step: input.number()?, varint: input.flag()?, clamp: input.flag()? };
    let fits = |ty: IntType| ty.bounds().0 <= min && max <= ty.bounds().1;
    let suits_kind = match kind {
        IntKind::Plain => int.step == 1 || (1..=max - min).contains(&int.step.into()),
        IntKind::NonZero => int.step == 1 && min < 0 && max > 0,
        IntKind::Char => int.step == 1 && (min, max) == (0, char::MAX as i128),
        IntKind::Nanoseconds => int.step >= 1 && (min, max) == IntType::U64.bounds(),
    };
    ensure((fits(IntType::U64) || fits(IntType::I64)) && (min..=max).contains(&default) && suits_kind, BAD_QUANTIZER)?;
    Ok(int)
}

fn write_float(out: &mut Output, float: &Float) {
    out.choice(&FLOAT_TYPES, float.ty);
    match float.precision {
        Precision::Exact => out.number(0u8),
        Precision::Ranged(grid) => {
            out.number(1u8);
            [grid.min, grid.max, grid.scale].into_iter().for_each(|number| out.float(number));
        }
        Precision::Unbounded { scale } => {
            out.number(2u8);
            out.float(scale);
        }
        Precision::Angle { bits } => [3, bits].into_iter().for_each(|number| out.number(number)),
    }
    [float.clamp, float.infinite, float.is_duration].into_iter().for_each(|flag| out.number(flag));
    out.number(float.default);
}

fn read_float(input: &mut Input) -> Result<Float, FileError> {
    let ty = input.choice(&FLOAT_TYPES)?;
    let precision = match input.up_to(3u8)? {
        0 => Precision::Exact,
        1 => {
            let (min, max, scale) = (input.float()?, input.float()?, input.float()?);
            let is_held = ty.round(min) == min && ty.round(max) == max;
            ensure(is_held && min < max && (max - min).is_finite() && scale > 0.0, BAD_QUANTIZER)?;
            Precision::Ranged(Grid::with_scale(ty, min, max, scale)?)
        }
        2 => Precision::Unbounded { scale: input.float()? },
        _ => Precision::Angle { bits: input.up_to(32)? },
    };
    let (clamp, infinite, is_duration) = (input.flag()?, input.flag()?, input.flag()?);
    let is_sound = match precision {
        Precision::Ranged(grid) => !is_duration || (grid.min >= 0.0 && grid.max <= MAX_SECONDS),
        _ if is_duration => false,
        Precision::Exact => true,
        Precision::Unbounded { scale } => (0.9e-30..=1.1e30).contains(&scale),
        Precision::Angle { bits } => bits >= 1,
    };
    ensure(is_sound, BAD_QUANTIZER)?;
    let float = Float { ty, precision, default: 0, clamp, infinite, is_duration };
    Ok(Float { default: input.up_to(float.last())?, ..float })
}
