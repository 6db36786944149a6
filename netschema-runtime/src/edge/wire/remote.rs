//! Serde's view of the types from lower layers that an origin and its edges exchange.
//!
//! The definitions are repeated here so that the other layers need not derive its traits. The compiler checks each copy against the
//! original: a field or a variant that is added there is an error here.

use std::net::SocketAddr;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::encoding::{Bytes, bytes};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::interest::{Axes, HandlerSetting, HandlerSpec, Merge, Overrides, Region, Viewpoint};
use crate::net::connection::{ControlDatagram, SeatGrant};
use crate::protocol::RpcId;
use crate::protocol::rpc::{CallInfo, Caller, Failure, RequestId, ReturnPath};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::server::seam::{
    Acceptance, Application, ClientCommand, ClientSetting, ObjectSetting, RoutedCall, RulesAtCall,
};
use crate::world::store::Relation;
use crate::{Bandwidth, ClientId, ConnectionStats, DisconnectReason, NetId, Relevance, SeatToken, Tick, ViewTime};

/// Implements serde's traits for a type from a copy of its definition. The impls are no part of the public API.
macro_rules! remote {
    ($keyword:tt $name:ident $($body:tt)*) => {
        const _: () = {
            use $name as Original;

            #[derive(Serialize, Deserialize)]
            #[serde(remote = "Original")]
            $keyword Definition $($body)*

            #[doc(hidden)]
            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    Definition::serialize(self, serializer)
                }
            }

            #[doc(hidden)]
            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Definition::deserialize(deserializer)
                }
            }
        };
    };
}

remote! { struct Slot(u32); }
remote! { struct Block(u32); }
remote! { struct Mask(u64); }
remote! { struct ViewTime { tick: Tick, part: u8 } }

remote! { struct RpcId(u16); }
remote! { struct RequestId(u64); }
remote! { struct ReturnPath { origin: ClientId, request: RequestId } }
remote! { enum Caller { Server, Client(ClientId) } }
remote! { enum MessageType { Call, Reply, Failure(Failure) } }
remote! {
    struct CallInfo {
        target: NetId, caller: Caller, by_owner: bool, tick: Tick, view_time: ViewTime, back: ReturnPath,
        group: Option<u32>,
    }
}
remote! {
    struct RpcMessage {
        rpc: RpcId,
        message_type: MessageType,
        info: CallInfo,
        to: ClientId,
        #[serde(with = "bytes")]
        args: Bytes,
    }
}
remote! {
    enum Failure {
        QueueFull, NoSuchObject, WrongTarget, NoRecipient, NotAllowed, NotConnected, Refused, OverRate, OutOfView, Expired,
        TimedOut, WrongKind, UnknownCall,
    }
}
remote! { struct RoutedCall { call: RpcMessage, serial: u64, is_relayed: bool } }
remote! { struct RulesAtCall { group: Option<u32>, target_was_unchanged: bool, changed_clients: Vec<ClientId> } }

remote! { enum Axes { Xy, Xz, Xyz } }
remote! { struct Overrides { shown: Mask, hidden: Mask, shown_with_batch: Mask, hidden_with_batch: Mask } }
remote! { enum Merge { Any, All } }
remote! { enum Relation { Parent, Dependency, Batch } }
remote! { enum Bandwidth { UpTo(u32), Unlimited } }
remote! { struct Region { half_size: [f32; 3], radius: f32 } }
remote! { enum HandlerSpec { Proximity { axes: Axes, cell_size: f32, margin: f32 }, Rooms, Bitmasks, Custom } }
remote! { enum HandlerSetting { Rooms(Option<Vec<u64>>), Mask(Option<u64>) } }
remote! {
    struct Viewpoint {
        follows: Option<NetId>,
        position: Option<[f32; 3]>,
        facing: Option<[f32; 3]>,
        region: Option<Region>,
    }
}
remote! {
    enum ObjectSetting {
        Position(Option<[f32; 3]>),
        Extent(Region),
        Relevance(#[serde(with = "RelevanceDefinition")] Relevance),
        Audience(usize, Option<u32>),
        Link(Relation, Option<NetId>),
        Priority(f32),
        Rate(Option<f32>),
        Handler(HandlerSetting),
        WasPlaced,
    }
}
remote! {
    enum ClientSetting {
        Viewpoints(SmallVec<[Viewpoint; 1]>),
        Visible(NetId, Option<bool>),
        Overrides(NetId, Overrides),
        Audience(usize, SmallVec<[u32; 4]>),
        Added(usize, NetId, bool),
        Handler(HandlerSetting),
        Bandwidth(Bandwidth),
        Held(bool),
        Spectating(Option<ClientId>),
    }
}
remote! {
    enum ClientCommand {
        Welcome(Acceptance), Join(ClientId), Disconnect(DisconnectReason), Set(ClientSetting), ReportFailure(RpcMessage),
    }
}
remote! { struct SeatToken([u8; 16]); }
remote! { struct SeatGrant { token: SeatToken, kept_for: Duration, last_request: u64 } }
remote! { struct Acceptance { id: ClientId, seat: Option<SeatGrant> } }
remote! { struct Application { credentials: Vec<u8>, address: Option<SocketAddr>, token: Option<SeatToken> } }
remote! {
    struct ConnectionStats {
        round_trip: Duration, loss: f32, bytes_sent: u64, bytes_received: u64, packets_sent: u64, packets_lost: u64,
        budget: Option<u32>, queued_bytes: usize, queued_objects: usize,
    }
}

/// [`Relevance`] belongs to another crate, so this one cannot implement serde's traits for it.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Relevance")]
enum RelevanceDefinition {
    Interest,
    Always,
    Owner,
}

/// A reason travels as the datagram that a client would be sent, which bounds its text. That datagram leaves out why a
/// transport failed, but the game on the origin is to know, so that text goes beside it.
#[doc(hidden)]
impl Serialize for DisconnectReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let transport_error = if let Self::Transport(text) = self { Some(text) } else { None };
        (transport_error, ControlDatagram::Close(self.clone()).to_bytes()).serialize(serializer)
    }
}

#[doc(hidden)]
impl<'de> Deserialize<'de> for DisconnectReason {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (transport_error, datagram) = <(Option<String>, Vec<u8>)>::deserialize(deserializer)?;
        match ControlDatagram::parse(&datagram) {
            Some(ControlDatagram::Close(reason)) => Ok(transport_error.map_or(reason, Self::Transport)),
            _ => Err(D::Error::custom("not a reason for disconnecting")),
        }
    }
}
