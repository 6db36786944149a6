//! The whole game, which runs only on the server.

use anyhow::Result;
use hecs::{Entity, World};
use netschema_hecs::{Exporter, Kind, Owner, Parent, Replicate};
use netschema_runtime::{NetId, Server, ServerEvent};

use crate::rules::{PIT, PIT_RADIUS, REACH, distance, speed};
use crate::yard::{Carried, Controls, HALF_WIDTH, Hands, Place, Splash, Weight, Yard, YardKind};

const CRATES: usize = 40;

pub(crate) struct Game {
    pub world: World,
    pub delivered: u32,
    exporter: Exporter<Yard>,
    rng: fastrand::Rng,
}

impl Game {
    pub(crate) fn new(seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        let mut game = Self { world: World::new(), delivered: 0, exporter: Exporter::new(), rng };
        (0..CRATES).for_each(|_| game.drop_crate());
        game
    }

    /// All that goes between the server's `receive` and its `send`.
    pub(crate) fn tick(&mut self, server: &mut Server<Yard>) -> Result<()> {
        while let Some(event) = self.exporter.poll_event(&mut self.world, server) {
            if let ServerEvent::Joined { client, .. } = event {
                let place = self.somewhere();
                self.world.spawn((Replicate, Kind(YardKind::Worker), Owner(client), place, Hands::default()));
            }
        }
        let workers = self.world.query_mut::<(Entity, &Owner)>().with::<&Hands>().into_iter();
        let steered: Vec<_> =
            workers.filter_map(|(worker, owner)| Some((worker, server.input(owner.0)?.value))).collect();
        for (worker, Controls { walk, grab }) in steered {
            let at = self.walk(worker, walk, 1.0 / server.tick_rate() as f32)?;
            match self.load_of(worker)? {
                None if grab => self.grab(worker, at)?,
                Some(load) if distance(at, PIT) <= PIT_RADIUS => self.deliver(worker, load, server)?,
                _ => {}
            }
        }
        Ok(self.exporter.export(&mut self.world, server)?)
    }

    fn load_of(&self, worker: Entity) -> Result<Option<Entity>> {
        Ok(self.world.get::<&Hands>(worker)?.holding.and_then(|id| self.exporter.entities().entity(id)))
    }

    fn walk(&mut self, worker: Entity, way: [f32; 2], seconds: f32) -> Result<[f32; 2]> {
        let load = self.load_of(worker)?.map(|load| self.world.get::<&Weight>(load)).transpose()?;
        // A client may push both axes to the limit, which must not make it faster.
        let stride = speed(load.map_or(0, |weight| weight.kilograms)) * seconds / distance([0.0; 2], way).max(1.0);
        let mut place = self.world.get::<&mut Place>(worker)?;
        place.at = [0, 1].map(|axis| (place.at[axis] + way[axis] * stride).clamp(-HALF_WIDTH, HALF_WIDTH));
        Ok(place.at)
    }

    fn grab(&mut self, worker: Entity, at: [f32; 2]) -> Result<()> {
        let free = self.world.query_mut::<(Entity, &NetId, &Place)>().with::<&Weight>().without::<&Carried>();
        let crates = free.into_iter().map(|(entity, &id, place)| (distance(at, place.at), entity, id));
        if let Some((_, load, id)) = crates.filter(|near| near.0 <= REACH).min_by(|a, b| a.0.total_cmp(&b.0)) {
            self.world.insert(load, (Carried, Parent(worker)))?;
            self.world.get::<&mut Hands>(worker)?.holding = Some(id);
        }
        Ok(())
    }

    fn deliver(&mut self, worker: Entity, load: Entity, server: &mut Server<Yard>) -> Result<()> {
        let (&by, hands) = self.world.query_one_mut::<(&NetId, &mut Hands)>(worker)?;
        *hands = Hands { holding: None, delivered: hands.delivered + 1 };
        Splash { by }.send(server, *self.world.get::<&NetId>(load)?)?;
        self.world.despawn(load)?;
        self.delivered += 1;
        self.drop_crate();
        Ok(())
    }

    fn drop_crate(&mut self) {
        let (place, weight) = (self.somewhere(), Weight { kilograms: self.rng.u8(1..=50) });
        self.world.spawn((Replicate, Kind(YardKind::Crate), place, weight));
    }

    fn somewhere(&mut self) -> Place {
        Place { at: [(); 2].map(|()| (self.rng.f32() * 2.0 - 1.0) * HALF_WIDTH) }
    }
}
