//! Converts a client's events from the server's ids and layouts to its own.

use std::sync::Arc;

use super::build::Build;
use super::translator::Translator;
use crate::client::event::Event;
use crate::protocol::notify::FieldChange;
use crate::protocol::rpc::{Failure, Outcome};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::RpcMessage;
use crate::replicate::state::{Change, Replica, ReplicaObject};
use crate::value::snapshot::Snapshot;
use crate::{NetId, RpcId, StateId};

/// What becomes of an event.
pub(in crate::client) enum Translated {
    Event(Event),
    /// It is about something that the client's build lacks.
    Nothing,
    /// It is a call that the client's build cannot run.
    Skipped(RpcMessage),
}

impl Build {
    /// Converts an event. `raise` is given the events for the values in it that do not fit.
    pub(in crate::client) fn translate(
        &mut self,
        event: Event,
        replica: &Replica,
        raise: &mut dyn FnMut(Event),
    ) -> Translated {
        let Some(translator) = self.translator.clone() else { return Translated::Event(event) };
        let own_rpc = |server: RpcId| translator.plan.rpcs.target(server.0.into()).map(|own| RpcId(own as u16));
        let mut incoming = |rpc, is_reply, id, bytes: &[u8]| {
            translator.incoming(rpc, is_reply, bytes, &mut |field, loss| {
                self.on_loss(id, field, loss).into_iter().for_each(&mut *raise)
            })
        };
        let event = match event {
            Event::Call(call) => {
                return match own_rpc(call.rpc)
                    .and_then(|rpc| Some((rpc, incoming(rpc, false, call.info.target, &call.args)?)))
                {
                    Some((rpc, args)) => Translated::Event(Event::Call(RpcMessage { rpc, args, ..call })),
                    None => Translated::Skipped(call),
                };
            }
            Event::Answered(outcome) => own_rpc(outcome.rpc).map(|rpc| {
                let reply = |bytes: Arc<[u8]>| incoming(rpc, true, outcome.target, &bytes).ok_or(Failure::UnknownCall);
                Event::Answered(Outcome { rpc, result: outcome.result.and_then(reply), ..outcome })
            }),
            Event::CallFailed { target, mut error } => {
                let server = translator.server.rpcs.iter().position(|rpc| rpc.name == error.rpc);
                error.rpc = server
                    .and_then(|server| own_rpc(RpcId(server as u16)))
                    .map_or(error.rpc, |own| self.own.rpc(own).name);
                Some(Event::CallFailed { target, error })
            }
            Event::Object { id, tick, change, predicted } => {
                // An object that has ended is not listed as changed.
                if let (Change::Ended(_), Some(copy)) = (&change, replica.get(id)) {
                    translator
                        .lossy_states()
                        .for_each(|state| self.check(&translator, state, copy, &replica.tables, raise));
                }
                translator.change(change, replica.get(id)).map(|change| Event::Object { id, tick, change, predicted })
            }
            Event::Notify { id, change, tick } => {
                translator.field_change(&change, &replica.tables).map(|change| Event::Notify { id, change, tick })
            }
            Event::Corrected { id, state, cause, tick } => {
                translator.own_state(state).map(|state| Event::Corrected { id, state, cause, tick })
            }
            other => Some(other),
        };
        event.map_or(Translated::Nothing, Translated::Event)
    }

    /// Raises the events for the values that have arrived in this frame and do not fit.
    pub(in crate::client) fn check_changes(&mut self, replica: &Replica, raise: &mut dyn FnMut(Event)) {
        let Some(translator) = self.translator.clone() else { return };
        for (own, shared) in translator.lossy_states().filter_map(|own| Some((own, translator.state(own)?))) {
            replica.changed(shared.id).for_each(|copy| self.check(&translator, own, copy, &replica.tables, raise));
        }
    }

    fn check(
        &mut self,
        translator: &Translator,
        own: StateId,
        copy: &ReplicaObject,
        server: &Tables,
        raise: &mut dyn FnMut(Event),
    ) {
        let Some((shared, row)) = translator.state(own).and_then(|it| Some((it, copy.object.newest().row_of(it.id)?)))
        else {
            return;
        };
        let id = if server.is_holder(copy.object.id.slot) { NetId::NONE } else { copy.object.id };
        shared.plan.incoming.convert(&row.inline(&server.state(shared.id).format), None, &mut |field, loss| {
            self.on_loss(id, field, loss).into_iter().for_each(&mut *raise);
        });
    }
}

impl Translator {
    /// The client's states in which a value of the server's may not fit.
    fn lossy_states(&self) -> impl Iterator<Item = StateId> {
        let plans = (0..).zip(&self.plan.state_values);
        plans
            .filter(|(_, plan)| plan.as_ref().is_some_and(|plan| plan.incoming.may_not_fit()))
            .map(|(own, _)| StateId(own))
    }

    fn change(&self, change: Change, copy: Option<&ReplicaObject>) -> Option<Change> {
        // A state that the client's kind declares is always there for the game, even while the server's object lacks it.
        let kind = copy.and_then(|copy| copy.object.newest().shape.archetype.kind);
        Some(match change {
            Change::Spawned { kind, key, header, returned } => {
                Change::Spawned { kind: kind.and_then(|kind| self.own_kind(kind)), key, header, returned }
            }
            Change::StateAdded(state) => {
                Change::StateAdded(self.own_state(state).filter(|&own| !self.defaults(kind, own))?)
            }
            Change::StateRemoved(state) => {
                Change::StateRemoved(self.own_state(state).filter(|&own| !self.defaults(kind, own))?)
            }
            other => other,
        })
    }

    /// Returns `None` if the field's two values are the same to the client.
    fn field_change(&self, change: &FieldChange, server: &Tables) -> Option<Box<FieldChange>> {
        let state = self.own_state(change.state)?;
        let (shared, format) = (self.state(state)?, &self.own.state(state).format);
        let field = shared.plan.incoming.target_field(change.field.into())? as u16;
        let convert =
            |value: &Snapshot| Snapshot::of_inline(&shared.read(value.row(), &server.state(shared.id).format), format);
        let [old, new] = [&change.old, &change.new].map(convert);
        FieldChange::between(state, [old.row(), new.row()], &self.own, |notifying| notifying == field).next()
    }
}
