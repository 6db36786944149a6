//! Times a typed Rust client that reads 2,000 objects, for the benchmarks of other languages to compare with.

use std::hint::black_box;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::Parser;
use netschema_conformance::TICK_RATE;
use netschema_conformance::schema::{Action, Body, Conformance, Perform};
use netschema_runtime::transport::quic::{CertificateHash, QuicClient, Trust};
use netschema_runtime::{Client, ClientConfig, ClientEvent, NetId, Ticker};

const PROPS: u16 = 2000;
const FRAMES: u32 = 100;
const PASSES_IN_A_FRAME: u32 = 20;

/// Joins a conformance server, and prints the least nanoseconds that reading and sampling 2,000 bodies took.
#[derive(Parser)]
struct Options {
    address: SocketAddr,
    hash: CertificateHash,
}

fn main() -> Result<()> {
    let Options { address, hash } = Options::parse();
    let mut client = Client::connect(QuicClient::connect(address, Trust::pinned(hash))?, ClientConfig::new());
    let (mut ticker, started) = (Ticker::new(TICK_RATE), Instant::now());
    // The player has a body too. The first second lets the props of an earlier client be replaced.
    while started.elapsed() < Duration::from_secs(1) || client.samples::<Body>().count() != usize::from(PROPS) + 1 {
        ensure!(started.elapsed() < Duration::from_secs(30), "the objects did not arrive");
        frame(&mut client, ticker.wait())?;
    }

    let (mut bodies, mut least) = (Vec::new(), [Duration::MAX; 2]);
    for _ in 0..FRAMES {
        frame(&mut client, ticker.wait())?;
        for _ in 0..PASSES_IN_A_FRAME {
            least[0] = least[0].min(time(&mut bodies, || client.iter()));
            least[1] = least[1].min(time(&mut bodies, || client.samples()));
        }
    }
    println!("rust read {}\nrust sample {}", least[0].as_nanos(), least[1].as_nanos());
    Ok(())
}

fn frame(client: &mut Client<Conformance>, now: Instant) -> Result<()> {
    client.receive(now);
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Spawned { id, owner: Some(_), .. } => {
                _ = Perform { action: Action::Props(PROPS) }.send(client, id)?
            }
            ClientEvent::Disconnected { reason, .. } => bail!(reason),
            _ => {}
        }
    }
    client.send(now);
    Ok(())
}

/// Like the other languages, it fills a buffer that is kept from one pass to the next.
fn time<I: Iterator<Item = (NetId, Body)>>(bodies: &mut Vec<(NetId, Body)>, pass: impl FnOnce() -> I) -> Duration {
    let start = Instant::now();
    bodies.clear();
    pass().for_each(|body| bodies.push(body));
    black_box(bodies);
    start.elapsed()
}
