//! An edge's end of its connection to the origin. Each attempt to connect starts a new one.

use std::time::Duration;

use web_time::Instant;

use super::assembler::TickAssembler;
use crate::base::bits::Malformed;
use crate::edge::bus::{Address, Bus, EdgeId};
use crate::edge::config::MirrorConfig;
use crate::edge::event::EdgeError;
use crate::edge::wire::BUS_VERSION;
use crate::edge::wire::{
    Attempt, BusMessage, ConnectionId, EdgeReport, FirstTick, MAX_MESSAGES, OriginMessage, ReliableStream,
    payload_bytes,
};
use crate::value::layout::Fingerprint;

/// How often a join is repeated until the origin answers.
const JOIN_REPEAT: Duration = Duration::from_millis(200);
/// How long to wait for the last ticks of an origin that has stopped. The bus may deliver them after that news.
const LAST_TICKS: Duration = Duration::from_millis(200);
/// A record can hold the frame of a tick in which the game has spawned a whole world.
const MAX_RECORD_BYTES: usize = 1 << 30;
/// No origin starts this late, and ticks that count on from an earlier start cannot overflow.
const MAX_FIRST_TICK: u64 = 1 << 60;

#[derive(Debug)]
pub(in crate::edge) struct OriginConnection {
    attempt: Attempt,
    config: MirrorConfig,
    fingerprint: Fingerprint,
    /// `None` until the origin has answered.
    pub(in crate::edge) stream: Option<(ConnectionId, ReliableStream)>,
    pub(super) ticks: TickAssembler,
    /// `None` until the first tick has arrived.
    tick_rate: Option<u32>,
    /// When to send the next join. `None` means at once.
    next_join: Option<Instant>,
    /// When the origin said that it has stopped.
    stopped: Option<Instant>,
}

impl OriginConnection {
    pub(super) fn new(attempt: Attempt, config: MirrorConfig, fingerprint: Fingerprint) -> Self {
        Self {
            attempt,
            config,
            fingerprint,
            stream: None,
            ticks: TickAssembler::default(),
            tick_rate: None,
            next_join: None,
            stopped: None,
        }
    }

    pub(super) fn edge_id(&self) -> EdgeId {
        self.attempt.edge
    }

    pub(super) fn has_first_tick(&self) -> bool {
        self.tick_rate.is_some()
    }

    /// Whether the origin has stopped, and no more of its ticks will come.
    pub(super) fn is_over(&self, now: Instant) -> bool {
        self.stopped.is_some_and(|stopped| now >= stopped + LAST_TICKS)
    }

    /// Whether to hold back the clients, well before the backlog is large enough to end the connection.
    pub(super) fn is_congested(&self) -> bool {
        self.stream.as_ref().is_some_and(|(_, stream)| stream.backlog() > self.config.max_backlog_bytes / 2)
    }

    /// Takes in everything that the origin has sent. Returns the first tick, if that has just arrived.
    pub(super) fn receive(&mut self, bus: &mut dyn Bus, now: Instant) -> Result<Option<FirstTick>, EdgeError> {
        for bytes in std::iter::from_fn(|| bus.receive()).take(MAX_MESSAGES) {
            match BusMessage::parse(&bytes) {
                Ok(message) => self.on_message(message, now)?,
                Err(error) => tracing::debug!("ignored a message to {}: {}", self.attempt.edge, error.0),
            }
        }
        let (Some((_, stream)), mut first_tick) = (&mut self.stream, None) else { return Ok(None) };
        while let Some(message) = stream.pop()? {
            match (message, self.tick_rate) {
                (OriginMessage::FirstTick(first), None) if first.tick.0 < MAX_FIRST_TICK => {
                    self.ticks.start(first.run, first.tick);
                    self.tick_rate = Some(first.tick_rate);
                    first_tick = Some(first);
                }
                (OriginMessage::Tick(commands), Some(_)) => self.ticks.add_commands(commands, now),
                (OriginMessage::Repair { tick, frame }, Some(_)) => self.ticks.add_repair(tick, frame),
                _ => return Err(Malformed("a record that is out of order").into()),
            }
        }
        let is_behind = self.tick_rate.is_some_and(|rate| self.ticks.lag() > self.config.max_lag(rate));
        if self.stopped.is_some() {
            Ok(first_tick)
        } else if stream.silence(now) > self.config.timeout {
            Err(EdgeError::TimedOut)
        } else if is_behind || stream.backlog() > self.config.max_backlog_bytes {
            Err(EdgeError::FellBehind)
        } else {
            Ok(first_tick)
        }
    }

    fn on_message(&mut self, message: BusMessage, now: Instant) -> Result<(), EdgeError> {
        match message {
            BusMessage::Fragment(fragment) if self.stream.is_some() => {
                self.ticks.add_fragment(&fragment, self.config.max_backlog_bytes);
            }
            BusMessage::Segment { attempt, connection, segment } if attempt == self.attempt => {
                let (id, stream) =
                    self.stream.get_or_insert_with(|| (connection, ReliableStream::new(MAX_RECORD_BYTES, now)));
                if *id == connection {
                    stream.receive(&segment, now);
                }
            }
            // A restarted origin closes this connection because it does not know it. That must not cut the last ticks
            // of the previous origin short.
            BusMessage::Close { .. } if self.stopped.is_some() => {}
            BusMessage::Close { connection, why, .. }
                if self.stream.as_ref().is_some_and(|(id, _)| *id == connection) =>
            {
                return Err(EdgeError::Dropped(why));
            }
            BusMessage::Stopped(run) if self.ticks.follows(run) => _ = self.stopped.get_or_insert(now),
            BusMessage::Mismatch { attempt, version, fingerprint } if attempt == self.attempt => {
                return Err(match version {
                    BUS_VERSION => {
                        EdgeError::Mismatch { origin: Fingerprint::from_bits(fingerprint), edge: self.fingerprint }
                    }
                    origin => EdgeError::WireVersion { origin, edge: BUS_VERSION },
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Sends `reports` and whatever else is due. Until the origin has answered, it asks to join instead.
    pub(super) fn send(&mut self, bus: &mut dyn Bus, reports: &[EdgeReport], now: Instant) {
        let attempt = self.attempt;
        let Some((id, stream)) = &mut self.stream else {
            if self.next_join.is_none_or(|due| now >= due) {
                let join = BusMessage::Join { attempt, version: BUS_VERSION, fingerprint: self.fingerprint.to_bits() };
                bus.publish(Address::Origin, join.to_bytes());
                self.next_join = Some(now + JOIN_REPEAT);
            }
            return;
        };
        if !reports.is_empty() {
            stream.push(&reports);
        }
        while let Some(segment) = stream.poll(payload_bytes(bus), now) {
            bus.publish(Address::Origin, BusMessage::Segment { attempt, connection: *id, segment }.to_bytes());
        }
    }

    /// Tells the origin that this attempt is over.
    pub(super) fn close(&self, bus: &mut dyn Bus, why: &str) {
        if let Some((connection, _)) = self.stream {
            let close = BusMessage::Close { attempt: self.attempt, connection, why: why.to_owned() };
            bus.publish(Address::Origin, close.to_bytes());
        }
    }

    /// Sets when to send the next join. `None` means at once.
    pub(super) fn join_at(&mut self, time: Option<Instant>) {
        self.next_join = time;
    }

    /// Starts the next attempt. It waits a little, so that a lasting fault is not retried at full speed.
    pub(super) fn restart(&mut self, now: Instant) {
        let attempt = Attempt { number: self.attempt.number + 1, ..self.attempt };
        *self = Self { next_join: Some(now + JOIN_REPEAT), ..Self::new(attempt, self.config, self.fingerprint) };
    }
}
