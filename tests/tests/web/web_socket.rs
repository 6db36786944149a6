//! WebSocket's connections, and their limits.

use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;
use std::time::Duration;

use netschema_runtime::transport::web::{Origins, WebSocketServer};
use netschema_runtime::transport::{PeerId, Transport};
use tungstenite::Message;

use crate::harness::{End, FIRST, LOOPBACK, PAGE, Pair, Seen, identity};
use crate::socket_client::{SocketClient, tcp};

type SocketPair = Pair<WebSocketServer, SocketClient>;

const REQUEST: &str = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
                       Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

fn pair(has_tls: bool) -> SocketPair {
    let server = match has_tls {
        true => WebSocketServer::bind_tls(LOOPBACK, &identity(), Origins::default()).unwrap(),
        false => WebSocketServer::bind(LOOPBACK, Origins::default()).unwrap(),
    };
    let client = SocketClient::new(server.local_addr(), has_tls, PAGE);
    Pair::new(server, client).connected()
}

/// Opens a TCP connection to the server, and sends `bytes`.
fn raw(pair: &SocketPair, bytes: &[u8]) -> TcpStream {
    let mut stream = tcp(pair.server.transport.local_addr());
    stream.write_all(bytes).unwrap();
    stream
}

fn is_dropped(mut stream: &TcpStream) -> bool {
    !io::copy(&mut stream, &mut io::sink()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn a_socket_carries_a_full_flush_and_then_closes_in_order() {
    for has_tls in [false, true] {
        pair(has_tls).expect_full_flush_then_close(32);
    }
}

#[test]
fn each_end_of_a_socket_hears_how_the_other_went() {
    for has_tls in [false, true] {
        let mut closed = pair(has_tls);
        closed.client.transport.close(FIRST);
        closed.until(|pair| pair.client.has_closed());
        assert_eq!([closed.server.seen, closed.client.seen], [[Seen::Closed(None)], [Seen::Closed(None)]]);

        let mut lost = pair(has_tls);
        lost.client.transport.socket = None;
        lost.until(|pair| !pair.server.error().is_empty());

        let Pair { server, mut client, now } = pair(has_tls);
        drop(server);
        client.poll(now);
        assert_eq!(client.seen, [Seen::Closed(None)]);
    }
}

#[test]
fn a_port_in_use_is_named() {
    let first = WebSocketServer::bind(LOOPBACK, Origins::default()).unwrap();
    let error = WebSocketServer::bind(first.local_addr(), Origins::default()).unwrap_err().to_string();
    assert!(error.contains(&first.local_addr().to_string()), "{error}");
}

#[test]
fn a_message_that_is_no_datagram_ends_the_connection() {
    for (message, expected) in [(Message::text("hello"), "text"), (Message::binary(vec![0; 1151]), "too long")] {
        let mut pair = pair(false);
        pair.client.transport.socket.as_mut().unwrap().send(message).unwrap();
        pair.until(|pair| pair.client.has_closed());
        assert!(pair.server.error().contains(expected), "{:?}", pair.server.seen);
    }
}

#[test]
fn a_flood_of_messages_is_read_a_part_at_a_time() {
    let mut pair = pair(false);
    (0..1000).for_each(|_| pair.client.transport.send(FIRST, &[1]));
    pair.until(|pair| !pair.server.seen.is_empty());
    assert_eq!(pair.server.seen.len(), 64);
    pair.until(|pair| pair.server.seen.len() == 1000);
}

#[test]
fn a_flood_of_empty_fragments_is_read_a_part_at_a_time() {
    let mut pair = pair(false);
    // One message in masked frames, of which only the last has a byte. It is a little longer than one `receive` reads.
    let frames =
        [&[2, 0x80, 0, 0, 0, 0][..], &[0, 0x80, 0, 0, 0, 0].repeat(11_000), &[0x80, 0x81, 0, 0, 0, 0, 9]].concat();
    pair.client.transport.socket.as_mut().unwrap().get_mut().write_all(&frames).unwrap();
    pair.step();
    assert_eq!(pair.server.seen, []);
    pair.until(|pair| pair.server.seen == [Seen::Datagram(vec![9])]);
}

#[test]
fn a_full_socket_has_no_capacity_and_the_client_is_still_heard() {
    for has_tls in [false, true] {
        let mut pair = pair(has_tls);
        // The clock stands still, so only the socket can hold the server back.
        let mut sent = 0;
        for _ in 0..100 {
            let room = pair.server.transport.capacity(FIRST).datagrams;
            (0..room).for_each(|_| pair.server.transport.send(FIRST, &[0; 1150]));
            sent += room;
            pair.server.poll(pair.now);
        }
        assert!(sent * 1150 < 400_000, "{sent} datagrams are queued");

        pair.client.transport.bytes_per_receive = 0;
        pair.client.transport.send(FIRST, &[1]);
        pair.until(|pair| pair.server.seen == [Seen::Datagram(vec![1])]);
        pair.client.transport.bytes_per_receive = usize::MAX;
        pair.until(|pair| pair.client.seen.len() == sent);
        (0..20).for_each(|_| pair.step());
        assert_eq!(pair.server.transport.capacity(FIRST).datagrams, 32);
    }
}

#[test]
fn a_client_that_reads_nothing_is_sent_nothing_more_and_is_given_up() {
    let mut pair = pair(false);
    pair.client.transport.bytes_per_receive = 0;
    // So little would never fill the socket.
    let mut sent = 0;
    for _ in 0..100 {
        if pair.server.transport.capacity(FIRST).datagrams > 0 {
            pair.server.transport.send(FIRST, &[0]);
            sent += 1;
        }
        pair.step();
    }
    assert!((8..=12).contains(&sent), "{sent}");
    pair.now += Duration::from_secs(120);
    pair.step();
    assert!(pair.server.error().contains("no ping for 120 s"), "{:?}", pair.server.seen);
}

#[test]
fn a_closed_socket_is_dropped_even_if_the_peer_keeps_it_open() {
    let mut pair = pair(false);
    let mut stream = raw(&pair, REQUEST.as_bytes());
    pair.until(|pair| !pair.server.seen.is_empty());
    pair.server.transport.close(PeerId(1));
    let start = pair.now;
    // Writing fails only once the server has dropped its socket.
    assert!((0..200).any(|_| {
        pair.step();
        stream.write(&[0]).is_err()
    }));
    assert_eq!((pair.now - start).as_secs(), 2);
}

#[test]
fn an_upgrade_that_trickles_is_given_up() {
    let mut pair = pair(false);
    let (silent, mut slow, start) = (raw(&pair, b""), raw(&pair, b""), pair.now);
    for byte in REQUEST.bytes() {
        if is_dropped(&slow) {
            break;
        }
        slow.write_all(&[byte]).unwrap();
        (0..10).for_each(|_| pair.step());
    }
    assert_eq!((pair.now - start).as_secs(), 10);
    assert!(is_dropped(&silent) && pair.server.seen.is_empty());
}

#[test]
fn an_upgrade_that_is_too_long_or_malformed_is_dropped_at_once() {
    let long = format!("GET / HTTP/1.1\r\nCookie: {}", "x".repeat(33 * 1024));
    let no_upgrade = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
    for (has_tls, request) in [(false, &long[..]), (false, no_upgrade), (false, "\x16\x03\x01\x02\0"), (true, REQUEST)]
    {
        let mut pair = pair(has_tls);
        let (stream, start) = (raw(&pair, request.as_bytes()), pair.now);
        pair.until(|_| is_dropped(&stream));
        assert!(pair.now - start < Duration::from_secs(5) && pair.server.seen.is_empty());
    }
}

#[test]
fn upgrades_are_spread_over_ticks() {
    let mut pair = pair(false);
    let _eager: Vec<_> = (0..40).map(|_| raw(&pair, REQUEST.as_bytes())).collect();
    pair.step();
    assert_eq!(pair.server.seen.len(), 16);
    pair.until(|pair| pair.server.seen.len() == 40);

    let mut waiting: Vec<_> = (0..40).map(|_| raw(&pair, b"")).collect();
    (0..5).for_each(|_| pair.step());
    waiting.iter_mut().for_each(|stream| stream.write_all(REQUEST.as_bytes()).unwrap());
    pair.step();
    assert_eq!(pair.server.seen.len(), 40 + 32);
    pair.until(|pair| pair.server.seen.len() == 80);
}

/// Only Linux has every address of 127.0.0.0/8 on loopback.
#[cfg(target_os = "linux")]
#[test]
fn stalled_upgrades_are_bounded_and_keep_nobody_out() {
    let mut pair = pair(false);
    let server = pair.server.transport.local_addr();
    let mut stall = |host: u8, count: usize| -> Vec<TcpStream> {
        let connect = |_| {
            let socket = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
            socket.bind(&std::net::SocketAddr::from(([127, 0, 0, host], 0)).into()).unwrap();
            socket.connect(&server.into()).unwrap();
            socket.set_nonblocking(true).unwrap();
            pair.now += Duration::from_millis(1);
            pair.server.poll(pair.now);
            socket.into()
        };
        (0..count).map(connect).collect()
    };
    let dropped =
        |streams: &[TcpStream]| (0..streams.len()).filter(|&index| is_dropped(&streams[index])).collect::<Vec<_>>();
    let first = stall(2, 130);
    assert_eq!(dropped(&first), [128, 129]);
    let _others = [stall(3, 128), stall(4, 128), stall(5, 128)];

    let mut player = End::new(SocketClient::new(server, false, PAGE));
    for _ in 0..20 {
        player.poll(pair.now);
        pair.step();
    }
    assert_eq!(player.seen, [Seen::Connected]);
    assert_eq!(dropped(&first), [0, 128, 129]);
}
