//! The server's report of when inputs reached it, and the statistics that both ends derive from the reports.

use std::ops::Range;

use super::frame::{get_signed, put_signed};
use crate::Tick;
use crate::base::bits::{BitReader, BitWriter, Malformed};

/// The inputs that reached the server in one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InputReport {
    /// The newest tick that had arrived before these inputs, or 0 if they are the client's first.
    pub known: Tick,
    /// The newest tick in the first frame to arrive. That frame has waited longest, so it gives the worst delay.
    pub newest: Tick,
    /// The first server tick that could use the inputs.
    pub arrived: Tick,
    /// How many of the ticks after `known` the server ran without their inputs.
    pub missed: u64,
}

impl InputReport {
    /// Four Golomb codes of the greatest length.
    pub(crate) const MAX_BITS: usize = 4 * (2 * u64::BITS as usize + 1);

    /// The ticks whose pulses the server has not used and never will.
    pub(crate) fn missed_ticks(self) -> Range<Tick> {
        let first = self.known.0.saturating_add(1);
        Tick(first)..Tick(first.saturating_add(self.missed))
    }

    /// Writes the report into a packet of the tick `now`.
    pub(crate) fn write(self, out: &mut BitWriter, now: Tick) {
        out.put_golomb(now.since(self.arrived), 0);
        put_signed(out, self.newest.0.wrapping_sub(self.arrived.0).cast_signed());
        out.put_golomb(self.newest.since(self.known).saturating_sub(1), 0);
        out.put_golomb(self.missed, 0);
    }

    pub(crate) fn read(input: &mut BitReader<'_>, now: Tick) -> Result<Self, Malformed> {
        let arrived = Tick(now.0.saturating_sub(input.get_golomb(0)?));
        let newest = Tick(arrived.0.saturating_add_signed(get_signed(input)?));
        let known = Tick(newest.0.saturating_sub(input.get_golomb(0)?).saturating_sub(1));
        Ok(Self { known, newest, arrived, missed: input.get_golomb(0)? })
    }
}

/// How early or late a client's inputs reach the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputStats {
    /// How many ticks the most recent input had to spare. It is 0 if the input came just in time, and negative if it
    /// was late. Of several inputs that arrive together, the oldest counts.
    pub margin: i64,
    /// How many ticks the server has run without their input, because it was late, lost or never given. They are
    /// counted when a later input arrives.
    pub missed: u64,
}

impl InputStats {
    /// These statistics, updated with one more report.
    pub(crate) fn with(self, InputReport { known, newest, arrived, missed }: InputReport) -> Self {
        // No input was due before a client's first.
        let (oldest, missed) = if known == Tick(0) { (newest.0, 0) } else { (known.0.saturating_add(1), missed) };
        Self { margin: oldest.wrapping_sub(arrived.0).cast_signed(), missed: self.missed.saturating_add(missed) }
    }
}
