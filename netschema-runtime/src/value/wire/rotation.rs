//! Predicts a quantized rotation from its angular velocity.
//!
//! A rotation's lanes are its "smallest three": the index of the quaternion's largest component, then the other three
//! components. Those do not change linearly, and they change their meaning when another component becomes the largest.
//! The prediction is therefore made on whole quaternions, by continuing the great arc through the two baselines.
//!
//! Both ends must get the same result. This uses only `+`, `-`, `*`, `/` and `sqrt`, which IEEE 754 defines to the last
//! bit and which Rust never fuses or reorders. No other function of floats may be used here.

/// The largest index of a component.
pub(super) const MAX_INDEX: u64 = 3;

/// The square of the longest arc that is followed, in radians from the older baseline to now. A longer one is more than
/// a full turn of the object, and is more likely to come from a jump than from a spin.
const MAX_ARC_SQUARED: f64 = 16.0;
/// The most terms of the series in [`weights`].
const MAX_TERMS: u32 = 24;
/// The series ends once a term moves the prediction by less than this many quantization steps.
const TOLERANCE: f64 = 1.0 / 16.0;

/// A predicted rotation. Its components are in quantization steps from zero.
pub(super) struct PredictedRotation {
    newer: [f64; 4],
    now: [f64; 4],
    /// The largest code of a component. Zero has half this code.
    max: u64,
}

impl PredictedRotation {
    /// Continues the turn from `older` to `newer` by `ratio` times its angle. The lanes need not be of unit quaternions.
    pub(super) fn new(newer: [u64; 4], older: [u64; 4], max: u64, ratio: f64) -> Self {
        let half = (max / 2) as f64;
        let (newer, mut older) = (quaternion(newer, half), quaternion(older, half));
        // A quaternion and its negation are the same rotation, and the shorter arc is the likelier.
        if dot(newer, older) < 0.0 {
            older = older.map(|component| -component);
        }
        let chord = std::array::from_fn(|axis| newer[axis] - older[axis]);
        let [forward, back] = weights(ratio, dot(chord, chord) / length_squared(half), half);
        Self { newer, now: std::array::from_fn(|axis| forward * newer[axis] - back * older[axis]), max }
    }

    /// The index of the component that is predicted to be the largest.
    pub(super) fn largest(&self) -> usize {
        (1..4).fold(0, |best, axis| if self.now[axis].abs() > self.now[best].abs() { axis } else { best })
    }

    /// The predicted code of the `slot`th of the three components that are kept if `largest` is left out, and the number
    /// of steps that this component has travelled since the newer baseline.
    #[inline]
    pub(super) fn component(&self, largest: usize, slot: usize) -> (u64, i64) {
        let axis = slot + usize::from(slot >= largest);
        // Of a quaternion and its negation, the lanes hold the one whose largest component is positive.
        let value = if self.now[largest] < 0.0 { -self.now[axis] } else { self.now[axis] };
        // These casts round towards zero, and saturate.
        let code = (value + (self.max / 2) as f64 + 0.5) as u32;
        (u64::from(code).min(self.max), ((self.now[axis] - self.newer[axis]).abs() + 0.5) as i64)
    }
}

/// The squared length of a unit quaternion, in steps. The `half` steps on each side of zero reach to 1/√2.
fn length_squared(half: f64) -> f64 {
    2.0 * half * half
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

fn quaternion([largest, codes @ ..]: [u64; 4], half: f64) -> [f64; 4] {
    let [a, b, c] = codes.map(|code| f64::from(code as u32) - half);
    let rest = length_squared(half) - a * a - b * b - c * c;
    let left_out = if rest > 0.0 { rest.sqrt() } else { 0.0 };
    match largest {
        0 => [left_out, a, b, c],
        1 => [a, left_out, b, c],
        2 => [a, b, left_out, c],
        _ => [a, b, c, left_out],
    }
}

/// The weights of the newer and the older baseline: `sin(t·θ) / sin θ` for `t = ratio + 1` and for `t = ratio`, where
/// `θ` is the arc between the baselines.
///
/// `sin` differs between platforms, so this sums the power series in `cos θ - 1`, which is half of `-chord_squared`. A
/// slow turn needs two or three terms.
fn weights(ratio: f64, chord_squared: f64, half: f64) -> [f64; 2] {
    let times = [ratio + 1.0, ratio];
    if times[0] * times[0] * chord_squared > MAX_ARC_SQUARED {
        return [1.0, 0.0];
    }
    let (mut terms, mut sums) = (times, times);
    for n in (1..=MAX_TERMS).map(f64::from) {
        let factor = -0.5 * chord_squared / (n * (2.0 * n + 1.0));
        for ((term, sum), time) in terms.iter_mut().zip(&mut sums).zip(times) {
            *term *= (time * time - n * n) * factor;
            *sum += *term;
        }
        if (terms[0].abs() + terms[1].abs()) * half < TOLERANCE {
            break;
        }
    }
    sums
}
