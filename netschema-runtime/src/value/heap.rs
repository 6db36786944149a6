//! Variable-size values, shared between the versions of an object.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::value::form::{Group, GroupKind};

/// A quantized list, map, string or long array: its element count, then each element's lanes in the order of the
/// element's [`RowFormat`](crate::value::form::RowFormat).
///
/// Where an element has a variable-size lane, that one lane is replaced in line by the nested blob's length in words,
/// followed by the nested blob. Equal values therefore have equal words.
pub(crate) type Blob = Arc<[u32]>;

/// What a variable-size lane holds in a row: an entry of the object's [`Heap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub u32);

impl Handle {
    /// The lane's default value, which its form holds.
    pub(crate) const DEFAULT: Self = Self(0);
}

/// The blobs that the versions of one object refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heap {
    entries: Vec<Option<Blob>>,
}

impl Heap {
    /// For a row whose handles are all [`Handle::DEFAULT`].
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

    /// Frees every blob but those behind `live`.
    pub(crate) fn retain(&mut self, live: impl Iterator<Item = Handle>) {
        if self.entries.is_empty() {
            return;
        }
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
    /// A group's lanes, or if it is of variable size, its blob.
    #[inline]
    pub(crate) fn words(&self, group: &'a Group) -> &'a [u32] {
        match &group.kind {
            GroupKind::Sequence(sequence) => {
                self.heap.get(Handle(self.lanes[group.offset as usize])).unwrap_or(&sequence.default)
            }
            _ => &self.lanes[group.lanes()],
        }
    }

    /// Whether two rows of one form hold the same value in `group`.
    #[inline]
    pub(crate) fn agrees_with(&self, other: &Row<'a>, group: &'a Group) -> bool {
        let (ours, theirs) = (self.words(group), other.words(group));
        std::ptr::eq(ours, theirs) || ours == theirs
    }
}
