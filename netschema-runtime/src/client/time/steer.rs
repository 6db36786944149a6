//! A clock that follows a noisy target by running a little fast or slow.

/// The fractions of its error by which a clock is corrected in a second, when that is pressing and when it can wait.
const BRISK: f64 = 4.0;
const GENTLE: f64 = 0.7;

/// The most that a clock's speed is off while it is steered.
const MAX_SKEW: f64 = 0.25;

/// The error that does harm, and so is corrected briskly. The other only adds delay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Harm {
    Ahead,
    Behind,
    Neither,
}

impl Harm {
    /// By how many ticks a clock may be behind its target before it jumps, and ahead of it before it waits.
    fn limits(self, rate: f64) -> (f64, f64) {
        let ticks = |seconds: f64| (seconds * rate).max(1.0);
        match self {
            Self::Ahead => (ticks(0.15), ticks(0.1)),
            Self::Behind => (0.02 * rate, 0.05 * rate),
            Self::Neither => (ticks(0.2), ticks(0.2)),
        }
    }
}

/// How the server's time has moved in one of the client's frames.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stride {
    pub seconds: f64,
    /// The ticks that the server runs in that time.
    pub ticks: f64,
    /// The ticks that it has gained besides. They are negative if it has stalled.
    pub jump: f64,
    /// Its ticks in a second.
    pub rate: f64,
}

/// A time in ticks, which never goes back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Steered {
    /// What the time would be if it could go back. `None` until it has been given a target.
    free: Option<f64>,
    time: f64,
}

impl Steered {
    pub(super) fn get(self) -> f64 {
        self.time
    }

    /// Moves on by one frame, at whose end the right time is `target`.
    pub(super) fn advance(&mut self, Stride { seconds, ticks, jump, rate }: Stride, target: f64, harm: Harm) {
        let time = self.free.map_or(target, |time| time + ticks + jump);
        let error = target - time;
        let gain = if harm == if error < 0.0 { Harm::Ahead } else { Harm::Behind } { BRISK } else { GENTLE };
        let correction = (error * (gain * seconds).min(1.0)).clamp(-MAX_SKEW * ticks, MAX_SKEW * ticks);
        let (behind, ahead) = harm.limits(rate);
        let time = (time + correction).clamp(target - behind, target + ahead);
        (self.free, self.time) = (Some(time), self.time.max(time));
    }
}
