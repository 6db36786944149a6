//! A clock that follows a noisy target by slewing: running a little fast or slow. It jumps or waits only if its error
//! is large.

/// The share of its error by which a clock is corrected in a second: for an error that does harm, and for one that only
/// adds delay.
const FAST_GAIN: f64 = 4.0;
const SLOW_GAIN: f64 = 0.7;

/// The most by which slewing changes a clock's speed. Motion on the screen changes speed by as much.
const MAX_SLEW: f64 = 0.25;

/// The direction in which a clock's error does harm. A render clock that is ahead runs out of updates, and an input
/// clock that is behind sends late inputs. An error in the other direction only adds delay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HarmfulError {
    Ahead,
    Behind,
    Neither,
}

impl HarmfulError {
    /// How many ticks a clock may be behind its target before it jumps, and how many ahead before it waits.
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
pub(super) struct FrameAdvance {
    pub seconds: f64,
    /// The ticks that the server runs in that time.
    pub ticks: f64,
    /// The ticks that the server has gained on top of those. It is negative after a stall.
    pub jump: f64,
    /// The server's ticks in a second.
    pub rate: f64,
}

/// A time in ticks, which never goes back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SlewedClock {
    /// What the time would be if it could go back. `time` waits until this has caught up. `None` until the first
    /// target.
    unclamped: Option<f64>,
    time: f64,
}

impl SlewedClock {
    pub(super) fn get(self) -> f64 {
        self.time
    }

    /// Advances by one frame, at whose end the correct time is `target`.
    pub(super) fn advance(
        &mut self,
        FrameAdvance { seconds, ticks, jump, rate }: FrameAdvance,
        target: f64,
        harmful: HarmfulError,
    ) {
        let time = self.unclamped.map_or(target, |time| time + ticks + jump);
        let error = target - time;
        let gain = if harmful == if error < 0.0 { HarmfulError::Ahead } else { HarmfulError::Behind } {
            FAST_GAIN
        } else {
            SLOW_GAIN
        };
        let correction = (error * (gain * seconds).min(1.0)).clamp(-MAX_SLEW * ticks, MAX_SLEW * ticks);
        let (behind, ahead) = harmful.limits(rate);
        let time = (time + correction).clamp(target - behind, target + ahead);
        (self.unclamped, self.time) = (Some(time), self.time.max(time));
    }
}
