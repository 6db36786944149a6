//! Keeps generated names apart.

use std::collections::HashSet;

/// Names that must differ. Two names that differ in a schema may be equal in another language's case.
#[derive(Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub(super) fn reserving<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(String::from).collect())
    }

    /// `name`, with as many underscores after it as it takes to make it new.
    pub(super) fn claim(&mut self, name: impl Into<String>) -> String {
        let mut name = name.into();
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
