use fastrand::Rng;

use super::Link;
use super::forms::{Value, defaults, format, lane, numbers, walker, walker_values};
use crate::value::format::{GroupKind, Motion};

/// What the last of three versions of a lone group costs, a tick apart.
fn cost(kind: GroupKind, [older, newer, now]: [Value; 3]) -> usize {
    Link::moving(format([kind]), [vec![older], vec![newer]], 1, 1).send(&[now])
}

#[test]
fn a_straight_line_costs_little_at_any_lag() {
    let at = |tick: u32| walker_values([1000 + 17 * tick, 90_000 - 9 * tick, 500, (1000 + 7 * tick) % 1024, 100, 0]);
    for (ahead, span) in [(1, 1), (3, 1), (3, 3), (2, 7), (15, 15)] {
        let bits = Link::moving(walker(), [at(0), at(span)], ahead, span).send(&at(span + ahead));
        assert!(bits <= if ahead == 1 { 5 } else { 12 }, "{bits} bits at {ahead} ahead of {span}");
    }
}

#[test]
fn a_curve_costs_about_its_rounding() {
    let at = |tick: u32| {
        let angle = f64::from(tick) / 37.0;
        let [x, y] = [angle.cos(), angle.sin()].map(|axis| (5000.0 + 600.0 * axis) as u32);
        walker_values([x, y, 500, (angle / std::f64::consts::TAU * 1024.0) as u32 % 1024, 100, 0])
    };
    let send = |tick| Link::moving(walker(), [at(tick), at(tick + 1)], 1, 1).send(&at(tick + 2));
    assert!((0..200).map(send).sum::<usize>() <= 200 * 10);
}

#[test]
fn a_wide_number_is_predicted() {
    let at = |tick: u32| Value::Lanes(vec![tick.wrapping_mul(1 << 31), 7 + tick / 2]);
    assert!(cost(GroupKind::Wide { max: u64::MAX, motion: Motion::Linear }, [0, 1, 2].map(at)) <= 6);
}

#[test]
fn a_number_that_jumped_and_stayed_does_not_pay_for_the_jump_again() {
    assert!(cost(numbers(1, u32::MAX, Motion::Linear), [0, 1_000_000, 1_000_000].map(lane)) <= 8);
}

#[test]
fn a_spawn_costs_no_more_than_its_raw_bits_and_a_few() {
    let rng = &mut Rng::with_seed(3);
    let link = Link::moving(walker(), [defaults(&walker()), defaults(&walker())], 0, 0);
    for _ in 0..100 {
        let now = walker_values([204_800, 204_800, 204_800, 1023, 100, 7].map(|max| rng.u32(..=max)));
        assert!(link.send(&now) <= 74 + 9);
    }
}
