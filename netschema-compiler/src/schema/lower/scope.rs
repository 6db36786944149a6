//! The one namespace that all the files of a schema share.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::f64::consts::{PI, TAU};
use std::iter;

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, TypeKind};
use crate::schema::diagnostics::Diagnostics;
use crate::schema::limits;
use crate::schema::syntax::{Item, ItemKind};

/// The built-in types that take arguments, and how each is written.
pub(super) const GENERIC: [(&str, &str); 5] =
    [("option", "option<T>"), ("array", "array<T, N>"), ("list", "list<T>"), ("set", "set<T>"), ("map", "map<K, V>")];

/// The numbers that have a name unless the schema declares that name itself.
pub const BUILT_IN_CONSTANTS: [(&str, f64); 2] = [("PI", PI), ("TAU", TAU)];

pub(super) struct Scope<'a>(HashMap<&'a str, &'a Item>);

impl<'a> Scope<'a> {
    pub(super) fn new(items: &'a [Item], diagnostics: &mut Diagnostics) -> Self {
        let mut names = HashMap::new();
        // An audience is only ever named where nothing else can be.
        for item in items.iter().filter(|item| !matches!(item.kind, ItemKind::Audience)) {
            let name = item.name.text.as_str();
            let is_built_in = match item.kind {
                ItemKind::Alias(_) => built_in_types().any(|ty| ty == name) && !TypeKind::OVERRIDABLE.contains(&name),
                ItemKind::Const { .. } => matches!(name, "true" | "false"),
                _ => false,
            };
            if is_built_in {
                let error = Diagnostic::new(Code::INVALID_NAME, item.name.span, format!("`{name}` is built in"));
                diagnostics.push(error.help("choose another name"));
                continue;
            }
            match names.entry(name) {
                Entry::Vacant(entry) => drop(entry.insert(item)),
                // The checker compares the names that reach the model.
                Entry::Occupied(first) if is_folded(item) || is_folded(first.get()) => diagnostics.push(
                    Diagnostic::new(Code::DUPLICATE_NAME, item.name.span, format!("`{name}` is declared twice"))
                        .label(first.get().name.span, "first declared here"),
                ),
                Entry::Occupied(_) => {}
            }
        }
        Self(names)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a Item> {
        self.0.get(name).copied()
    }

    /// `name`, and then each name that it leads to through aliases.
    fn aliases<'n>(&self, name: &'n str) -> impl Iterator<Item = &'n str>
    where
        'a: 'n,
    {
        let aliased = |name: &&'n str| match &self.get(name)?.kind {
            ItemKind::Alias(ty) => Some(ty.bare_name()?.text.as_str()),
            _ => None,
        };
        // The limit also ends a cycle.
        iter::successors(Some(name), aliased).take(limits::DEPTH + 1)
    }

    /// Whether the type called `name` is `target`, or leads to it through aliases.
    pub(super) fn stands_for(&self, name: &str, target: &str) -> bool {
        self.aliases(name).any(|name| name == target)
    }

    pub(super) fn unaliased(&self, name: &str) -> String {
        self.aliases(name).last().unwrap_or(name).to_owned()
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = &'a str> {
        self.names(|item| matches!(item.kind, ItemKind::Const { .. }))
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &'a str> {
        self.names(|item| matches!(item.kind, ItemKind::Record(..)))
    }

    /// The names of types, built-in ones included.
    pub(super) fn types(&self) -> impl Iterator<Item = &'a str> {
        self.names(is_type).chain(built_in_types())
    }

    fn names(&self, keep: impl Fn(&Item) -> bool) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(_, item)| keep(item)).map(|(&name, _)| name)
    }
}

pub fn built_in_types<'a>() -> impl Iterator<Item = &'a str> {
    TypeKind::SIMPLE.into_iter().chain(GENERIC.map(|(name, _)| name))
}

fn is_type(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Alias(_) | ItemKind::Enum(_) | ItemKind::Flags(_) | ItemKind::Record(..))
}

fn is_folded(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Alias(_) | ItemKind::Const { ty: None, .. })
}

/// The name of every variant and flag, as Rust spells a variant.
pub(super) fn variant_names(items: &[Item]) -> HashSet<String> {
    let variants = items.iter().flat_map(|item| match &item.kind {
        ItemKind::Enum(variants) | ItemKind::Flags(variants) => variants.as_slice(),
        _ => &[],
    });
    variants.map(|variant| variant.name.converted(Case::Pascal)).collect()
}
