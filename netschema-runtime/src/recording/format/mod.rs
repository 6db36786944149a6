//! The contents of a recording's chunks, as bytes. `docs/file-format.md` specifies them, and they must never change.

mod call;
mod chunk;
mod update;

pub(super) use call::{read_call, write_call};
pub(super) use chunk::{ENDS, Tag, read_header, read_tick, write_header};
pub(super) use update::UpdateCoder;
