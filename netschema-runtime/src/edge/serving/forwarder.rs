//! What makes a server an edge: it forwards its clients' joins, calls, writes and inputs to the origin.
//!
//! The edge makes the checks that need a connection or a view, and decides which of its clients see a call's target.
//! The origin does all the rest. Only the origin keeps requests, and decides who hears of a failure.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::edge::levels::ClientLevels;
use crate::edge::wire::{Bytes, EdgeReport, ForwardedWrite, ID_BATCH, to_bytes, write_input};
use crate::protocol::rpc::Failure;
use crate::protocol::tables::Tables;
use crate::replicate::input::InputFrame;
use crate::replicate::owner_write::ReceivedWrite;
use crate::replicate::rpc::RpcMessage;
use crate::server::seam::{ClientTable, ClusterRole, ConnectedClient, Event, RoutedCall, Stage};
use crate::value::view::Roles;
use crate::world::store::Store;
use crate::{ClientId, Tick};

/// Inputs come in every tick, but by default a client's objects are ranked into levels only this often.
const INPUT_REPORT_TICKS: u64 = 8;

#[derive(Debug, Default)]
pub(super) struct Forwarder {
    /// What the origin has yet to be told, in the order that it happened.
    reports: Vec<EdgeReport>,
    is_congested: bool,
    /// The clients whose welcome has not been acknowledged.
    welcomed: Vec<ClientId>,
    /// The levels that the origin was last told for each client, and the tick in which it was told.
    reported_levels: FxHashMap<ClientId, (Tick, ClientLevels)>,
    /// The client ids that the origin has granted, and that have not been given out.
    ids: VecDeque<Range<u32>>,
    has_asked_for_ids: bool,
}

impl Forwarder {
    /// The role of an edge's server.
    pub(super) fn of(role: &mut dyn ClusterRole) -> &mut Self {
        (role as &mut dyn Any).downcast_mut().expect("an edge makes its server with this role")
    }

    pub(super) fn report(&mut self, report: EdgeReport) {
        self.reports.push(report);
    }

    pub(super) fn set_congested(&mut self, is_congested: bool) {
        self.is_congested = is_congested;
    }

    pub(super) fn has_ids(&self) -> bool {
        self.ids.iter().any(|ids| !ids.is_empty())
    }

    pub(super) fn grant_ids(&mut self, ids: Range<u32>) {
        self.ids.push_back(ids);
        self.has_asked_for_ids = false;
    }

    pub(super) fn on_welcome_sent(&mut self, client: ClientId) {
        self.welcomed.push(client);
    }

    /// Reports an event of the edge's server, which has no game to poll it.
    pub(super) fn on_event(&mut self, event: Event, clients: &ClientTable) {
        match event {
            Event::JoinRequested { client, application, fingerprint } => {
                self.report(EdgeReport::Hello { client, application, fingerprint: fingerprint.to_bits() });
            }
            Event::Left { client, reason, .. } | Event::JoinFailed { client, reason, .. } => {
                let stats = clients.record(client).and_then(|record| record.last_stats);
                self.report(EdgeReport::Disconnected(client, reason, stats));
            }
            _ => {}
        }
    }

    /// Everything that the origin has yet to be told. `has_levels` says whether the levels differ in their rates.
    pub(super) fn take_reports(&mut self, clients: &ClientTable, store: &Store, has_levels: bool) -> Vec<EdgeReport> {
        self.welcomed.retain(|&id| {
            let Some(client) = clients.get(id).filter(|client| client.stage == Stage::Welcomed) else { return false };
            let is_ready = client.is_ready_to_join();
            self.reports.extend(is_ready.then_some(EdgeReport::Welcomed(id)));
            !is_ready
        });
        let is_short_of_ids = self.ids.iter().map(Range::len).sum::<usize>() < ID_BATCH as usize / 2;
        if is_short_of_ids && !std::mem::replace(&mut self.has_asked_for_ids, true) {
            self.report(EdgeReport::IdsWanted);
        }
        // The levels go first, so that the origin has them when it rewinds for the calls and inputs that follow.
        let mut reports = if has_levels { self.level_reports(clients, store) } else { Vec::new() };
        reports.append(&mut self.reports);
        reports
    }

    /// Only a call or an input has a view time to rewind to, so no levels are reported for a client that only watches.
    fn level_reports(&mut self, clients: &ClientTable, store: &Store) -> Vec<EdgeReport> {
        let mut level_reports = Vec::new();
        for report in &self.reports {
            let (id, interval) = match *report {
                EdgeReport::Call(client, _) => (client, 1),
                EdgeReport::Inputs { client, .. } => (client, INPUT_REPORT_TICKS),
                EdgeReport::Disconnected(client, ..) => {
                    self.reported_levels.remove(&client);
                    continue;
                }
                _ => continue,
            };
            let Some(client) = clients.get(id) else { continue };
            let (reported_at, reported) = self.reported_levels.entry(id).or_default();
            if store.tick().since(*reported_at) >= interval {
                let levels = ClientLevels::of(&client.state, store.blocks());
                let changes = levels.changes_since(reported);
                (*reported_at, *reported) = (store.tick(), levels);
                level_reports.extend((!changes.is_empty()).then_some(EdgeReport::Levels(id, changes)));
            }
        }
        level_reports
    }
}

impl ClusterRole for Forwarder {
    fn next_client_id(&mut self, clients: &mut ClientTable) -> Option<ClientId> {
        self.ids.retain(|ids| !ids.is_empty());
        // Only a faulty origin grants an id that is in use, but the client table must not hold one twice.
        self.ids.front_mut()?.map(ClientId).find(|&id| id != ClientId::NONE && !clients.is_id_in_use(id))
    }

    fn is_authoritative(&self) -> bool {
        false
    }

    fn is_congested(&self) -> bool {
        self.is_congested
    }

    /// The arrival is not reported to the client here. The client is told when its inputs reached the origin, so that
    /// it sets its input clock for the whole way.
    fn read_inputs(
        &mut self,
        client: &mut ConnectedClient,
        input: &mut BitReader<'_>,
        store: &Store,
    ) -> Result<(), Malformed> {
        let (now, tables, mut out) = (store.tick(), &store.tables.inputs, BitWriter::default());
        let frame = InputFrame::read(input, tables, now, |id, input| {
            if client.inputs.is_new(id, input.tick, now) {
                write_input(&mut out, id, &input, tables);
            }
            client.inputs.insert(id, input, now);
        })?;
        match frame {
            // Under congestion the inputs would come too late, and would only add to the backlog.
            InputFrame::Inputs(_) if self.is_congested || out.is_empty() => {}
            InputFrame::Inputs(newest) => {
                self.report(EdgeReport::Inputs { client: client.id, newest, inputs: to_bytes(&out) });
            }
            InputFrame::Predicting(slot) => client.on_predicting(slot, store),
        }
        Ok(())
    }

    fn intercept_write(&mut self, write: &ReceivedWrite, roles: Roles, tables: &Tables) -> bool {
        self.report(EdgeReport::Write(write.client, ForwardedWrite::new(write, roles, tables)));
        true
    }

    fn intercept_call(&mut self, client: ClientId, call: &RpcMessage) -> bool {
        self.report(EdgeReport::Call(client, call.clone()));
        true
    }

    fn intercept_failure(&mut self, call: &RoutedCall, recipient: ClientId, failure: Failure) -> bool {
        // The origin needs only to know which call it was.
        let mut routed = call.clone();
        routed.call.args = Bytes::default();
        self.report(EdgeReport::CallFailed(routed, recipient, failure));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_granted_id_that_is_in_use_is_not_given_out() {
        let (mut forwarder, mut clients) = (Forwarder::default(), ClientTable::default());
        clients.insert_on_edge(ClientId(2), crate::value::layout::Fingerprint::from_bits(0));
        forwarder.grant_ids(0..4);
        let ids: Vec<_> = std::iter::from_fn(|| forwarder.next_client_id(&mut clients)).collect();
        assert_eq!(ids, [ClientId(1), ClientId(3)]);
    }
}
