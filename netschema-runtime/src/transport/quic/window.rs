//! A congestion controller that stays out of the way.
//!
//! The server backs off by itself, by choosing what not to send. A second controller beneath it could only delay or
//! drop what it chose.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::congestion::{Controller, ControllerFactory};

/// Bounds what quinn remembers for a peer that acknowledges nothing.
const WINDOW_BYTES: u64 = 2 * 1024 * 1024;

/// quinn paces any window that fits in 32 bits, in slices of 2 ms. Flushed once a tick, that would hold back all but
/// the first slice.
const UNPACED: u64 = 1 << 32;

#[derive(Clone, Default)]
pub(super) struct FixedWindow {
    /// Never less than quinn's own count, which decides once this reaches the window.
    in_flight_bytes: u64,
}

impl Controller for FixedWindow {
    fn window(&self) -> u64 {
        if self.in_flight_bytes < WINDOW_BYTES { UNPACED } else { WINDOW_BYTES }
    }

    fn initial_window(&self) -> u64 {
        UNPACED
    }

    fn on_sent(&mut self, _now: Instant, bytes: u64, _last_packet: u64) {
        self.in_flight_bytes += bytes;
    }

    fn on_end_acks(&mut self, _now: Instant, in_flight_bytes: u64, _app_limited: bool, _largest: Option<u64>) {
        self.in_flight_bytes = in_flight_bytes;
    }

    fn on_congestion_event(&mut self, _now: Instant, _sent: Instant, _persistent: bool, _lost_bytes: u64) {}

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(Self::default())
    }
}
