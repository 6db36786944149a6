//! The ids of objects and clients, and tick numbers.

use std::fmt;

pub(crate) use super::mask::Slot;

/// The id of an object, which is the same on the server and on every client.
///
/// The id of a destroyed object is never given to another object.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetId {
    pub(crate) slot: Slot,
    /// Counts the slot's uses from 1, so that 0 names no object.
    pub(crate) generation: u32,
}

impl NetId {
    /// The id of no object, and the default of a `ref` field.
    pub const NONE: Self = Self { slot: Slot(0), generation: 0 };

    /// Whether this is [`NetId::NONE`].
    pub const fn is_none(self) -> bool {
        self.generation == 0
    }

    /// This id, unless it is [`NetId::NONE`].
    pub(crate) fn some(self) -> Option<Self> {
        (!self.is_none()).then_some(self)
    }

    /// The id of a client's `number`th predicted spawn, counted from 1. No server has its slot.
    pub(crate) fn provisional(number: u32) -> Self {
        Self { slot: Slot(u32::MAX), generation: number }
    }

    pub(crate) fn is_provisional(self) -> bool {
        self == Self::provisional(self.generation)
    }

    /// The id as one number, for logs and scripts.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.slot.0 as u64
    }

    /// The inverse of [`NetId::to_bits`].
    pub const fn from_bits(bits: u64) -> Self {
        match (bits >> 32) as u32 {
            0 => Self::NONE,
            generation => Self { slot: Slot(bits as u32), generation },
        }
    }
}

impl fmt::Display for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_none() { f.write_str("no object") } else { write!(f, "object {}v{}", self.slot.0, self.generation) }
    }
}

impl fmt::Debug for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A connection's place in the server's table of clients. Indices are dense and are reused, so they index other tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClientIndex(pub usize);

/// One connection of one client. A client that reconnects gets a new id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(crate) u32);

impl ClientId {
    /// The id of no client, and the default of a `client` field.
    pub const NONE: Self = Self(0);

    /// This id, unless it is [`ClientId::NONE`].
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }

    /// The id as a number, for logs and scripts.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`ClientId::to_bits`].
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// A step of the server's simulation. It is 64 bits wide, so it never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub u64);

impl Tick {
    /// The number of ticks from `earlier` to this tick, or 0 if `earlier` is in fact later.
    pub const fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}", self.0)
    }
}
