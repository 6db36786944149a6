//! Inputs of one type, quantized.

use smallvec::SmallVec;

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::codec::{QuantizeBuffer, Replicated, ValueError, quantize_into};
use crate::value::form::{Group, RowFormat};
use crate::value::heap::{Handle, Heap, Row};
use crate::value::layout::limits::MAX_INPUT_BYTES;
use crate::value::layout::{InputEntry, ProtocolTables};
use crate::value::snapshot::Snapshot;
use crate::value::wire::Baseline;

/// The most bits that an input's code may take against the defaults.
const MAX_BITS: usize = 8 * MAX_INPUT_BYTES;

/// The most memory that an input may take, however well it is coded.
const MAX_BYTES: usize = 4096;

/// What the runtime derives from the descriptor of an input.
#[derive(Debug)]
pub(crate) struct InputTable {
    pub(crate) name: &'static str,
    form: RowFormat,
    default: Snapshot,
    /// The indices of its `pulse` fields.
    pulses: Vec<u16>,
}

impl InputTable {
    pub(crate) fn new(protocol: &ProtocolTables, entry: &InputEntry) -> Self {
        let (form, fields) = (RowFormat::of(protocol, entry.descriptor), (0..).zip(entry.descriptor.fields()));
        Self {
            name: entry.name,
            default: Snapshot::of(Row { lanes: &form.defaults, heap: &Heap::default() }, &form),
            form,
            pulses: fields.filter(|(_, field)| field.replication.pulse).map(|(index, _)| index).collect(),
        }
    }

    pub(crate) fn quantize<I: Replicated>(
        &self,
        input: &I,
        buffer: &mut QuantizeBuffer,
    ) -> Result<Snapshot, ValueError> {
        quantize_into(buffer, input, &self.form)?;
        Ok(Snapshot::of_buffer(buffer, self.default.row(), &self.form))
    }

    pub(crate) fn dequantize<I: Replicated>(&self, value: &Snapshot) -> I {
        I::dequantize(&mut value.read(&self.form))
    }

    /// Whether `value` is small enough to be sent.
    pub(crate) fn fits(&self, value: &Snapshot) -> bool {
        let mut bits = BitWriter::default();
        self.write(&mut bits, value, None);
        bits.len() <= MAX_BITS && !self.is_oversize(value)
    }

    fn is_oversize(&self, value: &Snapshot) -> bool {
        value.bytes(&self.form) > MAX_BYTES
    }

    /// `value`, but with the `pulse` fields that `wanted` picks from `other`.
    fn mixed(&self, value: &Snapshot, other: &Snapshot, wanted: impl Fn(u16) -> bool) -> Snapshot {
        let is_wanted = |field| self.pulses.contains(&field) && wanted(field);
        let source = |group: &Group| if is_wanted(group.field) { other.row() } else { value.row() };
        let lanes = self.form.groups.iter().flat_map(|group| &source(group).lanes[group.lanes()]);
        let lanes: SmallVec<[u32; 16]> = lanes.copied().collect();
        Snapshot::new(&lanes, &self.form, |group| source(group).heap.get(Handle(lanes[group.offset as usize])).cloned())
    }

    pub(crate) fn without_pulses(&self, value: &Snapshot) -> Snapshot {
        self.mixed(value, &self.default, |_| true)
    }

    /// `value`, with those pulses of an `earlier` one that it has none of its own for.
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

    fn is_set(&self, value: &Snapshot, field: u16) -> bool {
        let mut groups = self.form.groups.iter().filter(|group| group.field == field);
        !groups.all(|group| value.row().agrees_with(&self.default.row(), group))
    }

    /// Writes how `value` differs from its `neighbour` in time, or else from the defaults.
    pub(crate) fn write(&self, out: &mut BitWriter, value: &Snapshot, neighbour: Option<&Snapshot>) {
        value.encode(out, &self.baseline(neighbour), &self.form);
    }

    pub(crate) fn read(&self, input: &mut BitReader<'_>, neighbour: Option<&Snapshot>) -> Result<Snapshot, Malformed> {
        let value = Snapshot::decode(input, &self.baseline(neighbour), &self.form)?;
        if self.is_oversize(&value) { Err(Malformed("an input that is too large")) } else { Ok(value) }
    }

    fn baseline<'a>(&'a self, neighbour: Option<&'a Snapshot>) -> Baseline<'a> {
        let newer = neighbour.unwrap_or(&self.default).row();
        Baseline { newer, older: newer.lanes, ahead: neighbour.is_some().into(), span: 0 }
    }
}
