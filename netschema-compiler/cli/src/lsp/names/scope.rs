//! Looks up items by name, and sees through aliases and spreads.

use std::collections::{HashMap, HashSet};

use netschema_compiler::schema::syntax::{Argument, Item, ItemKind, Member, Type, TypeForm};

use super::symbol::{Symbol, variants};
use crate::lsp::analysis::Analysis;

/// More aliases in a row than the compiler accepts, so that a cycle ends.
const MOST_ALIASES: usize = 64;

/// The one namespace of a schema, and the separate one of its audiences.
pub(in crate::lsp) struct Scope<'a> {
    items: HashMap<&'a str, &'a Item>,
    audiences: HashMap<&'a str, &'a Item>,
}

/// As much of a type as decides what the names in its `default` mean.
#[derive(Clone, Copy)]
pub(in crate::lsp) enum Shape<'a> {
    Item(&'a Item),
    Tuple(&'a [Type]),
    /// An array, a list, a set or a map, with its arguments.
    Collection(&'a [Argument]),
    Other,
}

impl<'a> Scope<'a> {
    pub(in crate::lsp) fn of(analysis: &'a Analysis) -> Self {
        let mut scope = Self { items: HashMap::new(), audiences: HashMap::new() };
        for item in analysis.items() {
            let names = if matches!(item.kind, ItemKind::Audience) { &mut scope.audiences } else { &mut scope.items };
            names.entry(&item.name.text).or_insert(item);
        }
        scope
    }

    pub(in crate::lsp) fn item(&self, name: &str) -> Option<&'a Item> {
        self.items.get(name).copied()
    }

    pub(in crate::lsp) fn audience(&self, name: &str) -> Option<&'a Item> {
        self.audiences.get(name).copied()
    }

    /// The shape of the type called `name`.
    pub(in crate::lsp) fn shape_named(&self, name: &str) -> Shape<'a> {
        match self.item(name) {
            Some(Item { kind: ItemKind::Alias(target), .. }) => self.shape(target),
            item => item.map_or(Shape::Other, Shape::Item),
        }
    }

    /// An option has the shape of what it holds.
    pub(in crate::lsp) fn shape(&self, mut ty: &'a Type) -> Shape<'a> {
        for _ in 0..MOST_ALIASES {
            let (name, arguments) = match &ty.form {
                TypeForm::Tuple(elements) => return Shape::Tuple(elements),
                TypeForm::Named(name, arguments) => (name.text.as_str(), arguments.as_slice()),
            };
            ty = match (name, arguments, self.item(name)) {
                ("option", [Argument::Type(inner)], _) => inner,
                (_, [_, ..], _) => return Shape::Collection(arguments),
                (_, [], Some(Item { kind: ItemKind::Alias(target), .. })) => target,
                (_, [], item) => return item.map_or(Shape::Other, Shape::Item),
            };
        }
        Shape::Other
    }

    /// The shape of a collection's elements, which for a map are its values. Any other shape stays as it is.
    pub(in crate::lsp) fn element(&self, shape: Shape<'a>) -> Shape<'a> {
        match shape {
            Shape::Collection([_, Argument::Type(value)]) if !self.is_length(value) => self.shape(value),
            _ => self.key(shape),
        }
    }

    /// The shape of a collection's first argument.
    pub(in crate::lsp) fn key(&self, shape: Shape<'a>) -> Shape<'a> {
        match shape {
            Shape::Collection([Argument::Type(first), ..]) => self.shape(first),
            _ => shape,
        }
    }

    /// The variants that a default of this shape can name. An array's default may be that of each element.
    pub(in crate::lsp) fn variants(&self, shape: Shape<'a>) -> impl Iterator<Item = Symbol<'a>> {
        let mut shapes = std::iter::successors(Some(shape), |&shape| {
            matches!(shape, Shape::Collection(_)).then(|| self.element(shape))
        })
        .take(MOST_ALIASES);
        shapes
            .find_map(|shape| if let Shape::Item(item) = shape { Some(variants(item)) } else { None })
            .into_iter()
            .flatten()
    }

    /// The fields of `owner`, with those that it has from spreads.
    pub(in crate::lsp) fn fields(&self, owner: Symbol<'a>) -> Vec<Symbol<'a>> {
        let (mut fields, mut pending, mut spread) = (Vec::new(), vec![owner], HashSet::new());
        while let Some(owner) = pending.pop() {
            for member in owner.fields().iter().flat_map(|fields| &fields.members) {
                match member {
                    Member::Field(field) => fields.push(owner.field(field)),
                    Member::Spread(name) => {
                        if let Shape::Item(base) = self.shape_named(&name.text)
                            && spread.insert(&base.name.text)
                        {
                            pending.push(Symbol::Item(base));
                        }
                    }
                }
            }
        }
        fields
    }

    /// An array's length is parsed as a type if it is a lone name.
    fn is_length(&self, argument: &Type) -> bool {
        let item = argument.bare_name().and_then(|name| self.item(&name.text));
        matches!(item, Some(Item { kind: ItemKind::Const { .. }, .. }))
    }
}
