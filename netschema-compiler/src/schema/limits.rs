//! Bounds on what a schema may ask of the compiler. They keep its time, memory and stack small on any input.

/// The size of one file.
pub(crate) const FILE_BYTES: usize = 4 << 20;
/// The size of a root file and all that it imports.
pub(crate) const TOTAL_BYTES: usize = 16 << 20;
/// Brackets inside brackets, types inside types once aliases are expanded, and imports inside imports.
pub(crate) const DEPTH: usize = 32;
/// The types, attributes and values of a schema once aliases and constants are expanded.
pub(crate) const EXPANSION: usize = 500_000;
/// The diagnostics shown in one run, and the errors after which the compiler stops looking for more.
pub(crate) const DIAGNOSTICS: usize = 100;
