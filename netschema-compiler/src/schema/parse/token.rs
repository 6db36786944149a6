//! A file as a flat list of tokens and comments.

use std::ops::Range;

use pest::Parser;

use super::grammar::{Grammar, Rule};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
    /// The line breaks between the previous token or comment and this one.
    pub breaks_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Text,
    /// Punctuation, or a character that the language has no use for.
    Symbol,
    LineComment,
    BlockComment,
    UnclosedText,
    UnclosedComment,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.kind, TokenKind::LineComment | TokenKind::BlockComment)
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "{" | "(" | "[" | "<")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, "}" | ")" | "]" | ">")
    }
}

pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let file = Grammar::parse(Rule::tokens, text).expect("any character is a token");
    let mut previous_end = 0;
    let tokens = file.flatten().filter_map(|pair| {
        let kind = match pair.as_rule() {
            Rule::word => TokenKind::Word,
            Rule::number => TokenKind::Number,
            Rule::string => TokenKind::Text,
            Rule::symbol => TokenKind::Symbol,
            Rule::line_comment => TokenKind::LineComment,
            Rule::block_comment => TokenKind::BlockComment,
            Rule::open_string => TokenKind::UnclosedText,
            Rule::open_comment => TokenKind::UnclosedComment,
            _ => return None,
        };
        let span = pair.as_span();
        let breaks_before = text[previous_end..span.start()].matches('\n').count();
        previous_end = span.end();
        Some(Token { kind, text: span.as_str(), start: span.start(), breaks_before })
    });
    join_shifts(tokens)
}

/// Makes one token of each `>>` that is an operator, which it is unless it closes a type's arguments.
fn join_shifts<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<Token<'a>> {
    let (mut tokens, mut joined, mut open) = (tokens.peekable(), Vec::new(), Vec::new());
    while let Some(mut token) = tokens.next() {
        let end = token.range().end;
        if token.text == ">"
            && open.last() != Some(&"<")
            && tokens.next_if(|next| next.text == ">" && next.start == end).is_some()
        {
            token.text = ">>";
        } else if token.opens() {
            open.push(token.text);
        } else if token.closes() {
            open.pop();
        }
        joined.push(token);
    }
    joined
}
