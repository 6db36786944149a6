//! Tests of interest alone, with a recorder in place of each client's sender.

mod cost;
mod links;
mod viewpoints;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::sink::ViewSink;
use super::{Interest, InterestHandler, Levels, Merge, Priorities, Ranking, ViewScratch};
use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Mask};
use crate::protocol::tables::Tables;
use crate::value::view::View;
use crate::world::links::Relation;
use crate::world::store::{Archetype, Store};
use crate::world::{hierarchy, work};
use crate::{ClientId, Level, NetId, Protocol, Replicated};

#[derive(Replicated, Clone, Debug)]
#[net(crate = crate)]
struct Unit {
    health: u8,
}

crate::protocol! { #[net(crate = crate)] Units { states: [Unit] } }

const ME: ClientId = ClientId::from_bits(1);

/// One client's view. Each object that is named counts as a step of work.
#[derive(Default)]
struct Recorder(BTreeMap<Slot, View>);

impl ViewSink for Recorder {
    fn show(&mut self, block: Block, objects: Mask, view: View, _: &Store) {
        self.0.extend(block.slots(objects).inspect(|_| work::step()).map(|slot| (slot, view)));
    }

    fn hide(&mut self, block: Block, objects: Mask) {
        for slot in block.slots(objects) {
            work::step();
            self.0.remove(&slot);
        }
    }
}

struct World {
    store: Store,
    interest: Interest,
    ranking: Ranking,
    views: Vec<Recorder>,
    scratch: ViewScratch,
}

impl World {
    /// A world in which [`ME`] has joined.
    fn new(levels: Option<Levels>) -> Self {
        let mut world = Self {
            store: Store::new(Arc::new(Tables::new(Units::TABLES))),
            interest: Interest::default(),
            ranking: Ranking::new(levels.map(|levels| levels.rank_every(1).stickiness(1.0)), Priorities::new()),
            views: Vec::new(),
            scratch: ViewScratch::default(),
        };
        world.join();
        world
    }

    fn join(&mut self) -> ClientId {
        let client = ClientId::from_bits(self.views.len() as u32 + 1);
        self.interest.add_client(ClientIndex(self.views.len()), client);
        self.views.push(Recorder::default());
        client
    }

    fn add(&mut self, handler: impl InterestHandler) {
        self.interest.add_handler(handler, Merge::Any, &self.store);
    }

    fn handler<H: InterestHandler>(&mut self) -> &mut H {
        self.interest.handler_mut().unwrap()
    }

    fn spawn(&mut self) -> NetId {
        let id = self.store.spawn(&Archetype::default(), None).unwrap();
        self.interest.add_object(id, &self.store);
        self.ranking.add_object(id.slot, 1.0);
        id
    }

    fn spawn_linked(&mut self, relation: Relation, to: NetId) -> NetId {
        let id = self.spawn();
        self.link(id, relation, to);
        id
    }

    fn link(&mut self, id: NetId, relation: Relation, to: NetId) {
        hierarchy::set_link(&mut self.store, id, relation, Some(to)).unwrap();
    }

    fn despawn(&mut self, id: NetId) {
        hierarchy::despawn(&mut self.store, id, false).unwrap();
    }

    fn set_visible(&mut self, id: NetId, visible: Option<bool>) {
        self.interest.set_visible(ME, id.slot, visible, &self.store).unwrap();
    }

    fn update_views(&mut self) {
        let Self { store, interest, ranking, views, scratch } = self;
        interest.run_handlers(store);
        interest.with_viewers(|interest, viewers| {
            for (index, (viewer, view)) in viewers.iter_mut().flatten().zip(views).enumerate() {
                interest.update_view(ClientIndex(index), viewer, store, ranking, scratch, view);
            }
        });
    }

    fn finish_tick(&mut self) {
        for view in &mut self.views {
            self.store.despawned().iter().for_each(|id| _ = view.0.remove(&id.slot));
        }
        self.interest.finish_tick(&self.store);
        self.ranking.finish_tick();
        self.store.detach_despawned();
        self.store.free_dead(|_| Mask::NONE);
    }

    fn tick(&mut self) {
        self.update_views();
        self.finish_tick();
    }

    /// The work of a change and of the ticks that deal with it. There are two, since a despawn cuts links a tick later.
    fn cost_of(&mut self, change: impl FnOnce(&mut Self)) -> usize {
        work::measure(|| {
            change(self);
            self.tick();
            self.tick();
        })
    }

    /// The level at which [`ME`] sees an object.
    fn level(&self, id: NetId) -> Option<Level> {
        self.views[0].0.get(&id.slot).map(|view| view.level)
    }

    fn sees(&self, id: NetId) -> bool {
        self.level(id).is_some()
    }

    fn seen_count(&self) -> usize {
        self.views[0].0.len()
    }
}
