//! Runs many bots on one thread, each with its own connection.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use netschema_runtime::transport::quic::CertificateHash;

use netschema_runtime::Ticker;

use crate::bot::{Bot, Phase};
use crate::clock::TICK_RATE;
use crate::pin::PinFile;

/// The server may be starting at the same moment, and have yet to write or replace its pin file.
const WAIT_FOR_SERVER: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_millis(250);

/// Plays until the match ends. Fails unless every bot then matches the server.
pub(crate) fn play(server: SocketAddr, pin: Option<CertificateHash>, count: u16) -> Result<()> {
    let (pin, first) = match pin {
        Some(pin) => (pin, join(server, pin)?),
        None => join_by_pin_file(server)?,
    };
    let mut bots = vec![first];
    for number in 2..=count {
        bots.push(Bot::connect(server, pin, number)?);
    }

    let mut ticker = Ticker::new(TICK_RATE);
    while bots.iter().any(|bot| bot.phase != Phase::Done) {
        let now = ticker.wait();
        for (bot, number) in bots.iter_mut().zip(1..) {
            bot.tick(now).with_context(|| format!("bot-{number} failed"))?;
        }
    }
    Ok(())
}

fn join_by_pin_file(server: SocketAddr) -> Result<(CertificateHash, Bot)> {
    let deadline = Instant::now() + WAIT_FOR_SERVER;
    loop {
        match PinFile::read(server.port()).and_then(|pin| Ok((pin, join(server, pin)?))) {
            Err(_) if Instant::now() < deadline => thread::sleep(RETRY_AFTER),
            outcome => return outcome,
        }
    }
}

/// Connects the first bot, and waits until it has a player.
fn join(server: SocketAddr, pin: CertificateHash) -> Result<Bot> {
    let mut bot = Bot::connect(server, pin, 1)?;
    let mut ticker = Ticker::new(TICK_RATE);
    while bot.phase == Phase::Joining {
        bot.tick(ticker.wait()).with_context(|| format!("cannot join {server}"))?;
    }
    Ok(bot)
}
