//! Collects a value's lanes while it is quantized.
//!
//! The methods for leaves are inlined only in an optimized build, where a field's attributes then become constants. In a
//! debug build a copy for each field would only make the game slower to compile.

use std::convert::Infallible;
use std::f64::consts::TAU;
use std::mem;
use std::ops::Range;
use std::time::Duration;

use netschema_layout::{FaultKind, Quantized};

use super::reader::{Position, Substitute};
use super::{ValueError, ValueErrorKind};
use crate::value::format::{Group, GroupKind, Part, RowFormat, SequenceLayout, each_part};
use crate::value::heap::Row;
use crate::value::layout::{Float, Int, Layout, Leaf, Precision, Variant, Vector};

/// A scratch buffer that a value is quantized into. Once it has grown, using it allocates nothing.
///
/// It holds either a row, whose blobs are kept apart as the store needs them, or a standalone value, whose sequences
/// are inline. After an error its contents mean nothing, and it must be started again.
#[derive(Clone, Debug, Default)]
pub struct QuantizeBuffer {
    /// The words that are being appended to.
    words: Vec<u32>,
    /// A row's blobs, end to end. While a blob is being appended, this is swapped with `words` and holds the row's
    /// lanes. The swap lets every append go to `words` without a branch.
    other_words: Vec<u32>,
    /// Where each of the row's blobs is in `other_words`.
    blobs: Vec<Range<usize>>,
    /// Whether the next sequence goes inline, as it does in a standalone value or inside a blob.
    is_inline: bool,
    /// Whether the value is of a type that clients write, where an infinity needs `infinite`.
    is_client_written: bool,
    /// The floats before rounding, while [`Self::keeping_floats`] runs.
    unrounded: Option<Vec<Substitute>>,
    /// The entries of the maps that are being appended, with those of the innermost map last.
    entries: Vec<MapEntry>,
}

/// A sequence that is being appended. [`QuantizeBuffer::close`] ends it.
#[must_use]
pub(super) struct OpenSequence {
    /// Where it starts in `words`.
    start: usize,
    /// Whether it is inside a standalone value or another sequence.
    is_inline: bool,
}

/// Where one entry of a map is in `words`.
#[derive(Clone, Debug)]
struct MapEntry {
    key: Range<usize>,
    /// The end of the value, which follows the key.
    end: usize,
    /// The entry's floats in [`QuantizeBuffer::unrounded`].
    unrounded: Range<usize>,
}

impl QuantizeBuffer {
    /// Empties the buffer for a row of `format`.
    #[inline]
    pub(crate) fn start_row(&mut self, format: &RowFormat) {
        self.clear();
        (self.is_inline, self.is_client_written) = (false, format.finite.is_some());
    }

    /// Empties the buffer for standalone values.
    #[inline]
    pub(super) fn start_inline(&mut self) {
        self.clear();
        (self.is_inline, self.is_client_written) = (true, false);
    }

    #[inline]
    fn clear(&mut self) {
        self.words.clear();
        self.other_words.clear();
        self.blobs.clear();
        self.entries.clear();
    }

    /// Replaces the contents with a row that is already quantized.
    pub(crate) fn load(&mut self, row: Row<'_>, format: &RowFormat) {
        self.start_row(format);
        for group in &format.groups {
            let words = row.words(group);
            if group.is_sequence() {
                self.blobs.push(self.other_words.len()..self.other_words.len() + words.len());
                self.other_words.extend(words);
                self.push(0);
            } else {
                self.words.extend(words);
            }
        }
    }

    /// Replaces the contents with a row that is given with its sequences inline.
    pub(crate) fn load_inline(&mut self, mut words: &[u32], format: &RowFormat) {
        self.start_row(format);
        for group in &format.groups {
            let lanes = words.split_off(..group.lanes().len()).unwrap_or(&format.defaults[group.lanes()]);
            if group.is_sequence() {
                let blob = words.split_off(..lanes[0] as usize).unwrap_or_default();
                self.blobs.push(self.other_words.len()..self.other_words.len() + blob.len());
                self.other_words.extend(blob);
                self.push(0);
            } else {
                self.words.extend(lanes);
            }
        }
    }

    /// A row's lanes, with 0 for each sequence, or all the words of a standalone value.
    #[inline]
    pub(crate) fn lanes(&self) -> &[u32] {
        &self.words
    }

    /// The words that are being appended to, for appending many at once.
    #[inline]
    pub(super) fn lanes_mut(&mut self) -> &mut Vec<u32> {
        &mut self.words
    }

    /// The blob of each of a row's sequences, in order.
    #[inline]
    pub(crate) fn blobs(&self) -> impl Iterator<Item = &[u32]> {
        self.blobs.iter().map(|range| &self.other_words[range.clone()])
    }

    /// Each group of a row of `format`, with its lanes or its blob.
    pub(crate) fn words_by_group<'a>(&'a self, format: &'a RowFormat) -> impl Iterator<Item = (&'a Group, &'a [u32])> {
        let mut blobs = self.blobs();
        format.groups.iter().map(move |group| match &group.kind {
            GroupKind::Sequence(sequence) => (group, blobs.next().unwrap_or(&sequence.default)),
            _ => (group, &self.words[group.lanes()]),
        })
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.words.capacity()
    }

    #[cfg(feature = "serde")]
    #[inline]
    pub(super) fn is_client_written(&self) -> bool {
        self.is_client_written
    }

    #[inline]
    pub(crate) fn set_client_written(&mut self, is_client_written: bool) {
        self.is_client_written = is_client_written;
    }

    /// Appends one lane.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn push(&mut self, lane: u32) {
        self.words.push(lane);
    }

    /// Appends one of the codes `0..=last`.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn code(&mut self, code: u64, last: u64) {
        debug_assert!(code <= last, "{code} is over {last}");
        self.push(code as u32);
        if last > u32::MAX.into() {
            self.push((code >> 32) as u32);
        }
    }

    /// Appends an integer, unless it is outside its range.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn int(&mut self, int: &Int, value: i128) -> Result<(), ValueError> {
        let Quantized { code, fault } = int.quantize(value);
        if fault.is_some() {
            return Err(ValueErrorKind::OutOfRange { value, min: int.min, max: int.max }.into());
        }
        if int.step > 1 && self.unrounded.is_some() {
            self.keep(Substitute {
                offset: (value.clamp(int.min, int.max) - int.min) as u64,
                ..self.next_substitute()
            });
        }
        self.code(code, int.last());
        Ok(())
    }

    /// Appends a duration, whose leaf is a float of seconds or an integer of nanoseconds.
    #[inline]
    pub fn duration(&mut self, leaf: &Leaf, value: Duration) -> Result<(), ValueError> {
        let (appended, min, max) = match leaf {
            Leaf::Float(Float { precision: Precision::Ranged(grid), .. }) => {
                (self.floats(leaf, [value.as_secs_f64(), 0.0, 0.0, 0.0]), grid.min, grid.max)
            }
            Leaf::Int(int) => (self.int(int, value.as_nanos() as i128), 0.0, int.max as f64 / 1e9),
            _ => unreachable!("the leaf is not a duration"),
        };
        appended.map_err(|_| {
            let [min, max] = [min, max].map(Duration::from_secs_f64);
            ValueErrorKind::DurationOutOfRange { value, min, max }.into()
        })
    }

    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    fn float(&mut self, float: &Float, value: f64) -> Result<(), ValueError> {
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

    /// Appends a float, a vector, a direction or a rotation.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn floats(&mut self, leaf: &Leaf, floats: [f64; 4]) -> Result<(), ValueError> {
        self.note_unrounded(leaf, floats);
        match leaf {
            Leaf::Float(float) => self.float(float, floats[0]),
            // The axes are written out so that their parameters become constants, which a loop would not ensure.
            Leaf::Vector(vector) => {
                self.axis(vector, 0, floats)?;
                self.axis(vector, 1, floats)?;
                self.axis(vector, 2, floats)?;
                self.axis(vector, 3, floats)
            }
            Leaf::Direction(direction) => self.codes(direction.quantize(floats), leaf.width()),
            Leaf::Rotation(rotation) => self.codes(rotation.quantize(floats), leaf.width()),
            _ => unreachable!("the leaf is not made of floats"),
        }
    }

    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    fn axis(&mut self, vector: &Vector, axis: usize, floats: [f64; 4]) -> Result<(), ValueError> {
        let Some(float) = vector.axes().get(axis) else { return Ok(()) };
        self.float(float, floats[axis])
    }

    /// Appends the first `width` codes of a direction or a rotation.
    #[inline]
    fn codes(&mut self, quantized: Quantized<[u32; 4]>, width: usize) -> Result<(), ValueError> {
        self.words.extend_from_slice(&quantized.code[..width]);
        quantized.fault.map_or(Ok(()), |fault| Err(unranged_error(fault)))
    }

    /// Starts a sequence, whose `count` elements must follow.
    #[inline]
    fn open(&mut self, count: u32) -> OpenSequence {
        let is_inline = mem::replace(&mut self.is_inline, true);
        if !is_inline {
            mem::swap(&mut self.words, &mut self.other_words);
        }
        let start = self.words.len();
        // An inline sequence starts with its length, which is known only afterwards.
        if is_inline {
            self.words.extend([0, count])
        } else {
            self.push(count)
        }
        OpenSequence { start, is_inline }
    }

    /// Starts a collection of `len` elements, unless that is over `max`.
    ///
    /// Code that is compiled for each field calls this and [`Self::close`], because a closure would have
    /// [`Self::collection`] compiled for each field too.
    #[inline]
    pub(super) fn open_collection(&mut self, len: usize, max: u32) -> Result<OpenSequence, ValueError> {
        if len > max as usize { Err(ValueErrorKind::TooLong { len, max }.into()) } else { Ok(self.open(len as u32)) }
    }

    #[inline]
    pub(super) fn close(&mut self, OpenSequence { start, is_inline }: OpenSequence) {
        if is_inline {
            self.words[start] = (self.words.len() - start - 1) as u32;
        } else {
            self.is_inline = false;
            self.blobs.push(start..self.words.len());
            mem::swap(&mut self.words, &mut self.other_words);
            self.push(0);
        }
    }

    /// Appends a sequence. `elements` must append its `count` elements.
    #[inline]
    pub(super) fn blob<E>(&mut self, count: u32, elements: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let sequence = self.open(count);
        elements(self)?;
        self.close(sequence);
        Ok(())
    }

    /// Appends a collection of `len` elements, unless that is over `max`.
    #[inline]
    pub fn collection(
        &mut self,
        len: usize,
        max: u32,
        elements: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        let sequence = self.open_collection(len, max)?;
        elements(self)?;
        self.close(sequence);
        Ok(())
    }

    /// Appends `count` lanes of zero, and returns them to be filled.
    #[inline]
    pub(super) fn grow(&mut self, count: usize) -> &mut [u32] {
        let start = self.words.len();
        self.words.resize(start + count, 0);
        &mut self.words[start..]
    }

    /// Appends a string of bytes, unless it is longer than `max`.
    pub fn bytes(&mut self, bytes: &[u8], max: u32) -> Result<(), ValueError> {
        self.collection(bytes.len(), max, |buffer| {
            buffer.push_bytes(bytes);
            Ok(())
        })
    }

    /// Appends a lane for each byte.
    pub(super) fn push_bytes(&mut self, bytes: &[u8]) {
        self.words.extend(bytes.iter().copied().map(u32::from));
    }

    /// Appends a map, in the order of its keys' lanes whatever the order of `entries`.
    pub fn map<K, V>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (K, V)>,
        max: u32,
        quantize_key: impl Fn(K, &mut Self) -> Result<(), ValueError>,
        quantize_value: impl Fn(V, &mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        self.collection(entries.len(), max, |buffer| {
            let (first_entry, first_word) = (buffer.entries.len(), buffer.words.len());
            for (index, (key, value)) in entries.enumerate() {
                let (start, first_float) = (buffer.words.len(), buffer.unrounded_len());
                quantize_key(key, buffer).map_err(|error| error.in_element(index))?;
                let key = start..buffer.words.len();
                quantize_value(value, buffer).map_err(|error| error.in_element(index))?;
                buffer.entries.push(MapEntry {
                    key,
                    end: buffer.words.len(),
                    unrounded: first_float..buffer.unrounded_len(),
                });
            }
            buffer.sort_entries(first_entry, first_word)
        })
    }

    fn unrounded_len(&self) -> usize {
        self.unrounded.as_ref().map_or(0, Vec::len)
    }

    /// Sorts the map that was appended last. Equal maps then have equal words, whatever order they were iterated in.
    fn sort_entries(&mut self, first_entry: usize, first_word: usize) -> Result<(), ValueError> {
        let Self { words, entries, unrounded, .. } = self;
        let key = |entry: &MapEntry| &words[entry.key.clone()];
        let is_ascending = |entries: &[MapEntry]| entries.is_sorted_by(|a, b| key(a) < key(b));
        let own = &mut entries[first_entry..];
        if !is_ascending(own) {
            own.sort_unstable_by_key(key);
            if !is_ascending(own) {
                return Err(ValueErrorKind::DuplicateKey.into());
            }
            // The entries are appended again in their new order, and then the first copy is removed.
            let unsorted = first_word..words.len();
            for entry in own {
                let new_start = words.len() - unsorted.len();
                for Substitute { at, .. } in
                    unrounded.iter_mut().flat_map(|floats| &mut floats[entry.unrounded.clone()])
                {
                    at.word = (at.word as usize + new_start - entry.key.start) as u32;
                }
                words.extend_from_within(entry.key.start..entry.end);
            }
            words.drain(unsorted);
        }
        entries.truncate(first_entry);
        Ok(())
    }

    /// Calls `append`, which must append a value of `layout`, and returns a copy of that value with its sequences
    /// inline.
    pub(super) fn append_and_copy(
        &mut self,
        layout: &Layout,
        append: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<Vec<u32>, ValueError> {
        let (mut at, mut blob, mut words) = (self.words.len(), self.blobs.len(), Vec::new());
        append(self)?;
        each_part(layout, &mut |part| {
            if matches!(part, Part::Sequence(_)) && !self.is_inline {
                words.push(self.blobs[blob].len() as u32);
                words.extend(&self.other_words[self.blobs[blob].clone()]);
                (at, blob) = (at + 1, blob + 1);
            } else {
                let end = at + part.inline_len(&self.words[at..]);
                words.extend(&self.words[mem::replace(&mut at, end)..end]);
            }
        });
        Ok(words)
    }

    /// Appends the lanes of a value that is not in use, such as what an option of `None` would hold.
    pub fn default_of(&mut self, layout: &Layout) {
        each_part(layout, &mut |part| match part {
            Part::Leaf(leaf) => {
                leaf.code_ranges().zip(leaf.default_codes()).for_each(|(range, code)| self.code(code, range.max))
            }
            Part::Tag { default, .. } => self.push(default),
            Part::Sequence(sequence) => self.default_sequence(&sequence),
        });
    }

    /// Appends the defaults of variants that are not in use.
    pub fn unused(&mut self, variants: &[Variant]) {
        variants.iter().flat_map(|variant| variant.fields).for_each(|field| self.default_of(&field.layout));
    }

    pub(super) fn default_sequence(&mut self, sequence: &SequenceLayout) {
        let Ok(()) = self.blob::<Infallible>(sequence.min + sequence.default_text.len() as u32, |buffer| {
            buffer.push_bytes(sequence.default_text.as_bytes());
            (0..sequence.min).for_each(|_| buffer.default_of(sequence.element));
            Ok(())
        });
    }

    /// Runs `quantize`, and replaces `floats` with the floats that it rounds, in the order in which they are read.
    pub(super) fn keeping_floats<T>(
        &mut self,
        floats: &mut Vec<Substitute>,
        quantize: impl FnOnce(&mut Self) -> T,
    ) -> T {
        floats.clear();
        self.unrounded = Some(mem::take(floats));
        let result = quantize(self);
        *floats = self.unrounded.take().unwrap_or_default();
        // Sorting a map may have moved its entries.
        floats.sort_unstable_by_key(|float| (float.at.lane(), float.at.word));
        result
    }

    /// Keeps the floats of the leaf that is about to be appended, if [`Self::keeping_floats`] is running.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    fn note_unrounded(&mut self, leaf: &Leaf, floats: [f64; 4]) {
        if self.unrounded.is_some() {
            self.keep_unrounded(leaf, floats);
        }
    }

    /// This is not inlined, so that it does not weigh on every generated serializer.
    #[inline(never)]
    fn keep_unrounded(&mut self, leaf: &Leaf, floats: [f64; 4]) {
        if let Some(floats) = without_rounding(leaf, floats) {
            self.keep(Substitute { floats, ..self.next_substitute() });
        }
    }

    fn keep(&mut self, substitute: Substitute) {
        self.unrounded.iter_mut().for_each(|unrounded| unrounded.push(substitute));
    }

    /// A substitute for the leaf that is about to be appended, without a value.
    fn next_substitute(&self) -> Substitute {
        let at = if self.is_inline {
            // The buffers are swapped, so the row's lanes so far are in `other_words`.
            let blob_start = self.blobs.last().map_or(0, |blob| blob.end);
            Position { sequence: Some(self.other_words.len() as u32), word: (self.words.len() - blob_start) as u32 }
        } else {
            Position { sequence: None, word: self.words.len() as u32 }
        };
        Substitute { at, offset: 0, floats: [0.0; 4] }
    }
}

/// What quantizing would make of `floats` if it did everything but round: an angle wraps, a clamped float saturates,
/// and a direction or a rotation gets length 1. It is `None` for a leaf that is not rounded at all.
fn without_rounding(leaf: &Leaf, mut floats: [f64; 4]) -> Option<[f64; 4]> {
    if let Leaf::Direction(_) | Leaf::Rotation(_) = leaf {
        // A length of zero gives NaNs here, but quantizing then fails and they are never read.
        let length = floats.into_iter().fold(0.0, f64::hypot);
        return Some(floats.map(|component| component / length));
    }
    for (value, float) in floats.iter_mut().zip(leaf.axes()) {
        match float.precision {
            Precision::Angle { .. } => *value = value.rem_euclid(TAU),
            Precision::Ranged(grid) if float.clamp => *value = value.clamp(grid.min, grid.max),
            _ => {}
        }
    }
    leaf.axes().iter().any(|axis| axis.precision != Precision::Exact).then_some(floats)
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
