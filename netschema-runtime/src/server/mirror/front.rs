//! What an edge's server does with its clients' joins, calls, writes and inputs: it passes them to the origin.

use std::collections::VecDeque;
use std::ops::Range;

use super::guest::ID_BATCH;
use super::levels::LevelReports;
use super::record::Note;
use crate::ClientId;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::protocol::tables::Tables;
use crate::replicate::input::InputFrame;
use crate::replicate::owner_write::ReceivedWrite;
use crate::server::Core;
use crate::server::event::Event;
use crate::server::remote::{Remote, Stage};
use crate::value::view::Roles;
use crate::value::wire::{Baseline, packed};
use crate::world::store::Store;

#[derive(Debug, Default)]
pub(in crate::server) struct Front {
    /// For the origin, in the order that things happened.
    pub notes: Vec<Note>,
    /// Whether so much waits for the origin that clients are to be held back.
    pub is_congested: bool,
    /// The clients whose welcome is on its way.
    pub(super) welcomed: Vec<ClientId>,
    pub(super) levels: LevelReports,
    ids: VecDeque<Range<u32>>,
    has_asked_for_ids: bool,
}

impl Front {
    /// An id that no client of any edge has, unless the origin has yet to grant some.
    pub(in crate::server) fn next_id(&mut self) -> Option<ClientId> {
        self.ids.retain(|ids| !ids.is_empty());
        self.ids.front_mut()?.next().map(ClientId)
    }

    pub(super) fn has_ids(&self) -> bool {
        self.ids.iter().any(|ids| !ids.is_empty())
    }

    pub(super) fn grant_ids(&mut self, first: u32, count: u32) {
        self.ids.push_back(first..first.saturating_add(count));
        self.has_asked_for_ids = false;
    }

    pub(in crate::server) fn relay_write(&mut self, proposal: &ReceivedWrite, roles: Roles, tables: &Tables) {
        let &ReceivedWrite { client, id, state, write_epoch, ref value, ref covered } = proposal;
        let form = &tables.state(state).form;
        let row = packed(|out| value.encode(out, &Baseline::of_defaults(&form.defaults), form)).into();
        self.notes.push(Note::Write {
            client,
            id,
            state: state.0,
            write_epoch: write_epoch.0,
            row,
            covered: covered.clone(),
            roles: roles.0,
        });
    }

    /// Reads an input frame. The client is told when its inputs reached the origin, and so aims its clock at that.
    pub(in crate::server) fn relay_inputs(
        &mut self,
        remote: &mut Remote,
        input: &mut BitReader<'_>,
        store: &Store,
    ) -> Result<(), Malformed> {
        let (now, tables, mut out) = (store.tick(), &store.tables.inputs, BitWriter::default());
        match InputFrame::read(input, tables, now, |id, input| remote.inputs.relay(id, input, now, &mut out, tables))? {
            // They would be too late, and would only add to the backlog.
            InputFrame::Inputs(_) if self.is_congested || out.is_empty() => {}
            InputFrame::Inputs(newest) => {
                let mut inputs = Vec::new();
                out.write_to(&mut inputs);
                self.notes.push(Note::Inputs { client: remote.id, newest, inputs: inputs.into() });
            }
            InputFrame::Predicting(slot) => remote.on_predicting(slot, store),
        }
        Ok(())
    }
}

impl Core {
    /// All that the origin is yet to be told.
    pub(super) fn take_notes(&mut self) -> Vec<Note> {
        let events: Vec<Event> = std::iter::from_fn(|| self.poll_event()).collect();
        let Self { front: Some(front), roster, router, .. } = self else { return Vec::new() };
        front.notes.extend(events.into_iter().filter_map(|event| match event {
            Event::JoinRequested { client, credentials, address } => {
                Some(Note::Asks { client, credentials: credentials.into(), address })
            }
            Event::Left { client, reason, .. } | Event::JoinFailed { client, reason } => {
                Some(Note::Gone(client, reason))
            }
            _ => None,
        }));
        front.welcomed.retain(|&client| {
            let Some(Remote { stage: Stage::Welcomed(welcome), connection, .. }) = roster.get(client) else {
                return false;
            };
            let is_ready = connection.outbox().is_delivered(*welcome);
            front.notes.extend(is_ready.then_some(Note::Ready(client)));
            !is_ready
        });
        front.notes.extend(router.take_failures());
        let is_short = front.ids.iter().map(Range::len).sum::<usize>() < ID_BATCH as usize / 2;
        if is_short && !std::mem::replace(&mut front.has_asked_for_ids, true) {
            front.notes.push(Note::IdsWanted);
        }
        let mut notes = std::mem::take(&mut front.notes);
        notes.splice(..0, self.report_levels(&notes));
        notes
    }
}
