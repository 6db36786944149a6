//! Cuts an attribute's tokens apart, without parsing them as Rust.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Token;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;

/// The tokens up to the next comma that is not inside the `::<…>` of a path.
pub(crate) fn expression(input: ParseStream<'_>) -> syn::Result<TokenStream> {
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
pub(crate) fn trees(tokens: &TokenStream) -> Vec<TokenTree> {
    match Vec::from_iter(tokens.clone()).as_slice() {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => trees(&group.stream()),
        trees => trees.to_vec(),
    }
}

/// The elements of `(a, b, …)`, `[a, b, …]` or `[a; 3]`.
pub(crate) fn elements(tokens: &TokenStream) -> Option<Vec<TokenStream>> {
    let [TokenTree::Group(group)] = &trees(tokens)[..] else { return None };
    let inner = Vec::from_iter(group.stream());
    if let [element @ .., TokenTree::Punct(semicolon), TokenTree::Literal(count)] = inner.as_slice()
        && semicolon.as_char() == ';'
    {
        let count = count.to_string().parse().ok().filter(|&count| count <= 4)?;
        return Some(vec![element.iter().cloned().collect(); count]);
    }
    let elements = split(group.stream())?;
    (elements.len() > 1 || group.delimiter() == Delimiter::Bracket).then_some(elements)
}

/// What is between the commas of `tokens`.
pub(crate) fn split(tokens: TokenStream) -> Option<Vec<TokenStream>> {
    let split = |input: ParseStream<'_>| Punctuated::<_, Token![,]>::parse_terminated_with(input, expression);
    split.parse2(tokens).ok().map(Vec::from_iter)
}

pub(crate) fn is_punct(tree: &TokenTree, symbol: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == symbol)
}
