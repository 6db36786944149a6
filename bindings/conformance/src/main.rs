//! Serves the conformance game on loopback.

use anyhow::{Result, bail};
use clap::Parser;
use netschema_conformance::{Game, TICK_RATE};
use netschema_runtime::Ticker;
use netschema_runtime::transport::quic::{Identity, QuicServer};

/// Serves the conformance game on loopback, until a client asks it to finish.
///
/// For each transport it prints a line with its name, its address and its certificate hash. The last line is `ready`.
#[derive(Parser)]
struct Options {
    /// Fails if no client has asked it to finish after this long
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// Admits clients of other builds
    #[arg(long)]
    compatible: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut game = Game::new(options.compatible)?;

    let identity = Identity::self_signed()?;
    let quic = QuicServer::bind("127.0.0.1:0", &identity)?;
    println!("quic {} {}", quic.local_addr(), identity.hash());
    game.listen(quic)?;

    #[cfg(feature = "web")]
    listen_for_pages(&mut game)?;

    println!("ready");
    let mut ticker = Ticker::new(TICK_RATE);
    for _ in 0..options.seconds * TICK_RATE {
        game.tick(ticker.wait())?;
        if game.is_finished() {
            return Ok(());
        }
    }
    bail!("no client asked the server to finish within {} s", options.seconds)
}

#[cfg(feature = "web")]
fn listen_for_pages(game: &mut Game) -> Result<()> {
    use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};

    let identity = Identity::development()?;
    let datagrams = WebTransportServer::bind("127.0.0.1:0", &identity, Origins::loopback())?;
    println!("webtransport {} {}", datagrams.local_addr(), identity.hash());
    let socket = WebSocketServer::bind("127.0.0.1:0", Origins::loopback())?;
    println!("websocket {}", socket.local_addr());
    game.listen(datagrams).and_then(|()| game.listen(socket))
}
