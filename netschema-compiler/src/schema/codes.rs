//! The kinds of mistake that only a schema file can hold.

use crate::diagnostic::Code;

impl Code {
    pub(crate) const UNREADABLE_FILE: Self = Self(1);
    pub(crate) const NOT_UTF8: Self = Self(2);
    pub(crate) const INPUT_OVER_LIMIT: Self = Self(3);
    pub(crate) const IMPORT_CYCLE: Self = Self(4);
    pub(crate) const SYNTAX: Self = Self(10);
    pub(crate) const INVALID_LITERAL: Self = Self(11);
    pub(crate) const MISPLACED_PROTOCOL: Self = Self(12);
    pub(crate) const UNKNOWN_CONSTANT: Self = Self(20);
    pub(crate) const CIRCULAR_DEFINITION: Self = Self(21);
    pub(crate) const INVALID_EXPRESSION: Self = Self(22);
    pub(crate) const TYPE_ARGUMENTS: Self = Self(23);

    pub(crate) const STRAY_DOC_COMMENT: Self = Self(950);
    pub(crate) const NO_PROTOCOL: Self = Self(951);
}
