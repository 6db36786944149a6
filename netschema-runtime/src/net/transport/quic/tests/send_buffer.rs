//! A socket that takes less in a tick than its connections have to send.

use std::cell::Cell;
use std::rc::Rc;

use super::*;

/// Linux's usual limit.
const BUFFER_BYTES: usize = 212_992;
const TICK: Duration = Duration::from_millis(33);

/// A server whose send buffer is emptied once in each tick.
struct Congested {
    net: Loopback,
    used: Rc<Cell<usize>>,
    /// How many datagrams each peer was sent.
    sent: Vec<usize>,
}

impl Congested {
    fn new(clients: usize, buffer_bytes: usize) -> Self {
        let (mut net, used) = (Loopback::connected(clients), Rc::new(Cell::new(0)));
        (0..10).for_each(|_| net.step(TICK));
        let (server, in_buffer) = (net.server.transport.local_addr(), used.clone());
        system::judge_with(move |from, transmit| {
            if from == server {
                if in_buffer.get() >= buffer_bytes {
                    return Err(io::ErrorKind::WouldBlock.into());
                }
                in_buffer.set(in_buffer.get() + transmit.size);
            }
            Ok(())
        });
        Self { net, used, sent: vec![0; clients] }
    }

    /// Sends each peer what it wants, as far as its capacity goes. Gives the bytes that the socket took.
    fn tick(&mut self, bytes: usize, wanted: impl Fn(usize) -> usize) -> usize {
        for (peer, sent) in self.sent.iter_mut().enumerate() {
            let (server, id) = (&mut self.net.server.transport, PeerId(peer as u64));
            for _ in 0..wanted(peer).min(server.capacity(id).datagrams) {
                server.send(id, &vec![peer as u8; bytes]);
                *sent += 1;
            }
        }
        self.net.step(TICK);
        self.used.take()
    }

    /// How many datagrams have reached each peer.
    fn received(&self) -> Vec<usize> {
        let mut counts = vec![0; self.sent.len()];
        for seen in self.net.clients.iter().flat_map(|client| &client.seen) {
            if let Seen::Datagram(_, bytes) = seen {
                counts[usize::from(bytes[0])] += 1;
            }
        }
        counts
    }

    /// What reaches each peer in 30 ticks, after 30 to settle.
    fn rates(&mut self, bytes: usize, wanted: impl Fn(usize) -> usize) -> Vec<usize> {
        (0..30).for_each(|_| _ = self.tick(bytes, &wanted));
        let before = self.received();
        (0..30).for_each(|_| _ = self.tick(bytes, &wanted));
        self.received().iter().zip(before).map(|(after, before)| after - before).collect()
    }

    /// All that was sent must arrive within three ticks, so nothing is lost and nothing has been going stale.
    #[track_caller]
    fn expect_all_to_arrive(&mut self) {
        (0..3).for_each(|_| _ = self.tick(1, |_| 0));
        assert_eq!(self.received(), self.sent);
    }
}

#[test]
fn a_full_send_buffer_loses_nothing_and_is_shared_fairly() {
    // The last buffer takes less than one packet for each peer.
    for (buffer_bytes, bytes) in [(BUFFER_BYTES, 1150), (BUFFER_BYTES, 700), (80_000, 1150)] {
        let mut server = Congested::new(100, buffer_bytes);
        let rates = server.rates(bytes, |_| 8);
        let (least, most) = (rates.iter().min().unwrap(), rates.iter().max().unwrap());
        assert!(5 * least >= 4 * most, "{rates:?}");
        assert!(rates.iter().sum::<usize>() * (bytes + 35) >= 30 * buffer_bytes * 3 / 4, "{rates:?}");
        server.expect_all_to_arrive();

        (0..20).for_each(|_| _ = server.tick(1, |_| 0));
        assert_eq!(server.net.server.transport.capacity(FIRST).datagrams, 128);
    }
}

#[test]
fn a_greedy_peer_gets_what_the_modest_ones_leave() {
    let mut server = Congested::new(40, BUFFER_BYTES);
    let rates = server.rates(1150, |peer| if peer < 2 { 128 } else { 2 });
    assert!(rates[2..].iter().all(|&rate| rate >= 58), "{rates:?}");
    // The buffer takes 180 packets, of which the others want 76.
    assert!(rates[..2].iter().all(|&rate| rate >= 30 * 40), "{rates:?}");
    server.expect_all_to_arrive();
}

#[test]
fn a_socket_that_takes_nothing_leaves_no_capacity_and_a_close_waits_its_turn() {
    let mut net = Loopback::connected(1);
    system::judge_with(|_, _| Err(io::ErrorKind::WouldBlock.into()));
    let mut expected = Vec::new();
    for tick in 0..10 {
        for _ in 0..net.server.transport.capacity(FIRST).datagrams {
            net.server.transport.send(FIRST, &[tick; 1150]);
            expected.push(Seen::datagram(FIRST, &[tick; 1150]));
        }
        net.step(TICK);
    }
    assert_eq!((expected.len(), net.server.transport.capacity(FIRST).datagrams), (128, 0));
    net.server.transport.close(FIRST);
    net.step(TICK);
    system::admit_all();
    expected.push(Seen::Closed(None));
    net.run_until(|net| net.clients[0].seen == expected);
}

#[test]
fn a_dropped_server_waits_only_briefly_for_its_send_buffer() {
    for (refusals, expected) in [(2, vec![Seen::datagram(FIRST, b"bye"), Seen::Closed(None)]), (u32::MAX, vec![])] {
        system::admit_all();
        let Loopback { mut server, mut clients, now } = Loopback::connected(1);
        let mut offers = 0;
        system::judge_with(move |_, _| {
            offers += 1;
            if offers > refusals { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
        });
        server.transport.send(FIRST, b"bye");
        drop(server);
        system::admit_all();
        thread::sleep(Duration::from_millis(20));
        clients[0].poll(now);
        assert_eq!(clients[0].seen, expected);
    }
}

#[test]
fn small_buffers_are_reported_with_their_real_size() {
    let socket = Socket::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    socket.ask_for_buffers(100_000);
    let warning = socket.buffer_warning().unwrap();
    assert!(warning.contains("100000 bytes for receiving and 100000 for sending, not 4194304"), "{warning}");
}
