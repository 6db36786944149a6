use fastrand::Rng;

use super::Link;
use super::forms::{Value, format, rotation};
use crate::base::bits::BitReader;
use crate::value::wire::rotation::PredictedRotation;

/// A body that turns at a steady rate: a point that travels along a great circle of the quaternions.
struct Spin {
    start: [f64; 4],
    toward: [f64; 4],
    radians_per_tick: f64,
}

impl Spin {
    fn random(rng: &mut Rng, radians_per_tick: f64) -> Self {
        let dot = |a: [f64; 4], b: [f64; 4]| (0..4).map(|axis| a[axis] * b[axis]).sum::<f64>();
        let unit = |q: [f64; 4]| q.map(|component| component / dot(q, q).sqrt());
        let [start, other] = [(); 2].map(|()| unit([(); 4].map(|()| rng.f64() - 0.5)));
        let toward = unit(std::array::from_fn(|axis| other[axis] - dot(start, other) * start[axis]));
        Self { start, toward, radians_per_tick }
    }

    /// Its smallest three.
    fn lanes(&self, tick: u32, bits: u32) -> Vec<u32> {
        let (sin, cos) = (f64::from(tick) * self.radians_per_tick / 2.0).sin_cos();
        let q: [f64; 4] = std::array::from_fn(|axis| cos * self.start[axis] + sin * self.toward[axis]);
        let largest = (0..4).max_by(|&a, &b| q[a].abs().total_cmp(&q[b].abs())).unwrap();
        let half = f64::from((1u32 << (bits - 1)) - 1);
        let code = |axis: usize| (half + q[axis] * half * 2f64.sqrt().copysign(q[largest])).round() as u32;
        [largest as u32].into_iter().chain((0..4).filter(|&axis| axis != largest).map(code)).collect()
    }

    /// What the update `ahead` ticks after `tick + span` costs, and whether the largest component changes on the way.
    fn cost(&self, tick: u32, bits: u32, ahead: u32, span: u32) -> (usize, bool) {
        let [older, newer, now] = [tick, tick + span, tick + span + ahead].map(|tick| self.lanes(tick, bits));
        let has_switched = older[0] != newer[0] || newer[0] != now[0];
        (link(bits, older, newer, ahead, span).send(&[Value::Lanes(now)]), has_switched)
    }
}

fn link(bits: u32, older: Vec<u32>, newer: Vec<u32>, ahead: u32, span: u32) -> Link {
    Link::moving(format([rotation(bits)]), [older, newer].map(|lanes| vec![Value::Lanes(lanes)]), ahead, span)
}

fn mean(costs: impl Iterator<Item = usize> + Clone) -> f64 {
    costs.clone().sum::<usize>() as f64 / costs.count() as f64
}

#[test]
fn a_steady_spin_costs_about_its_rounding_at_any_precision_and_speed() {
    let rng = &mut Rng::with_seed(1);
    for bits in 3..=32 {
        for speed in [0.02, 0.2, 0.6] {
            for (ahead, span) in [(1, 1), (3, 2), (4, 2)] {
                let costs: Vec<_> = (0..100).map(|_| Spin::random(rng, speed).cost(0, bits, ahead, span).0).collect();
                let cost = mean(costs.into_iter());
                // A number that travels far is expected to have a large error, so a small one has a longer codeword.
                let limit = if bits <= 12 { 16.0 } else { 30.0 };
                assert!(cost <= limit, "{cost} bits for {bits} bits at {speed} radians, {ahead} ahead of {span}");
            }
        }
    }
}

#[test]
fn a_change_of_the_largest_component_costs_little() {
    let rng = &mut Rng::with_seed(2);
    let costs: Vec<_> = (0..5000).map(|tick| Spin::random(rng, 0.05).cost(tick, 11, 4, 2)).collect();
    let cost = |switched| mean(costs.iter().filter(move |cost| cost.1 == switched).map(|cost| cost.0));
    assert!(cost(true) <= cost(false) + 1.0, "{} bits against {}", cost(true), cost(false));
}

#[test]
fn any_lanes_arrive_whether_or_not_they_are_unit_quaternions() {
    let rng = &mut Rng::with_seed(3);
    for bits in 3..=32 {
        for _ in 0..300 {
            let [older, newer, now] = [(); 3].map(|()| Value::random(rng, &rotation(bits)).words());
            let [ahead, span] = [(); 2].map(|()| (rng.u32(..=1024) >> rng.u32(..11)).max(1));
            let link = link(bits, older, newer.clone(), ahead, span);
            link.send(&[Value::Lanes(now)]);
            link.send(&[Value::Lanes(newer)]);
            // Reading checks the bounds.
            let _ = link.read(&mut BitReader::new(&rng.u128(..).to_le_bytes()));
        }
    }
}

/// Every platform must make these predictions. At 32 bits, a difference in the arithmetic is likely to show.
#[test]
fn the_predictions_are_pinned() {
    let mut checksum = 0u64;
    for n in 0..2000u64 {
        let max = (1 << (5 + n % 28)) - 2;
        let lanes = |nudge: u64| [n / 3 % 4, n * 7919 % 1000, n * 104_729 % 900 + nudge, n * 31 % 800 + nudge / 2];
        let [newer, older] = [0, n % 97].map(|nudge| {
            let [largest, a, b, c] = lanes(nudge);
            [largest, a * max / 1000, b * max / 1000, c * max / 1000]
        });
        let predicted = PredictedRotation::new(newer, older, max, (1 + n % 13) as f64 / 3.0);
        for (code, travel) in [0, 1, 2].map(|slot| predicted.component(predicted.largest(), slot)) {
            checksum = checksum.wrapping_mul(31).wrapping_add(code) ^ travel.cast_unsigned();
        }
    }
    assert_eq!(checksum, 16_424_800_062_487_617_094);
}
