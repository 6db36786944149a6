//! Parses `#[net(…)]`.
//!
//! `syn::Meta` would refuse `via = Vec<u8>`, so each value is parsed as its key says.

use netschema_compiler::generate::Options;
use netschema_compiler::model::{Attribute, Attributes, Name, Span, Type, TypeKind, Value};
use netschema_compiler::vocabulary::{Key, Takes};
use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Token, parenthesized, token};

use crate::tokens::{elements, expression, trees};
use crate::{literal, number};

pub(crate) fn lower(attributes: &[syn::Attribute], errors: &mut Vec<syn::Error>) -> Attributes {
    let mut all = Attributes::default();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("net")) {
        match attribute.parse_args_with(|input: ParseStream<'_>| list(input, errors)) {
            Ok(attributes) => all.0.extend(attributes.0),
            Err(error) => errors.push(error),
        }
    }
    all
}

fn list(input: ParseStream<'_>, errors: &mut Vec<syn::Error>) -> syn::Result<Attributes> {
    let mut attributes = Attributes::default();
    while !input.is_empty() {
        // The contents of `elements(…)` are named by position.
        let position = input.parse::<Option<syn::LitInt>>()?;
        let name = match &position {
            Some(position) => Name::new(position.to_string(), Span::Rust(position.span())),
            None => Name::from(&input.call(Ident::parse_any)?),
        };
        let takes = if position.is_some() { Some(Takes::Nested) } else { Key::parse(&name.text).map(Key::takes) };
        let value = value(takes, input, errors).or_else(|error| {
            errors.push(error);
            expression(input).map(|_| Value::Error)
        })?;
        attributes.0.push(Attribute { span: name.span, name, value });
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(attributes)
}

/// Where the value is not of the kind that the key `takes`, the checker says so.
fn value(takes: Option<Takes>, input: ParseStream<'_>, errors: &mut Vec<syn::Error>) -> syn::Result<Value> {
    if input.peek(token::Paren) {
        let nested;
        parenthesized!(nested in input);
        return match takes {
            Some(Takes::Nested) => list(&nested, errors).map(Value::Nested),
            _ => nested.parse::<TokenStream>().map(|_| Value::Nested(Attributes::default())),
        };
    }
    if input.parse::<Option<Token![=]>>()?.is_none() {
        return Ok(Value::Flag);
    }
    if takes == Some(Takes::Type) {
        return Ok(Value::Type(rust_type(&input.parse()?)));
    }
    let tokens = expression(input)?;
    match takes {
        _ if tokens.is_empty() => Ok(Value::Flag),
        Some(Takes::Number) => number::lower(tokens),
        Some(Takes::Range) => elements(&tokens).map_or_else(|| range(tokens.clone()), |ranges| all(ranges, range)),
        Some(Takes::Literal) => literal::lower(tokens),
        Some(Takes::Choice(_) | Takes::Word | Takes::Words) => {
            let words = |input: ParseStream<'_>| {
                Punctuated::<_, Token![|]>::parse_separated_nonempty_with(input, Ident::parse_any)
            };
            Ok(words
                .parse2(tokens.clone())
                .map_or(Value::Rust(tokens), |words| Value::Words(words.iter().map(Name::from).collect())))
        }
        _ => Ok(Value::Rust(tokens)),
    }
}

fn all(elements: Vec<TokenStream>, lower: fn(TokenStream) -> syn::Result<Value>) -> syn::Result<Value> {
    elements.into_iter().map(lower).collect::<Result<_, _>>().map(Value::List)
}

fn range(tokens: TokenStream) -> syn::Result<Value> {
    let trees = trees(&tokens);
    let is =
        |index: usize, symbol| matches!(trees.get(index), Some(TokenTree::Punct(punct)) if punct.as_char() == symbol);
    let is_joint = |index: usize| matches!(&trees[index], TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
    let Some(dots) = (0..trees.len()).find(|&index| is(index, '.') && is_joint(index) && is(index + 1, '.')) else {
        return Ok(match (trees.as_slice(), number::lower(tokens)?) {
            ([TokenTree::Group(group)], _) => range(group.stream())?,
            // A constant `RangeInclusive`.
            (_, Value::Rust(range)) => Value::Range(
                Box::new(Value::Rust(quote!(*(#range).start()))),
                Box::new(Value::Rust(quote!(*(#range).end()))),
            ),
            (_, number) => number,
        });
    };
    if !is(dots + 2, '=') || dots == 0 || dots + 3 == trees.len() {
        return Err(syn::Error::new_spanned(tokens, "a range includes both of its ends: write `MIN..=MAX`"));
    }
    let end = |trees: &[TokenTree]| number::lower(trees.iter().cloned().collect()).map(Box::new);
    Ok(Value::Range(end(&trees[..dots])?, end(&trees[dots + 3..])?))
}

/// A type that only rustc can see into.
pub(crate) fn rust_type(ty: &syn::Type) -> Type {
    Type { kind: TypeKind::Rust(ty.to_token_stream()), span: Span::Rust(ty.span()) }
}

/// The path of the runtime crate, for an item that has these attributes.
pub(crate) fn runtime(attributes: &Attributes) -> TokenStream {
    match attributes.value(Key::Crate) {
        Some(Value::Type(Type { kind: TypeKind::Rust(path), .. })) => path.clone(),
        _ => Options::default().runtime,
    }
}
