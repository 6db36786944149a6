//! What differs between two builds, and what a conversion loses.

use std::fmt;

/// What became of a value that was converted to another build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Loss {
    /// The reader has no place for it.
    Ignored,
    /// The reader lacks the variant, and has its `unknown` variant instead.
    Unknown,
    /// The reader has the nearest value that its precision keeps.
    Rounded,
    /// It is outside the reader's range, and the reader's field has `clamp`.
    Clamped,
    /// The reader cannot hold it, and has the nearest value or the first elements.
    DoesNotFit,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ignored => "is ignored",
            Self::Unknown => "is read as the `unknown` variant",
            Self::Rounded => "is rounded",
            Self::Clamped => "is clamped",
            Self::DoesNotFit => "does not fit",
        })
    }
}

/// What a difference between two builds can do to the end that reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Some values, or all, suffer this loss.
    Loses(Loss),
    /// The writer lacks it, so the reader has its default.
    Defaulted,
    /// The writer lacks it, so it never arrives.
    NeverSent,
    /// The reader has a rule that the writer lacks, and may refuse it. The text says which.
    Refusable(&'static str),
}

/// A difference that two builds can live with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The member, and the place within it, such as `Vitals.inventory[].count`.
    pub path: String,
    /// What it does.
    pub effect: Effect,
}

/// A difference that makes two builds incompatible.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// As in a [`Note`].
    pub path: String,
    /// What is wrong there.
    pub cause: &'static str,
}

/// The differences that one end meets when it reads what the other writes.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Those that it can live with.
    pub notes: Vec<Note>,
    /// Those that it cannot.
    pub conflicts: Vec<Conflict>,
}

impl Findings {
    pub(super) fn note(&mut self, path: impl Into<String>, effect: Effect) {
        self.notes.push(Note { path: path.into(), effect });
    }

    pub(super) fn conflict(&mut self, path: impl Into<String>, cause: &'static str) {
        self.conflicts.push(Conflict { path: path.into(), cause });
    }

    /// Something that only one build has.
    pub(super) fn lacking(&mut self, path: impl Into<String>, required: bool, effect: Effect) {
        if required { self.conflict(path, "it is `required`, and one build lacks it") } else { self.note(path, effect) }
    }

    pub(super) fn extend(&mut self, other: &Self) {
        self.notes.extend_from_slice(&other.notes);
        self.conflicts.extend_from_slice(&other.conflicts);
    }
}
