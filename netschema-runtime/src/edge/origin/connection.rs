//! The origin's end of its connection to one edge.

use std::collections::VecDeque;
use std::ops::Range;

use web_time::Instant;

use crate::base::bits::Malformed;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::edge::bus::{Address, Bus};
use crate::edge::config::MirrorConfig;
use crate::edge::wire::{
    Attempt, BusMessage, Bytes, ConnectionId, EdgeCommand, EdgeReport, FirstTick, ID_BATCH, OriginMessage,
    ReliableStream, SnapshotPart, payload_bytes,
};
use crate::{NetId, Tick};

/// How many parts of its snapshot an edge may have yet to load. This slows a snapshot down to the pace of a slow edge.
const MAX_UNLOADED_PARTS: usize = 16;

#[derive(Debug, Default)]
struct SnapshotProgress {
    next_slot: usize,
    unloaded_parts: usize,
}

#[derive(Debug)]
pub(in crate::edge) struct EdgeConnection {
    attempt: Attempt,
    id: ConnectionId,
    pub stream: ReliableStream,
    /// `None` once the edge has been given the last part. It has no clients before that.
    snapshot: Option<SnapshotProgress>,
    /// The offset in the stream at which the latest part of the snapshot ends.
    snapshot_end: u64,
    has_first_tick: bool,
    /// The commands of this tick.
    commands: Vec<EdgeCommand>,
    /// The rest of the record that is being read.
    reports: VecDeque<EdgeReport>,
    /// The client ids that the edge may still give out, or has given out without reporting yet. Oldest first.
    granted_ids: VecDeque<Range<u32>>,
    /// The destroyed objects that the edge's clients may still need to hear of. Their slots must not be reused.
    needed_despawns: SlotSet,
    /// The last tick that gave the edge something to do, and the last tick that it has reported as settled.
    busy_at: Tick,
    settled_at: Tick,
}

impl EdgeConnection {
    pub(super) fn new(attempt: Attempt, id: ConnectionId, config: &MirrorConfig, now: Instant) -> Self {
        Self {
            attempt,
            id,
            stream: ReliableStream::new(config.max_backlog_bytes, now),
            snapshot: Some(SnapshotProgress::default()),
            snapshot_end: 0,
            has_first_tick: false,
            commands: Vec::new(),
            reports: VecDeque::new(),
            granted_ids: VecDeque::new(),
            needed_despawns: SlotSet::default(),
            busy_at: Tick(0),
            settled_at: Tick(0),
        }
    }

    pub(super) fn attempt(&self) -> Attempt {
        self.attempt
    }

    pub(super) fn id(&self) -> ConnectionId {
        self.id
    }

    /// Whether the edge has been given the whole snapshot.
    pub(super) fn has_world(&self) -> bool {
        self.snapshot.is_none()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.has_world() && self.settled_at >= self.busy_at && self.commands.is_empty() && self.reports.is_empty()
    }

    pub(super) fn on_settled(&mut self, tick: Tick) {
        self.settled_at = tick;
    }

    pub(super) fn next_report(&mut self) -> Result<Option<EdgeReport>, Malformed> {
        while self.reports.is_empty() {
            let Some(reports) = self.stream.pop()? else { break };
            self.reports = reports;
        }
        Ok(self.reports.pop_front())
    }

    pub(super) fn push(&mut self, command: EdgeCommand) {
        self.commands.push(command);
    }

    pub(super) fn repair(&mut self, tick: Tick, frame: Bytes) {
        self.stream.push(&OriginMessage::Repair { tick, frame });
    }

    pub(super) fn granted_ids(&self) -> impl Iterator<Item = &Range<u32>> {
        self.granted_ids.iter()
    }

    pub(super) fn is_being_granted_ids(&self) -> bool {
        self.commands.iter().any(|command| matches!(command, EdgeCommand::GrantIds(_)))
    }

    pub(super) fn grant_ids(&mut self, ids: Range<u32>) {
        self.push(EdgeCommand::GrantIds(ids.clone()));
        self.granted_ids.push_back(ids);
        // An edge uses its ids in order, and asks for more only when it has less than half a batch left. So a run that
        // is followed by two whole batches has been used up and reported.
        while self.granted_ids.iter().skip(1).map(Range::len).sum::<usize>() >= 2 * ID_BATCH as usize {
            self.granted_ids.pop_front();
        }
    }

    pub(super) fn on_despawned(&mut self, ids: &[NetId]) {
        // An edge that is still joining has no clients, so it frees a slot in the tick of the despawn.
        if self.has_world() {
            ids.iter().for_each(|id| self.needed_despawns.set(id.slot, true));
        }
    }

    pub(super) fn on_slots_freed(&mut self, block: Block, objects: Mask) {
        self.needed_despawns.remove(block, objects);
    }

    pub(super) fn needed_despawns(&self, block: Block) -> Mask {
        self.needed_despawns.in_block(block)
    }

    /// The slot at which the next part of the snapshot starts, if the edge is ready for one. It is not ready while
    /// `max_backlog` bytes are unacknowledged.
    pub(super) fn wanted_part(&self, max_backlog: usize) -> Option<usize> {
        let progress = self.snapshot.as_ref().filter(|progress| progress.unloaded_parts < MAX_UNLOADED_PARTS)?;
        (self.stream.backlog() < max_backlog).then_some(progress.next_slot)
    }

    pub(super) fn give_part(&mut self, part: SnapshotPart, next_slot: usize) {
        let unloaded_parts = self.snapshot.as_ref().map_or(0, |progress| progress.unloaded_parts) + 1;
        self.snapshot = (!part.is_last).then_some(SnapshotProgress { next_slot, unloaded_parts });
        self.push(EdgeCommand::Load(part));
    }

    pub(super) fn on_part_loaded(&mut self) {
        if let Some(progress) = &mut self.snapshot {
            progress.unloaded_parts = progress.unloaded_parts.saturating_sub(1);
        }
    }

    /// Writes the tick's commands to the stream. If this is the edge's first tick, `first_tick` makes the record.
    pub(super) fn finish_tick(
        &mut self,
        tick: Tick,
        has_changes: bool,
        first_tick: impl FnOnce(Vec<EdgeCommand>) -> FirstTick,
    ) {
        let commands = std::mem::take(&mut self.commands);
        if has_changes || !commands.is_empty() {
            self.busy_at = tick;
        }
        let has_part = matches!(commands.last(), Some(EdgeCommand::Load(_)));
        self.stream.push(&match std::mem::replace(&mut self.has_first_tick, true) {
            true => OriginMessage::Tick(commands),
            false => OriginMessage::FirstTick(first_tick(commands)),
        });
        if has_part {
            self.snapshot_end = self.stream.acknowledged() + self.stream.backlog() as u64;
        }
    }

    /// The reason to give up on the edge, if it is past a limit. The snapshot has limits of its own, so it does not
    /// count.
    pub(super) fn exceeded_limit(&self, config: &MirrorConfig, now: Instant) -> Option<&'static str> {
        let snapshot_left = self.snapshot_end.saturating_sub(self.stream.acknowledged());
        if self.stream.silence(now) > config.timeout {
            Some("the origin has heard nothing of it for too long")
        } else if self.stream.backlog().saturating_sub(snapshot_left as usize) > config.max_backlog_bytes {
            Some("too much was waiting for it to acknowledge")
        } else {
            None
        }
    }

    /// Sends what is due. While a part of the snapshot is unacknowledged, at most `snapshot_bytes` are sent, and they
    /// are subtracted from that number.
    pub(super) fn flush(&mut self, bus: &mut dyn Bus, snapshot_bytes: &mut usize, now: Instant) {
        let mut unlimited = usize::MAX;
        let left = if self.stream.acknowledged() < self.snapshot_end { snapshot_bytes } else { &mut unlimited };
        while let Some(segment) = self.stream.poll(payload_bytes(bus).min(*left), now) {
            *left -= segment.bytes.len();
            let message = BusMessage::Segment { attempt: self.attempt, connection: self.id, segment };
            bus.publish(Address::Edge(self.attempt.edge), message.to_bytes());
        }
    }

    pub(super) fn close(self, bus: &mut dyn Bus, why: &str) {
        let message = BusMessage::Close { attempt: self.attempt, connection: self.id, why: why.to_owned() };
        bus.publish(Address::Edge(self.attempt.edge), message.to_bytes());
    }
}
