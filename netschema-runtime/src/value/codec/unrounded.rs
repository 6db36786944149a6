//! Keeps a state's floats, and its integers that have a step, as the game gave them,
//! so that changes smaller than a quantization step can add up.

use super::reader::Substitute;
use super::{LaneReader, QuantizeBuffer, Replicated, ValueError, quantize_into};
use crate::value::format::RowFormat;
use crate::value::heap::Row;

/// The floats of one stored state as they were before rounding, in the order in which they are read.
///
/// They belong to one row. Whoever changes a field of that row in another way must [forget](Self::forget) the field.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnroundedFloats(Vec<Substitute>);

impl UnroundedFloats {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Quantizes a state into `buffer`, and replaces these floats with the ones that it rounds.
    pub(crate) fn quantize_into<T: Replicated>(
        &mut self,
        buffer: &mut QuantizeBuffer,
        value: &T,
        format: &RowFormat,
    ) -> Result<(), ValueError> {
        buffer.keeping_floats(&mut self.0, |buffer| quantize_into(buffer, value, format))
    }

    /// Dequantizes a state, with these floats in place of the rounded ones.
    pub(crate) fn read<T: Replicated>(&self, row: Row<'_>, format: &RowFormat) -> T {
        T::dequantize(&mut LaneReader::new(row, format).with_substitutes(&self.0))
    }

    /// Drops the floats of the fields that are `changed`.
    pub(crate) fn forget(&mut self, format: &RowFormat, changed: impl Fn(u16) -> bool) {
        self.0.retain(|float| !changed(format.group_at(float.at.lane()).field));
    }
}
