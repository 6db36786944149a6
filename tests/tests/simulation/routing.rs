//! A call's way through the server: the checks that it has passed, and who its recipients are.

use std::mem;
use std::rc::Rc;

use netschema_runtime::layout::{Callers, OutOfView, Recipients};
use netschema_runtime::{ClientId, Level, Tick};

use crate::game::Game;
use crate::guarantees::{Routing, TheCallerIsKnownAndChecked};
use crate::history::Moment;
use crate::ledger::{Duty, Record, SERVER};
use crate::model::Model;
use crate::schema::{Heard, Kind};

impl Game {
    /// Takes note that a call has passed every check.
    pub fn clear(&mut self, number: usize) {
        let call = &mut self.ledger.calls[number];
        call.cleared = Some(self.server.tick());
        call.rule_changes = self.ledger.rule_changes;
        if let Recipients::Audience(_) = call.kind.routing().to {
            let players = self.model.players.keys().copied();
            call.teammates = players.filter(|&client| self.model.is_teammate(client, call.target)).collect();
        }
        if matches!(call.kind.routing().to, Recipients::Server | Recipients::All) {
            call.assign(SERVER, Duty::Run);
        }
        self.ledger.unrouted.push(number);
    }

    /// Checks the clients' calls that have passed the server's declared checks, and clears the valid ones.
    pub fn note_admissions(&mut self) {
        while let Ok(heard) = self.ledger.validated.try_recv() {
            if self.lobby.is_vandal(heard.caller) {
                // Corrupt bytes can be a call to anyone.
                self.model.players.keys().for_each(|&client| self.ledger.note_called(client, heard.target, None));
                continue;
            }
            let number = self.identify(&heard);
            let (call, routing) = (&self.ledger.calls[number], heard.kind.routing());
            ensure!(self, Routing::Local, !call.is_local, "the server has {call:?}");
            self.check_once(call, call.cleared.is_some(), SERVER);
            if let Some(write) = call.write.filter(|_| routing.ordered) {
                self.check_write_first(&write);
            }
            let owner = self.check_caller(call, &heard);
            if heard.kind == Kind::Fire {
                self.check_rate(heard.caller, call.made);
            }
            self.ledger.calls[number].owner = owner;
            if heard.kind.is_request() {
                self.ledger.note_called(heard.caller, heard.target, None);
            }
            if heard.args.is_valid {
                self.clear(number);
            }
        }
    }

    /// Returns the owner that the target has as the call is checked.
    fn check_caller(&self, call: &Record, heard: &Heard) -> Option<ClientId> {
        let is_past = heard.tick <= self.tick() && heard.view_time <= heard.tick.into();
        ensure!(self, TheCallerIsKnownAndChecked::Time, is_past, "{heard:?}");
        let owner_in = |model: &Model| model.things.get(&call.target).and_then(|thing| thing.owner);
        let is_true =
            match self.model.players.contains_key(&call.caller) && self.server.clients().any(|id| id == call.caller) {
                true => (owner_in(&self.model) == Some(call.caller)) == heard.by_owner,
                // A client that has left lost its objects after it made the call.
                false => {
                    let was_owner = |moment: &Moment| owner_in(moment) == Some(call.caller);
                    !heard.by_owner || self.history.since(Tick(call.made.0 - 1)).any(was_owner)
                }
            };
        ensure!(self, TheCallerIsKnownAndChecked::Caller, is_true, "{heard:?}");
        if call.kind.routing().from == Callers::Owner || call.kind == Kind::Thaw {
            let is_allowed =
                if call.kind == Kind::Thaw { self.model.things[&call.target].frozen } else { heard.by_owner };
            ensure!(self, TheCallerIsKnownAndChecked::From, is_allowed, "{heard:?}");
        }
        owner_in(&self.model)
    }

    /// Each run of calls arrived between the making of its earliest and now.
    fn check_rate(&mut self, caller: ClientId, made: Tick) {
        let (routing, now) = (Kind::Fire.routing(), self.time());
        let fired = self.ledger.fired.entry(caller).or_default();
        fired.push(made);
        let mut earliest = made;
        let is_within = (1_u8..=50).zip(fired.iter().rev()).all(|(count, &made)| {
            earliest = earliest.min(made);
            let earned = routing.rate.unwrap() * (now - self.clock.time_of(earliest)).as_secs_f32();
            f32::from(count) <= routing.burst.unwrap() as f32 + earned + 1e-3
        });
        ensure!(self, TheCallerIsKnownAndChecked::Rate, is_within, "{caller} fired in {fired:?}");
    }

    /// Settles the recipients of the calls of the tick that has just been sent.
    pub fn route_calls(&mut self) {
        let (moment, tick) = (Rc::clone(self.history.last()), self.history.tick());
        for number in mem::take(&mut self.ledger.unrouted) {
            self.ledger.calls[number].cleared = Some(tick);
            let call = &self.ledger.calls[number];
            let (routing, target, players) = (call.kind.routing(), call.target, moment.players.keys().copied());
            let recipients: Vec<_> = match routing.to {
                Recipients::Server => Vec::new(),
                Recipients::Owner => call.owner.into_iter().collect(),
                Recipients::Client => vec![call.to],
                Recipients::All => players.filter(|&client| client != call.caller).collect(),
                Recipients::Others if routing.global => players.filter(|&client| client != call.caller).collect(),
                Recipients::Others => players.filter(|&client| Some(client) != call.owner).collect(),
                Recipients::Audience(_) => players.filter(|client| call.teammates.contains(client)).collect(),
            };
            for client in recipients {
                let duty = self.duty(&self.ledger.calls[number], client, &moment);
                self.ledger.calls[number].assign(client, duty);
                match duty {
                    _ if !routing.reliable || routing.global => {}
                    // An unordered call can run on a copy whose end is on its way, and keep the object past that end.
                    Duty::RunInView | Duty::Unknown if routing.ordered && !self.ledger.has_flooded => {
                        self.ledger.note_called(client, target, Some(tick));
                    }
                    Duty::Skip | Duty::Fail => {}
                    _ => self.ledger.note_called(client, target, None),
                }
            }
        }
    }

    fn duty(&self, call: &Record, client: ClientId, moment: &Moment) -> Duty {
        let routing = call.kind.routing();
        if !moment.players.contains_key(&client) {
            return Duty::Fail;
        }
        if moment.reaches(client, call.target) {
            let is_arriving = || !self.history.at(Tick(self.history.tick().0.max(2) - 1)).shows(client, call.target);
            if routing.out_of_view == OutOfView::Drop && call.rule_changes < self.ledger.rule_changes && is_arriving() {
                return Duty::Unknown;
            }
            match self.server.level(client, call.target) {
                _ if routing.level == Level::Background || self.settings.ranks.is_none() => return Duty::RunInView,
                Some(level) if level <= routing.level => return Duty::RunInView,
                Some(_) => {}
                None => return Duty::Unknown,
            }
        }
        match routing.out_of_view {
            _ if routing.global => Duty::Run,
            OutOfView::Deliver => Duty::Run,
            OutOfView::Queue { .. } => Duty::Queue,
            OutOfView::Drop if call.kind.is_request() || routing.to == Recipients::Owner => Duty::Fail,
            OutOfView::Drop => Duty::Skip,
        }
    }
}
