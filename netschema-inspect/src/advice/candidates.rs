//! Chooses the attributes that are worth trying for a field, given how it was used.

use netschema_layout::{Bounds, Number, Settings};
use netschema_runtime::layout::{Audience, Float, FloatType, Int, IntKind, IntType, Layout, Leaf, Precision};

use super::usage::{Usage, is_exact};
use crate::cost::{Change, Field};

/// How many times larger a coarser step is. That is two bits less.
const COARSER: f64 = 4.0;
/// About how many steps the range of an exact float is cut into, if its numbers show no step of their own.
const STEPS_FOR_EXACT: f64 = 65_536.0;
/// The rates to try, in updates a second. Motion is tried only at the first.
const RATES: [u32; 2] = [10, 1];

/// Attributes as a schema would have them, and what they do.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) attributes: String,
    pub(super) change: Change,
}

pub(super) fn for_field(field: &Field, usage: &Usage, tick_rate: u32) -> Vec<Candidate> {
    let mut candidates = if let Layout::Leaf(leaf) = &field.layout { quantizers(leaf, usage) } else { Vec::new() };
    let state = field.state.descriptor;
    let is_motion = field.declared.is_some_and(|it| it.replication.interpolate || it.layout.interpolates());
    let declared_rate = field.declared.and_then(|declared| state.rate_of(declared)).unwrap_or(f32::INFINITY);
    for rate in RATES.into_iter().take(if is_motion { 1 } else { RATES.len() }) {
        let period = u64::from(tick_rate.div_ceil(rate));
        if usage.changes > 0 && period > 1 && (is_motion || !field.is_nested) && (rate as f32) < declared_rate {
            candidates.push(match is_motion {
                true => {
                    Candidate { attributes: format!("rate = {rate} on the object"), change: Change::ObjectRate(period) }
                }
                false => Candidate { attributes: format!("rate = {rate}"), change: Change::FieldRate(period) },
            });
        }
    }
    // Others need an object's motion to draw it, and a field of an object without an owner would be sent to no one.
    let is_public = field.declared.map_or(state.audience, |declared| state.audience_of(declared)) == [Audience::All];
    let is_position = field.declared.is_some_and(|declared| declared.replication.position);
    if is_public && !field.is_nested && !is_motion && !is_position && 10 * usage.owned_updates >= 9 * usage.updates {
        candidates.push(Candidate { attributes: "audience = owner".to_owned(), change: Change::OnlyOwner });
    }
    candidates
}

fn quantizers(leaf: &Leaf, usage: &Usage) -> Vec<Candidate> {
    let candidates = match (*leaf, leaf.axes().first()) {
        (Leaf::Int(int), _) if int.kind == IntKind::Plain => vec![fitted_int(usage.range(leaf), usage.step(leaf))],
        (Leaf::Direction(direction), _) => {
            vec![fewer_bits(direction.bits, Settings { unit: true, ..Settings::NONE }, |it| {
                floats(direction.ty, direction.len, it)
            })]
        }
        (Leaf::Rotation(rotation), _) => {
            vec![fewer_bits(rotation.bits, Settings { quat: true, ..Settings::NONE }, |it| floats(rotation.ty, 4, it))]
        }
        (Leaf::Vector(vector), Some(axis)) if vector.is_quaternion() => {
            vec![fewer_bits(14, Settings { quat: true, ..Settings::NONE }, |it| floats(axis.ty, 4, it))]
        }
        (_, Some(&Float { precision: Precision::Angle { bits }, .. })) => {
            vec![fewer_bits(bits, Settings { angle: true, ..Settings::NONE }, |it| like(leaf, it))]
        }
        (_, Some(axis)) if !axis.is_duration => fitted_floats(leaf, usage),
        _ => Vec::new(),
    };
    candidates.into_iter().flatten().collect()
}

fn candidate(attributes: String, leaf: Option<Leaf>) -> Option<Candidate> {
    Some(Candidate { attributes, change: Change::Quantizer(Box::new(leaf?)) })
}

fn fitted_int(range: Option<[Number; 2]>, step: Option<f64>) -> Option<Candidate> {
    let [Number::Int(min), Number::Int(max)] = range? else { return None };
    // The steps of a range that holds zero are counted from there.
    let step = step.map(|step| step as i128).filter(|&step| step > 1 && (min > 0 || max < 0 || min % step == 0));
    // A range has two values at least. It grows toward zero, since the type may have no room on the other side.
    let (min, max) = if max > 0 { (min.min(max - 1), max) } else { (min, max.max(min + 1)) };
    let range = [Bounds { min: Number::Int(min), max: Number::Int(max) }];
    let int = Int::new(
        if min < 0 { IntType::I64 } else { IntType::U64 },
        &Settings { range: &range, step: step.map(Number::Int), ..Settings::NONE },
    );
    candidate(
        format!("range = {min}..={max}{}", step.map_or(String::new(), |step| format!(", step = {step}"))),
        int.ok().map(Leaf::Int),
    )
}

/// The range that was used, first with the step that was used and then with a coarser one.
fn fitted_floats(leaf: &Leaf, usage: &Usage) -> Vec<Option<Candidate>> {
    let Some([min, max]) = usage
        .range(leaf)
        .map(|ends| ends.map(Number::to_f64))
        .filter(|[min, max]| min < max && (max - min).is_finite())
    else {
        return Vec::new();
    };
    let round_step = || is_exact(leaf).then(|| 10f64.powf(((max - min) / STEPS_FOR_EXACT).log10().round()));
    let Some(step) = usage.step(leaf).or_else(round_step) else { return Vec::new() };
    let with_step = |step: f64| {
        // An end that only rounding has put past a step still counts as that step.
        let step = shortened(step);
        let ends = [(min / step + 1e-3).floor() * step, (max / step - 1e-3).ceil() * step];
        let decimals = (6.0 - step.log10()).max(0.0) as usize;
        let [min, max] = ends.map(|end| format!("{end:.decimals$}").parse().unwrap_or(end));
        let range = &[Bounds { min: Number::Float(min), max: Number::Float(max) }];
        let fitted = like(leaf, &Settings { range, step: Some(Number::Float(step)), ..Settings::NONE });
        candidate(format!("range = {min}..={max}, step = {step}"), fitted)
    };
    vec![with_step(step), with_step(COARSER * step)]
}

fn fewer_bits(
    bits: u32,
    settings: Settings<'static>,
    leaf_of: impl FnOnce(&Settings<'_>) -> Option<Leaf>,
) -> Option<Candidate> {
    let bits = bits.checked_sub(2)?;
    candidate(format!("bits = {bits}"), leaf_of(&Settings { bits: Some(Number::Int(bits.into())), ..settings }))
}

/// A float or a vector like `leaf`, with other attributes.
fn like(leaf: &Leaf, settings: &Settings<'_>) -> Option<Leaf> {
    match leaf {
        Leaf::Float(float) => Float::new(float.ty, settings).ok().map(Leaf::Float),
        _ => floats(leaf.axes().first()?.ty, leaf.axes().len(), settings),
    }
}

fn floats(ty: FloatType, len: usize, settings: &Settings<'_>) -> Option<Leaf> {
    // Each of these is rebuilt, so that it no longer borrows the settings.
    match netschema_layout::Leaf::floats(ty, len, settings).ok()? {
        netschema_layout::Leaf::Vector(vector) => Some(Leaf::Vector(vector)),
        netschema_layout::Leaf::Direction(direction) => Some(Leaf::Direction(direction)),
        netschema_layout::Leaf::Rotation(rotation) => Some(Leaf::Rotation(rotation)),
        _ => None,
    }
}

/// A step without the digits that only rounding has given it.
pub(super) fn shortened(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.6e}").parse().unwrap_or(number) }
}
