//! The model as it was in every tick.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::rc::Rc;

use netschema_runtime::{ClientId, EndReason, NetId, Tick};

use crate::model::Model;

/// The model as one tick was sent, with the objects that were destroyed in it.
#[derive(Debug)]
pub struct Moment {
    model: Model,
    views: BTreeMap<ClientId, OnceCell<BTreeSet<NetId>>>,
    batch_leaders: OnceCell<BTreeSet<NetId>>,
}

impl Moment {
    pub fn view(&self, client: ClientId) -> &BTreeSet<NetId> {
        self.views[&client].get_or_init(|| self.model.visible_to(client))
    }

    pub fn shows(&self, client: ClientId, id: NetId) -> bool {
        self.views.contains_key(&client) && self.view(client).contains(&id)
    }

    /// Whether an object exists, and is out of a client's view.
    pub fn hides(&self, client: ClientId, id: NetId) -> bool {
        self.things.contains_key(&id) && !self.shows(client, id)
    }

    /// Whether a client has an object in view as far as calls are concerned, levels aside.
    pub fn reaches(&self, client: ClientId, id: NetId) -> bool {
        self.shows(client, id) && (!self.players[&client].is_held || self.things[&id].owner == Some(client))
    }

    /// The other objects in the batch of `id`.
    pub fn mates(&self, id: NetId) -> Vec<NetId> {
        let leaders = self.batch_leaders.get_or_init(|| self.things.values().filter_map(|thing| thing.batch).collect());
        if self.things[&id].batch.is_none() && !leaders.contains(&id) {
            return Vec::new();
        }
        self.batch_of(id).into_iter().filter(|&mate| mate != id).collect()
    }
}

impl Deref for Moment {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

#[derive(Debug, Default)]
pub struct History {
    /// From tick 1 on.
    moments: Vec<Rc<Moment>>,
    /// The tick in which each object was destroyed, and how. That may be the tick that is yet to be sent.
    pub deaths: BTreeMap<NetId, (Tick, EndReason)>,
    /// The last tick in which each object changed its owner. A moment does not show an owner that it had for part of a tick.
    pub handovers: BTreeMap<NetId, Tick>,
}

impl History {
    pub fn record(&mut self, model: &Model) {
        let is_same =
            |last: &&Rc<Moment>| Rc::ptr_eq(&last.things, &model.things) && Rc::ptr_eq(&last.players, &model.players);
        let moment = self.moments.last().filter(is_same).cloned().unwrap_or_else(|| {
            let views = model.players.keys().map(|&client| (client, OnceCell::new())).collect();
            Rc::new(Moment { model: model.clone(), views, batch_leaders: OnceCell::new() })
        });
        self.moments.push(moment);
    }

    /// The last tick that was sent.
    pub fn tick(&self) -> Tick {
        Tick(self.moments.len() as u64)
    }

    pub fn last(&self) -> &Rc<Moment> {
        self.at(self.tick())
    }

    pub fn at(&self, tick: Tick) -> &Rc<Moment> {
        &self.moments[tick.0 as usize - 1]
    }

    pub fn since(&self, tick: Tick) -> impl Iterator<Item = &Moment> {
        self.moments.iter().skip(tick.0.max(1) as usize - 1).map(Rc::deref)
    }

    /// The moments from `first` to `last`, with both.
    pub fn between(&self, first: Tick, last: Tick) -> impl Iterator<Item = &Moment> {
        self.since(first).take((last.0 + 1).saturating_sub(first.0.max(1)) as usize)
    }

    pub fn death(&self, id: NetId) -> Option<Tick> {
        self.deaths.get(&id).map(|&(tick, _)| tick)
    }

    /// The moment that a copy of `id` from `tick` stands for. A destroyed object is sent as it last was.
    pub fn source(&self, id: NetId, tick: Tick) -> &Moment {
        self.at(self.death(id).map_or(tick, |death| death.min(tick)))
    }
}
