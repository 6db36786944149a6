//! What a recording says about itself, and about each step of its match.

use std::fmt;

use crate::protocol::rpc::{CallInfo, Caller};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::value::codec::LaneReader;
use crate::value::codec::standalone::Payload;
use crate::value::layout::{Layout, ProtocolTables, RpcDescriptor};
use crate::value::reflect::{self, Value};
use crate::{ClientId, EndReason, NetId, RpcId, Tick};

/// Who made a recording, and so what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A server, which recorded every object, field and call.
    Server,
    /// A server, which recorded what the [observer](crate::Server::record_observer) with this id could see.
    Observer(ClientId),
    /// The client with this id, which recorded what it received.
    Client(ClientId),
}

impl Source {
    /// The observer or the client.
    pub fn client(self) -> Option<ClientId> {
        match self {
            Self::Server => None,
            Self::Observer(client) | Self::Client(client) => Some(client),
        }
    }
}

/// What holds for a whole recording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub source: Source,
    pub tick_rate: u32,
    /// The ticks between two updates at each level.
    pub periods: [u32; 3],
}

/// One step of a recording: a server's tick, or a packet that a client received. Its updates happened first, then its
/// calls, and then its ends. Several frames in a row can have the same tick.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Frame {
    /// The server's tick.
    pub tick: Tick,
    /// Whether frames before this one were [skipped](super::Recording::skipped_ticks).
    pub follows_gap: bool,
    /// Whether the client had received all that was in view when it joined. It is always true on a server.
    pub is_synced: bool,
    /// The bytes of the packets that the server sent to all its clients, or that the client received. It is 0 for a
    /// observer.
    pub packet_bytes: u64,
    /// How many clients those packets were for.
    pub clients: u32,
    /// The objects that arrived or changed.
    pub updates: Vec<Update>,
    /// The calls and the replies.
    pub calls: Vec<RecordedCall>,
    /// The objects that ended.
    pub ends: Vec<(NetId, EndReason)>,
}

/// An object that arrived or changed in a [`Frame`]. [`Reader::object`](super::Reader::object) has its new value.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Update {
    /// The object.
    pub id: NetId,
    /// Whether it arrived.
    pub is_new: bool,
    /// Whether it is known to have been at rest since its previous update. Otherwise it may have moved unseen.
    pub has_rested: bool,
}

/// A call, or the reply to one.
#[derive(Clone)]
pub struct RecordedCall {
    pub(super) rpc: RpcId,
    pub(super) descriptor: &'static RpcDescriptor,
    /// The layout of the reply, if it is one.
    pub(super) reply: Option<&'static Layout>,
    pub(super) info: CallInfo,
    pub(super) to: ClientId,
    /// The arguments or the reply, with their sequences inline.
    pub(super) words: Vec<u32>,
}

impl RecordedCall {
    /// Returns `None` for the report of a failure, and for arguments that cannot be decoded and so never ran.
    pub(super) fn of(message: &RpcMessage, tables: &'static ProtocolTables) -> Option<Self> {
        let descriptor = &tables.rpcs[usize::from(message.rpc.0)];
        let reply = match message.message_type {
            MessageType::Call => None,
            MessageType::Reply => Some(descriptor.reply?),
            MessageType::Failure(_) => return None,
        };
        let to = if reply.is_some() { Some(message.to) } else { message.sole_recipient(&descriptor.routing) };
        let (rpc, info, to) = (message.rpc, message.info, to.unwrap_or_default());
        let call = Self { rpc, descriptor, reply, info, to, words: Vec::new() };
        Some(Self { words: call.payload().to_words(&message.args).ok()?, ..call })
    }

    /// The call as a client would have received it.
    pub(crate) fn message(&self) -> Option<RpcMessage> {
        let args = self.payload().to_bytes(&self.words).ok()?.into();
        let message_type = if self.is_reply() { MessageType::Reply } else { MessageType::Call };
        Some(RpcMessage { rpc: self.rpc, message_type, info: self.info, to: self.to, args })
    }

    fn payload(&self) -> Payload {
        self.reply.map_or(Payload::Arguments(self.descriptor.arguments), Payload::Reply)
    }

    pub(super) fn layout(&self) -> Layout {
        self.reply.copied().unwrap_or_else(|| self.descriptor.arguments.layout())
    }

    /// Its RPC.
    pub fn rpc(&self) -> &'static RpcDescriptor {
        self.descriptor
    }

    /// Whether it is the reply to a request.
    pub fn is_reply(&self) -> bool {
        self.reply.is_some()
    }

    /// The object that it was made on, unless it is global.
    pub fn target(&self) -> Option<NetId> {
        self.info.target.some()
    }

    /// Who made it.
    pub fn caller(&self) -> Caller {
        self.info.caller
    }

    /// The client that it was for, if a server recorded a call for a single client.
    pub fn recipient(&self) -> Option<ClientId> {
        self.to.some()
    }

    /// Its arguments as a struct, or the reply.
    pub fn value(&self) -> Value {
        let value = reflect::take(&self.layout(), &mut LaneReader::inline(&self.words));
        if self.is_reply() { value } else { value.named(self.descriptor.name) }
    }

    /// The bytes that its [value](Self::value) takes on the wire.
    pub fn wire_bytes(&self) -> usize {
        self.payload().to_bytes(&self.words).map_or(0, |bytes| bytes.len())
    }
}

impl fmt::Debug for RecordedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut call = f.debug_struct("RecordedCall");
        call.field("rpc", &self.descriptor.name).field("target", &self.target()).field("value", &self.value());
        call.finish_non_exhaustive()
    }
}
