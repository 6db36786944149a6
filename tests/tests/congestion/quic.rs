//! The budget, measured in the IP packets of a real QUIC connection on loopback. The clock is virtual.

use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::time::{Duration, Instant};

use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::{Bandwidth, Client, ClientConfig, Server, ServerConfig};
use netschema_tests::world::{Body, Report, World};

const TICK_RATE: u32 = 60;
const UDP_AND_IPV4: u32 = 28;

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind((IpAddr::from(Ipv4Addr::LOCALHOST), 0)).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

/// Runs a server with too much to send for `seconds`, through a policer of `capacity`. A client that talks calls in
/// every frame. Returns the bytes a second that were carried in the second half, and the percentage of packets dropped.
fn run(ceiling: u32, capacity: u32, client_talks: bool, seconds: u32) -> (u32, u32) {
    let identity = Identity::self_signed().unwrap();
    let (listener, inside, outside) = (QuicServer::bind("127.0.0.1:0", &identity).unwrap(), socket(), socket());
    outside.connect(listener.local_addr()).unwrap();
    let config = ServerConfig::new().tick_rate(TICK_RATE).bandwidth(Bandwidth::UpTo(ceiling));
    let mut server = Server::<World>::new(config);
    server.listen(listener).unwrap();
    let ids: Vec<_> = (0..200).map(|_| server.spawn(&(Body::default(),)).unwrap()).collect();
    let dialer = QuicClient::connect(inside.local_addr().unwrap(), Trust::pinned(identity.hash())).unwrap();
    let mut client = Client::<World>::connect(dialer, ClientConfig::new());

    let (start, mut rng) = (Instant::now(), fastrand::Rng::with_seed(1));
    let (mut packet, mut client_address, mut carried) = ([0; 2048], None, 0);
    let (mut tokens, mut packets, mut dropped) = (0, 0, 0);
    for tick in 0..seconds * TICK_RATE {
        tokens = (tokens + capacity / TICK_RATE).min(capacity / 3);
        let now = start + Duration::from_secs(tick.into()) / TICK_RATE;
        client.receive(now);
        while client.poll_event().is_some() {}
        if client_talks && client.id().is_some() {
            Report { number: tick }.send(&mut client).unwrap();
        }
        client.send(now);
        while let Ok((len, from)) = inside.recv_from(&mut packet) {
            client_address = Some(from);
            outside.send(&packet[..len]).unwrap();
        }
        server.receive(now);
        while server.poll_event().is_some() {}
        ids.iter().for_each(|&id| server.set(id, &Body { at: [rng.i16(-5000..5000), 0] }).unwrap());
        server.send(now);
        while let Ok(len) = outside.recv(&mut packet) {
            let (bytes, counted) = (len as u32 + UDP_AND_IPV4, u32::from(2 * tick >= seconds * TICK_RATE));
            packets += counted;
            if bytes > tokens {
                dropped += counted;
                continue;
            }
            (tokens, carried) = (tokens - bytes, carried + counted * bytes);
            inside.send_to(&packet[..len], client_address.unwrap()).unwrap();
        }
    }
    assert!(client.id().is_some());
    (2 * carried / seconds, 100 * dropped / packets)
}

#[test]
fn a_ceiling_counts_the_headers_of_quic_udp_and_ip() {
    let cases = [(4000, false), (4000, true), (16_000, false), (16_000, true)];
    let percents = cases.map(|(ceiling, client_talks)| 100 * run(ceiling, 1_000_000, client_talks, 8).0 / ceiling);
    assert!(percents.iter().all(|percent| (85..=110).contains(percent)), "{percents:?}");
}

#[test]
fn a_policer_is_found_though_a_ticks_datagrams_would_fit_one_packet() {
    let (carried, dropped) = run(1_000_000, 12_000, false, 30);
    assert!(carried >= 12_000 * 7 / 10 && dropped <= 5, "{carried} bytes a second, {dropped}% dropped");
}
