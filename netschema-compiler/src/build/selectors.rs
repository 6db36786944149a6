//! Applies a builder's options by type to the types of a schema.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;

use super::Error;
use crate::diagnostic::closest;
use crate::model::{Item, ItemKind, Schema, TypeKind, Value};
use crate::vocabulary::Key;

/// One call of [`Builder::derive`](crate::Builder::derive) or its like.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    /// A type's name, `*` for all, or the like of `state *` for all that are declared with one keyword.
    pub selector: String,
    /// Rust source.
    pub code: String,
}

impl Selection {
    /// The names of the types that it selects in `schema`.
    pub(super) fn types<'a>(&'a self, schema: &'a Schema) -> impl Iterator<Item = &'a str> {
        let selects = |item: &&Item| match self.selector.as_str() {
            "*" => true,
            // An engine stores singletons apart from the states of objects, and so needs other derives on them.
            "state *" => matches!(item.kind, ItemKind::State(_)) && !item.attributes.has(Key::Singleton),
            "singleton *" => item.attributes.has(Key::Singleton),
            "object *" => matches!(item.kind, ItemKind::Object(_)),
            "rpc *" => matches!(item.kind, ItemKind::Rpc(_)),
            "input *" => matches!(item.kind, ItemKind::Input(_)),
            "struct *" => matches!(item.kind, ItemKind::Struct(_)),
            "enum *" => matches!(item.kind, ItemKind::Enum(_)),
            "flags *" => matches!(item.kind, ItemKind::Flags(_)),
            name => item.name.text == name,
        };
        declared_types(schema).filter(selects).map(name_of)
    }

    /// Fails if the selector of a call to `method` names nothing in any of `schemas`, which is surely a slip.
    pub(super) fn expect_match(&self, method: &str, schemas: &[&Schema]) -> Result<(), Error> {
        if schemas.iter().any(|schema| self.types(schema).next().is_some()) {
            return Ok(());
        }
        let suggestion = closest(&self.selector, schemas.iter().flat_map(|schema| declared_types(schema)).map(name_of));
        let suggestion = suggestion.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        Err(Error::new(format!("`{method}({:?}, …)` matches no type in the schemas{suggestion}", self.selector)))
    }
}

fn name_of(item: &Item) -> &str {
    &item.name.text
}

fn declared_types(schema: &Schema) -> impl Iterator<Item = &Item> {
    let is_type =
        |item: &&Item| item.kind.fields().is_some() || matches!(item.kind, ItemKind::Enum(_) | ItemKind::Flags(_));
    schema.items.iter().filter(is_type)
}

/// Whether a field or a reply of `schema` has the undeclared Rust type `path`.
pub(super) fn uses_rust_type(schema: &Schema, path: &TokenStream) -> bool {
    let (path, mut used) = (path.to_string(), false);
    for item in &schema.items {
        let in_attributes = item.attributes.0.iter().filter_map(|attribute| match &attribute.value {
            Value::Type(ty) => Some(ty),
            _ => None,
        });
        for ty in item.fields().map(|field| &field.ty).chain(in_attributes) {
            ty.walk(&mut |ty| used |= matches!(&ty.kind, TypeKind::Rust(tokens) if tokens.to_string() == path));
        }
    }
    used
}

/// The tokens of `code`, which was given to `method` and must be what `parser` reads.
pub(super) fn parse<P: Parser>(method: &str, code: &str, parser: P) -> Result<P::Output, Error> {
    parser.parse_str(code).map_err(|error| Error::new(format!("`{method}` cannot use {code:?}: {error}")))
}

pub(super) fn parse_type(method: &str, code: &str) -> Result<TokenStream, Error> {
    parse(method, code, <syn::Type as syn::parse::Parse>::parse).map(ToTokens::into_token_stream)
}
