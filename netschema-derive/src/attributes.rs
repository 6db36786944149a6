//! Parses `#[net(…)]`.
//!
//! `syn::Meta` would refuse `via = Vec<u8>`, so each value is parsed as its key says.

use netschema_compiler::model::{Attribute, Attributes, Name, Span, Type, TypeKind, Value};
use netschema_compiler::vocabulary::{Key, Takes};
use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Token, parenthesized, token};

use crate::number;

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
        let name = Name::from(&input.call(Ident::parse_any)?);
        let value = value(Key::parse(&name.text).map(Key::takes), input, errors).or_else(|error| {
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
        Some(Takes::Literal) => literal(tokens),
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

/// The tokens up to the next comma that is not inside the `::<…>` of a path.
fn expression(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let (mut tokens, mut depth, mut follows_colon) = (TokenStream::new(), 0u32, false);
    while !input.is_empty() && (depth > 0 || !input.peek(Token![,])) {
        let token: TokenTree = input.parse()?;
        let punct = if let TokenTree::Punct(punct) = &token { Some(punct.as_char()) } else { None };
        match punct {
            Some('<') if depth > 0 || follows_colon || tokens.is_empty() => depth += 1,
            Some('>') => depth = depth.saturating_sub(1),
            _ => {}
        }
        follows_colon = punct == Some(':');
        tokens.extend([token]);
    }
    Ok(tokens)
}

/// Without the invisible delimiters that a `macro_rules!` macro puts around a whole expression.
fn trees(tokens: &TokenStream) -> Vec<TokenTree> {
    match Vec::from_iter(tokens.clone()).as_slice() {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => trees(&group.stream()),
        trees => trees.to_vec(),
    }
}

/// The elements of `(a, b, …)`, `[a, b, …]` or `[a; 3]`.
fn elements(tokens: &TokenStream) -> Option<Vec<TokenStream>> {
    let [TokenTree::Group(group)] = &trees(tokens)[..] else { return None };
    let inner = Vec::from_iter(group.stream());
    if let [element @ .., TokenTree::Punct(semicolon), TokenTree::Literal(count)] = inner.as_slice()
        && semicolon.as_char() == ';'
    {
        let count = count.to_string().parse().ok().filter(|&count| count <= 4)?;
        return Some(vec![element.iter().cloned().collect(); count]);
    }
    let split = |input: ParseStream<'_>| Punctuated::<_, Token![,]>::parse_terminated_with(input, expression);
    let elements = split.parse2(group.stream()).ok()?;
    (elements.len() > 1 || group.delimiter() == Delimiter::Bracket).then(|| elements.into_iter().collect())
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

fn literal(tokens: TokenStream) -> syn::Result<Value> {
    match (syn::parse2(tokens.clone()), elements(&tokens)) {
        (Ok(syn::Lit::Bool(flag)), _) => Ok(Value::Bool(flag.value)),
        (Ok(syn::Lit::Str(text)), _) => Ok(Value::Text(text.value())),
        (_, Some(components)) => all(components, number::lower),
        _ => number::lower(tokens),
    }
}

/// A type that only rustc can see into.
pub(crate) fn rust_type(ty: &syn::Type) -> Type {
    Type { kind: TypeKind::Rust(ty.to_token_stream()), span: Span::Rust(ty.span()) }
}
