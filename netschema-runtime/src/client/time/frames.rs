//! Measures how long a client's frames take. An input may wait for a whole frame before it is given, and a packet
//! before it is read.

/// A frame is a stall if it is longer than `STALL_SECONDS` and than `STALL_FRAMES` typical frames. The input clock does
/// not allow for stalls, because that would add their length to the delay of every input. A frame at 10 a second is not
/// a stall.
const STALL_SECONDS: f64 = 0.11;
const STALL_FRAMES: f64 = 2.5;

/// The longest frame is remembered for between one and two times this many seconds, so that a hitch that recurs is
/// allowed for.
const MEMORY_SECONDS: f64 = 10.0;

/// Until this many frames have been measured, the next may take `FIRST_LONGEST` seconds, so that a slow client's first
/// inputs are in time.
const FIRST_FRAMES: u32 = 8;
const FIRST_LONGEST: f64 = 0.1;

/// Statistics of recent frames. All times are in seconds on the client's own clock.
#[derive(Debug)]
pub(super) struct FrameTimes {
    now: f64,
    last: f64,
    typical: f64,
    /// The longest frame since `since`, and the longest of the period before that.
    longest: [f64; 2],
    since: f64,
    count: u32,
}

impl Default for FrameTimes {
    fn default() -> Self {
        Self { now: 0.0, last: 0.0, typical: STALL_SECONDS / STALL_FRAMES, longest: [0.0; 2], since: 0.0, count: 0 }
    }
}

impl FrameTimes {
    /// Advances to a frame at `now`.
    pub(super) fn advance(&mut self, now: f64) {
        self.last = (now - self.now).max(0.0);
        if self.last == 0.0 {
            return;
        }
        (self.now, self.count) = (now, self.count.saturating_add(1));
        if now >= self.since + MEMORY_SECONDS {
            (self.longest, self.since) = ([0.0, self.longest[0]], now);
        }
        let stall = STALL_SECONDS.max(STALL_FRAMES * self.typical);
        if self.last <= stall {
            self.longest[0] = self.longest[0].max(self.last);
        }
        self.typical += (self.last.min(stall) - self.typical) / 8.0;
    }

    pub(super) fn now(&self) -> f64 {
        self.now
    }

    /// The time from the previous frame to this one.
    pub(super) fn last(&self) -> f64 {
        self.last
    }

    pub(super) fn typical(&self) -> f64 {
        self.typical
    }

    /// The longest that the next frame is expected to take. Uneven frames get a margin above the longest so far.
    pub(super) fn longest(&self) -> f64 {
        let seen = self.longest[0].max(self.longest[1]).max(self.typical);
        let expected = seen + (seen - self.typical) / 4.0;
        if self.count < FIRST_FRAMES { expected.max(FIRST_LONGEST) } else { expected }
    }
}
