//! Clients' sessions from the first datagram to the last: `joining` has the handshake, `leaving` has every way of ending, and
//! `seats` has the tokens that let a client return.
//!
//! A client of an edge goes through the same stages. Where a connected client would be sent a message, its edge is sent
//! a command.

mod joining;
mod leaving;
mod seats;

use rustc_hash::{FxHashMap, FxHashSet};
use web_time::Instant;

use self::seats::Seats;
use super::calls::LastCalls;
use super::transports::TransportPeer;
use crate::net::connection::CloseHandshake;
use crate::{ClientId, DisconnectReason};

#[derive(Default)]
pub(crate) struct Sessions {
    /// The clients that are welcomed, joined or away. These are the ones that `max_clients` limits.
    admitted: FxHashSet<ClientId>,
    is_closed_to_new_clients: bool,
    seats: Seats,
    /// The connections that still carry their last reliable calls.
    lingering: Vec<Lingering>,
    /// The connections that have ended, and whose peers are still being told why.
    closing: FxHashMap<TransportPeer, CloseHandshake>,
    shutdown: Option<Shutdown>,
}

struct Lingering {
    peer: TransportPeer,
    reason: DisconnectReason,
    /// Until the end of the tick: the client, which still has its view, and its last calls.
    due: Option<(ClientId, LastCalls)>,
    /// Set by the next `send`, since the game kicks without giving the time.
    since: Option<Instant>,
}

struct Shutdown {
    reason: DisconnectReason,
    since: Option<Instant>,
    /// Whether every client has had all the time that it is given.
    is_overdue: bool,
}

impl Sessions {
    pub(super) fn set_accepting(&mut self, is_accepting: bool) {
        self.is_closed_to_new_clients = !is_accepting;
    }

    /// Makes tokens repeatable, and so no longer secret. This is for simulations.
    pub(crate) fn seed_tokens(&mut self, seed: u64) {
        self.seats.seed(seed);
    }

    /// Whether no peer is still being sent its last calls, or told why it was disconnected.
    pub(super) fn is_settled(&self) -> bool {
        self.closing.is_empty() && self.lingering.is_empty()
    }
}
