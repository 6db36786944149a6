//! Follows who has joined and left, and checks why each connection ended.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use netschema_runtime::{Bandwidth, Client, ClientEvent, ClientId, DisconnectReason, NetId};

use crate::game::{Game, ROOMY};
use crate::guarantees::{AMismatchIsNamed, BadBytesAreHarmless, IdsAreNeverConfused, SlownessCostsBoundedMemory};
use crate::schema::other::Other;

/// Who has come and gone.
#[derive(Default)]
pub struct Lobby {
    joined: BTreeSet<ClientId>,
    /// The ids that clients with sound links have been given.
    pub welcomed: BTreeSet<ClientId>,
    vandals: BTreeSet<ClientId>,
    /// Why the game ended each connection that it has ended.
    pub partings: BTreeMap<ClientId, DisconnectReason>,
    /// What each client that has left owned, until the server's event tells of it.
    estates: BTreeMap<ClientId, Vec<NetId>>,
    /// Clients of another build.
    pub strangers: Vec<Client<Other>>,
    /// How many of those the server is yet to report.
    pub mismatches_due: usize,
}

impl Lobby {
    pub fn is_vandal(&self, client: ClientId) -> bool {
        self.vandals.contains(&client)
    }

    pub fn had_vandal(&self) -> bool {
        !self.vandals.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.estates.is_empty() && self.strangers.is_empty() && self.mismatches_due == 0
    }
}

fn mismatch() -> DisconnectReason {
    DisconnectReason::Mismatch { type_name: "Pack".into(), field: Some("items".into()) }
}

impl Game {
    /// Brings the model's players in line with the clients that have joined.
    pub fn follow_roster(&mut self) {
        let clients: Vec<_> = self.server.clients().collect();
        let players: Vec<_> = self.model.players.keys().copied().collect();
        players.iter().filter(|client| !clients.contains(client)).for_each(|&client| self.unseat(client));
        clients.iter().filter(|client| !players.contains(client)).for_each(|&client| self.seat(client));
    }

    fn seat(&mut self, client: ClientId) {
        let is_new = self.lobby.joined.insert(client);
        ensure!(self, IdsAreNeverConfused::Client, is_new, "{client} joined twice");
        self.spot_vandal(client);
        self.model.players_mut().insert(client, Rc::default());
        let is_clean = self.guests.iter().any(|guest| guest.id == Some(client) && guest.is_clean());
        let bandwidth = if self.is_calm || is_clean { Bandwidth::UpTo(1_000_000) } else { self.any_bandwidth() };
        self.server.set_bandwidth(client, bandwidth).unwrap();
        self.look_around(client);
        self.change_teams(client);
        for _ in 0..self.rng.usize(..4) {
            self.any_thing().into_iter().for_each(|id| self.set_owner(id, Some(client)));
        }
    }

    /// Every other client knows its id before it has joined. A vandal may never learn its own.
    fn spot_vandal(&mut self, client: ClientId) {
        if self.settings.has_vandal && !self.lobby.welcomed.contains(&client) {
            self.lobby.vandals.insert(client);
        }
    }

    fn unseat(&mut self, client: ClientId) {
        self.model.players_mut().remove(&client);
        let living = self.model.things.iter().filter(|(id, _)| !self.doomed.contains(id));
        let estate: Vec<_> = living.filter(|(_, thing)| thing.owner == Some(client)).map(|(&id, _)| id).collect();
        estate.iter().for_each(|&id| self.model.thing(id).owner = None);
        self.lobby.estates.insert(client, estate);
    }

    pub fn run_strangers(&mut self) {
        let now = self.now();
        self.lobby.strangers.retain_mut(|stranger| {
            stranger.receive(now);
            if let Some(event) = stranger.poll_event() {
                let is_named = matches!(&event, ClientEvent::Disconnected { reason, .. } if *reason == mismatch());
                ensure!(self, AMismatchIsNamed::Client, is_named, "it got {event:?}");
            }
            stranger.send(now);
            !stranger.is_settled()
        });
    }

    pub fn check_failed_join(&mut self, reason: &DisconnectReason) {
        if !matches!(reason, DisconnectReason::Mismatch { .. }) {
            let has_cause = self.settings.has_vandal || self.is_timeout(reason);
            ensure!(self, SlownessCostsBoundedMemory::Reason, has_cause, "a join failed: {reason}");
        } else if *reason == mismatch() || !self.settings.has_vandal {
            let is_named = *reason == mismatch() && self.lobby.mismatches_due > 0;
            ensure!(self, AMismatchIsNamed::Server, is_named, "it got {reason}");
            self.lobby.mismatches_due -= 1;
        }
    }

    pub fn check_left(&mut self, client: ClientId, reason: &DisconnectReason, objects: Vec<NetId>) {
        // One that joins and leaves within a `receive` never has a seat in the model.
        self.spot_vandal(client);
        self.check_reason(Some(client), reason);
        let estate = self.lobby.estates.remove(&client).unwrap_or_default();
        let is_forgotten = self.server.stats(client).is_none() && self.server.call_load(client).is_none();
        let is_freed = is_forgotten && objects == estate;
        ensure!(self, SlownessCostsBoundedMemory::Freed, is_freed, "{client} left {objects:?}, not {estate:?}");
        self.orphans.extend(objects);
    }

    fn is_timeout(&self, reason: &DisconnectReason) -> bool {
        use DisconnectReason::{ClientNotPolling, Closed, ServerNotPolling, TimedOut};
        self.settings.is_impatient && matches!(reason, TimedOut | Closed | ClientNotPolling | ServerNotPolling)
    }

    /// A connection has ended, as either end tells it.
    pub fn check_reason(&self, client: Option<ClientId>, reason: &DisconnectReason) {
        let is_vandal = client.is_some_and(|client| self.lobby.is_vandal(client));
        if matches!(reason, DisconnectReason::Violation(_)) {
            ensure!(self, BadBytesAreHarmless::Violator, is_vandal, "{client:?} was disconnected: {reason}");
        } else if !is_vandal {
            let parting = client.and_then(|client| self.lobby.partings.get(&client));
            let is_turned_away = *reason == DisconnectReason::Full && self.settings.max_events < ROOMY;
            let has_cause = parting == Some(reason) || self.is_timeout(reason) || (client.is_none() && is_turned_away);
            ensure!(self, SlownessCostsBoundedMemory::Reason, has_cause, "{client:?} got {reason}, not {parting:?}");
        }
    }

    /// Ends the connections whose bytes are bad, at both ends.
    pub fn expel_vandals(&mut self) {
        let vandals = self.model.players.keys().filter(|&&client| self.lobby.is_vandal(client));
        vandals.for_each(|&client| self.server.kick(client, "vandal").unwrap());
        self.follow_roster();
        self.guests.iter_mut().filter(|guest| guest.is_vandal()).for_each(|guest| guest.client.disconnect());
    }
}
