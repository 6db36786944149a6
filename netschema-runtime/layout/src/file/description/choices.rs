//! The small parts of a description: names, rates, and the numbers that stand for the variants of enums.
//!
//! A variant's number is its index in one of these lists, so a list may only grow at its end.

use crate::file::bytes::{Input, Output};
use crate::file::error::FileError;
use crate::limits::{MAX_FORMER_NAMES, MAX_NAME_BYTES};
use crate::{Arena, Authority, Callers, FloatType, IntKind, Level, Number, Relevance, Violation, rules};

pub(super) const LEVELS: [Level; 3] = [Level::Foreground, Level::Midground, Level::Background];
pub(super) const AUTHORITIES: [Authority; 2] = [Authority::Server, Authority::Owner];
pub(super) const CALLERS: [Callers; 3] = [Callers::Server, Callers::Owner, Callers::Any];
/// The relevances, each at the index that stands for it in a file.
pub const RELEVANCES: [Relevance; 3] = [Relevance::Interest, Relevance::Always, Relevance::Owner];
pub(super) const FLOAT_TYPES: [FloatType; 2] = [FloatType::F32, FloatType::F64];
pub(super) const INT_KINDS: [IntKind; 4] = [IntKind::Plain, IntKind::NonZero, IntKind::Char, IntKind::Nanoseconds];

pub(super) fn write_names(out: &mut Output, names: &[&str]) {
    out.list(names, |out, name| out.text(name));
}

/// Names end up in logs, so control characters are refused.
pub(super) fn read_name<'m>(input: &mut Input, arena: &'m Arena) -> Result<&'m str, FileError> {
    let name = input.text()?;
    ensure(name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control), "a name is too long or not printable")?;
    Ok(arena.text(name))
}

pub(super) fn read_former_names<'m>(input: &mut Input, arena: &'m Arena) -> Result<&'m [&'m str], FileError> {
    Ok(arena.slice(input.list(MAX_FORMER_NAMES, |input| read_name(input, arena))?))
}

pub(super) fn read_rate(input: &mut Input) -> Result<Option<f32>, FileError> {
    input.option(|input| Ok(rules::rate(Number::Float(input.float()?))?))
}

pub(super) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), FileError> {
    if holds { Ok(()) } else { Err(FileError::Corrupted(otherwise)) }
}

#[doc(hidden)]
impl From<Violation> for FileError {
    fn from(violation: Violation) -> Self {
        Self::Corrupted(violation.problem)
    }
}
