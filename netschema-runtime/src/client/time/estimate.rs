//! Follows the server's ticks as they arrive, at whatever rate the server really runs.
//!
//! The estimate is a line: the tick that would be arriving now if nothing delayed it. Every clock of the client is this
//! line plus an offset that is measured against it. A constant error in the line therefore does no harm, and the line is
//! left alone for as long as jitter and the client's frames can explain when ticks arrive. When they cannot, the server
//! has stalled, caught up or changed its rate, and the line takes all the clocks with it.

use super::frames::FrameTimes;
use super::steer::Stride;
use super::window::{Spread, Window};
use crate::Tick;

/// For how many seconds the line runs on without news. A server answers every packet of inputs, and with nothing to
/// answer it sends a ping twice a second. After a stall, the clocks wait for as long as they ran on.
const PATIENCE_WITH_INPUTS: f64 = 0.25;
const PATIENCE: f64 = 0.6;

/// The line also runs on over gaps that keep coming, up to this many seconds.
const MAX_USUAL_GAP: f64 = 0.6;

/// Arrivals are judged in periods of at least this many seconds, each with at least two arrivals.
const PERIOD_SECONDS: f64 = 0.2;

/// Beyond jitter, an error of the first size is ignored, and one of the second makes the clocks jump. In seconds.
const TOLERANCE: f64 = 0.01;
const JUMP: f64 = 0.05;

/// A small correction changes the rate by as much as would make it up in this many seconds.
const DRIFT_SECONDS: f64 = 3.0;

/// A new rate has mostly proved itself after this many seconds.
const DOUBT_SECONDS: f64 = 1.5;

/// A rate that is further from the tick rate than clocks drift is never known better than to the second fraction.
const CLOCK_DRIFT: f64 = 0.02;
const LASTING_DOUBT: f64 = 0.05;

/// For this many seconds at first, corrections make up for the delay of the tick that the line started from.
const SETTLING_SECONDS: f64 = 1.5;

/// A server that runs fast may be catching up on a stall: for this many times the stall's length, or in a connection's
/// first seconds. The rate is not raised for that, because inputs would be stale when it had caught up.
const CATCH_UP_FACTOR: f64 = 2.0;
const FIRST_CATCH_UP_SECONDS: f64 = 3.0;

/// The server's real rate is taken to be within this factor of its tick rate.
const MAX_RATE_FACTOR: f64 = 16.0;

/// The arrivals of one period. A delay is how far the line was past a tick when that arrived, in seconds.
#[derive(Clone, Copy, Debug)]
struct Period {
    start: f64,
    arrivals: u32,
    least: f64,
    most: f64,
    /// The least delay, supposing that each tick waited for the whole of the frame that read it.
    certain: f64,
    /// By how many ticks the line was moved, in all and in jumps.
    corrected: f64,
    jumped: f64,
    /// How many of the arrivals came after too long a silence.
    overdue: u32,
    /// Whether the line was started afresh, because it had got too far ahead.
    has_restarted: bool,
}

impl Period {
    fn new(start: f64) -> Self {
        let least = f64::INFINITY;
        Self {
            start,
            arrivals: 0,
            least,
            most: 0.0,
            certain: least,
            corrected: 0.0,
            jumped: 0.0,
            overdue: 0,
            has_restarted: false,
        }
    }
}

#[derive(Debug)]
pub(super) struct Estimate {
    tick: f64,
    /// In ticks a second: as measured, and as the server is configured.
    rate: f64,
    tick_rate: f64,
    heard: Tick,
    /// When that tick arrived, and the last two times between arrivals.
    heard_at: f64,
    gaps: [f64; 2],
    is_overdue: bool,
    period: Period,
    /// The least delay of the last period, and as much of it as frames and jitter explain.
    last_delay: f64,
    usual_delay: f64,
    delays: Window,
    /// How far apart the delays of each of the last periods were, and the median of that, which a few stalls do not move.
    ranges: [f64; 9],
    jitter: f64,
    /// By how much the rate was out in each of the last periods.
    rate_errors: [f64; 3],
    /// Whether the last of those had a stall.
    had_stall: bool,
    /// By what fraction the rate has lately been changed. It may still be out by a good part of that.
    doubt: f64,
    /// Until when the server may be catching up.
    catching_up_until: f64,
    /// The sum of all corrections to the line, whichever way, in seconds.
    corrections: f64,
}

impl Estimate {
    pub(super) fn new(tick_rate: u32, heard: Tick) -> Self {
        let mut delays = Window::default();
        delays.add(0.0, 0.0);
        Self {
            tick: heard.0 as f64,
            rate: tick_rate.into(),
            tick_rate: tick_rate.into(),
            heard,
            heard_at: 0.0,
            gaps: [0.0; 2],
            is_overdue: false,
            period: Period::new(0.0),
            last_delay: 0.0,
            usual_delay: 0.0,
            delays,
            ranges: [0.0; 9],
            jitter: 0.0,
            rate_errors: [0.0; 3],
            had_stall: false,
            doubt: 0.0,
            catching_up_until: FIRST_CATCH_UP_SECONDS,
            corrections: 0.0,
        }
    }

    pub(super) fn tick(&self) -> f64 {
        self.tick
    }

    /// The same, but no more than `ticks` past the newest to have arrived, or than any ordinary gap takes it.
    pub(super) fn tick_within(&self, ticks: f64, frames: &FrameTimes) -> f64 {
        let ordinary = ((frames.longest() + 2.0 * self.jitter) * self.rate + 1.0).max(PATIENCE_WITH_INPUTS * self.rate);
        self.tick.min(self.heard.0 as f64 + ticks.max(ordinary))
    }

    /// The ticks that the server really runs in a second.
    pub(super) fn rate(&self) -> f64 {
        self.rate
    }

    /// The same, but no more than the tick rate. Inputs are never stale for going by this.
    pub(super) fn cautious_rate(&self) -> f64 {
        self.rate.min(self.tick_rate)
    }

    /// The fraction by which the rate may be out, because it is new or because it is only known by measurement.
    pub(super) fn doubt(&self) -> f64 {
        let deviation = (self.rate / self.tick_rate - 1.0).abs();
        self.doubt.max((deviation - CLOCK_DRIFT).min(LASTING_DOUBT))
    }

    /// A mark to give to [`has_held_since`](Self::has_held_since).
    pub(super) fn mark(&self) -> f64 {
        self.corrections
    }

    /// Whether the server has kept to the line since a mark, so that a time measured across them is the link's.
    /// If the tick that has just arrived is late, the line may be about to be corrected.
    pub(super) fn has_held_since(&self, mark: f64, frames: &FrameTimes) -> bool {
        let delay = (self.tick - self.heard.0 as f64) / self.rate;
        self.corrections - mark < JUMP + self.jitter && delay < frames.longest() + self.jitter + 2.0 * TOLERANCE
    }

    /// How far behind the line ticks have lately been when they were read, in seconds.
    pub(super) fn delays(&self) -> Spread {
        self.delays.spread().unwrap_or_default()
    }

    /// Moves on by one frame, by which `heard` is the newest tick to have arrived. While inputs are being sent,
    /// `answered_from` is the tick from which on the server's answers to them are due.
    pub(super) fn advance(&mut self, frames: &FrameTimes, heard: Tick, answered_from: Option<f64>) -> Stride {
        let (ticks, jitter) = (self.rate * frames.last(), self.jitter);
        self.tick += ticks;
        let (has_news, newest) = (heard > self.heard, heard.0 as f64);
        self.heard = self.heard.max(heard);

        // On a tight budget a server cannot answer every packet, and then it is silent for as long every time.
        let usual_gap = self.gaps[0].min(self.gaps[1]).min(MAX_USUAL_GAP);
        let noise = (frames.longest() + jitter) * self.rate + 1.0;
        let patience = |seconds: f64| (seconds.max(1.25 * usual_gap) * self.cautious_rate()).max(1.5);
        let with_inputs = answered_from.map_or(f64::INFINITY, |tick| tick.max(newest) + patience(PATIENCE_WITH_INPUTS));
        let limit = with_inputs.min(newest + patience(PATIENCE)) + noise;
        let is_overdue = self.tick > limit;

        let mut jump = 0.0;
        if !has_news {
            self.is_overdue |= is_overdue;
            jump += self.jump_by((limit - self.tick).min(0.0));
        } else {
            self.gaps = [self.gaps[1], frames.now() - std::mem::replace(&mut self.heard_at, frames.now())];
            if std::mem::take(&mut self.is_overdue) || is_overdue {
                // Without a long gap, the line has only got this far ahead by running too fast.
                self.period.overdue += u32::from(self.gaps[1] > PATIENCE_WITH_INPUTS);
                self.period.has_restarted = true;
                jump += self.jump_by(newest + self.usual_delay * self.rate - self.tick);
            }
            jump += self.on_arrival(frames, jitter);
        }
        Stride { seconds: frames.last(), ticks, jump, rate: self.rate }
    }

    /// Returns by how many ticks the line jumps.
    fn on_arrival(&mut self, frames: &FrameTimes, jitter: f64) -> f64 {
        // A tick that has arrived has been run, so the line is never behind it.
        let early = (self.heard.0 as f64 - self.tick).max(0.0);
        let mut jump = 0.0;
        if self.period.corrected.max(0.0) + early > (JUMP + jitter) * self.rate {
            jump += self.jump_by(early);
        } else {
            self.move_by(early);
        }
        let (period, delay) = (&mut self.period, (self.tick - self.heard.0 as f64) / self.rate);
        (period.least, period.most) = (period.least.min(delay), period.most.max(delay));
        period.certain = period.certain.min(delay - frames.last());
        period.arrivals += 1;
        if period.arrivals >= 2 && frames.now() >= period.start + PERIOD_SECONDS {
            jump += self.end_period(frames, jitter);
        }
        jump
    }

    /// Moves the line back if every tick of the period was late. Returns by how many ticks it jumps.
    fn end_period(&mut self, frames: &FrameTimes, jitter: f64) -> f64 {
        let Period { least, most, certain, .. } = self.period;
        let (mut late, mut jump) = ((certain - jitter - TOLERANCE).max(0.0), 0.0);
        if late > 0.0 && least - self.usual_delay > JUMP + jitter {
            late = least - self.usual_delay;
            jump = self.jump_by(-late * self.rate);
        } else {
            self.move_by(-late * self.rate);
        }
        // A delay that is no longer explained, but has not grown, says nothing about the rate.
        let old = (late - (least - std::mem::replace(&mut self.last_delay, least - late)).max(0.0)).max(0.0);
        self.period.corrected += old * self.rate;
        self.period.jumped += if jump < 0.0 { old * self.rate } else { 0.0 };
        self.usual_delay = (least - late).min(frames.longest() + jitter + TOLERANCE);
        self.ranges.rotate_right(1);
        self.ranges[0] = most - least;
        let mut ranges = self.ranges;
        ranges.sort_unstable_by(f64::total_cmp);
        self.jitter = ranges[ranges.len() / 2];
        self.delays.add(least - late, frames.now());
        // The delays before a restart were the stall's. Were they kept, one stall could pass for a lasting change.
        if !self.period.has_restarted {
            self.delays.add(most - late, frames.now());
        }
        let period = std::mem::replace(&mut self.period, Period::new(frames.now()));
        self.learn_rate(&period, frames.now());
        jump
    }

    /// A stall moves the line back in one period, and a burst moves it on in one or two. It takes a wrong rate to do more.
    fn learn_rate(&mut self, period: &Period, now: f64) {
        let seconds = now - period.start;
        self.doubt *= (-seconds / DOUBT_SECONDS).exp();
        if period.jumped < 0.0 {
            let until = now - CATCH_UP_FACTOR * period.jumped / self.rate;
            self.catching_up_until = self.catching_up_until.max(until);
        }
        // A stall says nothing about the rate. Nor does the next period, since the line has restarted from a single tick.
        // If every tick is overdue, though, the server is just very slow.
        let has_stall = (1..period.arrivals).contains(&period.overdue);
        if std::mem::replace(&mut self.had_stall, has_stall) || has_stall {
            self.rate_errors = [0.0; 3];
            return;
        }
        self.rate_errors.rotate_left(1);
        self.rate_errors[2] = period.corrected / seconds;
        let [first, second, last] = self.rate_errors;
        // A change that began part way through a period shows only in part there.
        let slower = last.max(3.0 * second).min(0.0);
        let agreed = slower + first.min(second).min(last).max(0.0);
        let most =
            if now < self.catching_up_until { self.rate.max(self.tick_rate) } else { self.tick_rate * MAX_RATE_FACTOR };
        let drift =
            if now > SETTLING_SECONDS { (period.corrected - period.jumped) / DRIFT_SECONDS.max(seconds) } else { 0.0 };
        let rate =
            (self.rate + if agreed == 0.0 { drift } else { agreed }).clamp(self.tick_rate / MAX_RATE_FACTOR, most);
        if agreed != 0.0 {
            self.rate_errors = [0.0, second - agreed, last - agreed];
        }
        self.doubt += (rate - self.rate).abs() / self.rate;
        self.rate = rate;
    }

    /// Corrects the line, which the clocks then follow smoothly.
    fn move_by(&mut self, ticks: f64) {
        self.tick += ticks;
        self.period.corrected += ticks;
        self.corrections += ticks.abs() / self.rate;
    }

    /// Corrects the line and the clocks at once, and returns `ticks`.
    fn jump_by(&mut self, ticks: f64) -> f64 {
        self.move_by(ticks);
        self.period.jumped += ticks;
        ticks
    }
}
