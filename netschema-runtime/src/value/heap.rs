//! Rows, and the blobs that their sequences refer to.
//!
//! A row holds only a handle for each sequence. The versions of an object in which a sequence did not change therefore
//! share one blob, and copying a row costs the same however long its sequences are.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::value::format::{Group, GroupKind, RowFormat};

/// A quantized list, map, string or long array: its element count, then each element's lanes in the order of the
/// element's [`RowFormat`](crate::value::format::RowFormat).
///
/// A sequence inside an element is *inline*: its lane holds the nested blob's length in words, and the nested blob
/// follows at once. Equal values therefore have equal words.
pub(crate) type Blob = Arc<[u32]>;

/// What the lane of a sequence holds in a row. It names an entry of the object's [`Heap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub u32);

impl Handle {
    /// Stands for the sequence's default, which is in its format and takes no entry.
    pub(crate) const DEFAULT: Self = Self(0);
}

/// The blobs that the versions of one object refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heap {
    entries: Vec<Option<Blob>>,
}

impl Heap {
    /// The heap of a row whose handles are all [`Handle::DEFAULT`].
    pub(crate) const EMPTY: &Self = &Self { entries: Vec::new() };

    /// The blob behind `handle`, or `None` for [`Handle::DEFAULT`].
    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&Blob> {
        self.entries.get((handle.0 as usize).checked_sub(1)?)?.as_ref()
    }

    pub(crate) fn insert(&mut self, blob: Blob) -> Handle {
        let index = self.entries.iter().position(Option::is_none).unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() - 1
        });
        self.entries[index] = Some(blob);
        Handle(index as u32 + 1)
    }

    /// Frees every blob that none of the `live` handles names.
    pub(crate) fn retain(&mut self, live: impl Iterator<Item = Handle>) {
        if self.entries.is_empty() {
            return;
        }
        // Handles count from 1, so the first mark is that of the default.
        let mut marks: SmallVec<[bool; 64]> = smallvec![false; self.entries.len() + 1];
        live.for_each(|handle| marks[handle.0 as usize] = true);
        for (entry, _) in self.entries.iter_mut().zip(&marks[1..]).filter(|(_, marked)| !**marked) {
            *entry = None;
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entries.iter().flatten().map(|blob| size_of_val(&**blob)).sum()
    }
}

/// One version of some lanes, with the heap that its handles refer to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub lanes: &'a [u32],
    pub heap: &'a Heap,
}

impl<'a> Row<'a> {
    /// A group's lanes, or its blob if it is a sequence.
    #[inline]
    pub(crate) fn words(&self, group: &'a Group) -> &'a [u32] {
        match &group.kind {
            GroupKind::Sequence(sequence) => self.blob(group).unwrap_or(&sequence.default),
            _ => &self.lanes[group.lanes()],
        }
    }

    /// The blob of a group that is a sequence, or `None` if it has its default.
    #[inline]
    pub(crate) fn blob(&self, group: &Group) -> Option<&'a Blob> {
        debug_assert!(group.is_sequence());
        self.heap.get(Handle(self.lanes[group.offset as usize]))
    }

    /// Its words with the sequences inline. Only those of a row that has sequences are copied.
    pub(crate) fn inline(&self, format: &'a RowFormat) -> Cow<'a, [u32]> {
        if format.is_fixed_size() {
            return self.lanes.into();
        }
        let mut inline = Vec::new();
        for group in &format.groups {
            let words = self.words(group);
            inline.extend(group.is_sequence().then_some(words.len() as u32));
            inline.extend_from_slice(words);
        }
        inline.into()
    }

    /// Whether two rows of one format hold the same value in `group`.
    #[inline]
    pub(crate) fn agrees_with(&self, other: &Row<'a>, group: &'a Group) -> bool {
        let (ours, theirs) = (self.words(group), other.words(group));
        // A shared blob need not be compared, however long it is.
        std::ptr::eq(ours, theirs) || ours == theirs
    }
}
