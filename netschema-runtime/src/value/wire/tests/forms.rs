//! Forms and values to test with, written out or drawn at random.

use std::ops::RangeInclusive;
use std::sync::Arc;

use fastrand::Rng;

use crate::value::format::{Group, GroupKind, Motion, Numbers, RowFormat, Sequence};
use crate::value::heap::Handle;
use crate::value::view::Reach;

/// The value of one group.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Lanes(Vec<u32>),
    List(Vec<Vec<Value>>),
}

pub(super) fn format(kinds: impl IntoIterator<Item = GroupKind>) -> RowFormat {
    let mut format = RowFormat::default();
    for (field, kind) in (0..).zip(kinds) {
        let group = Group { offset: format.defaults.len() as u32, field, reach: Reach::EVERYONE, kind };
        match Value::default_of(&group.kind) {
            Value::Lanes(lanes) => format.defaults.extend(lanes),
            Value::List(_) => format.defaults.push(Handle::DEFAULT.0),
        }
        format.groups.push(group);
    }
    format
}

pub(super) fn numbers(count: u8, max: u32, motion: Motion) -> GroupKind {
    GroupKind::Numbers(Numbers { count, max: [max; 4], motion, is_rotation: false })
}

/// A `quat` with this many `bits`.
pub(super) fn rotation(bits: u32) -> GroupKind {
    let max = (u32::MAX >> (32 - bits)) - 1;
    GroupKind::Numbers(Numbers { count: 4, max: [3, max, max, max], motion: Motion::Linear, is_rotation: true })
}

pub(super) fn byte() -> GroupKind {
    numbers(1, 255, Motion::Linear)
}

pub(super) fn list(element: impl IntoIterator<Item = GroupKind>, count: RangeInclusive<u32>) -> GroupKind {
    sequence(format(element), count, false)
}

pub(super) fn token(max: u32) -> GroupKind {
    sequence(format([byte()]), 0..=max, true)
}

fn sequence(element: RowFormat, count: RangeInclusive<u32>, token: bool) -> GroupKind {
    let default = Value::List(vec![defaults(&element); *count.start() as usize]).words().into();
    GroupKind::Sequence(Arc::new(Sequence { element, count, default, token }))
}

/// A position to a centimetre in 2 km, a yaw, a health and a stance.
pub(super) fn walker() -> RowFormat {
    use Motion::{Label, Linear, Wrapping};
    format([numbers(3, 204_800, Linear), numbers(1, 1023, Wrapping), numbers(1, 100, Linear), numbers(1, 7, Label)])
}

pub(super) fn walker_values([x, y, z, yaw, health, stance]: [u32; 6]) -> Vec<Value> {
    vec![Value::Lanes(vec![x, y, z]), lane(yaw), lane(health), lane(stance)]
}

pub(super) fn lane(value: u32) -> Value {
    Value::Lanes(vec![value])
}

pub(super) fn text(text: &str) -> Value {
    Value::List(text.bytes().map(|byte| vec![lane(byte.into())]).collect())
}

pub(super) fn defaults(format: &RowFormat) -> Vec<Value> {
    format.groups.iter().map(|group| Value::default_of(&group.kind)).collect()
}

pub(super) fn random_form(rng: &mut Rng, depth: u32) -> RowFormat {
    format((0..rng.usize(0..6)).map(|_| random_kind(rng, depth)))
}

fn random_kind(rng: &mut Rng, depth: u32) -> GroupKind {
    let motion = [Motion::Label, Motion::Linear, Motion::Linear, Motion::Wrapping][rng.usize(..4)];
    let max = |rng: &mut Rng, bits: u32| {
        let all = u64::MAX >> (64 - if rng.u8(..4) == 0 { bits } else { rng.u32(1..=bits) });
        if motion == Motion::Wrapping || rng.bool() { all } else { rng.u64(..=all) }
    };
    match rng.u8(..if depth == 0 { 7 } else { 10 }) {
        0 => GroupKind::Wide { max: max(rng, 64), motion },
        1 => rotation(rng.u32(3..=32)),
        2..7 => GroupKind::Numbers(Numbers {
            count: rng.u8(1..=4),
            max: [(); 4].map(|()| max(rng, 32) as u32),
            motion,
            is_rotation: false,
        }),
        7 => token(rng.u32(..9)),
        _ => {
            let max = rng.u32(..if depth == 1 { 80 } else { 8 });
            sequence(random_form(rng, depth - 1), if rng.u8(..4) == 0 { max..=max } else { 0..=max }, false)
        }
    }
}

pub(super) fn random_values(rng: &mut Rng, format: &RowFormat) -> Vec<Value> {
    format.groups.iter().map(|group| Value::random(rng, &group.kind)).collect()
}

/// Leaves some values, moves or edits some and replaces a few.
pub(super) fn evolve(rng: &mut Rng, format: &RowFormat, values: &[Value]) -> Vec<Value> {
    let next = |(group, value): (&Group, &Value)| match rng.u8(..8) {
        0..3 => value.clone(),
        3 => Value::random(rng, &group.kind),
        _ => value.nudged(rng, &group.kind),
    };
    format.groups.iter().zip(values).map(next).collect()
}

/// The largest value of each number in a group that is not a sequence.
fn maxima(kind: &GroupKind) -> Vec<u64> {
    match kind {
        GroupKind::Numbers(numbers) => numbers.max[..numbers.count.into()].iter().map(|&max| max.into()).collect(),
        GroupKind::Wide { max, .. } => vec![*max],
        GroupKind::Sequence(_) => unreachable!(),
    }
}

impl Value {
    fn default_of(kind: &GroupKind) -> Self {
        match kind {
            GroupKind::Sequence(sequence) => Self::parse(kind, &sequence.default),
            _ => Self::from_numbers(kind, |_, max| max / 2),
        }
    }

    fn from_numbers(kind: &GroupKind, mut number: impl FnMut(usize, u64) -> u64) -> Self {
        let numbers = maxima(kind).into_iter().enumerate().map(|(index, max)| number(index, max));
        Self::Lanes(match kind {
            GroupKind::Wide { .. } => numbers.flat_map(|number| [number as u32, (number >> 32) as u32]).collect(),
            _ => numbers.map(|number| number as u32).collect(),
        })
    }

    fn number(kind: &GroupKind, lanes: &[u32], index: usize) -> u64 {
        match kind {
            GroupKind::Wide { .. } => u64::from(lanes[0]) | u64::from(lanes[1]) << 32,
            _ => lanes[index].into(),
        }
    }

    pub(super) fn random(rng: &mut Rng, kind: &GroupKind) -> Self {
        let GroupKind::Sequence(sequence) = kind else {
            return Self::from_numbers(kind, |_, max| [0, max, rng.u64(..=max)][rng.usize(..8).min(2)]);
        };
        Self::List((0..rng.u32(sequence.count.clone())).map(|_| random_values(rng, &sequence.element)).collect())
    }

    fn nudged(&self, rng: &mut Rng, kind: &GroupKind) -> Self {
        let GroupKind::Sequence(sequence) = kind else {
            let (lanes, reach) = (self.words(), 1 << rng.u32(..12));
            let step =
                |index, max| Self::number(kind, &lanes, index).saturating_add_signed(rng.i64(-reach..=reach)).min(max);
            return Self::from_numbers(kind, step);
        };
        let mut elements = self.clone().elements().clone();
        for _ in 0..rng.usize(1..6) {
            let (at, len) = (rng.usize(..=elements.len()), elements.len() as u32);
            match rng.u8(..4) {
                0 if len < *sequence.count.end() => elements.insert(at, random_values(rng, &sequence.element)),
                _ if at == elements.len() => {}
                1 if len > *sequence.count.start() => drop(elements.remove(at)),
                2 => elements[at..].rotate_left(1),
                _ => elements[at] = evolve(rng, &sequence.element, &elements[at]),
            }
        }
        Self::List(elements)
    }

    /// The lanes or the blob.
    pub(super) fn words(&self) -> Vec<u32> {
        let elements = match self {
            Self::Lanes(lanes) => return lanes.clone(),
            Self::List(elements) => elements,
        };
        let mut blob = vec![elements.len() as u32];
        for value in elements.iter().flatten() {
            let words = value.words();
            blob.extend(matches!(value, Self::List(_)).then_some(words.len() as u32));
            blob.extend(words);
        }
        blob
    }

    /// The reverse of [`Self::words`], which panics unless `words` are a value of `kind`.
    pub(super) fn parse(kind: &GroupKind, words: &[u32]) -> Self {
        let GroupKind::Sequence(sequence) = kind else {
            return Self::from_numbers(kind, |index, max| {
                let number = Self::number(kind, words, index);
                assert!(number <= max);
                number
            });
        };
        assert!(sequence.count.contains(&words[0]));
        let mut rest = &words[1..];
        let mut next = |group: &Group| {
            let len = match group.kind {
                GroupKind::Sequence(_) => *rest.split_off_first().unwrap() as usize,
                _ => group.lanes().len(),
            };
            Self::parse(&group.kind, rest.split_off(..len).unwrap())
        };
        let elements = (0..words[0]).map(|_| sequence.element.groups.iter().map(&mut next).collect()).collect();
        assert!(rest.is_empty());
        Self::List(elements)
    }

    pub(super) fn elements(&mut self) -> &mut Vec<Vec<Self>> {
        match self {
            Self::List(elements) => elements,
            Self::Lanes(_) => panic!("not a list"),
        }
    }
}
