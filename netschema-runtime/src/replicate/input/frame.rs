//! The wire format of the input frames that a client sends.
//!
//! A frame either names a predicted object, or has the inputs of one type for consecutive ticks. The newest input comes
//! first, and each older one is coded against the input after it, so that redundant copies cost few bits.

use super::timeline::StampedInput;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::protocol::InputId;
use crate::protocol::input::InputTable;
use crate::{Tick, ViewTime};

/// The most inputs in one frame, and the most ticks that the game can give its controls to at once.
pub(super) const MAX_INPUTS: usize = 256;

/// Only this many low bits of a tick are sent. The server takes the matching tick nearest to its own.
const TICK_BITS: u32 = 12;

/// A view time is sent as a lag behind its input's tick, in steps of this fraction of a tick. The lag hardly changes
/// from one input to the next.
const LAG_STEPS_PER_TICK: u64 = 32;
const MAX_LAG: u64 = LAG_STEPS_PER_TICK << 16;

/// An input frame that has been read.
#[derive(Debug)]
pub(crate) enum InputFrame {
    /// Inputs up to this tick. The inputs themselves were passed to the reader's callback.
    Inputs(Tick),
    /// The client predicts this object, and wants an update even if the server has not changed it.
    Predicting(Slot),
}

impl InputFrame {
    pub(super) fn write_predicting(out: &mut BitWriter, slot: Slot) {
        out.put_bool(false);
        out.put_golomb(slot.0.into(), 5);
    }

    /// Writes the first of `inputs`, and returns how many it wrote. It goes on to older inputs while their ticks are
    /// consecutive and the frame stays within the `max_bits` for each one's tick.
    pub(super) fn write_inputs<'a>(
        out: &mut BitWriter,
        (id, table): (InputId, &InputTable),
        inputs: impl Iterator<Item = &'a StampedInput>,
        max_bits: impl Fn(Tick) -> usize,
    ) -> usize {
        let (frame_start, mut count, mut later) = (out.len(), 0, None::<&StampedInput>);
        for input in inputs.take(MAX_INPUTS) {
            let start = out.len();
            out.put_bool(true);
            match later {
                None => {
                    out.put_golomb(id.0.into(), 0);
                    put_tick(out, input.tick);
                    out.put_golomb(lag_of(input), 8);
                }
                Some(later) => put_signed(out, lag_of(input).cast_signed() - lag_of(later).cast_signed()),
            }
            table.write(out, &input.value, later.map(|later| &later.value));
            let is_too_long = out.len() - frame_start >= max_bits(input.tick);
            if later.is_some_and(|later| is_too_long || later.tick.since(input.tick) != 1) {
                out.truncate(start);
                break;
            }
            (later, count) = (Some(input), count + 1);
        }
        out.put_bool(false);
        count
    }

    /// Reads a frame that arrived in the tick `now`, and gives each of its inputs to `take`.
    pub(crate) fn read(
        input: &mut BitReader<'_>,
        tables: &[InputTable],
        now: Tick,
        mut take: impl FnMut(InputId, StampedInput),
    ) -> Result<Self, Malformed> {
        if !input.get_bool()? {
            let slot = u32::try_from(input.get_golomb(5)?).map_err(|_| Malformed("a slot of more than 32 bits"))?;
            return Ok(Self::Predicting(Slot(slot)));
        }
        let index = usize::try_from(input.get_golomb(0)?).unwrap_or(usize::MAX);
        let table = tables.get(index).ok_or(Malformed("an unknown type of input"))?;
        let (newest, mut lag) = (get_tick(input, now)?, input.get_golomb(8)?);
        let mut value = table.read(input, None)?;
        for tick in (0..=newest.0).rev().take(MAX_INPUTS).map(Tick) {
            let view_time = view_time_of(tick, lag);
            take(InputId(index as u16), StampedInput { tick, view_time, value: value.clone() });
            if !input.get_bool()? {
                return Ok(Self::Inputs(newest));
            }
            lag = lag.saturating_add_signed(get_signed(input)?);
            value = table.read(input, Some(&value))?;
        }
        Err(Malformed("too many inputs in one frame"))
    }
}

fn lag_of(StampedInput { tick, view_time, .. }: &StampedInput) -> u64 {
    let whole = tick.since(view_time.tick).saturating_mul(LAG_STEPS_PER_TICK).min(MAX_LAG);
    whole.saturating_sub((u64::from(view_time.part) * LAG_STEPS_PER_TICK + 128) / 256)
}

fn view_time_of(tick: Tick, lag: u64) -> ViewTime {
    let part = lag.wrapping_neg() % LAG_STEPS_PER_TICK * (256 / LAG_STEPS_PER_TICK);
    ViewTime { tick: Tick(tick.0.saturating_sub(lag.div_ceil(LAG_STEPS_PER_TICK))), part: part as u8 }
}

fn put_tick(out: &mut BitWriter, tick: Tick) {
    out.put(tick.0 % (1 << TICK_BITS), TICK_BITS);
}

fn get_tick(input: &mut BitReader<'_>, near: Tick) -> Result<Tick, Malformed> {
    let unused = u64::BITS - TICK_BITS;
    let offset = (input.get(TICK_BITS)?.wrapping_sub(near.0) << unused).cast_signed() >> unused;
    Ok(Tick(near.0.saturating_add_signed(offset)))
}

/// Writes a number in zigzag form, so that small numbers of either sign are short.
pub(super) fn put_signed(out: &mut BitWriter, number: i64) {
    out.put_golomb((number << 1 ^ number >> 63).cast_unsigned(), 2);
}

pub(super) fn get_signed(input: &mut BitReader<'_>) -> Result<i64, Malformed> {
    input.get_golomb(2).map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
}
