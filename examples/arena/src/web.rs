//! A match that web pages can join, beside native bots. The page is in the folder `web`.

use std::thread;

use anyhow::{Result, anyhow};
use netschema_runtime::Server;
use netschema_runtime::transport::quic::{Identity, QuicServer};
use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};

use crate::host::Host;
use crate::squad;

const LOOPBACK: &str = "127.0.0.1:0";

pub(crate) fn host(seconds: u16, bots: u16) -> Result<()> {
    let identity = Identity::development()?;
    let native = QuicServer::bind(LOOPBACK, &identity)?;
    // By default, only pages on this machine may connect.
    let datagrams = WebTransportServer::bind(LOOPBACK, &identity, Origins::default())?;
    let fallback = WebSocketServer::bind(LOOPBACK, Origins::default())?;
    let (address, pin) = (native.local_addr(), identity.hash());
    // The page passes this line to `connect`.
    println!(
        r#"{{"webTransport": "https://{}", "webSocket": "ws://{}", "certificateHashes": ["{pin}"]}}"#,
        datagrams.local_addr(),
        fallback.local_addr(),
    );

    let mut server = Server::new(Host::config());
    server.listen(native)?;
    server.listen(datagrams)?;
    server.listen(fallback)?;
    let squad = thread::spawn(move || squad::play(address, Some(pin), bots));
    Host::on(server).run(seconds).and(squad.join().map_err(|_| anyhow!("the bots panicked"))?)
}
