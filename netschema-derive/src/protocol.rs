//! Parses the input of `protocol!`.

use netschema_compiler::model::{Item, ItemKind, Member, Name, Protocol};
use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprLit, Lit, Meta, Token, braced, bracketed};

use crate::attributes;
use crate::attributes::rust_type;

pub(crate) struct Declaration {
    attributes: Vec<syn::Attribute>,
    visibility: syn::Visibility,
    name: Ident,
    protocol: Protocol,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility, name) = (input.call(syn::Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let body;
        braced!(body in input);
        let mut protocol = Protocol::default();
        while !body.is_empty() {
            list(&body, &mut protocol)?;
            if !body.is_empty() {
                body.parse::<Token![,]>()?;
            }
        }
        Ok(Self { attributes, visibility, name, protocol })
    }
}

/// Adds one `key: [a, b, …]` to `protocol`.
fn list(input: ParseStream<'_>, protocol: &mut Protocol) -> syn::Result<()> {
    let key: Ident = input.parse()?;
    input.parse::<Token![:]>()?;
    let elements;
    bracketed!(elements in input);
    let members = match key.to_string().as_str() {
        "states" => &mut protocol.states,
        "objects" => &mut protocol.objects,
        "rpcs" => &mut protocol.rpcs,
        "inputs" => &mut protocol.inputs,
        "audiences" => {
            protocol.audiences.extend(elements.parse_terminated(Ident::parse_any, Token![,])?.iter().map(Name::from));
            return Ok(());
        }
        _ => {
            elements.parse::<proc_macro2::TokenStream>()?;
            return Err(syn::Error::new(key.span(), "expected `objects`, `states`, `rpcs`, `inputs` or `audiences`"));
        }
    };
    members.extend(elements.parse_terminated(member, Token![,])?);
    Ok(())
}

fn member(input: ParseStream<'_>) -> syn::Result<Member> {
    let ty: syn::Type = input.parse()?;
    let name = match input.parse::<Option<Token![as]>>()? {
        Some(_) => input.parse()?,
        None => last_segment(&ty).ok_or_else(|| syn::Error::new_spanned(&ty, "this needs a name: add `as Name`"))?,
    };
    Ok(Member { name: Name::from(&name), ty: rust_type(&ty) })
}

fn last_segment(ty: &syn::Type) -> Option<Ident> {
    match ty {
        syn::Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.clone()),
        syn::Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

impl Declaration {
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
        Item {
            visibility: self.visibility,
            ..Item::new(Name::from(&self.name), docs, attributes, ItemKind::Protocol(self.protocol))
        }
    }
}
