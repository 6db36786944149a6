//! Finds a call's recipients as they are at its place among the tick's changes.

use super::Routed;
use crate::ClientId;
use crate::replicate::rpc::RpcMessage;
use crate::server::Core;
use crate::value::layout::{OutOfView, Recipients};

/// What the game had done in its tick when a call was made. An edge is sent this with the call.
#[derive(Clone, Debug, Default)]
pub(in crate::server) struct Placement {
    /// For a call to an audience, the group that its target was in.
    pub(super) group: Option<u32>,
    /// Whether it needs its target in view, and the target's rules were still those of the last tick.
    pub(super) follows_old_rules: bool,
    /// If so, the clients whose rules had changed already.
    pub(super) changed_clients: Vec<ClientId>,
}

/// A call of this tick.
#[derive(Debug)]
pub(super) struct Pending {
    pub routed: Routed,
    placement: Placement,
    /// For a call to an audience, the clients that were in its group.
    pub members: Option<Vec<ClientId>>,
    /// The clients that lacked the target, and could only have it now by a rule that was changed after the call.
    pub latecomers: Vec<ClientId>,
}

impl Core {
    /// Takes a call for clients.
    pub(super) fn route(&mut self, call: RpcMessage, is_relayed: bool) {
        let (routing, target) = (&call.routing(&self.store.tables), call.info.target);
        let mut placement = Placement::default();
        if let Some(audience) = self.store.tables.audience_of(routing) {
            let Some(group) = self.interest.group_of(target.slot, audience) else { return };
            placement.group = Some(group);
        }
        let needs_view = !routing.global && routing.out_of_view == OutOfView::Drop && routing.to != Recipients::Owner;
        if needs_view && !self.interest.has_new_rules(target, &self.store) {
            (placement.follows_old_rules, placement.changed_clients) = (true, self.interest.clients_with_new_rules());
        }
        self.router.serial += 1;
        let routed = Routed { call, serial: self.router.serial, is_relayed };
        // An edge gets the call in order with the changes of its clients' groups.
        if !self.origin.as_mut().is_some_and(|origin| origin.forward(&routed, &placement, routing)) {
            self.add_pending(routed, placement);
        }
    }

    pub(super) fn add_pending(&mut self, routed: Routed, placement: Placement) {
        let audience = self.store.tables.audience_of(&routed.call.routing(&self.store.tables));
        let members = audience.zip(placement.group).map(|(audience, group)| self.interest.clients_in(audience, group));
        self.router.pending.push(Pending { routed, placement, members, latecomers: Vec::new() });
    }

    /// Keeps this tick's calls from the clients that a later change of the rules is about to show their targets to. It
    /// must run while the views are still those of the last tick.
    #[inline]
    pub(in crate::server) fn find_latecomers(&mut self) {
        let Self { router, interest, roster, store, .. } = self;
        if router.pending.is_empty() {
            return;
        }
        let changed_clients = interest.clients_with_new_rules();
        for Pending { routed, placement, latecomers, .. } in &mut router.pending {
            let target = routed.call.info.target;
            if !placement.follows_old_rules {
                continue;
            }
            let lacks_target = |client: &ClientId| {
                !placement.changed_clients.contains(client)
                    && roster.get(*client).is_some_and(|remote| remote.state.view_of(target.slot).is_none())
            };
            *latecomers = match interest.has_new_rules(target, store) {
                true => roster.joined().map(|remote| remote.id).filter(lacks_target).collect(),
                false => changed_clients.iter().copied().filter(lacks_target).collect(),
            };
            latecomers.sort_unstable();
        }
    }
}
