//! Lowers a struct or an enum.

use netschema_compiler::model::{Attribute, Field, Fields, Item, ItemKind, Name, Span, Value, Variant};
use netschema_compiler::vocabulary::Key;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput};

use crate::attributes::{self, rust_type};
use crate::recursion;

/// `kind` makes the item from a struct's fields.
pub(crate) fn lower(input: DeriveInput, kind: fn(Fields) -> ItemKind, errors: &mut Vec<syn::Error>) -> Item {
    let attributes = attributes::lower(&input.attrs, errors);
    let kind = match (&input.data, kind(Fields::default())) {
        (Data::Struct(_), ItemKind::State(_)) if attributes.has(Key::Flags) => ItemKind::Flags(Vec::new()),
        (Data::Struct(data), _) => kind(fields(&input.ident, &data.fields, errors)),
        (Data::Enum(data), ItemKind::State(_)) => {
            if let Some(flags) = attributes.get(Key::Flags) {
                errors.push(syn::Error::new(flags.span.rust(), "`flags` is for a struct that `bitflags!` declares"));
            }
            // Only an enum without fields can be cast to its discriminants.
            let can_cast = data.variants.iter().all(|variant| matches!(variant.fields, syn::Fields::Unit));
            let variant = |variant: &syn::Variant| Variant {
                name: Name::from(&variant.ident),
                docs: Vec::new(),
                attributes: attributes::lower(&variant.attrs, errors),
                fields: fields(&input.ident, &variant.fields, errors),
                value: (variant.discriminant.as_ref().filter(|_| can_cast))
                    .map(|(_, value)| (Value::Rust(value.to_token_stream()), Span::Rust(value.span()))),
            };
            let mut variants = Vec::from_iter(data.variants.iter().map(variant));
            adopt_rust_default(&mut variants, data);
            ItemKind::Enum(variants)
        }
        (data, empty) => {
            let message = match data {
                Data::Union(_) => "a union cannot be replicated, since nothing says which field it holds; use an enum",
                _ => "this must be a struct; an enum can derive `Replicated` and be one of its fields",
            };
            errors.push(syn::Error::new(input.ident.span(), message));
            empty
        }
    };
    Item {
        name: Name::from(&input.ident),
        docs: Vec::new(),
        attributes,
        kind,
        visibility: input.vis,
        generics: input.generics,
    }
}

/// Makes the variant with Rust's `#[default]` the wire default, unless one has `#[net(default)]`.
fn adopt_rust_default(variants: &mut [Variant], data: &syn::DataEnum) {
    if variants.iter().any(|variant| variant.attributes.has(Key::Default)) {
        return;
    }
    for (variant, written) in variants.iter_mut().zip(&data.variants) {
        if let Some(marker) = written.attrs.iter().find(|attribute| attribute.path().is_ident("default")) {
            let span = Span::Rust(marker.span());
            variant.attributes.0.push(Attribute {
                name: Name::new(Key::Default.name(), span),
                value: Value::Flag,
                span,
            });
        }
    }
}

fn fields(owner: &syn::Ident, fields: &syn::Fields, errors: &mut Vec<syn::Error>) -> Fields {
    let field = |(index, field): (usize, &syn::Field)| {
        let position = || Name::new(index.to_string(), Span::Rust(field.ty.span()));
        let attributes = attributes::lower(&field.attrs, errors);
        errors.extend(recursion::check(owner, &field.ty, &attributes));
        Field {
            name: field.ident.as_ref().map_or_else(position, Name::from),
            docs: Vec::new(),
            ty: rust_type(&field.ty),
            attributes,
        }
    };
    Fields {
        list: fields.iter().enumerate().map(field).collect(),
        positional: matches!(fields, syn::Fields::Unnamed(_)),
    }
}
