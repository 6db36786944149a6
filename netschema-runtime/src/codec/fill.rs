//! Quantizes a state for the store.

use std::collections::BTreeMap;

use netschema_layout::{FaultKind, Layout};

use super::draft::Policy;
use super::part::extent;
use super::{Draft, Lanes, Part, Replicated, Run, ValueError, each_part};
use crate::form::{Form, Group, GroupKind};
use crate::heap::Row;

/// A number in a state that was not stored as it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    /// The index of the field in the state's descriptor.
    pub field: u16,
    pub kind: FaultKind,
}

impl Draft {
    /// Quantizes `value`, a state of that `form`. A NaN keeps what is in its place in `old`, or else its default.
    #[inline]
    pub(crate) fn fill<T: Replicated>(&mut self, value: &T, form: &Form, old: Row<'_>) -> Result<(), ValueError> {
        self.start(Policy::State, false);
        self.faults.clear();
        value.quantize(self)?;
        if self.slips.is_empty() { Ok(()) } else { self.settle_faults(value, form, old) }
    }

    /// Takes a state of that `form` that is already quantized.
    pub(crate) fn load(&mut self, row: Row<'_>, form: &Form) {
        self.start(Policy::State, false);
        self.faults.clear();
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
    pub(crate) fn words_by_group<'a>(&'a self, form: &'a Form) -> impl Iterator<Item = (&'a Group, &'a [u32])> {
        let mut blobs = self.blobs();
        form.groups.iter().map(move |group| match &group.kind {
            GroupKind::Sequence(sequence) => (group, blobs.next().unwrap_or(&sequence.default)),
            _ => (group, &self.words[group.lanes()]),
        })
    }

    #[inline]
    pub(crate) fn faults(&self) -> &[Fault] {
        &self.faults
    }

    #[cold]
    fn settle_faults<T: Replicated>(&mut self, value: &T, form: &Form, old: Row<'_>) -> Result<(), ValueError> {
        self.faults.extend(self.slips.iter().map(|&(lane, kind)| {
            let group = form.groups.partition_point(|group| group.offset as usize <= lane) - 1;
            Fault { field: form.groups[group].field, kind }
        }));
        if self.faults.iter().all(|fault| fault.kind != FaultKind::NotANumber) {
            return Ok(());
        }
        // Keeping track of where each number lands would slow every write, so the rare NaN is found by a second look.
        let mut inline = |policy| {
            self.start(policy, true);
            value.quantize(self).map(|()| self.words.clone())
        };
        let (mut new, marked) = (inline(Policy::State)?, inline(Policy::MarkNan)?);
        if new.len() == marked.len() {
            restore(&T::DESCRIPTOR.layout(), &mut new, &marked, &joined(old, form));
        }
        self.split(&new, form);
        Ok(())
    }

    /// The inverse of [`joined`].
    fn split(&mut self, mut words: &[u32], form: &Form) {
        self.start(Policy::State, false);
        for group in &form.groups {
            let own;
            (own, words) = match group.kind {
                GroupKind::Sequence(_) => words[1..].split_at(words[0] as usize),
                _ => words.split_at(group.lanes().len()),
            };
            self.append(group, own);
        }
    }
}

/// The lanes of `row`, with its variable-size values in line.
fn joined(row: Row<'_>, form: &Form) -> Vec<u32> {
    let (mut words, mut lanes) = (Vec::new(), Lanes::new(row, form));
    for group in &form.groups {
        if let GroupKind::Sequence(_) = group.kind {
            let blob = lanes.next_blob();
            words.push(blob.len() as u32);
            words.extend(blob);
        } else {
            words.extend(group.lanes().map(|_| lanes.lane()));
        }
    }
    words
}

/// Gives each lane of `new` that differs in `marked` the value of its counterpart in `old`.
fn restore(layout: &Layout, new: &mut [u32], marked: &[u32], old: &[u32]) {
    let (mut at, mut old_at) = (0, 0);
    each_part(layout, &mut |part| {
        let (own, old_own) = (at..at + part.extent(&new[at..]), old_at..old_at + part.extent(&old[old_at..]));
        (at, old_at) = (own.end, old_own.end);
        let (new, marked, old) = (&mut new[own.clone()], &marked[own], &old[old_own]);
        match part {
            _ if new == marked => {}
            Part::Run(run) => restore_elements(&run, &mut new[2..], &marked[2..], &old[2..]),
            _ => (0..new.len())
                .for_each(|lane| new[lane] = if new[lane] == marked[lane] { new[lane] } else { old[lane] }),
        }
    });
}

/// An element's counterpart is the one with the same key in a map, and otherwise with the same index.
fn restore_elements(run: &Run, new: &mut [u32], marked: &[u32], old: &[u32]) {
    let elements = |words: &[u32]| {
        let (mut elements, mut at) = (BTreeMap::new(), 0);
        while at < words.len() {
            let start = at + run.key.map_or(0, |key| extent(key, &words[at..]));
            let end = start + extent(run.element, &words[start..]);
            let key = if run.key.is_some() { words[at..start].to_vec() } else { vec![elements.len() as u32] };
            elements.insert(key, start..end);
            at = end;
        }
        elements
    };
    let counterparts = elements(old);
    for (key, own) in elements(new) {
        if let Some(old_own) = counterparts.get(&key) {
            restore(run.element, &mut new[own.clone()], &marked[own], &old[old_own.clone()]);
        }
    }
}
