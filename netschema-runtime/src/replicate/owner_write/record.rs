//! The wire format of a record of writes.
//!
//! ```text
//! record   = time id teleport { 1 state baseline covered length row } 0
//! time     = 0               the same as in the packet's previous record
//!          | 1 low_bits      the client's estimate of the server's time at the newest write
//! teleport = 0, or 1 more than the age of the first record after a teleport, until that is acknowledged
//! baseline = 0 write_epoch   the row is coded against the defaults
//!          | ahead span      the row is coded against two acknowledged values of the same write epoch
//! covered  = one bit for each of the state's switchable fields: whether the write is meant to change it
//! ```
//!
//! A record may race with a correction, a change of owner or a despawn. The server then skips its rows by their
//! lengths, so it needs no history for objects that the client does not own.

use super::history::BaselineTicks;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::net::connection::SendTick;
use crate::world::store::{WriteEpoch, WriteTime};
use crate::{Tick, ViewTime};

/// Some of a state's [switchable](crate::protocol::tables::StateTable::switchable) fields, by index.
pub(crate) type FieldSet = smallvec::SmallVec<[u16; 4]>;

/// The order of the Golomb code of a row's length in bits.
pub(super) const LENGTH_ORDER: u32 = 5;

/// Only this many low bits of a record's time are sent. The server takes the matching time nearest to its own.
const TIME_BITS: u32 = 16;
pub(super) const MAX_TIME_BITS: usize = 1 + TIME_BITS as usize;

/// Writes when a record's writes were made. `previous` is the time of the packet's previous record.
pub(super) fn write_time(out: &mut BitWriter, made_at: ViewTime, previous: Option<ViewTime>) {
    out.put_bool(previous != Some(made_at));
    if previous != Some(made_at) {
        let steps = (made_at.as_ticks() * f64::from(WriteTime::STEPS_PER_TICK)).round() as u64;
        out.put(steps % (1 << TIME_BITS), TIME_BITS);
    }
}

/// Reads a time that arrived in the tick `now`, or `None` if it is that of the packet's previous record.
pub(super) fn read_time(input: &mut BitReader<'_>, now: Tick) -> Result<Option<ViewTime>, Malformed> {
    if !input.get_bool()? {
        return Ok(None);
    }
    let now_in_steps = now.0.wrapping_mul(WriteTime::STEPS_PER_TICK.into()) as u16;
    let offset = (input.get(TIME_BITS)? as u16).wrapping_sub(now_in_steps).cast_signed();
    Ok(Some(ViewTime::at(now.0 as f64 + f64::from(offset) / f64::from(WriteTime::STEPS_PER_TICK))))
}

/// Writes the send tick of the first record after a teleport. The server can tell from that whether the teleport is new,
/// whichever records were lost.
pub(super) fn write_teleport(out: &mut BitWriter, first: Option<SendTick>, send_tick: SendTick) {
    out.put_golomb(first.map_or(0, |first| send_tick.0 - first.0 + 1), 0);
}

pub(super) fn read_teleport(input: &mut BitReader<'_>, send_tick: SendTick) -> Result<Option<SendTick>, Malformed> {
    Ok(input.get_golomb(0)?.checked_sub(1).map(|age| SendTick(send_tick.0.saturating_sub(age))))
}

/// What a state's row is coded against.
#[derive(Clone, Copy, Debug)]
pub(super) enum RowBaseline {
    /// No write of this epoch has been acknowledged yet. Only such a row names its epoch, since a later row's baselines
    /// imply it.
    Defaults(WriteEpoch),
    Acknowledged(BaselineTicks),
}

impl RowBaseline {
    const WRITE_EPOCH_ORDER: u32 = 16;

    pub(super) fn ticks(self) -> Option<BaselineTicks> {
        if let Self::Acknowledged(ticks) = self { Some(ticks) } else { None }
    }

    pub(super) fn write(self, out: &mut BitWriter, send_tick: SendTick) {
        out.put_golomb(self.ticks().map_or(0, |ticks| send_tick.0 - ticks.newer.0), 2);
        match self {
            Self::Defaults(write_epoch) => out.put_golomb(write_epoch.0, Self::WRITE_EPOCH_ORDER),
            Self::Acknowledged(BaselineTicks { newer, older }) => out.put_golomb(newer.0 - older.0, 1),
        }
    }

    pub(super) fn read(input: &mut BitReader<'_>, send_tick: SendTick) -> Result<Self, Malformed> {
        let before = |tick: SendTick, distance| {
            tick.0.checked_sub(distance).map(SendTick).ok_or(Malformed("a write against one before the connection"))
        };
        Ok(match input.get_golomb(2)? {
            0 => Self::Defaults(WriteEpoch(input.get_golomb(Self::WRITE_EPOCH_ORDER)?)),
            ahead => {
                let newer = before(send_tick, ahead)?;
                Self::Acknowledged(BaselineTicks { newer, older: before(newer, input.get_golomb(1)?)? })
            }
        })
    }
}
