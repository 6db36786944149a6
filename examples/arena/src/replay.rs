//! Opens the files of recordings, and plays one back without a window.

use std::cmp::Reverse;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use netschema_runtime::{Client, ClientConfig, ClientEvent};

use crate::clock::TICK_RATE;
use crate::schema::{Arena, ArenaClientRpc, Fighter};

pub(crate) fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot create {}", path.display()))
}

pub(crate) fn open(path: &Path) -> Result<Client<Arena>> {
    let context = || format!("cannot play {}", path.display());
    Client::play(File::open(path).with_context(context)?, ClientConfig::new()).with_context(context)
}

/// Plays to the end as fast as it can. A client reads no clock, so the times of its frames can be made up.
pub(crate) fn narrate(mut client: Client<Arena>) -> Result<()> {
    let mut now = Instant::now();
    loop {
        client.receive(now);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Rpc(ArenaClientRpc::Defeated(call)) => {
                    let name = |id| client.get::<Fighter>(id).map_or("someone".to_owned(), |fighter| fighter.name);
                    println!("{}: {:?} knocks out {:?}", call.tick, name(call.args.by), name(call.target));
                }
                ClientEvent::Disconnected { reason, .. } => bail!(reason),
                _ => {}
            }
        }
        if client.replay().is_some_and(|replay| replay.is_at_end()) {
            break;
        }
        now += Duration::from_secs(1) / TICK_RATE;
    }

    let mut fighters =
        Vec::from_iter(client.iter::<Fighter>().map(|(_, fighter)| (Reverse(fighter.score), fighter.name)));
    fighters.sort();
    println!("The recording ends in {} with {} players.", client.tick(), fighters.len());
    fighters.iter().for_each(|(Reverse(score), name)| println!("{score:>5}  {name:?}"));
    Ok(())
}
