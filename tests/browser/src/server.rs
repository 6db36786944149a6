//! The server of the browser's tests. It prints its addresses as a line of JSON, and then its world in every tick.
//!
//! Its arguments are its timeout and how long it keeps seats, in seconds. It ends with its standard input.

use std::error::Error;
use std::time::Duration;
use std::{env, io, thread};

use netschema_browser_tests::game::{Comet, Controls, Race, Runner};
use netschema_runtime::transport::quic::Identity;
use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};
use netschema_runtime::{Server, ServerConfig, ServerEvent, Ticker};

const TICK_RATE: u32 = 30;

/// It stops by itself after five minutes, even if its input stays open.
const TICKS: u32 = 300 * TICK_RATE;

fn main() -> Result<(), Box<dyn Error>> {
    let seconds: Vec<_> =
        env::args().skip(1).map(|text| text.parse().map(Duration::from_secs)).collect::<Result<_, _>>()?;
    let [timeout, seats] = seconds[..] else { return Err("usage: browser-test-server TIMEOUT SEATS".into()) };
    let config = ServerConfig::new().tick_rate(TICK_RATE).timeout(timeout).screen_joins(true);
    let mut server = Server::<Race>::new(if seats.is_zero() { config } else { config.keep_seats(seats) });
    listen(&mut server)?;

    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    let comet = server.spawn(&(Comet::default(),))?;
    let (mut ticker, mut runners, mut events) = (Ticker::new(TICK_RATE), Vec::new(), Vec::new());
    for tick in (0..TICKS).take_while(|_| !input.is_finished()) {
        let now = ticker.wait();
        server.receive(now);
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, credentials, .. } if credentials == b"ticket" => {
                    server.accept(client)?
                }
                ServerEvent::JoinRequested { client, .. } => server.refuse(client, "no ticket")?,
                ServerEvent::Joined { client, .. } => {
                    let id = server.spawn(&(Runner::default(),))?;
                    server.set_owner(id, Some(client))?;
                    runners.push((client, id));
                }
                ServerEvent::Dropped { reason, .. } => events.push(format!("dropped: {reason}")),
                ServerEvent::Left { client, reason, .. } => {
                    runners.retain(|&(owner, _)| owner != client);
                    events.push(format!("left: {reason}"));
                }
                _ => {}
            }
        }
        for &(client, id) in &runners {
            if let Some(input) = server.input::<Controls>(client) {
                server.modify_snapped(id, |runner: &mut Runner| runner.step(&input.value))?;
            }
        }
        server.set(comet, &Comet { x: tick as f32 })?;
        server.send(now);
        let positions: Vec<_> = server.iter::<Runner>().map(|(_, runner)| runner.x).collect();
        println!(r#"{{"comet": {tick}, "runners": {positions:?}, "events": {events:?}}}"#);
    }
    Ok(())
}

fn listen(server: &mut Server<Race>) -> Result<(), Box<dyn Error>> {
    let identity = Identity::development()?;
    let datagrams = WebTransportServer::bind("127.0.0.1:0", &identity, Origins::default())?;
    let plain = WebSocketServer::bind("127.0.0.1:0", Origins::default())?;
    let secure = WebSocketServer::bind_tls("127.0.0.1:0", &identity, Origins::default())?;
    println!(
        r#"{{"webTransport": "https://{}", "ws": "ws://{}", "wss": "wss://{}", "hash": {:?}}}"#,
        datagrams.local_addr(),
        plain.local_addr(),
        secure.local_addr(),
        <[u8; 32]>::from(identity.hash()),
    );
    server.listen(datagrams)?;
    server.listen(plain)?;
    server.listen(secure)?;
    Ok(())
}
