//! A server that shares its work among threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::*;

const CLIENTS: usize = 100;
const TICK: Duration = Duration::from_millis(33);

/// The clients are polled on this thread, and the server in the pool.
fn step(net: &mut Loopback, pool: &ThreadPool) {
    net.now += TICK;
    thread::sleep(Duration::from_millis(1));
    net.clients.iter_mut().for_each(|client| client.poll(net.now));
    thread::sleep(Duration::from_millis(1));
    pool.install(|| net.server.poll(net.now));
}

fn connected() -> (Loopback, ThreadPool) {
    let identity = Identity::self_signed().unwrap();
    let mut net = Loopback::new(&identity, &Trust::pinned(identity.hash()), CLIENTS);
    net.server.transport.allow_parallel();
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    (0..30).for_each(|_| step(&mut net, &pool));
    assert_eq!(net.server.seen.drain(..).filter(|seen| matches!(seen, Seen::Connected(_))).count(), CLIENTS);
    assert!(net.clients.iter_mut().all(|client| client.seen.drain(..).eq([Seen::Connected(FIRST)])));
    (net, pool)
}

#[test]
fn each_peer_gets_its_own_datagrams_in_order() {
    let (mut net, pool) = connected();
    // No two share a packet, so there are more packets than one delivery takes.
    let datagrams = |client: usize| (0..15).map(move |number| [client as u8, number].repeat(300));
    for (index, client) in net.clients.iter_mut().enumerate() {
        datagrams(index).for_each(|datagram| client.transport.send(FIRST, &datagram));
    }
    (0..2).for_each(|_| step(&mut net, &pool));
    for seen in net.server.seen.drain(..) {
        let Seen::Datagram(peer, bytes) = seen else { panic!("{seen:?}") };
        net.server.transport.send(peer, &bytes);
    }
    (0..3).for_each(|_| step(&mut net, &pool));
    for (index, client) in net.clients.iter_mut().enumerate() {
        assert!(client.seen.drain(..).eq(datagrams(index).map(|datagram| Seen::datagram(FIRST, &datagram))));
    }

    net.clients.clear();
    (0..2).for_each(|_| step(&mut net, &pool));
    assert_eq!(net.server.seen, [const { Seen::Closed(None) }; CLIENTS]);
}

#[test]
fn threads_that_fill_the_send_buffer_lose_nothing() {
    let (mut net, pool) = connected();
    let offers = Arc::new(AtomicUsize::new(0));
    pool.broadcast(|_| {
        let offers = offers.clone();
        system::judge_with(move |_, _| {
            if offers.fetch_add(1, Ordering::Relaxed) < 70 { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
        });
    });
    // The sizes differ, so that each datagram is offered to the socket by itself.
    let datagrams = [vec![0; 700], vec![1; 900], vec![2; 1100]];
    for peer in (0..CLIENTS as u64).map(PeerId) {
        datagrams.iter().for_each(|datagram| net.server.transport.send(peer, datagram));
    }
    step(&mut net, &pool);
    assert!(net.server.transport.capacity(FIRST).datagrams < 3);
    for _ in 0..10 {
        offers.store(0, Ordering::Relaxed);
        step(&mut net, &pool);
    }
    let expected = datagrams.map(|datagram| Seen::Datagram(FIRST, datagram));
    assert!(net.clients.iter().all(|client| client.seen == expected));
}
