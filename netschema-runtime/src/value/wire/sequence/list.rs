//! A blob, indexed by element.

use std::ops::Range;

use super::element;
use crate::value::form::RowFormat;

/// The elements of a blob whose form has at least one lane.
pub(super) struct List<'a> {
    form: &'a RowFormat,
    words: &'a [u32],
    len: usize,
    /// Where each element starts and the last one ends, unless they all have one size.
    starts: Option<Vec<usize>>,
}

impl<'a> List<'a> {
    pub(super) fn new(form: &'a RowFormat, blob: &'a [u32]) -> Self {
        let (len, words) = (blob[0] as usize, &blob[1..]);
        let starts = (!element::is_flat(form)).then(|| {
            let mut rest = words;
            let ends = (0..len).map(|_| {
                for group in &form.groups {
                    element::take(group, &mut rest);
                }
                words.len() - rest.len()
            });
            [0].into_iter().chain(ends).collect()
        });
        Self { form, words, len, starts }
    }

    pub(super) fn form(&self) -> &'a RowFormat {
        self.form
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

    /// How many of the elements `ours` equal those of `theirs` in `other`, from the first on.
    pub(super) fn common_prefix(&self, ours: Range<usize>, other: &Self, theirs: Range<usize>) -> usize {
        // An element's words say where it ends, so equal words are cut into equal elements.
        let words = common_prefix(self.words(ours.clone()), other.words(theirs));
        match &self.starts {
            _ if words == 0 => 0,
            None => words / self.form.defaults.len(),
            Some(starts) => starts[ours.start + 1..].partition_point(|&end| end - starts[ours.start] <= words),
        }
    }

    /// The same from the last back.
    pub(super) fn common_suffix(&self, ours: Range<usize>, other: &Self, theirs: Range<usize>) -> usize {
        match self.starts {
            None => common_suffix(self.words(ours), other.words(theirs)) / self.form.defaults.len(),
            Some(_) => ours.rev().zip(theirs.rev()).take_while(|&(a, b)| self.get(a) == other.get(b)).count(),
        }
    }

    fn start(&self, index: usize) -> usize {
        self.starts.as_ref().map_or(index * self.form.defaults.len(), |starts| starts[index])
    }
}

/// Words are compared this many at a time, which vectorizes.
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
