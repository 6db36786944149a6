//! Runs a simulated workload.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use netschema_runtime::{Client, NetId, Server};
use netschema_workload::{Report, WARMUP_TICKS, Workload, World};

use crate::options::Options;
use crate::schema::{Actor, Bench, Health, Stance, Transform};
use crate::session::Session;

const DEFAULT_TICKS: usize = 150;

pub(crate) fn run(workload: Workload, options: &Options) -> Result<Report> {
    let mut world = World::new(workload);
    let mut session = Session::new(workload.clients, options);
    let spawn = |object| session.server.spawn(&Actor::from(object));
    let ids: Vec<NetId> = world.objects.iter().map(spawn).collect::<Result<_, _>>()?;
    let join_bytes = session.settle().context("the clients did not join")?;

    let mut step = |_| {
        world.step();
        session.tick(|server| write(server, &world, &ids))
    };
    (0..WARMUP_TICKS).try_for_each(|tick| step(tick).map(drop))?;
    let samples = (0..options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get)).map(step).collect::<Result<Vec<_>>>()?;

    // Without loss the clients get no time to catch up, so a server cannot save bytes by putting changes off.
    if options.loss > 0.0 {
        session.settle()?;
    }
    for (index, client) in session.clients.iter().enumerate() {
        check(client, index, &world, &ids).with_context(|| format!("client {index} differs from the simulation"))?;
    }
    Ok(Report::new(workload.clients, join_bytes, &samples))
}

/// Sets every state of every moving object, changed or not.
fn write(server: &mut Server<Bench>, world: &World, ids: &[NetId]) -> Result<()> {
    for (object, &id) in world.moving().iter().zip(ids) {
        let Actor { transform, health, stance } = object.into();
        server.set(id, &transform)?;
        server.set(id, &health)?;
        server.set(id, &stance)?;
    }
    Ok(())
}

fn check(client: &Client<Bench>, index: usize, world: &World, ids: &[NetId]) -> Result<()> {
    let (held, visible) = (client.iter::<Transform>().count(), world.seen_by(index).count());
    ensure!(held == visible, "it holds {held} objects and should hold {visible}");
    for (number, object) in world.seen_by(index) {
        let (id, exact) = (ids[number], Actor::from(object));
        let held = (client.get::<Transform>(id), client.get::<Health>(id), client.get::<Stance>(id));
        let equal = matches!(&held, (Some(transform), Some(health), Some(stance))
            if transform.is_quantized(&exact.transform) && *health == exact.health && *stance == exact.stance);
        ensure!(equal, "{id} is {held:?} and should be {exact:?}");
    }
    Ok(())
}
