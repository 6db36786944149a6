//! Works out which versions of an object a client was showing at a view time.
//!
//! The server replays the updates that the client received through the same [`Track`] as the client uses. If it has no
//! record of them, it assumes that the client received the object in each of its turns.

use smallvec::{SmallVec, smallvec};

use super::connected::ConnectedClient;
use super::core::Core;
use crate::base::mask::Block;
use crate::protocol::StateId;
use crate::replicate::state::{
    Delivery, Period, PlaybackSettings, Received, Track, TrackUpdate, last_turn, next_turn, period_of,
};
use crate::value::view::View;
use crate::world::interpolation::Interpolation;
use crate::world::store::{Object, Version};
use crate::{ClientId, Level, NetId, Tick, ViewTime};

/// Why the server cannot say how a client showed an object.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unseen {
    Gone,
    NotYetSpawned,
    Forgotten,
}

/// One client at one view time.
#[derive(Clone, Copy)]
pub(super) struct ClientView<'a> {
    core: &'a Core,
    client: ClientId,
    /// `None` for the client of an edge.
    connected: Option<&'a ConnectedClient>,
    time: ViewTime,
}

/// An object, alive or not.
#[derive(Clone, Copy)]
struct Subject<'a> {
    object: &'a Object,
    died: Option<Tick>,
    /// The tick in which its slot was freed. What the server knows about that slot is then about another object.
    freed: Option<Tick>,
}

/// The ticks of the updates that a client received.
#[expect(clippy::large_enum_variant, reason = "boxing would allocate for each rewound object")]
enum UpdateTicks {
    Recorded(SmallVec<[Tick; 48]>),
    /// Every turn of the object, up to `now`.
    Turns {
        period: Period,
        now: Tick,
    },
}

/// An object as a client played it back.
pub(super) struct ShownObject<'a> {
    object: &'a Object,
    updates: UpdateTicks,
    track: Track,
    render: f64,
}

impl<'a> ClientView<'a> {
    pub(super) fn new(core: &'a Core, client: ClientId, time: ViewTime) -> Self {
        Self { core, client, connected: core.clients.get(client), time }
    }

    /// The client, if the server knows which updates it had at the view time.
    fn recorded(&self) -> Option<&'a ConnectedClient> {
        self.connected.filter(|client| {
            client.has_shown(self.time) && ViewTime::from(client.state.deliveries_start()) <= self.time
        })
    }

    /// What the client has received in the blocks that are `wanted`, by block and then by tick.
    pub(super) fn deliveries(&self, wanted: impl Fn(Block) -> bool) -> Vec<Delivery> {
        let all = self.recorded().into_iter().flat_map(ConnectedClient::deliveries);
        let mut deliveries: Vec<_> = all.filter(|delivery| wanted(delivery.block)).collect();
        deliveries.sort_by_key(|delivery| (delivery.block, delivery.tick));
        deliveries
    }

    /// How the client showed an object. `deliveries` must include those of the object's block.
    pub(super) fn object(&self, id: NetId, deliveries: &[Delivery]) -> Result<ShownObject<'a>, Unseen> {
        let subject = self.subject(id).ok_or(Unseen::Gone)?;
        let replayed = self.recorded().and_then(|client| self.replay(client, subject, deliveries));
        replayed.filter(|shown| shown.version().is_some()).map_or_else(|| self.estimate(subject), Ok)
    }

    fn subject(&self, id: NetId) -> Option<Subject<'a>> {
        let store = &self.core.store;
        if let Ok(object) = store.get(id) {
            return Some(Subject { object, died: None, freed: None });
        }
        let destroyed = store.destroyed.get(id)?;
        let freed = destroyed.freed.as_ref();
        let object = freed.map(|(_, object)| object).or_else(|| store.at(id.slot))?;
        Some(Subject { object, died: Some(destroyed.died), freed: freed.map(|&(tick, _)| tick) })
    }

    /// The view that the client has of an object now, if it is connected to this server.
    fn view_of(&self, subject: Subject<'_>) -> Option<View> {
        self.connected.filter(|_| subject.freed.is_none())?.state.view_of(subject.object.id.slot)
    }

    /// The ticks between an object's turns.
    fn period(&self, subject: Subject<'_>) -> Period {
        let (Core { store, schedule, role, config, .. }, slot) = (self.core, subject.object.id.slot);
        if subject.freed.is_some() {
            let rate = subject.object.newest().shape.archetype.kind.and_then(|kind| store.tables.kind(kind).rate);
            return rate.map_or(Period::MIN, |rate| period_of(rate, config.tick_rate));
        }
        let level = self.view_of(subject).map(|view| view.level).or_else(|| role.level_of(self.client, slot));
        schedule.period(slot, level.unwrap_or(Level::Foreground))
    }

    /// The track of an object that the client has had for long enough to know its period.
    fn settled_track(&self, subject: Subject<'_>, appeared_at: Tick) -> Track {
        Track::new(appeared_at, self.period(subject).get().min(self.core.schedule.longest_shown_period()))
    }

    /// Returns `None` if the client did not show the object, or if the record does not reach back far enough.
    fn replay(&self, client: &ConnectedClient, subject: Subject<'a>, all: &[Delivery]) -> Option<ShownObject<'a>> {
        let (object, render, start) = (subject.object, self.time.as_ticks(), client.state.deliveries_start());
        let (block, mask) = (object.id.slot.block(), object.id.slot.mask());
        let in_block = all[all.partition_point(|delivery| delivery.block < block)..].iter();
        let mut deliveries = in_block
            .take_while(|delivery| delivery.block == block && subject.freed.is_none_or(|freed| delivery.tick <= freed))
            .filter(|delivery| delivery.objects.intersects(mask) && delivery.tick >= object.born())
            .peekable();

        // An object comes into view whole. If its first delivery is anything else, the client had it before the record.
        let was_in_view = match deliveries.peek() {
            Some(first) if first.speculative_baselines().is_some() => false,
            Some(first) => first.level.is_none() || first.baseline().is_some(),
            None => self.view_of(subject).is_some() && !client.state.missing(block).intersects(mask),
        };
        let shown = |track, tick| (track, smallvec![tick]);
        let mut current: Option<(Track, SmallVec<[Tick; 48]>)> =
            was_in_view.then(|| shown(self.settled_track(subject, Tick(0)), start));
        let settings = PlaybackSettings { server: self.core.parameters(), render_margin: client.render_margin.into() };
        for &delivery @ Delivery { tick, level, end, .. } in deliveries {
            let has = |baseline: &Tick| current.as_ref().is_some_and(|(_, ticks)| ticks.contains(baseline));
            if delivery.speculative_baselines().is_some_and(|baselines| !baselines.iter().all(has)) {
                continue;
            }
            let period = level.map(|level| settings.period(object, level, &self.core.store.tables));
            match (period, &mut current) {
                (None, _) => {}
                (Some(period), None) => current = Some(shown(Track::new(tick, period), tick)),
                (Some(period), Some((track, ticks))) => {
                    let (before, unchanged_at) = (ticks[ticks.len() - 1], delivery.baseline().unwrap_or_default());
                    track.forget_before(settings.deadline(tick).min(render), &settings);
                    track.on_update(TrackUpdate { before, tick, unchanged_at, period }, 0.0, &settings);
                    ticks.push(tick);
                }
            }
            match end {
                None => {}
                Some(_) if current.as_ref().is_some_and(|(track, _)| track.time(render) <= tick.0 as f64) => break,
                Some(end) if end.is_final() => return None,
                Some(_) => current = None,
            }
        }
        let (track, ticks) = current.filter(|(track, _)| track.has_appeared(render))?;
        Some(ShownObject { object, updates: UpdateTicks::Recorded(ticks), track, render })
    }

    fn estimate(&self, subject: Subject<'a>) -> Result<ShownObject<'a>, Unseen> {
        let (object, render) = (subject.object, self.time.as_ticks());
        let track = self.settled_track(subject, object.born());
        if !track.has_appeared(render) {
            return Err(Unseen::NotYetSpawned);
        }
        if subject.died.is_some_and(|died| track.time(render) > died.0 as f64) {
            return Err(Unseen::Gone);
        }
        let now = subject.died.unwrap_or(self.core.store.tick());
        let shown =
            ShownObject { object, updates: UpdateTicks::Turns { period: self.period(subject), now }, track, render };
        let turn = shown.version().ok_or(Unseen::Forgotten)?.tick;

        // The store overwrites versions that were sent to no client. If this client sees the object, it was not sent
        // them either, so the last version before them is the one that it had. Otherwise that version is too old to
        // stand in.
        let overwritten = object.overwritten();
        let oldest_valid = if self.view_of(subject).is_some() { overwritten.start } else { turn };
        let is_stale = overwritten.contains(&turn) && object.as_of(turn).is_some_and(|from| from.tick < oldest_valid);
        if is_stale { Err(Unseen::Forgotten) } else { Ok(shown) }
    }
}

impl<'a> ShownObject<'a> {
    /// The version that the client had reached.
    pub(super) fn version(&self) -> Option<Version<'a>> {
        self.track.version(self, self.render)
    }

    /// Where a state was. `is_owned` says whether it has `authority = owner`.
    pub(super) fn interpolation(&self, state: StateId, is_owned: bool) -> Option<Interpolation<'a>> {
        self.track.interpolation(self, self.render, state, is_owned)
    }

    /// What the update of `tick` brought.
    fn update(&self, tick: Tick) -> Option<Version<'a>> {
        Some(Version { tick, ..self.object.as_of(tick)? })
    }
}

impl<'a> Received<'a> for &ShownObject<'a> {
    fn as_of(self, tick: Tick) -> Option<Version<'a>> {
        self.update(match self.updates {
            UpdateTicks::Recorded(ref ticks) => *ticks[..ticks.partition_point(|&known| known <= tick)].last()?,
            UpdateTicks::Turns { now, .. } if tick >= now => now,
            UpdateTicks::Turns { period, .. } => {
                last_turn(self.object.id.slot.block(), period, tick).unwrap_or_default().max(self.object.born())
            }
        })
    }

    fn first_after(self, tick: Tick) -> Option<Version<'a>> {
        self.update(match self.updates {
            UpdateTicks::Recorded(ref ticks) => *ticks.get(ticks.partition_point(|&known| known <= tick))?,
            UpdateTicks::Turns { now, .. } if tick >= now => return None,
            UpdateTicks::Turns { period, now } => {
                next_turn(self.object.id.slot.block(), period, Tick(tick.0 + 1)).min(now)
            }
        })
    }
}
