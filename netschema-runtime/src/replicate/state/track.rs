//! How a client plays one object back: how far behind the render clock, and when each of its moves starts.
//!
//! An object that is updated every N ticks must be shown N - 1 ticks later than others, or its next update would not be
//! there to interpolate toward.
//!
//! A track depends only on which updates arrived, and not on when they did, unless they were later than the render clock
//! allows for. The server knows which updates arrived, so it can run the same code to find out what a client drew.
//! The constants below are therefore part of the wire format.

use smallvec::SmallVec;

use super::rates::period_of;
use crate::net::connection::handshake::{MAX_PERIOD_SECONDS, ServerParameters};
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::world::interpolation::Interpolation;
use crate::world::store::{Object, Version, WriteTime};
use crate::{Level, Tick};

/// How many ticks an object's delay may grow or shrink by in one tick. Growth is below 1, so the object's time never
/// goes back. Shrinking is slower, since too long a delay does little harm.
const GROWTH: f64 = 0.5;
const SHRINKAGE: f64 = 0.2;

/// Loss and short stops make some gaps between updates long, so a longer period is believed only after this many in a
/// row.
const GAPS: usize = 5;

/// The most starts, and the most changes of delay, that are remembered, however far the render clock is behind.
const MAX_PENDING: usize = 64;

/// The settings of one connection that decide how its objects are played back. Both ends know them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaybackSettings {
    pub server: ServerParameters,
    pub render_margin: u32,
}

impl PlaybackSettings {
    /// The ticks between an object's updates, as far as its kind and its level determine them.
    #[inline]
    pub(crate) fn period(&self, object: &Object, level: Level, tables: &Tables) -> u32 {
        let ServerParameters { tick_rate, periods, .. } = self.server;
        let rate = object.newest().shape.archetype.kind.and_then(|kind| tables.kind(kind).rate);
        let of_kind = rate.map_or(1, |rate| period_of(rate, tick_rate).get());
        of_kind.max(periods[level as usize]).min(MAX_PERIOD_SECONDS.saturating_mul(tick_rate))
    }

    /// The render time by which the update of `tick` is expected to have arrived.
    pub(crate) fn deadline(&self, tick: Tick) -> f64 {
        tick.0 as f64 - 1.0 - f64::from(self.render_margin)
    }
}

/// The versions of one object that a client has received. A version's tick is that of the update which brought it.
pub(crate) trait Received<'a>: Copy {
    /// The newest version up to and including `tick`.
    fn as_of(self, tick: Tick) -> Option<Version<'a>>;

    /// The oldest version that is later than `tick`.
    fn first_after(self, tick: Tick) -> Option<Version<'a>>;

    /// Both of those.
    fn around(self, tick: Tick) -> Option<(Version<'a>, Option<Version<'a>>)> {
        Some((self.as_of(tick)?, self.first_after(tick)))
    }
}

impl<'a> Received<'a> for &'a Object {
    #[inline]
    fn as_of(self, tick: Tick) -> Option<Version<'a>> {
        Object::as_of(self, tick)
    }

    #[inline]
    fn first_after(self, tick: Tick) -> Option<Version<'a>> {
        Object::first_after(self, tick)
    }

    #[inline]
    fn around(self, tick: Tick) -> Option<(Version<'a>, Option<Version<'a>>)> {
        Object::around(self, tick)
    }
}

/// An update of an object that was already in view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrackUpdate {
    /// The tick of the previous update.
    pub before: Tick,
    pub tick: Tick,
    /// The update's newer baseline. If this is later than `before`, the object was at rest until then.
    pub unchanged_at: Tick,
    /// The ticks between updates that the object's kind and level declare.
    pub period: u32,
}

/// An object's delay at the render time `since`, and the delay that it moves toward from then on.
#[derive(Clone, Copy, Debug)]
struct Delay {
    since: f64,
    ticks: f64,
    target: f64,
}

impl Delay {
    #[inline]
    fn at(&self, render: f64) -> f64 {
        let elapsed = (render - self.since).max(0.0);
        self.target.clamp(self.ticks - SHRINKAGE * elapsed, self.ticks + GROWTH * elapsed)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// The tick in which the object came into view.
    appeared_at: Tick,
    /// The ticks between its last updates while it was moving, newest first. They reveal a rate of its own, or a tight
    /// budget.
    gaps: [u32; GAPS],
    /// The client's render margin, once there has been an update.
    margin: u32,
    /// Oldest first, and never empty. An update that arrives early changes the delay only from its deadline on.
    delays: SmallVec<[Delay; 1]>,
    /// The versions toward which it starts to move later than the tick of the previous version, with the time of each
    /// start.
    starts: SmallVec<[(Tick, f64); 1]>,
}

impl Track {
    /// Showing a moment needs the update after that moment, and the render clock allows only one tick for that.
    pub(crate) fn new(appeared_at: Tick, period: u32) -> Self {
        let ticks = f64::from(period - 1);
        let delays = [Delay { since: 0.0, ticks, target: ticks }].into();
        Self { appeared_at, gaps: [period; GAPS], margin: 0, delays, starts: SmallVec::new() }
    }

    /// The object's own time.
    #[inline]
    pub(crate) fn time(&self, render: f64) -> f64 {
        let current = self.delays[1..].iter().rfind(|delay| delay.since <= render).unwrap_or(&self.delays[0]);
        render - current.at(render)
    }

    /// Whether the object's time has reached the tick in which it came into view.
    #[inline]
    pub(crate) fn has_appeared(&self, render: f64) -> bool {
        self.time(render) >= self.appeared_at.0 as f64
    }

    /// The most whole ticks by which its time will be behind the render time, from `render` until its next update.
    pub(crate) fn history_ticks(&self, render: f64) -> u32 {
        self.delays.iter().map(|delay| delay.target).fold(render - self.time(render), f64::max).ceil() as u32
    }

    /// The period that its gaps show, if that is longer than the `declared` one.
    fn period(&self, declared: u32) -> u32 {
        let (mut gaps, last_two) = (self.gaps, self.gaps[0].min(self.gaps[1]));
        if gaps.iter().all(|&gap| gap > declared) {
            // The gaps of a tight budget vary, and each that exceeds the period is a pause. The longest may be a loss.
            gaps.sort_unstable();
            gaps[GAPS - 2]
        } else if last_two / 4 > declared {
            // Loss does not explain two gaps this long, and waiting for more would leave the object lurching for
            // seconds.
            last_two
        } else {
            declared
        }
    }

    /// Records an update. The object has been drawn without that update up to the render time `drawn`.
    pub(crate) fn on_update(&mut self, update: TrackUpdate, drawn: f64, settings: &PlaybackSettings) {
        self.margin = settings.render_margin;
        let known_from = settings.deadline(update.tick).max(drawn);
        let (time, gap) = (self.time(known_from), update.tick.since(update.before));
        // A gap of more than a second says nothing about the period.
        let max_gap = settings.server.tick_rate.max(update.period.saturating_mul(2));
        let has_rested = update.unchanged_at > update.before || gap > max_gap.into();
        if !has_rested {
            self.gaps.copy_within(..GAPS - 1, 1);
            self.gaps[0] = gap as u32;
        }
        let period = self.period(update.period);
        let target = f64::from(period - 1);
        if self.delays.last().is_some_and(|last| last.target != target) && self.delays.len() < MAX_PENDING {
            self.delays.push(Delay { since: known_from, ticks: known_from - time, target });
        }

        // An object that has been shown standing still moves on from there, and does not jump to where it should have
        // been.
        let start = if has_rested { time.max(update.tick.since(Tick(period.into())) as f64) } else { time };
        if start > update.before.0 as f64 && self.starts.len() < MAX_PENDING {
            self.starts.push((update.tick, start));
        }
    }

    /// Forgets what only an earlier render time would need.
    #[inline]
    pub(crate) fn forget_before(&mut self, render: f64, settings: &PlaybackSettings) {
        while self.delays.get(1).is_some_and(|next| next.since <= render) {
            self.delays.remove(0);
        }
        if !self.starts.is_empty() {
            let oldest = self.time(render) - f64::from(WriteTime::max_lead(settings.server.tick_rate));
            self.starts.retain(|(tick, _)| tick.0 as f64 > oldest);
        }
    }

    /// The moment that is shown at the render time. An object that has yet to appear waits at its first version.
    #[inline]
    fn moment(&self, render: f64) -> f64 {
        self.time(render).max(self.appeared_at.0 as f64)
    }

    /// The time at which the object starts to move toward the version of the tick `to`, which is usually at `from`.
    #[inline]
    fn start(&self, from: Tick, to: Tick) -> f64 {
        self.starts.iter().find(|(tick, _)| *tick == to).map_or(from.0 as f64, |&(_, start)| start)
    }

    /// The version that the object has reached at the render time, unless that version is forgotten.
    #[inline]
    pub(crate) fn version<'a>(&self, received: impl Received<'a>, render: f64) -> Option<Version<'a>> {
        received.as_of(Tick(self.moment(render) as u64))
    }

    /// Where a state is at the render time. It stays at its last version after that version's tick. `is_owned` says
    /// whether the state has `authority = owner`.
    #[inline]
    pub(crate) fn interpolation<'a>(
        &self,
        received: impl Received<'a>,
        render: f64,
        state: StateId,
        is_owned: bool,
    ) -> Option<Interpolation<'a>> {
        let time = self.moment(render);
        if is_owned {
            return self.between_writes(received, time, state);
        }
        let (from, to) = received.around(Tick(time as u64))?;
        let Some(to) = to else { return Some(Interpolation::at(from)) };
        Some(Interpolation::new(from, to, fraction(time, self.start(from.tick, to.tick), to.tick.0 as f64)))
    }

    /// Each of an owner's writes is shown at its [`WriteTime`], which is a little after the tick in which the write reached
    /// the server.
    fn between_writes<'a>(&self, received: impl Received<'a>, time: f64, state: StateId) -> Option<Interpolation<'a>> {
        let shown_at = |version: &Version<'_>| version.write_time(state).unwrap_or(0.0).max(version.tick.0 as f64);
        // A write that came with a new parent is shown together with that parent, and so earlier than its own time.
        let before = |version: &Version<'_>| {
            let earlier = received.as_of(Tick(version.tick.0.checked_sub(1)?))?;
            (version.tick > self.appeared_at && earlier.header.parent == version.header.parent).then_some(earlier)
        };
        // A version in which only other states changed is no step on the owner's path.
        let write = |version: &Version<'a>| version.write_time(state).zip(version.row_of(state).map(|row| row.lanes));
        let is_same_write = |a: &Version<'a>, b: &Version<'a>| write(a).is_some() && write(a) == write(b);

        let mut from = received.as_of(Tick(time as u64))?;
        while let Some(earlier) = (shown_at(&from) > time).then(|| before(&from)).flatten() {
            from = earlier;
        }
        let mut last = from.tick;
        let to = loop {
            match received.first_after(last) {
                None => return Some(Interpolation::at(from)),
                Some(next) if is_same_write(&from, &next) => last = next.tick,
                Some(next) => break next,
            }
        };
        // The render margin covers a write that was lost on the uplink, as it does an update that was lost.
        let known_from = last.min(Tick(to.tick.0.saturating_sub(1 + u64::from(self.margin))));
        let mut first = from;
        while let Some(earlier) =
            before(&first).filter(|earlier| first.tick > known_from && is_same_write(earlier, &from))
        {
            first = earlier;
        }
        let start = self.start(known_from, to.tick).max(shown_at(&first));
        Some(Interpolation::new(from, to, fraction(time, start, shown_at(&to))))
    }
}

/// How far `time` is from `start` to `end`.
#[inline]
fn fraction(time: f64, start: f64, end: f64) -> f64 {
    if time > start { ((time - start) / (end - start)).clamp(0.0, 1.0) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((GROWTH, SHRINKAGE, GAPS, MAX_PENDING, MAX_PERIOD_SECONDS), (0.5, 0.2, 5, 64, 4));
    }
}
