//! Lowers lists of fields, and expands each `..Base` in them.

use super::{Lowering, circular};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attributes, Field, Fields, Name};
use crate::schema::limits;
use crate::schema::syntax::{self, Item, ItemKind, Member};
use crate::vocabulary::Key;

impl<'a> Lowering<'a> {
    pub(super) fn fields(&mut self, written: &'a syntax::Fields) -> Fields {
        let mut list = Vec::new();
        self.add_members(written, &mut Vec::new(), &mut list);
        Fields { positional: written.positional && !list.is_empty(), list }
    }

    /// `enclosing` has the name in each `..Base` that led here.
    fn add_members(&mut self, written: &'a syntax::Fields, enclosing: &mut Vec<&'a Name>, list: &mut Vec<Field>) {
        for member in &written.members {
            match member {
                _ if self.gave_up() => return,
                Member::Field(field) => {
                    let mut attributes = Attributes::default();
                    let ty = self.field_type(&field.ty, &mut attributes);
                    // A skipped field takes only the type from an alias, since the alias's attributes are for the wire.
                    if field.ty.attributes.iter().any(|attribute| attribute.name.text == Key::Skip.name()) {
                        attributes = self.attributes(&field.ty.attributes);
                    }
                    // Each copy of a comment takes memory, as a copy of a string does.
                    let doc_bytes: usize = field.docs.iter().map(|line| line.len() + size_of::<String>()).sum();
                    self.grow(if enclosing.is_empty() { 0 } else { doc_bytes / size_of::<Field>() }, field.name.span);
                    list.push(Field { name: field.name.clone(), docs: field.docs.clone(), ty, attributes });
                }
                Member::Spread(name) => {
                    if let Some(base) = self.base(name, enclosing) {
                        enclosing.push(name);
                        self.add_members(base, enclosing, list);
                        enclosing.pop();
                    }
                }
            }
        }
    }

    /// The fields that `..name` stands for, or `None` after an error.
    fn base(&mut self, name: &Name, enclosing: &[&Name]) -> Option<&'a syntax::Fields> {
        if !self.grow(1, name.span) {
            return None;
        }
        let wrong_kind = |problem: &str, item: &Item| {
            Diagnostic::new(Code::WRONG_KIND_OF_TYPE, name.span, format!("`{}` {problem}", name.text))
                .label(item.name.span, "it is declared here")
                .help("`..` copies the named fields of a struct, a state, an input or an object")
        };
        let error = match self.scope.get(&name.text) {
            _ if let Some(first) = enclosing.iter().position(|outer| outer.text == name.text) => {
                // The cycle is met from each of its members and each of their uses, and reported from one.
                let cycle = enclosing[first..].iter().map(|outer| outer.text.as_str());
                (cycle.clone().min() == Some(&name.text)).then(|| circular(name, cycle))?
            }
            _ if enclosing.len() >= limits::DEPTH => {
                let message = format!("`..` is nested deeper than the limit of {}", limits::DEPTH);
                Diagnostic::new(Code::INPUT_OVER_LIMIT, enclosing[0].span, message)
            }
            // The copies would be sent to every client.
            Some(item) if item.attributes.iter().any(|attribute| attribute.name.text == Key::Audience.name()) => {
                wrong_kind("has an `audience`, which `..` does not copy", item).help("give the audience to its fields")
            }
            Some(Item { kind: ItemKind::Record(_, fields), .. }) if !fields.positional => return Some(fields),
            Some(Item { kind: ItemKind::Broken, .. }) => return None,
            Some(item @ Item { kind: ItemKind::Alias(_), .. }) => wrong_kind("is an alias", item),
            Some(item) => wrong_kind("has no named fields", item),
            None => {
                let message = format!("cannot find the struct `{}` in the schema", name.text);
                let error = Diagnostic::new(Code::UNKNOWN_TYPE, name.span, message);
                self.diagnostics.push_unknown(error, &name.text, self.scope.records());
                return None;
            }
        };
        self.diagnostics.push(error);
        None
    }
}
