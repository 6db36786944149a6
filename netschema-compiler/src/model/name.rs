//! Names, and the places where they were written.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::Ident;

/// One of the files of a schema, as numbered by the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Where something was written.
#[derive(Clone, Copy, Debug)]
pub enum Span {
    /// The bytes `start..end` of a schema file.
    Source { file: FileId, start: usize, end: usize },
    /// The input of a macro.
    Rust(proc_macro2::Span),
}

impl Span {
    /// The span to give the tokens generated for this place.
    pub fn rust(self) -> proc_macro2::Span {
        match self {
            Self::Source { .. } => proc_macro2::Span::call_site(),
            Self::Rust(span) => span,
        }
    }
}

/// One of Rust's naming conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// Types and variants.
    Pascal,
    /// Fields.
    Snake,
    /// Constants.
    Shouty,
}

/// A name as it was written, without any `r#`.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), span }
    }

    /// Whether it was written in Rust, so that rustc resolves it and its case is kept.
    pub fn is_rust(&self) -> bool {
        matches!(self.span, Span::Rust(_))
    }

    /// The name in Rust, in descriptors and in the fingerprint.
    pub fn converted(&self, case: Case) -> String {
        if self.is_rust() { self.text.clone() } else { self.recased(case) }
    }

    /// The name in `case`, wherever it was written.
    pub fn recased(&self, case: Case) -> String {
        let mut text = match case {
            Case::Pascal => self.text.to_upper_camel_case(),
            Case::Snake => self.text.to_snake_case(),
            Case::Shouty => self.text.to_shouty_snake_case(),
        };
        // These keywords have no raw form.
        if matches!(text.as_str(), "self" | "Self" | "super" | "crate") {
            text.push('_');
        }
        text
    }

    /// The converted name, which must have been checked, as a token.
    pub(crate) fn ident(&self, case: Case) -> Ident {
        let text = self.converted(case);
        let new = if KEYWORDS.split(' ').any(|keyword| keyword == text) { Ident::new_raw } else { Ident::new };
        new(&text, self.span.rust())
    }
}

impl From<&Ident> for Name {
    fn from(ident: &Ident) -> Self {
        Self::new(ident.to_string().trim_start_matches("r#"), Span::Rust(ident.span()))
    }
}

/// The strict and reserved keywords of every edition that have a raw form.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";
