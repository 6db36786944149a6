//! Uses of types: that each exists, is of the right kind and does not hold itself.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ItemKind, Name, Type, TypeKind};

/// Finding a suggestion looks at every name, so a schema with very many errors gets them only for its first.
const MOST_SUGGESTIONS: usize = 200;

impl Checker<'_> {
    pub(super) fn cycles(&mut self) {
        for &(used, item) in &self.graph.cycles {
            let message = if used.text == item.name.text {
                format!("`{}` contains itself", used.text)
            } else {
                format!("`{}` contains itself, by way of `{}`", used.text, item.name.text)
            };
            let help = "every type needs a largest size, even through a list or an option; link objects with `ref`, or \
                        elements by their index";
            self.report(Diagnostic::new(Code::RECURSIVE_TYPE, used.span, message).help(help));
        }
    }

    /// Checks the type of a field or a reply.
    pub(super) fn value_type(&mut self, ty: &Type) {
        ty.walk(&mut |part| match &part.kind {
            TypeKind::Named(name) => {
                let is_value =
                    |kind: &ItemKind| matches!(kind, ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::State(_));
                self.resolve(name, is_value, "a value", "to refer to an object, use `ref`");
            }
            TypeKind::Map(key, _) if !self.graph.traits(key).ord && !matches!(key.kind, TypeKind::Rust(_)) => {
                let diagnostic = Diagnostic::new(Code::INVALID_MAP_KEY, key.span, "this type cannot be a map's key");
                self.report(
                    diagnostic
                        .help("keys are compared exactly, so they cannot hold a float, a vector or an extern type"),
                );
            }
            _ => {}
        });
    }

    /// Checks a type that must be an item of some kind, and gives that item if it is the schema's.
    pub(super) fn item_type(
        &mut self,
        ty: &Type,
        fits: fn(&ItemKind) -> bool,
        expected: &str,
        help: &str,
    ) -> Option<usize> {
        match &ty.kind {
            TypeKind::Named(name) => return self.resolve(name, fits, expected, help),
            TypeKind::Rust(_) | TypeKind::Error => {}
            _ => self.report(
                Diagnostic::new(Code::WRONG_KIND_OF_TYPE, ty.span, format!("this is not {expected}")).help(help),
            ),
        }
        None
    }

    fn resolve(&mut self, name: &Name, fits: fn(&ItemKind) -> bool, expected: &str, help: &str) -> Option<usize> {
        let items = self.graph.items;
        let diagnostic = match self.graph.find(name) {
            Some(index) if fits(&items[index].kind) => return Some(index),
            Some(index) => {
                let message = format!("`{}` is {}, not {expected}", name.text, items[index].kind.noun());
                let diagnostic = Diagnostic::new(Code::WRONG_KIND_OF_TYPE, name.span, message);
                diagnostic.label(items[index].name.span, "declared here").help(help)
            }
            None => {
                let unknown = Diagnostic::new(Code::UNKNOWN_TYPE, name.span, format!("unknown type `{}`", name.text));
                let declared = items.iter().filter(|item| fits(&item.kind)).map(|item| item.name.text.as_str());
                match foreign_name(&name.text) {
                    Some(ours) => Diagnostic { suggestion: Some(ours.to_owned()), ..unknown },
                    None if self.errors < MOST_SUGGESTIONS => {
                        unknown.suggest(&name.text, declared.chain(TypeKind::SIMPLE))
                    }
                    None => unknown,
                }
            }
        };
        self.report(diagnostic);
        None
    }
}

/// The schema's name for a type that Rust or C calls something else.
fn foreign_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "float" => "f32",
        "double" => "f64",
        "int" | "int32" | "isize" => "i32",
        "uint" | "uint32" | "usize" => "u32",
        "byte" => "u8",
        "str" => "string",
        "NetId" | "Entity" => "ref",
        "ClientId" => "client",
        _ => return None,
    })
}
