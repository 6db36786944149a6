//! The input clock, which is set by the server's reports of when inputs arrived.
//!
//! A report names the tick in which a packet arrived, whatever ticks its inputs were for. The measured delay therefore
//! does not depend on this clock, so following it cannot oscillate.

use std::collections::VecDeque;

use super::downlink_clocks::DownlinkClocks;
use super::slew::{HarmfulError, SlewedClock};
use super::window::{DelayRange, DelayWindow};
use crate::Tick;
use crate::replicate::input::{InputReport, InputTiming};

/// The most frames of inputs that wait for their report. It bounds memory while the server is silent.
const MAX_UNREPORTED: usize = 1024;

/// The clock runs far enough ahead that only this share of inputs is lost in every packet that could arrive in time.
/// Each retry delays all inputs by a tick or a frame, so there are at most [`MAX_RETRIES`].
const TARGET_MISS_RATE: f64 = 0.002;
const MAX_RETRIES: f64 = 4.0;

/// A fixed margin. Without it, a client whose frames are in step with the server's ticks could send every input at the
/// very last moment. It also covers the drift of the estimate since the highest delay was measured, which can be a second
/// ago if frames and ticks keep nearly the same phase.
const CLEARANCE_TICKS: f64 = 0.25;
const CLEARANCE_SECONDS: f64 = 0.005;

/// While the server's rate is uncertain, the clock allows for the error that builds up in the time that it takes to
/// measure and correct the rate, up to [`MAX_UNCERTAINTY_SECONDS`].
const REACTION_SECONDS: f64 = 0.4;
const MAX_UNCERTAINTY_SECONDS: f64 = 0.08;

/// How far the clock may run past the newest tick that has arrived, unless the link needs more. A server that comes out
/// of a stall reads stale inputs for that long.
const MAX_AHEAD_SECONDS: f64 = 0.8;

/// The ticks that were given their inputs in one frame.
#[derive(Clone, Copy, Debug)]
struct SentInputs {
    first: Tick,
    last: Tick,
    /// The estimate of the server's tick in that frame, and the estimator's total correction until then.
    sent: f64,
    total_correction: f64,
}

#[derive(Debug, Default)]
pub(super) struct InputClock {
    /// The newest tick that has been given its input.
    newest_given: Tick,
    unreported: VecDeque<SentInputs>,
    /// The inputs that were reported in this frame, each with the tick in which they arrived.
    reported: Vec<(SentInputs, Tick)>,
    /// The seconds from [`SentInputs::sent`] to that tick. They are measured against the estimate, which is itself late
    /// by the downlink's delay, so they include that delay.
    uplink_delays: DelayWindow,
    time: SlewedClock,
}

impl InputClock {
    /// Advances to the frame that `clocks` are at. `loss` is the share of packets to the server that are lost.
    pub(super) fn advance(&mut self, clocks: &DownlinkClocks, loss: f64) {
        let (rate, frames) = (clocks.estimator().rate(), clocks.frames());
        // A delay that spans a stall or a burst of the server measures that event, and not the link.
        let is_valid =
            |(inputs, _): &(SentInputs, Tick)| clocks.estimator().is_stable_since(inputs.total_correction, frames);
        for (inputs, arrived) in self.reported.drain(..).filter(is_valid) {
            self.uplink_delays.add((arrived.0 as f64 - inputs.sent) / rate, frames.now());
        }

        // A measured delay includes a wait of up to one tick until the server reads the packet. An input that is due on
        // a whole tick does not need that wait, but it may wait for a whole frame before the game gives it.
        let DelayRange { min, max, .. } = self.uplink_delay(clocks);
        let uplink_delay = (max * rate - 1.0).max(min * rate) + frames.longest() * rate;
        let retries = (TARGET_MISS_RATE.ln() / loss.clamp(1e-9, 0.5).ln() - 1.0).clamp(0.0, MAX_RETRIES);
        let clearance =
            CLEARANCE_SECONDS + (clocks.estimator().rate_uncertainty() * REACTION_SECONDS).min(MAX_UNCERTAINTY_SECONDS);
        let margin = retries * (frames.typical() * rate).max(1.0) + CLEARANCE_TICKS + clearance * rate;
        let estimate = clocks.estimator().tick_within(MAX_AHEAD_SECONDS * rate - uplink_delay - margin, frames);
        self.time.advance(clocks.frame_advance(), estimate + uplink_delay + margin, HarmfulError::Behind);
    }

    /// The range of recent delays in seconds. Until the first report, it assumes a round trip and a tick.
    fn uplink_delay(&self, clocks: &DownlinkClocks) -> DelayRange {
        let max = (clocks.assumed_round_trip() + 1.0) / clocks.estimator().rate();
        self.uplink_delays.range().unwrap_or(DelayRange { max, ..DelayRange::default() })
    }

    /// The tick for which an input is due, with the fraction toward the next tick.
    pub(super) fn time(&self) -> f64 {
        self.time.get()
    }

    /// Which ticks can be reached by inputs that are sent in this frame.
    pub(super) fn timing(&self, clocks: &DownlinkClocks) -> InputTiming {
        let (uplink_delay, rate) = (self.uplink_delay(clocks), clocks.estimator().rate());
        let after = |seconds: f64| Tick((clocks.estimator().tick() + seconds * rate) as u64);
        InputTiming {
            due: Tick(self.time() as u64),
            earliest: after(uplink_delay.min),
            safe: after(uplink_delay.max),
            seconds: clocks.frames().now(),
            tick_seconds: rate.recip(),
            frame_seconds: clocks.frames().typical(),
        }
    }

    /// Records that the inputs up to the due tick were given in this frame.
    pub(super) fn on_input(&mut self, clocks: &DownlinkClocks) {
        let (first, last) = (Tick(self.newest_given.0.saturating_add(1)), Tick(self.time() as u64));
        if first <= last {
            if self.unreported.len() == MAX_UNREPORTED {
                self.unreported.pop_front();
            }
            self.unreported.push_back(SentInputs {
                first,
                last,
                sent: clocks.estimator().tick(),
                total_correction: clocks.estimator().total_correction(),
            });
            self.newest_given = last;
        }
    }

    pub(super) fn on_report(&mut self, report: InputReport) {
        while let Some(inputs) = self.unreported.pop_front_if(|inputs| inputs.first <= report.newest) {
            if report.newest <= inputs.last {
                self.reported.push((inputs, report.arrived));
            }
        }
    }
}
