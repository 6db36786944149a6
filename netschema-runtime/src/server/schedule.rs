//! The settings that decide when each object is sent: its priority and its rate.

use crate::base::ids::Slot;
use crate::interest::Ranking;
use crate::net::connection::handshake::MAX_PERIOD_SECONDS;
use crate::replicate::state::{DirtySets, Period, Source, UpdateRates, period_of};
use crate::world::store::Store;
use crate::{Level, NetId, ServerConfig, Tick};

#[derive(Debug)]
pub(crate) struct Schedule {
    pub ranking: Ranking,
    rates: UpdateRates,
    dirty: DirtySets,
    tick_rate: u32,
    /// By slot. It is empty until the game sets a priority or a rate.
    overrides: Vec<Overrides>,
}

/// What the game has set in place of the values of an object's kind. A save keeps only these, so that a later build can
/// change its kinds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Overrides {
    pub priority: Option<f32>,
    /// The inner `None` is an update in every tick.
    pub rate: Option<Option<f32>>,
}

impl Schedule {
    pub(crate) fn new(config: &ServerConfig) -> Self {
        let periods = config.levels.map_or([Period::MIN; 3], |levels| levels.periods(config.tick_rate));
        Self {
            ranking: Ranking::new(config.levels, config.priorities.clone()),
            rates: UpdateRates::new(periods),
            dirty: DirtySets::default(),
            tick_rate: config.tick_rate,
            overrides: Vec::new(),
        }
    }

    /// Gives a new object the priority and rate of its kind.
    pub(crate) fn add_object(&mut self, id: NetId, store: &Store) {
        let kind = store
            .at(id.slot)
            .and_then(|object| object.newest().shape.archetype.kind)
            .map(|kind| store.tables.kind(kind));
        self.overrides.get_mut(id.slot.index()).map(std::mem::take);
        self.ranking.add_object(id.slot, kind.map_or(1.0, |kind| kind.priority));
        self.rates.set(id.slot, self.period_at(kind.and_then(|kind| kind.rate)));
    }

    pub(crate) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.overrides_mut(slot).priority = Some(priority);
        self.ranking.set_priority(slot, priority);
    }

    pub(crate) fn set_rate(&mut self, slot: Slot, rate: Option<f32>) {
        self.overrides_mut(slot).rate = Some(rate);
        if self.rates.set(slot, self.period_at(rate)) {
            self.dirty.reschedule(slot);
        }
    }

    pub(super) fn overrides(&self, slot: Slot) -> Overrides {
        self.overrides.get(slot.index()).copied().unwrap_or_default()
    }

    fn overrides_mut(&mut self, slot: Slot) -> &mut Overrides {
        self.overrides.resize(self.overrides.len().max(slot.index() + 1), Overrides::default());
        &mut self.overrides[slot.index()]
    }

    /// The ticks from one update to the next, at so many updates a second.
    pub(crate) fn period_at(&self, rate: Option<f32>) -> Period {
        rate.map_or(Period::MIN, |rate| period_of(rate, self.tick_rate))
    }

    /// The ticks from one update to the next, at each level.
    pub(crate) fn level_periods(&self) -> [u32; 3] {
        self.rates.levels().map(Period::get)
    }

    /// The ticks from one update of an object at `level` to the next.
    pub(crate) fn period(&self, slot: Slot, level: Level) -> Period {
        self.rates.period(slot, level)
    }

    /// The longest period of any object, as far as clients allow for it in what they show.
    pub(crate) fn longest_shown_period(&self) -> u32 {
        self.rates.longest_period().get().min(MAX_PERIOD_SECONDS * self.tick_rate)
    }

    pub(crate) fn rates(&self) -> &UpdateRates {
        &self.rates
    }

    /// Takes in the changes of this tick, after the last of them and before any client is served.
    pub(crate) fn collect_changes(&mut self, store: &Store) {
        self.dirty.update(store, &self.rates);
    }

    /// What the clients' state senders read.
    pub(crate) fn source<'a>(&'a self, store: &'a Store) -> Source<'a> {
        Source { store, dirty: &self.dirty, rates: &self.rates }
    }

    pub(crate) fn finish_tick(&mut self, tick: Tick) {
        self.ranking.finish_tick();
        self.dirty.finish_tick(tick, &self.rates);
    }
}
