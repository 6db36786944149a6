use fastrand::Rng;
use proptest::prelude::*;

use super::Link;
use super::forms::{Value, byte, defaults, format, lane, list, numbers, random_values, text, token};
use crate::base::bits::BitReader;
use crate::value::format::{GroupKind, Motion};

const EDIT_BITS: usize = 8 * 12;

/// What it costs to turn `old` into `new`.
fn cost(kind: &GroupKind, old: &Value, new: &Value) -> usize {
    Link::resting(format([kind.clone()]), vec![old.clone()]).send(std::slice::from_ref(new))
}

fn scalars(values: impl IntoIterator<Item = u32>) -> Value {
    Value::List(values.into_iter().map(|value| vec![lane(value)]).collect())
}

fn noise(rng: &mut Rng, len: usize) -> Value {
    scalars((0..len).map(|_| rng.u32(..256)))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    /// Few values, runs and periods give a diff many wrong ways to line the lists up.
    #[test]
    fn scattered_edits_cost_the_same_each(seed: u64, edits in prop_oneof![Just(1usize), 2..80usize], pattern in 0..5) {
        let rng = &mut Rng::with_seed(seed);
        let max = [1, 3, 255, u32::MAX][rng.usize(..4)];
        let mut new = scalars((0..1000).map(|index| match pattern {
            0 => 0,
            1 => (index % 7) & max,
            2 => u32::from(rng.u8(..20) == 0),
            _ => rng.u32(..=max),
        }));
        let old = new.clone();
        for _ in 0..edits {
            let (at, element) = (rng.usize(..new.elements().len()), vec![lane(rng.u32(..=max))]);
            match rng.u8(..3) {
                0 => new.elements().insert(at, element),
                1 => drop(new.elements().remove(at)),
                _ => new.elements()[at] = element,
            }
        }
        let bits = cost(&list([numbers(1, max, Motion::Linear)], 0..=2000), &old, &new);
        prop_assert!(bits <= edits * EDIT_BITS, "{bits} bits");
    }

    #[test]
    fn long_insertions_and_removals_cost_their_contents(seed: u64, removed in 0..600usize, added in 0..600usize) {
        let rng = &mut Rng::with_seed(seed);
        let old = noise(rng, 2000);
        let mut new = old.clone();
        new.elements()[1990] = vec![lane(0)];
        new.elements().splice(1500..1500, noise(rng, added).elements().drain(..));
        new.elements().drain(100..100 + removed);
        let bits = cost(&list([byte()], 0..=4000), &old, &new);
        prop_assert!(bits <= 8 * added + 4 * EDIT_BITS, "{bits} bits");
    }

    #[test]
    fn unrelated_contents_cost_their_raw_bits(seed: u64, old in 0..2000usize, new in 0..2000usize) {
        let rng = &mut Rng::with_seed(seed);
        prop_assert!(cost(&list([byte()], 0..=2000), &noise(rng, old), &noise(rng, new)) <= 8 * new + 16);
    }
}

#[test]
fn a_changed_element_is_coded_against_the_old_one() {
    let rng = &mut Rng::with_seed(1);
    let mut fields = vec![numbers(1, u32::MAX, Motion::Label); 12];
    fields.push(list([byte()], 30..=40));
    let element = format(fields.clone());
    let kind = list(fields, 0..=1000);
    let old = Value::List((0..1000).map(|_| random_values(rng, &element)).collect());
    for at in [0, 500, 998] {
        let mut new = old.clone();
        new.elements()[at][5] = lane(rng.u32(..));
        assert!(cost(&kind, &old, &new) <= EDIT_BITS);

        let mut new = old.clone();
        new.elements()[at][12].elements()[20] = vec![lane(7)];
        assert!(cost(&kind, &old, &new) <= EDIT_BITS);

        for neighbour in [at.saturating_sub(1), at + 1] {
            let mut new = new.clone();
            new.elements().remove(neighbour);
            assert!(cost(&kind, &old, &new) <= EDIT_BITS);
        }
    }
}

#[test]
fn a_new_element_pays_only_for_the_lanes_that_it_uses() {
    let fields = vec![numbers(1, u32::MAX, Motion::Label); 40];
    let mut element = defaults(&format(fields.clone()));
    element[17] = lane(123_456_789);
    assert!(cost(&list(fields, 0..=10), &Value::List(Vec::new()), &Value::List(vec![element])) <= EDIT_BITS);
}

#[test]
fn thousands_of_edits_to_a_long_list_are_all_found() {
    let rng = &mut Rng::with_seed(2);
    let mut old = noise(rng, 100_000);
    let kept = old.elements().iter().enumerate().filter(|(index, _)| index % 50 != 0);
    let new = Value::List(kept.map(|(_, element)| element.clone()).collect());
    assert!(cost(&list([byte()], 0..=1 << 20), &old, &new) <= 2000 * 16);
}

#[test]
fn only_tokens_that_are_written_are_asked_for() {
    let names = |names: &[&str]| Value::List(names.iter().map(|name| vec![text(name), lane(1)]).collect());
    let kind = list([token(64), byte()], 0..=10);
    let link = Link::resting(format([kind, token(64)]), vec![names(&["sword", "bow", "axe"]), text("knight")]);
    let bits = link.send(&[names(&["sword", "bow", "a very long staff", "axe"]), text("knight")]);
    assert_eq!(*link.tokens.borrow(), [text("a very long staff").words().into()]);
    assert!(bits <= 40, "{bits} bits");
}

#[test]
fn a_token_must_be_known_and_fit_its_field() {
    let roomy = Link::resting(format([token(64)]), vec![text("")]);
    let (bytes, _) = roomy.write(&[text("sword")]);
    let tight = Link::resting(format([token(4)]), vec![text("")]);
    assert!(tight.read(&mut BitReader::new(&bytes)).is_err());
    assert!(Link { tokens: roomy.tokens, ..tight }.read(&mut BitReader::new(&bytes)).is_err());
}

#[test]
fn what_is_kept_is_found_far_beyond_an_insertion_or_a_removal() {
    let rng = &mut Rng::with_seed(3);
    for (removed, added) in [(0, 20_000), (20_000, 0), (20_000, 20_000)] {
        let old = noise(rng, 21_000);
        let mut new = old.clone();
        // A change at the end keeps the rest from being a common suffix.
        new.elements()[20_999] = vec![lane(0)];
        new.elements().splice(..removed, noise(rng, added).elements().drain(..));
        let bits = cost(&list([byte()], 0..=50_000), &old, &new);
        assert!(bits <= 8 * added + 3 * EDIT_BITS, "{bits} bits after removing {removed} and adding {added}");
    }
}
