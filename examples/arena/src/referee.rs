//! After the match: brings the world to rest, and checks that every client holds what the server does.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use netschema_runtime::{ClientId, NetId, Server, ServerEvent, Ticker};

use crate::clock::TICK_RATE;
use crate::digest;
use crate::schema::{Arena, ArenaServerRpc, TimeUp, Verdict, Whistle};

/// Longer than the server takes to give up on a silent client.
const PATIENCE: Duration = Duration::from_secs(20);

const TOO_LATE: &str = "the match is over";

pub(crate) fn check(server: &mut Server<Arena>, mut present: BTreeMap<ClientId, NetId>) -> Result<()> {
    let finalists = present.len();
    ensure!(finalists > 0, "every player left before the end");
    let (mut ticker, deadline) = (Ticker::new(TICK_RATE), Instant::now() + PATIENCE);
    let (mut whistled, mut verdicts) = (false, BTreeMap::new());
    for &player in present.values() {
        TimeUp {}.send(server, player)?;
    }

    // A client leaves once it has its verdict.
    while !present.is_empty() && Instant::now() < deadline {
        let now = ticker.wait();
        server.receive(now);
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => server.refuse(client, TOO_LATE)?,
                ServerEvent::Joined { client, .. } => server.kick(client, TOO_LATE)?,
                ServerEvent::Left { client, .. } => _ = present.remove(&client),
                ServerEvent::Rpc(ArenaServerRpc::Report(call)) if !verdicts.contains_key(&call.target) => {
                    let owner = server.owner(call.target);
                    let matches = call.args.digest == digest::as_seen_by(call.target, server);
                    verdicts.insert(call.target, matches);
                    if owner.is_some() {
                        Verdict { matches }.send(server, call.target)?;
                    }
                }
                _ => {}
            }
        }
        if !whistled && server.is_settled() {
            whistled = true;
            for &player in present.values() {
                Whistle {}.send(server, player)?;
            }
        }
        server.send(now);
    }

    let matching = verdicts.values().filter(|&&matches| matches).count();
    let silent = finalists.saturating_sub(verdicts.len());
    ensure!(matching == finalists, "{matching} of {finalists} bots match the server, and {silent} did not report");
    println!("All {finalists} bots match the server.");
    Ok(())
}
