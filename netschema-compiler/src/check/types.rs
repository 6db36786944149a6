//! Uses of types: that each is of the right kind and does not hold itself.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ItemKind, Name, Type, TypeKind};

impl Checker<'_, '_> {
    pub(super) fn cycles(&mut self) {
        let graph = self.graph;
        // Holding an object is an error of its own.
        let is_object = |index: usize| matches!(graph.items[index].kind, ItemKind::Object(_));
        for &(used, item) in graph.cycles.iter().filter(|(used, _)| !graph.find(used).is_some_and(is_object)) {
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
                let is_value = |kind: &ItemKind| {
                    matches!(kind, ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::Flags(_) | ItemKind::State(_))
                };
                self.resolve(name, is_value, "a value", "to refer to an object, use `ref`");
            }
            TypeKind::Map(key, _) => self.ordered(key, "a map's key", "keys"),
            TypeKind::Set(element) => self.ordered(element, "a set's element", "elements"),
            _ => {}
        });
    }

    /// Checks a type whose values are sorted. The other arguments say what one and several of them are.
    fn ordered(&mut self, ty: &Type, one: &str, several: &str) {
        if !self.graph.traits(ty).ord && !matches!(ty.kind, TypeKind::Rust(_)) {
            let help =
                format!("{several} are compared exactly, so they cannot hold a float, a vector or an extern type");
            self.report(
                Diagnostic::new(Code::INVALID_MAP_KEY, ty.span, format!("this type cannot be {one}")).help(help),
            );
        }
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

    /// Checks the name in a `ref<…>`. In a derive, it is `protocol!` that knows the kinds.
    pub(super) fn object_kind(&mut self, name: &Name) {
        let is_object = |kind: &ItemKind| matches!(kind, ItemKind::Object(_));
        if self.graph.find(name).is_some() {
            let help = "a `ref` is checked for an object's kind, which never changes; name an `object`";
            self.resolve(name, is_object, "an object", help);
        } else if !name.is_rust() {
            let unknown =
                Diagnostic::new(Code::UNKNOWN_TYPE, name.span, format!("cannot find the object `{}`", name.text));
            let objects = self.graph.items.iter().filter(|item| is_object(&item.kind));
            self.report(unknown.suggest(&name.text, objects.take(64).map(|item| item.name.text.as_str())));
        }
    }

    fn resolve(&mut self, name: &Name, fits: fn(&ItemKind) -> bool, expected: &str, help: &str) -> Option<usize> {
        // The front end has reported any name that is not an item.
        let index = self.graph.find(name)?;
        let item = &self.graph.items[index];
        if fits(&item.kind) {
            return Some(index);
        }
        let message = format!("`{}` is {}, not {expected}", name.text, item.kind.noun());
        let diagnostic = Diagnostic::new(Code::WRONG_KIND_OF_TYPE, name.span, message);
        self.report(diagnostic.label(item.name.span, "declared here").help(help));
        None
    }
}
