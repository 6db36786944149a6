//! Variable-size values, shared between the versions of an object.

use std::sync::Arc;

/// A quantized list, map, string or long array: its element count, then each element's lanes in the order of the
/// element's [`Form`](crate::form::Form).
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
}

/// One version of some lanes, with the heap that its handles refer to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub lanes: &'a [u32],
    pub heap: &'a Heap,
}
