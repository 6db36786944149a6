//! What an origin does with all that its edges say.

use std::net::SocketAddr;
use std::time::Instant;

use super::guest::{Guest, ID_BATCH, Stage};
use super::record::{Bulletin, Note, Order};
use super::snapshot::Progress;
use super::{EdgeId, GuestLevels, Origin};
use crate::ClientId;
use crate::base::bits::{BitReader, Malformed};
use crate::protocol::StateId;
use crate::replicate::input::InputBuffer;
use crate::replicate::owner_write::ReceivedWrite;
use crate::server::Core;
use crate::server::event::Event;
use crate::value::snapshot::Snapshot;
use crate::value::view::Roles;
use crate::value::wire::Baseline;
use crate::world::store::WriteEpoch;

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
                    guest.inputs.on_arrival(newest, self.store.tick());
                }
                link.orders.push(Order::InputsArrived { client, newest });
            }
            Note::Call(client, call) if stage(client) == Some(Stage::Joined) => {
                call.check(&self.store.tables)?;
                if let Err(reason) = self.on_call(client, call, now) {
                    _ = self.dismiss(client, reason);
                }
            }
            Note::Write { client, id, state, write_epoch, row, covered, roles }
                if stage(client) == Some(Stage::Joined) =>
            {
                let (state, tables) = (StateId(state), &self.store.tables);
                tables.owned.binary_search(&state).map_err(|_| Malformed("a write to a state of the server's"))?;
                let form = &tables.state(state).form;
                let value = Snapshot::decode(&mut BitReader::new(&row), &Baseline::of_defaults(&form.defaults), form)?;
                if !covered.iter().all(|field| tables.state(state).switchable.contains(field)) {
                    return Err(Malformed("a write that covers an unknown field"));
                }
                self.apply_write(
                    ReceivedWrite { client, id, state, write_epoch: WriteEpoch(write_epoch), value, covered },
                    Roles(roles),
                );
            }
            Note::Ready(client) if stage(client) == Some(Stage::Welcomed) => {
                self.advance_guest(client, Stage::Joined, Order::Start(client));
                self.events.push(Event::Joined { client });
            }
            Note::Gone(client, reason) if stage(client).is_some() => self.end_guest(client, reason),
            Note::Inputs { .. } | Note::Call(..) | Note::Write { .. } | Note::Ready(_) | Note::Gone(..) => {}
            Note::Asks { client, credentials, address } => self.on_ask(edge, client, &credentials, address)?,
            Note::Failed { routed, client, failure } => self.on_failed(&routed, client, failure)?,
            Note::Buried(block, objects) => link.dying.remove(block, objects),
            Note::IdsWanted if link.is_granted_ids() => {
                return Err(Malformed("a second request for ids before the first is answered"));
            }
            Note::IdsWanted => self.grant_ids(edge),
            Note::Missed(tick) => {
                let frame = publisher.recall(tick).ok_or(Malformed("it has missed more than the origin keeps"))?;
                link.pipe.push(&Bulletin::Repair { tick, frame });
            }
            Note::Settled(tick) => link.settled_at = tick,
            Note::Levels(client, changes) => {
                let blocks = self.store.blocks().count();
                if changes.iter().any(|(block, _)| block.index() >= blocks) {
                    return Err(Malformed("levels of objects that never were"));
                }
                if let Some(guest) = guests.get_mut(&client).filter(|guest| guest.edge == edge) {
                    changes.into_iter().for_each(|(block, distant)| guest.levels.set(block, distant));
                }
            }
            Note::Loaded => link.snapshot.iter_mut().for_each(Progress::on_loaded),
        }
        Ok(())
    }

    fn grant_ids(&mut self, edge: EdgeId) {
        let ids = self.take_client_ids(ID_BATCH);
        if let Some(link) = self.origin.as_mut().and_then(|origin| origin.links.get_mut(&edge)) {
            link.grant(ids);
        }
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
            let (inputs, levels) = (InputBuffer::default(), GuestLevels::default());
            origin.guests.insert(client, Guest { edge, stage: Stage::Screening, inputs, levels });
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
