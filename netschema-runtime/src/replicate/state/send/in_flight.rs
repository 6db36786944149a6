//! What each unacknowledged packet carried.

use std::collections::VecDeque;
use std::ops::Range;

use super::block_mask::BlockMask;
use super::group::GroupKey;
use crate::base::mask::{Block, Mask};
use crate::base::prefetch::prefetch;
use crate::net::connection::PacketNumber;
use crate::replicate::state::format::{EncodingKey, End, Layout, RunHeader};
use crate::value::view::View;
use crate::{Level, Tick};

/// A join can put far more in flight than a usual tick does. Memory beyond this many items is given back afterwards.
const KEPT_CAPACITY: usize = 2048;

/// What was said about some objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    /// Updates of a baseline group, in its turn.
    GroupUpdate {
        key: GroupKey,
        is_listed: bool,
    },
    /// Updates of objects in the state table.
    Update(View),
    /// The same, against baselines that were not yet acknowledged.
    SpeculativeUpdate(View),
    End(End),
}

impl Content {
    /// What a run of objects from the state table says.
    pub(super) fn of(header: RunHeader) -> Self {
        let view = header.key.map_or(View::BYSTANDER, |key| key.view);
        match (header.end, header.layout) {
            (Some(end), _) => Self::End(end),
            (None, Layout::Speculative) => Self::SpeculativeUpdate(view),
            (None, _) => Self::Update(view),
        }
    }
}

/// Objects of one block that were sent in one run. It takes no more room than a [`BlockMask`].
#[derive(Clone, Copy, Debug)]
pub(super) struct SentObjects {
    pub block: Block,
    pub objects: Mask,
    /// The level of the update, unless the run only ends the objects.
    pub level: Option<Level>,
    /// The ages of the update's newer and older baseline, up to 255 ticks, or 0 if it has none.
    pub baseline_ages: [u8; 2],
}

impl SentObjects {
    #[inline]
    pub(super) fn new(BlockMask { block, objects }: BlockMask, key: Option<EncodingKey>, tick: Tick) -> Self {
        let age = |baseline| u8::try_from(tick.since(baseline)).unwrap_or(u8::MAX);
        let baseline_ages = key.and_then(|key| key.base).map_or([0; 2], |base| [base.newer, base.older].map(age));
        Self { block, objects, level: key.map(|key| key.view.level), baseline_ages }
    }

    #[inline]
    fn block_mask(self) -> BlockMask {
        BlockMask { block: self.block, objects: self.objects }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SentRecord {
    pub packet: PacketNumber,
    pub tick: Tick,
    pub content: Content,
    /// Where its objects end among all that were ever pushed. They start where those of the previous record end.
    end: u64,
}

/// A queue, since the outcomes of packets are reported in the order sent.
#[derive(Debug, Default)]
pub(super) struct InFlight {
    records: VecDeque<SentRecord>,
    objects: VecDeque<SentObjects>,
    /// How many items have been popped from `objects`.
    popped: u64,
}

impl InFlight {
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.records.as_slices().0);
        // The oldest objects are read if their packet has an outcome, and new ones are written after the last.
        self.objects.front().into_iter().chain(self.objects.back()).for_each(prefetch);
    }

    #[inline]
    pub(super) fn oldest(&self) -> Option<SentRecord> {
        self.records.front().copied()
    }

    #[inline]
    pub(super) fn push(
        &mut self,
        packet: PacketNumber,
        tick: Tick,
        content: Content,
        objects: impl ExactSizeIterator<Item = SentObjects>,
    ) {
        self.objects.extend(objects);
        let end = self.popped + self.objects.len() as u64;
        match self.records.back_mut() {
            Some(last) if last.packet == packet && last.content == content => last.end = end,
            _ => self.records.push_back(SentRecord { packet, tick, content, end }),
        }
    }

    /// The objects of the oldest record.
    #[inline]
    pub(super) fn oldest_objects(&self) -> impl Iterator<Item = BlockMask> {
        self.oldest_sent().map(SentObjects::block_mask)
    }

    /// The same, with how they were sent.
    #[inline]
    pub(super) fn oldest_sent(&self) -> impl Iterator<Item = SentObjects> {
        self.objects.range(..self.start_of(1.min(self.records.len()))).copied()
    }

    /// Every record with its objects, oldest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = (SentRecord, impl Iterator<Item = SentObjects>)> {
        self.records.iter().enumerate().map(|(index, &record)| (record, self.sent_in(index)))
    }

    fn sent_in(&self, index: usize) -> impl Iterator<Item = SentObjects> {
        self.objects.range(self.start_of(index)..self.start_of(index + 1)).copied()
    }

    #[inline]
    pub(super) fn pop(&mut self) {
        let Some(record) = self.records.pop_front() else { return };
        self.objects.drain(..(record.end - self.popped) as usize);
        self.popped = record.end;
        if self.objects.capacity() > KEPT_CAPACITY.max(8 * self.objects.len()) {
            self.objects.shrink_to(2 * self.objects.len());
            self.records.shrink_to(2 * self.records.len());
        }
    }

    /// The place in `objects` at which those of a record start.
    #[inline]
    fn start_of(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| (self.records[previous].end - self.popped) as usize)
    }

    /// The objects that were sent in some `ticks` with a content that is `wanted`. The list is not sorted.
    pub(super) fn objects(&self, ticks: Range<Tick>, wanted: fn(Content) -> bool) -> impl Iterator<Item = BlockMask> {
        let [first, past] =
            [ticks.start, ticks.end].map(|tick| self.records.partition_point(|record| record.tick < tick));
        let records = (first..past).filter(move |&index| wanted(self.records[index].content));
        records.flat_map(|index| self.sent_in(index)).map(SentObjects::block_mask)
    }
}
