//! Which packets QUIC sends for itself.

use std::cell::Cell;
use std::rc::Rc;

use super::*;
use crate::net::transport::quic::socket::packet_count;

const FRAME: Duration = Duration::from_millis(8);

/// Counts the packets that all sockets send from now on.
fn count_packets() -> Rc<Cell<usize>> {
    let packets = Rc::new(Cell::new(0));
    let counter = packets.clone();
    system::judge_with(move |_, transmit| {
        counter.set(counter.get() + packet_count(transmit));
        Ok(())
    });
    packets
}

/// Both ends are polled in every frame, but have datagrams only once a tick.
fn play(net: &mut Loopback, ticks: usize, frames_per_tick: usize) {
    for _ in 0..ticks {
        (0..3).for_each(|_| net.server.transport.send(FIRST, &[0; 1000]));
        net.clients[0].transport.send(FIRST, b"input");
        (0..frames_per_tick).for_each(|_| net.step(FRAME));
    }
}

#[test]
fn acknowledgements_travel_with_the_next_datagram() {
    for frames_per_tick in [2, 4, 12] {
        let mut net = Loopback::connected(1);
        play(&mut net, 20, frames_per_tick);
        let packets = count_packets();
        play(&mut net, 50, frames_per_tick);
        // quinn skips a packet number at random below 64, another below 128 and another below 256, to catch a peer that
        // acknowledges what it has not received. Each gap is acknowledged at once. The server can reach three of them,
        // and the client two.
        assert!((200..=205).contains(&packets.get()), "{packets:?} with {frames_per_tick} frames in a tick");
    }
}

#[test]
fn a_peer_with_no_datagrams_still_acknowledges() {
    let mut net = Loopback::connected(1);
    play(&mut net, 1, 4);
    // This is several windows in all.
    for _ in 0..200 {
        assert_eq!(net.server.transport.capacity(FIRST).datagrams, 128);
        (0..40).for_each(|_| net.server.transport.send(FIRST, &[0; 1150]));
        net.step(FRAME);
    }
}

#[test]
fn two_small_datagrams_get_a_packet_each() {
    let mut net = Loopback::connected(1);
    play(&mut net, 20, 4);
    let packets = count_packets();
    (0..2).for_each(|_| net.server.transport.send(FIRST, b"small"));
    net.server.transport.flush(net.now);
    assert_eq!(packets.get(), 2);
    assert!((63..2 * 63).contains(&net.server.transport.overhead(FIRST)));
}
