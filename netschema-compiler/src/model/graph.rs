//! Which items hold which.

use std::collections::HashMap;

use netschema_layout::FloatType;

use super::{Field, Fields, Item, ItemKind, Name, Schema, Type, TypeKind};
use crate::vocabulary::Key;

/// A schema's items by name and in order of dependency. An item is known by its index in the schema.
pub(crate) struct Graph<'a> {
    pub items: &'a [Item],
    by_name: HashMap<&'a str, usize>,
    /// Every item, each after those that it holds.
    pub order: Vec<usize>,
    /// Each use of a type that closes a cycle, and the item that it is in.
    pub cycles: Vec<(&'a Name, &'a Item)>,
    traits: Vec<Traits>,
    /// An array of more bytes than this is kept on the heap.
    max_array_bytes: u64,
}

/// An array of more bytes than this is kept on the heap. In a debug build an event takes about 35 times the size of
/// its array on the way through `poll_event`, and a thread may have only 1 MiB of stack.
const MAX_ARRAY_BYTES_ON_STACK: u64 = 8 << 10;

/// While a type has more bytes than this, the limit for the schema's arrays is halved.
const MAX_TYPE_BYTES_ON_STACK: u64 = 20 << 10;

/// That limit goes no lower than this, since a shorter array saves next to nothing on the heap.
const MIN_ARRAY_BYTES_ON_HEAP: u64 = 64;

/// What the generator must know about a Rust type.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub copy: bool,
    /// `Ord`, and with it `Eq` and `Hash`.
    pub ord: bool,
    /// Whether it holds a `skip` field, at any depth.
    pub has_skip: bool,
    /// Its size, without padding.
    bytes: u64,
}

impl Traits {
    const EMPTY: Self = Self::plain(0);

    const fn plain(bytes: u64) -> Self {
        Self { copy: true, ord: true, has_skip: false, bytes }
    }

    /// Those of a struct that holds both.
    fn and(self, other: Self) -> Self {
        Self {
            copy: self.copy && other.copy,
            ord: self.ord && other.ord,
            has_skip: self.has_skip || other.has_skip,
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }

    /// Those of a collection of such values.
    fn on_heap(self) -> Self {
        Self { copy: false, bytes: 24, ..self }
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Self {
        let items = schema.items.as_slice();
        // In reverse, so that a repeated name stands for its first item. Audiences have names of their own.
        let named = items.iter().enumerate().rev().filter(|(_, item)| !matches!(item.kind, ItemKind::Audience));
        let by_name = named.map(|(index, item)| (item.name.text.as_str(), index)).collect();
        let (traits, max_array_bytes) = (vec![Traits::EMPTY; items.len()], MAX_ARRAY_BYTES_ON_STACK);
        let mut graph = Self { items, by_name, order: Vec::new(), cycles: Vec::new(), traits, max_array_bytes };
        graph.sort();
        while graph.find_traits() > MAX_TYPE_BYTES_ON_STACK && graph.max_array_bytes > MIN_ARRAY_BYTES_ON_HEAP {
            graph.max_array_bytes /= 2;
        }
        graph
    }

    /// Returns the size of the largest type. An object's states are sent one by one, so its own size does not count.
    fn find_traits(&mut self) -> u64 {
        for &index in &self.order {
            self.traits[index] = self.traits_of_item(&self.items[index]);
        }
        let types = self.items.iter().zip(&self.traits).filter(|(item, _)| !matches!(item.kind, ItemKind::Object(_)));
        types.map(|(_, traits)| traits.bytes).max().unwrap_or(0)
    }

    pub(crate) fn find(&self, name: &Name) -> Option<usize> {
        self.by_name.get(name.text.as_str()).copied()
    }

    pub(crate) fn item_traits(&self, index: usize) -> Traits {
        self.traits[index]
    }

    pub(crate) fn traits(&self, ty: &Type) -> Traits {
        let floats = |bytes| Traits { ord: false, ..Traits::plain(bytes) };
        match &ty.kind {
            TypeKind::Bool | TypeKind::Error => Traits::plain(1),
            TypeKind::Int(int) => Traits::plain(u64::from(int.bits() / 8)),
            TypeKind::Client => Traits::plain(4),
            TypeKind::Ref | TypeKind::Tick => Traits::plain(8),
            TypeKind::Duration => Traits::plain(16),
            TypeKind::Float(FloatType::F32) => floats(4),
            TypeKind::Float(FloatType::F64) => floats(8),
            TypeKind::Math(math) => floats(4 * math.components() as u64),
            TypeKind::String | TypeKind::Bytes | TypeKind::Token => Traits::EMPTY.on_heap(),
            TypeKind::Option(inner) => self.traits(inner).and(Traits::plain(1)),
            TypeKind::Array(element, len) => {
                let element = self.traits(element);
                let array = Traits { bytes: element.bytes.saturating_mul(*len), ..element };
                if array.bytes > self.max_array_bytes { array.on_heap() } else { array }
            }
            TypeKind::List(element) | TypeKind::Set(element) => self.traits(element).on_heap(),
            TypeKind::Map(key, value) => self.traits(key).and(self.traits(value)).on_heap(),
            TypeKind::Tuple(elements) => elements.iter().fold(Traits::EMPTY, |all, it| all.and(self.traits(it))),
            TypeKind::Named(name) => self.find(name).map_or(Traits::EMPTY, |index| self.traits[index]),
            // Nothing is known of it, so its size is a guess.
            TypeKind::Rust(_) => floats(0).on_heap(),
        }
    }

    /// Whether an array is kept on the heap.
    pub(crate) fn is_large_array(&self, element: &Type, len: u64) -> bool {
        self.traits(element).bytes.saturating_mul(len) > self.max_array_bytes
    }

    fn traits_of_item(&self, item: &Item) -> Traits {
        let of_fields = |fields: &Fields| {
            let of_field = |field: &Field| {
                self.traits(&field.ty).and(Traits { has_skip: field.attributes.has(Key::Skip), ..Traits::EMPTY })
            };
            fields.list.iter().map(of_field).fold(Traits::EMPTY, Traits::and)
        };
        match &item.kind {
            ItemKind::Enum(variants) => {
                let either = |a: Traits, b: Traits| Traits { bytes: a.bytes.max(b.bytes), ..a.and(b) };
                variants
                    .iter()
                    .map(|variant| of_fields(&variant.fields))
                    .fold(Traits::EMPTY, either)
                    .and(Traits::plain(1))
            }
            ItemKind::Flags(flags) => Traits::plain(flags.len().div_ceil(8) as u64),
            kind => kind.fields().map_or(Traits::EMPTY, of_fields),
        }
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
