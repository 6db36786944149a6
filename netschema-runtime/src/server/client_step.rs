//! One client's step of a tick, from applying its acknowledgements to filling its packets.
//!
//! All of that is done in one go, while the client's records are in the cache. A step reads a store that does not
//! change, and touches nothing that belongs to another client, so steps can run in parallel.

use std::sync::{Mutex, PoisonError};

use web_time::Instant;

use super::connected::ConnectedClient;
use super::pool::Worker;
use super::schedule::Schedule;
use super::transports::{TransportPeer, Transports};
use crate::Tick;
use crate::base::ids::ClientIndex;
use crate::base::prefetch::{Depth, prefetch};
use crate::interest::Interest;
use crate::net::connection::{Frame, PacketBuilder, PacketSink};
use crate::replicate::input::{InputBuffer, InputReport};
use crate::replicate::state::Recipient;
use crate::world::store::Store;

/// What the steps of all clients share in one tick.
pub(super) struct ClientStep<'a> {
    pub store: &'a Store,
    pub interest: &'a Interest,
    pub schedule: &'a Schedule,
    pub transports: Mutex<&'a mut Transports>,
    pub now: Instant,
}

impl ClientStep<'_> {
    /// [Prefetches](crate::base::prefetch) what a client's step will read.
    #[inline]
    pub(super) fn prefetch(&self, index: ClientIndex, client: &ConnectedClient, depth: Depth) {
        match depth {
            Depth::Itself => {
                prefetch(client);
                self.interest.viewer(index).inspect(|viewer| prefetch(*viewer));
            }
            Depth::Contents => {
                client.connection.prefetch();
                // In a world at rest, the sender reads next to nothing.
                if !self.store.changes.is_empty() {
                    client.state.prefetch();
                }
            }
        }
    }

    pub(super) fn run(&self, worker: &mut Worker, index: ClientIndex, client: &mut ConnectedClient) {
        let (store, TransportPeer { transport, peer }) = (self.store, client.peer);
        let source = self.schedule.source(store);
        client.apply_outcomes(source, worker.buffer.profile.as_deref_mut());
        client.settle_calls();
        let gets_state = client.gets_state();
        if client.has_joined() {
            client.sync.advance(&client.state, store, client.connection.outbox_mut());
        } else if !gets_state {
            client.connection.retransmit_handshake(self.now);
        }
        let is_held = client.is_held();

        // The lock is taken for each datagram, so that encoding stays parallel.
        let transports = || self.transports.lock().unwrap_or_else(PoisonError::into_inner);
        let (capacity, overhead) = {
            let transport = &mut transports()[transport];
            (transport.capacity(peer), transport.overhead(peer))
        };
        let send_tick = client.send_tick(store.tick());
        let emit = &mut |bytes: &[u8]| transports()[transport].send(peer, bytes);
        let (mut packets, outbox) = client.connection.packet_builder(
            send_tick,
            self.now,
            PacketSink { capacity, overhead, buffer: &mut worker.buffer, emit },
        );
        write_input_reports(&mut client.inputs, &mut packets, store.tick());
        client.calls_out.write(&mut packets, &store.tables, outbox);
        // Reliable messages and state can each have half of the tick's budget, so that neither starves the other.
        let half = packets.allowance() / 2;
        outbox.write(&mut packets, half);
        if gets_state {
            let priorities = (!is_held).then_some(&mut client.priorities);
            let recipient = Recipient { sender: &mut client.state, priorities, packets: &mut packets, outbox };
            worker.encoder.send(recipient, source, || self.interest.weights(index, store, &self.schedule.ranking));
        }
        outbox.write(&mut packets, 0);
        packets.finish();
    }
}

/// Tells a client when its inputs arrived. It sets its input clock by these reports, so they go first in the packet.
fn write_input_reports(inputs: &mut InputBuffer, packets: &mut PacketBuilder<'_>, now: Tick) {
    inputs.send_reports(|report| {
        let has_room = packets.reserve(InputReport::MAX_BITS);
        if has_room {
            report.write(packets.frame(Frame::Input), now);
        }
        has_room
    });
}
