//! Gives short ids to the tokens in a store.
//!
//! Rows hold a token's text on both ends, and only the wire uses ids. An id can therefore be given to another text at
//! any time, which keeps the table bounded.

use rustc_hash::FxHashMap;

use crate::value::format::{GroupKind, Sequence};
use crate::value::heap::Blob;

/// How many tokens have an id. Beyond that, the least used ones are written in full. It is part of the wire format.
pub(crate) const TABLE_SIZE: usize = 4096;

/// A longer token is always written in full. It is part of the wire format.
pub(crate) const MAX_TEXT_BYTES: usize = 200;

#[derive(Debug)]
struct Entry {
    text: Blob,
    serial: u64,
    /// Whether the token was written again since the clock hand last passed it.
    used: bool,
}

/// The ids of the tokens in a store, shared by all its connections. A full table evicts by the clock algorithm.
#[derive(Debug, Default)]
pub(crate) struct TokenTable {
    ids: FxHashMap<Blob, u32>,
    entries: Vec<Entry>,
    last_serial: u64,
    /// The next entry to consider for eviction.
    hand: usize,
}

impl TokenTable {
    pub(crate) fn id_of(&self, text: &[u32]) -> Option<u32> {
        self.ids.get(text).copied()
    }

    /// The text that has `id`: its length, and then one word for each byte.
    pub(crate) fn text(&self, id: u32) -> &[u32] {
        &self.entries[id as usize].text
    }

    /// A number that tells the text that has `id` from every other text that has had it. It is never 0.
    pub(crate) fn serial(&self, id: u32) -> u64 {
        self.entries[id as usize].serial
    }

    /// Gives an id to every token in a blob, however deeply it is nested.
    pub(crate) fn intern_all(&mut self, blob: &[u32], sequence: &Sequence) {
        if sequence.token {
            return self.intern(blob);
        }
        if !holds_tokens(sequence) {
            return;
        }
        let mut rest = &blob[1..];
        for group in (0..blob[0]).flat_map(|_| &sequence.element.groups) {
            rest = match &group.kind {
                GroupKind::Sequence(nested) => {
                    let (blob, rest) = rest[1..].split_at(rest[0] as usize);
                    self.intern_all(blob, nested);
                    rest
                }
                _ => &rest[group.lanes().len()..],
            };
        }
    }

    fn intern(&mut self, text: &[u32]) {
        if let Some(id) = self.id_of(text) {
            self.entries[id as usize].used = true;
            return;
        }
        if !(1..=MAX_TEXT_BYTES).contains(&(text.len() - 1)) {
            return;
        }
        self.last_serial += 1;
        let entry = Entry { text: text.into(), serial: self.last_serial, used: false };
        if self.entries.len() < TABLE_SIZE {
            self.ids.insert(entry.text.clone(), self.entries.len() as u32);
            self.entries.push(entry);
            return;
        }
        while std::mem::take(&mut self.entries[self.hand].used) {
            self.hand = (self.hand + 1) % TABLE_SIZE;
        }
        self.ids.insert(entry.text.clone(), self.hand as u32);
        self.ids.remove(&std::mem::replace(&mut self.entries[self.hand], entry).text);
        self.hand = (self.hand + 1) % TABLE_SIZE;
    }
}

fn holds_tokens(sequence: &Sequence) -> bool {
    let mut groups = sequence.element.groups.iter();
    sequence.token || groups.any(|group| matches!(&group.kind, GroupKind::Sequence(nested) if holds_tokens(nested)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((TABLE_SIZE, MAX_TEXT_BYTES), (4096, 200));
    }
}
