//! Runs a simulated workload.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::{Level, Levels, NetId, Server};
use netschema_workload::{RANK_TICKS, Report, TICK_RATE, TIERS, View, WARMUP_TICKS, Workload, World};

use crate::check::{PAST_TICKS, Past, Truth};
use crate::options::Options;
use crate::schema::{Actor, Bench};
use crate::session::{Session, without_budget};

pub(crate) const DEFAULT_TICKS: usize = 150;

/// How many clients of a tiered workload are real. The others only acknowledge.
const REAL_CLIENTS: usize = 20;

pub(crate) fn run(workload: Workload, options: &Options) -> Result<Report> {
    let workload = workload.resized(options.clients.map(NonZeroUsize::get), options.objects.map(NonZeroUsize::get));
    let mut world = World::new(workload);
    let (mut session, ids, join_bytes) = join(&world, options).context("the clients did not join")?;

    let mut past = Past::new();
    let mut step = |_| {
        world.step();
        if workload.view == View::Tiered {
            past.truncate(PAST_TICKS - 1);
            past.push_front(world.moving().to_vec());
        }
        session.tick(|server| write(server, &world, &ids))
    };
    (0..WARMUP_TICKS).try_for_each(|tick| step(tick).map(drop))?;
    let samples = (0..options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get)).map(step).collect::<Result<Vec<_>>>()?;

    // Without loss or a budget the clients get no time to catch up, so a server cannot save bytes by putting changes off.
    if !options.is_lossless() {
        session.settle()?;
    }
    let truth = Truth { world: &world, past: &past, ids: &ids, server: &session.server };
    for (index, client) in session.clients.iter().enumerate() {
        truth.check(client, index).with_context(|| format!("client {index} differs from the simulation"))?;
    }
    Ok(Report::new(workload.clients, join_bytes, &samples))
}

/// Connects the clients and gives them the world at rest. Returns the objects' ids and the bytes that this took.
pub(crate) fn join(world: &World, options: &Options) -> Result<(Session, Vec<NetId>, usize)> {
    let Workload { clients, view, .. } = world.workload;
    let mut config = without_budget();
    if view == View::Tiered {
        let levels = Levels::new(TIERS[0].0, TIERS[1].0).rank_every(RANK_TICKS).stickiness(1.0);
        let rate = |tier: usize| (TICK_RATE / TIERS[tier].1) as f32;
        config = config.levels(levels.rate(Level::Midground, rate(1)).rate(Level::Background, rate(2)));
    }
    let mut session = Session::new(clients, config, options)?;
    let handshake_bytes = session.settle()?;
    let players =
        session.clients.iter().map(|client| client.id().context("a client has no id")).collect::<Result<Vec<_>>>()?;
    if view == View::Tiered {
        session.keep_real(REAL_CLIENTS);
    }

    let server = &mut session.server;
    let ids: Vec<NetId> =
        world.objects.iter().map(|object| server.spawn(&Actor::from(object))).collect::<Result<_, _>>()?;
    if let View::Within(radius) = view {
        server.add_interest(Proximity::new(Axes::Xy, radius / 3.0));
    }
    for (&client, &player) in players.iter().zip(&ids) {
        match view {
            View::Everything => {}
            View::Within(radius) => {
                server.set_viewpoints(client, &[Viewpoint::following(player).seeing(Region::sphere(radius))])?
            }
            View::Tiered => server.set_viewpoints(client, &[Viewpoint::following(player)])?,
        }
    }
    let join_bytes = handshake_bytes + session.settle()?;
    Ok((session, ids, join_bytes))
}

/// Sets every state of every moving object, changed or not.
pub(crate) fn write(server: &mut Server<Bench>, world: &World, ids: &[NetId]) -> Result<()> {
    for (object, &id) in world.moving().iter().zip(ids) {
        let Actor { transform, health, stance } = object.into();
        server.set(id, &transform)?;
        server.set(id, &health)?;
        server.set(id, &stance)?;
    }
    Ok(())
}
