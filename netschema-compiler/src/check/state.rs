//! The attributes that do not go with a state's `singleton` or with a `rate`.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attribute, Item, ItemKind};
use crate::vocabulary::Key;

/// What a singleton and its fields cannot have, and why.
const NOT_FOR_SINGLETONS: [(Key, &str); 4] = [
    (Key::Audience, "every client sees a singleton; put what is private in a state of an object"),
    (Key::Level, "a singleton is always in the foreground"),
    (Key::Conditional, "a field is switched for one object, and a singleton has none; use an option"),
    (Key::Authority, "a singleton has no owner, so only the server writes it"),
];

impl Checker<'_, '_> {
    pub(super) fn state(&mut self, item: &Item) {
        if let Some(singleton) = item.attributes.get(Key::Singleton) {
            self.singleton(item, singleton);
        }
        for field in item.fields() {
            self.conflict(&field.attributes, Key::Once, Key::Rate, "a `once` field never changes, so it has no rate");
        }
        let takes_rate = |keys: [Key; 3]| item.fields().any(|field| !keys.iter().any(|&key| field.attributes.has(key)));
        if let (Some(rate), ItemKind::State(_)) = (item.attributes.get(Key::Rate), &item.kind)
            && !takes_rate([Key::Rate, Key::Once, Key::Skip])
        {
            let diagnostic = Diagnostic::new(Code::CONFLICTING_ATTRIBUTES, rate.span, "this `rate` limits no field");
            self.report(diagnostic.help("it applies to the fields that can change and have no `rate` of their own"));
        }
    }

    fn singleton(&mut self, item: &Item, singleton: &Attribute) {
        for attributes in item.fields().map(|field| &field.attributes).chain([&item.attributes]) {
            for (key, why) in NOT_FOR_SINGLETONS {
                let Some(attribute) = attributes.get(key) else { continue };
                let message = format!("a singleton cannot have `{}`", key.name());
                let diagnostic = Diagnostic::new(Code::CONFLICTING_ATTRIBUTES, attribute.span, message);
                self.report(diagnostic.label(singleton.span, "`singleton` is given here").help(why));
            }
        }
    }

    /// Whether the item at `index` is a singleton.
    pub(super) fn is_singleton(&self, index: usize) -> bool {
        self.graph.items[index].attributes.has(Key::Singleton)
    }
}
