//! What a client knows of its connection and its objects, as flat structs.

use netschema_runtime::__dynamic::Dynamic;
use netschema_runtime::{Client, ClientId, NetId, ViewTime};

use crate::event::NO_INDEX;

/// A client's connection and clocks. A time is in ticks, and is negative while its clock is not running.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Status {
    /// The newest tick heard from the server.
    pub tick: u64,
    /// An estimate of the server's time.
    pub server_time: f64,
    /// The moment to show.
    pub render_time: f64,
    /// The moment that inputs are given for.
    pub input_time: f64,
    /// This client's id, or 0 unless it is connected.
    pub client: u32,
    /// The server's ticks a second, or 0 unless the client is connected.
    pub tick_rate: u32,
    /// How far the client is on its way to being synced, from 0 to 1.
    pub sync_progress: f32,
    /// Whether the connection has ended, or could not be made.
    pub has_ended: bool,
    /// Whether the connection is lost, and the client is trying to return.
    pub is_reconnecting: bool,
    /// Whether the server is holding back this client's state.
    pub is_held: bool,
    /// Whether nothing is left to send or to be acknowledged, and the client is neither joining nor leaving.
    pub is_settled: bool,
}

impl Status {
    pub(crate) fn of(client: &Client<Dynamic>) -> Self {
        Self {
            tick: client.tick().0,
            server_time: ticks(client.server_time()),
            render_time: ticks(client.render_time()),
            input_time: ticks(client.input_time()),
            client: client.id().map_or(0, ClientId::to_bits),
            tick_rate: client.tick_rate().unwrap_or(0),
            sync_progress: client.sync_progress(),
            has_ended: client.has_ended(),
            is_reconnecting: client.is_reconnecting(),
            is_held: client.is_held(),
            is_settled: client.is_settled(),
        }
    }
}

/// A connection's statistics. Those of the link are 0 unless it is open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Stats {
    /// The smoothed round-trip time, in seconds.
    pub round_trip: f64,
    /// The bytes handed to the transport.
    pub bytes_sent: u64,
    /// The bytes received from the transport.
    pub bytes_received: u64,
    /// The packets handed to the transport.
    pub packets_sent: u64,
    /// How many of those packets were lost.
    pub packets_lost: u64,
    /// The bytes of reliable calls and large values that the server has not acknowledged.
    pub queued_bytes: u64,
    /// The calls that were skipped because this build lacks them.
    pub skipped_calls: u64,
    /// How many ticks the server has run without their input.
    pub missed_inputs: u64,
    /// How many ticks the most recent input had to spare. It is negative if the input was late.
    pub input_margin: i64,
    /// The share of recent packets that were lost.
    pub loss: f32,
    /// How many bytes a second the link is estimated to carry, or 0 if that is unlimited.
    pub budget: u32,
}

impl Stats {
    pub(crate) fn of(client: &Client<Dynamic>) -> Self {
        let (link, inputs) = (client.stats().unwrap_or_default(), client.input_stats().unwrap_or_default());
        Self {
            round_trip: link.round_trip.as_secs_f64(),
            bytes_sent: link.bytes_sent,
            bytes_received: link.bytes_received,
            packets_sent: link.packets_sent,
            packets_lost: link.packets_lost,
            queued_bytes: link.queued_bytes as u64,
            skipped_calls: client.skipped_calls(),
            missed_inputs: inputs.missed,
            input_margin: inputs.margin,
            loss: link.loss,
            budget: link.budget.unwrap_or(0),
        }
    }
}

/// What a client knows of an object, apart from its states.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct ObjectInfo {
    /// Its parent, or 0.
    pub parent: u64,
    /// Its parent at its render time, or 0. Draw a sample under this one.
    pub sampled_parent: u64,
    /// The tick of its last update.
    pub updated_at: u64,
    /// The moment at which it is sampled, in ticks. It is negative if there is none.
    pub render_time: f64,
    /// The index of its kind, or `NO_INDEX`.
    pub kind: u32,
    /// The client that owns it, or 0.
    pub owner: u32,
    /// The level of its last update: 0 for the foreground, 1 for the midground and 2 for the background.
    pub level: u32,
    /// Whether it is in view.
    pub is_in_view: bool,
    /// Whether its render time is between its arrival and its end.
    pub is_shown: bool,
}

impl ObjectInfo {
    pub(crate) fn of(client: &Client<Dynamic>, id: NetId) -> Option<Self> {
        let (updated_at, render_time) = (client.updated_at(id), client.render_time_of(id));
        (updated_at.is_some() || render_time.is_some()).then(|| Self {
            parent: client.parent(id).map_or(0, NetId::to_bits),
            sampled_parent: client.sample_parent(id).map_or(0, NetId::to_bits),
            updated_at: updated_at.unwrap_or_default().0,
            render_time: ticks(render_time),
            kind: client.kind(id).map_or(NO_INDEX, |kind| kind.0.into()),
            owner: client.owner(id).map_or(0, ClientId::to_bits),
            level: client.level(id).map_or(0, |level| level as u32),
            is_in_view: client.contains(id),
            is_shown: client.is_shown(id),
        })
    }
}

fn ticks(time: Option<ViewTime>) -> f64 {
    time.map_or(-1.0, ViewTime::as_ticks)
}
