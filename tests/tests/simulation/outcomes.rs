//! What becomes of calls in the end: replies, failures, and the account of those that never ran.

use std::collections::BTreeMap;

use netschema_runtime::layout::{OutOfView, Recipients};
use netschema_runtime::{Answer, CallError, CallErrorKind, ClientId, NetId, Tick};

use crate::clocks::MAX_DRIFT;
use crate::game::Game;
use crate::guarantees::{ARequestEndsOnce, OutOfViewIsAChoice, Reliable};
use crate::guests::Guest;
use crate::history::Moment;
use crate::ledger::{Delivery, Duty, Ledger, Record, SERVER};
use crate::schema::{Arena, Args, Ask, EXPIRY, Kind, Poll, REQUEST_TIMEOUT};

fn reply_to(number: u32) -> u32 {
    number.wrapping_mul(0x9E37_79B9)
}

impl Ledger {
    /// Forgets the requests of a client that is killed.
    pub fn abandon_requests(&mut self, client: ClientId) {
        self.requests.retain(|&(asker, _), _| asker != client);
    }

    pub fn is_awaiting_reply(&self, client: ClientId) -> bool {
        self.requests.keys().any(|&(asker, _)| asker == client)
    }
}

/// How many failures a caller must and may be told of.
#[derive(Debug, Default)]
struct Misses {
    least: usize,
    most: usize,
}

impl Game {
    /// When a handler replies to a request: at once, later, twice or never.
    pub fn plan_replies(&mut self) -> Vec<Tick> {
        let timeout = REQUEST_TIMEOUT.as_secs() * u64::from(self.clock.tick_rate);
        let (now, later) = (self.tick(), Tick(self.tick().0 + self.rng.u64(..timeout + timeout / 6)));
        match self.rng.u8(..12) {
            _ if self.is_calm => vec![now],
            0 => vec![],
            1 => vec![later],
            2 => vec![now, later],
            _ => vec![now],
        }
    }

    /// A reply that finds no room is not tried again, and its request times out.
    pub fn keep_promises(&mut self) {
        let now = self.tick();
        for (_, call) in self.ledger.promises.extract_if(.., |(due, _)| *due <= now || self.is_calm) {
            let Ask(Args { number, .. }) = call.args;
            _ = call.reply(&mut self.server, &reply_to(number));
        }
    }

    pub fn keep_guests_promises(&self, guest: &mut Guest) {
        for (_, call) in guest.promises.extract_if(.., |(due, _)| *due <= self.tick() || self.is_calm) {
            let Poll(Args { number, .. }) = call.args;
            _ = call.reply(&mut guest.client, &reply_to(number));
        }
    }

    /// `asker` is `None` for the server.
    pub fn check_answer(&mut self, asker: Option<&Guest>, answer: &Answer<Arena>) {
        let peer = asker.and_then(|guest| guest.id).unwrap_or(SERVER);
        let number = self.ledger.requests.remove(&(peer, answer.request()));
        ensure!(self, ARequestEndsOnce::Once, number.is_some(), "{peer} got {answer:?}");
        let (number, result) = (number.unwrap(), answer.get::<Ask>().or(answer.get::<Poll>()).unwrap());
        let call = &self.ledger.calls[number];
        let has_run = call.deliveries.values().any(|delivery| delivery.has_run);
        if call.is_probe {
            ensure!(self, ARequestEndsOnce::Calm, result.is_ok(), "{call:?} got {result:?}");
        }
        match result {
            _ if call.kind == Kind::Poll && self.lobby.is_vandal(call.to) => {}
            Ok(reply) => {
                let is_right = has_run && reply == reply_to(number as u32) && answer.target() == call.target;
                ensure!(self, ARequestEndsOnce::Reply, is_right, "{call:?} got {reply}");
            }
            Err(error) => {
                let has_cause = match error.kind {
                    CallErrorKind::TimedOut => self.has_timed_out(call),
                    CallErrorKind::NotConnected => asker.is_some_and(|guest| guest.client.has_ended()),
                    CallErrorKind::NoRecipient => self.has_cause(call, &error),
                    // The reply may be what found no room.
                    CallErrorKind::QueueFull => self.has_cause(call, &error),
                    _ => !has_run && self.has_cause(call, &error),
                };
                ensure!(self, ARequestEndsOnce::Error, has_cause, "{call:?} got {error:?}");
            }
        }
    }

    /// A client goes by its own clock, and makes a call in a frame since the tick before.
    fn has_timed_out(&self, call: &Record) -> bool {
        let (made, speed) =
            if call.caller == SERVER { (call.made, 1.0) } else { (Tick(call.made.0 - 1), 1.0 + MAX_DRIFT) };
        (self.time() - self.clock.time_of(made)).mul_f64(speed) >= REQUEST_TIMEOUT
    }

    /// The tick in which a call that was queued in `cleared` expires.
    fn expiry(&self, cleared: Tick) -> Tick {
        self.clock.first_tick_from(self.clock.time_of(cleared) + EXPIRY)
    }

    pub fn check_requests_ended(&self, client: ClientId) {
        if self.ledger.calls.iter().any(|call| call.caller == client && call.kind.is_request()) {
            let open = self.ledger.requests.keys().find(|(asker, _)| *asker == client);
            ensure!(self, ARequestEndsOnce::Disconnect, open.is_none(), "{open:?} is open");
        }
    }

    /// A failure names the RPC and the target, but not the call.
    pub fn check_failure(
        &mut self,
        caller: Option<ClientId>,
        recipient: Option<ClientId>,
        target: NetId,
        error: &CallError,
    ) {
        let (caller, kind) = (caller.unwrap_or(SERVER), Kind::named(error.rpc));
        let is_alike = |call: &&Record| (call.caller, call.kind, call.target) == (caller, kind, target);
        let has_cause = self.ledger.calls.iter().rev().filter(is_alike).any(|call| self.has_cause(call, error));
        ensure!(self, Reliable::Cause, has_cause, "{caller} was told of {target}: {error}");
        *self.ledger.failures.entry((caller, kind, target, recipient)).or_default() += 1;
    }

    fn has_cause(&self, call: &Record, error: &CallError) -> bool {
        let &Record { caller, target, basis, .. } = call;
        let ever = |was: &dyn Fn(&Moment) -> bool| self.history.since(basis).any(was);
        let owner_in = |moment: &Moment| moment.things.get(&target).map(|thing| thing.owner);
        let any = |duty| call.deliveries.values().any(|delivery| delivery.duty == duty && !delivery.has_run);
        let (routing, is_stopped) = (call.kind.routing(), call.cleared.is_none());
        match error.kind {
            CallErrorKind::QueueFull => self.ledger.has_flooded,
            CallErrorKind::Refused => is_stopped && !call.is_valid,
            CallErrorKind::OverRate => is_stopped && routing.rate.is_some(),
            CallErrorKind::NotAllowed => {
                let has_changed_hands = self.history.handovers.get(&target).is_some_and(|&tick| tick > basis);
                is_stopped && (has_changed_hands || ever(&|moment| owner_in(moment) != Some(Some(caller))))
            }
            CallErrorKind::WrongTarget(_) => {
                is_stopped && ever(&|moment| moment.things.get(&target).is_some_and(|thing| !thing.frozen))
            }
            CallErrorKind::NoSuchObject(_) => {
                self.history.death(target).is_some() || (is_stopped && ever(&|moment| moment.hides(caller, target)))
            }
            CallErrorKind::NoRecipient if routing.to == Recipients::Owner => {
                any(Duty::Fail) || (is_stopped && (ever(&|moment| owner_in(moment) == Some(None))))
            }
            CallErrorKind::NoRecipient => {
                routing.to == Recipients::Client && !self.model.players.contains_key(&call.to)
            }
            CallErrorKind::OutOfView => any(Duty::Fail) || any(Duty::Unknown) || self.ledger.has_flooded,
            CallErrorKind::Expired => {
                (any(Duty::Queue) || self.ledger.has_flooded)
                    && call.cleared.is_some_and(|cleared| self.history.tick() >= self.expiry(cleared))
            }
            _ => false,
        }
    }

    /// Every reliable call has run wherever it should, or its caller has been told.
    pub fn check_accounts(&self) {
        let is_here = |peer| peer == SERVER || self.model.players.contains_key(&peer);
        let mut misses = BTreeMap::<_, Misses>::new();
        for call in self.ledger.calls.iter().filter(|call| call.kind.routing().reliable) {
            let (mut must_hear, mut may_hear) = (false, 0);
            let key = |recipient| (call.caller, call.kind, call.target, recipient);
            for (&peer, delivery) in &call.deliveries {
                if is_here(peer) {
                    self.check_delivery(call, peer, delivery);
                }
                let is_missed = !delivery.has_run && delivery.duty != Duty::Skip;
                let is_sure = is_missed && is_here(peer) && delivery.duty != Duty::Unknown;
                (must_hear, may_hear) = (must_hear || is_sure, may_hear + usize::from(is_missed));
                if call.caller == SERVER && is_missed && !call.kind.is_request() {
                    let Misses { least, most } = misses.entry(key(Some(peer))).or_default();
                    (*least, *most) = (*least + usize::from(is_sure), *most + 1);
                }
            }
            if call.caller != SERVER && !call.is_local && !call.kind.is_request() {
                let (Misses { least, most }, is_stopped) =
                    (misses.entry(key(None)).or_default(), call.cleared.is_none());
                *least += usize::from(is_here(call.caller) && (must_hear || is_stopped));
                *most += may_hear + usize::from(is_stopped);
            }
        }
        self.ledger.failures.keys().for_each(|&key| _ = misses.entry(key).or_default());
        for (key, Misses { least, most }) in
            misses.into_iter().filter(|(key, misses)| misses.most > 0 || self.ledger.failures.contains_key(key))
        {
            let told = self.ledger.failures.get(&key).copied().unwrap_or(0);
            ensure!(self, Reliable::Told, (least..=most).contains(&told), "{key:?}: {told}, not {least} to {most}");
        }
    }

    /// In a flood any call may find no room. Its caller is then told, which the accounts show.
    fn check_delivery(&self, call: &Record, peer: ClientId, &Delivery { duty, has_run }: &Delivery) {
        match duty {
            Duty::Skip | Duty::Fail if call.kind.routing().out_of_view == OutOfView::Drop => {
                ensure!(self, OutOfViewIsAChoice::Drop, !has_run, "{peer} ran {call:?}");
            }
            _ if self.ledger.has_flooded => {}
            Duty::Run | Duty::RunInView => ensure!(self, Reliable::Runs, has_run, "{peer} never ran {call:?}"),
            Duty::Queue => {
                let cleared = call.cleared.unwrap();
                let moments = self.history.between(cleared, self.expiry(cleared));
                let came = moments.into_iter().any(|moment| moment.reaches(peer, call.target));
                ensure!(self, OutOfViewIsAChoice::Queue, has_run == came, "{peer}, of {call:?}");
            }
            Duty::Skip | Duty::Fail | Duty::Unknown => {}
        }
    }
}
