//! Decrypts, encrypts and sends on rayon's threads.
//!
//! The threads take the slots a group at a time. Reading the socket and finding each packet's connection stay on the
//! caller's thread, since there is one socket and one router. So does reporting, since the game is not shared.

use std::mem;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use super::connection::Connection;
use super::settings::DATAGRAMS_PER_FLUSH;
use super::slots::{self, Arrival, Slot};
use super::socket::Socket;
use super::writer::Writer;
use crate::net::transport::{PeerId, TransportEvent, in_fair_order};

/// The slots in a group.
const GROUP_SLOTS: usize = 32;

/// With fewer packets or connections than this, waking the threads costs more than they save.
const MIN_JOBS: usize = 64;

/// How many packets are decrypted at once. It bounds the memory for what they hold.
pub(super) const ARRIVALS_PER_DELIVERY: usize = 1024;

/// Whether that many packets or connections should be shared among threads.
pub(super) fn is_worthwhile(jobs: usize) -> bool {
    jobs >= MIN_JOBS && rayon::current_num_threads() > 1
}

#[derive(Default)]
pub(super) struct Workers {
    /// One for each group of slots.
    inboxes: Vec<Inbox>,
    deliveries: u64,
    /// One for each thread.
    writers: Vec<Writer>,
}

impl Workers {
    /// Does what [`slots::deliver`] does. The events of each connection keep their order.
    pub(super) fn deliver(
        &mut self,
        slots: &mut [Slot],
        arrivals: &mut Vec<Arrival>,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) {
        self.inboxes.resize_with(slots.len().div_ceil(GROUP_SLOTS), Inbox::default);
        for (index, packet) in arrivals.drain(..) {
            if let Some(inbox) = self.inboxes.get_mut(index / GROUP_SLOTS) {
                inbox.arrivals.push((index % GROUP_SLOTS, packet));
            }
        }
        slots.par_chunks_mut(GROUP_SLOTS).zip(&mut self.inboxes).for_each(|(group, inbox)| inbox.decrypt(group));
        // A server that is short of room refuses the last packets, so no group may always come last.
        self.deliveries += 1;
        in_fair_order(self.inboxes.iter_mut(), self.deliveries).for_each(|inbox| inbox.report(report));
    }

    /// Sends until the connections have nothing more or the socket is full, and returns how many packets that was.
    /// `writer` takes over the packets that the socket has refused. `flushes` picks the direction.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        slots: &mut [Slot],
        socket: &Socket,
        writer: &mut Writer,
        flushes: u64,
    ) -> usize {
        self.writers.resize_with(rayon::current_num_threads(), Writer::default);
        let groups = Mutex::new(in_fair_order(slots.chunks_mut(GROUP_SLOTS), flushes));
        let next_group = || groups.lock().unwrap_or_else(PoisonError::into_inner).next();
        let serve = |writer: &mut Writer| {
            let connections = std::iter::from_fn(next_group).flat_map(|group| in_fair_order(group.iter_mut(), flushes));
            transmit_each(now, connections.flatten(), socket, writer)
        };
        let sent = self.writers.par_iter_mut().with_max_len(1).map(serve).sum();
        self.writers.iter_mut().for_each(|other| writer.take_refused(other));
        sent
    }
}

fn transmit_each<'a>(
    now: Instant,
    connections: impl Iterator<Item = &'a mut Connection>,
    socket: &Socket,
    writer: &mut Writer,
) -> usize {
    let mut busy = connections.filter(|connection| connection.may_transmit()).peekable();
    let mut sent = 0;
    while let Some(connection) = busy.next() {
        busy.peek().inspect(|next| next.prefetch());
        sent += connection.transmit(now, DATAGRAMS_PER_FLUSH, socket, writer).0;
        if writer.is_blocked() {
            return sent;
        }
    }
    writer.flush(socket);
    sent
}

/// The packets for one group of slots, and then the events that they have caused.
#[derive(Default)]
struct Inbox {
    arrivals: Vec<Arrival>,
    events: Vec<Recorded>,
    /// The contents of the datagrams among the events.
    bytes: Vec<u8>,
}

/// A [`TransportEvent`] that borrows nothing.
enum Recorded {
    Connected(PeerId, Option<SocketAddr>),
    Datagram(PeerId, Range<usize>),
    Closed(PeerId, Option<String>),
}

impl Inbox {
    fn decrypt(&mut self, group: &mut [Slot]) {
        self.events.reserve(self.arrivals.len());
        slots::deliver(group, &mut self.arrivals, &mut |event| {
            self.events.push(match event {
                TransportEvent::Connected { peer, address } => Recorded::Connected(peer, address),
                TransportEvent::Datagram { peer, bytes } => {
                    self.bytes.extend_from_slice(bytes);
                    Recorded::Datagram(peer, self.bytes.len() - bytes.len()..self.bytes.len())
                }
                TransportEvent::Closed { peer, error } => Recorded::Closed(peer, error),
            });
        });
    }

    /// This frees the inbox's memory. Otherwise every group could keep as much as the largest delivery has needed.
    fn report(&mut self, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let Self { events, bytes, .. } = mem::take(self);
        for event in events {
            report(match event {
                Recorded::Connected(peer, address) => TransportEvent::Connected { peer, address },
                Recorded::Datagram(peer, range) => TransportEvent::Datagram { peer, bytes: &bytes[range] },
                Recorded::Closed(peer, error) => TransportEvent::Closed { peer, error },
            });
        }
    }
}
