//! Lowers the value of a `default`.

use netschema_compiler::model::{Name, Number, Span, Value};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::spanned::Spanned;

use crate::number;
use crate::tokens::{elements, is_punct, split, trees};

pub(crate) fn lower(tokens: TokenStream) -> syn::Result<Value> {
    match syn::parse2(tokens.clone()) {
        Ok(syn::Lit::Bool(flag)) => return Ok(Value::Bool(flag.value)),
        Ok(syn::Lit::Str(text)) => return Ok(Value::Text(text.value())),
        Ok(syn::Lit::Char(letter)) => return Ok(Value::Number(Number::Int(u32::from(letter.value()).into()))),
        _ => {}
    }
    let trees = trees(&tokens);
    let alternatives = Vec::from_iter(trees.split(|tree| is_punct(tree, '|')));
    match trees.as_slice() {
        _ if let Some(elements) = elements(&tokens) => all(elements).map(Value::List),
        // One value is the default of every element.
        [TokenTree::Group(array)] if let Some(element) = repeated(array) => lower(element),
        [path @ .., TokenTree::Group(fields)] if let Some(name) = constructor(path) => record(name, fields),
        _ if alternatives.len() > 1 && alternatives.iter().all(|path| last_segment(path).is_some()) => {
            all(alternatives.iter().map(|path| path.iter().cloned().collect()).collect()).map(Value::Union)
        }
        _ => number::lower(tokens),
    }
}

fn all(elements: Vec<TokenStream>) -> syn::Result<Vec<Value>> {
    elements.into_iter().map(lower).collect()
}

/// The `a` of `[a; N]`.
fn repeated(array: &Group) -> Option<TokenStream> {
    let trees = Vec::from_iter(array.stream());
    let end = trees.iter().position(|tree| is_punct(tree, ';')).filter(|_| array.delimiter() == Delimiter::Bracket)?;
    Some(trees[..end].iter().cloned().collect())
}

/// The end of `trees`, if they are a plain path.
fn last_segment(trees: &[TokenTree]) -> Option<&Ident> {
    let is_path = trees.iter().all(|tree| matches!(tree, TokenTree::Ident(_)) || is_punct(tree, ':'));
    let has_no_keyword = !trees.windows(2).any(|pair| matches!(pair, [TokenTree::Ident(_), TokenTree::Ident(_)]));
    if let (Some(TokenTree::Ident(last)), true) = (trees.last(), is_path && has_no_keyword) { Some(last) } else { None }
}

/// The name of the struct or the variant that `path` leads to. Its capital letter tells it from a function.
fn constructor(path: &[TokenTree]) -> Option<Name> {
    last_segment(path).map(Name::from).filter(|name| name.text.starts_with(char::is_uppercase))
}

fn record(name: Name, fields: &Group) -> syn::Result<Value> {
    let written = split(fields.stream()).unwrap_or_default();
    if let ("Some", [value]) = (name.text.as_str(), written.as_slice()) {
        return lower(value.clone());
    }
    let field = |(index, tokens): (usize, TokenStream)| match Vec::from_iter(tokens.clone()).as_slice() {
        _ if fields.delimiter() != Delimiter::Brace => {
            Ok((Name::new(index.to_string(), Span::Rust(tokens.span())), lower(tokens)?))
        }
        [TokenTree::Ident(field), colon, value @ ..] if is_punct(colon, ':') && !value.is_empty() => {
            Ok((Name::from(field), lower(value.iter().cloned().collect())?))
        }
        _ => Err(syn::Error::new_spanned(
            tokens,
            "expected `field: value`; the fields left out keep their wire defaults",
        )),
    };
    Ok(Value::Record {
        name: Some(name),
        fields: written.into_iter().enumerate().map(field).collect::<Result<_, _>>()?,
    })
}
