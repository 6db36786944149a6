//! Names with several addresses, missing routes, and IPv4 beside IPv6.

use super::*;
use crate::net::transport::quic::connector::{ATTEMPT_DELAY, in_order_of_attempts};

const STEP: Duration = Duration::from_millis(10);

/// Sockets that never answer, with their addresses.
fn silent<const N: usize>() -> ([UdpSocket; N], [SocketAddr; N]) {
    let sockets = [(); N].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.local_addr().unwrap());
    (sockets, addresses)
}

/// Has a client try `others` and then a server. Gives the time until it has connected.
fn time_to_connect(others: &[SocketAddr], mut step: impl FnMut(Instant)) -> Duration {
    let identity = Identity::self_signed().unwrap();
    let mut net = Loopback::new(&identity, &Trust::pinned(identity.hash()), 0);
    let addresses = [others, &[net.server.transport.local_addr()]].concat();
    net.clients.push(End::new(QuicClient::connect(&addresses[..], Trust::pinned(identity.hash())).unwrap()));
    let start = net.now;
    while net.clients[0].seen.is_empty() {
        net.step(STEP);
        step(net.now);
    }
    let time = net.now - start;
    net.clients[0].transport.send(FIRST, b"hello");
    net.run_until(|net| net.server.seen == [Seen::Connected(FIRST), Seen::datagram(FIRST, b"hello")]);
    assert_eq!(net.clients[0].seen, [Seen::Connected(FIRST)]);
    time
}

fn unroutable(addresses: Vec<SocketAddr>) {
    system::judge_with(move |_, transmit| {
        if addresses.contains(&transmit.destination) { Err(io::ErrorKind::NetworkUnreachable.into()) } else { Ok(()) }
    });
}

#[test]
fn each_silent_address_costs_a_quarter_of_a_second() {
    let (_sockets, addresses) = silent::<3>();
    for count in 0..=3 {
        let waited = ATTEMPT_DELAY * count;
        let time = time_to_connect(&addresses[..count as usize], |_| {});
        assert!((waited..waited + 10 * STEP).contains(&time), "{time:?} for {count}");
    }
}

#[test]
fn an_address_without_a_route_or_with_another_server_is_passed_at_once() {
    let (_sockets, [lost]) = silent();
    unroutable(vec![lost]);
    let mut other = End::new(QuicServer::bind("127.0.0.1:0", &Identity::self_signed().unwrap()).unwrap());
    let time = time_to_connect(&[lost, other.transport.local_addr()], |now| other.poll(now));
    assert!(time < ATTEMPT_DELAY, "{time:?}");
    assert_eq!(other.seen, []);
}

#[test]
fn a_client_with_no_route_is_told_in_its_next_frame() {
    let (_sockets, [address]) = silent();
    unroutable(vec![address]);
    let mut client = End::new(QuicClient::connect(address, Trust::pinned([0; 32].into())).unwrap());
    let now = Instant::now();
    (0..2).for_each(|_| client.poll(now));
    let expected = [Seen::Closed(Some(format!("no route to {address}: network unreachable")))];
    assert_eq!(client.seen, expected);
    client.poll(now + HANDSHAKE_TIMEOUT);
    assert_eq!(client.seen, expected);
}

#[test]
fn a_client_that_reaches_no_address_is_given_each_reason() {
    let (_sockets, addresses @ [first, lost, last]) = silent();
    unroutable(vec![lost]);
    let mut client = End::new(QuicClient::connect(&addresses[..], Trust::pinned([0; 32].into())).unwrap());
    let start = Instant::now();
    (0..=100).for_each(|frame| client.poll(start + HANDSHAKE_TIMEOUT * frame / 100));
    let late = |address| format!("no handshake with {address} within 10 s");
    let expected = format!("no route to {lost}: network unreachable; {}; {}", late(first), late(last));
    assert_eq!(client.seen, [Seen::Closed(Some(expected))]);
}

#[test]
fn of_two_slow_servers_only_one_sees_the_client() {
    let identity = Identity::self_signed().unwrap();
    let mut servers = [(); 2].map(|()| End::new(QuicServer::bind("127.0.0.1:0", &identity).unwrap()));
    let addresses = servers.each_ref().map(|server| server.transport.local_addr());
    let mut client = End::new(QuicClient::connect(&addresses[..], Trust::pinned(identity.hash())).unwrap());
    let start = Instant::now();
    for frame in 0..60 {
        client.poll(start + STEP * frame);
        thread::sleep(Duration::from_micros(200));
        // Both attempts are running before either is answered.
        servers.iter_mut().filter(|_| frame > 30).for_each(|server| server.poll(start + STEP * frame));
    }
    assert_eq!(client.seen, [Seen::Connected(FIRST)]);
    assert_eq!(servers.map(|server| server.seen), [vec![Seen::Connected(FIRST)], vec![]]);
}

#[test]
fn attempts_alternate_between_the_families() {
    let parse = |list: &str| Vec::from_iter(list.split(' ').map(|address| address.parse::<SocketAddr>().unwrap()));
    let resolved = parse("[::1]:1 [::1]:2 [::1]:1 [::]:9 [::1]:3 [::1]:4 127.0.0.1:5 [::ffff:127.0.0.1]:6 127.0.0.1:0");
    assert_eq!(in_order_of_attempts(&resolved), parse("[::1]:1 127.0.0.1:5 [::1]:2 127.0.0.1:6 [::1]:3 [::1]:4"));
}

#[test]
fn a_port_that_is_taken_is_not_passed_over() {
    let (_sockets, [taken]) = silent();
    let bound = QuicServer::bind(&[taken, (taken.ip(), 0).into()][..], &Identity::self_signed().unwrap());
    assert!(matches!(bound, Err(QuicError::Socket { address, .. }) if address == taken));
}

/// A socket on this address takes IPv4 clients as one on `[::]` does, but only from loopback.
#[test]
fn an_ipv4_client_of_an_ipv6_socket_has_its_ipv4_address() {
    let identity = Identity::self_signed().unwrap();
    let mut server = QuicServer::bind("[::ffff:127.0.0.1]:0", &identity).unwrap();
    let destination = (Ipv4Addr::LOCALHOST, server.local_addr().port());
    let mut client = End::new(QuicClient::connect(destination, Trust::pinned(identity.hash())).unwrap());
    let (now, mut addresses) = (Instant::now(), Vec::new());
    for _ in 0..20 {
        client.poll(now);
        thread::sleep(Duration::from_micros(200));
        server.receive(now, &mut |event| {
            if let TransportEvent::Connected { address, .. } = event {
                addresses.push(address);
            }
        });
        server.flush(now);
    }
    assert_eq!(addresses, [client.transport.0.local_addr()]);
    assert!(addresses[0].unwrap().is_ipv4());
}
