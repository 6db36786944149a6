//! Replays recorded movement to one client.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use netschema_runtime::{Client, NetId, Server};
use netschema_workload::Report;

use crate::movement::{self, Frame};
use crate::options::Options;
use crate::schema::{Bench, Transform};
use crate::session::{Session, without_budget};

/// The objects on the server, by their id in the recording.
type Alive = BTreeMap<u64, NetId>;

pub(crate) fn run(path: &Path, options: &Options) -> Result<Report> {
    let frames = File::open(path).map_err(Into::into).and_then(movement::read);
    let mut frames = frames.with_context(|| format!("cannot read {}", path.display()))?;
    frames.truncate(options.ticks.map_or(usize::MAX, NonZeroUsize::get));

    let mut session = Session::new(1, without_budget(), options)?;
    let join_bytes = session.settle().context("the clients did not join")?;
    let (mut alive, mut samples) = (Alive::new(), Vec::new());
    for frame in &frames {
        samples.push(session.tick(|server| write(server, frame, &mut alive))?);
        if options.is_lossless() {
            let moved = check_transforms(&session.clients[0], frame, &alive);
            moved.with_context(|| format!("the client differs from the recording after {} ticks", samples.len()))?;
        }
    }

    session.settle()?;
    let (client, last) = (&session.clients[0], &frames[frames.len() - 1]);
    let held = client.iter::<Transform>().count();
    ensure!(held == last.len(), "the client ends with {held} objects and the recording with {}", last.len());
    check_transforms(client, last, &alive).context("the client differs from the end of the recording")?;
    Ok(Report::new(1, join_bytes, &samples))
}

fn write(server: &mut Server<Bench>, frame: &Frame, alive: &mut Alive) -> Result<()> {
    for (_, id) in alive.extract_if(.., |key, _| !frame.contains_key(key)) {
        server.despawn(id)?;
    }
    for (&key, transform) in frame {
        match alive.entry(key) {
            Entry::Occupied(id) => server.set(*id.get(), transform)?,
            Entry::Vacant(place) => _ = place.insert(server.spawn(&(*transform,))?),
        }
    }
    Ok(())
}

fn check_transforms(client: &Client<Bench>, frame: &Frame, alive: &Alive) -> Result<()> {
    for (key, exact) in frame {
        let held = client.get::<Transform>(alive[key]);
        ensure!(held.as_ref().is_some_and(|held| held.is_quantized(exact)), "id {key} is {held:?}, not {exact:?}");
    }
    Ok(())
}
