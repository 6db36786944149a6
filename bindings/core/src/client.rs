//! The client: it checks each argument, and converts between the plain format and lanes.

use std::collections::VecDeque;

use netschema_layout::{Callers, Recipients};
use netschema_runtime::__dynamic::{Dynamic, DynamicEvent, LaneReader};
use netschema_runtime::transport::Transport;
use netschema_runtime::{
    Call, CallErrorKind, ClientConfig, ClientEvent, ClientId, DisconnectReason, InputId, NetId, RpcId, StateId, Tick,
};

use crate::error::{Error, ErrorCode};
use crate::event::{CorrectionCode, DisconnectCode, EndCode, Event, EventKind, EventPart, FullEvent, NO_INDEX};
use crate::notify;
use crate::schema::{Schema, ValueType};
use crate::status::{ObjectInfo, Stats, Status};
use crate::write::write;

/// How many requests can wait for this client's reply. One more takes the place of the oldest, which then times out.
pub const MAX_OPEN_REQUESTS: usize = 4096;

/// Which value of a state is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Source {
    /// The newest value.
    Newest = 0,
    /// The value at the render time, with its `interpolate` fields between two updates.
    Sampled = 1,
    /// The newest value, if it arrived or changed when the client last received.
    Changed = 2,
}

/// Where a call goes. What its route does not use is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    /// The target, unless the call is `global`.
    pub object: u64,
    /// The recipient of a call with `to = client`.
    pub client: u32,
    /// The group of a global call to a named audience.
    pub group: u32,
}

/// A request that has arrived, with the number that its event gave it.
#[derive(Debug)]
struct OpenRequest {
    number: u64,
    rpc: RpcId,
    call: Call<Vec<u32>>,
}

/// One connection to a server, and the part of its world that is in view.
#[derive(Debug)]
pub struct Client {
    connection: netschema_runtime::Client<Dynamic>,
    schema: Schema,
    /// The event that was polled last.
    current: FullEvent,
    polled_events: u64,
    /// The other events of a field with `notify_elements`.
    pending: VecDeque<FullEvent>,
    /// By ascending number.
    requests: VecDeque<OpenRequest>,
    last_request: u64,
}

impl Client {
    /// Starts to join the server at the other end of `transport`.
    pub fn connect(schema: &Schema, transport: impl Transport, config: ClientConfig) -> Self {
        Self {
            connection: netschema_runtime::Client::connect_as(schema.tables(), transport, config),
            schema: schema.clone(),
            current: FullEvent::default(),
            polled_events: 0,
            pending: VecDeque::new(),
            requests: VecDeque::new(),
            last_request: 0,
        }
    }

    /// The client's schema.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The runtime's client, for what needs no types, such as `objects` and `seat_token`.
    pub fn connection(&self) -> &netschema_runtime::Client<Dynamic> {
        &self.connection
    }

    /// The runtime's client, for `receive`, `send`, `disconnect`, `reconnect_with` and `teleport`. Do not poll its events.
    pub fn connection_mut(&mut self) -> &mut netschema_runtime::Client<Dynamic> {
        &mut self.connection
    }

    /// The state of the connection, and the clocks.
    pub fn status(&self) -> Status {
        Status::of(&self.connection)
    }

    /// The connection's statistics.
    pub fn stats(&self) -> Stats {
        Stats::of(&self.connection)
    }

    /// What is known of an object that can be read or sampled.
    pub fn object(&self, object: u64) -> Option<ObjectInfo> {
        ObjectInfo::of(&self.connection, NetId::from_bits(object))
    }

    /// The next event. Poll until there is none, in every frame.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.current = FullEvent::default();
        while self.pending.is_empty() {
            let event = self.connection.poll_dynamic()?;
            self.flatten(event);
        }
        self.current = self.pending.pop_front()?;
        self.polled_events += 1;
        self.current.event.serial = self.polled_events;
        Some(self.current.event)
    }

    /// Fails unless the event with this serial is the one whose [parts](Self::event_part) can be read.
    pub fn check_event(&self, serial: u64) -> Result<(), Error> {
        if serial != 0 && serial == self.current.event.serial {
            return Ok(());
        }
        Err(Error::new(ErrorCode::StaleHandle, "an event's values can be read only until the next poll"))
    }

    /// A part of the event that was polled last. It is empty if the event has no such part.
    pub fn event_part(&self, part: EventPart) -> &[u8] {
        &self.current.parts[part as usize]
    }

    fn flatten(&mut self, event: DynamicEvent) {
        let event = match event {
            DynamicEvent::Notify { id, state, field, old, new, tick } => {
                let event = Event { field: field.into(), ..of_state(EventKind::Notify, id, state, tick) };
                let fields = self.schema.state(event.index).map_or(&[][..], ValueType::fields);
                return notify::raise(event, fields, [&old, &new], &mut self.pending);
            }
            DynamicEvent::Call { rpc, call } => Some(self.on_call(rpc, call)),
            DynamicEvent::Answered { request, rpc, target, result } => {
                let index = rpc.0.into();
                let event = Event { object: target.to_bits(), request, index, ..Event::of(EventKind::Answered) };
                Some(match result {
                    Ok(words) => FullEvent::from(event).with(EventPart::Value, plain(self.schema.reply(index), &words)),
                    Err(kind) => failed(event, self.schema.tables().rpcs[index as usize].name, &kind),
                })
            }
            DynamicEvent::Other(event) => self.flatten_other(event),
        };
        self.pending.extend(event);
    }

    fn on_call(&mut self, rpc: RpcId, mut call: Call<Vec<u32>>) -> FullEvent {
        let arguments = plain(self.schema.arguments(rpc.0.into()).ok(), &std::mem::take(&mut call.args));
        let mut event = Event {
            index: rpc.0.into(),
            client: call.caller.client().map_or(0, ClientId::to_bits),
            view_time: call.view_time.as_ticks(),
            by_owner: call.by_owner,
            group: call.group.unwrap_or(0),
            has_group: call.group.is_some(),
            ..of_object(EventKind::Call, call.target, call.tick)
        };
        if self.schema.reply(event.index).is_some() {
            if self.requests.len() == MAX_OPEN_REQUESTS {
                self.requests.pop_front();
            }
            self.last_request += 1;
            event.request = self.last_request;
            self.requests.push_back(OpenRequest { number: event.request, rpc, call });
        }
        FullEvent::from(event).with(EventPart::Value, arguments)
    }

    fn flatten_other(&self, event: ClientEvent<Dynamic>) -> Option<FullEvent> {
        let (client, object) =
            (|id: Option<_>| id.map_or(0, ClientId::to_bits), |id: Option<_>| id.map_or(0, NetId::to_bits));
        let event = match event {
            ClientEvent::Connected { client, .. } => {
                Event { client: client.to_bits(), ..Event::of(EventKind::Connected) }
            }
            ClientEvent::Reconnecting { reason, .. } => return Some(lost(EventKind::Reconnecting, &reason)),
            ClientEvent::Disconnected { reason, .. } => return Some(lost(EventKind::Disconnected, &reason)),
            ClientEvent::Reconnected { .. } => Event::of(EventKind::Reconnected),
            ClientEvent::Held { .. } => Event::of(EventKind::Held),
            ClientEvent::Synced { tick, .. } => of_object(EventKind::Synced, NetId::NONE, tick),
            ClientEvent::Spawned { id, kind, owner, parent, key, returned, predicted, tick, .. } => Event {
                index: kind.map_or(NO_INDEX, |kind| kind.0.into()),
                client: client(owner),
                parent: object(parent),
                predicted: object(predicted),
                key: key.unwrap_or(0),
                has_key: key.is_some(),
                returned,
                ..of_object(EventKind::Spawned, id, tick)
            },
            ClientEvent::SpawnWithdrawn { id, .. } => of_object(EventKind::SpawnWithdrawn, id, Tick(0)),
            ClientEvent::StateAdded { id, state, tick, .. } => of_state(EventKind::StateAdded, id, state, tick),
            ClientEvent::StateRemoved { id, state, tick, .. } => of_state(EventKind::StateRemoved, id, state, tick),
            ClientEvent::OwnerChanged { id, owner, tick, .. } => {
                Event { client: client(owner), ..of_object(EventKind::OwnerChanged, id, tick) }
            }
            ClientEvent::ParentChanged { id, parent, tick, .. } => {
                Event { parent: object(parent), ..of_object(EventKind::ParentChanged, id, tick) }
            }
            ClientEvent::Corrected { id, state, cause, tick, .. } => {
                Event { code: CorrectionCode::from(cause) as i32, ..of_state(EventKind::Corrected, id, state, tick) }
            }
            ClientEvent::Evicted { id, tick, .. } => of_object(EventKind::Evicted, id, tick),
            ClientEvent::Despawned { id, reason, tick, .. } => {
                Event { code: EndCode::from(reason) as i32, ..of_object(EventKind::Despawned, id, tick) }
            }
            ClientEvent::CallFailed { target, error, .. } => {
                let index = self.schema.tables().rpcs.iter().position(|rpc| rpc.name == error.rpc);
                let index = index.map_or(NO_INDEX, |index| index as u32);
                let event = Event { index, ..of_object(EventKind::CallFailed, target, Tick(0)) };
                return Some(failed(event, error.rpc, &error.kind));
            }
            ClientEvent::Clamped { id, field, .. } => {
                return Some(FullEvent::from(of_object(EventKind::Clamped, id, Tick(0))).with(EventPart::Text, field));
            }
            _ => return None,
        };
        Some(event.into())
    }

    fn is_singleton(&self, state: u32) -> bool {
        self.schema.tables().states[state as usize].descriptor.singleton
    }

    /// Reads one state of an object into `out`, and returns whether it is there. For a singleton, `object` is ignored.
    pub fn read(&self, object: u64, state: u32, source: Source, out: &mut [u8]) -> Result<bool, Error> {
        let (ty, id) = (self.schema.state(state)?, StateId(state as u16));
        ty.check_size(out.len())?;
        let is_singleton = self.is_singleton(state);
        let object = if is_singleton { self.connection.singleton_holder(id) } else { Some(NetId::from_bits(object)) };
        let Some(object) = object else { return Ok(false) };
        let mut read = |lanes: &mut LaneReader<'_>| ty.reader.read(lanes, out);
        Ok(match source {
            Source::Newest => self.connection.read_with(object, id, read),
            Source::Sampled => self.connection.sample_with(object, id, read),
            Source::Changed if let Some(has_changed) = self.connection.has_changed(object, id) => {
                has_changed && self.connection.read_with(object, id, read)
            }
            Source::Changed => {
                let mut is_found = false;
                self.connection.read_changed(id, |changed, lanes| {
                    if changed == object {
                        is_found = true;
                        read(lanes);
                    }
                });
                is_found
            }
        })
    }

    /// Reads a state of every object that has it, in no particular order. `values` has room for one value for each of
    /// `objects`. Returns how many objects there are, which can be more than were written.
    ///
    /// This allocates nothing, unless the server has another build.
    pub fn read_all(&self, state: u32, source: Source, objects: &mut [u64], values: &mut [u8]) -> Result<usize, Error> {
        let (ty, id) = (self.schema.state(state)?, StateId(state as u16));
        if objects.len().checked_mul(ty.shape.size) != Some(values.len()) {
            let (count, name, size, len) = (objects.len(), ty.name, ty.shape.size, values.len());
            let message = format_args!("each of {count} `{name}` takes {size} bytes, and the buffer has {len} in all");
            return Err(Error::new(ErrorCode::BufferSize, message));
        }
        if self.is_singleton(state) {
            return Ok(0);
        }
        let (mut count, mut places) = (0, objects.iter_mut().zip(values.chunks_exact_mut(ty.shape.size)));
        let read = |object: NetId, lanes: &mut LaneReader<'_>| {
            count += 1;
            if let Some((id, value)) = places.next() {
                *id = object.to_bits();
                ty.reader.read(lanes, value);
            }
        };
        match source {
            Source::Newest => self.connection.read_all(id, read),
            Source::Sampled => self.connection.sample_all(id, read),
            Source::Changed => self.connection.read_changed(id, read),
        }
        Ok(count)
    }

    /// Whether this client is in the audience of a field, given its index among the fields in the order of their names.
    pub fn sees(&self, object: u64, state: u32, field: u32) -> Result<bool, Error> {
        let ty = self.schema.state(state)?;
        if field as usize >= ty.fields().len() {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                format_args!("`{}` has no field number {field}", ty.name),
            ));
        }
        Ok(self.connection.sees_index(NetId::from_bits(object), StateId(state as u16), field as u16))
    }

    /// Whether [`set`](Self::set) may write a state of an object.
    pub fn can_set(&self, object: u64, state: u32) -> Result<bool, Error> {
        self.schema.state(state)?;
        Ok(self.connection.can_set_with(NetId::from_bits(object), StateId(state as u16)))
    }

    /// Writes a state with `authority = owner` of an object that this client owns.
    pub fn set(&mut self, object: u64, state: u32, value: &[u8]) -> Result<(), Error> {
        let ty = self.schema.state(state)?;
        ty.check_size(value.len())?;
        Ok(self.connection.set_with(
            NetId::from_bits(object),
            StateId(state as u16),
            &|buffer| write(&ty.shape, value, buffer),
            &|lanes, buffer| {
                let mut old = vec![0; ty.shape.size];
                ty.reader.read(lanes, &mut old);
                write(&ty.shape, &old, buffer)
            },
        )?)
    }

    /// Gives the player's controls, once a frame. Returns the number of ticks that they went to.
    pub fn input(&mut self, input: u32, value: &[u8]) -> Result<u32, Error> {
        let ty = self.schema.input(input)?;
        ty.check_size(value.len())?;
        Ok(self.connection.input_with(InputId(input as u16), &|buffer| write(&ty.shape, value, buffer))?)
    }

    /// Makes a call. Returns the number that its [`Answered`](EventKind::Answered) event will have, or 0 if it has no reply.
    pub fn call(&mut self, rpc: u32, to: Destination, arguments: &[u8]) -> Result<u64, Error> {
        let ty = self.schema.arguments(rpc)?;
        ty.check_size(arguments.len())?;
        // A Rust caller's signature has only the arguments that the route uses.
        let routing = &self.schema.tables().rpcs[rpc as usize].routing;
        if routing.from == Callers::Server {
            return Err(Error::of_call(ty.name, &CallErrorKind::NotAllowed));
        }
        let to = (
            if routing.global { NetId::NONE } else { NetId::from_bits(to.object) },
            if routing.to == Recipients::Client { ClientId::from_bits(to.client) } else { ClientId::NONE },
            (routing.global && matches!(routing.to, Recipients::Audience(_))).then_some(to.group),
        );
        let sent = self.connection.call_with(RpcId(rpc as u16), to, &|buffer| write(&ty.shape, arguments, buffer));
        sent.map_err(|kind| Error::of_call(ty.name, &kind))
    }

    /// Answers the request of a [`Call`](EventKind::Call) event, now or later. After an error the request stays open.
    pub fn reply(&mut self, request: u64, rpc: u32, reply: &[u8]) -> Result<(), Error> {
        let name = self.schema.arguments(rpc)?.name;
        let found = self.requests.binary_search_by_key(&request, |open| open.number).ok();
        let found = found.filter(|&index| u32::from(self.requests[index].rpc.0) == rpc).zip(self.schema.reply(rpc));
        let Some((index, ty)) = found else {
            let message = format_args!("no `{name}` with the number {request} is waiting for a reply");
            return Err(Error::new(ErrorCode::StaleHandle, message));
        };
        ty.check_size(reply.len())?;
        let OpenRequest { rpc, call, .. } = &self.requests[index];
        let sent = self.connection.reply_with(*rpc, call, &|buffer| write(&ty.shape, reply, buffer));
        sent.map(|()| _ = self.requests.remove(index)).map_err(|kind| Error::of_call(name, &kind))
    }
}

fn plain(ty: Option<&ValueType>, words: &[u32]) -> Vec<u8> {
    let Some(ty) = ty else { return Vec::new() };
    let mut value = vec![0; ty.shape.size];
    ty.reader.read(&mut LaneReader::inline(words), &mut value);
    value
}

fn of_object(kind: EventKind, id: NetId, tick: Tick) -> Event {
    Event { object: id.to_bits(), tick: tick.0, ..Event::of(kind) }
}

fn of_state(kind: EventKind, id: NetId, state: StateId, tick: Tick) -> Event {
    Event { index: state.0.into(), ..of_object(kind, id, tick) }
}

fn lost(kind: EventKind, reason: &DisconnectReason) -> FullEvent {
    let event = Event { code: DisconnectCode::from(reason) as i32, ..Event::of(kind) };
    FullEvent::from(event).with(EventPart::Text, reason.to_string())
}

fn failed(event: Event, rpc: &str, kind: &CallErrorKind) -> FullEvent {
    let Error { code, message } = Error::of_call(rpc, kind);
    FullEvent::from(Event { code: code as i32, ..event }).with(EventPart::Text, message)
}
