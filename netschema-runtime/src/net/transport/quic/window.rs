//! Turns off quinn's congestion control.
//!
//! The connection layer backs off by itself, by choosing what not to send. A second controller beneath it could only
//! delay or drop what it has chosen.
//!
//! A fixed window remains, but it limits the capacity that the transport reports and never blocks quinn. A blocked
//! quinn sends only probes, each after twice the wait of the last, and so stays silent long after an outage has ended.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::congestion::{Controller, ControllerFactory};

/// Bounds what quinn remembers for a peer that acknowledges nothing.
const WINDOW_BYTES: u64 = 2 * 1024 * 1024;

/// quinn paces any window that fits in 32 bits, in slices of 2 ms. With one flush a tick, that would hold back all but
/// the first slice.
const UNPACED: u64 = 1 << 32;

/// With no MTU discovery, no packet is larger.
const PACKET_BYTES: u64 = 1200;

/// How many more full packets the window of a [`FixedWindow`] has room for.
pub(super) fn room(controller: &dyn Controller) -> usize {
    ((controller.window() - UNPACED) / PACKET_BYTES) as usize
}

#[derive(Clone, Default)]
pub(super) struct FixedWindow {
    /// Never less than quinn's own count.
    in_flight_bytes: u64,
}

impl Controller for FixedWindow {
    /// Always large enough not to block quinn. The part above `UNPACED` encodes the [`room`], since quinn gives out its
    /// controller only as a trait object.
    fn window(&self) -> u64 {
        UNPACED + WINDOW_BYTES.saturating_sub(self.in_flight_bytes)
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

    fn on_congestion_event(&mut self, _now: Instant, _sent: Instant, _persistent: bool, lost_bytes: u64) {
        self.in_flight_bytes = self.in_flight_bytes.saturating_sub(lost_bytes);
    }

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
