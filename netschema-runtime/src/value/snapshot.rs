//! One value of one state, apart from any object.

use smallvec::SmallVec;

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::codec::{LaneReader, QuantizeBuffer, finite};
use crate::value::form::{Group, GroupKind, RowFormat};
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
    pub(crate) fn of(row: Row<'_>, form: &RowFormat) -> Self {
        Self::of_groups(row, form, |_| true)
    }

    /// A copy of `row` that keeps the variable-size values of only the `wanted` groups.
    pub(crate) fn of_groups(row: Row<'_>, form: &RowFormat, wanted: impl Fn(&Group) -> bool) -> Self {
        Self::new(row.lanes, form, |group| {
            row.heap.get(Handle(row.lanes[group.offset as usize])).filter(|_| wanted(group)).cloned()
        })
    }

    /// A copy of `row`, but with the value that `other` has in the groups that are `replaced`.
    pub(crate) fn merged(row: Row<'_>, other: Row<'_>, form: &RowFormat, replaced: impl Fn(&Group) -> bool) -> Self {
        let mut lanes = SmallVec::<[u32; 32]>::from_slice(row.lanes);
        for group in form.groups.iter().filter(|group| replaced(group)) {
            lanes[group.lanes()].copy_from_slice(&other.lanes[group.lanes()]);
        }
        Self::new(&lanes, form, |group| {
            let heap = if replaced(group) { other.heap } else { row.heap };
            heap.get(Handle(lanes[group.offset as usize])).cloned()
        })
    }

    /// The state in `buffer`, which shares with `old` the blobs that are the same.
    pub(crate) fn of_buffer(buffer: &QuantizeBuffer, old: Row<'_>, form: &RowFormat) -> Self {
        let mut blobs = buffer.blobs();
        Self::new(buffer.lanes(), form, |group| match blobs.next()? {
            words if words == old.words(group) => old.heap.get(Handle(old.lanes[group.offset as usize])).cloned(),
            words => Some(words.into()),
        })
    }

    /// `blob_of` is asked about each variable-size group in order, and gives `None` for its default.
    pub(crate) fn new(lanes: &[u32], form: &RowFormat, mut blob_of: impl FnMut(&Group) -> Option<Blob>) -> Self {
        let (mut lanes, mut heap) = (SmallVec::from_slice(lanes), Heap::default());
        for group in form.groups.iter().filter(|group| matches!(group.kind, GroupKind::Sequence(_))) {
            lanes[group.offset as usize] = blob_of(group).map_or(Handle::DEFAULT, |blob| heap.insert(blob)).0;
        }
        Self { lanes, heap }
    }

    /// Reads what [`encode`](Self::encode) wrote. It shares with the baseline the blobs that have not changed.
    pub(crate) fn decode(
        input: &mut BitReader<'_>,
        baseline: &Baseline<'_>,
        form: &RowFormat,
    ) -> Result<Self, Malformed> {
        let (mut lanes, mut blobs) = (SmallVec::<[u32; 32]>::from_slice(baseline.newer.lanes), Vec::new());
        read_row(input, &form.groups, View::WHOLE, baseline, &mut lanes, &mut blobs, &|_| None)?;
        let mut changed = blobs.into_iter().peekable();
        let value = Self::new(&lanes, form, |group| match changed.next_if(|&(lane, _)| lane == group.offset) {
            Some((_, blob)) => Some(blob),
            None => baseline.newer.heap.get(Handle(lanes[group.offset as usize])).cloned(),
        });
        match form.finite.map(|descriptor| finite::check(&descriptor.layout(), &mut value.read(form))) {
            Some(Err(_)) => Err(Malformed("a float that is not finite, in a field that does not allow that")),
            _ => Ok(value),
        }
    }

    /// Writes every field, whoever is sent it, with its tokens in full.
    pub(crate) fn encode(&self, out: &mut BitWriter, baseline: &Baseline<'_>, form: &RowFormat) {
        write_row(out, &form.groups, View::WHOLE, self.row(), baseline, &mut |_| None);
    }

    pub(crate) fn row(&self) -> Row<'_> {
        Row { lanes: &self.lanes, heap: &self.heap }
    }

    pub(crate) fn read<'a>(&'a self, form: &'a RowFormat) -> LaneReader<'a> {
        LaneReader::new(self.row(), form)
    }

    /// The memory of its words. Equal values have equal sizes.
    pub(crate) fn bytes(&self, form: &RowFormat) -> usize {
        form.groups.iter().map(|group| size_of_val(self.row().words(group))).sum()
    }
}
