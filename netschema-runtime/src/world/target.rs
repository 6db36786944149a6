//! Whether an object can be the target of a call.

use crate::ClientId;
use crate::protocol::rpc::Failure;
use crate::protocol::{KindId, StateId};
use crate::value::layout::{RpcDescriptor, Target};
use crate::world::store::Object;

/// Checks that a call's target, unless it is global, exists and fits its `on`. Returns the target's owner.
pub(crate) fn check_target(rpc: &RpcDescriptor, target: Option<&Object>) -> Result<ClientId, Failure> {
    if rpc.routing.global {
        return Ok(ClientId::NONE);
    }
    let version = target.ok_or(Failure::NoSuchObject)?.newest();
    let fits = |on| match on {
        Target::Object(kind) => version.shape.archetype.kind == Some(KindId(kind as u16)),
        Target::State(state) => version.shape.member(StateId(state as u16)).is_some(),
    };
    if rpc.on.is_none_or(fits) { Ok(version.header.owner) } else { Err(Failure::WrongTarget) }
}
