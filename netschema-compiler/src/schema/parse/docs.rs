//! Finds what each doc comment documents.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Token, TokenKind};

pub(super) struct Docs<'a> {
    /// The comments not yet taken, by the offset of the token that follows them.
    before: BTreeMap<usize, Vec<Token<'a>>>,
    stray: Vec<Range<usize>>,
}

impl<'a> Docs<'a> {
    pub(super) fn new(tokens: &[Token<'a>]) -> Self {
        let mut docs = Self { before: BTreeMap::new(), stray: Vec::new() };
        let mut pending = Vec::new();
        let mut follows_code = false;
        for token in tokens {
            follows_code &= token.breaks_before == 0;
            if !token.is_comment() {
                follows_code = !token.opens();
                if !pending.is_empty() {
                    docs.before.insert(token.start, std::mem::take(&mut pending));
                }
            } else if is_doc(token) && follows_code {
                // It was meant for what is on its line, not for what comes next.
                docs.stray.push(token.range());
            } else if is_doc(token) {
                pending.push(*token);
            }
        }
        docs.stray.extend(pending.first().map(Token::range));
        docs
    }

    /// The lines that document what starts at `offset`.
    pub(super) fn take(&mut self, offset: usize) -> Vec<String> {
        let comments = self.before.remove(&offset).unwrap_or_default();
        comments.iter().map(|comment| comment.text["///".len()..].trim_end().to_owned()).collect()
    }

    /// Forgets the comments of an item that did not parse.
    pub(super) fn discard(&mut self, item: Range<usize>) {
        self.before.extract_if(item, |_, _| true).for_each(drop);
    }

    /// The first line of each comment that nothing took.
    pub(super) fn into_stray(self) -> Vec<Range<usize>> {
        self.stray.into_iter().chain(self.before.into_values().map(|comments| comments[0].range())).collect()
    }
}

fn is_doc(token: &Token) -> bool {
    token.kind == TokenKind::LineComment && token.text.starts_with("///") && !token.text.starts_with("////")
}
