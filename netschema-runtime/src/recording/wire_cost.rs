//! Runs the wire's delta coder on one field, so that `netschema-inspect` can say what the field costs.
//!
//! Values are words as `netschema-layout` lays them out, and must suit the layout. Any release may change this module.

use crate::base::bits::BitWriter;
use crate::value::format::RowFormat;
use crate::value::heap::{Heap, Row};
use crate::value::layout::{Layout, Literal};
use crate::value::snapshot::Snapshot;
use crate::value::view::View;
use crate::value::wire::{Baseline, RowCoder};

/// Two values that the receiver has acknowledged.
#[derive(Clone, Copy, Debug)]
pub struct Baselines<'a> {
    pub newer: &'a [u32],
    pub older: &'a [u32],
    /// The ticks from `newer` to now, and from `older` to `newer`.
    pub ahead: u64,
    pub span: u64,
}

#[derive(Debug)]
pub struct FieldCoder {
    format: RowFormat,
    out: BitWriter,
}

impl FieldCoder {
    pub fn new(layout: &Layout, default: Option<&Literal>) -> Self {
        Self { format: RowFormat::of_layout(layout, default), out: BitWriter::default() }
    }

    /// The bits of `value` in an update, or without baselines, in a spawn. They are counted as a profile counts them.
    pub fn bits(&mut self, value: &[u32], baselines: Option<Baselines<'_>>) -> u64 {
        let values = baselines.map_or([value; 3], |baselines| [value, baselines.newer, baselines.older]);
        let snapshots = (!self.format.is_fixed_size()).then(|| values.map(|it| Snapshot::of_inline(it, &self.format)));
        let [now, newer, older] = match &snapshots {
            Some(snapshots) => snapshots.each_ref().map(Snapshot::row),
            None => values.map(|lanes| Row { lanes, heap: Heap::EMPTY }),
        };
        let ticks = |ticks: u64| ticks.min(Baseline::MAX_TICKS) as u32;
        let base =
            baselines.map_or(Baseline::of_defaults(&self.format.defaults), |Baselines { ahead, span, .. }| {
                let older = if span == 0 { newer } else { older };
                Baseline { newer, older: older.lanes, ahead: ticks(ahead.max(1)), span: ticks(span) }
            });
        let (coder, mut bits) = (RowCoder::new(View::WHOLE, base.ahead, base.span), 0);
        self.out.truncate(0);
        // The text of a token is sent only once, so each use costs an id.
        coder.write(&mut self.out, &self.format.groups, now, &base, &mut |_| Some(0), &mut |_, spent| bits += spent);
        bits as u64
    }
}
