//! The lanes of a value that is being quantized.

use std::convert::Infallible;
use std::mem;
use std::ops::Range;

use netschema_layout::{FaultKind, Float, Int, Layout, Precision, Quantized, Variant};

use super::unrounded::Given;
use super::{Part, Run, ValueError, ValueErrorKind, each_part};
use crate::value::heap::Blob;

/// A scratch buffer that a value is quantized into. Once it has grown, using it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct QuantizeBuffer {
    /// What is being appended to.
    pub(super) words: Vec<u32>,
    /// A state's blobs, end to end; but while one of those is being appended to, the state's fixed lanes.
    pub(super) aside: Vec<u32>,
    pub(super) blobs: Vec<Range<usize>>,
    /// Whether a variable-size value goes in line, after its length, as it does inside a blob.
    pub(super) is_inline: bool,
    /// Whether the value is of a type that clients write, where an infinity needs `infinite`.
    pub(super) is_client_written: bool,
    /// The floats before they are rounded, while those are being kept.
    pub(super) given: Option<Vec<Given>>,
    /// The entries of the maps that are being appended, innermost last.
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    key: Range<usize>,
    end: usize,
    /// Its part of [`QuantizeBuffer::given`].
    given: Range<usize>,
}

impl QuantizeBuffer {
    #[inline]
    pub(super) fn start(&mut self, is_inline: bool) {
        self.words.clear();
        self.aside.clear();
        self.blobs.clear();
        self.entries.clear();
        (self.is_client_written, self.is_inline) = (false, is_inline);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, lane: u32) {
        self.words.push(lane);
    }

    /// Appends one of the codes `0..=last`.
    #[inline(always)]
    pub(crate) fn code(&mut self, code: u64, last: u64) {
        self.push(code as u32);
        if last > u32::MAX.into() {
            self.push((code >> 32) as u32);
        }
    }

    #[inline(always)]
    pub(crate) fn int(&mut self, int: &Int, value: i128) -> Result<(), ValueError> {
        let Quantized { code, fault } = int.quantize(value);
        if fault.is_some() {
            return Err(ValueErrorKind::OutOfRange { value, min: int.min, max: int.max }.into());
        }
        self.code(code, int.last());
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn float(&mut self, float: &Float, value: f64) -> Result<(), ValueError> {
        let Quantized { code, fault } = float.quantize(value);
        if let Some(fault) = fault {
            return Err(float_error(fault, float, value));
        }
        if float.has_server_only_codes() && value.is_infinite() && self.is_client_written {
            return Err(ValueErrorKind::Infinite.into());
        }
        self.code(code, float.last());
        Ok(())
    }

    /// Appends the first `width` codes of a direction or a rotation.
    #[inline]
    pub(crate) fn codes(&mut self, quantized: Quantized<[u32; 4]>, width: usize) -> Result<(), ValueError> {
        self.words.extend_from_slice(&quantized.code[..width]);
        quantized.fault.map_or(Ok(()), |fault| Err(unranged_error(fault)))
    }

    /// Appends a variable-size value whose `count` elements are appended by `elements`.
    #[inline]
    pub(super) fn blob<E>(&mut self, count: u32, elements: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        if self.is_inline {
            let start = self.words.len();
            self.words.extend([0, count]);
            elements(self)?;
            self.words[start] = (self.words.len() - start - 1) as u32;
        } else {
            mem::swap(&mut self.words, &mut self.aside);
            let start = self.words.len();
            self.is_inline = true;
            self.push(count);
            elements(self)?;
            self.is_inline = false;
            self.blobs.push(start..self.words.len());
            mem::swap(&mut self.words, &mut self.aside);
            self.push(0);
        }
        Ok(())
    }

    /// Appends a collection of `len` elements, unless that is over `max`.
    #[inline]
    pub(crate) fn collection(
        &mut self,
        len: usize,
        max: u32,
        elements: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        if len > max as usize {
            return Err(ValueErrorKind::TooLong { len, max }.into());
        }
        self.blob(len as u32, elements)
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8], max: u32) -> Result<(), ValueError> {
        self.collection(bytes.len(), max, |buffer| {
            buffer.words.extend(bytes.iter().copied().map(u32::from));
            Ok(())
        })
    }

    /// Appends a map, in the order of its keys' lanes whatever the order of `entries`.
    pub(crate) fn map<K, V>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (K, V)>,
        max: u32,
        quantize_key: impl Fn(K, &mut Self) -> Result<(), ValueError>,
        quantize_value: impl Fn(V, &mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        self.collection(entries.len(), max, |buffer| {
            let (first_entry, first_word) = (buffer.entries.len(), buffer.words.len());
            for (index, (key, value)) in entries.enumerate() {
                let (start, first_given) = (buffer.words.len(), buffer.given_len());
                quantize_key(key, buffer).map_err(|error| error.in_element(index))?;
                let key = start..buffer.words.len();
                quantize_value(value, buffer).map_err(|error| error.in_element(index))?;
                buffer.entries.push(Entry { key, end: buffer.words.len(), given: first_given..buffer.given_len() });
            }
            buffer.sort_entries(first_entry, first_word)
        })
    }

    fn given_len(&self) -> usize {
        self.given.as_ref().map_or(0, Vec::len)
    }

    fn sort_entries(&mut self, first_entry: usize, first_word: usize) -> Result<(), ValueError> {
        let Self { words, entries, given, .. } = self;
        let key = |entry: &Entry| &words[entry.key.clone()];
        let is_ascending = |entries: &[Entry]| entries.is_sorted_by(|a, b| key(a) < key(b));
        let own = &mut entries[first_entry..];
        if !is_ascending(own) {
            own.sort_unstable_by_key(key);
            if !is_ascending(own) {
                return Err(ValueErrorKind::DuplicateKey.into());
            }
            let unsorted = first_word..words.len();
            for entry in own {
                let new_start = words.len() - unsorted.len();
                for given in given.iter_mut().flat_map(|given| &mut given[entry.given.clone()]) {
                    given.offset = given.offset + new_start - entry.key.start;
                }
                words.extend_from_within(entry.key.start..entry.end);
            }
            words.drain(unsorted);
        }
        entries.truncate(first_entry);
        Ok(())
    }

    /// Has `append` append a value of `layout`, and returns a copy of its words with the variable-size values in line.
    pub(super) fn echo(
        &mut self,
        layout: &Layout,
        append: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<Vec<u32>, ValueError> {
        let (mut at, mut blob, mut words) = (self.words.len(), self.blobs.len(), Vec::new());
        append(self)?;
        each_part(layout, &mut |part| {
            if matches!(part, Part::Run(_)) && !self.is_inline {
                words.push(self.blobs[blob].len() as u32);
                words.extend(&self.aside[self.blobs[blob].clone()]);
                (at, blob) = (at + 1, blob + 1);
            } else {
                let end = at + part.extent(&self.words[at..]);
                words.extend(&self.words[mem::replace(&mut at, end)..end]);
            }
        });
        Ok(words)
    }

    /// Appends the wire default of `layout`.
    pub(crate) fn default_of(&mut self, layout: &Layout) {
        each_part(layout, &mut |part| match part {
            Part::Leaf(leaf) => {
                leaf.digits().zip(leaf.default_codes()).for_each(|(digit, code)| self.code(code, digit.max))
            }
            Part::Tag { default, .. } => self.push(default),
            Part::Run(run) => self.default_run(&run),
        });
    }

    /// Appends the lanes of variants that are not in use.
    pub(crate) fn unused(&mut self, variants: &[Variant]) {
        variants.iter().flat_map(|variant| variant.fields).for_each(|field| self.default_of(&field.layout));
    }

    fn default_run(&mut self, run: &Run) {
        let Ok(()) = self.blob::<Infallible>(run.min + run.default_text.len() as u32, |buffer| {
            buffer.words.extend(run.default_text.bytes().map(u32::from));
            (0..run.min).for_each(|_| buffer.default_of(run.element));
            Ok(())
        });
    }

    pub(crate) fn default_blob(run: &Run) -> Blob {
        let mut buffer = Self::default();
        buffer.default_run(run);
        buffer.aside.into()
    }
}

#[cold]
fn float_error(fault: FaultKind, float: &Float, value: f64) -> ValueError {
    match (fault, float.precision) {
        (FaultKind::OutOfRange, Precision::Ranged(grid)) => {
            ValueErrorKind::FloatOutOfRange { value, min: grid.min, max: grid.max }.into()
        }
        _ => unranged_error(fault),
    }
}

/// The error for a fault that has nothing to do with a range.
#[cold]
fn unranged_error(fault: FaultKind) -> ValueError {
    ValueError::from(match fault {
        FaultKind::NotANumber => ValueErrorKind::NotANumber,
        FaultKind::ZeroLength => ValueErrorKind::ZeroLength,
        FaultKind::Infinite | FaultKind::OutOfRange => ValueErrorKind::Infinite,
    })
}
