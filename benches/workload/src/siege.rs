//! A whole game, as a script that any library can replicate: owned players with inputs and weapons, creatures that
//! start and stop, loot, projectiles that come and go, private fields, and calls in both directions.

use std::f32::consts::TAU;

use crate::rng::Rng;
use crate::world::{TICK_SECONDS, on_the_ground, wrap};

/// A client sees what is within this of its player, on the ground.
pub const VIEW_M: f32 = 150.0;
/// It keeps an object until that is this much farther away.
pub const MARGIN_M: f32 = 5.0;
/// Ticks that run between the join and the measurement.
pub const WARMUP_TICKS: usize = 60;
const ROCKET_TICKS: u32 = 20;

/// What a [`Thing`] is, which decides what is replicated of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Owned by the client with its key. Has a pose, health, and ammunition and a bag that only the owner sees.
    Player,
    /// A child of that player, with a model and nothing else.
    Weapon {
        /// The player's key.
        holder: usize,
    },
    /// Has a pose and health.
    Creature,
    /// Has a pose and a model.
    Loot,
    /// Has a pose.
    Rocket,
}

/// One object of the game.
#[derive(Clone, Debug)]
pub struct Thing {
    /// What it is.
    pub kind: Kind,
    /// In metres, with z up.
    pub position: [f32; 3],
    /// In radians, from 0 up to a full turn.
    pub yaw: f32,
    /// From 0 to 100.
    pub health: u8,
    /// What it looks like.
    pub model: u8,
    /// From 0 to 30.
    pub ammo: u8,
    /// Up to 20 items, each with its count.
    pub bag: Vec<(u16, u8)>,
    speed: f32,
    turn: f32,
    age: u32,
}

/// What happened to a key in this tick, in order. Keys are never used again.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// It is new.
    Spawn(usize),
    /// It is destroyed.
    Despawn(usize),
    /// It has moved.
    Pose(usize),
    /// Its health changed.
    Health(usize),
    /// The ammunition or the bag changed.
    Gear(usize),
    /// An unreliable call on this player, to all who see it.
    Fired(usize),
    /// A reliable call with a damage, to all who see its target.
    Hit(usize, u8),
    /// This player's client makes a reliable call on it. Every client also gives an input in every tick.
    Use(usize),
}

/// The running game.
pub struct Siege {
    /// How many players there are. They have the first keys.
    pub players: usize,
    things: Vec<Option<Thing>>,
    /// What happened in the last tick, or before the first.
    pub ops: Vec<Op>,
    side: f32,
    living: Vec<usize>,
    rng: Rng,
}

impl Siege {
    /// For each player there are a weapon, 9 creatures, 10 pieces of loot and 2,500 square metres.
    pub fn new(players: usize, seed: u64) -> Self {
        let side = 50.0 * (players as f32).sqrt();
        let mut siege = Self { players, things: Vec::new(), ops: Vec::new(), side, living: Vec::new(), rng: Rng(seed) };
        let weapons = (0..players).map(|holder| Kind::Weapon { holder });
        let many = |kind, each| std::iter::repeat_n(kind, each * players);
        for kind in many(Kind::Player, 1).chain(weapons).chain(many(Kind::Creature, 9)).chain(many(Kind::Loot, 10)) {
            siege.scatter(kind);
        }
        siege
    }

    /// The living thing with this key.
    pub fn thing(&self, key: usize) -> &Thing {
        self.things[key].as_ref().expect("a living key")
    }

    /// The keys of all living things.
    pub fn living(&self) -> &[usize] {
        &self.living
    }

    /// Metres on the ground from a player to a thing, or to its holder.
    pub fn distance(&self, player: usize, key: usize) -> f32 {
        let key = if let Kind::Weapon { holder } = self.thing(key).kind { holder } else { key };
        let (a, b) = (self.thing(player).position, self.thing(key).position);
        (a[0] - b[0]).hypot(a[1] - b[1])
    }

    /// Runs a tick and refills `ops`. A key that is despawned has no other op in that tick.
    pub fn step(&mut self) {
        self.ops.clear();
        for key in std::mem::take(&mut self.living) {
            let mut thing = self.things[key].take().expect("a living key");
            thing.age += 1;
            let ends = match thing.kind {
                Kind::Rocket => thing.age > ROCKET_TICKS,
                Kind::Creature | Kind::Loot => self.once_in(3000.0),
                _ => false,
            };
            if ends {
                self.ops.push(Op::Despawn(key));
                if thing.kind != Kind::Rocket {
                    self.scatter(thing.kind);
                }
                continue;
            }
            match thing.kind {
                Kind::Player => self.play(key, &mut thing),
                Kind::Creature => self.roam(key, &mut thing, 60.0, 0.5),
                _ => {}
            }
            if thing.speed > 0.0 {
                thing.advance(self.side / 2.0);
                self.ops.push(Op::Pose(key));
            }
            self.things[key] = Some(thing);
            self.living.push(key);
        }
    }

    fn play(&mut self, key: usize, player: &mut Thing) {
        self.roam(key, player, 20.0, 0.85);
        if self.once_in(15.0) {
            player.ammo = player.ammo.checked_sub(1).unwrap_or(30);
            self.ops.extend([Op::Gear(key), Op::Fired(key)]);
            self.add(Thing { kind: Kind::Rocket, speed: 40.0, turn: 0.0, age: 0, bag: Vec::new(), ..*player });
        }
        if self.once_in(60.0) {
            let slot = (self.rng.unit() * player.bag.len() as f32) as usize;
            player.bag.remove(slot);
            player.bag.push(((self.rng.unit() * 1000.0) as u16, 1));
            self.ops.extend([Op::Use(key), Op::Gear(key)]);
        }
    }

    /// Changes course about every `period` ticks, and then moves with the chance `moving`.
    fn roam(&mut self, key: usize, thing: &mut Thing, period: f32, moving: f32) {
        if self.once_in(period) {
            thing.speed = if self.rng.unit() < moving { self.rng.between(2.0, 8.0) } else { 0.0 };
            thing.turn = self.rng.between(-2.0, 2.0);
        }
        if self.once_in(300.0) {
            let damage = 1 + (self.rng.unit() * 30.0) as u8;
            thing.health = thing.health.checked_sub(damage).unwrap_or(100);
            self.ops.extend([Op::Health(key), Op::Hit(key, damage)]);
        }
    }

    fn scatter(&mut self, kind: Kind) {
        let half = self.side / 2.0;
        let (x, y, yaw) = (self.rng.between(-half, half), self.rng.between(-half, half), self.rng.between(0.0, TAU));
        let moves = kind == Kind::Player || kind == Kind::Creature && self.once_in(2.0);
        let bag = if kind == Kind::Player { (0..12).map(|item| (item, 1)).collect() } else { Vec::new() };
        let (model, speed) = ((self.rng.unit() * 256.0) as u8, if moves { 5.0 } else { 0.0 });
        let position = on_the_ground(x, y);
        self.add(Thing { kind, position, yaw, health: 100, model, ammo: 30, bag, speed, turn: 0.0, age: 0 });
    }

    fn add(&mut self, thing: Thing) {
        self.ops.push(Op::Spawn(self.things.len()));
        self.living.push(self.things.len());
        self.things.push(Some(thing));
    }

    fn once_in(&mut self, ticks: f32) -> bool {
        self.rng.unit() * ticks < 1.0
    }
}

impl Thing {
    fn advance(&mut self, half: f32) {
        let [x, y, z] = self.position;
        let is_rocket = self.kind == Kind::Rocket;
        let is_outside = x.abs() > half || y.abs() > half;
        self.yaw = wrap(if is_outside && !is_rocket { (-y).atan2(-x) } else { self.yaw + self.turn * TICK_SECONDS });
        let (x, y) = (x + self.speed * TICK_SECONDS * self.yaw.cos(), y + self.speed * TICK_SECONDS * self.yaw.sin());
        self.position = if is_rocket { [x, y, z] } else { on_the_ground(x, y) };
    }
}
