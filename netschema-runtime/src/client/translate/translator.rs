//! Converts the values that a game reads and writes. Each id in these signatures is the client's, unless it is called the
//! server's.

use std::sync::Arc;

use netschema_layout::compat::{Base, Conversion, Loss, Report, Translation, TwoWay};

use crate::protocol::rpc::{CallErrorKind, Outgoing};
use crate::protocol::tables::Tables;
use crate::value::codec::kinds::{self, Kinds};
use crate::value::codec::standalone::Payload;
use crate::value::codec::{LaneReader, finite};
use crate::value::format::RowFormat;
use crate::value::heap::Row;
use crate::value::layout::{ProtocolTables, RpcDescriptor, TypeDescriptor};
use crate::value::snapshot::Snapshot;
use crate::{InputId, KindId, RpcId, StateId, ValueError, ValueErrorKind};

/// Returns the words that the game would write back, if it read some words and changed nothing. Those differ where a field's
/// own serializer does not keep all that it reads.
pub(in crate::client) type AsRead<'a> = &'a dyn Fn(&[u32]) -> Result<Vec<u32>, ValueError>;

#[derive(Debug)]
pub(in crate::client) struct Translator {
    pub(super) own: Arc<Tables>,
    pub(super) server: &'static ProtocolTables,
    pub(super) plan: Translation<'static>,
}

/// A state or an input that both builds have.
#[derive(Clone, Copy)]
pub(in crate::client) struct Shared<'a, Id> {
    /// The server's id for it.
    pub id: Id,
    own_name: &'static str,
    server_type: &'static TypeDescriptor,
    pub(super) plan: &'a TwoWay<'static>,
}

impl Translator {
    pub(super) fn new(own: Arc<Tables>, server: &'static ProtocolTables) -> Self {
        Self { plan: Translation::new(own.protocol, server), own, server }
    }

    pub(in crate::client) fn state(&self, StateId(state): StateId) -> Option<Shared<'_, StateId>> {
        let (own, server) = (usize::from(state), self.plan.states.source(state.into())?);
        let (own_name, server_type) = (self.own.protocol.states[own].name, self.server.states[server].descriptor);
        Some(Shared { id: StateId(server as u16), own_name, server_type, plan: self.plan.state_values[own].as_ref()? })
    }

    pub(in crate::client) fn input(&self, InputId(input): InputId) -> Option<Shared<'_, InputId>> {
        let (own, server) = (usize::from(input), self.plan.inputs.source(input.into())?);
        let (own_name, server_type) = (self.own.protocol.inputs[own].name, self.server.inputs[server].descriptor);
        Some(Shared { id: InputId(server as u16), own_name, server_type, plan: self.plan.input_values[own].as_ref()? })
    }

    pub(in crate::client) fn server_rpc(&self, own: RpcId) -> Option<RpcId> {
        self.plan.rpcs.source(own.0.into()).map(|server| RpcId(server as u16))
    }

    pub(super) fn own_state(&self, server: StateId) -> Option<StateId> {
        self.plan.states.target(server.0.into()).map(|own| StateId(own as u16))
    }

    pub(in crate::client) fn own_kind(&self, server: KindId) -> Option<KindId> {
        self.plan.kinds.target(server.0.into()).map(|own| KindId(own as u16))
    }

    /// Whether the client's kind declares a state that the server's kind does not. An object of that kind then reads the
    /// state's default, as it would if the state were hidden.
    pub(in crate::client) fn defaults(&self, server_kind: Option<KindId>, state: StateId) -> bool {
        let server_state = self.plan.states.source(state.0.into()).map(|it| it as u16);
        let is_sent =
            |kind: KindId| server_state.is_some_and(|it| self.server.objects[usize::from(kind.0)].states.contains(&it));
        server_kind.is_some_and(|kind| self.own.states_of(self.own_kind(kind)).contains(&state) && !is_sent(kind))
    }

    /// The fields of one of the server's states that have `notify` in the client's build.
    pub(super) fn notifying_fields(&self, server_state: usize) -> Vec<u16> {
        let Some(own) = self.own_state(StateId(server_state as u16)) else { return Vec::new() };
        let fields = self.own.state(own).notify.iter().filter_map(|&field| self.state(own)?.server_field(field));
        fields.collect()
    }

    /// A call or, if it `is_reply`, a reply in the server's layout.
    pub(in crate::client) fn outgoing(&self, call: Outgoing, is_reply: bool) -> Result<Outgoing, CallErrorKind> {
        let own = usize::from(call.rpc.0);
        let (server, [from, to], plan) = self.payloads(own, is_reply).ok_or(CallErrorKind::UnknownCall)?;
        let words = from.to_words(&call.args).map_err(|_| ValueError::from(ValueErrorKind::Altered))?;
        let words = convert_exactly(&plan.outgoing, self.own.protocol.rpcs[own].name, &words, None)?;
        Ok(Outgoing { rpc: RpcId(server as u16), args: to.to_bytes(&words)?, ..call })
    }

    /// The arguments of a call or, if it `is_reply`, its reply in the client's layout. It is `None` if the server's bytes
    /// are not valid.
    pub(super) fn incoming(&self, rpc: RpcId, is_reply: bool, bytes: &[u8], report: Report<'_>) -> Option<Arc<[u8]>> {
        let (_, [to, from], plan) = self.payloads(rpc.0.into(), is_reply)?;
        Some(to.to_bytes(&plan.incoming.convert(&from.to_words(bytes).ok()?, None, report)).ok()?.into())
    }

    /// The server's index of an RPC, the client's and the server's layout of its bytes, and the conversions between those.
    fn payloads(&self, own: usize, is_reply: bool) -> Option<(usize, [Payload; 2], &TwoWay<'static>)> {
        let server = self.plan.rpcs.source(own)?;
        let payload = |rpc: &RpcDescriptor| {
            if is_reply { rpc.reply.map(Payload::Reply) } else { Some(Payload::Arguments(rpc.arguments)) }
        };
        let plans = if is_reply { &self.plan.replies } else { &self.plan.arguments };
        Some((
            server,
            [payload(&self.own.protocol.rpcs[own])?, payload(&self.server.rpcs[server])?],
            plans[own].as_ref()?,
        ))
    }
}

impl<Id> Shared<'_, Id> {
    pub(in crate::client) fn server_field(&self, own: u16) -> Option<u16> {
        self.plan.incoming.source_field(own.into()).map(|field| field as u16)
    }

    /// The words that the game reads of a row in the server's `format`.
    pub(in crate::client) fn read(&self, row: Row<'_>, format: &RowFormat) -> Vec<u32> {
        self.plan.incoming.convert(&row.inline(format), None, &mut |_, _| {})
    }

    /// The game's `words` in the server's `format`. What the game cannot see or has not changed is taken from the `old` row.
    pub(in crate::client) fn write(
        &self,
        words: &[u32],
        old: Option<(Row<'_>, AsRead<'_>)>,
        format: &RowFormat,
        kinds: Option<&dyn Kinds>,
    ) -> Result<Snapshot, ValueError> {
        let old = old.map(|(row, as_read)| {
            let read = self.read(row, format);
            (row.inline(format), as_read(&read).unwrap_or(read))
        });
        let base = old.as_ref().map(|(stored, seen)| Base { stored, seen });
        let words = convert_exactly(&self.plan.outgoing, self.own_name, words, base)?;
        // The server would disconnect or correct a client that broke the rules of its build.
        let (layout, lanes) = (self.server_type.layout(), LaneReader::inline(&words));
        format.finite.map_or(Ok(()), |_| finite::check(&layout, &mut lanes.clone()))?;
        if let Some(kinds) = kinds.filter(|_| self.server_type.has_typed_ref) {
            kinds::check(&layout, &mut lanes.clone(), kinds)?;
        }
        Ok(Snapshot::of_inline(&words, format))
    }
}

/// Converts what the client is to send. A value that does not fit is an error, unless the server's field has `clamp`.
fn convert_exactly(
    conversion: &Conversion<'_>,
    name: &'static str,
    words: &[u32],
    base: Option<Base<'_>>,
) -> Result<Vec<u32>, ValueError> {
    let mut misfit = None;
    let converted = conversion.convert(words, base, &mut |path, loss| {
        if loss == Loss::DoesNotFit && misfit.is_none() {
            let error = ValueError::from(ValueErrorKind::ServerBuild);
            misfit = Some(match path.split_once('.') {
                Some((_, field)) => error.in_field(name, field),
                None => error.in_type(name),
            });
        }
    });
    misfit.map_or(Ok(converted), Err)
}
