//! Builds items, fields, types and attributes from pest's pairs.

use pest::iterators::Pair;

use super::grammar::Rule;
use super::{Reader, child, children, required};
use crate::model::Name;
use crate::schema::syntax::{
    Argument, Attribute, AttributeValue, Field, Fields, Item, ItemKind, Member, Role, Type, TypeForm, Variant,
};

impl Reader<'_> {
    pub(super) fn item(&mut self, pair: Pair<Rule>) -> Item {
        if pair.as_rule() == Rule::import {
            let string = required(&pair, Rule::string);
            // No path has a use for escapes, and one from Windows has backslashes.
            let path = string.as_str().trim_matches('"').replace("\\\\", "/").replace('\\', "/");
            let name = Name::new(path, self.span(&string));
            return Item::bare(name, ItemKind::Import, self.span(&pair));
        }

        let mut attributes = self.attributes(&pair);
        let kind = match pair.as_rule() {
            Rule::protocol => ItemKind::Protocol,
            Rule::audience => ItemKind::Audience,
            Rule::constant => ItemKind::Const {
                ty: child(&pair, Rule::ty).map(|ty| self.ty(ty)),
                value: self.expr(required(&pair, Rule::value)),
            },
            Rule::alias => ItemKind::Alias(self.typed(&required(&pair, Rule::typed))),
            Rule::record => {
                let role = match required(&pair, Rule::role).as_str() {
                    "state" => Role::State,
                    "struct" => Role::Struct,
                    "object" => Role::Object,
                    _ => Role::Input,
                };
                ItemKind::Record(role, self.fields(&pair))
            }
            Rule::enumeration => ItemKind::Enum(self.variants(&pair, Rule::variant)),
            Rule::flags => ItemKind::Flags(self.variants(&pair, Rule::flag)),
            Rule::rpc => {
                let mut reply = child(&pair, Rule::typed).map(|reply| self.typed(&reply));
                // A single list is the call's, although the grammar gives it to the reply.
                if let (Some(reply), None) = (&mut reply, child(&pair, Rule::attributes)) {
                    attributes = std::mem::take(&mut reply.attributes);
                }
                ItemKind::Rpc { arguments: self.fields(&pair), reply }
            }
            rule => unreachable!("{rule:?} is not an item"),
        };
        let name = self.name(&required(&pair, Rule::name));
        Item { docs: self.docs(&pair), attributes, ..Item::bare(name, kind, self.span(&pair)) }
    }

    fn docs(&mut self, pair: &Pair<Rule>) -> Vec<String> {
        self.docs.take(self.base + pair.as_span().start())
    }

    /// The fields of an item or a variant.
    fn fields(&mut self, owner: &Pair<Rule>) -> Fields {
        if let Some(tuple) = child(owner, Rule::tuple_payload) {
            let field = |(index, typed): (usize, _)| {
                let name = Name::new(index.to_string(), self.span(&typed));
                Member::Field(Field { name, docs: self.docs(&typed), ty: self.typed(&typed), span: self.span(&typed) })
            };
            return Fields { members: children(tuple, Rule::typed).enumerate().map(field).collect(), positional: true };
        }
        let list = child(owner, Rule::named_payload).unwrap_or_else(|| owner.clone());
        let members = list.into_inner().filter_map(|pair| match pair.as_rule() {
            Rule::field => Some(Member::Field(Field {
                name: self.name(&required(&pair, Rule::name)),
                docs: self.docs(&pair),
                ty: self.typed(&required(&pair, Rule::typed)),
                span: self.span(&pair),
            })),
            Rule::spread => Some(Member::Spread(self.name(&required(&pair, Rule::type_name)))),
            _ => None,
        });
        Fields { members: members.collect(), positional: false }
    }

    /// The variants of an enum or the flags of a set of flags, as `rule` says.
    fn variants(&mut self, owner: &Pair<Rule>, rule: Rule) -> Vec<Variant> {
        let variant = |pair| Variant {
            name: self.name(&required(&pair, Rule::name)),
            docs: self.docs(&pair),
            attributes: self.attributes(&pair),
            fields: self.fields(&pair),
            value: child(&pair, Rule::value).map(|value| self.expr(value)),
            span: self.span(&pair),
        };
        children(owner.clone(), rule).map(variant).collect()
    }

    fn typed(&mut self, pair: &Pair<Rule>) -> Type {
        Type { attributes: self.attributes(pair), ..self.ty(required(pair, Rule::ty)) }
    }

    fn ty(&mut self, pair: Pair<Rule>) -> Type {
        let span = self.span(&pair);
        let form = if let Some(tuple) = child(&pair, Rule::tuple_type) {
            TypeForm::Tuple(children(tuple, Rule::typed).map(|element| self.typed(&element)).collect())
        } else {
            let name = self.name(&required(&pair, Rule::type_name));
            let arguments = pair.into_inner().filter_map(|argument| match argument.as_rule() {
                Rule::typed => Some(Argument::Type(self.typed(&argument))),
                Rule::length => Some(Argument::Value(self.expr(argument))),
                _ => None,
            });
            TypeForm::Named(name, arguments.collect())
        };
        Type { form, attributes: Vec::new(), span }
    }

    /// The attributes in the square brackets of `owner`, if it has any.
    fn attributes(&mut self, owner: &Pair<Rule>) -> Vec<Attribute> {
        child(owner, Rule::attributes).map(|list| self.attribute_list(list)).unwrap_or_default()
    }

    fn attribute_list(&mut self, list: Pair<Rule>) -> Vec<Attribute> {
        let attribute = |pair| {
            let value = match (child(&pair, Rule::value), child(&pair, Rule::nested)) {
                (Some(value), _) => AttributeValue::Expr(self.expr(value)),
                (_, Some(nested)) => AttributeValue::Nested(self.attribute_list(nested)),
                (None, None) => AttributeValue::Flag,
            };
            Attribute { name: self.name(&required(&pair, Rule::key)), value, span: self.span(&pair) }
        };
        children(list, Rule::attribute).map(attribute).collect()
    }
}
