//! Rigid bodies that tumble and bounce inside a sphere, which is most of what a physics game sends.

use crate::rng::Rng;
use crate::world::TICK_SECONDS;

const SPHERE_RADIUS_M: f32 = 31.0;

/// The most that a rock spins about each axis, in radians a second.
const MAX_SPIN: f32 = 0.6;

type Vector = [f32; 3];

fn dot<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalized<const N: usize>(vector: [f32; N]) -> [f32; N] {
    let length = dot(vector, vector).sqrt();
    vector.map(|part| part / length)
}

/// `a + factor * b`.
fn offset(a: Vector, factor: f32, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] + factor * b[axis])
}

fn random<const N: usize>(rng: &mut Rng, bound: f32) -> [f32; N] {
    std::array::from_fn(|_| rng.between(-bound, bound))
}

/// One body. Its public fields are what is replicated.
#[derive(Clone, Copy, Debug)]
pub struct Rock {
    /// In metres, from the centre of the sphere.
    pub position: Vector,
    /// A unit quaternion, as x, y, z and w.
    pub rotation: [f32; 4],
    velocity: Vector,
    spin: Vector,
    radius: f32,
}

impl Rock {
    fn advance(&mut self) {
        let ([x, y, z, w], half_turn) = (self.rotation, self.spin.map(|rate| rate * TICK_SECONDS / 2.0));
        let [a, b, c] = half_turn;
        let [x2, y2, z2] = offset([x + b * z - c * y, y + c * x - a * z, z + a * y - b * x], w, half_turn);
        self.rotation = normalized([x2, y2, z2, w - dot(half_turn, [x, y, z])]);
        self.position = offset(self.position, TICK_SECONDS, self.velocity);
    }
}

/// The running simulation.
pub struct Rubble {
    /// Every rock moves in every tick.
    pub rocks: Vec<Rock>,
    rng: Rng,
}

impl Rubble {
    /// Scatters `count` rocks.
    pub fn new(count: usize) -> Self {
        let mut rng = Rng(1);
        let mut scatter = || Rock {
            position: random(&mut rng, 25.0),
            rotation: normalized(random(&mut rng, 1.0)),
            velocity: offset([0.0; 3], rng.between(1.0, 4.0), normalized(random(&mut rng, 1.0))),
            spin: random(&mut rng, MAX_SPIN),
            radius: rng.between(0.5, 2.0),
        };
        Self { rocks: (0..count).map(|_| scatter()).collect(), rng }
    }

    /// Runs one tick. A rock that hits the sphere or another rock bounces off it with a new spin.
    pub fn step(&mut self) {
        for index in 0..self.rocks.len() {
            let normal = self.contact(&self.rocks[index]).map(normalized);
            let rock = &mut self.rocks[index];
            if let Some(normal) = normal.filter(|&normal| dot(rock.velocity, normal) < 0.0) {
                rock.velocity = offset(rock.velocity, -2.0 * dot(rock.velocity, normal), normal);
                rock.spin = random(&mut self.rng, MAX_SPIN);
            }
            rock.advance();
        }
    }

    /// The direction away from what a rock touches.
    fn contact(&self, rock: &Rock) -> Option<Vector> {
        if dot(rock.position, rock.position) > SPHERE_RADIUS_M.powi(2) {
            return Some(rock.position.map(|part| -part));
        }
        self.rocks.iter().find_map(|other| {
            let away = offset(rock.position, -1.0, other.position);
            (1e-6..(rock.radius + other.radius).powi(2)).contains(&dot(away, away)).then_some(away)
        })
    }
}
