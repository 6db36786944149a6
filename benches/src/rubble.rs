//! Runs tumbling rigid bodies, to measure what a rotation costs.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use netschema_runtime::{NetId, Server};
use netschema_workload::Report;
use netschema_workload::rubble::{self as script, Rock};

use crate::options::Options;
use crate::session::{Session, without_budget};

mod schema {
    netschema_runtime::include_schema!("rubble");
}

use schema::{Body, Rubble};

const DEFAULT_ROCKS: usize = 250;
const DEFAULT_TICKS: usize = 600;

/// The rocks start in a cube, and need this long to spread through their sphere.
const WARMUP_TICKS: usize = 300;

fn body(rock: &Rock) -> Body {
    Body { position: rock.position, rotation: rock.rotation }
}

/// Whether `held` is the rock, as nearly as the schema can say it. A quaternion and its negative are the same rotation.
fn is_quantized(held: &Body, rock: &Rock) -> bool {
    let alignment: f32 = held.rotation.iter().zip(rock.rotation).map(|(held, exact)| held * exact).sum();
    alignment.abs() > 1.0 - 1e-5
        && held.position.iter().zip(rock.position).all(|(held, exact)| (held - exact).abs() < 0.0051)
}

pub(crate) fn run(options: &Options) -> Result<Report> {
    let clients = options.clients.map_or(1, NonZeroUsize::get);
    let mut script = script::Rubble::new(options.objects.map_or(DEFAULT_ROCKS, NonZeroUsize::get));
    let mut session = Session::<Rubble>::new(clients, without_budget(), options)?;
    let ids =
        script.rocks.iter().map(|rock| session.server.spawn(&(body(rock),))).collect::<Result<Vec<NetId>, _>>()?;
    let join_bytes = session.settle()?;

    let mut samples = Vec::new();
    for _ in 0..WARMUP_TICKS + options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get) {
        script.step();
        let write = |server: &mut Server<Rubble>| {
            Ok(ids.iter().zip(&script.rocks).try_for_each(|(&id, rock)| server.set(id, &body(rock)))?)
        };
        samples.push(session.tick(write)?);
    }
    if !options.is_lossless() {
        session.settle()?;
    }
    for (client, (&id, rock)) in
        session.clients.iter().flat_map(|client| std::iter::repeat(client).zip(ids.iter().zip(&script.rocks)))
    {
        ensure!(client.get(id).is_some_and(|held| is_quantized(&held, rock)), "{id} differs from the simulation");
    }

    let samples = &samples[WARMUP_TICKS..];
    let bits = 8 * samples.iter().map(|sample| sample.bytes).sum::<usize>();
    let mut report = Report::new(clients, join_bytes, samples);
    report.0.push(("bits_per_update", bits as f64 / (samples.len() * clients * ids.len()) as f64));
    Ok(report)
}
