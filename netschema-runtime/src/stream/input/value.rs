//! One input, quantized.

use smallvec::SmallVec;

use crate::codec::{Draft, Lanes, Replicated};
use crate::form::{Form, Group, GroupKind};
use crate::heap::{Handle, Heap, Row};
use crate::layout::{InputEntry, ProtocolTables};
use crate::view::View;
use crate::wire::{Baseline, BitReader, BitWriter, Malformed, read_row, write_row};

/// The most bits that an input's code may take against the defaults.
pub(super) const MAX_BITS: usize = 8 * 200;

/// The most memory that its variable-size values may take, however well they are coded.
const MAX_HEAP_BYTES: usize = 4096;

/// What the runtime derives from the descriptor of an input.
#[derive(Debug)]
pub(crate) struct InputTable {
    pub(super) name: &'static str,
    pub(super) form: Form,
    pub(super) default: InputValue,
    /// The indices of its `pulse` fields.
    pulses: Vec<u16>,
}

impl InputTable {
    pub(crate) fn new(protocol: &ProtocolTables, entry: &InputEntry) -> Self {
        let (form, fields) = (Form::of(protocol, entry.descriptor), (0..).zip(entry.descriptor.fields()));
        Self {
            name: entry.name,
            default: InputValue { lanes: form.defaults[..].into(), heap: Heap::default() },
            form,
            pulses: fields.filter(|(_, field)| field.replication.pulse).map(|(index, _)| index).collect(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct InputValue {
    lanes: SmallVec<[u32; 8]>,
    heap: Heap,
}

impl InputValue {
    /// The value whose groups, in order, have these words.
    fn collect<'a>(groups: impl Iterator<Item = (&'a Group, &'a [u32])>) -> Self {
        let mut value = Self::default();
        for (group, words) in groups {
            match &group.kind {
                GroupKind::Sequence(sequence) if *words == *sequence.default => value.lanes.push(Handle::DEFAULT.0),
                GroupKind::Sequence(_) => value.lanes.push(value.heap.insert(words.into()).0),
                _ => value.lanes.extend_from_slice(words),
            }
        }
        value
    }

    pub(super) fn of(draft: &Draft, table: &InputTable) -> Self {
        Self::collect(draft.words_by_group(&table.form))
    }

    pub(super) fn row(&self) -> Row<'_> {
        Row { lanes: &self.lanes, heap: &self.heap }
    }

    pub(super) fn get<I: Replicated>(&self, table: &InputTable) -> I {
        I::dequantize(&mut Lanes::new(self.row(), &table.form))
    }

    pub(super) fn is_oversize(&self) -> bool {
        self.heap.bytes() > MAX_HEAP_BYTES
    }

    /// This value, but with the fields that `wanted` picks from `other`.
    fn mixed(&self, other: &Self, table: &InputTable, wanted: impl Fn(u16) -> bool) -> Self {
        let source = |group: &Group| if wanted(group.field) { other } else { self };
        Self::collect(table.form.groups.iter().map(|group| (group, source(group).row().words(group))))
    }

    pub(super) fn without_pulses(&self, table: &InputTable) -> Self {
        self.mixed(&table.default, table, |field| table.pulses.contains(&field))
    }

    /// This value, with those pulses of an `earlier` one that it has none of its own for.
    pub(super) fn with_pulses_of(&self, earlier: &Self, table: &InputTable) -> Self {
        let is_default = |field| {
            let mut groups = table.form.groups.iter().filter(|group| group.field == field);
            groups.all(|group| self.row().agrees_with(&table.default.row(), group))
        };
        self.mixed(earlier, table, |field| table.pulses.contains(&field) && is_default(field))
    }

    /// Writes how it differs from its `neighbour` in time, or else from the defaults.
    pub(super) fn write(&self, out: &mut BitWriter, neighbour: Option<&Self>, table: &InputTable) {
        write_row(out, &table.form.groups, View::BYSTANDER, self.row(), &baseline(neighbour, table), &mut |_| None);
    }

    pub(super) fn read(
        input: &mut BitReader<'_>,
        neighbour: Option<&Self>,
        table: &InputTable,
    ) -> Result<Self, Malformed> {
        let (mut value, mut blobs) = (neighbour.unwrap_or(&table.default).clone(), Vec::new());
        let (groups, base) = (&table.form.groups, baseline(neighbour, table));
        read_row(input, groups, View::BYSTANDER, &base, &mut value.lanes, &mut blobs, &|_| None)?;
        if !blobs.is_empty() {
            for (lane, blob) in blobs {
                value.lanes[lane as usize] = value.heap.insert(blob).0;
            }
            value = Self::collect(groups.iter().map(|group| (group, value.row().words(group))));
        }
        if value.is_oversize() { Err(Malformed("an input that is too large")) } else { Ok(value) }
    }
}

fn baseline<'a>(neighbour: Option<&'a InputValue>, table: &'a InputTable) -> Baseline<'a> {
    let newer = neighbour.unwrap_or(&table.default).row();
    Baseline { newer, older: newer.lanes, ahead: neighbour.is_some().into(), span: 0 }
}
