//! A client's settings.

use std::fmt;
use std::time::Duration;

use crate::{Bandwidth, SeatToken};

/// Bounds the delay that the margin adds, and with it the versions that each moving object keeps.
const MAX_RENDER_MARGIN: u32 = 30;

/// A client's settings.
#[derive(Clone)]
#[must_use]
pub struct ClientConfig {
    pub(super) credentials: Vec<u8>,
    pub(super) seat_token: Option<SeatToken>,
    pub(super) linger: Duration,
    pub(super) bandwidth: Bandwidth,
    pub(super) timeout: Duration,
    pub(super) request_timeout: Duration,
    pub(super) max_events: usize,
    pub(super) max_objects: usize,
    pub(super) max_state_bytes: usize,
    pub(super) render_margin: u32,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            credentials: Vec::new(),
            seat_token: None,
            linger: Duration::from_secs(3),
            bandwidth: Bandwidth::UpTo(500_000),
            timeout: Duration::from_secs(10),
            request_timeout: Duration::from_secs(10),
            max_events: 1 << 16,
            max_objects: 1 << 20,
            max_state_bytes: 1 << 30,
            render_margin: 1,
        }
    }
}

impl ClientConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Bytes that the server's game sees when it decides whether to accept this client, such as a login ticket. At most
    /// 16 KiB.
    pub fn credentials(self, credentials: impl Into<Vec<u8>>) -> Self {
        Self { credentials: credentials.into(), ..self }
    }

    /// Returns to the seat of an earlier client's [token](crate::Client::seat_token), as a game does that was restarted. The
    /// server ignores the credentials then, and answers [`NoSeat`](crate::DisconnectReason::NoSeat) if the seat is gone.
    pub fn seat_token(self, token: SeatToken) -> Self {
        Self { seat_token: Some(token), ..self }
    }

    /// How long [`disconnect`](crate::Client::disconnect) waits for the reliable calls that were made before it to arrive.
    /// Default: 3 seconds.
    pub fn linger(self, linger: Duration) -> Self {
        Self { linger, ..self }
    }

    /// How much may be sent to the server. Default: up to 500 kB a second.
    pub fn bandwidth(self, bandwidth: Bandwidth) -> Self {
        Self { bandwidth, ..self }
    }

    /// How long the server may stay silent, and how long the game may leave its event queue full. Default: 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a request without a `timeout` waits for its reply. Default: 10 seconds.
    pub fn request_timeout(self, request_timeout: Duration) -> Self {
        Self { request_timeout, ..self }
    }

    /// How many events may wait to be polled before the server is held back. Default: 65,536.
    pub fn max_events(self, max_events: usize) -> Self {
        Self { max_events: max_events.max(1), ..self }
    }

    /// How many objects the client will hold. It disconnects from a server that sends more. Default: 1,048,576.
    pub fn max_objects(self, max_objects: usize) -> Self {
        Self { max_objects, ..self }
    }

    /// About how much memory the client's objects may take, with their recent versions. The client disconnects from a
    /// server that sends more. Default: 1 GiB.
    pub fn max_state_bytes(self, max_state_bytes: usize) -> Self {
        Self { max_state_bytes, ..self }
    }

    /// How many of the server's updates may be lost in a row without a pause in what is shown, up to 30. Each adds a
    /// tick to the delay of [`render_time`](crate::Client::render_time). Default: 1.
    pub fn render_margin(self, ticks: u32) -> Self {
        Self { render_margin: ticks.min(MAX_RENDER_MARGIN), ..self }
    }
}

// The credentials are a secret, and stay out of logs.
impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("bandwidth", &self.bandwidth)
            .field("timeout", &self.timeout)
            .field("max_events", &self.max_events)
            .field("max_objects", &self.max_objects)
            .field("max_state_bytes", &self.max_state_bytes)
            .field("render_margin", &self.render_margin)
            .finish_non_exhaustive()
    }
}
