//! One tick of the game, which the server and the clients run alike.

use rapier2d::prelude::*;

use crate::schema::{Body, Runner};

/// The ball has no `Runner`.
pub(crate) type Thing = (Body, Option<Runner>);

pub(crate) const TICK_RATE: u32 = 30;
const PLAYER_RADIUS: f32 = 0.5;
pub(crate) const BALL_RADIUS: f32 = 0.4;

/// The distance from the centre of the square pitch to each wall.
const HALF_WIDTH: f32 = 6.0;
const ACCELERATION: f32 = 18.0;

/// The pitch is a shallow bowl, so that the ball does not stay in a corner. This is its pull for each metre from the centre.
const SLOPE: f32 = 2.0;

/// Anything slower stops, so that it comes to rest and is no longer sent.
const MIN_SPEED: f32 = 0.1;

/// Advances everything by a tick.
///
/// The world is built anew each time. Rapier would otherwise carry contacts over from the previous step, and a rollback
/// restores only what the states hold.
pub(crate) fn step<'a>(things: impl Iterator<Item = &'a mut Thing>) {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::ZERO;
    world.integration_parameters.dt = 1.0 / TICK_RATE as f32;
    for side in [Vector::X, Vector::Y, Vector::NEG_X, Vector::NEG_Y] {
        let wall = ColliderBuilder::cuboid(HALF_WIDTH, HALF_WIDTH).translation(2.0 * HALF_WIDTH * side);
        world.insert_collider(wall.restitution(0.8).friction(0.0), None);
    }
    let bodies: Vec<_> = things.map(|thing| (insert(&mut world, thing), &mut thing.0)).collect();
    world.step();
    for (handle, body) in bodies {
        let (position, velocity) = (world.bodies[handle].translation(), world.bodies[handle].linvel());
        let velocity = if velocity.length() < MIN_SPEED { Vector::ZERO } else { velocity };
        *body = Body { position: position.into(), velocity: velocity.into() };
    }
}

fn insert(world: &mut PhysicsWorld, (body, runner): &Thing) -> RigidBodyHandle {
    let (radius, density, damping, acceleration) = match runner {
        Some(runner) => (PLAYER_RADIUS, 4.0, 3.0, ACCELERATION * Vector::from(runner.push)),
        None => (BALL_RADIUS, 1.0, 1.5, -SLOPE * Vector::from(body.position)),
    };
    let velocity = Vector::from(body.velocity) + acceleration / TICK_RATE as f32;
    let rigid = RigidBodyBuilder::dynamic().translation(body.position.into()).linvel(velocity);
    let collider = ColliderBuilder::ball(radius).density(density).restitution(0.5).friction(0.0);
    world.insert(rigid.linear_damping(damping).lock_rotations(), collider).0
}
