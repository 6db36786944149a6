//! How one object is played back: how far behind the render clock, and when each of its moves starts.

use smallvec::SmallVec;

use crate::Tick;
use crate::world::interpolation::Interpolation;
use crate::world::store::Object;

/// By how many ticks an object's delay grows and shrinks in one tick. Both are under 1, so its time never goes back.
const GROWTH: f64 = 0.5;
const SHRINKAGE: f64 = 0.2;

/// Loss and short stops make some gaps between updates long, so it takes this many in a row to be believed.
const GAPS: usize = 5;

/// The most starts that are remembered, however far the render clock is behind.
const MAX_STARTS: usize = 64;

/// The first update of an object in a frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    pub before: Tick,
    pub tick: Tick,
    /// A tick as of which the object is known to have been as it was `before`.
    pub unchanged_at: Tick,
    /// The ticks between updates that its kind and level promise.
    pub period: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Track {
    /// When it came into view.
    pub born: Tick,
    /// The ticks between its last updates while it was moving. They show a rate of its own, or a tight budget.
    gaps: [u32; GAPS],
    /// Its delay as of the render time `since`, and the delay that this tends to.
    delay: f64,
    since: f64,
    target: f64,
    /// The versions towards which it starts to move later than the version before, and when.
    starts: SmallVec<[(Tick, f64); 1]>,
}

impl Track {
    /// To show a moment takes the update after it, and the render clock allows for only one tick of that.
    pub(super) fn new(born: Tick, period: u32) -> Self {
        let delay = f64::from(period - 1);
        Self { born, gaps: [1; GAPS], delay, since: 0.0, target: delay, starts: SmallVec::new() }
    }

    fn delay(&self, render: f64) -> f64 {
        let elapsed = (render - self.since).max(0.0);
        self.target.clamp(self.delay - SHRINKAGE * elapsed, self.delay + GROWTH * elapsed)
    }

    /// The most that its time will be behind the render time before its next update, in whole ticks.
    pub(super) fn depth(&self) -> u32 {
        self.delay.max(self.target).ceil() as u32
    }

    /// The object's own time.
    pub(super) fn time(&self, render: f64) -> f64 {
        render - self.delay(render)
    }

    /// The period that its gaps show, if that is longer than the `promised` one.
    fn period(&self, promised: u32) -> u32 {
        let (mut gaps, last_two) = (self.gaps, self.gaps[0].min(self.gaps[1]));
        gaps.sort_unstable();
        if gaps[0] > promised {
            gaps[GAPS / 2]
        } else if last_two / 4 > promised {
            // Too long for loss.
            last_two
        } else {
            promised
        }
    }

    /// Takes note of an update that was unknown when the frame at `shown` was drawn.
    pub(super) fn on_update(&mut self, update: Update, shown: f64, max_gap: u32) {
        let (time, gap) = (self.time(shown), update.tick.since(update.before));
        let has_rested =
            update.unchanged_at > update.before || gap > max_gap.max(update.period.saturating_mul(2)).into();
        if !has_rested {
            self.gaps.rotate_right(1);
            self.gaps[0] = gap as u32;
        }
        let period = self.period(update.period);
        (self.delay, self.since, self.target) = (self.delay(shown), shown, (period - 1).into());

        // What has been shown standing still moves on from there, and does not jump to where it should have been.
        let earliest = if has_rested { update.tick.since(Tick(period.into())) as f64 } else { 0.0 };
        let start = time.max(earliest);
        self.starts.retain(|(tick, _)| tick.0 as f64 > time);
        if start > update.before.0 as f64 && self.starts.len() < MAX_STARTS {
            self.starts.push((update.tick, start));
        }
    }

    /// Where the object is at the render time. Before its first version it is at that, and after its last, at that.
    pub(super) fn span<'a>(&self, object: &'a Object, render: f64) -> Interpolation<'a> {
        let time = self.time(render).max(self.born.0 as f64);
        let tick = Tick(time as u64);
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
            (from, to) => Interpolation::at(from.or(to).unwrap_or_else(|| object.newest())),
        }
    }
}
