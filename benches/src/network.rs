//! Links that cost the server one copy of each datagram. Loss and lag are applied outside the measured time.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};

use crate::options::Options;

/// Datagrams as large as over QUIC, and as many as the sender likes.
const CAPACITY: Capacity = Capacity { datagram_bytes: 1150, datagrams: 1 << 16 };

/// Carries datagrams between the ends. Down takes no time, so all of the lag is on the way up.
pub(crate) struct Network {
    server: Port,
    links: Vec<Link>,
    loss: f64,
}

struct Link {
    client: Port,
    /// What the client sent in each of the last ticks, oldest first.
    in_flight: VecDeque<Batch>,
    /// Each link has its own, so that its losses do not depend on the order in which threads serve the clients.
    rng: fastrand::Rng,
}

impl Network {
    /// The network, the server's end, and each client's end.
    pub(crate) fn new(clients: usize, options: &Options) -> (Self, End, Vec<End>) {
        let server = End::new(clients);
        let ends: Vec<_> = (0..clients).map(|_| End::new(1)).collect();
        let link = |(index, end): (usize, &End)| Link {
            client: end.port.clone(),
            in_flight: (1..options.lag.ticks_of(index)).map(|_| Batch::default()).collect(),
            rng: fastrand::Rng::with_seed(1 + index as u64),
        };
        let links = ends.iter().enumerate().map(link).collect();
        (Self { server: server.port.clone(), links, loss: options.loss }, server, ends)
    }

    /// Another transport on a client's link, which is already connected.
    pub(crate) fn end_of(&self, client: usize) -> End {
        End { port: self.links[client].client.clone(), unannounced: 0..0, ..End::new(1) }
    }

    /// Returns how many bytes the server sent.
    pub(crate) fn carry_down(&mut self) -> usize {
        let sent = &mut self.server.lock().outbox;
        for (peer, datagram) in sent.iter() {
            let link = &mut self.links[peer.0 as usize];
            if link.rng.f64() >= self.loss {
                link.client.lock().inbox.push(PeerId(0), datagram);
            }
        }
        let bytes = sent.bytes.len();
        sent.clear();
        bytes
    }

    pub(crate) fn carry_up(&mut self) {
        let arrived = &mut self.server.lock().inbox;
        for (peer, link) in (0..).map(PeerId).zip(&mut self.links) {
            let outbox = &mut link.client.lock().outbox;
            link.in_flight.push_back(mem::take(outbox));
            // The oldest batch is delivered, and then serves as the next outbox.
            *outbox = link.in_flight.pop_front().unwrap_or_default();
            outbox.iter().filter(|_| link.rng.f64() >= self.loss).for_each(|(_, bytes)| arrived.push(peer, bytes));
            outbox.clear();
        }
    }
}

/// The transport of the server or of a client.
pub(crate) struct End {
    port: Port,
    unflushed: Batch,
    unannounced: Range<u64>,
    open: Vec<bool>,
}

impl End {
    fn new(peers: usize) -> Self {
        Self {
            port: Port(Arc::new(Mutex::new(Boxes { inbox: Batch::default(), outbox: Batch::with_room_for(peers) }))),
            unflushed: Batch::with_room_for(peers),
            unannounced: 0..peers as u64,
            open: vec![true; peers],
        }
    }
}

impl Transport for End {
    fn receive(&mut self, _now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for peer in self.unannounced.by_ref().map(PeerId) {
            report(TransportEvent::Connected { peer, address: None });
        }
        let inbox = &mut self.port.lock().inbox;
        for (peer, bytes) in inbox.iter().filter(|(peer, _)| self.open[peer.0 as usize]) {
            report(TransportEvent::Datagram { peer, bytes });
        }
        inbox.clear();
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        if self.open[peer.0 as usize] { CAPACITY } else { Capacity::NONE }
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        assert!(datagram.len() <= CAPACITY.datagram_bytes, "a datagram is larger than the link's capacity");
        self.unflushed.push(peer, datagram);
    }

    fn flush(&mut self, _now: Instant) {
        let outbox = &mut self.port.lock().outbox;
        if outbox.datagrams.is_empty() {
            mem::swap(outbox, &mut self.unflushed);
        }
        self.unflushed.iter().for_each(|(peer, bytes)| outbox.push(peer, bytes));
        self.unflushed.clear();
    }

    fn close(&mut self, peer: PeerId) {
        self.open[peer.0 as usize] = false;
    }
}

/// Where an [`End`] and the [`Network`] leave datagrams for each other.
#[derive(Clone)]
struct Port(Arc<Mutex<Boxes>>);

struct Boxes {
    inbox: Batch,
    outbox: Batch,
}

impl Port {
    fn lock(&self) -> MutexGuard<'_, Boxes> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    datagrams: Vec<(PeerId, Range<usize>)>,
}

impl Batch {
    /// A batch that grows would count as an allocation of the server's.
    fn with_room_for(datagrams: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(datagrams * CAPACITY.datagram_bytes),
            datagrams: Vec::with_capacity(datagrams),
        }
    }

    fn push(&mut self, peer: PeerId, datagram: &[u8]) {
        self.datagrams.push((peer, self.bytes.len()..self.bytes.len() + datagram.len()));
        self.bytes.extend_from_slice(datagram);
    }

    fn iter(&self) -> impl Iterator<Item = (PeerId, &[u8])> {
        self.datagrams.iter().map(|(peer, range)| (*peer, &self.bytes[range.clone()]))
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.datagrams.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_reaches_the_server_after_the_lag() {
        let options = clap::Parser::parse_from(["bench", "--lag", "1..3"]);
        let (mut network, mut server, mut clients) = Network::new(3, &options);
        let now = Instant::now();
        for client in &mut clients {
            client.send(PeerId(0), b"sent in tick 0");
            client.flush(now);
        }
        let mut arrivals = Vec::new();
        for tick in 1..10 {
            network.carry_up();
            server.receive(now, &mut |event| {
                if let TransportEvent::Datagram { peer, .. } = event {
                    arrivals.push((peer.0, tick));
                }
            });
        }
        assert_eq!(arrivals, [(0, 1), (1, 2), (2, 3)]);
    }
}
