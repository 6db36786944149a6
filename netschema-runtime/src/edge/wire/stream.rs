//! A reliable, ordered stream of records in each direction, over messages that may be lost.
//!
//! Each end keeps sending segments, empty ones if it has nothing to say. A receiver therefore soon sees that it has
//! missed something, and says so. Nothing is retransmitted on a timer, so an end that has stalled is not flooded with
//! repeats.

use std::collections::VecDeque;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::encoding::{Bytes, bytes, decode, encode};
use crate::base::bits::Malformed;

/// How much may be sent and not acknowledged.
const WINDOW_BYTES: usize = 4 << 20;
/// A quiet end sends a segment this often.
const HEARTBEAT: Duration = Duration::from_millis(50);
/// How long a retransmission is given to arrive before there is another.
const RETRANSMIT_PAUSE: Duration = Duration::from_millis(60);
/// Each record is preceded by its length.
pub(in crate::edge) const LENGTH_BYTES: usize = size_of::<u64>();

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) struct Segment {
    /// The offset of its first byte in the sender's stream.
    pub offset: u64,
    /// How much of the opposite stream the sender has received.
    received: u64,
    /// Whether the sender knows that it has missed what follows.
    has_gap: bool,
    #[serde(with = "bytes")]
    pub bytes: Bytes,
}

#[derive(Debug)]
pub(in crate::edge) struct ReliableStream {
    /// The stream from `acknowledged` on, of which the first `sent` bytes are in flight.
    outgoing: VecDeque<u8>,
    pub acknowledged: u64,
    sent: usize,
    /// The bytes up to `received` that are not yet taken.
    incoming: VecDeque<u8>,
    max_incoming: usize,
    pub received: u64,
    /// How far the other end is known to have sent.
    pub announced: u64,
    last_heard: Instant,
    next_heartbeat: Instant,
    next_retransmit: Instant,
}

impl ReliableStream {
    /// The other end is held back while `max_incoming` bytes wait to be taken, so no record may be longer.
    pub(in crate::edge) fn new(max_incoming: usize, now: Instant) -> Self {
        Self {
            outgoing: VecDeque::new(),
            acknowledged: 0,
            sent: 0,
            incoming: VecDeque::new(),
            max_incoming,
            received: 0,
            announced: 0,
            last_heard: now,
            next_heartbeat: now,
            next_retransmit: now,
        }
    }

    /// The bytes that the other end is not known to have.
    pub(in crate::edge) fn backlog(&self) -> usize {
        self.outgoing.len()
    }

    pub(in crate::edge) fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub(in crate::edge) fn silence(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.last_heard)
    }

    pub(in crate::edge) fn push(&mut self, record: &impl Serialize) {
        let bytes = encode(record);
        self.outgoing.extend((bytes.len() as u64).to_le_bytes());
        self.outgoing.extend(&bytes);
    }

    /// The next record, if all of it is here.
    pub(in crate::edge) fn pop<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Malformed> {
        let Some(available) = self.incoming.len().checked_sub(LENGTH_BYTES) else { return Ok(None) };
        let len = u64::from_le_bytes(std::array::from_fn(|index| self.incoming[index]));
        match usize::try_from(len) {
            Ok(len) if len <= available => {
                let bytes: Vec<u8> = self.incoming.drain(..LENGTH_BYTES + len).skip(LENGTH_BYTES).collect();
                decode(&bytes).map(Some)
            }
            Ok(len) if len <= self.max_incoming.saturating_sub(LENGTH_BYTES) => Ok(None),
            _ => Err(Malformed("a record that is longer than the backlog may be")),
        }
    }

    pub(in crate::edge) fn receive(&mut self, segment: &Segment, now: Instant) {
        self.last_heard = now;
        if let Some(news) = segment.received.checked_sub(self.acknowledged) {
            let news = news.min(self.outgoing.len() as u64) as usize;
            self.outgoing.drain(..news);
            self.acknowledged += news as u64;
            self.sent = self.sent.saturating_sub(news);
            // The receiver keeps nothing that comes after a gap, so everything in flight is sent again.
            if segment.has_gap && now >= self.next_retransmit {
                (self.sent, self.next_retransmit) = (0, now + RETRANSMIT_PAUSE);
            }
        }
        self.announced = self.announced.max(segment.offset.saturating_add(segment.bytes.len() as u64));
        let known = self.received.checked_sub(segment.offset).and_then(|known| usize::try_from(known).ok());
        if let Some(new) = known.and_then(|known| segment.bytes.get(known..)).filter(|_| self.has_room()) {
            self.incoming.extend(new);
            self.received += new.len() as u64;
        }
    }

    fn has_room(&self) -> bool {
        self.incoming.len() < self.max_incoming
    }

    /// The next segment that is due, of at most `max_bytes`.
    pub(in crate::edge) fn poll(&mut self, max_bytes: usize, now: Instant) -> Option<Segment> {
        let end = self.outgoing.len().min(WINDOW_BYTES).min(self.sent + max_bytes);
        if end == self.sent && now < self.next_heartbeat {
            return None;
        }
        let segment = Segment {
            offset: self.acknowledged + self.sent as u64,
            received: self.received,
            // A retransmission would be dropped as well while there is no room, so none is asked for.
            has_gap: self.announced > self.received && self.has_room(),
            bytes: self.outgoing.range(self.sent..end).copied().collect(),
        };
        (self.sent, self.next_heartbeat) = (end, now + HEARTBEAT);
        Some(segment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_could_never_arrive_whole_is_an_error() {
        let (now, record) = (Instant::now(), "x".repeat(1000));
        let len = LENGTH_BYTES + encode(&record).len();
        for (max_incoming, fits) in [(len, true), (len - 1, false)] {
            let (mut sender, mut receiver) = (ReliableStream::new(0, now), ReliableStream::new(max_incoming, now));
            sender.push(&record);
            receiver.receive(&sender.poll(100, now).unwrap(), now);
            assert_eq!(receiver.pop::<String>().is_ok(), fits);
        }
    }
}
