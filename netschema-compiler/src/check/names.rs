//! Names that are not valid in Rust, or that clash there.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use netschema_layout::limits::MAX_NAME_BYTES;

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, Item, ItemKind, Name, TypeKind};
use crate::vocabulary::BUILT_IN_RECIPIENTS;

/// The endings of the enums that are generated beside a protocol.
const PROTOCOL_COMPANIONS: [&str; 4] = ["ServerRpc", "ClientRpc", "Kind", "Notify"];

/// Names that must differ in Rust, each with what it was made from.
#[derive(Default)]
pub(super) struct Scope<'a>(HashMap<String, Origin<'a>>);

#[derive(Clone, Copy)]
enum Origin<'a> {
    Written(&'a Name),
    GeneratedFor(&'a Name),
}

impl<'a> Checker<'a, '_> {
    pub(super) fn item_names(&mut self) {
        // A constant and a unit struct share one of Rust's namespaces.
        let mut scope = Scope::default();
        for item in self.graph.items {
            let name = &item.name;
            let is_built_in = |text: &str| {
                (TypeKind::simple(text).is_some() || ["option", "array", "list", "map"].contains(&text))
                    && !TypeKind::OVERRIDABLE.contains(&text)
            };
            match item.kind {
                ItemKind::Audience => {}
                ItemKind::Const(_) => self.declare(&mut scope, name, Case::Shouty),
                _ if !name.is_rust() && is_built_in(&name.text) => {
                    let message = format!("`{}` is the name of a built-in type", name.text);
                    let diagnostic = Diagnostic::new(Code::INVALID_NAME, name.span, message);
                    self.report(Diagnostic { suggestion: Some(name.converted(Case::Pascal)), ..diagnostic });
                }
                _ => self.declare(&mut scope, name, Case::Pascal),
            }
        }
        for (index, item) in self.graph.items.iter().enumerate() {
            // A repeated item has had its error.
            if self.graph.find(&item.name) == Some(index) {
                for suffix in companions(item) {
                    self.claim(&mut scope, item.companion(suffix), Origin::GeneratedFor(&item.name));
                }
            }
        }
        let audiences = self.graph.items.iter().filter(|item| matches!(item.kind, ItemKind::Audience));
        self.audience_names(audiences.map(|item| &item.name));
    }

    pub(super) fn audience_names(&mut self, names: impl Iterator<Item = &'a Name>) {
        let mut scope = Scope::default();
        for name in names {
            if BUILT_IN_RECIPIENTS.contains(&name.text.as_str()) {
                let message = format!("`{}` has a meaning of its own, so it cannot name an audience", name.text);
                self.report(Diagnostic::new(Code::INVALID_NAME, name.span, message));
            } else if self.is_valid(name, &name.text) {
                self.claim(&mut scope, name.text.clone(), Origin::Written(name));
            }
        }
    }

    pub(super) fn change_names(&mut self, item: &'a Item) {
        let mut scope = Scope::default();
        for (_, field) in item.notifying_fields() {
            self.claim(&mut scope, field.change_name(), Origin::Written(&field.name));
        }
    }

    pub(super) fn declare(&mut self, scope: &mut Scope<'a>, name: &'a Name, case: Case) {
        let converted = name.converted(case);
        if self.is_valid(name, &converted) {
            self.claim(scope, converted, Origin::Written(name));
        }
    }

    pub(super) fn is_valid(&mut self, name: &Name, converted: &str) -> bool {
        let is_identifier = converted.starts_with(|first: char| first.is_ascii_alphabetic())
            && converted.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let message = if converted.len() > MAX_NAME_BYTES {
            format!("this name is longer than {MAX_NAME_BYTES} bytes")
        } else if !is_identifier && !name.is_rust() {
            format!("`{}` cannot be a name: a name is ASCII, with a letter before any digit", name.text)
        } else {
            return true;
        };
        self.report(Diagnostic::new(Code::INVALID_NAME, name.span, message));
        false
    }

    fn claim(&mut self, scope: &mut Scope<'a>, rust_name: String, origin: Origin<'a>) {
        let taken = match scope.0.entry(rust_name) {
            Entry::Vacant(free) => {
                free.insert(origin);
                return;
            }
            Entry::Occupied(taken) => taken,
        };
        let rust_name = taken.key();
        let (message, here, there, label) = match (*taken.get(), origin) {
            (Origin::Written(first), Origin::Written(second)) if first.text == second.text => {
                (format!("`{}` is declared twice", second.text), second, first, "first declared here")
            }
            (Origin::Written(first), Origin::Written(second)) => {
                let message = format!("`{}` and `{}` are both `{rust_name}` in Rust", first.text, second.text);
                (message, second, first, "the other is declared here")
            }
            (Origin::Written(other) | Origin::GeneratedFor(other), Origin::GeneratedFor(source))
            | (Origin::GeneratedFor(source), Origin::Written(other)) => {
                let message = format!("`{rust_name}` is the name of a type that is generated for `{}`", source.text);
                (message, other, source, "generated for this")
            }
        };
        let diagnostic = Diagnostic::new(Code::DUPLICATE_NAME, here.span, message);
        self.report(diagnostic.label(there.span, label).help("rename one of them"));
    }
}

fn companions(item: &Item) -> &'static [&'static str] {
    match item.kind {
        ItemKind::Protocol(_) => &PROTOCOL_COMPANIONS,
        ItemKind::State(_) if !item.notifying_fields().is_empty() => &["Change"],
        _ => &[],
    }
}
