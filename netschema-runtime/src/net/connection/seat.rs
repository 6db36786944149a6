//! What lets a client take its seat again on a new connection.

use std::fmt;
use std::time::Duration;

/// A secret that lets its holder return as the client that it was given to. It is 128 random bits, and works once.
///
/// See [`ServerConfig::keep_seats`](crate::ServerConfig::keep_seats).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SeatToken(pub(crate) [u8; 16]);

impl SeatToken {
    /// A token that was stored with [`to_bytes`](Self::to_bytes).
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The token, for a game that wants to return after it has been restarted.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }
}

// The token stays out of logs.
impl fmt::Debug for SeatToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SeatToken(..)")
    }
}

/// What a welcome says about the client's seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SeatGrant {
    pub token: SeatToken,
    /// How long the seat is kept after a connection is lost.
    pub kept_for: Duration,
    /// The highest request id that the server has seen from this seat. The client numbers its requests from there on, so that
    /// a late reply to a request of an earlier connection matches none of them.
    pub last_request: u64,
}
