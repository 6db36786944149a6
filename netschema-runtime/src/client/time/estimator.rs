//! Estimates the server's ticks from their arrival, at whatever rate the server really runs.
//!
//! The estimate is the tick that would be arriving now if nothing delayed it. It advances steadily with the client's
//! time. Each of the client's clocks is the estimate plus an offset that is measured against the estimate, so a
//! constant error does no harm. The estimate is therefore left alone while jitter and the client's frames can explain
//! when ticks arrive. When they cannot, the server has stalled, caught up or changed its rate. The estimate is then
//! corrected, and takes all the clocks with it.

use super::frames::FrameTimes;
use super::slew::FrameAdvance;
use super::window::{DelayRange, DelayWindow};
use crate::Tick;

/// For how many seconds the estimate advances without a new tick. A server answers every packet of inputs, and
/// otherwise it sends a ping twice a second. These are kept short, because after a stall the clocks must wait for as
/// long as they ran on.
const MAX_SILENCE_WITH_INPUTS: f64 = 0.25;
const MAX_SILENCE: f64 = 0.6;

/// The estimate also advances through gaps that keep recurring, up to this many seconds.
const MAX_USUAL_GAP: f64 = 0.6;

/// Arrivals are judged in periods of at least this many seconds and two arrivals. One late tick is jitter, but a period
/// in which every tick is late is not.
const PERIOD_SECONDS: f64 = 0.2;

/// On top of jitter, an error below `TOLERANCE_SECONDS` is ignored, and an error above `JUMP_SECONDS` makes the clocks
/// jump. They slew through an error in between.
const TOLERANCE_SECONDS: f64 = 0.01;
const JUMP_SECONDS: f64 = 0.05;

/// A small correction changes the rate by as much as would make up that error in this many seconds. That is how the
/// drift between two machines' clocks is learned.
const DRIFT_SECONDS: f64 = 3.0;

/// The uncertainty of a changed rate fades with this time constant.
const UNCERTAINTY_SECONDS: f64 = 1.5;

/// Clocks drift by less than `CLOCK_DRIFT`. A rate further from the tick rate belongs to a server that does not keep
/// time, so it stays uncertain by up to `MEASURED_RATE_UNCERTAINTY`.
const CLOCK_DRIFT: f64 = 0.02;
const MEASURED_RATE_UNCERTAINTY: f64 = 0.05;

/// For this many seconds at first, corrections only make up for the delay of the first tick, so they are not taken for
/// drift.
const SETTLING_SECONDS: f64 = 1.5;

/// A server that runs fast may be catching up after a stall. That is assumed for `CATCH_UP_FACTOR` times the stall's
/// length, and in a connection's first seconds. The rate is not raised meanwhile, because inputs would be stale once
/// the server had caught up.
const CATCH_UP_FACTOR: f64 = 2.0;
const FIRST_CATCH_UP_SECONDS: f64 = 3.0;

/// The server's real rate is assumed to be within this factor of its tick rate, so that no pattern of packets can make
/// it zero or infinite.
const MAX_RATE_FACTOR: f64 = 16.0;

/// The arrivals of one period. A tick's delay is how far the estimate was past it when it was read, in seconds.
#[derive(Clone, Copy, Debug)]
struct ArrivalPeriod {
    start: f64,
    arrivals: u32,
    min_delay: f64,
    max_delay: f64,
    /// The lowest delay that remains if each tick waited for the whole of the frame that read it.
    proven_delay: f64,
    /// By how many ticks the estimate was corrected, in total and by jumps.
    corrected: f64,
    jumped: f64,
    /// How many of the arrivals came after too long a silence.
    overdue: u32,
    /// Whether the estimate was restarted from a single tick, because it had run too far ahead.
    has_restarted: bool,
}

impl ArrivalPeriod {
    fn new(start: f64) -> Self {
        let min_delay = f64::INFINITY;
        Self {
            start,
            arrivals: 0,
            min_delay,
            max_delay: 0.0,
            proven_delay: min_delay,
            corrected: 0.0,
            jumped: 0.0,
            overdue: 0,
            has_restarted: false,
        }
    }
}

#[derive(Debug)]
pub(super) struct TickEstimator {
    /// The estimate.
    tick: f64,
    /// The server's ticks in a second: as measured, and as configured.
    rate: f64,
    tick_rate: f64,
    /// The newest tick to have arrived.
    heard: Tick,
    /// When that tick arrived, and the last two gaps between arrivals.
    heard_at: f64,
    gaps: [f64; 2],
    /// Whether the estimate has stopped to wait for the next tick.
    is_overdue: bool,
    period: ArrivalPeriod,
    /// The lowest delay of the last period, and as much of that delay as frames and jitter explain.
    last_delay: f64,
    usual_delay: f64,
    delays: DelayWindow,
    /// The range of the delays in each of the last periods. The jitter is their median, which a few stalls do not move.
    ranges: [f64; 9],
    jitter: f64,
    /// The error of the rate in each of the last periods, oldest first.
    rate_errors: [f64; 3],
    /// Whether the last period had a stall.
    had_stall: bool,
    /// The fraction by which the rate has recently been changed. It may still be wrong by a good part of that.
    rate_uncertainty: f64,
    /// Until when the server may be catching up.
    catching_up_until: f64,
    /// The sum of all corrections in either direction, in seconds.
    total_correction: f64,
}

impl TickEstimator {
    pub(super) fn new(tick_rate: u32, heard: Tick) -> Self {
        let mut delays = DelayWindow::default();
        delays.add(0.0, 0.0);
        Self {
            tick: heard.0 as f64,
            rate: tick_rate.into(),
            tick_rate: tick_rate.into(),
            heard,
            heard_at: 0.0,
            gaps: [0.0; 2],
            is_overdue: false,
            period: ArrivalPeriod::new(0.0),
            last_delay: 0.0,
            usual_delay: 0.0,
            delays,
            ranges: [0.0; 9],
            jitter: 0.0,
            rate_errors: [0.0; 3],
            had_stall: false,
            rate_uncertainty: 0.0,
            catching_up_until: FIRST_CATCH_UP_SECONDS,
            total_correction: 0.0,
        }
    }

    pub(super) fn tick(&self) -> f64 {
        self.tick
    }

    /// The estimate, but at most `ticks` past the newest tick to have arrived. It may always go as far as an ordinary
    /// gap between arrivals takes it.
    pub(super) fn tick_within(&self, ticks: f64, frames: &FrameTimes) -> f64 {
        let ordinary =
            ((frames.longest() + 2.0 * self.jitter) * self.rate + 1.0).max(MAX_SILENCE_WITH_INPUTS * self.rate);
        self.tick.min(self.heard.0 as f64 + ticks.max(ordinary))
    }

    /// The ticks that the server really runs in a second.
    pub(super) fn rate(&self) -> f64 {
        self.rate
    }

    /// The measured rate, capped at the tick rate. Too high a rate would make inputs stale, and this one cannot be too
    /// high for a server that keeps time.
    pub(super) fn cautious_rate(&self) -> f64 {
        self.rate.min(self.tick_rate)
    }

    /// The fraction by which the rate may be wrong, because it is new or is known only by measurement.
    pub(super) fn rate_uncertainty(&self) -> f64 {
        let deviation = (self.rate / self.tick_rate - 1.0).abs();
        self.rate_uncertainty.max((deviation - CLOCK_DRIFT).min(MEASURED_RATE_UNCERTAINTY))
    }

    /// A value to pass to [`is_stable_since`](Self::is_stable_since) later.
    pub(super) fn total_correction(&self) -> f64 {
        self.total_correction
    }

    /// Whether the server has kept to the estimate since the total correction was `earlier_total`. Only then does a
    /// time measured against the estimate describe the link. It is false if the newest tick is late, since the estimate
    /// may be about to be corrected.
    pub(super) fn is_stable_since(&self, earlier_total: f64, frames: &FrameTimes) -> bool {
        let delay = (self.tick - self.heard.0 as f64) / self.rate;
        self.total_correction - earlier_total < JUMP_SECONDS + self.jitter
            && delay < frames.longest() + self.jitter + 2.0 * TOLERANCE_SECONDS
    }

    /// How far behind the estimate recent ticks were when they were read, in seconds.
    pub(super) fn delays(&self) -> DelayRange {
        self.delays.range().unwrap_or_default()
    }

    /// Advances by one frame, by which `heard` is the newest tick to have arrived. While inputs are being sent,
    /// `answered_from` is the first tick in which the server's answers to them are due.
    pub(super) fn advance(&mut self, frames: &FrameTimes, heard: Tick, answered_from: Option<f64>) -> FrameAdvance {
        let (ticks, jitter) = (self.rate * frames.last(), self.jitter);
        self.tick += ticks;
        let (has_new_tick, newest) = (heard > self.heard, heard.0 as f64);
        self.heard = self.heard.max(heard);

        // On a tight budget a server saves up for each packet. Its silences then recur, and must not be taken for
        // stalls.
        let usual_gap = self.gaps[0].min(self.gaps[1]).min(MAX_USUAL_GAP);
        let noise = (frames.longest() + jitter) * self.rate + 1.0;
        let silence_ticks = |seconds: f64| (seconds.max(1.25 * usual_gap) * self.cautious_rate()).max(1.5);
        let with_inputs =
            answered_from.map_or(f64::INFINITY, |tick| tick.max(newest) + silence_ticks(MAX_SILENCE_WITH_INPUTS));
        let limit = with_inputs.min(newest + silence_ticks(MAX_SILENCE)) + noise;
        let is_overdue = self.tick > limit;

        let mut jump = 0.0;
        if !has_new_tick {
            self.is_overdue |= is_overdue;
            jump += self.jump_by((limit - self.tick).min(0.0));
        } else {
            self.gaps = [self.gaps[1], frames.now() - std::mem::replace(&mut self.heard_at, frames.now())];
            if std::mem::take(&mut self.is_overdue) || is_overdue {
                // Without a long gap, the estimate got this far ahead by running too fast, and there was no stall.
                self.period.overdue += u32::from(self.gaps[1] > MAX_SILENCE_WITH_INPUTS);
                self.period.has_restarted = true;
                jump += self.jump_by(newest + self.usual_delay * self.rate - self.tick);
            }
            jump += self.on_arrival(frames, jitter);
        }
        FrameAdvance { seconds: frames.last(), ticks, jump, rate: self.rate }
    }

    /// Records a new tick. Returns by how many ticks the estimate jumps.
    fn on_arrival(&mut self, frames: &FrameTimes, jitter: f64) -> f64 {
        // The server has run every tick that has arrived, so the estimate must never be behind one.
        let early = (self.heard.0 as f64 - self.tick).max(0.0);
        let mut jump = 0.0;
        if self.period.corrected.max(0.0) + early > (JUMP_SECONDS + jitter) * self.rate {
            jump += self.jump_by(early);
        } else {
            self.slew_by(early);
        }
        let (period, delay) = (&mut self.period, (self.tick - self.heard.0 as f64) / self.rate);
        (period.min_delay, period.max_delay) = (period.min_delay.min(delay), period.max_delay.max(delay));
        period.proven_delay = period.proven_delay.min(delay - frames.last());
        period.arrivals += 1;
        if period.arrivals >= 2 && frames.now() >= period.start + PERIOD_SECONDS {
            jump += self.end_period(frames, jitter);
        }
        jump
    }

    /// Moves the estimate back if every tick of the period was late. Returns by how many ticks it jumps.
    fn end_period(&mut self, frames: &FrameTimes, jitter: f64) -> f64 {
        let ArrivalPeriod { min_delay, max_delay, proven_delay, .. } = self.period;
        let (mut late, mut jump) = ((proven_delay - jitter - TOLERANCE_SECONDS).max(0.0), 0.0);
        if late > 0.0 && min_delay - self.usual_delay > JUMP_SECONDS + jitter {
            late = min_delay - self.usual_delay;
            jump = self.jump_by(-late * self.rate);
        } else {
            self.slew_by(-late * self.rate);
        }
        // A delay that jitter has stopped explaining, but that has not grown, says nothing about the rate. It is taken
        // out of the period's corrections.
        let old_excess =
            (late - (min_delay - std::mem::replace(&mut self.last_delay, min_delay - late)).max(0.0)).max(0.0);
        self.period.corrected += old_excess * self.rate;
        self.period.jumped += if jump < 0.0 { old_excess * self.rate } else { 0.0 };
        self.usual_delay = (min_delay - late).min(frames.longest() + jitter + TOLERANCE_SECONDS);
        self.ranges.rotate_right(1);
        self.ranges[0] = max_delay - min_delay;
        let mut ranges = self.ranges;
        ranges.sort_unstable_by(f64::total_cmp);
        self.jitter = ranges[ranges.len() / 2];
        self.delays.add(min_delay - late, frames.now());
        // The delays before a restart belong to the stall. If they were kept, one stall could pass for a lasting
        // change.
        if !self.period.has_restarted {
            self.delays.add(max_delay - late, frames.now());
        }
        let period = std::mem::replace(&mut self.period, ArrivalPeriod::new(frames.now()));
        self.learn_rate(&period, frames);
        jump
    }

    /// Adjusts the rate by the corrections of the last periods.
    ///
    /// A stall moves the estimate back in one period, and a burst moves it forward in one or two. So it takes two
    /// periods in a row to lower the rate, and three to raise it.
    fn learn_rate(&mut self, period: &ArrivalPeriod, frames: &FrameTimes) {
        let now = frames.now();
        let seconds = now - period.start;
        self.rate_uncertainty *= (-seconds / UNCERTAINTY_SECONDS).exp();
        if period.jumped < 0.0 {
            let until = now - CATCH_UP_FACTOR * period.jumped / self.rate;
            self.catching_up_until = self.catching_up_until.max(until);
        }
        // A stall says nothing about the rate. Nor does the period after it, since the estimate has restarted from a
        // single tick. But if every tick is overdue, the server is just very slow.
        let has_stall = (1..period.arrivals).contains(&period.overdue);
        if std::mem::replace(&mut self.had_stall, has_stall) || has_stall {
            self.rate_errors = [0.0; 3];
            return;
        }
        self.rate_errors.rotate_left(1);
        self.rate_errors[2] = period.corrected / seconds;
        let [first, second, last] = self.rate_errors;
        // A change that began partway through a period shows only partly in that period, so the earlier error counts
        // three times.
        let slower = last.max(3.0 * second).min(0.0);
        // With frames of several ticks, two periods can seem to lose all but one of those ticks just by when they were
        // read. A rate that is too low makes inputs late, so up to half of the change is left to the next periods.
        let frame_noise = (frames.typical() * self.rate - 1.0).max(0.0) / (2.0 * seconds);
        let slower = slower + frame_noise.min(-slower / 2.0);
        let sustained = slower + first.min(second).min(last).max(0.0);
        let max_rate =
            if now < self.catching_up_until { self.rate.max(self.tick_rate) } else { self.tick_rate * MAX_RATE_FACTOR };
        let drift =
            if now > SETTLING_SECONDS { (period.corrected - period.jumped) / DRIFT_SECONDS.max(seconds) } else { 0.0 };
        let rate = (self.rate + if sustained == 0.0 { drift } else { sustained })
            .clamp(self.tick_rate / MAX_RATE_FACTOR, max_rate);
        if sustained != 0.0 {
            self.rate_errors = [0.0, second - sustained, last - sustained];
        }
        self.rate_uncertainty += (rate - self.rate).abs() / self.rate;
        self.rate = rate;
    }

    /// Corrects the estimate. The clocks follow it by slewing.
    fn slew_by(&mut self, ticks: f64) {
        self.tick += ticks;
        self.period.corrected += ticks;
        self.total_correction += ticks.abs() / self.rate;
    }

    /// Corrects the estimate and the clocks at once, and returns `ticks`.
    fn jump_by(&mut self, ticks: f64) -> f64 {
        self.slew_by(ticks);
        self.period.jumped += ticks;
        ticks
    }
}
