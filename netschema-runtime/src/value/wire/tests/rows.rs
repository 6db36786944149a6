use fastrand::Rng;
use proptest::prelude::*;

use super::Link;
use super::forms::{Value, defaults, evolve, format, lane, numbers, random_form, random_values};
use crate::base::bits::{BitReader, BitWriter};
use crate::value::format::Motion;
use crate::value::view::Roles;
use crate::value::wire::{read_escape, write_escape};

/// A random object's baselines, and its next values.
fn random_update(rng: &mut Rng) -> (Link, Vec<Value>) {
    let format = random_form(rng, 2);
    let mut ticks = || rng.u32(..=1024) >> rng.u32(..10);
    let (ahead, span) = (ticks(), ticks());
    let older = if ahead == 0 { defaults(&format) } else { random_values(rng, &format) };
    let newer = if ahead == 0 { older.clone() } else { evolve(rng, &format, &older) };
    let now = evolve(rng, &format, &newer);
    (Link::moving(format, [older, newer], ahead, span), now)
}

proptest! {
    #[test]
    fn any_row_arrives(seed: u64) {
        let (link, now) = random_update(&mut Rng::with_seed(seed));
        link.send(&now);
    }

    #[test]
    fn hidden_groups_leave_no_trace(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (mut link, now) = random_update(rng);
        let shown: Vec<_> = (0..now.len()).filter(|_| rng.bool()).collect();
        for (index, group) in link.format.groups.iter_mut().enumerate() {
            group.reach.audience = if shown.contains(&index) { Roles::OTHERS } else { Roles::OWNER };
        }
        let keep = |values: &[Value]| shown.iter().map(|&index| values[index].clone()).collect::<Vec<_>>();
        let narrow_form = format(shown.iter().map(|&index| link.format.groups[index].kind.clone()));
        let narrow = Link::moving(narrow_form, [keep(&link.older), keep(&link.newer)], link.ahead, link.span);

        let (bytes, len) = link.write(&now);
        prop_assert_eq!((bytes.clone(), len), narrow.write(&keep(&now)));
        let expected = (0..now.len()).map(|index| if shown.contains(&index) { &now } else { &link.newer }[index].clone());
        prop_assert_eq!(link.read(&mut BitReader::new(&bytes)), Ok(expected.collect()));
    }

    #[test]
    fn damaged_rows_are_refused_or_within_bounds(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (link, now) = random_update(rng);
        let (mut bytes, _) = link.write(&now);
        prop_assert!(link.read(&mut BitReader::new(&bytes[..rng.usize(..bytes.len())])).is_err());
        bytes.extend((0..64).map(|_| rng.u8(..)));
        for _ in 0..16 {
            let at = rng.usize(..bytes.len() - 63) >> rng.u32(..4);
            bytes[at] = [0, 0xff, bytes[at] ^ 1 << rng.u32(..8), rng.u8(..)][rng.usize(..4)];
            // Reading checks the bounds.
            let _ = link.read(&mut BitReader::new(&bytes));
        }
    }
}

#[test]
fn an_escape_is_consumed_and_is_not_a_row() {
    let (mut out, mut bytes) = (BitWriter::default(), Vec::new());
    write_escape(&mut out);
    out.put(0x55, 8);
    out.write_to(&mut bytes);
    let mut input = BitReader::new(&bytes);
    assert!(Link::resting(format([]), Vec::new()).read(&mut input.clone()).is_err());
    assert_eq!(read_escape(&mut input), Ok(true));
    assert_eq!(input.get(8), Ok(0x55));
    assert!(read_escape(&mut BitReader::new(&[])).is_err());
}

#[test]
fn a_change_is_marked_before_moving_groups_of_any_length() {
    for count in 1..40 {
        let format = format(vec![numbers(1, u32::MAX, Motion::Linear); count + 1]);
        let at = |moving: u32, still: u32| [vec![lane(moving); count], vec![lane(still)]].concat();
        let link = Link::moving(format, [at(0, 0), at(5000, 0)], 1, 1);
        for moving in [10_000, 12_345, u32::MAX] {
            assert!(link.send(&at(moving, 0)) < link.send(&at(moving, 1)));
        }
    }
}

#[test]
fn a_marker_is_refused_if_nothing_moves() {
    let format = format([numbers(1, 0xffff, Motion::Linear)]);
    let link = Link::resting(format.clone(), defaults(&format));
    assert!(link.read(&mut BitReader::new(&[0b0010_0000, 0xff, 0xff, 0xff])).is_err());
}

#[test]
fn one_field_of_300_costs_its_index_and_its_value() {
    let format = format(vec![numbers(1, 0xffff, Motion::Linear); 300]);
    let link = Link::resting(format.clone(), defaults(&format));
    for field in 0..300 {
        let mut now = link.newer.clone();
        now[field] = lane(field as u32);
        assert!(link.send(&now) <= 9 + 16 + 6);
    }
}
