//! Numbers that were moving between the baselines, as errors from the line through them.

use super::number::{OUT_OF_RANGE, unzigzag, zigzag};
use super::{BitReader, BitWriter, Malformed};
use crate::form::{Motion, Numbers};

fn shortest(numbers: &Numbers, lane: usize, difference: i64) -> i64 {
    let unused = if numbers.motion == Motion::Wrapping { u64::from(numbers.max[lane] | 1).leading_zeros() } else { 0 };
    difference << unused >> unused
}

fn predict(numbers: &Numbers, lane: usize, newer: u32, older: u32, ahead: u32, span: u32) -> i64 {
    i64::from(newer) + shortest(numbers, lane, i64::from(newer) - i64::from(older)) * i64::from(ahead) / i64::from(span)
}

pub(super) fn write(out: &mut BitWriter, numbers: &Numbers, [now, newer, older]: [&[u32]; 3], ahead: u32, span: u32) {
    for lane in 0..now.len() {
        let error = i64::from(now[lane]) - predict(numbers, lane, newer[lane], older[lane], ahead, span);
        out.put_golomb(zigzag(shortest(numbers, lane, error)), ahead.ilog2());
    }
}

pub(super) fn read(
    input: &mut BitReader<'_>,
    numbers: &Numbers,
    lanes: &mut [u32],
    older: &[u32],
    ahead: u32,
    span: u32,
) -> Result<(), Malformed> {
    for lane in 0..lanes.len() {
        let error = unzigzag(input.get_golomb(ahead.ilog2())?);
        let value = predict(numbers, lane, lanes[lane], older[lane], ahead, span).wrapping_add(error);
        let max = numbers.max[lane];
        let value = if numbers.motion == Motion::Wrapping { value & i64::from(max) } else { value };
        lanes[lane] = u32::try_from(value).ok().filter(|&value| value <= max).ok_or(OUT_OF_RANGE)?;
    }
    Ok(())
}
