//! A state's floats as the game gave them, so that changes smaller than a step can add up.

use std::f64::consts::TAU;

use netschema_layout::{Float, Leaf, Precision};
use smallvec::SmallVec;

use super::blend::Blended;
use super::{LaneReader, QuantizeBuffer, Replicated, ValueError};
use crate::value::form::{Group, GroupKind, RowFormat};
use crate::value::heap::Row;

/// A float, a vector or a rotation before it was rounded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Given {
    /// The state's lane that holds it, or that holds the collection that it is in.
    lane: usize,
    /// Its place among the words of that collection.
    pub offset: usize,
    floats: [f64; 4],
}

impl Given {
    fn group<'a>(&self, form: &'a RowFormat) -> &'a Group {
        &form.groups[form.groups.partition_point(|group| group.offset as usize <= self.lane) - 1]
    }
}

/// The floats of one stored state that quantizing has rounded, in the order in which they are read.
///
/// It describes one row. Whoever changes a field of that row in another way must [forget](Self::forget) the field.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnroundedFloats(Vec<Given>);

impl UnroundedFloats {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Dequantizes a state, with these floats in place of the rounded ones.
    pub(crate) fn read<T: Replicated>(&self, row: Row<'_>, form: &RowFormat) -> T {
        let blended = |given: &Given| {
            let words = match given.group(form) {
                group @ Group { kind: GroupKind::Sequence(_), .. } => &row.words(group)[given.offset..],
                _ => &row.lanes[given.lane..],
            };
            Blended { at: words.as_ptr().addr(), code: 0, floats: given.floats }
        };
        let blended: SmallVec<[Blended; 8]> = self.0.iter().map(blended).collect();
        T::dequantize(&mut LaneReader::new(row, form).with_blended(&blended))
    }

    /// Quantizes a state, and keeps the floats that this rounds.
    pub(crate) fn quantize_into<T: Replicated>(
        &mut self,
        buffer: &mut QuantizeBuffer,
        value: &T,
        form: &RowFormat,
    ) -> Result<(), ValueError> {
        let Self(given) = self;
        given.clear();
        buffer.given = Some(std::mem::take(given));
        let result = super::quantize_into(buffer, value, form);
        *given = buffer.given.take().unwrap_or_default();
        // A map's entries may have been put in another order.
        given.sort_unstable_by_key(|given| (given.lane, given.offset));
        result
    }

    /// Drops the floats of the fields that are `changed`.
    pub(crate) fn forget(&mut self, form: &RowFormat, changed: impl Fn(u16) -> bool) {
        self.0.retain(|given| !changed(given.group(form).field));
    }
}

impl QuantizeBuffer {
    /// Takes note of the leaf that is about to be appended.
    #[inline(always)]
    pub(super) fn note_given(&mut self, leaf: &Leaf, floats: [f64; 4]) {
        if self.given.is_some() {
            self.keep_given(leaf, floats);
        }
    }

    #[inline(never)]
    fn keep_given(&mut self, leaf: &Leaf, mut floats: [f64; 4]) {
        let axes = match leaf {
            Leaf::Float(float) => std::slice::from_ref(float),
            Leaf::Vector(vector) => vector.axes(),
            _ => &[],
        };
        if axes.is_empty() {
            // A direction or a rotation is read with length 1. One that has no length is an error, and is not kept.
            let length = floats.into_iter().fold(0.0, f64::hypot);
            floats = floats.map(|component| component / length);
        } else if axes.iter().all(|axis| axis.precision == Precision::Exact) {
            return;
        }
        floats.iter_mut().zip(axes).for_each(|(value, float)| *value = within_range(float, *value));
        let (lane, offset) = match self.is_inline {
            true => (self.aside.len(), self.words.len() - self.blobs.last().map_or(0, |blob| blob.end)),
            false => (self.words.len(), 0),
        };
        if let Some(given) = &mut self.given {
            given.push(Given { lane, offset, floats });
        }
    }
}

/// An angle wraps and a clamped float saturates, although neither is rounded.
fn within_range(float: &Float, value: f64) -> f64 {
    match float.precision {
        Precision::Angle { .. } => value.rem_euclid(TAU),
        Precision::Ranged(grid) if float.clamp => value.clamp(grid.min, grid.max),
        _ => value,
    }
}
