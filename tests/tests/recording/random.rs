//! A game that changes its world, its rules and its audiences at random.

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::{ClientId, NetId, Server};

use crate::rich::*;

pub struct Game {
    rng: Rng,
    objects: Vec<NetId>,
    /// The clients and observers, which are all given the same rules.
    viewers: Vec<ClientId>,
    /// The client that is given objects, and that calls for one client go to.
    pub player: Option<ClientId>,
}

impl Game {
    pub fn new(seed: u64, server: &mut Server<Rich>, viewers: &[ClientId]) -> Self {
        server.add_interest(Proximity::new(Axes::Xy, 20.0));
        let objects = vec![server.spawn_placed(7, &Barge::default()).unwrap(), server.spawn(&Hero::default()).unwrap()];
        for &viewer in viewers {
            server.set_viewpoints(viewer, &[Viewpoint::following(objects[0]).seeing(Region::sphere(60.0))]).unwrap();
            server.set_client_audience(viewer, "team", &[1]).unwrap();
        }
        Self { rng: Rng::with_seed(seed), objects, viewers: viewers.to_vec(), player: None }
    }

    pub fn step(&mut self, server: &mut Server<Rich>) {
        while server.poll_event().is_some() {}
        self.objects.retain(|&id| server.contains(id));
        for &id in self.objects.iter().filter(|_| self.rng.u8(..10) > 0) {
            server.set(id, &Body::circling(server.tick(), id.to_bits() as usize % 16)).unwrap();
        }
        (0..3).for_each(|_| _ = self.act(server));
    }

    /// Does one thing, which may well be refused.
    fn act(&mut self, server: &mut Server<Rich>) -> Result<(), Box<dyn std::error::Error>> {
        let Self { rng, objects, viewers, player } = self;
        let [id, other] = [(); 2].map(|()| objects[rng.usize(..objects.len())]);
        let (coin, Sheet { goods, seed, .. }) = (rng.bool(), server.get(id).unwrap_or_default());
        match rng.u8(..24) {
            0..6 => {
                let (secret, aura) = (word(rng).into(), rng.i16(-5..=1000));
                server.set(id, &Sheet { goods: goods.varied(rng), secret, aura, seed })?;
            }
            6 => server.set(id, &Flags([(); 40].map(|()| rng.u8(..8) == 0)))?,
            7 => _ = server.remove::<Flags>(id)?,
            8 => server.set_condition::<Sheet>(id, "aura", coin)?,
            9 => server.correct(id, &Hand::default())?,
            10 => server.set_owner(id, player.filter(|_| coin))?,
            11 => server.set_parent(id, coin.then_some(other))?,
            12 => viewers.iter().try_for_each(|&viewer| server.set_visible(viewer, id, Some(coin)))?,
            13 => server.set_audience(id, "team", Some(rng.u32(1..3)))?,
            14 => server.teleport(id)?,
            15 | 16 if objects.len() < 12 => objects.push(server.spawn(&Hero::default())?),
            17 if id != objects[0] && server.parent(objects[0]).is_none() && coin => server.despawn(id)?,
            17 if id != objects[0] && server.parent(objects[0]).is_none() => server.tear_off(id)?,
            18 | 19 => _ = Wave(Effect::random(rng)).send(server, id)?,
            20 => _ = Chat(word(rng).into()).send(server)?,
            21 | 22 => _ = Rally(rng.u8(..)).send(server, id)?,
            _ => _ = Quiz(2).send(server, id, player.unwrap_or_default())?,
        }
        Ok(())
    }
}
