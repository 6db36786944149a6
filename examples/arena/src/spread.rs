//! The same match on several machines: an origin runs the game, and edges serve the players.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use netschema_nats::Nats;
use netschema_runtime::mirror::{EdgeError, EdgeEvent};

use crate::host::Host;
use crate::schema::Arena;
use crate::{Broker, Match};

const WAIT_FOR_ORIGIN: Duration = Duration::from_secs(60);
/// An edge runs a tick when it arrives, so this much is added to the players' latency.
const POLL: Duration = Duration::from_millis(1);
/// How long an edge goes on after the origin is gone, to tell its players.
const LINGER: Duration = Duration::from_millis(500);

impl Broker {
    fn nats(self) -> Nats {
        let mut nats = Nats::new(&self.nats, self.world);
        if let Some(path) = self.credentials {
            nats = nats.credentials_file(path);
        }
        if let Some(path) = self.tls_roots {
            nats = nats.root_certificates(path);
        }
        nats
    }
}

/// Hosts one match. Only these lines differ from a single server's.
pub(crate) fn origin(broker: Broker, game: &Match) -> Result<()> {
    let server = broker.nats().origin(Host::config())?;
    println!("Waiting for players, who join through an `arena edge`.");
    Host::on(server).recorded(game.record.as_deref())?.run(game.seconds)
}

/// Serves players until the origin has ended its match.
pub(crate) fn edge(broker: Broker, address: SocketAddr) -> Result<()> {
    let mut edge = broker.nats().edge::<Arena>(Host::config())?;
    let (started, mut pin_file) = (Instant::now(), None);
    let end = loop {
        edge.update(Instant::now());
        match edge.poll_event() {
            Some(EdgeEvent::Serving) => {
                let transport;
                (transport, pin_file) = crate::open(address)?;
                edge.listen(transport);
            }
            Some(EdgeEvent::Interrupted(error)) => break error,
            Some(EdgeEvent::BusError { message: advice, .. }) => eprintln!("{advice}"),
            _ => ensure!(edge.is_serving() || started.elapsed() < WAIT_FOR_ORIGIN, "no origin has answered"),
        }
        thread::sleep(POLL);
    };
    drop(pin_file);
    let ended = Instant::now();
    while ended.elapsed() < LINGER {
        edge.update(Instant::now());
        thread::sleep(POLL);
    }
    match end {
        EdgeError::OriginStopped => println!("The origin has ended the match."),
        error => bail!(error),
    }
    Ok(())
}
