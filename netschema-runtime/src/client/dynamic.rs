//! A client whose protocol is loaded from a description, on which `netschema-bindings` builds the clients of other
//! languages.
//!
//! It takes the same paths as a typed client. Where that one calls generated code, this one calls a closure that reads or
//! appends a value's lanes. Every id is an index into the loaded tables, and one that is out of range panics.

use std::convert::Infallible;
use std::sync::Arc;

use netschema_layout::Arena;
use netschema_layout::file::{FileError, read_description};

use super::event::Event;
pub use super::prediction::Stepped;
use super::prediction::Stepper;
use super::translate::Build;
use crate::net::transport::Transport;
pub use crate::protocol::elements::Comparable;
use crate::protocol::loaded;
use crate::protocol::rpc::{CallInfo, Dispatch, Outcome, Outgoing};
use crate::protocol::tables::Tables;
use crate::replicate::state::ReplicaObject;
use crate::value::codec::kinds;
use crate::value::codec::standalone::{self, Payload};
pub use crate::value::codec::{LaneReader, QuantizeBuffer, shift_words};
use crate::value::format::RowFormat;
use crate::value::heap::Row;
use crate::value::layout::{Authority, ProtocolTables, TypeDescriptor};
use crate::{
    Call, CallErrorKind, Client, ClientConfig, ClientEvent, ClientId, DecodeError, DecodeErrorKind, Error, InputError,
    InputId, KindId, NetId, Predictable, PredictedObjects, PredictedSet, Protocol, RpcId, StateId, Step, Tick,
    ValueError,
};

/// Appends the lanes of one value.
pub type Quantize<'a> = &'a dyn Fn(&mut QuantizeBuffer) -> Result<(), ValueError>;

/// Reads a value and appends it again, as a game does that writes back what it has read.
pub type Requantize<'a> = &'a dyn Fn(&mut LaneReader<'_>, &mut QuantizeBuffer) -> Result<(), ValueError>;

/// Stands in for the protocol of a client that has [loaded](load) its tables.
#[derive(Debug)]
pub enum Dynamic {}

impl Protocol for Dynamic {
    type ServerRpc = Infallible;
    type ClientRpc = Infallible;
    type Kind = KindId;
    type Notify = Infallible;

    const TABLES: &'static ProtocolTables = super::untyped::Untyped::TABLES;
    const STATE_READERS: &'static [fn(&mut LaneReader<'_>)] = &[];

    fn kind(id: KindId) -> Option<KindId> {
        Some(id)
    }

    fn server_rpc(_: RpcId, _: CallInfo, _: &[u8]) -> Result<Infallible, DecodeError> {
        Err(DecodeErrorKind::UnexpectedCall.into())
    }

    fn client_rpc(_: RpcId, _: CallInfo, _: &[u8]) -> Result<Infallible, DecodeError> {
        Err(DecodeErrorKind::UnexpectedCall.into())
    }

    fn notify(_: StateId, _: u16, _: &mut LaneReader<'_>, _: &mut LaneReader<'_>, _: &mut dyn FnMut(Infallible)) {}
}

/// Checks a description and returns its tables. Equal descriptions share one copy, which is never freed.
pub fn load(description: &[u8]) -> Result<&'static ProtocolTables, FileError> {
    let arena = Arena::default();
    read_description(description, &arena)?;
    loaded::intern(description, &arena)
}

/// The words of a value, with its sequences inline. A value that `is_client_written` may be infinite only where its
/// field allows that.
pub fn words(quantize: Quantize<'_>, is_client_written: bool) -> Result<Vec<u32>, ValueError> {
    standalone::words(|buffer| {
        buffer.set_client_written(is_client_written);
        quantize(buffer)
    })
}

/// An event. Its values are words with their sequences inline.
#[derive(Debug)]
#[expect(missing_docs, reason = "the fields are those of the typed events")]
pub enum DynamicEvent {
    Call {
        rpc: RpcId,
        call: Call<Vec<u32>>,
    },
    /// `old` and `new` are the whole state, of which only the one field has meaning.
    Notify {
        id: NetId,
        state: StateId,
        field: u16,
        old: Vec<u32>,
        new: Vec<u32>,
        tick: Tick,
    },
    Answered {
        request: u64,
        rpc: RpcId,
        target: NetId,
        result: Result<Vec<u32>, CallErrorKind>,
    },
    /// An event that has no value of the protocol's.
    Other(ClientEvent<Dynamic>),
}

impl Client<Dynamic> {
    /// Like [`Client::connect`], for the protocol of `tables`.
    pub fn connect_as(tables: &'static ProtocolTables, transport: impl Transport, config: ClientConfig) -> Self {
        Self::with_build(Build::new(Tables::new(tables), false), transport, config)
    }

    fn own_tables(&self) -> &'static ProtocolTables {
        self.core.build().own.protocol
    }

    fn descriptor(&self, state: StateId) -> &'static TypeDescriptor {
        self.own_tables().states[usize::from(state.0)].descriptor
    }

    /// Takes the place of [`Client::poll_event`], which cannot read this client's calls.
    pub fn poll_dynamic(&mut self) -> Option<DynamicEvent> {
        loop {
            let event = match self.core.poll_event()? {
                Event::Call(call) => {
                    let arguments = self.core.build().own.rpc(call.rpc).arguments;
                    let words = Payload::Arguments(arguments).to_words(&call.args);
                    let words = words.inspect_err(|error| self.core.on_unreadable(&call, error)).ok();
                    words.map(|words| DynamicEvent::Call { rpc: call.rpc, call: Call::new(call.info, words) })
                }
                Event::Notify { id, change, tick } => {
                    let id = if self.core.tables().is_holder(id.slot) { NetId::NONE } else { id };
                    let format = &self.core.build().own.state(change.state).format;
                    let [old, new] = [&change.old, &change.new].map(|value| value.row().inline(format).to_vec());
                    Some(DynamicEvent::Notify { id, state: change.state, field: change.field, old, new, tick })
                }
                Event::Answered(Outcome { request, rpc, target, result }) => {
                    let read = |bytes: Arc<[u8]>| match self.core.build().own.rpc(rpc).reply {
                        Some(layout) => Payload::Reply(layout).to_words(&bytes).map_err(CallErrorKind::BadReply),
                        None => Err(CallErrorKind::UnknownCall),
                    };
                    let result = result.map_err(|failure| failure.kind(target)).and_then(read);
                    Some(DynamicEvent::Answered { request: request.0, rpc, target, result })
                }
                other => self.add_types(other).map(DynamicEvent::Other),
            };
            if event.is_some() {
                return event;
            }
        }
    }

    /// The object that holds a singleton, which the other methods then take as its id.
    pub fn singleton_holder(&self, state: StateId) -> Option<NetId> {
        self.core.tables().holder_of(self.server_state(state)?)
    }

    /// Whether an object's state arrived, changed or was removed in the last `receive`. For a state that its owner writes, only
    /// [`read_changed`](Self::read_changed) can tell, and this returns `None`.
    pub fn has_changed(&self, id: NetId, state: StateId) -> Option<bool> {
        let has_changed = || self.server_state(state).is_some_and(|state| self.core.replica().has_changed(id, state));
        (self.descriptor(state).authority != Authority::Owner).then(has_changed)
    }

    /// Like [`Client::read_into`].
    pub fn read_with(&self, id: NetId, state: StateId, mut read: impl FnMut(&mut LaneReader<'_>)) -> bool {
        let mut is_found = false;
        self.read_each(self.core.replica().get(id).into_iter(), state, |_, lanes| {
            is_found = true;
            read(lanes);
        });
        is_found
    }

    /// Like [`Client::iter`], for a state that is no singleton.
    #[inline]
    pub fn read_all(&self, state: StateId, read: impl FnMut(NetId, &mut LaneReader<'_>)) {
        self.read_each(self.core.replica().iter(), state, read);
    }

    /// Like [`Client::changed`].
    pub fn read_changed(&self, state: StateId, read: impl FnMut(NetId, &mut LaneReader<'_>)) {
        let descriptor = self.descriptor(state);
        let changed = self.changed_state(state, descriptor.authority == Authority::Owner, descriptor.singleton);
        self.read_each(changed, state, read);
    }

    #[inline]
    fn read_each<'a>(
        &'a self,
        copies: impl Iterator<Item = &'a ReplicaObject>,
        state: StateId,
        mut read: impl FnMut(NetId, &mut LaneReader<'_>),
    ) {
        let (is_owned, mut scratch) = (self.descriptor(state).authority == Authority::Owner, Vec::new());
        for copy in copies {
            if let Some(mut lanes) = self.read_state(copy, state, is_owned, &mut scratch) {
                read(copy.object.id, &mut lanes);
            }
        }
    }

    /// Like [`Client::sample_into`].
    pub fn sample_with(&self, id: NetId, state: StateId, read: impl FnOnce(&mut LaneReader<'_>)) -> bool {
        let descriptor = self.descriptor(state);
        let (layout, is_owned) = (descriptor.layout(), descriptor.authority == Authority::Owner);
        self.played(id).and_then(|played| self.sample_lanes(&played, (state, &layout), is_owned, read)).is_some()
    }

    /// Like [`Client::samples`], for a state that is no singleton.
    #[inline]
    pub fn sample_all(&self, state: StateId, mut read: impl FnMut(NetId, &mut LaneReader<'_>)) {
        let descriptor = self.descriptor(state);
        let (layout, is_owned) = (descriptor.layout(), descriptor.authority == Authority::Owner);
        self.core.playback().shown(self.core.replica()).for_each(|played| {
            self.sample_lanes(&played, (state, &layout), is_owned, |lanes| read(played.id(), lanes));
        });
    }

    /// Like [`Client::sees`], given the field's index in its descriptor.
    pub fn sees_index(&self, id: NetId, state: StateId, field: u16) -> bool {
        self.sees_field(id, state, Some(field))
    }

    /// Like [`Client::can_set`].
    pub fn can_set_with(&self, id: NetId, state: StateId) -> bool {
        self.can_set_state(id, state)
    }

    /// Like [`Client::set`].
    pub fn set_with(
        &mut self,
        id: NetId,
        state: StateId,
        quantize: Quantize<'_>,
        requantize: Requantize<'_>,
    ) -> Result<(), Error> {
        if let Some(translator) = self.core.translator().cloned() {
            let as_read =
                |words: &[u32]| standalone::words(|buffer| requantize(&mut LaneReader::inline(words), buffer));
            return self.set_translated(&translator, id, state, &standalone::words(quantize)?, &as_read);
        }
        kinds::check_quantized(self.descriptor(state), quantize, self.core.replica())?;
        let requantize = |buffer: &mut QuantizeBuffer, format: &RowFormat, row: Row<'_>| {
            buffer.start_row(format);
            requantize(&mut LaneReader::new(row, format), buffer).is_ok()
        };
        self.core.set(
            id,
            state,
            |buffer, format, _, _| {
                buffer.start_row(format);
                Ok(quantize(buffer)?)
            },
            requantize,
        )
    }

    /// Like [`Client::input`].
    pub fn input_with(&mut self, input: InputId, quantize: Quantize<'_>) -> Result<u32, InputError> {
        self.give_input(input, quantize)
    }

    /// Makes a call, and returns the number of its request, or 0 if it has no reply. `to` is the recipient of a call
    /// with `to = client`, and `group` has the recipients of a global call to a named audience.
    pub fn call_with(
        &mut self,
        rpc: RpcId,
        (target, to, group): (NetId, ClientId, Option<u32>),
        quantize: Quantize<'_>,
    ) -> Result<u64, CallErrorKind> {
        let args = Payload::Arguments(self.core.build().own.rpc(rpc).arguments).to_bytes(&words(quantize, false)?)?;
        Ok(self.dispatch(Outgoing { rpc, target, to, group, args })?.1.0)
    }

    /// Like [`Call::reply`].
    pub fn reply_with<R>(&mut self, rpc: RpcId, call: &Call<R>, quantize: Quantize<'_>) -> Result<(), CallErrorKind> {
        let layout = self.core.build().own.rpc(rpc).reply.ok_or(CallErrorKind::UnknownCall)?;
        let args = Payload::Reply(layout).to_bytes(&words(quantize, false)?)?;
        self.answer(Outgoing { rpc, target: call.target, to: ClientId::NONE, group: None, args }, call.back)
    }

    /// Like [`PredictedSet::update`], but returns only the tick of a rollback. Each call of [`Stepped::read`] is given a
    /// value to copy, which is `like` if there is no other.
    pub fn predict_with<S: Predictable<Dynamic, M>, I, M>(
        &mut self,
        set: &mut PredictedSet<S>,
        like: &S,
        (input, read): (InputId, &dyn Fn(&mut LaneReader<'_>) -> I),
        step: impl FnMut(&mut PredictedObjects<'_, S>, &I, Step),
    ) -> Option<Tick> {
        set.fill_like(like);
        Some(set.advance(self, Stepper { input, read, step })?.tick)
    }
}
