//! One value of one state, that belongs to no object.

use smallvec::SmallVec;

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::codec::{LaneReader, QuantizeBuffer, finite};
use crate::value::format::{Group, RowFormat};
use crate::value::heap::{Blob, Handle, Heap, Row};
use crate::value::view::View;
use crate::value::wire::{Baseline, read_row, write_row};

/// A state's lanes, with a heap of their own. Blobs are shared, so a copy is cheap whatever their size.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    lanes: SmallVec<[u32; 12]>,
    heap: Heap,
}

impl Snapshot {
    /// A copy of `row`.
    pub(crate) fn of(row: Row<'_>, format: &RowFormat) -> Self {
        Self::of_groups(row, format, |_| true)
    }

    /// A copy of `row` that keeps the blobs of only the `wanted` groups. The other sequences get their defaults.
    pub(crate) fn of_groups(row: Row<'_>, format: &RowFormat, wanted: impl Fn(&Group) -> bool) -> Self {
        Self::new(row.lanes, format, &mut |group| row.blob(group).filter(|_| wanted(group)).cloned())
    }

    /// A copy of `row`, but with the value that `other` has in the groups that are `replaced`.
    pub(crate) fn merged(row: Row<'_>, other: Row<'_>, format: &RowFormat, replaced: impl Fn(&Group) -> bool) -> Self {
        let mut lanes = SmallVec::<[u32; 32]>::from_slice(row.lanes);
        for group in format.groups.iter().filter(|group| replaced(group)) {
            lanes[group.lanes()].copy_from_slice(&other.lanes[group.lanes()]);
        }
        Self::new(&lanes, format, &mut |group| if replaced(group) { other } else { row }.blob(group).cloned())
    }

    /// A copy of the state in `buffer`. It shares with `old` the blobs that have not changed.
    pub(crate) fn of_buffer(buffer: &QuantizeBuffer, old: Row<'_>, format: &RowFormat) -> Self {
        let mut blobs = buffer.blobs();
        Self::new(buffer.lanes(), format, &mut |group| match blobs.next()? {
            words if words == old.words(group) => old.blob(group).cloned(),
            words => Some(words.into()),
        })
    }

    /// A value that is given with its sequences inline.
    pub(crate) fn of_inline(words: &[u32], format: &RowFormat) -> Self {
        let mut buffer = QuantizeBuffer::default();
        buffer.load_inline(words, format);
        Self::of_buffer(&buffer, Row { lanes: &format.defaults, heap: Heap::EMPTY }, format)
    }

    /// A copy of `lanes`. `blob_of` is called for each sequence in order, and gives its blob, or `None` for its
    /// default.
    pub(crate) fn new(lanes: &[u32], format: &RowFormat, blob_of: &mut dyn FnMut(&Group) -> Option<Blob>) -> Self {
        let (mut lanes, mut heap) = (SmallVec::from_slice(lanes), Heap::default());
        for group in format.groups.iter().filter(|group| group.is_sequence()) {
            lanes[group.offset as usize] = blob_of(group).map_or(Handle::DEFAULT, |blob| heap.insert(blob)).0;
        }
        Self { lanes, heap }
    }

    /// Reads what [`encode`](Self::encode) wrote. It shares with the baseline the blobs that have not changed.
    pub(crate) fn decode(
        input: &mut BitReader<'_>,
        baseline: &Baseline<'_>,
        format: &RowFormat,
    ) -> Result<Self, Malformed> {
        let (mut lanes, mut blobs) = (SmallVec::<[u32; 32]>::from_slice(baseline.newer.lanes), Vec::new());
        read_row(input, &format.groups, View::WHOLE, baseline, &mut lanes, &mut blobs, &|_| None)?;
        let mut changed = blobs.into_iter().peekable();
        let value = Self::new(&lanes, format, &mut |group| match changed.next_if(|&(lane, _)| lane == group.offset) {
            Some((_, blob)) => Some(blob),
            None => baseline.newer.blob(group).cloned(),
        });
        match format.finite.map(|descriptor| finite::check(&descriptor.layout(), &mut value.read(format))) {
            Some(Err(_)) => Err(Malformed("a float that is not finite, in a field that does not allow that")),
            _ => Ok(value),
        }
    }

    /// Writes every field as a delta, whatever its audience. Tokens are written as their text.
    pub(crate) fn encode(&self, out: &mut BitWriter, baseline: &Baseline<'_>, format: &RowFormat) {
        write_row(out, &format.groups, View::WHOLE, self.row(), baseline, &mut |_| None);
    }

    pub(crate) fn row(&self) -> Row<'_> {
        Row { lanes: &self.lanes, heap: &self.heap }
    }

    pub(crate) fn read<'a>(&'a self, format: &'a RowFormat) -> LaneReader<'a> {
        LaneReader::new(self.row(), format)
    }

    /// The bytes of its lanes and blobs. Equal values have equal sizes, so both ends agree on whether one is too large.
    pub(crate) fn bytes(&self, format: &RowFormat) -> usize {
        format.groups.iter().map(|group| size_of_val(self.row().words(group))).sum()
    }
}
