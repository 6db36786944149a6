//! A clock that follows a noisy target by running a little fast or slow.

/// The fractions of its error by which a clock is corrected in a second, when that is pressing and when it can wait.
const BRISK: f64 = 4.0;
const GENTLE: f64 = 0.7;

/// The most that a clock's speed is off, unless it is lost.
const MAX_SKEW: f64 = 0.25;

/// A clock that is this far out jumps ahead, or stands still.
const LOST_SECONDS: f64 = 0.5;

/// The error that does harm, and so is corrected briskly. The other only adds delay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Harm {
    Ahead,
    Behind,
    Neither,
}

/// One frame on the client's own clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stride {
    /// The ticks since the frame before.
    pub ticks: f64,
    pub tick_rate: f64,
}

/// A time in ticks, which never goes back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Steered(Option<f64>);

impl Steered {
    /// `None` until it has been given a target.
    pub(super) fn get(self) -> Option<f64> {
        self.0
    }

    /// Moves on by one frame, at whose end the right time is `target`.
    pub(super) fn advance(&mut self, Stride { ticks, tick_rate }: Stride, target: f64, harm: Harm) {
        let Some(time) = &mut self.0 else { return self.0 = Some(target) };
        let error = target - (*time + ticks);
        if error.abs() > LOST_SECONDS * tick_rate.max(8.0) {
            return *time = time.max(target);
        }
        let gain = if harm == if error < 0.0 { Harm::Ahead } else { Harm::Behind } { BRISK } else { GENTLE };
        let correction = error * (gain * ticks / tick_rate).min(1.0);
        *time += ticks + correction.clamp(-MAX_SKEW * ticks, MAX_SKEW * ticks);
    }
}
