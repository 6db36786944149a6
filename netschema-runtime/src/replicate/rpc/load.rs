//! The limits on a connection's open calls, and the measure of how much of them is used.

use std::ops::{Add, AddAssign, SubAssign};

/// How many reliable calls may be open on a connection, and how many bytes of arguments. A call is open until it must
/// have run. One call may exceed the bytes, so that a call of any size can be made. The receiver enforces both,
/// so they are part of the wire format.
pub(super) const MAX_OPEN_CALLS: usize = 4096;
pub(super) const MAX_OPEN_BYTES: usize = 4 << 20;

/// A call's number is less than this far ahead of the oldest open reliable call. That bounds how many channels the
/// receiver must remember. It is part of the wire format.
pub(super) const SEQUENCE_WINDOW: u64 = 1 << 15;

/// A number of calls, and the bytes of their arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub calls: usize,
    pub bytes: usize,
}

impl Load {
    pub(crate) const LIMIT: Self = Self { calls: MAX_OPEN_CALLS, bytes: MAX_OPEN_BYTES };
    pub(crate) const HALF: Self = Self { calls: MAX_OPEN_CALLS / 2, bytes: MAX_OPEN_BYTES / 2 };

    /// One call.
    pub(crate) fn of(bytes: usize) -> Self {
        Self { calls: 1, bytes }
    }

    pub(crate) fn is_below(self, limit: Self) -> bool {
        self.calls < limit.calls && self.bytes < limit.bytes
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { calls: self.calls + other.calls, bytes: self.bytes + other.bytes }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, other: Self) {
        debug_assert!(self.calls >= other.calls && self.bytes >= other.bytes, "a call was removed twice");
        *self = Self { calls: self.calls - other.calls, bytes: self.bytes - other.bytes };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((MAX_OPEN_CALLS, MAX_OPEN_BYTES, SEQUENCE_WINDOW), (4096, 4_194_304, 32_768));
    }
}
