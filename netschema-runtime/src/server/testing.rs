//! Hooks that bring a server's wide counters to where years of running would have them.

use super::Server;
use crate::Tick;
use crate::net::connection;
use crate::replicate::rpc;
use crate::world::store;

#[doc(hidden)]
impl<P> Server<P> {
    /// Has a new server count ticks and requests from `count`.
    pub fn __start_at(&mut self, count: u64) {
        store::testing::start_at(&mut self.core.store, Tick(count));
        self.core.router.start_at(count);
    }

    /// Has each of a new server's first `slots` been used `generation` times.
    pub fn __wear_slots(&mut self, slots: u32, generation: u32) {
        store::testing::wear_slots(&mut self.core.store, slots, generation);
    }

    /// Has `last_id` be the last client id that was given out.
    pub fn __skip_client_ids(&mut self, last_id: u32) {
        self.core.last_client_id = last_id;
    }

    /// Has the connections that have yet to carry a packet count packets, rounds, reliable messages and calls from `count`, which
    /// must be no more than the tick. Their clients must do the same.
    pub fn __start_connections_at(&mut self, count: u64) {
        let remotes = self.core.roster.all_mut().filter_map(|(_, remote)| remote);
        for remote in remotes.filter(|remote| remote.connection.stats().packets_sent == 0) {
            remote.epoch.0 -= count;
            connection::testing::start_at(&mut remote.connection, count);
            rpc::testing::start_calls_at(&mut remote.calls_out, count);
        }
    }
}
