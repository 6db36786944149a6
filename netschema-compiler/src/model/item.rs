//! Declarations.

use netschema_layout::Number;

use super::{Attributes, Case, Name, Span, Type, TypeKind, Value};
use crate::vocabulary::Key;

/// A root file with everything that it imports, or the input of one macro.
#[derive(Clone, Default)]
pub struct Schema {
    /// In the order in which they are to be generated.
    pub items: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    pub name: Name,
    /// The lines of its doc comment, each without its `///`.
    pub docs: Vec<String>,
    /// An RPC's `-> T` is the attribute `returns = T`.
    pub attributes: Attributes,
    pub kind: ItemKind,
    pub visibility: syn::Visibility,
    pub generics: syn::Generics,
}

impl Item {
    /// A public item without generics, as all of a schema's are.
    pub fn new(name: Name, docs: Vec<String>, attributes: Attributes, kind: ItemKind) -> Self {
        let visibility = syn::Visibility::Public(Default::default());
        Self { name, docs, attributes, kind, visibility, generics: syn::Generics::default() }
    }

    /// Its fields, or those of all its variants.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        let variants = if let ItemKind::Enum(variants) = &self.kind { variants.as_slice() } else { &[] };
        let lists = self.kind.fields().into_iter().chain(variants.iter().map(|variant| &variant.fields));
        lists.flat_map(|fields| &fields.list)
    }

    /// The fields that raise an event when they change, each with its index in the descriptor.
    pub(crate) fn notifying_fields(&self) -> Vec<(usize, &Field)> {
        let fields = self.kind.fields().map(Fields::on_wire).unwrap_or_default();
        fields.into_iter().enumerate().filter(|(_, field)| field.attributes.notifies()).collect()
    }

    /// The name of a type that is generated beside it, such as `ArenaKind`.
    pub(crate) fn companion(&self, suffix: &str) -> String {
        self.name.converted(Case::Pascal) + suffix
    }
}

#[derive(Clone, Debug)]
pub enum ItemKind {
    /// A value inside a state.
    Struct(Fields),
    /// A state. A derived struct is one too, since only its use tells.
    State(Fields),
    Enum(Vec<Variant>),
    /// Each flag is a variant without fields. A derive lists none, since `bitflags!` tells them only to rustc.
    Flags(Vec<Variant>),
    Object(Fields),
    Input(Fields),
    Rpc(Fields),
    /// A constant with a type, which is exported to Rust.
    Const(Constant),
    Audience,
    Protocol(Protocol),
}

impl ItemKind {
    /// The fields of anything that is a struct in Rust.
    pub fn fields(&self) -> Option<&Fields> {
        match self {
            Self::Struct(fields) | Self::State(fields) | Self::Object(fields) => Some(fields),
            Self::Input(fields) | Self::Rpc(fields) => Some(fields),
            Self::Enum(_) | Self::Flags(_) | Self::Const(_) | Self::Audience | Self::Protocol(_) => None,
        }
    }

    /// What a message calls it, with its article.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Struct(_) => "a struct",
            Self::State(_) => "a state",
            Self::Enum(_) => "an enum",
            Self::Flags(_) => "a set of flags",
            Self::Object(_) => "an object",
            Self::Input(_) => "an input",
            Self::Rpc(_) => "an RPC",
            Self::Const(_) => "a constant",
            Self::Audience => "an audience",
            Self::Protocol(_) => "a protocol",
        }
    }
}

/// The fields of a struct or a variant, as declared. With none, it is a unit struct or variant.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub list: Vec<Field>,
    /// Whether they are a tuple's, named `0`, `1` and so on.
    pub positional: bool,
}

impl Fields {
    /// The fields that are sent, in the order in which they are.
    pub fn on_wire(&self) -> Vec<&Field> {
        let mut fields: Vec<_> = self.list.iter().filter(|field| !field.attributes.has(Key::Skip)).collect();
        if !self.positional {
            fields.sort_by_cached_key(|field| field.name.converted(Case::Snake));
        }
        fields
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub docs: Vec<String>,
    pub ty: Type,
    pub attributes: Attributes,
}

impl Field {
    /// The name of its variant in its state's change enum.
    pub(crate) fn change_name(&self) -> String {
        let name = self.name.recased(Case::Pascal);
        if name.starts_with(char::is_alphabetic) { name } else { format!("Field{name}") }
    }
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Name,
    pub docs: Vec<String>,
    pub attributes: Attributes,
    pub fields: Fields,
    /// What follows its `=`, and where that is.
    pub value: Option<(Value, Span)>,
}

impl Variant {
    /// The discriminant of each variant, as Rust counts them: one without a value follows the one before it.
    pub fn discriminants(variants: &[Self]) -> Vec<i128> {
        Self::values(variants, 0, |previous| previous.saturating_add(1))
    }

    /// The value of each flag. One without a value has the bit above the one before it.
    pub fn flag_values(flags: &[Self]) -> Vec<i128> {
        Self::values(flags, 1, |previous| previous.saturating_mul(2))
    }

    fn values(variants: &[Self], first: i128, after: fn(i128) -> i128) -> Vec<i128> {
        let values = variants.iter().scan(first, |next, variant| {
            let value = if let Some((Value::Number(Number::Int(value)), _)) = variant.value { value } else { *next };
            *next = after(value);
            Some(value)
        });
        values.collect()
    }

    /// Whether the variants are known to cast to numbers that their author chose.
    pub(crate) fn have_values(variants: &[Self]) -> bool {
        variants.iter().any(|variant| variant.value.is_some())
    }

    /// The variants in the order of their tags, and the tag of the default one.
    pub fn on_wire(variants: &[Self]) -> (Vec<&Self>, usize) {
        let mut sorted: Vec<_> = variants.iter().collect();
        sorted.sort_by_cached_key(|variant| variant.name.converted(Case::Pascal));
        let default = variants.iter().find(|variant| variant.attributes.has(Key::Default)).or(variants.first());
        let tag = default.and_then(|default| sorted.iter().position(|&variant| std::ptr::eq(variant, default)));
        (sorted, tag.unwrap_or(0))
    }
}

#[derive(Clone, Debug)]
pub struct Constant {
    /// `bool`, a number type, `string` or a [`MathType`](super::MathType).
    pub ty: Type,
    pub value: Value,
    /// Where the value was written.
    pub span: Span,
}

/// What a protocol is made of, in any order.
#[derive(Clone, Debug, Default)]
pub struct Protocol {
    pub states: Vec<Member>,
    pub objects: Vec<Member>,
    pub rpcs: Vec<Member>,
    pub inputs: Vec<Member>,
    pub audiences: Vec<Name>,
}

impl Protocol {
    /// The protocol of all of `items`, which is what a schema's `protocol` line declares.
    pub fn of(items: &[Item]) -> Self {
        let mut protocol = Self::default();
        for Item { name, kind, .. } in items {
            let member =
                Member { name: name.clone(), ty: Type { kind: TypeKind::Named(name.clone()), span: name.span } };
            match kind {
                ItemKind::State(_) => protocol.states.push(member),
                ItemKind::Object(_) => protocol.objects.push(member),
                ItemKind::Rpc(_) => protocol.rpcs.push(member),
                ItemKind::Input(_) => protocol.inputs.push(member),
                ItemKind::Audience => protocol.audiences.push(member.name),
                _ => {}
            }
        }
        protocol
    }

    /// The names of the audiences, in the order of their ids.
    pub(crate) fn audience_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.audiences.iter().map(|name| name.text.as_str()).collect();
        names.sort_unstable();
        names
    }
}

/// A type in a protocol, and its name there.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub ty: Type,
}

impl Member {
    /// The members in the order of their ids.
    pub fn on_wire(members: &[Self]) -> Vec<&Self> {
        let mut sorted: Vec<_> = members.iter().collect();
        sorted.sort_by_cached_key(|member| member.name.converted(Case::Pascal));
        sorted
    }
}
