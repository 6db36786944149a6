//! Which items hold which.

use std::collections::HashMap;

use super::{Item, ItemKind, Name, Schema, Type, TypeKind};

/// A schema's items by name and in order of dependency. An item is known by its index in the schema.
pub(crate) struct Graph<'a> {
    pub items: &'a [Item],
    by_name: HashMap<&'a str, usize>,
    /// Every item, each after those that it holds.
    pub order: Vec<usize>,
    /// Each use of a type that closes a cycle, and the item that it is in.
    pub cycles: Vec<(&'a Name, &'a Item)>,
    traits: Vec<Traits>,
}

/// What a generated type can derive besides `Clone`, `Debug` and `PartialEq`.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub copy: bool,
    /// `Ord`, and with it `Eq` and `Hash`.
    pub ord: bool,
}

impl Traits {
    const ALL: Self = Self { copy: true, ord: true };

    fn and(self, other: Self) -> Self {
        Self { copy: self.copy && other.copy, ord: self.ord && other.ord }
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Self {
        let items = schema.items.as_slice();
        // In reverse, so that a repeated name stands for its first item. Audiences have names of their own.
        let named = items.iter().enumerate().rev().filter(|(_, item)| !matches!(item.kind, ItemKind::Audience));
        let by_name = named.map(|(index, item)| (item.name.text.as_str(), index)).collect();
        let mut graph =
            Self { items, by_name, order: Vec::new(), cycles: Vec::new(), traits: vec![Traits::ALL; items.len()] };
        graph.sort();
        for &index in &graph.order {
            graph.traits[index] =
                items[index].fields().fold(Traits::ALL, |all, field| all.and(graph.traits(&field.ty)));
        }
        graph
    }

    pub(crate) fn find(&self, name: &Name) -> Option<usize> {
        self.by_name.get(name.text.as_str()).copied()
    }

    pub(crate) fn item_traits(&self, index: usize) -> Traits {
        self.traits[index]
    }

    pub(crate) fn traits(&self, ty: &Type) -> Traits {
        let mut all = Traits::ALL;
        ty.walk(&mut |part| {
            all = all.and(match &part.kind {
                TypeKind::Float(_) | TypeKind::Math(_) => Traits { copy: true, ord: false },
                TypeKind::String | TypeKind::Bytes | TypeKind::Token | TypeKind::List(_) | TypeKind::Map(..) => {
                    Traits { copy: false, ord: true }
                }
                TypeKind::Rust(_) => Traits { copy: false, ord: false },
                TypeKind::Named(name) => self.find(name).map_or(Traits::ALL, |index| self.traits[index]),
                _ => Traits::ALL,
            });
        });
        all
    }

    /// A depth-first search with a stack of its own, since a chain of types can be as long as the schema.
    fn sort(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Done,
        }
        let items = self.items;
        let uses = |index: usize| {
            let mut names = Vec::new();
            for field in items[index].fields() {
                field
                    .ty
                    .walk(&mut |ty| names.extend(if let TypeKind::Named(name) = &ty.kind { Some(name) } else { None }));
            }
            (index, names.into_iter())
        };
        let mut visits = vec![Visit::Unseen; items.len()];
        for root in 0..items.len() {
            let mut stack = Vec::from_iter((visits[root] == Visit::Unseen).then(|| uses(root)));
            while let Some((index, names)) = stack.last_mut() {
                visits[*index] = Visit::Open;
                let Some(name) = names.next() else {
                    visits[*index] = Visit::Done;
                    self.order.push(*index);
                    stack.pop();
                    continue;
                };
                match self.find(name).map(|used| (used, visits[used])) {
                    Some((used, Visit::Unseen)) => stack.push(uses(used)),
                    Some((_, Visit::Open)) => self.cycles.push((name, &items[*index])),
                    Some((_, Visit::Done)) | None => {}
                }
            }
        }
    }
}
