//! Durations, whose attributes are in seconds.
//!
//! With a range, a duration is a float of seconds, so that a step such as 1/60 adds up to whole seconds. Without one it
//! is an integer of nanoseconds, which keeps a `Duration` exactly.

use crate::number::{MAX_SECONDS, nanoseconds};
use crate::{Checked, Float, FloatType, Int, IntKind, IntType, Layout, Leaf, Precision, Settings, Violation};

impl<'a> Layout<'a> {
    /// Checks a duration.
    #[doc(hidden)]
    pub const fn duration(settings: &Settings<'a>) -> Checked<'a> {
        let message = "a duration takes only `range`, `step`, `bits`, `clamp` and `default`";
        tri!(settings.only(&["range", "step", "bits", "clamp", "default"], message));
        Ok(Self::Leaf(if settings.range.is_empty() {
            Leaf::Int(tri!(unbounded(settings)))
        } else {
            Leaf::Float(tri!(ranged(settings)))
        }))
    }
}

const fn ranged(settings: &Settings) -> Result<Float, Violation> {
    if settings.step.is_none() && settings.bits.is_none() {
        return Err(violation!(Some("range"), "a duration's `range` needs a precision", help = "add `step` or `bits`"));
    }
    let float = tri!(Float::new(FloatType::F64, settings));
    if !matches!(float.precision, Precision::Ranged(grid) if grid.min >= 0.0 && grid.max <= MAX_SECONDS) {
        return Err(Violation::at("range", "the range of a duration is in seconds, from 0 to 10,000,000,000"));
    }
    if float.step() < 0.999e-9 {
        let attribute = if settings.step.is_some() { "step" } else { "bits" };
        return Err(Violation::at(attribute, "this precision is finer than the nanoseconds that a duration holds"));
    }
    Ok(Float { is_duration: true, ..float })
}

const fn unbounded(settings: &Settings) -> Result<Int, Violation> {
    tri!(settings.only(&["step", "default"], "this has no effect on a duration without a `range`"));
    let step = match settings.step {
        None => 1,
        Some(step) if let Some(step @ 1..) = nanoseconds(step) => step,
        Some(_) => {
            return Err(violation!(
                Some("step"),
                "without a `range`, the step of a duration is a whole number of nanoseconds, written in seconds",
                help = "add a `range`, or use a step such as 0.001"
            ));
        }
    };
    let int = tri!(Int::new(IntType::U64, &Settings { varint: true, ..Settings::NONE }));
    let int = Int { step, kind: IntKind::Nanoseconds, ..int };
    if let Some(default) = &settings.default { int.with_default(default) } else { Ok(int) }
}
