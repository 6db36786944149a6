//! An edge's end of its pipe, for as long as one attempt to follow the origin lasts.

use std::time::{Duration, Instant};

use super::feed::Feed;
use super::message::{Attempt, LinkId, MAX_MESSAGES, Message, payload_bytes};
use super::pipe::Pipe;
use super::record::{Bulletin, Note, Start};
use super::{Address, Bus, EdgeError, MirrorConfig};
use crate::base::bits::Malformed;
use crate::net::connection::WIRE_VERSION;
use crate::value::layout::Fingerprint;
use crate::value::wire::Field;

const JOIN_REPEAT: Duration = Duration::from_millis(200);
/// How long an origin's last ticks are waited for. They can come after the word that it has stopped.
const LAST_TICKS: Duration = Duration::from_millis(200);
/// A record can hold the frame of a tick in which the game has spawned a whole world.
const MAX_RECORD_BYTES: usize = 1 << 30;

#[derive(Debug)]
pub(super) struct Session {
    pub attempt: Attempt,
    pub feed: Feed,
    /// Once the origin has answered.
    link: Option<(LinkId, Pipe)>,
    /// Once the first tick is here.
    tick_rate: Option<u32>,
    next_join: Option<Instant>,
    /// When the origin said that it has stopped.
    stopped: Option<Instant>,
    config: MirrorConfig,
    fingerprint: Fingerprint,
}

impl Session {
    #[cfg(feature = "__testing")]
    pub(super) fn skip(&mut self, bytes: u64) {
        self.link.iter_mut().for_each(|(_, pipe)| pipe.skip(bytes));
    }

    pub(super) fn new(attempt: Attempt, config: MirrorConfig, fingerprint: Fingerprint) -> Self {
        Self {
            attempt,
            feed: Feed::default(),
            link: None,
            tick_rate: None,
            next_join: None,
            stopped: None,
            config,
            fingerprint,
        }
    }

    pub(super) fn has_started(&self) -> bool {
        self.tick_rate.is_some()
    }

    /// Whether the origin has stopped, and no more of its ticks will come.
    pub(super) fn is_over(&self, now: Instant) -> bool {
        self.stopped.is_some_and(|stopped| now >= stopped + LAST_TICKS)
    }

    pub(super) fn is_congested(&self) -> bool {
        self.link.as_ref().is_some_and(|(_, pipe)| pipe.backlog() > self.config.max_backlog_bytes / 2)
    }

    /// Takes in all that the origin has sent, and gives the first tick when that has come.
    pub(super) fn receive(&mut self, bus: &mut dyn Bus, now: Instant) -> Result<Option<Start>, EdgeError> {
        for bytes in std::iter::from_fn(|| bus.receive()).take(MAX_MESSAGES) {
            match Message::from_bytes(&bytes) {
                Ok(message) => self.on_message(message, now)?,
                Err(error) => tracing::debug!("ignored a message to {}: {}", self.attempt.edge, error.0),
            }
        }
        let (Some((_, pipe)), mut start) = (&mut self.link, None) else { return Ok(None) };
        while let Some(bulletin) = pipe.pop()? {
            match (bulletin, self.tick_rate) {
                (Bulletin::Start(first), None) if first.tick.0 < 1 << 60 => {
                    self.feed.start(first.run, first.tick);
                    self.tick_rate = Some(first.tick_rate);
                    start = Some(first);
                }
                (Bulletin::Tick(orders), Some(_)) => self.feed.add_orders(orders, now),
                (Bulletin::Repair { tick, frame }, Some(_)) => self.feed.add_repair(tick, &frame),
                _ => return Err(Malformed("a record that is out of turn").into()),
            }
        }
        if self.stopped.is_some() {
            Ok(start)
        } else if pipe.silence(now) > self.config.timeout {
            Err(EdgeError::TimedOut)
        } else if pipe.backlog() > self.config.max_backlog_bytes
            || self.tick_rate.is_some_and(|rate| self.feed.lag() > self.config.max_lag(rate))
        {
            Err(EdgeError::FellBehind)
        } else {
            Ok(start)
        }
    }

    fn on_message(&mut self, message: Message, now: Instant) -> Result<(), EdgeError> {
        match message {
            Message::Fragment(fragment) if self.link.is_some() => {
                self.feed.add_fragment(&fragment, self.config.max_backlog_bytes)
            }
            Message::Segment { attempt, link, segment } if attempt == self.attempt => {
                let (known, pipe) = self.link.get_or_insert_with(|| (link, Pipe::new(MAX_RECORD_BYTES, now)));
                if *known == link {
                    pipe.receive(&segment, now);
                }
            }
            // The next origin knows nothing of this link, and would cut the last ticks short.
            Message::Close { .. } if self.stopped.is_some() => {}
            Message::Close { link, why, .. } if self.link.as_ref().is_some_and(|(known, _)| *known == link) => {
                return Err(EdgeError::Dropped(why));
            }
            Message::Stopped(run) if self.feed.follows(run) => _ = self.stopped.get_or_insert(now),
            Message::Mismatch { attempt, version, fingerprint } if attempt == self.attempt => {
                return Err(match version {
                    WIRE_VERSION => {
                        EdgeError::Mismatch { origin: Fingerprint::from_bits(fingerprint), edge: self.fingerprint }
                    }
                    origin => EdgeError::WireVersion { origin, edge: WIRE_VERSION },
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Sends `notes` and whatever else is due, or until the origin answers, asks to join.
    pub(super) fn send(&mut self, bus: &mut dyn Bus, notes: Vec<Note>, now: Instant) {
        let attempt = self.attempt;
        let Some((link, pipe)) = &mut self.link else {
            if self.next_join.is_none_or(|due| now >= due) {
                let join = Message::Join { attempt, version: WIRE_VERSION, fingerprint: self.fingerprint.to_bits() };
                bus.publish(Address::Origin, join.to_bytes());
                self.next_join = Some(now + JOIN_REPEAT);
            }
            return;
        };
        if !notes.is_empty() {
            pipe.push(&notes);
        }
        while let Some(segment) = pipe.poll(payload_bytes(bus), now) {
            bus.publish(Address::Origin, Message::Segment { attempt, link: *link, segment }.to_bytes());
        }
    }

    /// Tells the origin that this attempt is over.
    pub(super) fn close(&self, bus: &mut dyn Bus, why: &str) {
        if let Some((link, _)) = self.link {
            bus.publish(
                Address::Origin,
                Message::Close { attempt: self.attempt, link, why: why.to_owned() }.to_bytes(),
            );
        }
    }

    /// Sets when to ask to join next; `None` is at once.
    pub(super) fn join_at(&mut self, time: Option<Instant>) {
        self.next_join = time;
    }

    /// Makes way for the next attempt, which waits a little so that a lasting fault is not retried at full speed.
    pub(super) fn restart(&mut self, now: Instant) {
        let attempt = Attempt { number: self.attempt.number + 1, ..self.attempt };
        *self = Self { next_join: Some(now + JOIN_REPEAT), ..Self::new(attempt, self.config, self.fingerprint) };
    }
}
