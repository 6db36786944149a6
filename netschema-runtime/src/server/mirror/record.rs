//! What goes through the [pipe](super::pipe) between an origin and one edge.

use std::net::SocketAddr;

use super::levels::Distant;
use super::message::RunId;
use super::rule::ClientRule;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::mask::{Block, Mask};
use crate::net::connection::ControlDatagram;
use crate::protocol::rpc::Failure;
use crate::replicate::owner_write::FieldSet;
use crate::replicate::rpc::RpcMessage;
use crate::server::route::{Placement, Routed};
use crate::value::wire::{BAD_FIELD, Bytes, Field, fields};
use crate::{ClientId, DisconnectReason, NetId, Tick};

/// A record from the origin.
#[derive(Debug)]
pub(super) enum Bulletin {
    /// The first.
    Start(Start),
    /// One for each tick after that. It takes effect together with the tick's frame.
    Tick(Vec<Order>),
    /// A frame that the edge has missed.
    Repair { tick: Tick, frame: Bytes },
}

/// An edge's first tick.
#[derive(Debug)]
pub(super) struct Start {
    pub run: RunId,
    pub tick: Tick,
    pub tick_rate: u32,
    pub inputs_only: bool,
    /// Has every handler so far, and nothing else.
    pub frame: Bytes,
    pub orders: Vec<Order>,
}

/// The next slots of an edge's [snapshot](super::snapshot).
#[derive(Clone, Debug)]
pub(in crate::server) struct Part {
    pub slots: Bytes,
    pub is_last: bool,
}

/// What the origin has an edge do in one tick.
#[derive(Clone, Debug)]
pub(in crate::server) enum Order {
    /// The edge may give its clients the ids from `first` on.
    Ids {
        first: u32,
        count: u32,
    },
    Welcome(ClientId),
    /// The game has been told that the client has joined, so it may be sent state.
    Start(ClientId),
    Disconnect(ClientId, DisconnectReason),
    Rule(ClientId, ClientRule),
    Call(Routed, Placement),
    /// Word that a client's call has failed.
    Notice(RpcMessage),
    /// The client's inputs up to `newest` reached the origin in this tick.
    InputsArrived {
        client: ClientId,
        newest: Tick,
    },
    /// It takes effect after everything else in its tick.
    Load(Part),
}

/// What an edge tells its origin. A record is a list of these.
#[derive(Debug)]
pub(in crate::server) enum Note {
    Inputs {
        client: ClientId,
        newest: Tick,
        inputs: Bytes,
    },
    Call(ClientId, RpcMessage),
    Write {
        client: ClientId,
        id: NetId,
        state: u16,
        write_epoch: u64,
        row: Bytes,
        covered: FieldSet,
        /// The writer's roles for the object, which only its edge knows.
        roles: u32,
    },
    /// No client needs to hear more of these dead objects, so their slots may be used again.
    Buried(Block, Mask),
    Failed {
        routed: Routed,
        client: ClientId,
        failure: Failure,
    },
    Asks {
        client: ClientId,
        credentials: Bytes,
        address: Option<SocketAddr>,
    },
    /// The client has its welcome.
    Ready(ClientId),
    Gone(ClientId, DisconnectReason),
    IdsWanted,
    Missed(Tick),
    /// The edge's clients have acknowledged everything up to this tick.
    Settled(Tick),
    /// The edge has loaded one more part of its snapshot.
    Loaded,
    /// The blocks in which a client's levels have changed.
    Levels(ClientId, Vec<(Block, Distant)>),
}

fields!(struct Block { 0 });
fields!(struct Mask { 0 });
fields!(struct Start { run, tick, tick_rate, inputs_only, frame, orders });
fields!(struct Part { slots, is_last });
fields!(enum Bulletin { 0 Start(start), 1 Tick(orders), 2 Repair { tick, frame } });
fields!(enum Order {
    0 InputsArrived { client, newest },
    1 Call(routed, placement),
    2 Rule(client, rule),
    3 Notice(notice),
    4 Welcome(client),
    5 Start(client),
    6 Disconnect(client, reason),
    7 Ids { first, count },
    8 Load(part),
});
fields!(enum Note {
    0 Inputs { client, newest, inputs },
    1 Call(client, call),
    2 Write { client, id, state, write_epoch, row, covered, roles },
    3 Buried(block, objects),
    4 Failed { routed, client, failure },
    5 Asks { client, credentials, address },
    6 Ready(client),
    7 Gone(client, reason),
    8 IdsWanted,
    9 Missed(tick),
    10 Settled(tick),
    11 Loaded,
    12 Levels(client, changes),
});

/// As a client would be told it, but with the text of a transport's failure.
impl Field for DisconnectReason {
    fn put(&self, out: &mut BitWriter) {
        let failure = if let Self::Transport(text) = self { Some(text.clone()) } else { None };
        (failure, Bytes::from(ControlDatagram::Close(self.clone()).to_bytes())).put(out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        let (failure, notice) = <(Option<String>, Bytes)>::get(input)?;
        match ControlDatagram::parse(&notice) {
            Some(ControlDatagram::Close(reason)) => Ok(failure.map_or(reason, Self::Transport)),
            _ => Err(BAD_FIELD),
        }
    }
}
