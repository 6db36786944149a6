//! Keeps each tick's calls for clients until the end of the tick, and then finds their recipients.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use web_time::Instant;

use super::outcomes::Reporter;
use super::queue::CallQueue;
use super::recipient::{self, Decision};
use super::viewers::TargetViewers;
use crate::interest::Interest;
use crate::protocol::rpc::{CallLoad, Failure};
use crate::replicate::rpc::{Load, RpcMessage, deadline};
use crate::server::client_table::ClientTable;
use crate::server::connected::ConnectedClient;
use crate::server::core::Core;
#[cfg(feature = "record")]
use crate::server::observer::Observer;
use crate::server::routed_call::{RoutedCall, RulesAtCall};
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::value::view::{Roles, View};
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// A call of this tick.
#[derive(Debug)]
struct PendingCall {
    routed: RoutedCall,
    rules: RulesAtCall,
    /// For a call to an audience, the clients that were in it at the time of the call.
    members: Option<Vec<ClientId>>,
    /// The clients that could see the target only through a rule that was changed after the call. Sorted.
    later_viewers: Vec<ClientId>,
    /// For a call with a `position`, the clients that see that place, unless all do. It is set at the end of the tick.
    position_viewers: Option<Vec<ClientId>>,
}

impl PendingCall {
    /// Whether the call goes to whoever sees its target, and is simply skipped for everyone else.
    fn is_for_viewers(&self, store: &Store) -> bool {
        let (call, routing) = (&self.routed.call, &self.routed.call.routing(&store.tables));
        self.members.is_none()
            && call.sole_recipient(routing).is_none()
            && recipient::decide(call, routing, false, store) == Decision::Skip
    }
}

/// Names the calls of this tick that were made before a client was disconnected.
#[derive(Debug)]
pub(in crate::server) struct LastCalls {
    /// That of the last of them.
    serial: Option<u64>,
    /// Those of their targets that the client owned.
    own_targets: FxHashSet<NetId>,
}

impl LastCalls {
    pub(in crate::server) fn is_empty(&self) -> bool {
        self.serial.is_none()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Delivery {
    pending: Vec<PendingCall>,
    /// The game's own share of `pending` for each client. Calls to several clients count under [`ClientId::NONE`].
    reserved: FxHashMap<ClientId, Load>,
    /// Has no empty queue between ticks. It is ordered so that failures are reported in a repeatable order.
    queues: BTreeMap<ClientId, CallQueue>,
    viewers: TargetViewers,
    /// While the server is recorded, this tick's calls that are not for its own clients.
    pub(in crate::server) log: Option<Vec<RpcMessage>>,
}

impl Delivery {
    pub(super) fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn forget_client(&mut self, client: ClientId) {
        self.queues.remove(&client);
    }

    /// Makes room in this tick for the game's call to one client, or with [`ClientId::NONE`], to several. A full queue
    /// is thus an error at the call, and not an event later.
    pub(super) fn reserve(&mut self, clients: &ClientTable, to: ClientId, bytes: usize) -> Result<(), Failure> {
        let reserved = self.reserved_for(to);
        let has_room = match clients.get(to).filter(|client| client.has_joined()) {
            Some(client) => client.calls_out.has_room(reserved),
            // There is no one connection to ask, so only this tick's calls are bounded.
            None if to == ClientId::NONE
                || clients.has_just_left(to)
                || clients.is_away(to)
                || clients.has_joined_on_edge(to) =>
            {
                reserved.is_below(Load::LIMIT)
            }
            None => return Err(Failure::NoRecipient),
        };
        if !has_room {
            return Err(Failure::QueueFull);
        }
        *self.reserved.entry(to).or_default() += Load::of(bytes);
        Ok(())
    }

    /// The game's calls of this tick that may go to `client`.
    fn reserved_for(&self, client: ClientId) -> Load {
        let load = |to| self.reserved.get(&to).copied().unwrap_or_default();
        load(ClientId::NONE) + client.some().map_or(Load::default(), load)
    }

    pub(super) fn load(&self, client: &ConnectedClient) -> CallLoad {
        let queued = self.queues.get(&client.id).map_or(0, CallQueue::len);
        CallLoad { queued, ..client.calls_out.load(self.reserved_for(client.id)) }
    }

    /// Takes a call for clients, and notes the rules that are in force at this moment.
    pub(super) fn route(&mut self, core: &mut Core, routed: RoutedCall) {
        let (routing, target) = (&routed.call.routing(&core.store.tables), routed.call.info.target);
        // An ordered call runs after all that was written to its target, so no `rate` may hold that back.
        if routing.ordered && !routing.global && core.store.get(target).is_ok() {
            core.store.expedite(target.slot);
        }
        let mut rules = RulesAtCall::default();
        if let Some(audience) = core.store.tables.audience_of(routing) {
            rules.group =
                if routing.global { routed.call.info.group } else { core.interest.group_of(target.slot, audience) };
        }
        let needs_view = !routing.global && routing.out_of_view == OutOfView::Drop && routing.to != Recipients::Owner;
        if needs_view && !core.interest.has_new_rules(target, &core.store) {
            rules.target_was_unchanged = true;
            rules.changed_clients = core.interest.clients_with_new_rules();
        }
        // An edge is given the call right away, so that it comes in order with the changes to its clients' groups.
        match routed.call.sole_recipient(routing) {
            Some(client) if core.clients.has_joined_on_edge(client) => {
                self.log(&routed.call);
                return core.role.forward_call(Some(client), &routed, &rules);
            }
            Some(_) => {}
            None => core.role.forward_call(None, &routed, &rules),
        }
        self.add(core, routed, rules);
    }

    /// Notes a call or a reply that is for the server itself or for the client of an edge.
    pub(super) fn log(&mut self, call: &RpcMessage) {
        if let Some(log) = &mut self.log {
            log.push(call.clone());
        }
    }

    /// Keeps a call for the clients that are connected to this server.
    pub(crate) fn add(&mut self, core: &Core, routed: RoutedCall, rules: RulesAtCall) {
        let (audience, target) =
            (core.store.tables.audience_of(&routed.call.routing(&core.store.tables)), routed.call.info.target);
        let members =
            audience.map(|audience| core.interest.clients_in(audience, rules.group, target.some().map(|id| id.slot)));
        self.pending.push(PendingCall { routed, rules, members, later_viewers: Vec::new(), position_viewers: None });
    }

    /// Keeps each call from the clients that a later change of the rules is about to show its target to. This must run
    /// while the views are still those of the previous tick.
    pub(super) fn exclude_later_viewers(&mut self, core: &mut Core) {
        if self.pending.is_empty() {
            return;
        }
        let Core { interest, clients, store, .. } = core;
        let changed_clients = interest.clients_with_new_rules();
        for PendingCall { routed, rules, later_viewers, .. } in &mut self.pending {
            if !rules.target_was_unchanged {
                continue;
            }
            let target = routed.call.info.target;
            let lacks_target = |client: &&ConnectedClient| {
                client.state.view_of(target.slot).is_none() && !rules.changed_clients.contains(&client.id)
            };
            *later_viewers = if interest.has_new_rules(target, store) {
                clients
                    .iter()
                    .filter(|client| client.gets_state())
                    .filter(lacks_target)
                    .map(|client| client.id)
                    .collect()
            } else {
                let changed = changed_clients.iter().filter_map(|&client| clients.get(client));
                changed.filter(lacks_target).map(|client| client.id).collect()
            };
            later_viewers.sort_unstable();
        }
    }

    /// Asks the interest handlers, which must be up to date, who sees the place of each call that has a `position`.
    pub(in crate::server) fn find_position_viewers(&mut self, interest: &mut Interest, store: &Store) {
        for PendingCall { routed: RoutedCall { call, .. }, position_viewers, .. } in &mut self.pending {
            let Some(locator) = store.tables.call_locator(call.rpc) else { continue };
            *position_viewers = match locator.read_call(store.tables.rpc(call.rpc).arguments, &call.args) {
                Some(position) => interest.viewers_of(position, store),
                None => Some(Vec::new()),
            };
        }
    }

    /// What a client that is being disconnected is still due in this tick. This must come before it loses its objects.
    pub(in crate::server) fn last_calls(&self, client: &ConnectedClient, store: &Store) -> LastCalls {
        // On an edge the client has lost its objects already, and only its view still tells which they were.
        let is_own = |&id: &NetId| {
            store.get_any(id).is_ok_and(|object| {
                object.newest().header.owner == client.id
                    || client.state.view_of(id.slot).is_some_and(|view| view.roles.is_owner())
            })
        };
        let own_targets = self.pending.iter().map(|pending| pending.routed.call.info.target).filter(is_own).collect();
        LastCalls { serial: self.pending.last().map(|pending| pending.routed.serial), own_targets }
    }

    /// Sends a client that is leaving the reliable calls that were made before it was disconnected.
    pub(in crate::server) fn deliver_to_leaving(
        &mut self,
        client: &mut ConnectedClient,
        last: &LastCalls,
        store: &Store,
    ) {
        self.pending.retain(|PendingCall { routed, members, later_viewers, position_viewers, .. }| {
            let (call, routing, target) = (&routed.call, &routed.call.routing(&store.tables), routed.call.info.target);
            let is_recipient = match (call.sole_recipient(routing), members) {
                (Some(recipient), _) => recipient == client.id,
                (None, Some(members)) => members.contains(&client.id),
                (None, None) => {
                    left_out(call, routing) != client.id
                        && position_viewers.as_ref().is_none_or(|viewers| viewers.contains(&client.id))
                }
            };
            if !is_recipient || !routing.reliable || Some(routed.serial) > last.serial {
                return true;
            }
            // The client's objects have lost their owner only because it is leaving.
            let is_unowned = store
                .at(target.slot)
                .is_some_and(|object| object.id == target && object.newest().header.owner == ClientId::NONE);
            if is_unowned && (routing.to == Recipients::Owner || last.own_targets.contains(&target)) {
                client.state.show(
                    target.slot.block(),
                    target.slot.mask(),
                    View { roles: Roles::OWNER, ..View::BYSTANDER },
                    store,
                );
            }
            let sees_target =
                recipient::has_in_view(client, target, routing, store) && !later_viewers.contains(&client.id);
            let Decision::Send { in_view } = recipient::decide(call, routing, sees_target, store) else { return true };
            let is_sent = recipient::send(client, routed, routing, in_view, &mut None, store);
            !is_sent || call.sole_recipient(routing).is_none()
        });
    }

    /// Sends the queued calls that can go at last, and then this tick's calls.
    pub(super) fn deliver(
        &mut self,
        clients: &mut ClientTable,
        store: &Store,
        reporter: &mut Reporter<'_>,
        default_expiry: Duration,
        now: Instant,
    ) {
        self.reserved.clear();
        self.queues.retain(|&client, queue| {
            let Some(client) = clients.get_mut(client) else { return false };
            queue.advance(client, store, reporter, now);
            queue.len() > 0
        });
        let for_viewers = self.pending.iter().filter(|pending| pending.is_for_viewers(store));
        self.viewers.find(for_viewers.map(|pending| pending.routed.call.info.target.slot), clients);
        let joined_clients = OnceCell::new();
        for pending in self.pending.drain(..) {
            let is_for_viewers = pending.is_for_viewers(store);
            let PendingCall { routed, members, later_viewers, position_viewers, .. } = pending;
            let (call, routing) = (&routed.call, routed.call.routing(&store.tables));
            let expires = expiry(&routing, default_expiry, now);
            let mut copy = None;
            let mut offer = |client: &mut ConnectedClient, reporter: &mut Reporter<'_>| {
                let sees_target = recipient::has_in_view(client, call.info.target, &routing, store)
                    && later_viewers.binary_search(&client.id).is_err();
                let decision = recipient::decide(call, &routing, sees_target, store);
                let is_behind = self.queues.get(&client.id).is_some_and(|queue| queue.blocks(call, &routing, client));
                let had_room = match decision {
                    Decision::Fail(failure) => return reporter.fail(&routed, client.id, failure),
                    Decision::Skip => return reporter.count_skipped(1),
                    // An unreliable call may be lost, so it is dropped rather than kept behind a queued one.
                    _ if is_behind && !routing.reliable => return reporter.count_skipped(1),
                    Decision::Send { in_view } if !is_behind => {
                        recipient::send(client, &routed, &routing, in_view, &mut copy, store)
                    }
                    _ => self.queues.entry(client.id).or_default().push(&routed, routing, expires),
                };
                if !had_room {
                    reporter.fail(&routed, client.id, Failure::QueueFull);
                }
            };
            let left_out = left_out(call, &routing);
            if let Some(id) = call.sole_recipient(&routing) {
                match clients.get_mut(id).filter(|client| client.has_joined()) {
                    Some(client) => offer(client, reporter),
                    None => reporter.fail(&routed, id, Failure::NoRecipient),
                }
            } else if let Some(members) = members {
                for id in members {
                    clients
                        .get_mut(id)
                        .filter(|client| client.has_joined())
                        .into_iter()
                        .for_each(|client| offer(client, reporter));
                }
            } else if let Some(viewers) = position_viewers {
                let is_one_left_out = clients.get(left_out).is_some_and(ConnectedClient::has_joined);
                let joined = *joined_clients.get_or_init(|| clients.joined().count() as u64);
                let mut not_offered = joined - u64::from(is_one_left_out);
                for id in viewers.into_iter().filter(|&id| id != left_out) {
                    if let Some(client) = clients.get_mut(id).filter(|client| client.has_joined()) {
                        offer(client, reporter);
                        not_offered -= 1;
                    }
                }
                reporter.count_skipped(not_offered);
            } else if is_for_viewers {
                let is_one_left_out = clients.get(left_out).is_some_and(ConnectedClient::has_joined);
                let mut not_offered = self.viewers.joined_clients() - u64::from(is_one_left_out);
                for index in self.viewers.of(call.info.target.slot) {
                    if let Some(client) = clients.at_mut(index).filter(|client| client.id != left_out) {
                        offer(client, reporter);
                        not_offered -= 1;
                    }
                }
                reporter.count_skipped(not_offered);
            } else {
                let recipients = clients.iter_mut().filter(|(_, client)| client.has_joined() && client.id != left_out);
                recipients.for_each(|(_, client)| offer(client, reporter));
            }
        }
    }
}

/// What recordings need before the calls are delivered.
#[cfg(feature = "record")]
impl Delivery {
    /// Every call of this tick.
    pub(in crate::server) fn all_calls(&self) -> impl Iterator<Item = &RpcMessage> {
        self.log.iter().flatten().chain(self.pending.iter().map(|pending| &pending.routed.call))
    }

    /// Does for an observer what [`exclude_later_viewers`](Self::exclude_later_viewers) has just done for the clients.
    pub(in crate::server) fn exclude_later_observer(&mut self, observer: &Observer, core: &mut Core) {
        let has_new_rules = core.interest.clients_with_new_rules().contains(&observer.id);
        for PendingCall { routed, rules, later_viewers, .. } in &mut self.pending {
            let target = routed.call.info.target;
            if rules.target_was_unchanged
                && !observer.sees(target, &core.store)
                && !rules.changed_clients.contains(&observer.id)
                && (has_new_rules || core.interest.has_new_rules(target, &core.store))
            {
                later_viewers.insert(later_viewers.partition_point(|&id| id < observer.id), observer.id);
            }
        }
    }

    /// The calls that would be sent to an observer now, if it were a client.
    pub(in crate::server) fn calls_for<'a>(
        &'a self,
        observer: &'a Observer,
        store: &'a Store,
    ) -> impl Iterator<Item = &'a RpcMessage> {
        let is_among = |clients: &Option<Vec<ClientId>>| clients.as_ref().is_none_or(|it| it.contains(&observer.id));
        let is_sent = move |pending: &&PendingCall| {
            let PendingCall { routed: RoutedCall { call, .. }, members, later_viewers, position_viewers, .. } = pending;
            let routing = call.routing(&store.tables);
            let sees_target = observer.sees(call.info.target, store) && !later_viewers.contains(&observer.id);
            call.sole_recipient(&routing).is_none()
                && is_among(members)
                && is_among(position_viewers)
                && matches!(recipient::decide(call, &routing, sees_target, store), Decision::Send { .. })
        };
        self.pending.iter().filter(is_sent).map(|pending| &pending.routed.call)
    }
}

/// The client that a call to several is not sent to. A client has already run its own `to = all` call.
fn left_out(call: &RpcMessage, routing: &Routing) -> ClientId {
    if routing.to == Recipients::All { call.info.back.origin } else { call.to }
}

/// When a call gives up waiting for its target. A call without `out_of_view = queue` waits only behind another call.
fn expiry(routing: &Routing, default: Duration, now: Instant) -> Option<Instant> {
    let OutOfView::Queue { expires_ms } = routing.out_of_view else { return None };
    Some(deadline(now, expires_ms, default))
}
