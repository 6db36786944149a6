//! A schema's own types and constants. A derive has these already.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::docs::docs;
use super::generator::{Generator, allow_lints};
use crate::model::{
    Case, Constant, Field, Fields, FloatType, IntType, Item, ItemKind, MathType, Number, Traits, Type, TypeKind, Value,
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
            TypeKind::Duration => quote!(::core::time::Duration),
            TypeKind::Option(inner) => {
                let inner = self.ty(inner);
                quote!(::core::option::Option<#inner>)
            }
            TypeKind::Array(element, len) => {
                let is_large = self.graph.is_large_array(element, *len);
                let (element, len) = (self.ty(element), Literal::u64_unsuffixed(*len));
                if is_large { quote!(#runtime::LargeArray<#element, #len>) } else { quote!([#element; #len]) }
            }
            TypeKind::List(element) => {
                let element = self.ty(element);
                quote!(::std::vec::Vec<#element>)
            }
            TypeKind::Set(element) => {
                let element = self.ty(element);
                quote!(::std::collections::BTreeSet<#element>)
            }
            TypeKind::Tuple(elements) => {
                let elements = elements.iter().map(|element| self.ty(element));
                quote!((#(#elements),*))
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

    /// The value that a `skip` field of this type starts with. Not every array or mapped vector has `Default`.
    pub(super) fn initial(&self, ty: &Type) -> TokenStream {
        match &ty.kind {
            TypeKind::Math(MathType::Quat) => quote!(::core::convert::From::from([0.0f32, 0.0, 0.0, 1.0])),
            TypeKind::Math(math) => {
                let len = Literal::usize_unsuffixed(math.components());
                quote!(::core::convert::From::from([0.0f32; #len]))
            }
            TypeKind::Array(element, len) => {
                let (runtime, initial) = (&self.options.runtime, self.initial(element));
                let home = if self.graph.is_large_array(element, *len) {
                    quote!(#runtime::LargeArray)
                } else {
                    quote!(::core::array)
                };
                quote!(#home::from_fn(|_| #initial))
            }
            TypeKind::Tuple(elements) => {
                let elements = elements.iter().map(|element| self.initial(element));
                quote!((#(#elements),*))
            }
            _ => quote_spanned!(ty.span.rust()=> __ns::Default::default()),
        }
    }

    /// An item's type, without docs or derives.
    pub(super) fn bare_definition(&self, item: &Item) -> TokenStream {
        let name = item.name.ident(Case::Pascal);
        if let ItemKind::Enum(variants) = &item.kind {
            let variants = variants.iter().map(|variant| {
                let docs = docs(&variant.docs, &format!("The variant `{}`.", variant.name.text));
                let name = variant.name.ident(Case::Pascal);
                let fields = self.field_definitions(&variant.fields, &TokenStream::new());
                let value = variant.value.iter().map(|(value, _)| constant_value(&TypeKind::Int(IntType::I32), value));
                quote!(#docs #name #fields #(= #value)*)
            });
            quote!(pub enum #name { #(#variants),* })
        } else if let ItemKind::Flags(flags) = &item.kind {
            super::flags::definition(item, flags)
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
        let Traits { copy, ord, .. } = self.graph.item_traits(index);
        let mut derives = vec![quote!(::core::clone::Clone)];
        derives.extend((!matches!(item.kind, ItemKind::Flags(_))).then(|| quote!(::core::fmt::Debug)));
        derives.push(quote!(::core::cmp::PartialEq));
        derives.extend(copy.then(|| quote!(::core::marker::Copy)));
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
            // Every type has these, though not always by a derive.
            if !["Default", "Debug"].contains(&trait_name(extra).as_str())
                && derives.iter().all(|derive| trait_name(derive) != trait_name(extra))
            {
                derives.push(extra.clone());
            }
        }
        let (docs, allow) = (item_docs(item), allow_lints());
        let extra = self.options.attributes.get(&item.name.text).into_iter().flatten();
        quote!(#docs #allow #[derive(#(#derives),*)] #(#extra)*)
    }

    fn field_definitions(&self, fields: &Fields, visibility: &TokenStream) -> TokenStream {
        let definitions = fields.list.iter().map(|field| {
            let (docs, ty) = (docs(&field.docs, &format!("The field `{}`.", field.name.text)), self.ty(&field.ty));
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
        let (docs, allow, name) = (item_docs(item), allow_lints(), item.name.ident(Case::Shouty));
        let value = constant_value(&constant.ty.kind, &constant.value);
        quote!(#docs #allow pub const #name: #ty = #value;)
    }
}

fn item_docs(item: &Item) -> TokenStream {
    docs(&item.docs, &format!("`{}`, {}.", item.name.text, item.kind.noun()))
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
