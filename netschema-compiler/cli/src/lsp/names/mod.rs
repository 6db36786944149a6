//! What each name in a schema refers to.
//!
//! The compiler's model has aliases and constants expanded, and exists only for whole schemas. So names are resolved on
//! the syntax tree, which has every use of a name and is there while the schema is being typed.

mod occurrences;
mod scope;
mod symbol;

pub(super) use self::occurrences::{occurrence_at, occurrences};
pub(super) use self::scope::{Scope, Shape};
pub(super) use self::symbol::Symbol;
