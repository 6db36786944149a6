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
        for (index, token) in tokens.iter().enumerate() {
            follows_code &= token.breaks_before == 0;
            let ends_line = tokens.get(index + 1).is_none_or(|next| next.breaks_before > 0);
            if !token.is_comment() {
                follows_code = !token.opens();
                if !pending.is_empty() {
                    docs.before.insert(token.start, std::mem::take(&mut pending));
                }
            } else if is_doc(token) && follows_code && ends_line {
                // It was meant for what is on its line, not for what comes next.
                docs.stray.extend(first_line_comment(&[*token]));
            } else if is_doc(token) {
                pending.push(*token);
            }
        }
        docs.stray.extend(first_line_comment(&pending));
        docs
    }

    /// The lines that document what starts at `offset`.
    pub(super) fn take(&mut self, offset: usize) -> Vec<String> {
        self.before.remove(&offset).unwrap_or_default().iter().flat_map(lines).collect()
    }

    /// Forgets the comments of an item that did not parse.
    pub(super) fn discard(&mut self, item: Range<usize>) {
        self.before.extract_if(item, |_, _| true).for_each(drop);
    }

    /// The first line of each comment that nothing took.
    pub(super) fn into_stray(self) -> Vec<Range<usize>> {
        self.stray.into_iter().chain(self.before.values().filter_map(|comments| first_line_comment(comments))).collect()
    }
}

fn is_doc(token: &Token) -> bool {
    match token.kind {
        TokenKind::LineComment => token.text.starts_with("///") && !token.text.starts_with("////"),
        _ => token.text.strip_prefix("/**").is_some_and(|rest| !rest.starts_with(['*', '/'])),
    }
}

/// Only a stray `///` deserves a warning, because `/**` also opens banners and licences.
fn first_line_comment(comments: &[Token]) -> Option<Range<usize>> {
    comments.iter().find(|comment| comment.kind == TokenKind::LineComment).map(Token::range)
}

/// The text of a doc comment, with each line as it would follow a `///`.
fn lines(comment: &Token) -> Vec<String> {
    let text = &comment.text["///".len()..];
    if comment.kind == TokenKind::LineComment {
        return vec![text.trim_end().to_owned()];
    }
    let mut lines = text[..text.len() - "*/".len()].trim_end_matches('*').trim_end().lines().map(str::trim_end);
    let (first, rest) = (lines.next().filter(|first| !first.is_empty()), Vec::from_iter(lines));
    // The later lines have a margin, which is either a column of stars or the indentation that they share.
    let written = || rest.iter().filter(|line| !line.is_empty());
    let has_stars = written().all(|line| line.trim_start().starts_with('*'));
    let indent = written().map(|line| line.len() - line.trim_ascii_start().len()).min().unwrap_or(0);
    let rest = rest.iter().map(|line| match line {
        &"" => String::new(),
        _ if has_stars => line.trim_start()[1..].to_owned(),
        _ => format!(" {}", &line[indent..]),
    });
    first.map(str::to_owned).into_iter().chain(rest).collect()
}
