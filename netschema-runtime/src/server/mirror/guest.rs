//! An edge's clients, as the origin has them: no connection and no view, so that a tick need not visit them.

use std::net::SocketAddr;
use std::time::Instant;

use super::record::{Bulletin, Note, Order};
use super::rule::ClientRule;
use super::shadow::read_state;
use super::{EdgeId, Origin};
use crate::protocol::StateId;
use crate::server::Core;
use crate::server::event::Event;
use crate::store::Fence;
use crate::stream::input::InputBuffer;
use crate::stream::write::Proposal;
use crate::wire::Malformed;
use crate::{ClientId, DisconnectReason, Error};

/// How many client ids an edge is given at a time.
pub(super) const ID_BATCH: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Screening,
    Welcomed,
    Joined,
}

#[derive(Debug)]
pub(super) struct Guest {
    pub edge: EdgeId,
    stage: Stage,
    inputs: InputBuffer,
}

impl Origin {
    pub(in crate::server) fn has_joined(&self, client: ClientId) -> bool {
        self.guests.get(&client).is_some_and(|guest| guest.stage == Stage::Joined)
    }
}

/// What the server's API needs of guests. Without edges there are none.
impl Core {
    fn guest(&self, client: ClientId) -> Option<&Guest> {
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

    fn advance_guest(&mut self, client: ClientId, stage: Stage, order: Order) {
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
        self.roster.seat_of(client).map(|seat| self.disconnect(seat, reason))
    }

    /// Frees everything that belongs to a guest, and tells the game.
    pub(super) fn end_guest(&mut self, client: ClientId, reason: DisconnectReason) {
        let Some(guest) = self.origin.as_mut().and_then(|origin| origin.guests.remove(&client)) else { return };
        self.unannounced.insert(client);
        self.admitted -= usize::from(guest.stage != Stage::Screening);
        if guest.stage == Stage::Joined {
            self.remove_caller(client);
            let objects = self.interest.remove_guest(client, &mut self.store);
            let bytes = size_of_val(&*objects);
            self.events.push_sized(Event::Left { client, reason, objects }, bytes);
        } else {
            self.events.push(Event::JoinFailed { client, reason });
        }
    }
}

/// What the edges say.
impl Core {
    /// Acts on an edge's notes, for as long as the game keeps up with the events.
    pub(super) fn read_notes(&mut self, edge: EdgeId, now: Instant) -> Result<(), Malformed> {
        while !self.events.is_full() {
            let link = self.origin.as_mut().and_then(|origin| origin.links.get_mut(&edge));
            let Some(note) = link.map_or(Ok(None), |link| link.next_note())? else { break };
            self.on_note(edge, note, now)?;
        }
        Ok(())
    }

    fn on_note(&mut self, edge: EdgeId, note: Note, now: Instant) -> Result<(), Malformed> {
        let Some(Origin { links, guests, publisher, .. }) = self.origin.as_deref_mut() else { return Ok(()) };
        let Some(link) = links.get_mut(&edge) else { return Ok(()) };
        // What a client sent before its edge knew that it was kicked is void.
        let stage = |client| guests.get(&client).filter(|guest| guest.edge == edge).map(|guest| guest.stage);
        match note {
            Note::Inputs { client, newest, inputs } if stage(client).is_some() => {
                if let Some(guest) = guests.get_mut(&client) {
                    guest.inputs.read_relayed(&inputs, self.store.tick(), &self.store.tables.inputs)?;
                }
                link.orders.push(Order::InputsArrived { client, newest });
            }
            Note::Call(client, call) if stage(client) == Some(Stage::Joined) => {
                call.check(&self.store.tables)?;
                if let Err(reason) = self.on_call(client, call, now) {
                    _ = self.dismiss(client, reason);
                }
            }
            Note::Write { client, id, state, fence, row } if stage(client) == Some(Stage::Joined) => {
                let (state, tables) = (StateId(state), &self.store.tables);
                tables.owned.binary_search(&state).map_err(|_| Malformed("a write to a state of the server's"))?;
                let value = read_state(&row, &tables.state(state).form)?;
                self.apply_write(&Proposal { client, id, state, fence: Fence(fence), value });
            }
            Note::Ready(client) if stage(client) == Some(Stage::Welcomed) => {
                self.advance_guest(client, Stage::Joined, Order::Start(client));
                self.interest.add_guest(client);
                self.events.push(Event::Joined { client });
            }
            Note::Gone(client, reason) if stage(client).is_some() => self.end_guest(client, reason),
            Note::Inputs { .. } | Note::Call(..) | Note::Write { .. } | Note::Ready(_) | Note::Gone(..) => {}
            Note::Asks { client, credentials, address } => self.on_ask(edge, client, &credentials, address)?,
            Note::Failed { routed, client, failure } => self.on_failed(&routed, client, failure)?,
            Note::Buried(block, objects) => link.dying.remove(block, objects),
            Note::IdsWanted => {
                link.orders.push(Order::Ids { first: self.roster.reserve_ids(ID_BATCH), count: ID_BATCH })
            }
            Note::Missed(tick) => {
                let frame = publisher.recall(tick).ok_or(Malformed("it has missed more than the origin keeps"))?;
                link.pipe.push(&Bulletin::Repair { tick, frame });
            }
            Note::Settled(tick) => link.settled_at = tick,
        }
        Ok(())
    }

    fn on_ask(
        &mut self,
        edge: EdgeId,
        client: ClientId,
        credentials: &[u8],
        address: Option<SocketAddr>,
    ) -> Result<(), Malformed> {
        if client == ClientId::NONE || self.roster.get(client).is_some() || self.guest(client).is_some() {
            return Err(Malformed("a client with an id that is in use"));
        }
        if let Some(origin) = &mut self.origin {
            origin.guests.insert(client, Guest { edge, stage: Stage::Screening, inputs: InputBuffer::default() });
        }
        if self.admitted >= self.config.max_clients || !self.config.screen_joins {
            self.welcome_guest(client);
        } else {
            let event = Event::JoinRequested { client, credentials: credentials.into(), address };
            self.events.push_sized(event, credentials.len());
        }
        Ok(())
    }
}
