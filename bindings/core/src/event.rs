//! An event as one flat struct, which C can declare and JavaScript can read at fixed offsets.

use netschema_runtime::{Correction, DisconnectReason, EndReason};

/// Stands where an event or an object has no index of a kind, a state or an RPC.
pub const NO_INDEX: u32 = 0xFFFF_FFFF;

/// What has happened. Each comment names the fields and the parts of the event that have meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum EventKind {
    /// The server has accepted this client, whose id is `client`.
    #[default]
    Connected = 0,
    /// The connection is lost, and the client is trying to return. `code` is a disconnect code, and the text explains it.
    Reconnecting = 1,
    /// The client has its seat again.
    Reconnected = 2,
    /// The server is holding back this client's state.
    Held = 3,
    /// Everything that was in view has arrived by `tick`.
    Synced = 4,
    /// `object` has arrived in `tick`. `index` is its kind and `client` its owner. It also has `parent`, `predicted`,
    /// `returned`, and `key` if `has_key`.
    Spawned = 5,
    /// The server has not confirmed the predicted spawn `object`.
    SpawnWithdrawn = 6,
    /// `object` has gained the state `index` in `tick`.
    StateAdded = 7,
    /// `object` has lost the state `index` in `tick`.
    StateRemoved = 8,
    /// `object` has the owner `client` since `tick`.
    OwnerChanged = 9,
    /// `object` has the parent `parent` since `tick`.
    ParentChanged = 10,
    /// The `notify` field `field` of the state `index` of `object` has changed in `tick`, from the old value to the value.
    Notify = 11,
    /// Like a notification, for a field with `notify_elements` that has gained the value. The element is at `position` in
    /// a list or an array, and has the key in a map. An element of a set is the key, and has no value.
    ElementAdded = 12,
    /// Likewise, an element has changed from the old value to the value.
    ElementChanged = 13,
    /// Likewise, an element is gone. Its last value is the old value.
    ElementRemoved = 14,
    /// The server has overruled this client's writes to the state `index` of `object` in `tick`. `code` is a correction code.
    Corrected = 15,
    /// `object` has been dropped from the cache in `tick`.
    Evicted = 16,
    /// `object` has ended in `tick`, and can be read until the next event is polled. `code` is an end code.
    Despawned = 17,
    /// The RPC `index` is to run on `object`, with the value as its arguments. `client` is the caller, or 0 for the server.
    /// It also has `tick`, `view_time`, `by_owner`, and `group` if `has_group`. If `request` is not 0, reply to it.
    Call = 18,
    /// This client's `request` of the RPC `index` on `object` has ended. If `code` is 0, the value is the reply. Otherwise
    /// `code` is an error code, and the text explains it.
    Answered = 19,
    /// A call of the RPC `index` on `object` has failed. `code` is an error code, and the text explains it.
    CallFailed = 20,
    /// A server of another build has sent a value for `object` that does not fit the field which the text names.
    Clamped = 21,
    /// The connection has ended. `code` is a disconnect code, and the text explains it. This is the last event.
    Disconnected = 22,
}

/// An event. A field that its kind does not name is 0, except that `index` is then `NO_INDEX`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Event {
    /// The object, or 0 for a singleton or a global call.
    pub object: u64,
    /// The server's tick.
    pub tick: u64,
    /// The object's parent, or 0.
    pub parent: u64,
    /// The provisional id of the predicted spawn whose place the object takes, or 0.
    pub predicted: u64,
    /// The key of an object that was placed in a map.
    pub key: u64,
    /// The number of a request. Requests that are made and requests that arrive are numbered apart.
    pub request: u64,
    /// What the caller was looking at, in ticks.
    pub view_time: f64,
    /// What has happened.
    pub kind: EventKind,
    /// The index of a kind, a state or an RPC.
    pub index: u32,
    /// The index of a state's field, among its fields in the order of their names.
    pub field: u32,
    /// The index of an element.
    pub position: u32,
    /// A client's id, or 0.
    pub client: u32,
    /// The group that a call was sent to.
    pub group: u32,
    /// Why it happened.
    pub code: i32,
    /// Whether `key` has meaning.
    pub has_key: bool,
    /// Whether `group` has meaning.
    pub has_group: bool,
    /// Whether the object returns from the client's cache.
    pub returned: bool,
    /// Whether the caller owned the target.
    pub by_owner: bool,
    /// Counts the events of a client, from 1.
    pub serial: u64,
}

/// The data that an event can have beside its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum EventPart {
    /// A new value, a call's arguments or a reply.
    Value = 0,
    /// The value before a change.
    Old = 1,
    /// The key of a map's entry, or the element of a set.
    Key = 2,
    /// A message in UTF-8.
    Text = 3,
}

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum DisconnectCode {
    /// The client left.
    Left = 0,
    /// The game kicked the client.
    Kicked = 1,
    /// The game refused the client's credentials.
    Refused = 2,
    /// The server has as many clients as it allows.
    Full = 3,
    /// The server is not accepting new clients.
    NotAccepting = 4,
    /// The server has shut down.
    ShutDown = 5,
    /// Another connection has taken this client's seat.
    Replaced = 6,
    /// The seat is no longer kept.
    NoSeat = 7,
    /// Nothing was heard for too long.
    TimedOut = 8,
    /// This game left its event queue full.
    ClientNotPolling = 9,
    /// The server's game left its event queue full.
    ServerNotPolling = 10,
    /// The two builds have incompatible protocols.
    Mismatch = 11,
    /// The two builds have different wire formats.
    WireVersion = 12,
    /// One end broke the protocol.
    Violation = 13,
    /// The other end closed the connection.
    Closed = 14,
    /// The edge server has lost its origin.
    Edge = 15,
    /// The transport failed, as with a wrong certificate.
    Transport = 16,
}

impl From<&DisconnectReason> for DisconnectCode {
    fn from(reason: &DisconnectReason) -> Self {
        match reason {
            DisconnectReason::Left => Self::Left,
            DisconnectReason::Kicked(_) => Self::Kicked,
            DisconnectReason::Refused(_) => Self::Refused,
            DisconnectReason::Full => Self::Full,
            DisconnectReason::NotAccepting => Self::NotAccepting,
            DisconnectReason::ShutDown(_) => Self::ShutDown,
            DisconnectReason::Replaced => Self::Replaced,
            DisconnectReason::NoSeat => Self::NoSeat,
            DisconnectReason::TimedOut => Self::TimedOut,
            DisconnectReason::ClientNotPolling => Self::ClientNotPolling,
            DisconnectReason::ServerNotPolling => Self::ServerNotPolling,
            DisconnectReason::Mismatch { .. } => Self::Mismatch,
            DisconnectReason::WireVersion { .. } => Self::WireVersion,
            DisconnectReason::Violation(_) => Self::Violation,
            DisconnectReason::Edge(_) => Self::Edge,
            DisconnectReason::Transport(_) => Self::Transport,
            _ => Self::Closed,
        }
    }
}

/// Why an object ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum EndCode {
    /// The server destroyed it.
    Destroyed = 0,
    /// It left this client's view, and may come back under the same id.
    OutOfView = 1,
    /// It left this client's view, and will either return or be evicted.
    Cached = 2,
    /// The server has stopped replicating it, and the game may keep it.
    TornOff = 3,
}

impl From<EndReason> for EndCode {
    fn from(reason: EndReason) -> Self {
        match reason {
            EndReason::OutOfView => Self::OutOfView,
            EndReason::Cached => Self::Cached,
            EndReason::TornOff => Self::TornOff,
            _ => Self::Destroyed,
        }
    }
}

/// Why the server overruled a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum CorrectionCode {
    /// The object has had another owner, and is back.
    Reassigned = 0,
    /// The game on the server wrote the state.
    Overwritten = 1,
    /// The write was refused.
    Refused = 2,
    /// The validator put another value in its place.
    Amended = 3,
}

impl From<Correction> for CorrectionCode {
    fn from(cause: Correction) -> Self {
        match cause {
            Correction::Reassigned => Self::Reassigned,
            Correction::Refused => Self::Refused,
            Correction::Amended => Self::Amended,
            _ => Self::Overwritten,
        }
    }
}

/// An event with its data, which is indexed by [`EventPart`].
#[derive(Debug, Default)]
pub(crate) struct FullEvent {
    pub event: Event,
    pub parts: [Vec<u8>; 4],
}

impl FullEvent {
    pub(crate) fn with(mut self, part: EventPart, bytes: impl Into<Vec<u8>>) -> Self {
        self.parts[part as usize] = bytes.into();
        self
    }
}

impl From<Event> for FullEvent {
    fn from(event: Event) -> Self {
        Self { event, parts: Default::default() }
    }
}

impl Event {
    pub(crate) fn of(kind: EventKind) -> Self {
        Self { kind, index: NO_INDEX, ..Self::default() }
    }
}
