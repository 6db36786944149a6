//! The things that a schema declares and names.

use gen_lsp_types::SymbolKind;
use netschema_compiler::model::Name;
use netschema_compiler::schema::syntax::{Field, Fields, Item, ItemKind, Member, Role, Variant};

use crate::lsp::analysis::Place;

#[derive(Clone, Copy)]
pub(in crate::lsp) enum Symbol<'a> {
    Item(&'a Item),
    /// An enum's variant, or a flag.
    Variant(&'a Item, &'a Variant),
    /// A field of an item or of one of its variants, or an RPC's argument.
    Field(&'a Item, Option<&'a Variant>, &'a Field),
}

impl<'a> Symbol<'a> {
    pub(in crate::lsp) fn name(self) -> &'a Name {
        match self {
            Self::Item(item) => &item.name,
            Self::Variant(_, variant) => &variant.name,
            Self::Field(.., field) => &field.name,
        }
    }

    /// Where its name is declared, which tells it from every other symbol.
    pub(in crate::lsp) fn place(self) -> Place {
        Place::of(self.name().span)
    }

    /// Its whole declaration.
    pub(in crate::lsp) fn extent(self) -> Place {
        Place::of(match self {
            Self::Item(item) => item.span,
            Self::Variant(_, variant) => variant.span,
            Self::Field(.., field) => field.span,
        })
    }

    pub(in crate::lsp) fn docs(self) -> String {
        let lines = match self {
            Self::Item(item) => &item.docs,
            Self::Variant(_, variant) => &variant.docs,
            Self::Field(.., field) => &field.docs,
        };
        Vec::from_iter(lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line))).join("\n")
    }

    pub(in crate::lsp) fn kind(self) -> SymbolKind {
        let item = match self {
            Self::Item(item) => item,
            Self::Variant(..) => return SymbolKind::EnumMember,
            Self::Field(..) => return SymbolKind::Field,
        };
        match item.kind {
            ItemKind::Protocol | ItemKind::Import => SymbolKind::Module,
            ItemKind::Audience => SymbolKind::Namespace,
            ItemKind::Const { .. } => SymbolKind::Constant,
            ItemKind::Alias(_) => SymbolKind::TypeParameter,
            ItemKind::Record(Role::Object, _) => SymbolKind::Class,
            ItemKind::Record(..) | ItemKind::Broken => SymbolKind::Struct,
            ItemKind::Enum(_) | ItemKind::Flags(_) => SymbolKind::Enum,
            ItemKind::Rpc { .. } => SymbolKind::Function,
        }
    }

    /// The fields that are written in it.
    pub(in crate::lsp) fn fields(self) -> Option<&'a Fields> {
        match self {
            Self::Item(Item {
                kind: ItemKind::Record(_, fields) | ItemKind::Rpc { arguments: fields, .. }, ..
            }) => Some(fields),
            Self::Variant(_, variant) => Some(&variant.fields),
            _ => None,
        }
    }

    /// The symbol of `field`, which is one of its own.
    pub(in crate::lsp) fn field(self, field: &'a Field) -> Self {
        match self {
            Self::Item(item) => Self::Field(item, None, field),
            Self::Variant(item, variant) => Self::Field(item, Some(variant), field),
            Self::Field(item, variant, _) => Self::Field(item, variant, field),
        }
    }

    /// The variants and the named fields that it declares.
    pub(in crate::lsp) fn children(self) -> Vec<Self> {
        let variants = if let Self::Item(item) = self { Some(variants(item)) } else { None };
        let fields = self.fields().into_iter().flat_map(named_fields).map(|field| self.field(field));
        variants.into_iter().flatten().chain(fields).collect()
    }
}

pub(in crate::lsp) fn variants(item: &Item) -> impl Iterator<Item = Symbol<'_>> {
    let variants =
        if let ItemKind::Enum(variants) | ItemKind::Flags(variants) = &item.kind { &variants[..] } else { &[] };
    variants.iter().map(move |variant| Symbol::Variant(item, variant))
}

fn named_fields(fields: &Fields) -> impl Iterator<Item = &Field> {
    fields.members.iter().filter_map(|member| match member {
        Member::Field(field) if !fields.positional => Some(field),
        _ => None,
    })
}
