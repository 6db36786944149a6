//! Collects the diagnostics of one run.

use std::collections::HashSet;

use super::limits;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{FileId, Span};

/// Holds each mistake once, although a mistake in an alias is found at every use.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: HashSet<Identity>,
    errors: usize,
}

impl Diagnostics {
    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        if self.seen.insert(identity(&diagnostic)) {
            self.errors += usize::from(diagnostic.is_error());
            self.list.push(diagnostic);
        }
    }

    /// Adds an error about the unknown name `written`, and suggests the most alike of `candidates`.
    pub(crate) fn push_unknown<'a>(
        &mut self,
        error: Diagnostic,
        written: &str,
        candidates: impl Iterator<Item = &'a str>,
    ) {
        // The search is too slow to repeat at every use of an alias.
        if !self.is_full() && !self.seen.contains(&identity(&error)) {
            self.push(error.suggest(written, candidates));
        }
    }

    /// Shows only the diagnostics that `keep` accepts. The others still count as errors.
    pub fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.list.retain(keep);
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Whether more errors would go unshown, so that looking for them is wasted.
    pub(crate) fn is_full(&self) -> bool {
        self.errors > limits::DIAGNOSTICS
    }

    /// The diagnostics to show, by file and place, and how many are left out. Warnings make way for errors.
    pub fn shown(&self) -> (Vec<&Diagnostic>, usize) {
        let mut shown: Vec<_> = self.list.iter().collect();
        shown.sort_by_key(|diagnostic| (!diagnostic.is_error(), start(diagnostic.span)));
        shown.truncate(limits::DIAGNOSTICS);
        shown.sort_by_key(|diagnostic| start(diagnostic.span));
        let omitted = self.list.len() - shown.len();
        (shown, omitted)
    }
}

type Identity = (Code, Option<(FileId, usize)>, String);

fn identity(diagnostic: &Diagnostic) -> Identity {
    (diagnostic.code, start(diagnostic.span), diagnostic.message.clone())
}

fn start(span: Span) -> Option<(FileId, usize)> {
    match span {
        Span::Source { file, start, .. } => Some((file, start)),
        Span::Rust(_) => None,
    }
}
