//! Turns syntax trees into the model: constants are folded and aliases expanded.

mod arithmetic;
mod attribute;
mod default;
mod evaluate;
mod fields;
mod merge;
mod scope;
mod ty;

use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::TokenStream;

use self::scope::Scope;
pub use self::scope::{BUILT_IN_CONSTANTS, built_in_types};
use super::diagnostics::Diagnostics;
use super::limits;
use super::syntax::{self, Role};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attribute, Attributes, Constant, Item, ItemKind, Name, Protocol, Schema, Span, Value, Variant};
use crate::vocabulary::Key;

/// The model of `items`, or `None` if the compiler gave up before it was whole.
pub(super) fn lower(
    items: &[syntax::Item],
    extern_types: &BTreeMap<String, TokenStream>,
    diagnostics: &mut Diagnostics,
) -> Option<Schema> {
    let mut lowering = Lowering {
        scope: Scope::new(items, diagnostics),
        extern_types,
        constants: HashMap::new(),
        variants: scope::variant_names(items),
        expanding: Vec::new(),
        tuples: 0,
        expansion: 0,
        diagnostics,
    };
    lowering.evaluate_constants(items);
    let mut lowered: Vec<_> = items.iter().filter_map(|item| lowering.item(item)).collect();
    if lowering.gave_up() {
        return None;
    }

    let mut protocols = items.iter().filter(|item| matches!(item.kind, syntax::ItemKind::Protocol));
    if let Some(first) = protocols.next() {
        let kind = ItemKind::Protocol(Protocol::of(&lowered));
        lowered.push(Item::new(first.name.clone(), first.docs.clone(), Attributes::default(), kind));
        for again in protocols {
            let error = Diagnostic::new(Code::MISPLACED_PROTOCOL, again.name.span, "a schema declares one protocol");
            diagnostics.push(error.label(first.name.span, "the first is here").help("give each its own root file"));
        }
    }
    Some(Schema { items: lowered })
}

struct Lowering<'a> {
    scope: Scope<'a>,
    extern_types: &'a BTreeMap<String, TokenStream>,
    constants: HashMap<&'a str, Value>,
    /// The name of every variant and flag, as Rust spells a variant.
    variants: HashSet<String>,
    /// The types that enclose the one being lowered, aliases included.
    expanding: Vec<&'a Name>,
    /// How many tuples enclose it.
    tuples: usize,
    /// How much of [`limits::EXPANSION`] is used.
    expansion: usize,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Lowering<'a> {
    fn item(&mut self, item: &'a syntax::Item) -> Option<Item> {
        if self.gave_up() {
            return None;
        }
        let mut attributes = self.attributes(&item.attributes);
        let kind = match &item.kind {
            syntax::ItemKind::Audience => ItemKind::Audience,
            syntax::ItemKind::Const { ty: Some(ty), value } => {
                let folded = self.constants.get(item.name.text.as_str()).cloned().unwrap_or(Value::Error);
                let ty = self.ty(ty, &mut Attributes::default());
                ItemKind::Const(Constant { ty, value: arithmetic::canonical(folded), span: value.span })
            }
            syntax::ItemKind::Record(role, fields) => {
                let kind = match role {
                    Role::State => ItemKind::State,
                    Role::Struct => ItemKind::Struct,
                    Role::Object => ItemKind::Object,
                    Role::Input => ItemKind::Input,
                };
                kind(self.fields(fields))
            }
            syntax::ItemKind::Enum(variants) => ItemKind::Enum(variants.iter().map(|v| self.variant(v)).collect()),
            syntax::ItemKind::Flags(flags) => ItemKind::Flags(flags.iter().map(|flag| self.variant(flag)).collect()),
            syntax::ItemKind::Rpc { arguments, reply } => {
                if let Some(reply) = reply {
                    self.reply(reply, &mut attributes);
                }
                ItemKind::Rpc(self.fields(arguments))
            }
            syntax::ItemKind::Alias(_) => {
                self.check_alias(item);
                return None;
            }
            syntax::ItemKind::Const { ty: None, .. }
            | syntax::ItemKind::Protocol
            | syntax::ItemKind::Import
            | syntax::ItemKind::Broken => return None,
        };
        Some(Item::new(item.name.clone(), item.docs.clone(), attributes, kind))
    }

    fn variant(&mut self, variant: &'a syntax::Variant) -> Variant {
        Variant {
            name: variant.name.clone(),
            docs: variant.docs.clone(),
            attributes: self.attributes(&variant.attributes),
            fields: self.fields(&variant.fields),
            value: variant.value.as_ref().map(|value| (arithmetic::canonical(self.evaluate(value)), value.span)),
        }
    }

    /// Spells `-> T [a, b]` as a derive does: `returns = T, reply(a, b)`.
    fn reply(&mut self, reply: &'a syntax::Type, call: &mut Attributes) {
        // A call has no encoding of its own, so such attributes in its list can only be meant for the reply.
        let is_encoding = |attribute: &mut Attribute| Key::parse(&attribute.name.text).is_some_and(Key::is_setting);
        let encoding: Vec<_> = call.0.extract_if(.., is_encoding).collect();
        let ty = merge::within(call, Key::Reply.name(), reply.span, |attributes| {
            attributes.0.extend(encoding);
            self.field_type(reply, attributes)
        });
        let name = Name::new(Key::Returns.name(), reply.span);
        call.0.push(Attribute { name, value: Value::Type(ty), span: reply.span });
    }

    /// Accounts for `size` more of the model. Once this fails, all that is left lowers to errors.
    fn grow(&mut self, size: usize, span: Span) -> bool {
        let had_room = self.expansion <= limits::EXPANSION;
        self.expansion += size;
        if had_room && self.expansion > limits::EXPANSION {
            let message = format!("aliases and constants expand to more than the limit of {} parts", limits::EXPANSION);
            let span = self.expanding.first().map_or(span, |outermost| outermost.span);
            self.diagnostics.push(Diagnostic::new(Code::INPUT_OVER_LIMIT, span, message));
        }
        !self.gave_up()
    }

    fn gave_up(&self) -> bool {
        self.expansion > limits::EXPANSION || self.diagnostics.is_full()
    }
}

/// The error for a constant or an alias that is used in its own definition. `cycle` starts with it.
fn circular<'a>(used: &Name, cycle: impl Iterator<Item = &'a str>) -> Diagnostic {
    let mut names: Vec<_> = cycle.take(limits::DEPTH + 1).collect();
    if let Some(last) = names.get_mut(limits::DEPTH) {
        *last = "…";
    }
    let message = format!("`{0}` is defined in terms of itself: {1} -> {0}", used.text, names.join(" -> "));
    Diagnostic::new(Code::CIRCULAR_DEFINITION, used.span, message)
}
