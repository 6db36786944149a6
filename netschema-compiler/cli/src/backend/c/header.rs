//! The header as it is written, and the names in it.

use heck::{ToShoutySnakeCase, ToSnakeCase};

use super::text::Scope;
use crate::backend::model::Model;

/// A type as C spells it, on both sides of a name.
#[derive(Clone)]
pub(super) struct CType {
    pub base: String,
    /// Such as `[3][2]`.
    pub dimensions: String,
}

impl CType {
    pub(super) fn plain(base: impl Into<String>) -> Self {
        Self { base: base.into(), dimensions: String::new() }
    }

    pub(super) fn array(self, len: impl std::fmt::Display) -> Self {
        Self { dimensions: format!("[{len}]{}", self.dimensions), ..self }
    }

    pub(super) fn declare(&self, name: &str) -> String {
        format!("{} {name}{}", self.base, self.dimensions)
    }

    pub(super) fn pointer(&self, name: &str) -> String {
        self.declare(&if self.dimensions.is_empty() { format!("*{name}") } else { format!("(*{name})") })
    }
}

/// The types of the parts of a field's change.
#[derive(Clone, Default)]
pub(super) struct Parts {
    pub key: Option<CType>,
    pub element: Option<CType>,
}

/// What has been named for one of the model's types.
#[derive(Default)]
pub(super) struct Named {
    pub name: String,
    /// For each variant, its constant and its member in the union.
    pub variants: Vec<(String, String)>,
    /// For each field of a struct.
    pub fields: Vec<(CType, Parts)>,
}

pub(super) struct Header<'a> {
    pub model: &'a Model<'a>,
    pub text: String,
    pub types: Vec<Named>,
    scope: Scope,
}

impl<'a> Header<'a> {
    /// The schema's own types get their names first, so that those are as expected whatever else is generated.
    pub(super) fn new(model: &'a Model<'a>) -> Self {
        let mut header = Self { model, text: String::new(), types: Vec::new(), scope: Scope::default() };
        header.types =
            model.types.iter().map(|ty| Named { name: header.type_name(&ty.name), ..Named::default() }).collect();
        header
    }

    pub(super) fn type_name(&mut self, name: &str) -> String {
        self.scope.claim(&format!("{}{name}", self.model.name))
    }

    pub(super) fn function_name(&mut self, words: &[&str]) -> String {
        self.joined(words, str::to_snake_case)
    }

    pub(super) fn constant_name(&mut self, words: &[&str]) -> String {
        self.joined(words, str::to_shouty_snake_case)
    }

    fn joined(&mut self, words: &[&str], case: fn(&str) -> String) -> String {
        let words = Vec::from_iter([self.model.name].iter().chain(words).map(|word| case(word)));
        self.scope.claim(&words.join("_"))
    }

    /// Appends a paragraph.
    pub(super) fn push(&mut self, text: &str) {
        self.text.extend([text.trim_end(), "\n\n"]);
    }
}
