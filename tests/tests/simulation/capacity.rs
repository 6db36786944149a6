//! Links whose capacity changes, and whether the budget uses what a link can carry.

use std::time::Duration;

use fastrand::Rng;
use netschema_runtime::sim::{Link, Traffic};
use netschema_runtime::{Bandwidth, ClientId, NetId};
use netschema_tests::world::ms;

use crate::game::{Game, ROOMY, pick};
use crate::guarantees::NothingStarves;
use crate::schema::Pack;

/// A measurement needs many seconds, so it is made in one game in this many, and not at high tick rates.
const ODDS: u8 = 32;
const MAX_TICK_RATE: u32 = 60;

/// A budget does not go below 1 kB a second, so it needs a link that carries more to have room to back off.
const MIN_CAPACITY: u32 = 2_000;

/// How long the budget has to get used to a link.
const WARM_UP: Duration = Duration::from_secs(4);

/// A check holds for the mean over some time between these two. The rate swings, and the faults before may have left
/// it anywhere, so a short time can fall short by chance.
const SHORTEST: Duration = Duration::from_secs(6);
const LONGEST: Duration = Duration::from_secs(90);

/// Gives some links a capacity that changes, a policer, delay spikes or headers.
pub fn unsteady(link: Link, rng: &mut Rng) -> Link {
    let period = ms(rng.u64(500..4000));
    let length = period.mul_f64(rng.f64() * 0.6);
    match rng.u8(..12) {
        0 => link.slowdowns(period, length, rng.u32(2_000..20_000)),
        1 => link.policer(rng.u32(3_000..30_000), rng.u32(2_000..20_000)),
        2 => link.spikes(period, length, ms(rng.u64(50..400))),
        3 => link.overhead(63),
        _ => link,
    }
}

/// What a link did for some time.
#[derive(Debug)]
struct Usage {
    /// In bytes a second.
    sent: f64,
    carried: f64,
    /// The share of datagrams.
    dropped: f64,
    /// The share of ticks in which the budget was not clearly above what was sent.
    throttled: f64,
}

/// One client, and objects of its own that change all the time.
struct Load {
    client: ClientId,
    objects: Vec<NetId>,
}

impl Game {
    /// In some games, loads a client's link while that is no limit, and then while it is, with two capacities.
    pub fn strain_link(&mut self) {
        let client =
            self.guests.iter().find(|guest| !guest.is_host() && guest.max_events == ROOMY).and_then(|guest| guest.id);
        let is_due = self.rng.u8(..ODDS) == 0 && self.server.tick_rate() <= MAX_TICK_RATE;
        let Some(client) = client.filter(|_| is_due) else { return };
        self.server.set_bandwidth(client, Bandwidth::UpTo(1_000_000)).unwrap();
        // Each object makes a tick of the model costlier, and these have had their checks.
        for id in self.model.things.keys().copied().collect::<Vec<_>>() {
            if !self.doomed.contains(&id) {
                self.despawn(id);
            }
        }
        let load = Load { client, objects: (0..12).map(|_| self.spawn_for(client)).collect() };
        let rng = &mut self.rng;
        let path = Link::new().latency(ms(rng.u64(5..100))).jitter(ms(pick(rng, [0, 10, 40])));
        let spiky = path.spikes(ms(rng.u64(3000..6000)), ms(rng.u64(..800)), ms(rng.u64(..200)));
        let wide = pick(rng, [path.jitter(ms(120)), path.loss(0.03), path.loss(0.2), path.bursts(0.01, 6), spiky]);

        let demand = self.measure(&load, wide, NothingStarves::Unthrottled, |usage| usage.throttled <= 0.1).sent;
        let kind = self.rng.u8(..3);
        for share in pick(&mut self.rng, [[0.7, 0.35], [0.35, 0.7]]) {
            let capacity = (demand * share) as u32;
            if capacity < MIN_CAPACITY {
                continue;
            }
            let narrow = match kind {
                0 => path.bandwidth(capacity).queue(2 * capacity as usize),
                1 => path.bandwidth(capacity).queue(2000 + capacity as usize / 10),
                _ => path.policer(capacity, 2000 + capacity / 5),
            };
            let is_used = |usage: &Usage| usage.carried >= 0.7 * f64::from(capacity) && usage.dropped <= 0.05;
            self.measure(&load, narrow, NothingStarves::Capacity, is_used);
        }
    }

    fn spawn_for(&mut self, client: ClientId) -> NetId {
        let id = self.spawn();
        self.set_owner(id, Some(client));
        self.server.set_rate(id, None).unwrap();
        self.model.thing(id).period = 1;
        id
    }

    fn set_downlink(&mut self, client: ClientId, link: Link) {
        let guest = self.guests.iter_mut().find(|guest| guest.id == Some(client)).unwrap();
        guest.set_links(link, Link::new().latency(ms(20)));
    }

    fn downlink_traffic(&self, client: ClientId) -> Traffic {
        self.guests.iter().find(|guest| guest.id == Some(client)).and_then(|guest| guest.downlink_traffic()).unwrap()
    }

    fn step_with(&mut self, load: &Load) {
        for &id in &load.objects {
            let pack = Pack { items: (0..10).map(|_| self.rng.u16(..)).collect(), ..Pack::default() };
            self.server.set(id, &pack).unwrap();
            let thing = self.model.thing(id);
            (thing.pack, thing.is_small) = (Some(pack), false);
        }
        self.step();
    }

    /// Runs on `link` until the usage since the warm-up `is_right`.
    fn measure(&mut self, load: &Load, link: Link, check: NothingStarves, is_right: impl Fn(&Usage) -> bool) -> Usage {
        self.set_downlink(load.client, link);
        let warm = self.now() + WARM_UP;
        while self.now() < warm {
            self.step_with(load);
        }
        let (start, before, mut budgets) = (self.now(), self.downlink_traffic(load.client), Vec::new());
        loop {
            self.step_with(load);
            budgets.push(f64::from(self.server.stats(load.client).unwrap().budget.unwrap()));
            let (time, after) = (self.now() - start, self.downlink_traffic(load.client));
            if time < SHORTEST {
                continue;
            }
            let sent = (after.bytes - before.bytes) as f64 / time.as_secs_f64();
            let usage = Usage {
                sent,
                carried: sent - (after.dropped_bytes - before.dropped_bytes) as f64 / time.as_secs_f64(),
                dropped: (after.dropped - before.dropped) as f64 / (after.datagrams - before.datagrams) as f64,
                throttled: budgets.iter().filter(|&&budget| budget < 1.2 * sent).count() as f64 / budgets.len() as f64,
            };
            if is_right(&usage) || time >= LONGEST {
                ensure!(self, check, is_right(&usage), "{} had {usage:.3?} on {link:?}", load.client);
                return usage;
            }
        }
    }
}
