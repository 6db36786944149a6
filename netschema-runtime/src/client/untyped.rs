//! A client for tools, which connects to any game with no generated code.
//!
//! The server must admit [compatible clients](crate::ServerConfig::compatible_clients). It treats the tool as any other
//! client, so the game's screening, interest and audiences decide what the tool sees.
//!
//! ```
//! # use netschema_runtime::untyped::UntypedClient;
//! fn print_world(client: &UntypedClient) {
//!     for id in client.objects() {
//!         let health = client.state(id, "Vitals").and_then(|vitals| vitals.field("health").cloned());
//!         println!("{id} is a {:?} with the health {health:?}", client.kind_name(id));
//!     }
//! }
//! ```

use std::convert::Infallible;
use std::ops::Deref;

use web_time::Instant;

use super::config::ClientConfig;
use super::event::{ClientEvent, Event};
use super::facade::Client;
use super::translate::Build;
use crate::NetId;
use crate::net::transport::Transport;
use crate::protocol::notify::FieldChange;
use crate::protocol::rpc::{Call, CallInfo};
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, Protocol, RpcId, StateId};
use crate::replicate::rpc::RpcMessage;
use crate::value::codec::standalone::Payload;
use crate::value::codec::{DecodeError, DecodeErrorKind, LaneReader};
use crate::value::layout::ProtocolTables;
use crate::value::reflect::{self, Value};
use crate::value::snapshot::Snapshot;

/// The protocol of an [`UntypedClient`]. It declares nothing, so the server sees the fingerprint of an empty protocol.
///
/// In its events, a [`KindId`] or a [`StateId`] is an index into the [server's tables](Client::server_tables).
#[derive(Debug)]
pub enum Untyped {}

/// A call that has reached an [`UntypedClient`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NamedCall {
    /// The RPC's name.
    pub name: &'static str,
    /// The call, whose arguments are a struct.
    pub call: Call<Value>,
}

/// A change of a field that has `notify` in the server's build.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedChange {
    /// The state's name.
    pub state: &'static str,
    /// The field's name.
    pub field: &'static str,
    /// The value before.
    pub old: Value,
    /// The value now.
    pub new: Value,
}

impl Protocol for Untyped {
    type ServerRpc = Infallible;
    type ClientRpc = NamedCall;
    type Kind = KindId;
    type Notify = NamedChange;

    const TABLES: &'static ProtocolTables =
        &ProtocolTables { name: "Untyped", states: &[], objects: &[], rpcs: &[], inputs: &[], audiences: &[] };
    const STATE_READERS: &'static [fn(&mut LaneReader<'_>)] = &[];

    fn kind(id: KindId) -> Option<KindId> {
        Some(id)
    }

    fn server_rpc(_: RpcId, _: CallInfo, _: &[u8]) -> Result<Infallible, DecodeError> {
        Err(DecodeErrorKind::UnexpectedCall.into())
    }

    fn client_rpc(_: RpcId, _: CallInfo, _: &[u8]) -> Result<NamedCall, DecodeError> {
        Err(DecodeErrorKind::UnexpectedCall.into())
    }

    fn notify(_: StateId, _: u16, _: &mut LaneReader<'_>, _: &mut LaneReader<'_>, _: &mut dyn FnMut(NamedChange)) {}
}

/// A client that reads a world by name, and sends nothing of its own. A request that reaches it fails with
/// [`UnknownCall`](crate::CallErrorKind::UnknownCall).
///
/// It dereferences to a [`Client`] for everything that needs no types, such as [`objects`](Client::objects),
/// [`inspect`](Client::inspect), [`parent`](Client::parent) and the clocks.
#[derive(Debug)]
pub struct UntypedClient(Client<Untyped>);

impl UntypedClient {
    /// Like [`Client::connect`].
    pub fn connect(transport: impl Transport, config: ClientConfig) -> Self {
        Self(Client::with_build(Build::new(Tables::new(Untyped::TABLES), true), transport, config))
    }

    /// Like [`Client::receive`].
    pub fn receive(&mut self, now: Instant) {
        self.0.receive(now);
    }

    /// Like [`Client::send`].
    pub fn send(&mut self, now: Instant) {
        self.0.send(now);
    }

    /// Like [`Client::disconnect`].
    pub fn disconnect(&mut self) {
        self.0.disconnect();
    }

    /// Like [`Client::poll_event`].
    pub fn poll_event(&mut self) -> Option<ClientEvent<Untyped>> {
        loop {
            let event = match self.0.core.poll_event()? {
                Event::Call(call) => self.call(&call).map(ClientEvent::Rpc),
                Event::Notify { id, change, tick } => {
                    let id = if self.0.core.tables().is_holder(id.slot) { NetId::NONE } else { id };
                    self.change(&change).map(|change| ClientEvent::Notify { id, change, tick })
                }
                other => self.0.add_types(other),
            };
            if event.is_some() {
                return event;
            }
        }
    }

    fn call(&mut self, call: &RpcMessage) -> Option<NamedCall> {
        let rpc = self.0.core.tables().rpc(call.rpc);
        let words = Payload::Arguments(rpc.arguments).to_words(&call.args);
        let words = words.inspect_err(|error| self.0.core.on_unreadable(call, error)).ok()?;
        self.0.core.decline(call);
        let arguments = reflect::take(&rpc.arguments.layout(), &mut LaneReader::inline(&words)).named(rpc.name);
        Some(NamedCall { name: rpc.name, call: Call::new(call.info, arguments) })
    }

    fn change(&self, FieldChange { state, field, old, new }: &FieldChange) -> Option<NamedChange> {
        let tables = self.0.core.tables();
        let entry = tables.protocol.states[usize::from(state.0)];
        let field = entry.field_name((*field).into());
        let value = |value: &Snapshot| {
            reflect::read(tables.protocol, state.0.into(), &mut value.read(&tables.state(*state).format))
                .field(field)
                .cloned()
        };
        Some(NamedChange { state: entry.name, field, old: value(old)?, new: value(new)? })
    }

    fn state_id(&self, name: &str) -> Option<StateId> {
        let states = self.server_tables().states;
        states.binary_search_by_key(&name, |state| state.name).ok().map(|index| StateId(index as u16))
    }

    /// The name of an object's kind.
    pub fn kind_name(&self, id: NetId) -> Option<&'static str> {
        Some(self.0.core.tables().kind(self.0.kind(id)?).name)
    }

    /// The newest value of one of an object's states.
    pub fn state(&self, id: NetId, name: &str) -> Option<Value> {
        let (tables, state) = (self.0.core.tables(), self.state_id(name)?);
        let mut lanes = self.0.core.replica().get(id)?.object.newest().read(state, tables)?;
        Some(reflect::read(tables.protocol, state.0.into(), &mut lanes))
    }

    /// One of an object's states at its render time, as [`Client::sample`] gives it.
    pub fn sample_state(&self, id: NetId, name: &str) -> Option<Value> {
        self.0.sample_value(id, self.state_id(name)?)
    }
}

impl Deref for UntypedClient {
    type Target = Client<Untyped>;

    fn deref(&self) -> &Client<Untyped> {
        &self.0
    }
}
