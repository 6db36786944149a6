//! An acknowledged, ordered stream of records each way, over messages that may be lost.
//!
//! Each end keeps sending segments, empty if need be, so a receiver soon sees that it has missed something and says so.
//! Only then is anything sent again: an end that has stalled is not buried in repeats.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::base::bits::Malformed;
use crate::value::wire::{Bytes, Field, fields};

/// How much may be sent and not acknowledged.
const WINDOW_BYTES: usize = 4 << 20;
/// A quiet end sends a segment this often.
const HEARTBEAT: Duration = Duration::from_millis(50);
/// How long a repeat is given to arrive before the next.
const REPEAT: Duration = Duration::from_millis(60);
pub(super) const LENGTH_BYTES: usize = size_of::<u64>();

#[derive(Debug)]
pub(super) struct Segment {
    /// Of its first byte in the sender's stream.
    pub offset: u64,
    /// How much of the other stream its sender has.
    received: u64,
    /// Whether its sender knows that more than that was sent.
    has_gap: bool,
    pub bytes: Bytes,
}
fields!(struct Segment { offset, received, has_gap, bytes });

#[derive(Debug)]
pub(super) struct Pipe {
    /// The stream from `acknowledged` on, of which the first `sent` bytes are under way.
    outgoing: VecDeque<u8>,
    acknowledged: u64,
    sent: usize,
    /// The bytes up to `received` that are not yet taken.
    incoming: VecDeque<u8>,
    max_incoming: usize,
    received: u64,
    /// How far the other end is known to have sent.
    announced: u64,
    last_heard: Instant,
    next_heartbeat: Instant,
    next_repeat: Instant,
}

impl Pipe {
    #[cfg(feature = "__testing")]
    pub(super) fn skip(&mut self, bytes: u64) {
        [&mut self.acknowledged, &mut self.received, &mut self.announced].into_iter().for_each(|count| *count += bytes);
    }

    /// The other end is held back while `max_incoming` bytes wait to be taken, so no record may be longer.
    pub(super) fn new(max_incoming: usize, now: Instant) -> Self {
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
            next_repeat: now,
        }
    }

    /// The bytes that the other end is not known to have.
    pub(super) fn backlog(&self) -> usize {
        self.outgoing.len()
    }

    pub(super) fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub(super) fn silence(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.last_heard)
    }

    pub(super) fn push(&mut self, record: &impl Field) {
        let bytes = record.to_bytes();
        self.outgoing.extend((bytes.len() as u64).to_le_bytes());
        self.outgoing.extend(&bytes);
    }

    /// The next record, if all of it is here.
    pub(super) fn pop<T: Field>(&mut self) -> Result<Option<T>, Malformed> {
        let Some(available) = self.incoming.len().checked_sub(LENGTH_BYTES) else { return Ok(None) };
        let len = u64::from_le_bytes(std::array::from_fn(|index| self.incoming[index]));
        match usize::try_from(len) {
            Ok(len) if len <= available => {
                let bytes: Vec<u8> = self.incoming.drain(..LENGTH_BYTES + len).skip(LENGTH_BYTES).collect();
                T::from_bytes(&bytes).map(Some)
            }
            Ok(len) if len <= self.max_incoming.saturating_sub(LENGTH_BYTES) => Ok(None),
            _ => Err(Malformed("a record that is longer than the backlog may be")),
        }
    }

    pub(super) fn receive(&mut self, segment: &Segment, now: Instant) {
        self.last_heard = now;
        if let Some(news) = segment.received.checked_sub(self.acknowledged) {
            let news = news.min(self.outgoing.len() as u64) as usize;
            self.outgoing.drain(..news);
            self.acknowledged += news as u64;
            self.sent = self.sent.saturating_sub(news);
            if segment.has_gap && now >= self.next_repeat {
                (self.sent, self.next_repeat) = (0, now + REPEAT);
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
    pub(super) fn poll(&mut self, max_bytes: usize, now: Instant) -> Option<Segment> {
        let end = self.outgoing.len().min(WINDOW_BYTES).min(self.sent + max_bytes);
        if end == self.sent && now < self.next_heartbeat {
            return None;
        }
        let segment = Segment {
            offset: self.acknowledged + self.sent as u64,
            received: self.received,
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
        let len = LENGTH_BYTES + record.to_bytes().len();
        for (max_incoming, fits) in [(len, true), (len - 1, false)] {
            let (mut sender, mut receiver) = (Pipe::new(0, now), Pipe::new(max_incoming, now));
            sender.push(&record);
            receiver.receive(&sender.poll(100, now).unwrap(), now);
            assert_eq!(receiver.pop::<String>().is_ok(), fits);
        }
    }
}
