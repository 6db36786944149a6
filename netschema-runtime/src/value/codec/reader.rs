//! Reads a value's lanes in order, to dequantize it.
//!
//! The methods for leaves are inlined only in an optimized build, as those of the [buffer](super::buffer) are.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use crate::value::format::{GroupKind, Part, RowFormat, each_part, inline_len};
use crate::value::heap::{Handle, Heap, Row};
use crate::value::layout::{Float, Int, Layout, Leaf, Variant, Vector};

/// The place of a word in a quantized value. It depends only on the layout and on the lengths of the sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    /// The lane of the sequence whose blob holds the word, or `None` if the word is in the row itself.
    pub sequence: Option<u32>,
    /// The word's index in that blob or row.
    pub word: u32,
}

impl Position {
    /// The lane of the row that holds the word, or that holds its sequence.
    pub(super) fn lane(self) -> u32 {
        self.sequence.unwrap_or(self.word)
    }
}

/// A number or a vector that is read in place of a leaf's lanes. It can lie between two codes, which lanes cannot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Substitute {
    /// The leaf's first lane.
    pub at: Position,
    /// The distance from the least value, if the leaf is an integer.
    pub offset: u64,
    /// The components, if the leaf is made of floats.
    pub floats: [f64; 4],
}

/// A cursor over quantized lanes. Past their end it gives zeros, so reading cannot fail.
#[derive(Clone, Debug)]
pub struct LaneReader<'a> {
    rest: &'a [u32],
    /// The position just after `rest`. Keeping this, and not the current position, saves work for each lane.
    end: Position,
    /// Where the row's blobs and their defaults are. It is `None` if sequences are inline, as they are inside a blob.
    blobs: Option<(&'a Heap, &'a RowFormat)>,
    is_refused: bool,
    /// Whether some of the refused bytes were a value, and not the empty default of a field with its own serializer.
    has_lost_value: bool,
    /// The substitutes for leaves that have not been read yet, in the order of the leaves.
    substitutes: &'a [Substitute],
}

impl<'a> LaneReader<'a> {
    /// Reads a state of that `format`.
    #[inline]
    pub(crate) fn new(row: Row<'a>, format: &'a RowFormat) -> Self {
        Self { blobs: Some((row.heap, format)), ..Self::inline(row.lanes) }
    }

    /// Reads words whose sequences are inline.
    #[inline]
    pub fn inline(words: &'a [u32]) -> Self {
        let end = Position { sequence: None, word: words.len() as u32 };
        Self { rest: words, end, blobs: None, is_refused: false, has_lost_value: false, substitutes: &[] }
    }

    pub(super) fn with_substitutes(self, substitutes: &'a [Substitute]) -> Self {
        Self { substitutes, ..self }
    }

    /// The position of the next lane.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn position(&self) -> Position {
        Position { word: self.end.word - self.rest.len() as u32, ..self.end }
    }

    /// Whether a field's own serializer has refused its bytes, so that the field was read as its default.
    pub(super) fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// Whether something that had been stored was read as its default.
    pub(crate) fn has_lost_value(&self) -> bool {
        self.has_lost_value
    }

    /// Notes that what was just read does not fit its Rust type, and gives `instead`.
    #[cold]
    pub(super) fn refuse<T>(&mut self, instead: T) -> T {
        (self.is_refused, self.has_lost_value) = (true, true);
        instead
    }

    /// Takes the substitute for the next leaf, if there is one. The caller must still take the leaf's lanes.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    fn substitute(&mut self) -> Option<&'a Substitute> {
        self.substitutes.first().filter(|next| next.at == self.position())?;
        self.substitutes.split_off_first()
    }

    /// Takes one lane.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn lane(&mut self) -> u32 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    /// The next lane, which is not taken.
    pub(super) fn peek(&self) -> u32 {
        self.rest.first().copied().unwrap_or(0)
    }

    /// Takes one of the codes `0..=last`, from one lane or two.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn code(&mut self, last: u64) -> u64 {
        let low = u64::from(self.lane());
        if last > u32::MAX.into() { low | u64::from(self.lane()) << 32 } else { low }
    }

    /// Takes an integer.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn int(&mut self, int: &Int) -> i128 {
        let (substitute, code) = (self.substitute(), self.code(int.last()));
        substitute.map_or_else(|| int.dequantize(code), |substitute| int.min + i128::from(substitute.offset))
    }

    /// Takes a duration, whose leaf is a float of seconds or an integer of nanoseconds.
    #[inline]
    pub fn duration(&mut self, leaf: &Leaf) -> Duration {
        match leaf {
            Leaf::Float(float) => Duration::try_from_secs_f64(self.float(float)).unwrap_or_default(),
            Leaf::Int(int) => Duration::from_nanos(self.int(int) as u64),
            _ => unreachable!("the leaf is not a duration"),
        }
    }

    /// Takes the lanes of `count` integers of one lane each, unless one of them may have a substitute.
    #[inline]
    pub fn plain_lanes(&mut self, count: usize) -> Option<&'a [u32]> {
        if self.substitutes.is_empty() { self.rest.split_off(..count) } else { None }
    }

    /// Takes a float.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn float(&mut self, float: &Float) -> f64 {
        let (substitute, code) = (self.substitute(), self.code(float.last()));
        substitute.map_or_else(|| float.dequantize(code), |substitute| substitute.floats[0])
    }

    /// Takes a vector, a direction or a rotation. Unused components are 0.
    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    pub fn floats(&mut self, leaf: &Leaf) -> [f64; 4] {
        let substitute = self.substitute();
        let floats = match leaf {
            // The axes are written out so that their parameters become constants, which a loop would not ensure.
            Leaf::Vector(vector) => {
                [self.axis(vector, 0), self.axis(vector, 1), self.axis(vector, 2), self.axis(vector, 3)]
            }
            Leaf::Direction(direction) => direction.dequantize(self.codes(leaf.width())),
            Leaf::Rotation(rotation) => rotation.dequantize(self.codes(leaf.width())),
            _ => unreachable!("the leaf is not an array of floats"),
        };
        substitute.map_or(floats, |substitute| substitute.floats)
    }

    #[cfg_attr(not(any(debug_assertions, target_family = "wasm")), inline(always))]
    fn axis(&mut self, vector: &Vector, axis: usize) -> f64 {
        let Some(float) = vector.axes().get(axis) else { return 0.0 };
        float.dequantize(self.code(float.last()))
    }

    /// Takes the `width` codes of a direction or a rotation.
    #[inline]
    fn codes(&mut self, width: usize) -> [u32; 4] {
        std::array::from_fn(|index| if index < width { self.lane() } else { 0 })
    }

    /// Takes `count` words, or as many as are left.
    #[inline]
    pub(super) fn take(&mut self, count: usize) -> &'a [u32] {
        self.rest.split_off(..count).unwrap_or_else(|| mem::take(&mut self.rest))
    }

    /// Takes the words of a value of `layout`, inside a blob.
    pub(super) fn take_value(&mut self, layout: &Layout) -> &'a [u32] {
        debug_assert!(self.blobs.is_none(), "the words of a row do not hold its sequences");
        self.take(inline_len(layout, self.rest))
    }

    /// Takes a sequence, and returns a reader of its blob, without substitutes.
    pub(super) fn blob(&mut self) -> Self {
        let (lane, head) = (self.position().word, self.lane());
        let Some((heap, format)) = self.blobs else {
            let words = self.take(head as usize);
            return Self { end: self.position(), ..Self::inline(words) };
        };
        let words = heap.get(Handle(head)).map_or_else(|| default_blob(format, lane), Arc::as_ref);
        Self { end: Position { sequence: Some(lane), word: words.len() as u32 }, ..Self::inline(words) }
    }

    /// Takes a sequence. `elements` is given its number of elements, and reads them.
    #[inline]
    pub fn collection<T>(&mut self, elements: impl FnOnce(&mut Self, usize) -> T) -> T {
        let (mut blob, count) = self.open_collection();
        let value = elements(&mut blob, count);
        self.close(blob);
        value
    }

    /// Takes a sequence, and returns a reader of its elements and their number. [`Self::close`] takes the reader back.
    #[inline]
    pub(super) fn open_collection(&mut self) -> (Self, usize) {
        let mut blob = self.blob().with_substitutes(self.substitutes);
        let count = blob.lane() as usize;
        (blob, count)
    }

    #[inline]
    pub(super) fn close(&mut self, elements: Self) {
        self.is_refused |= elements.is_refused;
        self.has_lost_value |= elements.has_lost_value;
        self.substitutes = elements.substitutes;
    }

    pub(crate) fn bytes(&mut self) -> Vec<u8> {
        self.blob().rest.iter().skip(1).map(|&byte| byte as u8).collect()
    }

    /// Takes the bytes of a field that has its own serializer. Unless `read` accepts all of them, the result is `None`
    /// and the reader [is refused](Self::is_refused).
    pub(super) fn deserialize<T>(&mut self, read: impl FnOnce(&mut &[u8]) -> Option<T>) -> Option<T> {
        let bytes = self.bytes();
        let mut rest = bytes.as_slice();
        let value = read(&mut rest).filter(|_| rest.is_empty());
        self.is_refused |= value.is_none();
        self.has_lost_value |= value.is_none() && !bytes.is_empty();
        value
    }

    /// Takes a string. Each byte that is not UTF-8 becomes a `?`, which keeps the string within its `max`.
    pub(crate) fn text(&mut self) -> String {
        String::from_utf8(self.bytes()).unwrap_or_else(|error| {
            let chunks = error.as_bytes().utf8_chunks();
            chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?'))).collect()
        })
    }

    /// Skips a value of `layout`.
    pub fn skip(&mut self, layout: &Layout) {
        each_part(layout, &mut |part| {
            let is_handle = matches!(part, Part::Sequence(_)) && self.blobs.is_some();
            self.take(if is_handle { 1 } else { part.inline_len(self.rest) });
        });
    }

    /// Skips the lanes of variants that are not in use.
    pub fn skip_unused(&mut self, variants: &[Variant]) {
        variants.iter().flat_map(|variant| variant.fields).for_each(|field| self.skip(&field.layout));
    }

    /// Takes an enum's tag and returns it, after skipping the variants before the one that it names.
    pub fn enter_variant(&mut self, variants: &[Variant]) -> usize {
        let tag = (self.lane() as usize).min(variants.len() - 1);
        self.skip_unused(&variants[..tag]);
        tag
    }
}

fn default_blob(format: &RowFormat, lane: u32) -> &[u32] {
    match &format.group_at(lane).kind {
        GroupKind::Sequence(sequence) => &sequence.default,
        _ => &[],
    }
}
