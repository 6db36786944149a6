//! One client's share of a tick: from its acknowledgements to its packets, while its records are in the cache.
//!
//! A turn reads a frozen store, and touches nothing of another client's.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::crew::Worker;
use super::input::write_reports;
use super::remote::{Remote, Route, Stage};
use super::roster::Seat;
use super::transports::Transports;
use crate::connection::Outlet;
use crate::interest::Interest;
use crate::schedule::{Recipient, Schedule};
use crate::store::Store;
use crate::stream::state::Output;
use crate::warm::{Depth, warm};

/// What all turns of a tick share.
pub(super) struct Turns<'a> {
    pub store: &'a Store,
    pub interest: &'a Interest,
    pub schedule: &'a Schedule,
    pub transports: Mutex<&'a mut Transports>,
    pub now: Instant,
}

impl Turns<'_> {
    /// [Warms](crate::warm) what a client's turn looks at.
    #[inline]
    pub(super) fn warm(&self, seat: Seat, remote: &Remote, depth: Depth) {
        match depth {
            Depth::Itself => {
                warm(remote);
                self.interest.viewer(seat).inspect(|viewer| warm(*viewer));
            }
            Depth::Contents => {
                remote.connection.warm();
                remote.state.warm();
            }
        }
    }

    pub(super) fn take(&self, worker: &mut Worker, seat: Seat, remote: &mut Remote) {
        let (store, Route { transport, peer }) = (self.store, remote.route);
        remote.apply_fates(store, worker.buffer.tally.as_deref_mut());
        remote.settle_calls();
        remote.state.collect(store, &self.schedule.bulletin);
        remote.follow_sync(store);
        if remote.stage != Stage::Joined {
            remote.connection.press_handshake(self.now);
        }

        let transports = || self.transports.lock().unwrap_or_else(PoisonError::into_inner);
        let (capacity, overhead) = {
            let transport = &mut transports()[transport];
            (transport.capacity(peer), transport.overhead(peer))
        };
        let round = remote.round(store.tick());
        let emit = &mut |bytes: &[u8]| transports()[transport].send(peer, bytes);
        let (mut flight, outbox) =
            remote.connection.flight(round, self.now, Outlet { capacity, overhead, buffer: &mut worker.buffer, emit });
        write_reports(&mut remote.inputs, &mut flight, store.tick());
        remote.calls_out.write(&mut flight, &store.tables, outbox);
        // Parcels and state each have half the round if they want it, so that neither starves the other.
        let half = flight.allowance() / 2;
        outbox.write(&mut flight, half);
        if let Some(viewer) = self.interest.viewer(seat) {
            let backlog = (!remote.is_held).then_some(&mut remote.backlog);
            let recipient = Recipient { viewer, sender: &mut remote.state, backlog };
            let mut output = Output { flight: &mut flight, outbox, encoder: &mut worker.encoder };
            self.schedule.write(recipient, self.interest, store, &mut worker.selection, &mut output);
        }
        outbox.write(&mut flight, 0);
        flight.finish();
    }
}
