//! The attributes that match one build with another: `was`, `unknown` and `required`.

use std::collections::HashMap;

use netschema_layout::limits::MAX_FORMER_NAMES;

use super::{Arena, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attributes, Case, Item, ItemKind, Name, Variant};
use crate::vocabulary::Key;

impl Checker<'_, '_> {
    pub(super) fn renames(&mut self) {
        let items = self.graph.items;
        let is_member = |item: &&Item| {
            matches!(item.kind, ItemKind::State(_) | ItemKind::Object(_) | ItemKind::Input(_) | ItemKind::Rpc(_))
        };
        self.former_names(items.iter().filter(is_member).map(|item| (&item.name, &item.attributes)), Case::Pascal);
        for item in items {
            let variants = if let ItemKind::Enum(all) | ItemKind::Flags(all) = &item.kind { &all[..] } else { &[] };
            let case = if matches!(item.kind, ItemKind::Flags(_)) { Case::Shouty } else { Case::Pascal };
            self.former_names(variants.iter().map(|variant| (&variant.name, &variant.attributes)), case);
            for fields in item.kind.fields().into_iter().chain(variants.iter().map(|variant| &variant.fields)) {
                self.former_names(fields.list.iter().map(|field| (&field.name, &field.attributes)), Case::Snake);
            }
            self.one_unknown(variants);
            // Any derived type may be listed as a state.
            if !is_member(&item) && !item.name.is_rust() {
                self.nested_type(item);
            }
        }
    }

    /// Checks that each name, present or former, means only one of these siblings.
    fn former_names<'n>(&mut self, siblings: impl Iterator<Item = (&'n Name, &'n Attributes)> + Clone, case: Case) {
        if !siblings.clone().any(|(_, attributes)| attributes.has(Key::Was)) {
            return;
        }
        let mut taken: HashMap<_, _> = siblings.clone().map(|(name, _)| (name.converted(case), name)).collect();
        for (_, attributes) in siblings {
            let former = attributes.words(Key::Was);
            if let Some(name) = former.get(MAX_FORMER_NAMES) {
                let message = format!("`was` takes at most {MAX_FORMER_NAMES} names");
                self.report(Diagnostic::new(Code::OVER_LIMIT, name.span, message));
            }
            for name in former.iter().take(MAX_FORMER_NAMES) {
                let converted = name.converted(case);
                if self.is_valid(name, &converted)
                    && let Some(other) = taken.insert(converted, name)
                {
                    let message = format!("`{}` cannot be a former name, because it is in use", name.text);
                    let diagnostic = Diagnostic::new(Code::DUPLICATE_NAME, name.span, message);
                    let help = "another build could not tell which of the two its name means";
                    self.report(diagnostic.label(other.span, "it is used here").help(help));
                }
            }
        }
    }

    fn one_unknown(&mut self, variants: &[Variant]) {
        let mut marks = variants.iter().filter_map(|variant| variant.attributes.get(Key::Unknown));
        if let (Some(first), Some(second)) = (marks.next(), marks.next()) {
            let diagnostic =
                Diagnostic::new(Code::REPEATED_ATTRIBUTE, second.span, "two variants are marked `unknown`");
            self.report(diagnostic.label(first.span, "the first is here"));
        }
    }

    fn nested_type(&mut self, item: &Item) {
        if let Some(was) = item.attributes.get(Key::Was) {
            let diagnostic = Diagnostic::new(Code::NO_EFFECT, was.span, "this type can be renamed without `was`");
            self.report(diagnostic.help("builds match it by the fields that hold it, and not by its name"));
        }
        if let Some(required) = item.attributes.get(Key::Required) {
            let message = format!("`required` does not apply to {}", item.kind.noun());
            let diagnostic = Diagnostic::new(Code::MISPLACED_ATTRIBUTE, required.span, message);
            self.report(diagnostic.help("put it on the field that holds the type"));
        }
    }
}

/// The names in `was`, for a descriptor.
pub(super) fn was<'m>(attributes: &Attributes, case: Case, arena: &'m Arena) -> &'m [&'m str] {
    arena.slice(attributes.former_names(case).map(|name| arena.text(name)))
}
