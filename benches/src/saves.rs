//! Measures how long saving a large world holds up its server.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, ensure};
use netschema_runtime::{Server, ServerConfig};
use netschema_workload::{Report, TICK_RATE, Workload, World, timed};

use crate::options::Options;
use crate::schema::Bench;
use crate::simulate::{join, write};

const DEFAULT_TICKS: usize = 60;
const TICKS_PER_SAVE: usize = 10;

pub(crate) fn run(options: &Options) -> Result<Report> {
    let workload =
        Workload::ROYALE.resized(options.clients.map(NonZeroUsize::get), options.objects.map(NonZeroUsize::get));
    let mut world = World::new(workload);
    let (mut session, ids, _) = join(&world, options)?;
    let (mut ticks, mut saves, mut loads, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for tick in 0..options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get) {
        world.step();
        ticks.push(session.tick(|server| write(server, &world, &ids))?.server);
        if tick % TICKS_PER_SAVE == 0 {
            let (mut file, mut restored) = (Vec::new(), Server::<Bench>::new(ServerConfig::new()));
            timed(saves.push_mut(Duration::ZERO), || session.server.save(&mut file))?;
            timed(loads.push_mut(Duration::ZERO), || restored.load(&file[..]))?;
            ensure!(
                ids.iter().all(|&id| restored.inspect(id) == session.server.inspect(id)),
                "the loaded world differs"
            );
            bytes = file.len();
        }
    }
    let [tick, save, load] = [ticks, saves, loads].map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64()
    });
    Ok(Report(vec![
        ("server_ms_median", tick * 1e3),
        ("save_ms_median", save * 1e3),
        ("save_to_server_ratio", save / tick),
        ("save_to_period_ratio", save * f64::from(TICK_RATE)),
        ("load_ms_median", load * 1e3),
        ("bytes_per_object", bytes as f64 / ids.len() as f64),
    ]))
}
