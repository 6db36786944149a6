//! Where calls go.
//!
//! A call is [made](make) by the game or [arrives](arrive) from a client, whose calls the game then [checks](api). From
//! there both are plain [`RpcMessage`]s that know nothing of types or connections: [`Core::pass_on`] takes any that is
//! cleared. At the end of the tick they are [delivered](deliver) or [wait](waiting), and the [outcome] of those that
//! fail goes back to their origin.

mod api;
mod arrivals;
mod arrive;
mod deliver;
mod make;
mod outcome;
mod rate;
mod recipients;
mod relay;
mod waiting;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use api::OnBehalf;
pub(super) use api::Validators;
use arrivals::Arrivals;
pub(super) use arrivals::{Arrival, Handling};
use outcome::Outcomes;
use rate::Rates;
use recipients::Pending;
pub(super) use recipients::Placement;
use waiting::Waiting;

use super::Core;
use super::event::Event;
use crate::base::ids::ClientIndex;
use crate::base::queue::EventQueue;
use crate::protocol::RpcId;
use crate::protocol::rpc::Failure;
use crate::replicate::rpc::{Load, MAX_CLIENT_REQUESTS, MessageType, RpcMessage};
use crate::value::layout::{Callers, ProtocolTables, Recipients, Routing};
use crate::{ClientId, Error};

/// For how long after an object has left a client's view the client's calls on it are still taken.
const GRACE_SECONDS: u64 = 2;

/// A call that is cleared to go to clients.
#[derive(Clone, Debug)]
pub(super) struct Routed {
    call: RpcMessage,
    /// Tells it from every other call, whichever recipient it is held for.
    serial: u64,
    /// Whether it came from a client.
    is_relayed: bool,
}

impl Routed {
    /// The client whose share of a queue it takes. The server's own calls have the whole queue.
    fn relayed_from(&self) -> Option<ClientId> {
        self.call.calling_client().filter(|_| self.is_relayed)
    }
}

#[derive(Debug, Default)]
pub(super) struct Router {
    /// The calls of this tick. They are delivered at its end, when views are up to date.
    pending: Vec<Pending>,
    serial: u64,
    /// The server's own part of `pending` for each client, and under [`ClientId::NONE`], for many.
    load: FxHashMap<ClientId, Load>,
    pub arrivals: Arrivals,
    rates: FxHashMap<ClientId, Rates>,
    waiting: BTreeMap<ClientId, Waiting>,
    outcomes: Outcomes,
    /// The RPCs that are marked `validated` and have no validator yet.
    unvalidated: Vec<RpcId>,
}

impl Router {
    #[cfg(feature = "__testing")]
    pub(super) fn start_at(&mut self, count: u64) {
        self.serial = count;
        crate::replicate::rpc::testing::start_requests_at(&mut self.outcomes.requests, count);
    }

    pub(super) fn new(protocol: &ProtocolTables) -> Self {
        let validated = (0..).zip(protocol.rpcs).filter(|(_, rpc)| rpc.routing.validated);
        Self { unvalidated: validated.map(|(id, _)| RpcId(id)).collect(), ..Self::default() }
    }

    /// Whether all is sent that can be. Open requests and queued calls wait for the game, and so do not count.
    pub(super) fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.arrivals.is_idle() && self.outcomes.is_idle()
    }

    /// Whether a client is owed so many notices of failure that no more of its calls should be read.
    #[inline]
    pub(super) fn holds_back(&self, client: ClientId) -> bool {
        self.outcomes.owes_too_much(client)
    }

    /// Whether the event queue has no room for more of a client's calls. A client may take as much as it leaves free, so
    /// that its flood holds back nobody else.
    #[inline]
    pub(super) fn lacks_room_for(&self, client: ClientId, events: &EventQueue<Event>) -> bool {
        self.arrivals.weight_of(client) >= events.room()
    }
}

impl Core {
    /// Fails while an RPC lacks the validator that it asks for.
    pub(super) fn check_validators(&self) -> Result<(), Error> {
        self.router.unvalidated.first().map_or(Ok(()), |&rpc| Err(Error::NoValidator(self.store.tables.rpc(rpc).name)))
    }

    /// Prepares for the calls of a client that has joined.
    pub(super) fn add_caller(&mut self, index: ClientIndex) {
        let is_open = |routing: Routing| routing.from == Callers::Any && !routing.global;
        if self.store.tables.protocol.rpcs.iter().any(|rpc| is_open(rpc.routing))
            && let Some(remote) = self.roster.at_mut(index)
        {
            remote.state.remember_departures(GRACE_SECONDS * u64::from(self.config.tick_rate));
        }
    }

    /// Forgets a client that is gone, and ends the requests that it was to answer.
    pub(super) fn remove_caller(&mut self, client: ClientId) {
        self.router.rates.remove(&client);
        self.router.waiting.remove(&client);
        self.reporter().forget(client);
    }

    /// Sends on a call that was made by a client, or in its name, and has passed every check. Says whether it also runs
    /// here.
    fn pass_on(&mut self, call: &RpcMessage) -> bool {
        let descriptor = self.store.tables.rpc(call.rpc);
        let to = (call.message_type == MessageType::Call).then_some(descriptor.routing.to);
        if to == Some(Recipients::Server) {
            return true;
        }
        let (mut call, origin) = (call.clone(), call.info.back.origin);
        if to.is_some() && descriptor.reply.is_some() && origin != ClientId::NONE {
            // The server asks in the client's stead, so that it knows whose reply to believe.
            if self.router.outcomes.requests.count(origin) >= MAX_CLIENT_REQUESTS {
                self.reporter().refuse(&call, Failure::QueueFull);
                return false;
            }
            self.router.outcomes.requests.open(&mut call);
        }
        self.route(call, true);
        to == Some(Recipients::All)
    }

    fn run_here(&mut self, call: RpcMessage) {
        let bytes = call.args.len();
        self.events.push_sized(Event::Call(call), bytes);
    }
}
