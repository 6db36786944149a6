//! An edge's clients, as the origin has them: no connection and no view, so that a tick need not visit them.

use std::ops::Range;

use super::record::Order;
use super::rule::ClientRule;
use super::{EdgeId, GuestLevels, Origin};
use crate::replicate::input::InputBuffer;
use crate::server::Core;
use crate::server::event::Event;
use crate::world::hierarchy;
use crate::{ClientId, DisconnectReason, Error};

/// How many client ids an edge is given at a time.
pub(super) const ID_BATCH: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Screening,
    Welcomed,
    Joined,
}

#[derive(Debug)]
pub(super) struct Guest {
    pub edge: EdgeId,
    pub stage: Stage,
    pub inputs: InputBuffer,
    pub levels: GuestLevels,
}

impl Origin {
    /// The first of `ids` that a guest has, and the runs that meet them which edges may still give out.
    pub(in crate::server) fn ids_on_edges(&self, ids: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let guest = self.guests.range(ClientId(ids.start)..ClientId(ids.end)).next().map(|(id, _)| id.0..id.0 + 1);
        let granted = self.links.values().flat_map(|link| link.granted.iter().cloned());
        granted.filter(move |run| run.start < ids.end && ids.start < run.end).chain(guest)
    }

    pub(in crate::server) fn has_joined(&self, client: ClientId) -> bool {
        self.guests.get(&client).is_some_and(|guest| guest.stage == Stage::Joined)
    }
}

/// What the server's API needs of guests. Without edges there are none.
impl Core {
    pub(super) fn guest(&self, client: ClientId) -> Option<&Guest> {
        self.origin.as_ref()?.guests.get(&client)
    }

    /// Whether an edge serves this client, and it has joined.
    #[inline]
    pub(in crate::server) fn is_guest(&self, client: ClientId) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.has_joined(client))
    }

    pub(in crate::server) fn is_screening_guest(&self, client: ClientId) -> bool {
        self.guest(client).is_some_and(|guest| guest.stage == Stage::Screening)
    }

    /// Those that have joined, with their inputs.
    pub(in crate::server) fn guests(&self) -> impl Iterator<Item = (ClientId, &InputBuffer)> {
        let guests = self.origin.iter().flat_map(|origin| &origin.guests);
        guests.filter(|(_, guest)| guest.stage == Stage::Joined).map(|(&client, guest)| (client, &guest.inputs))
    }

    pub(in crate::server) fn guest_inputs(&self, client: ClientId) -> Option<&InputBuffer> {
        self.guest(client).map(|guest| &guest.inputs)
    }

    /// Applies a setting of a client, or has its edge do so.
    pub(in crate::server) fn configure(&mut self, client: ClientId, rule: ClientRule) -> Result<(), Error> {
        let Some(stage) = self.guest(client).map(|guest| guest.stage) else {
            return self.for_client(client, |core| core.rule_client(client, rule));
        };
        if stage != Stage::Joined && !matches!(rule, ClientRule::Bandwidth(_) | ClientRule::Held(_)) {
            return Err(Error::NoSuchClient(client));
        }
        self.order(client, Order::Rule(client, rule));
        Ok(())
    }

    fn order(&mut self, client: ClientId, order: Order) -> bool {
        self.origin.as_mut().is_some_and(|origin| origin.order(client, order))
    }

    pub(super) fn advance_guest(&mut self, client: ClientId, stage: Stage, order: Order) {
        if let Some(guest) = self.origin.as_mut().and_then(|origin| origin.guests.get_mut(&client)) {
            guest.stage = stage;
        }
        self.order(client, order);
    }

    pub(in crate::server) fn welcome_guest(&mut self, client: ClientId) {
        match self.check_room() {
            Ok(()) => {
                self.admitted += 1;
                self.advance_guest(client, Stage::Welcomed, Order::Welcome(client));
            }
            Err(reason) => _ = self.dismiss(client, reason),
        }
    }

    /// Disconnects a client at any stage, wherever it is served.
    pub(in crate::server) fn dismiss(&mut self, client: ClientId, reason: DisconnectReason) -> Result<(), Error> {
        if self.order(client, Order::Disconnect(client, reason.clone())) {
            self.end_guest(client, reason);
            return Ok(());
        }
        self.roster.index_of(client).map(|index| self.disconnect(index, reason))
    }

    /// Frees everything that belongs to a guest, and tells the game.
    pub(super) fn end_guest(&mut self, client: ClientId, reason: DisconnectReason) {
        let Some(guest) = self.origin.as_mut().and_then(|origin| origin.guests.remove(&client)) else { return };
        self.unannounced.insert(client);
        self.admitted -= usize::from(guest.stage != Stage::Screening);
        if guest.stage == Stage::Joined {
            self.remove_caller(client);
            let objects = hierarchy::release_objects(&mut self.store, client);
            let bytes = size_of_val(&*objects);
            self.events.push_sized(Event::Left { client, reason, objects }, bytes);
        } else {
            self.events.push(Event::JoinFailed { client, reason });
        }
    }
}
