//! The encoding of each field, as a type of the runtime's.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::constants::{index, settings};
use super::generator::{Generator, Header, self_type};
use crate::model::{Attributes, Item, MathType, Type, TypeKind};
use crate::vocabulary::Key;

/// A Rust type and how it is encoded.
pub(super) struct Encoded {
    pub ty: TokenStream,
    pub encoding: TokenStream,
    /// What has the items of `Encoding`. In a derive it is `<encoding as Encoding<ty>>`, at the type's span, where rustc
    /// then reports one that is not supported. In a schema's code, which people read, it is an alias.
    pub qualified: TokenStream,
}

/// Collects what the encodings of one item's fields need.
pub(super) struct Encodings<'a> {
    generator: &'a Generator<'a>,
    pub item: &'a Item,
    /// The impls that hold each set of attributes.
    pub markers: Vec<TokenStream>,
    pub aliases: Vec<TokenStream>,
    /// Has the bounds under which a generic item's fields can be encoded.
    pub header: Header<'a>,
}

impl<'a> Encodings<'a> {
    pub(super) fn new(generator: &'a Generator<'a>, item: &'a Item) -> Self {
        Self { generator, item, markers: Vec::new(), aliases: Vec::new(), header: Header::new(item) }
    }

    pub(super) fn encode(&mut self, ty: &Type, attributes: &Attributes) -> Encoded {
        let span = ty.span.rust();
        let (encoding, ty) = (self.encoding(Some(ty), attributes, span), self.generator.ty(ty));
        if !self.item.name.is_rust() {
            // No name from a schema has an underscore before a digit.
            let alias = format_ident!("Field_{}", self.aliases.len());
            self.aliases.push(quote!(type #alias = __ns::Field<#encoding, #ty>;));
            return Encoded { qualified: quote!(#alias), ty, encoding };
        }
        self.require(quote_spanned!(span=> #encoding: __ns::Encoding<#ty>));
        Encoded { qualified: quote_spanned!(span=> <#encoding as __ns::Encoding<#ty>>), ty, encoding }
    }

    pub(super) fn require(&mut self, bound: TokenStream) {
        if !self.item.generics.params.is_empty() {
            self.header.bounds.push(bound);
        }
    }

    /// `ty` is `None` inside a type that only rustc can see into.
    fn encoding(&mut self, ty: Option<&Type>, attributes: &Attributes, span: proc_macro2::Span) -> TokenStream {
        let math = ty.and_then(|ty| if let TypeKind::Math(math) = ty.kind { Some(math) } else { None });
        let marker = self.marker(attributes, math == Some(MathType::Quat), span);
        let encoding = if let Some(codec) = attributes.ty(Key::With) {
            let codec = self.generator.ty(codec);
            quote_spanned!(span=> __ns::With<#codec, #marker>)
        } else if attributes.has(Key::Serde) {
            quote_spanned!(span=> __ns::serde_encoding!(#marker))
        } else {
            let parts = self.parts(ty, attributes, span);
            quote_spanned!(span=> __ns::Plain<#marker #(, #parts)*>)
        };
        let sent = attributes.ty(Key::Via).or(ty).filter(|_| holds_only_serde(attributes));
        let encoding = match sent {
            Some(sent) => self.compared(sent, &encoding, span),
            None => encoding,
        };
        let mapped = math.filter(|math| self.generator.options.math_types.contains_key(math));
        match attributes.ty(Key::Via).map(|via| self.generator.ty(via)).or(mapped.map(super::types::array_of)) {
            Some(via) => quote_spanned!(span=> __ns::Via<#via, #encoding>),
            None => encoding,
        }
    }

    /// Wraps the encoding of a `ty` in one that compares the value with what would arrive.
    fn compared(&mut self, ty: &Type, encoding: &TokenStream, span: proc_macro2::Span) -> TokenStream {
        let (owner, index, ty) = (self_type(self.item), index(self.markers.len()), self.generator.ty(ty));
        let header = Header::new(self.item).of(&quote!(__ns::Equality<#ty, #index> for));
        self.markers.push(quote! {
            #header { const EQ: __ns::MaybeEq<#ty> = { use __ns::WithoutEq as _; <__ns::Probe<#ty>>::EQ }; }
        });
        quote_spanned!(span=> __ns::Compared<#encoding, #owner, #index>)
    }

    fn marker(&mut self, attributes: &Attributes, is_quat: bool, span: proc_macro2::Span) -> TokenStream {
        let Some(settings) = settings(attributes, is_quat) else { return quote_spanned!(span=> ()) };
        let (owner, index) = (self_type(self.item), index(self.markers.len()));
        let header = Header::new(self.item).of(&quote!(__ns::Attributes<#index> for));
        self.markers.push(quote!(#header { const SETTINGS: __ns::Settings = #settings; }));
        quote_spanned!(span=> __ns::At<#owner, #index>)
    }

    /// The arguments of `Plain` for `each(…)` and for `key(…)` or `elements(…)`, without those that would be the defaults.
    fn parts(&mut self, ty: Option<&Type>, attributes: &Attributes, span: proc_macro2::Span) -> Vec<TokenStream> {
        let (element, key) = match ty.map(|ty| &ty.kind) {
            Some(TypeKind::Option(inner) | TypeKind::Array(inner, _)) if self.implies_attributes(inner) => {
                let inner = self.encoding(Some(inner), attributes.wrapped(), span);
                return vec![quote_spanned!(span=> __ns::OnlyEach<#inner>)];
            }
            Some(TypeKind::Tuple(types)) => return self.elements(types, attributes, span),
            _ if attributes.has(Key::Elements) => return self.elements(&[], attributes, span),
            Some(TypeKind::List(element) | TypeKind::Set(element)) => (Some(&**element), None),
            Some(TypeKind::Map(key, value)) => (Some(&**value), Some(&**key)),
            _ => (None, None),
        };
        let mut part = |ty: Option<&Type>, key| {
            let is_needed = attributes.has(key) || ty.is_some_and(|ty| self.implies_attributes(ty));
            let encoding = is_needed.then(|| self.encoding(ty, attributes.nested(key), span))?;
            Some(match attributes.is_only_each() {
                true => quote_spanned!(span=> __ns::OnlyEach<#encoding>),
                false => quote_spanned!(span=> __ns::AlsoEach<#encoding>),
            })
        };
        match (part(element, Key::Each), part(key, Key::MapKey)) {
            (each, None) => Vec::from_iter(each),
            (each, Some(key)) => vec![each.unwrap_or_else(|| quote!(__ns::NoEach)), key],
        }
    }

    /// The arguments of `Plain` for a tuple, whose elements are `types` if those are known.
    fn elements(&mut self, types: &[Type], attributes: &Attributes, span: proc_macro2::Span) -> Vec<TokenStream> {
        let count = attributes.element_count().max(types.len());
        let encodings = Vec::from_iter((0..count).map(|at| self.encoding(types.get(at), attributes.element(at), span)));
        let none = quote!(__ns::NoEach);
        let list =
            encodings.iter().rfold(none.clone(), |rest, first| quote_spanned!(span=> __ns::Elements<#first, #rest>));
        vec![none, list]
    }

    /// Whether a derive would need `quat` or `via` somewhere to say what this type says.
    fn implies_attributes(&self, ty: &Type) -> bool {
        let mut implies = false;
        ty.walk(&mut |part| {
            if let TypeKind::Math(math) = part.kind {
                implies |= math == MathType::Quat || self.generator.options.math_types.contains_key(&math);
            }
        });
        implies
    }
}

/// Whether the value is `serde`, or options and collections of that, so that no part of it is meant to change on its way.
fn holds_only_serde(attributes: &Attributes) -> bool {
    let (each, key) = (attributes.nested(Key::Each), attributes.nested(Key::MapKey));
    let may_change = each.has(Key::Via) || [Key::Via, Key::With, Key::Clamp].into_iter().any(|name| key.has(name));
    attributes.has(Key::Serde) || (attributes.has(Key::Each) && !may_change && holds_only_serde(each))
}
