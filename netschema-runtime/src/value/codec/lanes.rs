//! The lanes of a value that is being dequantized.

use std::mem;

use netschema_layout::{Float, Int, Layout, Variant};

use super::blend::Blended;
use super::{Part, each_part};
use crate::value::form::{GroupKind, RowFormat};
use crate::value::heap::{Handle, Heap, Row};

/// A cursor over quantized lanes. Past their end it gives zeros, so reading cannot fail.
#[derive(Clone, Debug)]
pub struct LaneReader<'a> {
    rest: &'a [u32],
    /// Where a state's variable-size values are; `None` if they are in line, as they are inside a blob.
    state: Option<(&'a Heap, &'a RowFormat)>,
    /// Whether a field's own serializer has refused its bytes.
    pub(super) is_refused: bool,
    /// What to read in place of some of the leaves to come, in their order.
    blended: &'a [Blended],
}

impl<'a> LaneReader<'a> {
    /// The lanes of a state of that `form`.
    #[inline]
    pub(crate) fn new(row: Row<'a>, form: &'a RowFormat) -> Self {
        Self { rest: row.lanes, state: Some((row.heap, form)), is_refused: false, blended: &[] }
    }

    pub(super) fn inline(words: &'a [u32]) -> Self {
        Self { rest: words, state: None, is_refused: false, blended: &[] }
    }

    pub(super) fn with_blended(self, blended: &'a [Blended]) -> Self {
        Self { blended, ..self }
    }

    /// What stands in for the leaf that comes next, whose lanes are still to be taken.
    #[inline(always)]
    pub(super) fn blended(&mut self) -> Option<&'a Blended> {
        self.blended.first().filter(|next| next.at == self.rest.as_ptr().addr())?;
        self.blended.split_off_first()
    }

    pub(super) fn rest(&self) -> &'a [u32] {
        self.rest
    }

    #[inline(always)]
    pub(crate) fn int(&mut self, int: &Int) -> i128 {
        let (blended, code) = (self.blended(), self.code(int.last()));
        int.dequantize(blended.map_or(code, |blended| blended.code))
    }

    #[inline(always)]
    pub(crate) fn float(&mut self, float: &Float) -> f64 {
        let (blended, code) = (self.blended(), self.code(float.last()));
        blended.map_or_else(|| float.dequantize(code), |blended| blended.floats[0])
    }

    #[inline(always)]
    pub(crate) fn lane(&mut self) -> u32 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    /// Takes one of the codes `0..=last`.
    #[inline(always)]
    pub(crate) fn code(&mut self, last: u64) -> u64 {
        let low = u64::from(self.lane());
        if last > u32::MAX.into() { low | u64::from(self.lane()) << 32 } else { low }
    }

    /// Takes the `width` codes of a direction or a rotation.
    #[inline]
    pub(crate) fn codes(&mut self, width: usize) -> [u32; 4] {
        std::array::from_fn(|index| if index < width { self.lane() } else { 0 })
    }

    pub(super) fn take(&mut self, count: usize) -> &'a [u32] {
        self.rest.split_off(..count).unwrap_or_else(|| mem::take(&mut self.rest))
    }

    pub(super) fn next_blob(&mut self) -> &'a [u32] {
        let unread = self.rest.len();
        let lane = self.lane();
        let Some((heap, form)) = self.state else { return self.take(lane as usize) };
        if let Some(blob) = heap.get(Handle(lane)) {
            return blob;
        }
        let offset = form.defaults.len().saturating_sub(unread);
        let group = form.groups.binary_search_by_key(&offset, |group| group.offset as usize);
        match group.map(|index| &form.groups[index].kind) {
            Ok(GroupKind::Sequence(sequence)) => &sequence.default,
            _ => &[],
        }
    }

    /// Takes a variable-size value, which `elements` reads given their count.
    #[inline]
    pub(crate) fn collection<T>(&mut self, elements: impl FnOnce(&mut Self, usize) -> T) -> T {
        let mut blob = Self::inline(self.next_blob()).with_blended(self.blended);
        let count = blob.lane() as usize;
        let value = elements(&mut blob, count);
        self.is_refused |= blob.is_refused;
        self.blended = blob.blended;
        value
    }

    pub(crate) fn bytes(&mut self) -> Vec<u8> {
        self.next_blob().iter().skip(1).map(|&byte| byte as u8).collect()
    }

    /// Takes a string. Each byte that is not UTF-8 becomes a `?`, which keeps the string within its `max`.
    pub(crate) fn text(&mut self) -> String {
        String::from_utf8(self.bytes()).unwrap_or_else(|error| {
            let chunks = error.as_bytes().utf8_chunks();
            chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?'))).collect()
        })
    }

    /// Passes over a value of `layout`.
    pub(crate) fn skip(&mut self, layout: &Layout) {
        each_part(layout, &mut |part| {
            let is_handle = matches!(part, Part::Run(_)) && self.state.is_some();
            self.take(if is_handle { 1 } else { part.extent(self.rest) });
        });
    }

    /// Passes over the lanes of variants that are not in use.
    pub(crate) fn skip_unused(&mut self, variants: &[Variant]) {
        variants.iter().flat_map(|variant| variant.fields).for_each(|field| self.skip(&field.layout));
    }

    /// Takes an enum's tag, and passes over the variants before the one that it names.
    pub(crate) fn enter_variant(&mut self, variants: &[Variant]) -> usize {
        let tag = (self.lane() as usize).min(variants.len() - 1);
        self.skip_unused(&variants[..tag]);
        tag
    }
}
