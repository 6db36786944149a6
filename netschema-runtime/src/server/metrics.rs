//! Reports a server's figures to the recorder of the `metrics` crate. `docs/live.md` lists them.

use std::time::Duration;

use metrics::{Label, counter, gauge, histogram};
use web_time::Instant;

use crate::{CallCounts, ConnectionStats, DisconnectReason};

/// The figures that take a pass over all clients are reported this often.
const INTERVAL: Duration = Duration::from_secs(1);

/// The names of the counters, in the order of their totals.
const COUNTERS: [&str; 7] = [
    "netschema_sent_bytes_total",
    "netschema_received_bytes_total",
    "netschema_sent_packets_total",
    "netschema_lost_packets_total",
    "netschema_calls_refused_total",
    "netschema_calls_failed_total",
    "netschema_calls_skipped_total",
];

/// A server's figures at one moment.
#[derive(Debug)]
pub(super) struct Census {
    pub clients: usize,
    pub kept_seats: usize,
    pub objects: usize,
    pub events: usize,
    pub calls: CallCounts,
    pub connections: Vec<ConnectionStats>,
}

#[derive(Debug)]
pub(crate) struct Metrics {
    server: Label,
    /// The traffic of the connections that are gone.
    past_traffic: [u64; 4],
    /// What each of the [`COUNTERS`] has been raised by so far.
    reported: [u64; 7],
    reported_at: Option<Instant>,
    /// When this tick's last `receive` began, by the real clock.
    tick_start: Option<Instant>,
}

impl Metrics {
    pub(super) fn new(name: String) -> Self {
        Self {
            server: Label::new("server", name),
            past_traffic: [0; 4],
            reported: [0; 7],
            reported_at: None,
            tick_start: None,
        }
    }

    fn labels(&self) -> Vec<Label> {
        vec![self.server.clone()]
    }

    pub(super) fn on_end(&self, reason: &DisconnectReason, had_joined: bool) {
        let name = if had_joined { "netschema_disconnects_total" } else { "netschema_joins_failed_total" };
        counter!(name, vec![self.server.clone(), Label::new("reason", label_of(reason))]).increment(1);
    }

    pub(super) fn on_write_refused(&self) {
        counter!("netschema_writes_refused_total", self.labels()).increment(1);
    }

    pub(super) fn on_connection_dropped(&mut self, stats: &ConnectionStats) {
        self.past_traffic = with_traffic(self.past_traffic, stats);
    }

    pub(super) fn on_receive(&mut self) {
        self.tick_start = Some(Instant::now());
    }

    /// Ends the timing of a tick, and returns whether a [report](Self::report) is due.
    pub(super) fn on_sent(&mut self, now: Instant) -> bool {
        if let Some(start) = self.tick_start.take() {
            histogram!("netschema_tick_seconds", self.labels()).record(start.elapsed());
        }
        self.reported_at.is_none_or(|reported_at| now.saturating_duration_since(reported_at) >= INTERVAL)
    }

    pub(super) fn report(&mut self, census: &Census, now: Instant) {
        let Census { calls, connections, .. } = census;
        let [sent, received, packets, lost] = connections.iter().fold(self.past_traffic, with_traffic);
        let totals = [sent, received, packets, lost, calls.refused, calls.failed, calls.skipped];
        for ((name, total), reported) in COUNTERS.into_iter().zip(totals).zip(self.reported) {
            counter!(name, self.labels()).increment(total - reported);
        }
        (self.reported, self.reported_at) = (totals, Some(now));
        for (name, value) in [
            ("netschema_clients", census.clients),
            ("netschema_kept_seats", census.kept_seats),
            ("netschema_connections", connections.len()),
            ("netschema_objects", census.objects),
            ("netschema_queued_events", census.events),
            ("netschema_queued_bytes", connections.iter().map(|stats| stats.queued_bytes).sum()),
            ("netschema_queued_objects", connections.iter().map(|stats| stats.queued_objects).sum()),
        ] {
            gauge!(name, self.labels()).set(value as f64);
        }
        let round_trips = histogram!("netschema_round_trip_seconds", self.labels());
        connections.iter().for_each(|stats| round_trips.record(stats.round_trip));
    }
}

fn with_traffic([sent, received, packets, lost]: [u64; 4], stats: &ConnectionStats) -> [u64; 4] {
    [sent + stats.bytes_sent, received + stats.bytes_received, packets + stats.packets_sent, lost + stats.packets_lost]
}

/// A reason without its text, so that no client can add to the number of labels.
fn label_of(reason: &DisconnectReason) -> &'static str {
    match reason {
        DisconnectReason::Left => "left",
        DisconnectReason::Kicked(_) => "kicked",
        DisconnectReason::Refused(_) => "refused",
        DisconnectReason::Full => "full",
        DisconnectReason::NotAccepting => "not_accepting",
        DisconnectReason::ShutDown(_) => "shut_down",
        DisconnectReason::Replaced => "replaced",
        DisconnectReason::NoSeat => "no_seat",
        DisconnectReason::TimedOut => "timed_out",
        DisconnectReason::ClientNotPolling => "client_not_polling",
        DisconnectReason::ServerNotPolling => "server_not_polling",
        DisconnectReason::Mismatch { .. } => "mismatch",
        DisconnectReason::WireVersion { .. } => "wire_version",
        DisconnectReason::Violation(_) => "violation",
        DisconnectReason::Closed => "closed",
        DisconnectReason::Edge(_) => "edge",
        DisconnectReason::Transport(_) => "transport",
    }
}
