//! What can be done with a call for one client, given what that client sees.

use std::sync::Arc;

use crate::protocol::rpc::Failure;
use crate::replicate::rpc::RpcMessage;
use crate::replicate::state::TargetCopy;
use crate::server::connected::ConnectedClient;
use crate::server::routed_call::RoutedCall;
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::world::store::Store;
use crate::{NetId, Tick};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    /// The call can be sent. `in_view` says whether the client has its target.
    Send {
        in_view: bool,
    },
    /// The call waits for its target to come into view.
    Wait,
    /// The call is dropped, as its RPC allows.
    Skip,
    Fail(Failure),
}

/// Whether a client sees an object at a level that the call reaches. An object that was destroyed in this tick counts.
pub(super) fn has_in_view(client: &ConnectedClient, target: NetId, routing: &Routing, store: &Store) -> bool {
    let is_near_enough = client
        .state
        .view_of(target.slot)
        .is_some_and(|view| view.level <= routing.level && (!client.sync.is_held() || view.roles.is_owner()));
    is_near_enough
        && store.at(target.slot).is_some_and(|object| object.id == target)
        && (store.get(target).is_ok() || !client.state.is_ending_by_message(target.slot))
}

/// Applies a call's `out_of_view` rule. `sees_target` is ignored for a global call.
pub(super) fn decide(call: &RpcMessage, routing: &Routing, sees_target: bool, store: &Store) -> Decision {
    // A request must end with an outcome. A call to an owner may not have declared that it can be dropped.
    let must_report = || store.tables.rpc(call.rpc).reply.is_some() || routing.to == Recipients::Owner;
    match routing.out_of_view {
        _ if routing.global => Decision::Send { in_view: false },
        _ if sees_target => Decision::Send { in_view: true },
        OutOfView::Deliver => Decision::Send { in_view: false },
        OutOfView::Queue { .. } if store.get(call.info.target).is_ok() => Decision::Wait,
        OutOfView::Queue { .. } => Decision::Fail(Failure::NoSuchObject),
        OutOfView::Drop if must_report() => Decision::Fail(Failure::OutOfView),
        OutOfView::Drop => Decision::Skip,
    }
}

/// Puts a call on a client's stream, behind the state that it needs. Returns whether there was room.
///
/// A reliable call keeps a copy of its target, in case the target leaves the view before the call has run. `copy` is
/// taken for the first recipient that needs it, and is shared with the others.
pub(super) fn send(
    client: &mut ConnectedClient,
    routed: &RoutedCall,
    routing: &Routing,
    in_view: bool,
    copy: &mut Option<Arc<TargetCopy>>,
    store: &Store,
) -> bool {
    let relayed_from = routed.relayed_from();
    if !client.calls_out.has_room_for(&routed.call, routing, relayed_from) {
        return false;
    }
    let slot = routed.call.info.target.slot;
    // An unordered call needs its target only to exist, which any tick from 0 on satisfies.
    let needs = in_view.then(|| if routing.ordered { client.state.require(slot, store) } else { Tick(0) });
    if in_view && routing.reliable {
        *copy = copy.take().or_else(|| TargetCopy::take(slot, store));
        if let Some((copy, view)) = copy.as_ref().zip(client.state.view_of(slot)) {
            client.state.hold(copy, view);
        }
    }
    client.calls_out.push(&routed.call, needs, relayed_from, &store.tables, client.connection.outbox_mut());
    true
}
