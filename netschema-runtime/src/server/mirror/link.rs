//! The origin's end of one edge's pipe.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use super::guest::ID_BATCH;
use super::message::{Attempt, LinkId, Message, payload_bytes};
use super::pipe::Pipe;
use super::record::{Bulletin, Note, Order, Part, Start};
use super::snapshot::Progress;
use super::{Address, Bus, MirrorConfig};
use crate::Tick;
use crate::base::bits::Malformed;
use crate::base::mask::SlotSet;
use crate::value::wire::Field;

#[derive(Debug)]
pub(super) struct Link {
    pub attempt: Attempt,
    pub id: LinkId,
    pub pipe: Pipe,
    /// Until it has been given the last part. It has no clients before that.
    pub snapshot: Option<Progress>,
    /// Where the latest part ends in the pipe's stream.
    snapshot_end: u64,
    /// Whether it has been given its first tick.
    has_started: bool,
    /// For this tick.
    pub orders: Vec<Order>,
    /// The client ids that it may have yet to give out, or to tell of, oldest first.
    pub granted: VecDeque<Range<u32>>,
    /// The dead objects that its clients may still need to hear of, and whose slots are therefore not free.
    pub dying: SlotSet,
    /// The last tick that gave it something to do, and the last that it has reported done.
    pub busy_at: Tick,
    pub settled_at: Tick,
    /// The rest of the record that is being read.
    notes: VecDeque<Note>,
}

impl Link {
    pub(super) fn new(attempt: Attempt, id: LinkId, config: &MirrorConfig, now: Instant) -> Self {
        Self {
            attempt,
            id,
            pipe: Pipe::new(config.max_backlog_bytes, now),
            snapshot: Some(Progress::default()),
            snapshot_end: 0,
            has_started: false,
            orders: Vec::new(),
            granted: VecDeque::new(),
            dying: SlotSet::default(),
            busy_at: Tick(0),
            settled_at: Tick(0),
            notes: VecDeque::new(),
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.snapshot.is_none() && self.settled_at >= self.busy_at && self.orders.is_empty() && self.notes.is_empty()
    }

    pub(super) fn next_note(&mut self) -> Result<Option<Note>, Malformed> {
        while self.notes.is_empty() {
            let Some(notes) = self.pipe.pop::<Vec<Note>>()? else { break };
            self.notes = notes.into();
        }
        Ok(self.notes.pop_front())
    }

    /// Whether it is granted ids in this tick.
    pub(super) fn is_granted_ids(&self) -> bool {
        self.orders.iter().any(|order| matches!(order, Order::Ids { .. }))
    }

    pub(super) fn grant(&mut self, ids: Range<u32>) {
        self.orders.push(Order::Ids { first: ids.start, count: ids.end - ids.start });
        self.granted.push_back(ids);
        // An edge uses its ids in order, and asks for more only when it has less than half a batch.
        while self.granted.iter().skip(1).map(Range::len).sum::<usize>() >= 2 * ID_BATCH as usize {
            self.granted.pop_front();
        }
    }

    pub(super) fn give_part(&mut self, part: Part) {
        self.snapshot.take_if(|_| part.is_last);
        self.orders.push(Order::Load(part));
    }

    /// Closes the edge's part of a tick. If that is its first, `start` makes the record from its orders.
    pub(super) fn finish_tick(&mut self, tick: Tick, has_news: bool, start: impl FnOnce(Vec<Order>) -> Start) {
        if has_news || !self.orders.is_empty() {
            self.busy_at = tick;
        }
        let orders = std::mem::take(&mut self.orders);
        let has_part = matches!(orders.last(), Some(Order::Load(_)));
        let is_first = !std::mem::replace(&mut self.has_started, true);
        self.pipe.push(&if is_first { Bulletin::Start(start(orders)) } else { Bulletin::Tick(orders) });
        if has_part {
            self.snapshot_end = self.pipe.acknowledged() + self.pipe.backlog() as u64;
        }
    }

    /// Why the edge is to be given up, if it is past a bound.
    pub(super) fn overrun(&self, config: &MirrorConfig, now: Instant) -> Option<&'static str> {
        let snapshot_left = self.snapshot_end.saturating_sub(self.pipe.acknowledged());
        if self.pipe.silence(now) > config.timeout {
            Some("the origin has heard nothing of it for too long")
        } else if self.pipe.backlog().saturating_sub(snapshot_left as usize) > config.max_backlog_bytes {
            Some("too much was waiting for it to acknowledge")
        } else {
            None
        }
    }

    /// Sends what is due. While a part of its snapshot is unacknowledged, that is limited to `snapshot_bytes`, and
    /// taken from them.
    pub(super) fn flush(&mut self, bus: &mut dyn Bus, snapshot_bytes: &mut usize, now: Instant) {
        let mut unlimited = usize::MAX;
        let left = if self.pipe.acknowledged() < self.snapshot_end { snapshot_bytes } else { &mut unlimited };
        while let Some(segment) = self.pipe.poll(payload_bytes(bus).min(*left), now) {
            *left -= segment.bytes.len();
            let message = Message::Segment { attempt: self.attempt, link: self.id, segment };
            bus.publish(Address::Edge(self.attempt.edge), message.to_bytes());
        }
    }

    pub(super) fn close(self, bus: &mut dyn Bus, why: &str) {
        let message = Message::Close { attempt: self.attempt, link: self.id, why: why.to_owned() };
        bus.publish(Address::Edge(self.attempt.edge), message.to_bytes());
    }
}
