//! Gives any bytes to the web transports as a page's handshake. The seeded test and the target `web` in `fuzz/` run this.

use std::io::Write;
use std::time::{Duration, Instant};

use netschema_runtime::transport::Transport;
use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};
use quinn_proto::{Dir, Side, StreamId};

use crate::harness::{End, LOOPBACK, PAGE, Seen, TICK, identity};
use crate::session_client::{SessionClient, request};
use crate::socket_client::tcp;

/// The most memory that one connection's two ends may take.
const MAX_BYTES: u64 = 8 << 20;

/// Valid inputs. An input is a byte that picks the transport, the request's length in two bytes, the request, and what follows.
pub fn inputs() -> [Vec<u8>; 2] {
    let upgrade = "GET / HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost:5173\r\nUpgrade: websocket\r\n\
        Connection: Upgrade\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
    // A datagram, a ping, a pong and a close, each with a mask of zeros.
    let frames = b"\x82\x82\0\0\0\0hi\x89\x80\0\0\0\0\x8a\x88\0\0\0\0\x01\0\0\0\0\0\0\0\x88\x80\0\0\0\0";
    let input = |transport: u8, request: &[u8], rest: &[u8]| {
        [&[transport][..], &(request.len() as u16).to_le_bytes(), request, rest].concat()
    };
    [input(0, upgrade.as_bytes(), frames), input(1, &request(PAGE), b"\0hi")]
}

/// Returns whether the server accepted the connection.
///
/// # Panics
///
/// If the runtime does, if it reports events out of order, or if it takes too much memory.
pub fn play(input: &[u8]) -> bool {
    let Some((&[transport, low, high], bytes)) = input.split_first_chunk() else { return false };
    let (request, rest) = bytes.split_at(bytes.len().min(u16::from_le_bytes([low, high]).into()));
    let mut seen = Vec::new();
    let memory = allocation_counter::measure(|| {
        seen = if transport % 2 == 0 { web_socket(request, rest) } else { web_transport(request, rest) };
    });
    assert!(memory.bytes_max <= MAX_BYTES, "a handshake took {} bytes", memory.bytes_max);
    let [first, later @ ..] = &seen[..] else { return false };
    let datagrams = if let [datagrams @ .., Seen::Closed(_)] = later { datagrams } else { later };
    assert!(*first == Seen::Connected && datagrams.iter().all(|it| matches!(it, Seen::Datagram(_))), "{seen:?}");
    true
}

fn web_socket(request: &[u8], rest: &[u8]) -> Vec<Seen> {
    let mut server = End::new(WebSocketServer::bind(LOOPBACK, Origins::default()).unwrap());
    let (mut client, mut now) = (tcp(server.transport.local_addr()), Instant::now());
    // An orderly close would keep the port in use for a minute.
    socket2::SockRef::from(&client).set_linger(Some(Duration::ZERO)).unwrap();
    for piece in [request, rest].into_iter().flat_map(halves) {
        _ = client.write_all(piece);
        now += TICK;
        server.poll(now);
    }
    drop(client);
    server.poll(now + TICK);
    server.seen
}

fn web_transport(request: &[u8], rest: &[u8]) -> Vec<Seen> {
    let mut server = End::new(WebTransportServer::bind(LOOPBACK, &identity(), Origins::default()).unwrap());
    let (mut client, mut now) = (SessionClient::new(server.transport.local_addr(), request.to_vec()), Instant::now());
    for tick in 0..8 {
        now += TICK;
        client.receive(now, &mut |_| {});
        if tick == 5 && server.seen.contains(&Seen::Connected) {
            _ = client.quic.datagrams().send(rest.to_vec().into(), true);
            _ = client.quic.send_stream(StreamId::new(Side::Client, Dir::Bi, 0)).write(rest);
        }
        client.flush(now);
        server.poll(now);
    }
    server.seen
}

fn halves(bytes: &[u8]) -> [&[u8]; 2] {
    bytes.split_at(bytes.len() / 2).into()
}
