//! Makes calls, and checks what `send` says to each.

use std::collections::BTreeMap;

use netschema_runtime::layout::{Callers, Recipients};
use netschema_runtime::{CallError, CallErrorKind, ClientId, NetId, Sent};
use netschema_tests::world::noise;

use crate::game::{Game, ROOMY, pick};
use crate::guarantees::{Reliable, Routing, SlownessCostsBoundedMemory};
use crate::guests::Guest;
use crate::ledger::{Duty, Record, SERVER};
use crate::schema::{Accepted, Args, Frozen, Kind};

/// The most reliable calls under way on a connection.
const MAX_OPEN_CALLS: usize = 4096;

/// The arguments of the call with this number. Some are larger than a packet.
pub fn args(number: usize, is_valid: bool) -> Args {
    let padding = noise(number as u64, if is_large(number) { 1500 } else { number % 3 });
    Args { number: number as u32, is_valid, padding }
}

/// Whether the call with this number is too large for one packet.
pub fn is_large(number: usize) -> bool {
    number % 61 == 60
}

impl Game {
    /// A call to `target` that is yet to be sent, of any RPC unless `kind` is given.
    fn draft(&mut self, kind: Option<Kind>, caller: ClientId, target: NetId) -> Option<Record> {
        let kind = kind.unwrap_or_else(|| Kind::ALL[self.rng.usize(..Kind::ALL.len())]);
        Some(Record {
            kind,
            caller,
            target: if kind.routing().global { NetId::NONE } else { target },
            to: self.any_client()?,
            is_valid: self.is_calm || self.rng.u8(..12) > 0,
            is_local: false,
            is_probe: self.is_calm,
            made: self.tick(),
            basis: self.tick(),
            write: None,
            owner: None,
            teammates: Vec::new(),
            rule_changes: 0,
            cleared: None,
            deliveries: BTreeMap::new(),
        })
    }

    pub fn call_from_server(&mut self, target: NetId) {
        (0..self.rng.usize(1..3)).for_each(|_| _ = self.send_from_server(None, target, None));
    }

    /// Says whether the call was accepted.
    pub fn send_from_server(&mut self, kind: Option<Kind>, target: NetId, to: Option<ClientId>) -> bool {
        let Some(mut call) = self.draft(kind, SERVER, target) else { return false };
        let (number, thing) = (self.ledger.calls.len(), self.model.things.get(&call.target));
        (call.owner, call.to) = (thing.and_then(|thing| thing.owner), to.unwrap_or(call.to));
        let result = call.kind.send(&mut self.server, args(number, call.is_valid), call.target, call.to);
        let (is_frozen, max_events) = (thing.is_some_and(|thing| thing.frozen), self.settings.max_events);
        let is_accepted = self.check_send(call, is_frozen, max_events, result);
        if is_accepted {
            self.clear(number);
        }
        is_accepted
    }

    /// Has the server make calls until it cannot.
    pub fn flood(&mut self) {
        self.ledger.has_flooded = true;
        let accepted =
            (0..2 * MAX_OPEN_CALLS).take_while(|_| self.send_from_server(Some(Kind::Chat), NetId::NONE, None));
        let accepted = accepted.count();
        ensure!(self, SlownessCostsBoundedMemory::CallQueue, accepted <= MAX_OPEN_CALLS, "it took {accepted} calls");
    }

    pub fn call_from_client(&mut self, guest: &mut Guest, target: NetId) {
        let (kind, times) = pick(&mut self.rng, [(Some(Kind::Fire), 3), (None, 1), (None, 1), (None, 1), (None, 2)]);
        (0..times).for_each(|_| self.send_from_client(guest, kind, target));
    }

    pub fn send_from_client(&mut self, guest: &mut Guest, kind: Option<Kind>, target: NetId) {
        let Some(mut call) = self.draft(kind, guest.id.unwrap_or_default(), target) else { return };
        let (number, client) = (self.ledger.calls.len(), &mut guest.client);
        let result = call.kind.send(client, args(number, call.is_valid), call.target, call.to);
        if guest.id.is_some() {
            call.owner = client.owner(call.target);
            call.basis = client.updated_at(call.target).unwrap_or_default();
            call.write = self.writes.newest(call.caller, call.target);
            self.check_send(call, client.get::<Frozen>(target).is_some(), guest.max_events, result);
        }
    }

    /// Checks what `send` made of a call, by what its caller knew. Records the call if it was accepted, and says so.
    fn check_send(
        &mut self,
        mut call: Record,
        is_frozen: bool,
        max_events: usize,
        result: Result<Accepted, CallError>,
    ) -> bool {
        let (routing, number, caller) = (call.kind.routing(), self.ledger.calls.len(), call.caller);
        let may_call = caller == SERVER || routing.from == Callers::Any || call.owner == Some(caller);
        let obstacle = match routing.to {
            _ if call.kind == Kind::Thaw && !is_frozen => Some(CallErrorKind::WrongTarget(call.target)),
            to if !may_call && to != Recipients::All => Some(CallErrorKind::NotAllowed),
            Recipients::Owner if call.owner.is_none() => Some(CallErrorKind::NoRecipient),
            _ => None,
        };
        let may_be_full = obstacle.is_none() && (self.ledger.has_flooded || max_events < ROOMY);
        let is_right = match &result {
            Ok(_) => obstacle.is_none(),
            Err(CallError { rpc, .. }) if *rpc != call.kind.name() => false,
            Err(CallError { kind: CallErrorKind::QueueFull, .. }) => may_be_full,
            Err(error) => Some(&error.kind) == obstacle.as_ref(),
        };
        ensure!(self, Reliable::Refusal, is_right, "{call:?} gave {result:?}");
        call.is_local = !may_call || (caller == SERVER && routing.to == Recipients::Server);
        match result {
            Err(_) => return false,
            Ok(Accepted::Request(request)) => _ = self.ledger.requests.insert((caller, request), number),
            Ok(Accepted::Call(sent)) => {
                ensure!(self, Routing::Local, (sent == Sent::Local) == call.is_local, "{call:?} gave {sent:?}");
            }
        }
        if routing.to == Recipients::All {
            self.ledger.echoes.insert((caller, number));
            call.assign(caller, Duty::Run);
        }
        self.ledger.calls.push(call);
        true
    }
}
