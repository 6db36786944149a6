//! The checks on a client's call that need no knowledge of its argument types.
//!
//! An honest client can fail any of them by losing a race, so a failure refuses the call and keeps the connection.

use crate::protocol::rpc::{Caller, Failure};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::RpcMessage;
use crate::server::connected::ConnectedClient;
use crate::server::core::Core;
use crate::value::layout::{Callers, Routing, Target};
use crate::value::view::Roles;
use crate::world::store::Object;
use crate::world::target::check_target;
use crate::{ClientId, StateId};

/// For how long after an object has left a client's view the client's calls on it are still taken.
const GRACE_SECONDS: u64 = 2;

/// Has a client's state sender remember what has recently left the view, if the protocol has a call that needs that.
pub(in crate::server) fn start_grace_tracking(client: &mut ConnectedClient, tables: &Tables, tick_rate: u32) {
    let may_target_any_object = |routing: Routing| routing.from == Callers::Any && !routing.global;
    if tables.protocol.rpcs.iter().any(|rpc| may_target_any_object(rpc.routing)) {
        client.state.remember_departures(GRACE_SECONDS * u64::from(tick_rate));
    }
}

/// Checks that `client` may make a call on its target, and records the caller and the recipient in the call.
pub(super) fn check_access(core: &Core, client: ClientId, call: &mut RpcMessage) -> Result<(), Failure> {
    let (descriptor, target) = (core.store.tables.rpc(call.rpc), call.info.target);
    if core.clients.is_read_only(client) {
        return Err(Failure::NotAllowed);
    }
    // A client without a connection here is served by an edge, which has its view and has made these checks.
    let connected = core.clients.get(client);
    // An object out of view counts as absent, so that a refusal tells the client nothing about it.
    let object = core.store.get(target).ok().filter(|object| {
        object.newest().header.owner == client
            || connected.is_none_or(|connected| connected.state.had_recently(target, core.store.tick()))
    });
    let owner = check_target(descriptor, object)?;
    // For the same reason, a state that the client is not sent counts as absent.
    if let (Some(Target::State(state)), Some(object), Some(_)) = (descriptor.on, object, connected)
        && !may_know_of(core, client, object, StateId(state as u16))
    {
        return Err(Failure::WrongTarget);
    }
    if descriptor.routing.from == Callers::Owner && owner != client {
        return Err(Failure::NotAllowed);
    }
    call.address(&descriptor.routing, Caller::Client(client), owner)
}

/// Whether a connected client may know that an object has `state`. The states of the object's kind are no secret.
fn may_know_of(core: &Core, client: ClientId, object: &Object, state: StateId) -> bool {
    let (newest, audience) = (object.newest(), core.store.tables.state(state).audience);
    !newest.shape.archetype.extras.contains(&state)
        || audience.intersects(if newest.header.owner == client { Roles::OWNER } else { Roles::OTHERS })
        || core
            .clients
            .index_of(client)
            .is_some_and(|index| core.interest.is_in_audience(index, object.id.slot, audience))
}

/// Checks a call again just before it runs. The handlers of earlier calls may have destroyed its target or given it
/// away.
pub(in crate::server) fn recheck(core: &Core, call: &mut RpcMessage) -> Result<(), Failure> {
    let (descriptor, origin) = (core.store.tables.rpc(call.rpc), call.info.back.origin);
    let owner = check_target(descriptor, core.store.get(call.info.target).ok())?;
    let is_from_game = origin == ClientId::NONE;
    // The game's own request was opened for one answerer, so it must not be addressed again.
    if is_from_game && descriptor.reply.is_some() {
        return Ok(());
    }
    if let Some((audience, group)) = core.store.tables.audience_of(&descriptor.routing).zip(call.info.group)
        && !is_from_game
        && !is_in_group(core, origin, audience, group)
    {
        return Err(Failure::NotAllowed);
    }
    // A client that has left lost its objects only after its last calls, so those calls are still an owner's.
    let was_owner = call.info.by_owner && owner == ClientId::NONE && core.clients.has_just_left(origin);
    call.address(&descriptor.routing, call.info.caller, owner)?;
    call.info.by_owner |= was_owner;
    let may_call = call.info.by_owner || (is_from_game && owner == ClientId::NONE);
    if descriptor.routing.from == Callers::Owner && !may_call { Err(Failure::NotAllowed) } else { Ok(()) }
}

fn is_in_group(core: &Core, client: ClientId, audience: usize, group: u32) -> bool {
    match core.clients.index_of(client) {
        Some(index) => core.interest.is_in_group(index, audience, group),
        None => core.role.is_in_group(client, audience, group),
    }
}
