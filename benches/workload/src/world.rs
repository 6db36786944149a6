//! Objects that wander over rolling ground, the same way in every run.

use std::f32::consts::{PI, TAU};

use crate::rng::Rng;
use crate::{TICK_RATE, View, Workload, within};

pub(crate) const TICK_SECONDS: f32 = 1.0 / TICK_RATE as f32;

/// One thing in the world. Its public fields are what is replicated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// In metres, with z up.
    pub position: [f32; 3],
    /// In radians, from 0 up to a full turn.
    pub yaw: f32,
    /// From 0 to 100.
    pub health: u8,
    /// From 0 to 7.
    pub stance: u8,
    speed: f32,
    turn: f32,
}

impl Object {
    /// The position without its height.
    pub fn ground(&self) -> [f32; 2] {
        [self.position[0], self.position[1]]
    }

    /// The position in whole centimetres.
    pub fn position_cm(&self) -> [i32; 3] {
        self.position.map(|metres| (metres * 100.0).round() as i32)
    }

    /// The yaw in 1024ths of a turn.
    pub fn yaw_10_bits(&self) -> u16 {
        (self.yaw * (1024.0 / TAU)).round() as u16 & 1023
    }

    fn random(rng: &mut Rng, edge: f32) -> Self {
        let position = on_the_ground(rng.between(-edge, edge), rng.between(-edge, edge));
        let yaw = wrap(rng.between(0.0, TAU));
        Self { position, yaw, health: 100, stance: 0, speed: rng.between(2.0, 8.0), turn: 0.0 }
    }

    fn step(&mut self, rng: &mut Rng, edge: f32) {
        if rng.one_in(30.0) {
            self.turn = rng.between(-2.0, 2.0);
        }
        self.yaw = wrap(self.yaw + self.turn * TICK_SECONDS);
        let mut x = self.position[0] + self.speed * TICK_SECONDS * self.yaw.cos();
        let mut y = self.position[1] + self.speed * TICK_SECONDS * self.yaw.sin();
        if x.abs() > edge {
            x = 2.0 * edge.copysign(x) - x;
            self.yaw = wrap(PI - self.yaw);
        }
        if y.abs() > edge {
            y = 2.0 * edge.copysign(y) - y;
            self.yaw = wrap(-self.yaw);
        }
        self.position = on_the_ground(x, y);
        if rng.one_in(100.0) {
            self.health = (rng.unit() * 101.0) as u8;
        }
        if rng.one_in(60.0) {
            self.stance = (rng.unit() * 8.0) as u8;
        }
    }
}

pub(crate) fn on_the_ground(x: f32, y: f32) -> [f32; 3] {
    [x, y, 2.0 * (x / 25.0).sin() * (y / 25.0).cos()]
}

pub(crate) fn wrap(yaw: f32) -> f32 {
    let yaw = yaw.rem_euclid(TAU);
    if yaw >= TAU { 0.0 } else { yaw }
}

/// A running [`Workload`].
pub struct World {
    /// What it runs.
    pub workload: Workload,
    /// Every object, the moving ones first.
    pub objects: Vec<Object>,
    rng: Rng,
}

impl World {
    /// The world before its first tick.
    pub fn new(workload: Workload) -> Self {
        let mut rng = Rng(1);
        let objects = (0..workload.objects).map(|_| Object::random(&mut rng, workload.side_m / 2.0)).collect();
        Self { workload, objects, rng }
    }

    /// The objects that change on every tick.
    pub fn moving(&self) -> &[Object] {
        &self.objects[..self.workload.moving]
    }

    /// Runs one tick.
    pub fn step(&mut self) {
        for object in &mut self.objects[..self.workload.moving] {
            object.step(&mut self.rng, self.workload.side_m / 2.0);
        }
    }

    /// What `client` should hold, with each object's index. This is the definition, so it looks at every object.
    pub fn seen_by(&self, client: usize) -> impl Iterator<Item = (usize, &Object)> {
        self.objects.iter().enumerate().filter(move |(_, object)| match self.workload.view {
            View::Everything | View::Tiered => true,
            View::Within(radius) => within(self.objects[client].ground(), object.ground(), radius),
        })
    }
}
