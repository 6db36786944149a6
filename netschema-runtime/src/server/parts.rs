//! The parts of the server that keep data of their own, and the operations that involve several of them.

use web_time::Instant;

use super::calls::{Handling, NextCall, Router};
use super::core::Core;
use super::event::Event;
use super::leave::LeaveRules;
use super::owner_writes::OwnerWrites;
use super::pool::WorkerPool;
use super::role::Forwarded;
use super::sessions::Sessions;
use super::transports::Transports;
use crate::{ClientId, DisconnectReason};

/// Each part is given the [`Core`] in its calls, which is why the two are separate values.
pub(crate) struct Parts {
    pub transports: Transports,
    pub sessions: Sessions,
    pub router: Router,
    pub owner_writes: OwnerWrites,
    pub leave_rules: LeaveRules,
    pub pool: WorkerPool,
    #[cfg(feature = "record")]
    pub(super) recorders: super::recorders::Recorders,
}

impl Parts {
    pub(super) fn new(core: &Core) -> Self {
        Self {
            transports: Transports::default(),
            sessions: Sessions::default(),
            router: Router::new(core),
            owner_writes: OwnerWrites::default(),
            leave_rules: LeaveRules::default(),
            pool: WorkerPool::new(&core.config),
            #[cfg(feature = "record")]
            recorders: Default::default(),
        }
    }

    /// Lets in a client that is waiting for the game's decision. If there is no room, the client is told so.
    pub(super) fn accept(&mut self, core: &mut Core, client: ClientId) {
        if let Err(reason) = self.sessions.accept(core, &self.router, client) {
            self.disconnect(core, client, reason);
        }
    }

    /// Ends a client's session from this side, and tells the client why. An unknown client is ignored.
    pub(crate) fn disconnect(&mut self, core: &mut Core, client: ClientId, reason: DisconnectReason) {
        self.sessions.disconnect(core, &mut self.router, client, reason);
    }

    /// Takes the next event for the game. From a client's last event on, the game is expected to know that it is gone.
    pub(crate) fn poll_event(
        &mut self,
        core: &mut Core,
        handling_of: &mut dyn FnMut(NextCall) -> Option<Handling>,
    ) -> Option<Event> {
        let mut event = self.router.incoming.next_event(&mut core.events, &core.store.tables, handling_of)?;
        if let Event::Left { client, objects, .. } | Event::JoinFailed { client, objects, .. } = &mut event {
            core.clients.forget_departure(*client, core.store.tick());
            core.role.forget_client(*client);
            self.leave_rules.on_leave_polled(*client, objects);
        }
        Some(event)
    }

    /// Acts on what has happened on an origin's edges. If `may_read`, that includes their new reports, for as long as
    /// the event queue has room.
    pub(super) fn take_forwarded(&mut self, core: &mut Core, may_read: bool, now: Instant) {
        while let Some(forwarded) = core.role.poll(&mut core.clients, &core.store, may_read && !core.events.is_full()) {
            match forwarded {
                Forwarded::Hello(client, application) => {
                    if let Err(reason) = self.sessions.on_hello(core, &mut self.router, client, application) {
                        self.disconnect(core, client, reason);
                    }
                }
                Forwarded::Welcomed(client) => {
                    if let Err(reason) = self.sessions.join(core, &mut self.owner_writes, client) {
                        self.disconnect(core, client, reason);
                    }
                }
                Forwarded::Disconnected(client, reason) => self.disconnect(core, client, reason),
                Forwarded::Call(client, call) => {
                    if let Err(reason) = self.router.on_client_call(core, client, call, now) {
                        self.disconnect(core, client, reason);
                    }
                }
                Forwarded::Write(write, roles) => self.owner_writes.apply(core, write, roles),
                Forwarded::CallFailed(call, client, failure) => self.router.reporter(core).fail(&call, client, failure),
            }
        }
    }
}
