use std::collections::HashMap;
use std::f32::consts::FRAC_1_SQRT_2;

use netschema_layout::Level;

use super::{LaneReader, QuantizeBuffer, quantize_into};
use crate::value::format::{GroupKind, Motion, RowFormat};
use crate::value::heap::{Heap, Row};
use crate::value::view::{Reach, Roles};
use crate::{Protocol, Replicated, State, Token};

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(crate = crate)]
enum Tool {
    Bare,
    Named(#[net(max = 3)] Token, u64),
}

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(crate = crate, level = midground)]
struct Sample {
    #[net(range = -1.0..=1.0, bits = 5)]
    a: [f32; 3],
    #[net(quat, bits = 4, audience = owner | team)]
    b: [f32; 4],
    #[net(max = 4, default = "hi", level = foreground)]
    c: String,
    #[net(max = 3, key(range = 0..=2), notify)]
    d: HashMap<u8, Option<Tool>>,
    #[net(each(range = 3..=9))]
    e: [u8; 17],
    #[net(step = 0.5, notify)]
    f: f64,
    #[net(unit, bits = 3)]
    g: [f32; 3],
}

crate::protocol! {
    #[net(crate = crate)]
    Samples { states: [Sample], audiences: [team, guild] }
}

/// A state as the store would hold it.
struct Stored {
    lanes: Vec<u32>,
    heap: Heap,
}

impl Stored {
    fn default(format: &RowFormat) -> Self {
        Self { lanes: format.defaults.clone(), heap: Heap::default() }
    }

    fn of(value: &Sample, format: &RowFormat) -> Self {
        let mut buffer = QuantizeBuffer::default();
        quantize_into(&mut buffer, value, format).unwrap();
        Self::new(format, buffer.lanes().to_vec(), buffer.blobs())
    }

    fn new(format: &RowFormat, mut lanes: Vec<u32>, blobs: impl Iterator<Item = impl AsRef<[u32]>>) -> Self {
        let mut heap = Heap::default();
        let sequences = format.groups.iter().filter(|group| matches!(group.kind, GroupKind::Sequence(_)));
        for (group, blob) in sequences.zip(blobs) {
            lanes[group.offset as usize] = heap.insert(blob.as_ref().into()).0;
        }
        Self { lanes, heap }
    }

    fn row(&self) -> Row<'_> {
        Row { lanes: &self.lanes, heap: &self.heap }
    }
}

fn format() -> RowFormat {
    RowFormat::of_state(Samples::TABLES, 0)
}

#[test]
fn a_form_has_a_group_for_each_vector_and_the_reach_of_each_field() {
    let format = format();
    let shape = format.groups.iter().map(|group| match group.kind {
        GroupKind::Numbers(numbers) => (group.field, group.lanes().len(), Some(numbers.motion)),
        GroupKind::Wide { motion, .. } => (group.field, 2, Some(motion)),
        GroupKind::Sequence(_) => (group.field, 1, None),
    });
    let linear = Some(Motion::Linear);
    let expected =
        [(0, 3, linear), (1, 4, linear), (2, 1, None), (3, 1, None), (4, 1, None), (5, 2, linear), (6, 2, linear)];
    assert_eq!(Vec::from_iter(shape), expected);
    assert_eq!(format.defaults.len() as u64, Sample::DESCRIPTOR.size.lanes);

    let reach = |group: usize| format.groups[group].reach;
    assert_eq!(reach(0), Reach { level: Level::Midground, ..Reach::EVERYONE });
    assert_eq!(reach(1).audience, Roles(Roles::OWNER.0 | Roles::named(1).0));
    assert_eq!(reach(2).level, Level::Foreground);
}

#[test]
fn the_default_lanes_are_the_wire_default() {
    let format = format();
    let default = Sample::dequantize(&mut LaneReader::new(Stored::default(&format).row(), &format));
    assert_eq!((default.c.as_str(), default.e), ("hi", [3; 17]));
    assert_eq!(default, Sample::wire_default());
}

/// Any words within the bounds of `format`. `blobs` takes its variable-size values; without it they go in line.
fn arbitrary(format: &RowFormat, rng: &mut fastrand::Rng, mut blobs: Option<&mut Vec<Vec<u32>>>) -> Vec<u32> {
    let mut words = Vec::new();
    for group in &format.groups {
        match &group.kind {
            GroupKind::Numbers(numbers) => {
                words.extend(numbers.max[..numbers.count.into()].iter().map(|&max| rng.u32(..=max)))
            }
            GroupKind::Wide { max, .. } => {
                let code = rng.u64(..=max);
                words.extend([code as u32, (code >> 32) as u32]);
            }
            GroupKind::Sequence(sequence) => {
                let mut blob = vec![rng.u32(sequence.count.clone())];
                (0..blob[0]).for_each(|_| blob.extend(arbitrary(&sequence.element, rng, None)));
                words.push(blob.len() as u32);
                match &mut blobs {
                    Some(blobs) => blobs.push(blob),
                    None => words.extend(blob),
                }
            }
        }
    }
    words
}

#[test]
fn any_lanes_in_bounds_are_a_value_that_can_be_stored_again() {
    let (format, mut rng) = (format(), fastrand::Rng::with_seed(1));
    for _ in 0..500 {
        let mut blobs = Vec::new();
        let lanes = arbitrary(&format, &mut rng, Some(&mut blobs));
        let stored = Stored::new(&format, lanes, blobs.iter());
        let value = Sample::dequantize(&mut LaneReader::new(stored.row(), &format));
        assert_eq!(
            crate::value::reflect::read(Samples::TABLES, 0, &mut LaneReader::new(stored.row(), &format)).field("f"),
            Some(&crate::value::reflect::Value::Float(value.f))
        );
        let again = Sample::dequantize(&mut LaneReader::new(Stored::of(&value, &format).row(), &format));
        assert_eq!((again.a, again.c, again.d, again.e), (value.a, value.c, value.d, value.e));
    }
}

#[test]
fn a_notify_field_gives_its_old_and_new_value() {
    let format = format();
    let changed = Sample { d: [(1, Some(Tool::Named("axe".into(), 2)))].into(), f: 1.5, ..Sample::wire_default() };
    let (old, new) = (Stored::default(&format), Stored::of(&changed, &format));
    let notify = |field| {
        let mut found = None;
        Samples::notify(
            Sample::ID,
            field,
            &mut LaneReader::new(old.row(), &format),
            &mut LaneReader::new(new.row(), &format),
            &mut |change| found = Some(change),
        );
        found
    };
    assert!(matches!(notify(5), Some(SamplesNotify::Sample(SampleChange::F { old: 0.0, new: 1.5 }))));
    assert_eq!(format!("{:?}", notify(3).unwrap()), r#"Sample(D { old: {}, new: {1: Some(Named("axe", 2))} })"#);
    assert!(notify(0).is_none());
}

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(crate = crate)]
struct Lamp {
    #[net(default = [0.0, 0.0, 0.0, 1.0], interpolate)]
    colour: [f32; 4],
    #[net(quat, interpolate)]
    rotation: [f32; 4],
}

fn halfway(from: [f32; 4], to: [f32; 4]) -> Lamp {
    shifted(from, from, to, 0.5)
}

fn shifted(value: [f32; 4], from: [f32; 4], to: [f32; 4], fraction: f64) -> Lamp {
    let [mut lamp, from, to] = [value, from, to].map(|floats| Lamp { colour: floats, rotation: floats });
    super::shift(&mut lamp, &from, &to, fraction);
    lamp
}

#[test]
fn a_value_is_shifted_by_the_difference_of_two_others() {
    let about_z = |angle: f32| [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()];
    let turned = shifted(about_z(1.0), about_z(0.2), about_z(0.8), 0.5).rotation;
    assert!(turned.iter().zip(about_z(1.3)).all(|(a, b)| (a - b).abs() < 1e-5), "{turned:?}");
    let moved = shifted([1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], 0.25).colour;
    assert_eq!(moved, [1.0, -0.25, 0.25, 0.0]);
}

#[test]
fn only_a_declared_quaternion_is_interpolated_as_a_rotation() {
    let lamp = halfway([0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(lamp.colour, [0.5, 0.0, 0.0, 0.5]);
    assert_eq!(lamp.rotation, [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2]);

    // It takes the shorter arc even if it has drifted from length 1.
    assert_eq!(halfway([0.0, 0.0, 0.0, 1.25], [0.0, 0.0, 0.0, -1.25]).rotation, [0.0, 0.0, 0.0, 1.25]);
}

#[test]
fn a_quaternion_that_is_no_rotation_is_held() {
    let identity = [0.0, 0.0, 0.0, 1.0];
    for bad in [[0.0; 4], [f32::INFINITY, 0.0, 0.0, 1.0]] {
        assert_eq!(halfway(identity, bad).rotation, identity);
        assert_eq!(halfway(bad, identity).rotation, bad);
    }
}
