//! What each unacknowledged packet carried.

use std::collections::VecDeque;

use super::block_mask::BlockMask;
use super::group::GroupKey;
use crate::Tick;
use crate::base::prefetch::prefetch;
use crate::net::connection::PacketNumber;
use crate::replicate::state::format::{End, Layout, RunHeader};
use crate::value::view::View;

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

#[derive(Clone, Copy, Debug)]
pub(super) struct SentRecord {
    pub packet: PacketNumber,
    pub tick: Tick,
    pub content: Content,
    /// How many items of [`InFlight::objects`] it has.
    len: u32,
}

/// A queue, since the outcomes of packets are reported in the order sent.
#[derive(Debug, Default)]
pub(super) struct InFlight {
    records: VecDeque<SentRecord>,
    objects: VecDeque<BlockMask>,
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
        objects: impl ExactSizeIterator<Item = BlockMask>,
    ) {
        let len = objects.len() as u32;
        self.objects.extend(objects);
        match self.records.back_mut() {
            Some(last) if last.packet == packet && last.content == content => last.len += len,
            _ => self.records.push_back(SentRecord { packet, tick, content, len }),
        }
    }

    /// The objects of the oldest record.
    #[inline]
    pub(super) fn oldest_objects(&self) -> impl Iterator<Item = BlockMask> {
        self.objects.range(..self.oldest().map_or(0, |record| record.len as usize)).copied()
    }

    #[inline]
    pub(super) fn pop(&mut self) {
        let Some(record) = self.records.pop_front() else { return };
        self.objects.drain(..record.len as usize);
        if self.objects.capacity() > KEPT_CAPACITY.max(8 * self.objects.len()) {
            self.objects.shrink_to(2 * self.objects.len());
            self.records.shrink_to(2 * self.records.len());
        }
    }

    /// The objects of the records that are `wanted`. The list is not sorted.
    pub(super) fn objects(&self, wanted: impl Fn(&SentRecord) -> bool) -> impl Iterator<Item = BlockMask> {
        let mut end = 0;
        self.records.iter().flat_map(move |record| {
            let start = end;
            end += record.len as usize;
            self.objects.range(if wanted(record) { start..end } else { end..end }).copied()
        })
    }
}
