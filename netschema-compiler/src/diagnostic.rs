//! Errors and warnings, as data. Each front end shows them in its own way.

use std::fmt;

use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// Legal, but likely a mistake.
    Warning,
}

/// A kind of mistake. The numbers are stable: below 100 for reading a schema, 100 to 899 for checking the model, and
/// from 900 for warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u16);

impl Code {
    pub const DUPLICATE_NAME: Self = Self(100);
    pub const INVALID_NAME: Self = Self(101);
    pub const UNKNOWN_TYPE: Self = Self(102);
    pub const WRONG_KIND_OF_TYPE: Self = Self(103);
    pub const RECURSIVE_TYPE: Self = Self(104);
    pub const UNKNOWN_AUDIENCE: Self = Self(105);
    pub const EMPTY_ENUM: Self = Self(106);
    pub const OVER_LIMIT: Self = Self(107);
    pub const INVALID_CONSTANT: Self = Self(108);
    pub const INVALID_MAP_KEY: Self = Self(109);
    pub const INVALID_DISCRIMINANT: Self = Self(110);

    pub const UNKNOWN_ATTRIBUTE: Self = Self(200);
    pub const REPEATED_ATTRIBUTE: Self = Self(201);
    pub const MISPLACED_ATTRIBUTE: Self = Self(202);
    pub const INVALID_VALUE: Self = Self(203);
    pub const CONFLICTING_ATTRIBUTES: Self = Self(204);
    pub const INVALID_ENCODING: Self = Self(205);
    pub const INVALID_OBJECT: Self = Self(206);

    pub const MISSING_CHOICE: Self = Self(300);
    pub const INVALID_ROUTING: Self = Self(301);

    pub const STEP_TOO_FINE: Self = Self(900);
    pub const STEP_TOO_COARSE: Self = Self(901);
    pub const DEFAULT_BETWEEN_STEPS: Self = Self(902);
    pub const NO_EFFECT: Self = Self(903);
    pub const LARGE_INPUT: Self = Self(904);

    pub fn severity(self) -> Severity {
        if self.0 < 900 { Severity::Error } else { Severity::Warning }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NS{:03}", self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    /// What is wrong, in lower case and without a full stop.
    pub message: String,
    pub span: Span,
    /// Other places that take part.
    pub labels: Vec<Label>,
    /// Why it matters, or what to do about it.
    pub help: Option<String>,
    /// Text that likely belongs in place of `span`.
    pub suggestion: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span, labels: Vec::new(), help: None, suggestion: None }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }

    #[must_use]
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Suggests the one of `candidates` that `written` was likely meant to be.
    #[must_use]
    pub fn suggest<'a>(mut self, written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggestion = closest(written, candidates).map(str::to_owned);
        self
    }
}

/// The candidate most like `written`, if any is close enough to be what was meant.
pub(crate) fn closest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Comparing takes quadratic time, and nobody mistypes a name this long.
    const LONGEST: usize = 64;
    let tolerance = (written.len() / 3).max(1);
    let written = written.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST && candidate.len().abs_diff(written.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Such as "a, b or c".
pub(crate) fn either(choices: &[String]) -> String {
    match choices {
        [rest @ .., last] if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}
