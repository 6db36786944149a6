//! The calls that the game has polled and has yet to handle, and the validators that must wait for their handlers.
//!
//! Such handlers run about once in a tick. If every validator waited for every earlier call, the whole server would
//! pass one call in each tick. A validator therefore waits for the calls that have its caller or name one of its
//! objects. Other calls can still compete with it for something that both validators look up, so it waits for those
//! too, but only while that delays few calls.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::NetId;
use crate::protocol::RpcId;
use crate::protocol::rpc::Caller;
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::value::codec::Replicated;
use crate::value::layout::Routing;
use crate::value::reflect::Value;

/// Validated calls that have no caller or object in common wait for each other while there are at most this many.
const MAX_UNRELATED_CALLS: usize = 4;

/// When the game handles a call that it [polls](crate::Server::poll_event_with).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Handling {
    /// Before it polls the next event.
    AtOnce,
    /// Before it next calls [`mark_calls_handled`](crate::Server::mark_calls_handled).
    Later,
    /// After a pause. A call with a validator waits for a later tick, because what the validator reads may change
    /// until then. Any other call is handed over as with `Later`.
    Paused,
}

type Objects = SmallVec<[NetId; 4]>;

/// Adds the objects that a call's encoded arguments refer to.
pub(in crate::server) type RefFinder = fn(&[u8], &mut Objects);

/// The [`RefFinder`] of the RPC `R`. Arguments that cannot be read refer to nothing, and fail their validation later.
pub(in crate::server) fn find_refs<R: Replicated>(args: &[u8], objects: &mut Objects) {
    if let Some(args) = R::decode(args).ok().and_then(|args| Value::of(&args).ok()) {
        add_refs(&args, objects);
    }
}

fn add_refs(value: &Value, objects: &mut Objects) {
    let mut add = |value| add_refs(value, objects);
    match value {
        Value::Ref(id) => objects.extend(id.some()),
        Value::Option(Some(inner)) => add(inner),
        Value::List(elements) => elements.iter().for_each(add),
        Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(add),
        Value::Struct(record) | Value::Variant(record) => record.fields.iter().map(|field| &field.1).for_each(add),
        _ => {}
    }
}

#[derive(Debug, Default)]
pub(in crate::server) struct UnhandledCalls {
    /// The RPCs that have a validator.
    validated_rpcs: FxHashMap<RpcId, RefFinder>,
    callers: FxHashSet<Caller>,
    /// The calls' targets, and the objects in the arguments of those that were validated.
    objects: FxHashSet<NetId>,
    /// How many of the calls were validated.
    validated: usize,
    /// How many calls with a validator are still in the event queue.
    queued: usize,
}

impl UnhandledCalls {
    pub(super) fn on_validator_added(&mut self, rpc: RpcId, find_refs: RefFinder) {
        self.validated_rpcs.insert(rpc, find_refs);
    }

    pub(super) fn has_validator(&self, call: &RpcMessage) -> bool {
        call.message_type == MessageType::Call && self.validated_rpcs.contains_key(&call.rpc)
    }

    pub(super) fn on_queued(&mut self, call: &RpcMessage) {
        self.queued += usize::from(self.has_validator(call));
    }

    pub(super) fn on_dequeued(&mut self, call: &RpcMessage) {
        // The validator may have been added while the call was in the queue.
        self.queued = self.queued.saturating_sub(self.has_validator(call).into());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.callers.is_empty()
    }

    pub(super) fn add(&mut self, call: &RpcMessage) {
        if !self.validated_rpcs.is_empty() {
            self.callers.insert(call.info.caller);
            self.objects.extend(self.objects_of(call));
            self.validated += usize::from(self.has_validator(call));
        }
    }

    /// Notes that all the handlers have run.
    pub(in crate::server) fn clear(&mut self) {
        self.callers.clear();
        self.objects.clear();
        self.validated = 0;
    }

    /// Whether a call has a validator that must wait for a handler.
    pub(in crate::server) fn blocks(&self, call: &RpcMessage, routing: &Routing, handling: Handling) -> bool {
        if !self.has_validator(call) {
            return false;
        }
        handling == Handling::Paused
            || (routing.reliable && self.validated > 0 && self.validated + self.queued <= MAX_UNRELATED_CALLS)
            || self.callers.contains(&call.info.caller)
            || (!self.objects.is_empty() && self.objects_of(call).iter().any(|id| self.objects.contains(id)))
    }

    fn objects_of(&self, call: &RpcMessage) -> Objects {
        let mut objects = Objects::from_iter(call.info.target.some());
        if let Some(find_refs) = self.validated_rpcs.get(&call.rpc) {
            find_refs(&call.args, &mut objects);
        }
        objects
    }
}
