//! How one object is played back: how far behind the render clock, and when each of its moves starts.
//!
//! An object that is updated every N ticks must be shown N - 1 ticks later than others, or its next update would not be
//! there to interpolate toward.

use smallvec::SmallVec;

use crate::Tick;
use crate::world::interpolation::Interpolation;
use crate::world::store::Object;

/// How many ticks an object's delay may grow or shrink by in one tick. Growth is below 1, so the object's time never
/// goes back. Shrinking is slower, since too long a delay does little harm.
const GROWTH: f64 = 0.5;
const SHRINKAGE: f64 = 0.2;

/// Loss and short stops make some gaps between updates long, so a longer period is believed only after this many in a
/// row.
const GAPS: usize = 5;

/// The most starts that are remembered, however far the render clock is behind.
const MAX_STARTS: usize = 64;

/// The first update of an object in a frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    pub before: Tick,
    pub tick: Tick,
    /// A tick up to which the object is known not to have changed since `before`.
    pub unchanged_at: Tick,
    /// The ticks between updates that the object's kind and level declare.
    pub period: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Track {
    /// The tick in which the object came into view.
    appeared_at: Tick,
    /// The ticks between its last updates while it was moving, newest first. They reveal a rate of its own, or a tight
    /// budget.
    gaps: [u32; GAPS],
    /// Its delay at the render time `since`, and the delay that it is moving toward.
    delay: f64,
    since: f64,
    target: f64,
    /// The versions toward which it starts to move later than the tick of the previous version, with the time of each
    /// start.
    starts: SmallVec<[(Tick, f64); 1]>,
}

impl Track {
    /// Showing a moment needs the update after that moment, and the render clock allows only one tick for that.
    pub(super) fn new(appeared_at: Tick, period: u32) -> Self {
        let delay = f64::from(period - 1);
        Self { appeared_at, gaps: [1; GAPS], delay, since: 0.0, target: delay, starts: SmallVec::new() }
    }

    pub(super) fn appeared_at(&self) -> Tick {
        self.appeared_at
    }

    #[inline]
    fn delay(&self, render: f64) -> f64 {
        let elapsed = (render - self.since).max(0.0);
        self.target.clamp(self.delay - SHRINKAGE * elapsed, self.delay + GROWTH * elapsed)
    }

    /// The most whole ticks by which its time will be behind the render time before its next update.
    pub(super) fn history_ticks(&self) -> u32 {
        self.delay.max(self.target).ceil() as u32
    }

    /// The object's own time.
    #[inline]
    pub(super) fn time(&self, render: f64) -> f64 {
        render - self.delay(render)
    }

    /// The period that its gaps show, if that is longer than the `declared` one.
    fn period(&self, declared: u32) -> u32 {
        let (mut gaps, last_two) = (self.gaps, self.gaps[0].min(self.gaps[1]));
        if gaps.iter().all(|&gap| gap > declared) {
            gaps.sort_unstable();
            gaps[GAPS / 2]
        } else if last_two / 4 > declared {
            // Loss does not explain two gaps this long, and waiting for more would leave the object lurching for
            // seconds.
            last_two
        } else {
            declared
        }
    }

    /// Records an update. The previous frame was drawn at `shown`, without it. A gap longer than `max_gap` is a rest,
    /// and says nothing about the period.
    pub(super) fn on_update(&mut self, update: Update, shown: f64, max_gap: u32) {
        let (time, gap) = (self.time(shown), update.tick.since(update.before));
        let has_rested =
            update.unchanged_at > update.before || gap > max_gap.max(update.period.saturating_mul(2)).into();
        if !has_rested {
            self.gaps.copy_within(..GAPS - 1, 1);
            self.gaps[0] = gap as u32;
        }
        let period = self.period(update.period);
        (self.delay, self.since, self.target) = (self.delay(shown), shown, (period - 1).into());

        // An object that has been shown standing still moves on from there, and does not jump to where it should have
        // been.
        let earliest = if has_rested { update.tick.since(Tick(period.into())) as f64 } else { 0.0 };
        let start = time.max(earliest);
        self.starts.retain(|(tick, _)| tick.0 as f64 > time);
        if start > update.before.0 as f64 && self.starts.len() < MAX_STARTS {
            self.starts.push((update.tick, start));
        }
    }

    /// Where the object is at the render time. It stays at its first version before that, and at its last version after
    /// that.
    pub(super) fn interpolation<'a>(&self, object: &'a Object, render: f64) -> Interpolation<'a> {
        let time = self.time(render).max(self.appeared_at.0 as f64);
        let (tick, newest) = (Tick(time as u64), object.newest());
        if newest.tick <= tick {
            return Interpolation::at(newest);
        }
        match (object.as_of(tick), object.first_after(tick)) {
            (Some(from), Some(to)) => {
                let start = self.starts.iter().find(|(tick, _)| *tick == to.tick);
                let start = start.map_or(from.tick.0 as f64, |&(_, start)| start);
                Interpolation::new(
                    from,
                    to,
                    if time > start { (time - start) / (to.tick.0 as f64 - start) } else { 0.0 },
                )
            }
            (from, to) => Interpolation::at(from.or(to).unwrap_or(newest)),
        }
    }
}
