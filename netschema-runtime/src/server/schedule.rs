//! Decides which of the objects that a client sees are sent in this tick.

use crate::base::ids::Slot;
use crate::interest::{Interest, Ranking, Viewer};
use crate::replicate::state::{Bulletin, Output, Period, Plan, StateSender};
use crate::replicate::state::{Pacer, PriorityAccumulator, Scratch, TurnMemo, period_of};
use crate::world::store::Store;
use crate::{Level, NetId, ServerConfig};

/// Objects' priorities and rates.
#[derive(Debug)]
pub(crate) struct Schedule {
    pub ranking: Ranking,
    pub bulletin: Bulletin,
    pacer: Pacer,
    tick_rate: u32,
}

/// Memory for one client's turn.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    plan: Plan,
    turns: TurnMemo,
    scratch: Scratch,
}

/// A client's state stream, with what its schedule keeps about it.
pub(crate) struct Recipient<'a> {
    pub viewer: &'a Viewer,
    pub sender: &'a mut StateSender,
    /// `None` while nothing is to be sent.
    pub backlog: Option<&'a mut PriorityAccumulator>,
}

impl Schedule {
    pub(crate) fn new(config: &ServerConfig) -> Self {
        let (ranking, mut pacer) = (Ranking::new(config.levels, config.priorities.clone()), Pacer::default());
        let periods = config.levels.map(|levels| levels.periods(config.tick_rate));
        pacer.levels = periods.unwrap_or(pacer.levels);
        Self { ranking, bulletin: Bulletin::new(periods), pacer, tick_rate: config.tick_rate }
    }

    /// Gives a new object the priority and rate of its kind.
    pub(crate) fn add_object(&mut self, id: NetId, store: &Store) {
        let kind = store
            .at(id.slot)
            .and_then(|object| object.newest().shape.archetype.kind)
            .map(|kind| store.tables.kind(kind));
        self.ranking.add_object(id.slot, kind.map_or(1.0, |kind| kind.priority));
        self.pacer.set(id.slot, self.period_at(kind.and_then(|kind| kind.rate)));
    }

    pub(crate) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.ranking.set_priority(slot, priority);
    }

    pub(crate) fn set_rate(&mut self, slot: Slot, rate: Option<f32>) {
        self.pacer.set(slot, self.period_at(rate));
        self.bulletin.recall(slot);
    }

    fn period_at(&self, rate: Option<f32>) -> Period {
        rate.map_or(Period::MIN, |rate| period_of(rate, self.tick_rate))
    }

    /// The ticks from one update to the next, at each level.
    pub(crate) fn level_periods(&self) -> [u32; 3] {
        self.pacer.levels.map(Period::get)
    }

    /// The ticks from one update of an object at `level` to the next.
    pub(crate) fn period(&self, slot: Slot, level: Level) -> Period {
        self.pacer.period(slot, level)
    }

    /// The longest period of any object, as far as clients allow for it in what they show.
    pub(crate) fn longest_shown_period(&self) -> u32 {
        self.pacer.longest_period().get().min(crate::net::connection::handshake::MAX_PERIOD_SECONDS * self.tick_rate)
    }

    pub(crate) fn finish_tick(&mut self) {
        self.ranking.finish_tick();
        self.bulletin.finish_tick();
    }

    /// Writes what a client is due, or the most important of it.
    #[inline]
    pub(crate) fn write(
        &self,
        Recipient { viewer, sender, backlog }: Recipient<'_>,
        interest: &Interest,
        store: &Store,
        selection: &mut Selection,
        output: &mut Output<'_, '_>,
    ) {
        let Selection { plan, turns, scratch } = selection;
        let pace = &mut self.pacer.at(store.tick(), turns);
        sender.plan(store, &self.bulletin, pace, output.encoder, plan);
        if backlog.is_some() {
            sender.post_hidden_targets(store, output);
        }
        let Some(backlog) = backlog.filter(|_| !plan.is_empty()) else {
            sender.land_all(&plan.convoys);
            return;
        };
        if backlog.write_all(plan, sender, store, output) {
            return;
        }
        if sender.land_all(&plan.convoys) {
            sender.plan(store, &self.bulletin, pace, output.encoder, plan);
        }
        let weigh = interest.weights(viewer, store, &self.ranking);
        backlog.write_weightiest(&plan.due, weigh, scratch, sender, store, output);
    }
}
