//! Simulated links from one server to its clients, with a [`Transport`] at each end.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use web_time::Instant;

use super::Link;
use super::pipe::{Message, Pipe, Traffic};
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent, in_fair_order};

/// The traffic of this many recently ended links can still be read. The bound lets a soak test connect without end.
const ENDED_LINKS: usize = 64;

/// One of the two directions of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the server to the client.
    Down,
    /// From the client to the server.
    Up,
}

/// A link of one [`Network`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(usize);

/// Simulated links, with methods to disturb and observe them. Its only clock is the `now` that its transports are
/// given.
///
/// Use it for peers that are run by something other than a [`Simulation`](super::Simulation), such as an engine.
///
/// A link is freed once the client's transport is dropped and the server's end is closed. Disturbing it then does
/// nothing.
#[derive(Clone)]
pub struct Network {
    start: Instant,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    /// Seeds each pipe, so that traffic on one link never changes the faults of another.
    rng: fastrand::Rng,
    connections: BTreeMap<usize, Connection>,
    /// The newest connection of each link that has had more than one. A link's id is the index of its first.
    reconnected: BTreeMap<LinkId, usize>,
    next_index: usize,
    /// The final traffic of the links that ended last, down and up.
    ended: VecDeque<(LinkId, [Traffic; 2])>,
}

impl Shared {
    fn newest_connection(&mut self, link: LinkId) -> Option<&mut Connection> {
        self.connections.get_mut(self.reconnected.get(&link).unwrap_or(&link.0))
    }

    fn free_ended_links(&mut self) {
        self.connections.retain(|&index, Connection { link, server, client }| {
            let has_ended = client.phase == Phase::Dropped && matches!(server.phase, Phase::Closed | Phase::Dropped);
            if has_ended && self.reconnected.get(link).is_none_or(|&newest| newest == index) {
                self.reconnected.remove(link);
                self.ended.truncate(ENDED_LINKS - 1);
                self.ended.push_front((*link, [server.outgoing.traffic(), client.outgoing.traffic()]));
            }
            !has_ended
        });
    }
}

impl Network {
    /// A network without links, whose time begins at `start`. `seed` decides every fault.
    pub fn new(seed: u64, start: Instant) -> Self {
        let (connections, ended) = (BTreeMap::new(), VecDeque::with_capacity(ENDED_LINKS));
        let shared = Shared {
            rng: fastrand::Rng::with_seed(seed),
            connections,
            reconnected: BTreeMap::new(),
            next_index: 0,
            ended,
        };
        Self { start, shared: Arc::new(Mutex::new(shared)) }
    }

    /// The server's end of every link, present and future. Call it once.
    pub fn server_transport(&self) -> impl Transport + use<> {
        Endpoint { network: self.clone(), sends: Direction::Down, links: 0..usize::MAX, flushes: 0 }
    }

    /// Adds a link, and returns the client's end.
    pub fn connect(&self, link: Link) -> (LinkId, impl Transport + use<>) {
        let Shared { rng, connections, next_index, .. } = &mut *self.lock();
        let mut end = || End { phase: Phase::Unannounced, outgoing: Pipe::new(link, rng.fork()) };
        let index = mem::replace(next_index, *next_index + 1);
        connections.insert(index, Connection { link: LinkId(index), server: end(), client: end() });
        (LinkId(index), Endpoint { network: self.clone(), sends: Direction::Up, links: index..index + 1, flushes: 0 })
    }

    /// Makes a new connection over a link, for [`Client::reconnect_with`](crate::Client::reconnect_with), and returns the
    /// client's end. The link's conditions and its outage go on. Over a link that was freed, it never connects.
    pub fn reconnect(&self, link: LinkId) -> impl Transport + use<> {
        let shared = &mut *self.lock();
        let index = shared.next_index;
        shared.next_index += 1;
        if let Some(Connection { server, client, .. }) = shared.newest_connection(link) {
            let [server, client] =
                [server, client].map(|end| End { phase: Phase::Unannounced, outgoing: end.outgoing.successor() });
            shared.connections.insert(index, Connection { link, server, client });
            shared.reconnected.insert(link, index);
        }
        Endpoint { network: self.clone(), sends: Direction::Up, links: index..index + 1, flushes: 0 }
    }

    /// Changes the conditions for what is flushed from now on.
    pub fn set_link(&self, id: LinkId, down: Link, up: Link) {
        self.with_pipe(id, Direction::Down, |pipe| pipe.set_link(down));
        self.with_pipe(id, Direction::Up, |pipe| pipe.set_link(up));
    }

    /// Sends a link through the queue and the policer of `other`, in each direction, so that the two compete. Give both
    /// links the same [`bandwidth`](Link::bandwidth), [`queue`](Link::queue) and [`policer`](Link::policer).
    pub fn share_bottleneck(&self, id: LinkId, other: LinkId) {
        for direction in [Direction::Down, Direction::Up] {
            if let Some(bottleneck) = self.with_pipe(other, direction, |pipe| pipe.bottleneck()) {
                self.with_pipe(id, direction, |pipe| pipe.set_bottleneck(bottleneck));
            }
        }
    }

    /// Loses all that either end flushes before `until`.
    pub fn outage(&self, id: LinkId, until: Instant) {
        self.with_both_pipes(id, |pipe| pipe.set_outage(until.saturating_duration_since(self.start)));
    }

    /// Loses the next `count` datagrams.
    pub fn drop_next(&self, id: LinkId, direction: Direction, count: u32) {
        self.with_pipe(id, direction, |pipe| pipe.drop_next(count));
    }

    /// Whether no datagram is in flight.
    pub fn is_empty(&self) -> bool {
        self.lock().connections.values().all(|link| link.server.outgoing.is_empty() && link.client.outgoing.is_empty())
    }

    /// What has been sent in one direction of a link.
    ///
    /// # Panics
    ///
    /// If the link was freed and 64 other links have been freed since.
    pub fn traffic(&self, id: LinkId, direction: Direction) -> Traffic {
        let of_ended =
            || self.lock().ended.iter().find(|(ended, _)| *ended == id).map(|(_, both)| both[direction as usize]);
        let traffic = self.with_pipe(id, direction, |pipe| pipe.traffic()).or_else(of_ended);
        traffic.unwrap_or_else(|| {
            panic!("{id:?} has ended, and only the last {ENDED_LINKS} such links keep their traffic")
        })
    }

    /// Starts keeping a copy of each datagram that either end hands over, lost or not.
    pub(crate) fn record(&self, id: LinkId) {
        self.with_both_pipes(id, Pipe::start_recording);
    }

    /// Takes the copies kept so far. Recording goes on.
    pub(crate) fn recorded(&self, id: LinkId, direction: Direction) -> Vec<Vec<u8>> {
        self.with_pipe(id, direction, Pipe::take_recording).unwrap_or_default()
    }

    fn with_pipe<T>(&self, id: LinkId, direction: Direction, act: impl FnOnce(&mut Pipe) -> T) -> Option<T> {
        Some(act(&mut self.lock().newest_connection(id)?.sender_of(direction).0.outgoing))
    }

    fn with_both_pipes(&self, id: LinkId, act: impl Fn(&mut Pipe)) {
        self.with_pipe(id, Direction::Down, &act);
        self.with_pipe(id, Direction::Up, &act);
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network").field("links", &self.lock().connections.len()).finish_non_exhaustive()
    }
}

struct Connection {
    link: LinkId,
    server: End,
    client: End,
}

impl Connection {
    /// The end that sends in `direction`, and the pipe that leads to it.
    fn sender_of(&mut self, direction: Direction) -> (&mut End, &mut Pipe) {
        match direction {
            Direction::Down => (&mut self.server, &mut self.client.outgoing),
            Direction::Up => (&mut self.client, &mut self.server.outgoing),
        }
    }
}

struct End {
    phase: Phase,
    outgoing: Pipe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Unannounced,
    Open,
    Closed,
    Dropped,
}

/// The server's ends of all links, or a client's end of one. A connection's index is its [`PeerId`].
struct Endpoint {
    network: Network,
    sends: Direction,
    links: Range<usize>,
    flushes: u64,
}

impl Endpoint {
    fn for_each(&self, mut act: impl FnMut(PeerId, &mut End, &mut Pipe)) {
        let connections = &mut self.network.lock().connections;
        for (&index, connection) in connections.range_mut(self.links.clone()) {
            let (end, incoming) = connection.sender_of(self.sends);
            act(PeerId(index as u64), end, incoming);
        }
    }

    fn if_open<T>(&self, peer: PeerId, act: impl FnOnce(&mut End, &mut Pipe) -> T) -> Option<T> {
        let index = usize::try_from(peer.0).ok().filter(|index| self.links.contains(index))?;
        let mut shared = self.network.lock();
        let (end, incoming) = shared.connections.get_mut(&index)?.sender_of(self.sends);
        (end.phase == Phase::Open).then(|| act(end, incoming))
    }
}

impl Transport for Endpoint {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let now = now.saturating_duration_since(self.network.start);
        self.for_each(|peer, end, incoming| {
            if end.phase == Phase::Unannounced {
                end.phase = Phase::Open;
                report(TransportEvent::Connected { peer, address: None });
            }
            while let Some(message) = incoming.next_arrival(now) {
                match message {
                    Message::Datagram(bytes) => report(TransportEvent::Datagram { peer, bytes: &bytes }),
                    Message::Close => {
                        end.phase = Phase::Closed;
                        incoming.drop_receiver();
                        report(TransportEvent::Closed { peer, error: None });
                    }
                }
            }
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.if_open(peer, |end, _| end.outgoing.capacity()).unwrap_or(Capacity::NONE)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.if_open(peer, |end, _| end.outgoing.overhead()).unwrap_or(0)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.if_open(peer, |end, _| end.outgoing.send(datagram));
    }

    fn flush(&mut self, now: Instant) {
        let now = now.saturating_duration_since(self.network.start);
        let mut shared = self.network.lock();
        for (_, connection) in in_fair_order(shared.connections.range_mut(self.links.clone()), self.flushes) {
            connection.sender_of(self.sends).0.outgoing.flush(now);
        }
        self.flushes += 1;
        if self.sends == Direction::Down {
            shared.free_ended_links();
        }
    }

    fn close(&mut self, peer: PeerId) {
        self.if_open(peer, |end, incoming| {
            end.phase = Phase::Closed;
            end.outgoing.close();
            incoming.drop_receiver();
        });
    }
}

/// Dropping an endpoint is like killing its process: the other end is told nothing.
impl Drop for Endpoint {
    fn drop(&mut self) {
        self.for_each(|_, end, incoming| {
            end.phase = Phase::Dropped;
            end.outgoing.drop_sender();
            incoming.drop_receiver();
        });
        self.network.lock().free_ended_links();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::net::transport::testing::{Seen, events};

    const PEER: PeerId = PeerId(0);
    const SECOND: Duration = Duration::from_secs(1);

    fn connected(link: Link) -> (Network, LinkId, impl Transport, impl Transport, Instant) {
        let start = Instant::now();
        let network = Network::new(1, start);
        let mut server = network.server_transport();
        let (id, mut client) = network.connect(link);
        assert_eq!(events(&mut server, start), [Seen::Connected(PEER)]);
        assert_eq!(events(&mut client, start), [Seen::Connected(PEER)]);
        (network, id, server, client, start)
    }

    #[test]
    fn a_close_arrives_after_the_data() {
        let (network, _, mut server, mut client, start) = connected(Link::new().reordering(1.0, SECOND));
        server.send(PEER, b"bye");
        server.close(PEER);
        assert_eq!(server.capacity(PEER), Capacity::NONE);
        server.flush(start);
        assert!(!network.is_empty());
        assert_eq!(events(&mut client, start + SECOND), [Seen::datagram(PEER, b"bye"), Seen::Closed(None)]);
        assert!(network.is_empty());
    }

    #[test]
    fn a_dropped_end_is_not_noticed_and_holds_nothing_in_flight() {
        let (network, _, mut server, client, start) = connected(Link::new());
        drop(client);
        server.send(PEER, b"anyone?");
        server.flush(start);
        assert_eq!(events(&mut server, start + SECOND), []);
        assert!(network.is_empty());
    }

    #[test]
    fn losses_are_counted_and_recorded() {
        let (network, id, mut server, mut client, start) = connected(Link::new());
        network.record(id);
        network.outage(id, start + SECOND);
        client.send(PEER, b"outage");
        client.flush(start);
        network.drop_next(id, Direction::Up, 1);
        for datagram in [&b"scripted"[..], &[0; 1151], b"kept"] {
            client.send(PEER, datagram);
        }
        client.flush(start + SECOND);
        network.set_link(id, Link::new(), Link::new().loss(1.0));
        client.send(PEER, b"lossy");
        client.flush(start + SECOND);

        assert_eq!(events(&mut server, start + SECOND), [Seen::datagram(PEER, b"kept")]);
        assert_eq!(
            network.traffic(id, Direction::Up),
            Traffic { datagrams: 5, bytes: 1174, dropped: 4, dropped_bytes: 1170 }
        );
        assert_eq!(network.traffic(id, Direction::Down), Traffic::default());
        assert_eq!(network.recorded(id, Direction::Up).len(), 5);
        assert!(network.recorded(id, Direction::Up).is_empty());
    }

    #[test]
    fn each_client_has_its_own_link() {
        let (network, _, mut server, mut first, start) = connected(Link::new());
        let (_, mut second) = network.connect(Link::new());
        let other = PeerId(1);
        assert_eq!(events(&mut server, start), [Seen::Connected(other)]);
        server.send(other, b"hello");
        server.flush(start);
        assert_eq!(events(&mut first, start), []);
        assert_eq!(events(&mut second, start), [Seen::Connected(other), Seen::datagram(other, b"hello")]);
    }
}
