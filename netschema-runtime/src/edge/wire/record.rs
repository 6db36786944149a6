//! The records on the reliable stream between an origin and one edge, and the header of a frame.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::encoding::{Bytes, bytes, to_bytes};
use super::message::RunId;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::mask::{Block, Mask};
use crate::edge::levels::BlockLevels;
use crate::interest::{HandlerSpec, Merge};
use crate::protocol::StateId;
use crate::protocol::rpc::Failure;
use crate::protocol::tables::Tables;
use crate::replicate::owner_write::{FieldSet, ReceivedWrite};
use crate::replicate::rpc::RpcMessage;
use crate::server::seam::{Application, ClientCommand, ObjectSetting, RoutedCall, RulesAtCall};
use crate::value::snapshot::Snapshot;
use crate::value::view::Roles;
use crate::value::wire::Baseline;
use crate::world::store::WriteEpoch;
use crate::{ClientId, ConnectionStats, DisconnectReason, NetId, Tick, ViewTime};

/// How many client ids an edge is granted at a time. It asks for more when it has less than half as many left.
pub(in crate::edge) const ID_BATCH: u32 = 4096;

/// The start of a frame. The objects that changed in the frame's tick follow it, as bits.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::edge) struct FrameHeader {
    /// The interest handlers that were added in this tick.
    pub handlers: Vec<(HandlerSpec, Merge)>,
    /// In the order that the game made them.
    pub settings: Vec<(NetId, ObjectSetting)>,
    pub despawns: Vec<Despawn>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::edge) struct Despawn {
    pub id: NetId,
    pub is_torn_off: bool,
}

/// A record from the origin to one edge.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) enum OriginMessage {
    FirstTick(FirstTick),
    /// There is one of these for each later tick. It takes effect together with that tick's frame.
    Tick(Vec<EdgeCommand>),
    /// A frame that the edge has missed.
    Repair {
        tick: Tick,
        #[serde(with = "bytes")]
        frame: Bytes,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) struct FirstTick {
    pub run: RunId,
    pub tick: Tick,
    pub tick_rate: u32,
    pub inputs_only: bool,
    pub compatible_clients: bool,
    /// A frame with every handler so far, and nothing else.
    #[serde(with = "bytes")]
    pub frame: Bytes,
    pub commands: Vec<EdgeCommand>,
}

/// The next run of slots in the snapshot that a joining edge is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::edge) struct SnapshotPart {
    #[serde(with = "bytes")]
    pub slots: Bytes,
    /// The settings in force for the objects in those slots.
    pub settings: Vec<(NetId, ObjectSetting)>,
    pub is_last: bool,
}

/// Something that the origin has an edge do in a tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::edge) enum EdgeCommand {
    /// The client's inputs up to `newest` reached the origin in this tick.
    InputsArrived {
        client: ClientId,
        newest: Tick,
    },
    Call(RoutedCall, RulesAtCall),
    Client(ClientId, ClientCommand),
    /// The edge may give these ids to its clients.
    GrantIds(Range<u32>),
    /// This is always a tick's last command, and takes effect after everything else in the tick.
    Load(SnapshotPart),
}

/// Something that an edge tells its origin. A record from an edge is a list of these.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) enum EdgeReport {
    Inputs {
        client: ClientId,
        newest: Tick,
        #[serde(with = "bytes")]
        inputs: Bytes,
    },
    Call(ClientId, RpcMessage),
    Write(ClientId, ForwardedWrite),
    /// No client of the edge needs these destroyed objects any more, so their slots may be reused.
    SlotsFreed(Block, Mask),
    CallFailed(RoutedCall, ClientId, Failure),
    /// A client asks to join.
    Hello {
        client: ClientId,
        fingerprint: u64,
        application: Application,
    },
    /// The client has acknowledged its welcome.
    Welcomed(ClientId),
    Disconnected(ClientId, DisconnectReason, Option<ConnectionStats>),
    IdsWanted,
    FrameMissed(Tick),
    /// The edge's clients have acknowledged everything up to this tick.
    Settled(Tick),
    /// The edge has loaded one more part of its snapshot.
    PartLoaded,
    /// The blocks in which a client's levels have changed.
    Levels(ClientId, Vec<(Block, BlockLevels)>),
}

/// An owner's write. It is encoded against the defaults, because only the edge has the baselines that the client used.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) struct ForwardedWrite {
    id: NetId,
    state: u16,
    write_epoch: u64,
    #[serde(with = "bytes")]
    row: Bytes,
    covered: FieldSet,
    made_at: ViewTime,
    is_teleport: bool,
    /// The writer's roles for the object, which only its edge knows.
    roles: u32,
}

impl ForwardedWrite {
    pub(in crate::edge) fn new(write: &ReceivedWrite, roles: Roles, tables: &Tables) -> Self {
        let (format, mut row) = (&tables.state(write.state).format, BitWriter::default());
        write.value.encode(&mut row, &Baseline::of_defaults(&format.defaults), format);
        Self {
            id: write.id,
            state: write.state.0,
            write_epoch: write.write_epoch.0,
            row: to_bytes(&row),
            covered: write.covered.clone(),
            made_at: write.made_at,
            is_teleport: write.is_teleport,
            roles: roles.0,
        }
    }

    pub(in crate::edge) fn decode(
        self,
        client: ClientId,
        tables: &Tables,
    ) -> Result<(ReceivedWrite, Roles), Malformed> {
        let Self { id, state, write_epoch, row, covered, made_at, is_teleport, roles } = self;
        let (state, write_epoch) = (StateId(state), WriteEpoch(write_epoch));
        tables.owned.binary_search(&state).map_err(|_| Malformed("a write to a state that only the server writes"))?;
        let table = tables.state(state);
        if !covered.iter().all(|field| table.switchable.contains(field)) {
            return Err(Malformed("a write that covers an unknown field"));
        }
        let baseline = Baseline::of_defaults(&table.format.defaults);
        let value = Snapshot::decode(&mut BitReader::new(&row), &baseline, &table.format)?;
        Ok((ReceivedWrite { client, id, state, write_epoch, value, covered, made_at, is_teleport }, Roles(roles)))
    }
}

/// Fails unless the protocol has a call's RPC. The server indexes its tables with that id, so this must come first.
pub(in crate::edge) fn check_rpc(call: &RpcMessage, tables: &Tables) -> Result<(), Malformed> {
    tables.protocol.rpcs.get(usize::from(call.rpc.0)).map(|_| ()).ok_or(Malformed("an unknown RPC"))
}
