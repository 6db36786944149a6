//! The messages on a [`Bus`].

use super::pipe::Segment;
use super::{Bus, EdgeId};
use crate::Tick;
use crate::value::wire::{Bytes, fields};

/// More than a message takes besides its payload.
const HEADER_BYTES: usize = 128;
/// Longer messages would only hold up those behind them.
const MAX_PAYLOAD_BYTES: usize = 256 << 10;
/// How many messages are read at a time, so that a flood cannot keep a tick from ending.
pub(super) const MAX_MESSAGES: usize = 1 << 16;

/// How much of a stream fits one message.
pub(super) fn payload_bytes(bus: &dyn Bus) -> usize {
    bus.max_message_bytes().saturating_sub(HEADER_BYTES).clamp(HEADER_BYTES, MAX_PAYLOAD_BYTES)
}

/// One of an edge's tries at following its origin. They are numbered upwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attempt {
    pub edge: EdgeId,
    pub number: u64,
}

/// One run of an origin. Another may reuse its ticks and ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunId(pub u64);

/// An origin's answer to an [`Attempt`]. A join that arrives twice can get two, which must not be mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LinkId(pub u64);

/// A part of one tick of the state stream.
#[derive(Debug)]
pub(super) struct Fragment {
    pub run: RunId,
    pub tick: Tick,
    pub offset: usize,
    pub is_last: bool,
    pub bytes: Bytes,
}

/// The layouts of `Join` and `Mismatch` are the same in every wire version.
#[derive(Debug)]
pub(super) enum Message {
    Join {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    /// Refuses a join, with what the origin has.
    Mismatch {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    Segment {
        attempt: Attempt,
        link: LinkId,
        segment: Segment,
    },
    /// The sender has given up on the link, or does not know it.
    Close {
        attempt: Attempt,
        link: LinkId,
        why: String,
    },
    Fragment(Fragment),
    /// The origin has been dropped.
    Stopped(RunId),
}

fields!(struct EdgeId { 0 });
fields!(struct RunId { 0 });
fields!(struct LinkId { 0 });
fields!(struct Attempt { edge, number });
fields!(struct Fragment { run, tick, offset, is_last, bytes });
fields!(enum Message {
    0 Join { attempt, version, fingerprint },
    1 Mismatch { attempt, version, fingerprint },
    2 Segment { attempt, link, segment },
    3 Close { attempt, link, why },
    4 Fragment(fragment),
    5 Stopped(run),
});
