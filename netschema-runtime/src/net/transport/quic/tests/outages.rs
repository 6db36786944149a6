//! A link that is down for a while, in one direction or both.

use super::*;

const TICK: Duration = Duration::from_millis(33);

fn cut(sender_is_cut: impl Fn(SocketAddr) -> bool + 'static) {
    system::judge_with(
        move |from, _| if sender_is_cut(from) { Err(io::ErrorKind::NetworkDown.into()) } else { Ok(()) },
    );
}

/// Queues all that it can take, and says how much that was.
fn fill(transport: &mut impl Transport) -> usize {
    let datagrams = transport.capacity(FIRST).datagrams;
    (0..datagrams).for_each(|_| transport.send(FIRST, &[0; 1150]));
    datagrams
}

#[test]
fn both_ends_are_heard_in_the_first_tick_after_an_outage() {
    for ticks in [20, 150, 280] {
        let mut net = Loopback::connected(1);
        cut(|_| true);
        let mut taken = Vec::new();
        for _ in 0..ticks {
            taken.push([fill(&mut net.server.transport), fill(&mut net.clients[0].transport)]);
            net.step(TICK);
        }
        // 2 MiB are 14 flushes, and then one datagram goes in each.
        assert!(taken[..13].iter().all(|&both| both == [128; 2]) && taken[15..].iter().all(|&both| both == [1; 2]));

        system::admit_all();
        net.server.transport.send(FIRST, b"down");
        net.clients[0].transport.send(FIRST, b"up");
        (0..2).for_each(|_| net.step(TICK));
        assert_eq!(net.server.seen, [Seen::datagram(FIRST, b"up")]);
        assert_eq!(net.clients[0].seen, [Seen::datagram(FIRST, b"down")]);
        (0..3).for_each(|_| net.step(TICK));
        assert_eq!([fill(&mut net.server.transport), fill(&mut net.clients[0].transport)], [128; 2]);
    }
}

#[test]
fn a_close_gets_past_a_full_window() {
    let mut net = Loopback::connected(1);
    cut(|_| true);
    for _ in 0..100 {
        fill(&mut net.server.transport);
        net.step(TICK);
    }
    system::admit_all();
    net.server.transport.send(FIRST, b"kicked");
    net.server.transport.close(FIRST);
    (0..2).for_each(|_| net.step(TICK));
    assert_eq!(net.clients[0].seen, [Seen::datagram(FIRST, b"kicked"), Seen::Closed(None)]);
}

#[test]
fn a_peer_that_talks_but_acknowledges_nothing_is_given_up() {
    let mut net = Loopback::connected(1);
    let server = net.server.transport.local_addr();
    cut(move |from| from == server);
    for _ in 0..15 {
        fill(&mut net.server.transport);
        net.step(TICK);
    }
    let start = net.now;
    while !matches!(net.server.seen.last(), Some(Seen::Closed(_))) {
        net.clients[0].transport.send(FIRST, b"still here");
        net.step(Duration::from_secs(1));
        assert!(net.now - start < Duration::from_secs(122));
    }
    let last = net.server.seen.last();
    assert!(
        matches!(last, Some(Seen::Closed(Some(why))) if why.ends_with("acknowledged nothing for 120 s")),
        "{last:?}"
    );
}

#[test]
fn a_handshake_goes_on_soon_after_an_outage() {
    for ticks in [10, 70, 150, 250] {
        let identity = Identity::self_signed().unwrap();
        let mut net = Loopback::new(&identity, &Trust::pinned(identity.hash()), 1);
        // The system takes the first packet, and the network loses it.
        net.clients[0].poll(net.now);
        let address = net.server.transport.local_addr();
        net.server.transport = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
        (0..ticks).for_each(|_| net.step(TICK));

        net.server.transport = QuicServer::bind(address, &identity).unwrap();
        (0..25).for_each(|_| net.step(TICK));
        assert_eq!(net.server.seen, [Seen::Connected(FIRST)], "after {ticks} ticks");
    }
}
