//! The record of every call: where it must run, and where it has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};

use netschema_runtime::{Call, ClientId, NetId, RequestId, Server, Tick};

use crate::schema::{self, Arena, Ask, Heard, Kind};
use crate::writes::Write;

/// Stands for the server wherever a caller or a recipient is named.
pub const SERVER: ClientId = ClientId::NONE;

/// What a call is to do on one of those that its `to` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duty {
    /// It runs, after its target has arrived.
    RunInView,
    /// It runs, with or without a target.
    Run,
    /// It runs if its target comes into view in time, and fails otherwise.
    Queue,
    /// It does not run, and nobody is told.
    Skip,
    /// It does not run, and its caller is told.
    Fail,
    /// It runs if its target was near enough. That is unknown if the target was destroyed in the same tick, or came
    /// into view in a tick in which some rule was changed after the call.
    Unknown,
}

#[derive(Debug)]
pub struct Delivery {
    pub duty: Duty,
    pub has_run: bool,
}

/// A call that `send` has accepted.
#[derive(Debug)]
pub struct Record {
    pub kind: Kind,
    pub caller: ClientId,
    pub target: NetId,
    /// The client given to `send`.
    pub to: ClientId,
    pub is_valid: bool,
    pub is_local: bool,
    /// Whether it was made once everything had settled, so that nothing can be in its way.
    pub is_probe: bool,
    pub made: Tick,
    /// The tick of the caller's copy of the target.
    pub basis: Tick,
    /// The caller's last write to the target.
    pub write: Option<Write>,
    /// The target's owner when the server took the call.
    pub owner: Option<ClientId>,
    /// The clients that were in the target's team then.
    pub teammates: Vec<ClientId>,
    /// [`Ledger::rule_changes`] at that time.
    pub rule_changes: usize,
    /// The tick in which it passed the server's checks.
    pub cleared: Option<Tick>,
    pub deliveries: BTreeMap<ClientId, Delivery>,
}

impl Record {
    pub fn assign(&mut self, peer: ClientId, duty: Duty) {
        self.deliveries.insert(peer, Delivery { duty, has_run: false });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Named(&'static str),
    Target(NetId),
    /// All reliable ordered calls, among which there is no order.
    Any,
}

pub struct Ledger {
    /// By number.
    pub calls: Vec<Record>,
    /// The open requests of each peer, with their numbers.
    pub requests: BTreeMap<(ClientId, RequestId), usize>,
    /// How many failures each caller was told of, by RPC and target. The server is also told the recipient.
    pub failures: BTreeMap<(ClientId, Kind, NetId, Option<ClientId>), usize>,
    /// The requests that the server is yet to answer, and when it will.
    pub promises: Vec<(Tick, Call<Ask>)>,
    pub has_flooded: bool,
    /// Counts the actions that may have changed a rule of interest.
    pub rule_changes: usize,
    /// What the server's validators were shown.
    pub validated: Receiver<Heard>,
    /// The calls that were cleared in this tick.
    pub unrouted: Vec<usize>,
    /// The number that ran last, by recipient, caller and channel.
    pub last_run: BTreeMap<(ClientId, ClientId, Channel), usize>,
    /// The calls that are to run on their own callers at the next poll.
    pub echoes: BTreeSet<(ClientId, usize)>,
    /// The last tick in which a client may have been sent a reliable call on an object, which then stays for that.
    called: BTreeMap<(ClientId, NetId), Tick>,
    /// When each client made the calls of `Fire` that passed its rate.
    pub fired: BTreeMap<ClientId, Vec<Tick>>,
}

impl Ledger {
    pub fn new(server: &mut Server<Arena>) -> Self {
        let (sender, validated) = channel();
        schema::validate_calls(server, move |heard| {
            let is_valid = heard.args.is_valid;
            sender.send(heard).unwrap();
            is_valid
        });
        Self {
            calls: Vec::new(),
            requests: BTreeMap::new(),
            failures: BTreeMap::new(),
            promises: Vec::new(),
            has_flooded: false,
            rule_changes: 0,
            validated,
            unrouted: Vec::new(),
            last_run: BTreeMap::new(),
            echoes: BTreeSet::new(),
            called: BTreeMap::new(),
            fired: BTreeMap::new(),
        }
    }

    /// Whether an object may stay on a client for a call.
    pub fn is_called(&self, client: ClientId, id: NetId) -> bool {
        self.called.contains_key(&(client, id))
    }

    /// An end comes after the calls that kept its object, unless those were made as it came back into view.
    pub fn note_end(&mut self, client: ClientId, id: NetId, tick: Tick) {
        let is_due =
            |delivery: &Delivery| matches!(delivery.duty, Duty::RunInView | Duty::Unknown) && !delivery.has_run;
        let is_coming = |call: &Record| call.target == id && call.deliveries.get(&client).is_some_and(is_due);
        let mut reliable = self.calls.iter().filter(|call| call.kind.routing().reliable);
        if self.called.get(&(client, id)).is_some_and(|&called| called < tick) && !reliable.any(is_coming) {
            self.called.remove(&(client, id));
        }
    }

    /// `tick` is `None` for a call that is sent at a time that the model does not know.
    pub fn note_called(&mut self, client: ClientId, id: NetId, tick: Option<Tick>) {
        let called = self.called.entry((client, id)).or_default();
        *called = tick.unwrap_or(Tick(u64::MAX)).max(*called);
    }
}
