//! One client's share of a tick: from its acknowledgements to its packets, while its records are in the cache.
//!
//! A turn reads a frozen store, and touches nothing of another client's.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::input::write_reports;
use super::pool::Worker;
use super::remote::{Remote, Route, Stage};
use super::transports::Transports;
use crate::base::ids::ClientIndex;
use crate::base::prefetch::{Depth, prefetch};
use crate::interest::Interest;
use crate::net::connection::PacketSink;
use crate::replicate::state::Output;
use crate::server::schedule::{Recipient, Schedule};
use crate::world::store::Store;

/// What all turns of a tick share.
pub(super) struct Turns<'a> {
    pub store: &'a Store,
    pub interest: &'a Interest,
    pub schedule: &'a Schedule,
    pub transports: Mutex<&'a mut Transports>,
    pub now: Instant,
}

impl Turns<'_> {
    /// [Prefetches](crate::base::prefetch) what a client's turn looks at.
    #[inline]
    pub(super) fn prefetch(&self, index: ClientIndex, remote: &Remote, depth: Depth) {
        match depth {
            Depth::Itself => {
                prefetch(remote);
                self.interest.viewer(index).inspect(|viewer| prefetch(*viewer));
            }
            Depth::Contents => {
                remote.connection.prefetch();
                remote.state.prefetch();
            }
        }
    }

    pub(super) fn take(&self, worker: &mut Worker, index: ClientIndex, remote: &mut Remote) {
        let (store, Route { transport, peer }) = (self.store, remote.route);
        remote.apply_outcomes(store, worker.buffer.profile.as_deref_mut());
        remote.settle_calls();
        remote.state.collect(store, &self.schedule.bulletin);
        remote.follow_sync(store);
        if remote.stage != Stage::Joined {
            remote.connection.retransmit_handshake(self.now);
        }

        let transports = || self.transports.lock().unwrap_or_else(PoisonError::into_inner);
        let (capacity, overhead) = {
            let transport = &mut transports()[transport];
            (transport.capacity(peer), transport.overhead(peer))
        };
        let round = remote.round(store.tick());
        let emit = &mut |bytes: &[u8]| transports()[transport].send(peer, bytes);
        let (mut packets, outbox) = remote.connection.packet_builder(
            round,
            self.now,
            PacketSink { capacity, overhead, buffer: &mut worker.buffer, emit },
        );
        write_reports(&mut remote.inputs, &mut packets, store.tick());
        remote.calls_out.write(&mut packets, &store.tables, outbox);
        // Reliable messages and state each have half the round if they want it, so that neither starves the other.
        let half = packets.allowance() / 2;
        outbox.write(&mut packets, half);
        if let Some(viewer) = self.interest.viewer(index) {
            let backlog = (!remote.is_held).then_some(&mut remote.backlog);
            let recipient = Recipient { viewer, sender: &mut remote.state, backlog };
            let mut output = Output { packets: &mut packets, outbox, encoder: &mut worker.encoder };
            self.schedule.write(recipient, self.interest, store, &mut worker.selection, &mut output);
        }
        outbox.write(&mut packets, 0);
        packets.finish();
    }
}
