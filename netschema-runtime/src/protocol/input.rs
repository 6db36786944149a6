//! Quantizes, compares and codes the inputs of one type, without knowing the Rust type.

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::codec::kinds::{self, Kinds};
use crate::value::codec::{QuantizeBuffer, Replicated, ValueError};
use crate::value::format::RowFormat;
use crate::value::heap::{Heap, Row};
use crate::value::layout::limits::MAX_INPUT_BYTES;
use crate::value::layout::{InputEntry, ProtocolTables};
use crate::value::snapshot::Snapshot;
use crate::value::wire::Baseline;

/// The most bits that an input may take when it is coded against the defaults, so that it fits the smallest packet.
const MAX_BITS: usize = 8 * MAX_INPUT_BYTES;

/// The most memory that an input may take, however well it is coded.
const MAX_BYTES: usize = 4096;

/// What the runtime derives from the descriptor of an input.
#[derive(Debug)]
pub(crate) struct InputTable {
    pub(crate) name: &'static str,
    pub(crate) format: RowFormat,
    default: Snapshot,
    /// The indices of its `pulse` fields.
    pulses: Vec<u16>,
}

impl InputTable {
    pub(crate) fn new(protocol: &ProtocolTables, entry: &InputEntry) -> Self {
        let (format, fields) = (RowFormat::of(protocol, entry.descriptor), (0..).zip(entry.descriptor.fields()));
        Self {
            name: entry.name,
            default: Snapshot::of(Row { lanes: &format.defaults, heap: Heap::EMPTY }, &format),
            format,
            pulses: fields.filter(|(_, field)| field.replication.pulse).map(|(index, _)| index).collect(),
        }
    }

    pub(crate) fn quantize_with(
        &self,
        quantize: &dyn Fn(&mut QuantizeBuffer) -> Result<(), ValueError>,
        buffer: &mut QuantizeBuffer,
    ) -> Result<Snapshot, ValueError> {
        buffer.start_row(&self.format);
        quantize(buffer)?;
        Ok(Snapshot::of_buffer(buffer, self.default.row(), &self.format))
    }

    pub(crate) fn dequantize<I: Replicated>(&self, value: &Snapshot) -> I {
        I::dequantize(&mut value.read(&self.format))
    }

    /// Like [`dequantize`](Self::dequantize), but a field with a reference to the wrong kind of object gets its default.
    /// An input cannot be refused, because the game needs one in every tick.
    pub(crate) fn dequantize_checked<I: Replicated>(&self, value: &Snapshot, kinds: &dyn Kinds) -> I {
        if const { !I::DESCRIPTOR.has_typed_ref } {
            return self.dequantize(value);
        }
        let row = value.row();
        let wrong_fields = (0..).zip(I::DESCRIPTOR.fields()).filter(|&(index, field)| {
            let groups = self.format.groups.iter().filter(|group| group.field == index);
            kinds::check_groups(&field.layout, groups.map(|group| (group, row.words(group))), kinds).is_err()
        });
        match Vec::from_iter(wrong_fields.map(|(index, _)| index)).as_slice() {
            [] => self.dequantize(value),
            wrong => self.dequantize(&Snapshot::merged(row, self.default.row(), &self.format, |group| {
                wrong.contains(&group.field)
            })),
        }
    }

    /// Whether `value` is small enough to be sent.
    pub(crate) fn fits(&self, value: &Snapshot) -> bool {
        let mut bits = BitWriter::default();
        self.write(&mut bits, value, None);
        bits.len() <= MAX_BITS && !self.is_oversize(value)
    }

    fn is_oversize(&self, value: &Snapshot) -> bool {
        value.bytes(&self.format) > MAX_BYTES
    }

    /// `value`, but with the `pulse` fields that `wanted` picks from `other`.
    fn mixed(&self, value: &Snapshot, other: &Snapshot, wanted: impl Fn(u16) -> bool) -> Snapshot {
        Snapshot::merged(value.row(), other.row(), &self.format, |group| {
            self.pulses.contains(&group.field) && wanted(group.field)
        })
    }

    pub(crate) fn without_pulses(&self, value: &Snapshot) -> Snapshot {
        self.mixed(value, &self.default, |_| true)
    }

    /// `value`, with each pulse that it has not set taken from an `earlier` input.
    pub(crate) fn with_pulses_of(&self, value: &Snapshot, earlier: &Snapshot) -> Snapshot {
        self.mixed(value, earlier, |field| !self.is_set(value, field))
    }

    pub(crate) fn pulse_fields(&self) -> usize {
        self.pulses.len()
    }

    /// For each `pulse` field, whether it is set in `value`.
    pub(crate) fn pulses_in(&self, value: &Snapshot) -> impl Iterator<Item = bool> {
        self.pulses.iter().map(|&field| self.is_set(value, field))
    }

    /// Whether a field differs from its default.
    fn is_set(&self, value: &Snapshot, field: u16) -> bool {
        let mut groups = self.format.groups.iter().filter(|group| group.field == field);
        !groups.all(|group| value.row().agrees_with(&self.default.row(), group))
    }

    /// Writes `value` as a delta against the input of a neighbouring tick, or against the defaults if there is none.
    pub(crate) fn write(&self, out: &mut BitWriter, value: &Snapshot, neighbour: Option<&Snapshot>) {
        value.encode(out, &self.baseline(neighbour), &self.format);
    }

    pub(crate) fn read(&self, input: &mut BitReader<'_>, neighbour: Option<&Snapshot>) -> Result<Snapshot, Malformed> {
        let value = Snapshot::decode(input, &self.baseline(neighbour), &self.format)?;
        if self.is_oversize(&value) { Err(Malformed("an input that is too large")) } else { Ok(value) }
    }

    fn baseline<'a>(&'a self, neighbour: Option<&'a Snapshot>) -> Baseline<'a> {
        let newer = neighbour.unwrap_or(&self.default).row();
        // Controls jump, so no velocity is used. An `ahead` of 1 only tells the coder that the values are likely to be
        // near.
        Baseline { newer, older: newer.lanes, ahead: neighbour.is_some().into(), span: 0 }
    }
}
