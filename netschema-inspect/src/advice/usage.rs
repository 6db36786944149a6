//! How much of its declared range and precision a field used in a match.

use netschema_layout::Number;
use netschema_layout::lanes::{self, SequenceLayout, codes_of};
use netschema_runtime::layout::{IntKind, Layout, Leaf, Precision};

use crate::cost::numbers;

/// The steps that an exact float is tried against, as their numbers in one unit.
const ROUND_SCALES: [f64; 10] = [1.0, 2.0, 4.0, 8.0, 10.0, 20.0, 40.0, 100.0, 200.0, 1000.0];

#[derive(Debug, Default)]
pub(super) struct Usage {
    /// How many objects have had the field, and how often it changed in all of them.
    pub(super) objects: u64,
    pub(super) changes: u64,
    /// How many updates those objects had, and in how many of them they had an owner.
    pub(super) updates: u64,
    pub(super) owned_updates: u64,
    /// The least and the greatest code on each axis.
    extremes: Option<[[u64; 4]; 2]>,
    /// The most elements or bytes, if it is a collection or a string.
    pub(super) longest: Option<usize>,
    /// The first codes, and on each axis the greatest common divisor of the differences from those.
    first_codes: Option<[u64; 4]>,
    divisors: [u64; 4],
    /// A bit for each of the round steps that some number is no multiple of.
    missed_steps: u16,
}

impl Usage {
    pub(super) fn add(&mut self, layout: &Layout, value: &[u32], is_first: bool) {
        *(if is_first { &mut self.objects } else { &mut self.changes }) += 1;
        if SequenceLayout::of(layout).is_some() {
            self.longest = self.longest.max(Some(lanes::elements(value).0));
        }
        let Layout::Leaf(leaf) = layout else { return };
        let codes = codes_of(leaf, value);
        let first_codes = *self.first_codes.get_or_insert(codes);
        let [least, greatest] = self.extremes.get_or_insert([codes; 2]);
        for (axis, number) in numbers(leaf, value).into_iter().enumerate() {
            (least[axis], greatest[axis]) = (least[axis].min(codes[axis]), greatest[axis].max(codes[axis]));
            self.divisors[axis] = gcd(self.divisors[axis], codes[axis].abs_diff(first_codes[axis]));
            if is_exact(leaf) {
                let misses = |scale: f64| leaf.axes()[axis].ty.round((number * scale).round() / scale) != number;
                (0..).zip(ROUND_SCALES).for_each(|(bit, scale)| self.missed_steps |= u16::from(misses(scale)) << bit);
            }
        }
    }

    /// The least and the greatest number on any axis. A duration is in seconds.
    pub(super) fn range(&self, leaf: &Leaf) -> Option<[Number; 2]> {
        let [least, greatest] = self.extremes?;
        if let Leaf::Int(int) = leaf {
            let ends = [least[0], greatest[0]].map(|code| int.dequantize(code));
            let seconds = |nanoseconds: i128| Number::Float(nanoseconds as f64 / 1e9);
            return Some(if int.kind == IntKind::Nanoseconds { ends.map(seconds) } else { ends.map(Number::Int) });
        }
        let end = |codes: [u64; 4], outer: fn(f64, f64) -> f64| {
            let ends = leaf.axes().iter().zip(codes).map(|(axis, code)| axis.ty.round(axis.dequantize(code)));
            ends.reduce(outer).map(Number::Float)
        };
        Some([end(least, f64::min)?, end(greatest, f64::max)?])
    }

    /// The coarsest step that tells all its numbers apart as they were. It is `None` if they never differed, and for
    /// an exact float that is no multiple of any round step.
    pub(super) fn step(&self, leaf: &Leaf) -> Option<f64> {
        match leaf {
            _ if self.divisors == [0; 4] => None,
            Leaf::Int(int) if int.kind == IntKind::Char => None,
            Leaf::Int(int) if int.kind == IntKind::Nanoseconds => Some(self.divisors[0] as f64 * int.step as f64 / 1e9),
            Leaf::Int(int) => Some(self.divisors[0] as f64 * int.step as f64),
            _ if is_exact(leaf) => {
                ROUND_SCALES.get(self.missed_steps.trailing_ones() as usize).map(|scale| scale.recip())
            }
            _ => {
                let varied = leaf.axes().iter().zip(self.divisors).filter(|&(_, divisor)| divisor > 0);
                varied.map(|(axis, divisor)| axis.step() * divisor as f64).reduce(f64::min)
            }
        }
    }
}

pub(super) fn is_exact(leaf: &Leaf) -> bool {
    leaf.axes().first().is_some_and(|axis| axis.precision == Precision::Exact)
}

fn gcd(a: u64, b: u64) -> u64 {
    if a == 1 || b == 0 { a } else { gcd(b, a % b) }
}
