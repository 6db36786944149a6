//! Parses the input of `protocol!`.

use netschema_compiler::model::{Item, ItemKind, Member, Name, Protocol};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprLit, Lit, Meta, Token, braced, bracketed};

use crate::attributes;
use crate::attributes::rust_type;

pub(crate) struct Declaration {
    attributes: Vec<syn::Attribute>,
    visibility: syn::Visibility,
    name: Ident,
    entries: Vec<Entry>,
}

/// A member or an audience.
struct Entry {
    /// The name of the list that it is in.
    list: Ident,
    /// The predicate of each of its `#[cfg(…)]` attributes.
    conditions: Vec<TokenStream>,
    /// `None` for an audience.
    ty: Option<syn::Type>,
    name: Ident,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility, name) = (input.call(syn::Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let body;
        braced!(body in input);
        let entries = body.parse_terminated(list, Token![,])?.into_iter().flatten().collect();
        Ok(Self { attributes, visibility, name, entries })
    }
}

/// Parses one `key: [a, b, …]`.
fn list(input: ParseStream<'_>) -> syn::Result<Vec<Entry>> {
    let list: Ident = input.parse()?;
    input.parse::<Token![:]>()?;
    let elements;
    bracketed!(elements in input);
    if !["objects", "states", "rpcs", "inputs", "audiences"].iter().any(|known| list == known) {
        elements.parse::<TokenStream>()?;
        return Err(syn::Error::new(list.span(), "expected `objects`, `states`, `rpcs`, `inputs` or `audiences`"));
    }
    let mut entries = Vec::new();
    while !elements.is_empty() {
        entries.push(entry(&list, &elements)?);
        if !elements.is_empty() {
            elements.parse::<Token![,]>()?;
        }
    }
    Ok(entries)
}

fn entry(list: &Ident, input: ParseStream<'_>) -> syn::Result<Entry> {
    let condition = |attribute: syn::Attribute| match &attribute.meta {
        Meta::List(cfg) if cfg.path.is_ident("cfg") => Ok(cfg.tokens.clone()),
        _ => Err(syn::Error::new_spanned(attribute, "a member of a protocol takes only `#[cfg(…)]`")),
    };
    let conditions = input.call(syn::Attribute::parse_outer)?.into_iter().map(condition).collect::<Result<_, _>>()?;
    if list == "audiences" {
        return Ok(Entry { list: list.clone(), conditions, ty: None, name: input.call(Ident::parse_any)? });
    }
    let ty: syn::Type = input.parse()?;
    let name = match input.parse::<Option<Token![as]>>()? {
        Some(_) => input.parse()?,
        None => last_segment(&ty).ok_or_else(|| syn::Error::new_spanned(&ty, "this needs a name: add `as Name`"))?,
    };
    Ok(Entry { list: list.clone(), conditions, ty: Some(ty), name })
}

fn last_segment(ty: &syn::Type) -> Option<Ident> {
    match ty {
        syn::Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.clone()),
        syn::Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

impl Declaration {
    /// If an entry has a `#[cfg]`, two calls of `protocol!` without that condition, of which rustc keeps one.
    ///
    /// A macro cannot evaluate a condition, and the ids of all members depend on which are there.
    pub(crate) fn split_on_cfg(&self) -> Option<TokenStream> {
        let condition = self.entries.iter().find_map(|entry| entry.conditions.first())?;
        let text = condition.to_string();
        let runtime = attributes::runtime(&attributes::lower(&self.attributes, &mut Vec::new()));
        let call = |holds: bool| {
            let lists = self.entries.iter().filter_map(|Entry { list, conditions, ty, name }| {
                let (decided, open): (Vec<_>, Vec<_>) = conditions.iter().partition(|it| it.to_string() == text);
                let ty = ty.iter();
                (holds || decided.is_empty()).then(|| quote!(#list: [#(#[cfg(#open)])* #(#ty as)* #name]))
            });
            let Self { attributes, visibility, name, .. } = self;
            quote!(#runtime::protocol! { #(#attributes)* #visibility #name { #(#lists),* } })
        };
        let (with, without) = (call(true), call(false));
        Some(quote!(#[cfg(#condition)] #with #[cfg(not(#condition))] #without))
    }

    fn protocol(&self) -> Protocol {
        let list = |key: &'static str| self.entries.iter().filter(move |entry| entry.list == key);
        let member = |entry: &Entry| Some(Member { name: Name::from(&entry.name), ty: rust_type(entry.ty.as_ref()?) });
        let [states, objects, rpcs, inputs] =
            ["states", "objects", "rpcs", "inputs"].map(|key| list(key).filter_map(member).collect());
        let audiences = list("audiences").map(|entry| Name::from(&entry.name)).collect();
        Protocol { states, objects, rpcs, inputs, audiences }
    }

    pub(crate) fn lower(self, errors: &mut Vec<syn::Error>) -> Item {
        let mut docs = Vec::new();
        for attribute in self.attributes.iter().filter(|attribute| !attribute.path().is_ident("net")) {
            match &attribute.meta {
                Meta::NameValue(doc)
                    if doc.path.is_ident("doc")
                        && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &doc.value =>
                {
                    docs.extend(text.value().split('\n').map(str::to_owned));
                }
                _ => errors.push(syn::Error::new_spanned(
                    attribute,
                    "a protocol takes only doc comments and `#[net(crate = …)]`",
                )),
            }
        }
        let attributes = attributes::lower(&self.attributes, errors);
        let item = Item::new(Name::from(&self.name), docs, attributes, ItemKind::Protocol(self.protocol()));
        Item { visibility: self.visibility, ..item }
    }
}
