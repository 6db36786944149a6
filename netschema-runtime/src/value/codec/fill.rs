//! Quantizes a state for the store.

use super::{QuantizeBuffer, Replicated, ValueError};
use crate::value::form::{Group, GroupKind, RowFormat};
use crate::value::heap::Row;

/// Quantizes `value`, a state or an input of that `form`.
#[inline]
pub(crate) fn quantize_into<T: Replicated>(
    buffer: &mut QuantizeBuffer,
    value: &T,
    form: &RowFormat,
) -> Result<(), ValueError> {
    buffer.start(false);
    buffer.is_client_written = form.finite.is_some();
    value.quantize(buffer)
}

impl QuantizeBuffer {
    /// Takes a state of that `form` that is already quantized.
    pub(crate) fn load(&mut self, row: Row<'_>, form: &RowFormat) {
        self.start(false);
        form.groups.iter().for_each(|group| self.append(group, row.words(group)));
    }

    /// Appends a group's lanes, or its blob.
    fn append(&mut self, group: &Group, words: &[u32]) {
        if let GroupKind::Sequence(_) = group.kind {
            self.blobs.push(self.aside.len()..self.aside.len() + words.len());
            self.aside.extend(words);
            self.push(0);
        } else {
            self.words.extend(words);
        }
    }

    /// The state's fixed lanes, with 0 for each variable-size value.
    #[inline]
    pub(crate) fn lanes(&self) -> &[u32] {
        &self.words
    }

    /// The words of each of the state's variable-size values, in order.
    #[inline]
    pub(crate) fn blobs(&self) -> impl Iterator<Item = &[u32]> {
        self.blobs.iter().map(|range| &self.aside[range.clone()])
    }

    /// Each group of the state, whose form this is, with its lanes or its blob.
    pub(crate) fn words_by_group<'a>(&'a self, form: &'a RowFormat) -> impl Iterator<Item = (&'a Group, &'a [u32])> {
        let mut blobs = self.blobs();
        form.groups.iter().map(move |group| match &group.kind {
            GroupKind::Sequence(sequence) => (group, blobs.next().unwrap_or(&sequence.default)),
            _ => (group, &self.words[group.lanes()]),
        })
    }
}
