//! Turns a file's text into its [syntax tree](super::syntax), going on after an error at the next member or item.

mod docs;
mod expected;
mod expr;
mod grammar;
mod item;
mod literal;
mod members;
mod recover;
mod token;

use std::ops::Range;

use netschema_layout::limits::MAX_NAME_BYTES;
use pest::Parser;
use pest::iterators::Pair;

use self::docs::Docs;
pub use self::grammar::KEYWORDS;
use self::grammar::{Grammar, Rule};
pub use self::token::{Token, TokenKind, tokenize};
use super::diagnostics::Diagnostics;
use super::limits;
use super::source::{SAVE_AS_UTF8, Source};
use super::syntax::{Item, ItemKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Name, Span};

pub(crate) fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Vec<Item> {
    let tokens = tokenize(&source.text);
    let code: Vec<_> = tokens.iter().copied().filter(|token| !token.is_comment()).collect();
    // ASCII that is saved as UTF-16 is valid UTF-8 with a NUL beside each letter, and each word would be an error.
    if let Some(nul) = code.iter().find(|token| token.text == "\0") {
        let error = Diagnostic::new(Code::NOT_UTF8, source.span(nul.range()), "the file has a NUL byte");
        diagnostics.push(error.help(SAVE_AS_UTF8));
        return Vec::new();
    }
    let mut reader = Reader { source, docs: Docs::new(&tokens), diagnostics, base: 0 };
    let mut items = Vec::new();
    let mut rest = code.as_slice();
    while !rest.is_empty() && !reader.diagnostics.is_full() {
        let piece;
        (piece, rest) = rest.split_at(first_item_len(rest));
        items.extend(reader.piece(piece, rest.first()));
    }
    if rest.is_empty() {
        for range in reader.docs.into_stray() {
            let warning =
                Diagnostic::new(Code::STRAY_DOC_COMMENT, source.span(range), "this comment documents nothing");
            diagnostics
                .push(warning.help("put it on the line above a type, a field or a variant, or start it with `//`"));
        }
    }
    items
}

/// How many tokens the first item has, whether or not it is valid.
pub fn first_item_len(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        // Two words in a row occur nowhere but at the start of an item, so this is found even if a bracket is open.
        if index > 0 && starts_item(&tokens[index..]) {
            return index;
        }
        match token.text {
            "{" | "(" | "[" => depth += 1,
            "}" | ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && (token.text == ";" || token.text == "}" && tokens[0].text != "const") {
            return index + 1;
        }
    }
    tokens.len()
}

fn starts_item(tokens: &[Token]) -> bool {
    let [keyword, name, rest @ ..] = tokens else { return false };
    // `a: input b: u8` is two fields that lack a comma.
    let is_field = keyword.text != "const" && rest.first().is_some_and(|next| next.text == ":");
    KEYWORDS.contains(&keyword.text) && matches!(name.kind, TokenKind::Word | TokenKind::Text) && !is_field
}

/// The first bracket that opens more levels than the parser may recurse into.
fn too_deep<'a>(tokens: &'a [Token<'a>]) -> Option<&'a Token<'a>> {
    let mut depth = 0_usize;
    tokens.iter().find(|token| {
        depth = (depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
        depth > limits::DEPTH
    })
}

/// Builds the tree of one file.
struct Reader<'a> {
    source: &'a Source,
    docs: Docs<'a>,
    diagnostics: &'a mut Diagnostics,
    /// Where the current item starts. Pest's offsets count from there.
    base: usize,
}

impl Reader<'_> {
    /// Parses the tokens of one item. `next` is the token after them.
    fn piece(&mut self, tokens: &[Token], next: Option<&Token>) -> Option<Item> {
        let range = tokens.first()?.start..tokens.last()?.range().end;
        self.base = range.start;
        let mut recovered = None;
        match self.unparsable(tokens) {
            Some(error) => self.diagnostics.push(error),
            None => match Grammar::parse(Rule::item, &self.source.text[range.clone()]) {
                Ok(mut pairs) => return pairs.next().map(|pair| self.item(pair)),
                Err(error) => recovered = self.recover(tokens, next, &error).map(Box::new),
            },
        }
        self.docs.discard(range.clone());

        let name = tokens.get(1).filter(|name| name.kind == TokenKind::Word)?;
        let name = Name::new(name.text, self.source.span(name.range()));
        let kind = match tokens[0].text {
            "protocol" => ItemKind::Protocol,
            "audience" => ItemKind::Audience,
            _ => ItemKind::Broken,
        };
        Some(Item { recovered, ..Item::bare(name, kind, self.source.span(range)) })
    }

    /// The error for tokens that the grammar must not be given.
    fn unparsable(&self, tokens: &[Token]) -> Option<Diagnostic> {
        let is_too_long = |token: &&Token| token.kind == TokenKind::Word && token.text.len() > MAX_NAME_BYTES;
        let (token, message) = if !KEYWORDS.contains(&tokens[0].text) {
            return Some(expected::item(self.source, &tokens[0]));
        } else if let Some(bracket) = too_deep(tokens) {
            (bracket, format!("brackets are nested deeper than the limit of {}", limits::DEPTH))
        } else {
            (tokens.iter().find(is_too_long)?, format!("this name is longer than the limit of {MAX_NAME_BYTES} bytes"))
        };
        Some(Diagnostic::new(Code::INPUT_OVER_LIMIT, self.source.span(token.range()), message))
    }

    fn range(&self, pair: &Pair<Rule>) -> Range<usize> {
        // A rule that ends in something optional takes in the blanks and comments before where that would be.
        let mut last = pair.clone();
        while let Some(child) = last.clone().into_inner().next_back() {
            last = child;
        }
        self.base + pair.as_span().start()..self.base + last.as_span().end()
    }

    fn span(&self, pair: &Pair<Rule>) -> Span {
        self.source.span(self.range(pair))
    }

    fn name(&self, pair: &Pair<Rule>) -> Name {
        Name::new(pair.as_str(), self.span(pair))
    }
}

/// The children of `pair` that match `rule`.
fn children(pair: Pair<'_, Rule>, rule: Rule) -> impl Iterator<Item = Pair<'_, Rule>> {
    pair.into_inner().filter(move |child| child.as_rule() == rule)
}

fn child<'i>(pair: &Pair<'i, Rule>, rule: Rule) -> Option<Pair<'i, Rule>> {
    children(pair.clone(), rule).next()
}

fn required<'i>(pair: &Pair<'i, Rule>, rule: Rule) -> Pair<'i, Rule> {
    child(pair, rule).expect("the grammar requires this child")
}
