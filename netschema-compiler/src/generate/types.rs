//! A schema's own types and constants. A derive has these already.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::docs::docs;
use super::generator::{Generator, allow_lints};
use crate::model::{
    Case, Constant, Field, Fields, FloatType, Item, ItemKind, MathType, Number, Traits, Type, TypeKind, Value,
};

/// How a field is named in an expression or a pattern.
pub(super) fn member(field: &Field) -> syn::Member {
    match field.name.text.parse() {
        Ok(index) => syn::Member::Unnamed(syn::Index { index, span: field.name.span.rust() }),
        Err(_) => syn::Member::Named(field.name.ident(Case::Snake)),
    }
}

pub(super) fn array_of(math: MathType) -> TokenStream {
    let len = Literal::usize_unsuffixed(math.components());
    quote!([f32; #len])
}

impl Generator<'_> {
    pub(super) fn ty(&self, ty: &Type) -> TokenStream {
        let runtime = &self.options.runtime;
        match &ty.kind {
            TypeKind::Bool => quote!(bool),
            TypeKind::Int(int) => format_ident!("{}", int.name()).into_token_stream(),
            TypeKind::Float(float) => format_ident!("{}", float.name()).into_token_stream(),
            TypeKind::Math(math) => self.options.math_types.get(math).cloned().unwrap_or_else(|| array_of(*math)),
            TypeKind::String => quote!(::std::string::String),
            TypeKind::Bytes => quote!(::std::vec::Vec<u8>),
            TypeKind::Token => quote!(#runtime::Token),
            TypeKind::Ref => quote!(#runtime::NetId),
            TypeKind::Client => quote!(#runtime::ClientId),
            TypeKind::Tick => quote!(#runtime::Tick),
            TypeKind::Option(inner) => {
                let inner = self.ty(inner);
                quote!(::core::option::Option<#inner>)
            }
            TypeKind::Array(element, len) => {
                let (element, len) = (self.ty(element), Literal::u64_unsuffixed(*len));
                quote!([#element; #len])
            }
            TypeKind::List(element) => {
                let element = self.ty(element);
                quote!(::std::vec::Vec<#element>)
            }
            TypeKind::Map(key, value) => {
                let (key, value) = (self.ty(key), self.ty(value));
                quote!(::std::collections::BTreeMap<#key, #value>)
            }
            TypeKind::Named(name) => match self.options.extern_types.get(&name.text) {
                Some(path) => path.clone(),
                None => name.ident(Case::Pascal).into_token_stream(),
            },
            TypeKind::Rust(tokens) => tokens.clone(),
            TypeKind::Error => unreachable!("nothing is generated after an error"),
        }
    }

    /// An item's type, without docs or derives.
    pub(super) fn bare_definition(&self, item: &Item) -> TokenStream {
        let name = item.name.ident(Case::Pascal);
        if let ItemKind::Enum(variants) = &item.kind {
            let variants = variants.iter().map(|variant| {
                let (docs, name) = (docs(&variant.docs), variant.name.ident(Case::Pascal));
                let fields = self.field_definitions(&variant.fields, &TokenStream::new());
                quote!(#docs #name #fields)
            });
            quote!(pub enum #name { #(#variants),* })
        } else {
            let fields = item.kind.fields().map(|fields| (self.field_definitions(fields, &quote!(pub)), fields));
            match fields {
                Some((body, fields)) if fields.positional || fields.list.is_empty() => quote!(pub struct #name #body;),
                Some((body, _)) => quote!(pub struct #name #body),
                None => unreachable!("only structs and enums are defined"),
            }
        }
    }

    pub(super) fn definition(&self, index: usize, item: &Item) -> TokenStream {
        let definition = self.bare_definition(item);
        let Traits { copy, ord } = self.graph.item_traits(index);
        let mut derives =
            vec![quote!(::core::clone::Clone), quote!(::core::fmt::Debug), quote!(::core::cmp::PartialEq)];
        derives.extend(copy.then(|| quote!(::core::marker::Copy)));
        derives.extend(matches!(item.kind, ItemKind::Object(_)).then(|| quote!(::core::default::Default)));
        if ord {
            derives.extend([
                quote!(::core::cmp::Eq),
                quote!(::core::cmp::PartialOrd),
                quote!(::core::cmp::Ord),
                quote!(::core::hash::Hash),
            ]);
        }
        let attributes = self.outer_attributes(item, derives);
        quote!(#attributes #definition)
    }

    /// An item's docs and `derives`, with what the build adds to them.
    pub(super) fn outer_attributes(&self, item: &Item, mut derives: Vec<TokenStream>) -> TokenStream {
        let trait_name =
            |path: &TokenStream| path.clone().into_iter().last().map(|name| name.to_string()).unwrap_or_default();
        for extra in self.options.derives.get(&item.name.text).into_iter().flatten() {
            // Every type has a `Default`, which is the wire default.
            if trait_name(extra) != "Default" && derives.iter().all(|derive| trait_name(derive) != trait_name(extra)) {
                derives.push(extra.clone());
            }
        }
        let (docs, allow) = (docs(&item.docs), allow_lints());
        let extra = self.options.attributes.get(&item.name.text).into_iter().flatten();
        quote!(#docs #allow #[derive(#(#derives),*)] #(#extra)*)
    }

    fn field_definitions(&self, fields: &Fields, visibility: &TokenStream) -> TokenStream {
        let definitions = fields.list.iter().map(|field| {
            let (docs, ty) = (docs(&field.docs), self.ty(&field.ty));
            let name = (!fields.positional).then(|| member(field)).into_iter();
            quote!(#docs #visibility #(#name:)* #ty)
        });
        match (fields.list.is_empty(), fields.positional) {
            (true, _) => TokenStream::new(),
            (false, true) => quote!((#(#definitions),*)),
            (false, false) => quote!({ #(#definitions),* }),
        }
    }

    pub(super) fn constant(&self, item: &Item, constant: &Constant) -> TokenStream {
        let ty = match constant.ty.kind {
            TypeKind::String => quote!(&str),
            // A game's own type has no constant conversion.
            TypeKind::Math(math) => array_of(math),
            _ => self.ty(&constant.ty),
        };
        let (docs, allow, name) = (docs(&item.docs), allow_lints(), item.name.ident(Case::Shouty));
        let value = constant_value(&constant.ty.kind, &constant.value);
        quote!(#docs #allow pub const #name: #ty = #value;)
    }
}

fn constant_value(ty: &TypeKind, value: &Value) -> TokenStream {
    match (ty, value) {
        (_, Value::Bool(flag)) => quote!(#flag),
        (_, Value::Text(text)) => quote!(#text),
        (TypeKind::Int(_), Value::Number(Number::Int(int))) => Literal::i128_unsuffixed(*int).into_token_stream(),
        (TypeKind::Float(FloatType::F64), Value::Number(number)) => {
            Literal::f64_unsuffixed(number.to_f64()).into_token_stream()
        }
        (_, Value::Number(number)) => Literal::f32_unsuffixed(number.to_f64() as f32).into_token_stream(),
        (_, Value::List(components)) => {
            let components = components.iter().map(|component| constant_value(ty, component));
            quote!([#(#components),*])
        }
        _ => unreachable!("the checker accepts no other constant"),
    }
}

pub(super) fn wire_name(field: &Field) -> String {
    match member(field) {
        syn::Member::Named(_) => field.name.converted(Case::Snake),
        syn::Member::Unnamed(position) => position.index.to_string(),
    }
}
