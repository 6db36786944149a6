//! The server's live figures, one row a second.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use netschema_runtime::Server;
use netschema_runtime::mirror::{Address, Bus};
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};

use crate::schema::{Arena, Body, Fighter};

pub(crate) struct Meter {
    started: Instant,
    row_started: Instant,
    bytes: Arc<AtomicUsize>,
    tick_times: Vec<Duration>,
}

impl Meter {
    /// A meter, and a transport or a bus with the meter counting what it is handed.
    pub(crate) fn attach<T>(transport: T) -> (Self, Counted<T>) {
        let (now, bytes) = (Instant::now(), Arc::default());
        let counted = Counted { transport, bytes: Arc::clone(&bytes) };
        (Self { started: now, row_started: now, bytes, tick_times: Vec::new() }, counted)
    }

    pub(crate) fn start(&mut self) {
        println!("  time  players  objects  bytes/s sent  per player  tick ms  slowest  leader");
        (self.started, self.row_started) = (Instant::now(), Instant::now());
    }

    pub(crate) fn count_tick(&mut self, took: Duration) {
        self.tick_times.push(took);
    }

    pub(crate) fn print_row(&mut self, server: &Server<Arena>, leader: Option<&Fighter>) {
        let (players, objects) = (server.iter::<Fighter>().count(), server.iter::<Body>().count());
        let rate = self.bytes.swap(0, Ordering::Relaxed) as f64 / self.row_started.elapsed().as_secs_f64();
        self.tick_times.sort_unstable();
        let ms = |time: Option<&Duration>| time.map_or(0.0, |time| time.as_secs_f64() * 1e3);
        println!(
            "{:>4.0} s{players:>9}{objects:>9}{rate:>14.0}{:>12.0}{:>9.3}{:>9.3}  {}",
            self.started.elapsed().as_secs_f64(),
            rate / players.max(1) as f64,
            ms(self.tick_times.get(self.tick_times.len() / 2)),
            ms(self.tick_times.last()),
            leader.map(|leader| format!("{} ({})", leader.name, leader.score)).unwrap_or_default(),
        );
        self.row_started = Instant::now();
        self.tick_times.clear();
    }
}

pub(crate) struct Counted<T> {
    transport: T,
    bytes: Arc<AtomicUsize>,
}

impl<T: Transport> Transport for Counted<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.transport.receive(now, report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.transport.capacity(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.bytes.fetch_add(datagram.len(), Ordering::Relaxed);
        self.transport.send(peer, datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.transport.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.transport.close(peer);
    }
}

impl<T: Bus> Bus for Counted<T> {
    fn max_message_bytes(&self) -> usize {
        self.transport.max_message_bytes()
    }

    fn publish(&mut self, to: Address, message: Vec<u8>) {
        self.bytes.fetch_add(message.len(), Ordering::Relaxed);
        self.transport.publish(to, message);
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.transport.receive()
    }
}
