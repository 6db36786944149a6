//! Messages of any size that arrive exactly once, in no particular order.
//!
//! A reliable message is cut into units, and a fragment carries as many adjacent units as fit its packet.

mod inbox;
mod outbox;

use std::ops::Range;

pub(crate) use inbox::{Inbox, Quota};
pub(crate) use outbox::Outbox;

const UNIT_BYTES: usize = 64;

/// Reliable messages up to this size go first and in order; larger ones take turns.
const SMALL_BYTES: usize = 1024;

/// Of each size, this many reliable messages of several units may be partly delivered, or more if they fit [`OPEN_BYTES`].
const OPEN_MESSAGES: usize = 4;
const OPEN_BYTES: usize = 1 << 20;

/// The streams keep far fewer reliable messages than this under way, so a peer with more gaps between its ids is at fault.
const MAX_GAPS: usize = 1 << 14;

const ID_ORDER: u32 = 10;
const LEN_ORDER: u32 = 4;

/// Counts a connection's reliable messages in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MessageId(u64);

/// The stream that a reliable message belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamId {
    Handshake,
    State,
    Call,
}

impl StreamId {
    const ALL: [Self; 3] = [Self::Handshake, Self::State, Self::Call];
    const BITS: u32 = 2;
}

fn units_of(len: usize) -> u64 {
    len.div_ceil(UNIT_BYTES).max(1) as u64
}

fn bytes_of(units: &Range<u64>, len: usize) -> Range<usize> {
    units.start as usize * UNIT_BYTES..len.min(units.end as usize * UNIT_BYTES)
}
