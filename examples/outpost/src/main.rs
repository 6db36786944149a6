//! A co-op game with tickets, chests, party chat, predicted projectiles and a spectator.
//!
//! `cargo run --release -p outpost` plays its story with bots over QUIC on loopback, and fails if anything goes wrong.

mod bot;
mod cable;
mod story;
mod tickets;

/// The build that the players have.
#[path = "."]
mod released {
    netschema_runtime::include_schema!("released");
    pub(crate) mod host;
}

/// The server's next build.
#[path = "."]
#[expect(clippy::duplicate_mod, reason = "the patch changes the schema, and the server's code is the same")]
mod patched {
    netschema_runtime::include_schema!("patched");
    pub(crate) mod host;
}

use std::time::Duration;

const BOLT_SPEED: i8 = 8;

/// Shorter than the default, so that the story need not wait long for a lost connection to be noticed.
const TIMEOUT: Duration = Duration::from_secs(3);

fn main() -> anyhow::Result<()> {
    story::play()?;
    println!("The story has ended as it should.");
    Ok(())
}
