//! Test hooks that set a server's counters to where years of running would have them.

use super::api::Server;
use crate::Tick;
use crate::net::connection;
use crate::replicate::rpc;
use crate::world::store;

#[doc(hidden)]
impl<P> Server<P> {
    /// Makes a new server count ticks, calls and requests from `count`.
    pub fn __start_at(&mut self, count: u64) {
        self.core.store.start_at(Tick(count));
        self.parts.router.last_serial = count;
        rpc::testing::start_requests_at(&mut self.parts.router.outcomes.requests, count);
    }

    /// Makes each of a new server's first `slots` look as if it had been used `generation` times.
    pub fn __wear_slots(&mut self, slots: u32, generation: u32) {
        store::testing::wear_slots(&mut self.core.store, slots, generation);
    }

    /// Makes `last_id` the last client id that was given out.
    pub fn __skip_client_ids(&mut self, last_id: u32) {
        self.core.clients.skip_ids(last_id);
    }

    /// Makes the connections that have carried no packet count packets, send ticks, reliable messages and calls from
    /// `count`, which must not exceed the server's tick. Their clients must do the same.
    pub fn __start_connections_at(&mut self, count: u64) {
        for (_, client) in self.core.clients.iter_mut() {
            if client.connection.stats().packets_sent == 0 {
                client.epoch.0 -= count;
                connection::testing::start_at(&mut client.connection, count);
                rpc::testing::start_calls_at(&mut client.calls_out, count);
            }
        }
    }
}
