//! The wire format of state, which `docs/wire.md` describes. Both ends use this module, so they cannot drift apart.

mod delta;
mod gaps;
mod run;

pub(super) use delta::{Decoded, DeltaReader, DeltaWriter, FieldsOnly, Identity, Subject};
pub(crate) use delta::{read_id, write_id};
pub(super) use gaps::{Gaps, Step};
pub(crate) use run::End;
pub(super) use run::{BaselinePair, EncodingKey, Layout, MAX_BASELINE_AGE, MAX_LIST_AGE, MAX_SPAN, RunHeader};
