//! Finds the elements in a blob, and the groups in an element.

use std::ops::Range;

use crate::value::format::{Group, RowFormat};

/// The elements of a blob whose format has at least one lane.
pub(super) struct List<'a> {
    format: &'a RowFormat,
    words: &'a [u32],
    len: usize,
    /// Where each element starts, and where the last one ends. It is `None` if all elements have the same size.
    starts: Option<Vec<usize>>,
}

impl<'a> List<'a> {
    pub(super) fn new(format: &'a RowFormat, blob: &'a [u32]) -> Self {
        let (len, words) = (blob[0] as usize, &blob[1..]);
        let starts = (!format.is_fixed_size()).then(|| {
            let mut rest = words;
            let ends = (0..len).map(|_| {
                for group in &format.groups {
                    take(group, &mut rest);
                }
                words.len() - rest.len()
            });
            [0].into_iter().chain(ends).collect()
        });
        Self { format, words, len, starts }
    }

    pub(super) fn format(&self) -> &'a RowFormat {
        self.format
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, index: usize) -> &'a [u32] {
        self.words(index..index + 1)
    }

    pub(super) fn words(&self, elements: Range<usize>) -> &'a [u32] {
        &self.words[self.start(elements.start)..self.start(elements.end)]
    }

    /// How many elements at the start of the range `ours` equal those at the start of the range `theirs` in `other`.
    pub(super) fn common_prefix(&self, ours: Range<usize>, other: &Self, theirs: Range<usize>) -> usize {
        // An element's words say where it ends, so equal words are cut into equal elements.
        let words = common_prefix(self.words(ours.clone()), other.words(theirs));
        match &self.starts {
            _ if words == 0 => 0,
            None => words / self.format.defaults.len(),
            Some(starts) => starts[ours.start + 1..].partition_point(|&end| end - starts[ours.start] <= words),
        }
    }

    /// Like [`Self::common_prefix`], at the ends of the ranges.
    pub(super) fn common_suffix(&self, ours: Range<usize>, other: &Self, theirs: Range<usize>) -> usize {
        match self.starts {
            None => common_suffix(self.words(ours), other.words(theirs)) / self.format.defaults.len(),
            Some(_) => ours.rev().zip(theirs.rev()).take_while(|&(a, b)| self.get(a) == other.get(b)).count(),
        }
    }

    fn start(&self, index: usize) -> usize {
        self.starts.as_ref().map_or(index * self.format.defaults.len(), |starts| starts[index])
    }
}

/// Words are compared this many at a time, so that the compiler can use vector instructions.
const CHUNK: usize = 8;

pub(super) fn common_prefix(a: &[u32], b: &[u32]) -> usize {
    let whole = CHUNK * count_equal(a.as_chunks::<CHUNK>().0.iter(), b.as_chunks().0.iter());
    whole + count_equal(a[whole..].iter(), b[whole..].iter())
}

pub(super) fn common_suffix(a: &[u32], b: &[u32]) -> usize {
    let whole = CHUNK * count_equal(a.as_rchunks::<CHUNK>().1.iter().rev(), b.as_rchunks().1.iter().rev());
    whole + count_equal(a.iter().rev().skip(whole), b.iter().rev().skip(whole))
}

fn count_equal<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// Splits the value of `group` off the front of `words`.
#[inline]
fn take<'a>(group: &Group, words: &mut &'a [u32]) -> &'a [u32] {
    let (start, len) = if group.is_sequence() { (1, words[0] as usize) } else { (0, group.lanes().len()) };
    let (value, rest) = words[start..].split_at(len);
    *words = rest;
    value
}

/// Each group of each element in `words`, with its value.
pub(super) fn values<'a>(
    format: &'a RowFormat,
    mut words: &'a [u32],
) -> impl Iterator<Item = (&'a Group, &'a [u32])> + Clone {
    format.groups.iter().cycle().map_while(move |group| (!words.is_empty()).then(|| (group, take(group, &mut words))))
}
