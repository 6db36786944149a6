//! Finds where the fields, variants or arguments of an item start, even if the item has syntax errors.

use std::ops::Range;

use super::token::{Token, TokenKind};

/// An item's list of members. Every number is an index into the item's tokens.
pub(super) struct Members {
    /// The bracket that opens the list.
    pub open: usize,
    /// In order, with the closing bracket last.
    starts: Vec<Start>,
}

#[derive(Clone, Copy)]
struct Start {
    index: usize,
    /// Whether it follows a separator or the opening bracket, so that the member before it is complete.
    is_separated: bool,
}

impl Members {
    /// `None` if the item has no list.
    pub(super) fn of(tokens: &[Token]) -> Option<Self> {
        let has_variants = matches!(tokens[0].text, "enum" | "flags");
        let open = match tokens[0].text {
            "protocol" | "import" | "audience" | "const" | "type" => return None,
            _ if !has_variants && tokens.get(2)?.text == "(" => 2,
            "rpc" => return None,
            _ => tokens.iter().position(|token| token.text == "{")?,
        };
        let close = closer(tokens, open);
        let list = open + 1..close.unwrap_or(tokens.len());
        let count = |is: fn(&Token) -> bool| tokens[list.clone()].iter().filter(|token| is(token)).count();
        let is_balanced = count(|token| token.opens()) == count(|token| token.closes());

        let (mut starts, mut depth) = (Vec::new(), 0_usize);
        for index in list {
            let (previous, token) = (&tokens[index - 1], &tokens[index]);
            let is_separated = index == open + 1 || depth == 0 && matches!(previous.text, "," | ";");
            let looks_like_member = token.kind == TokenKind::Word
                && if has_variants {
                    token.breaks_before > 0 && (previous.kind != TokenKind::Symbol || previous.closes())
                } else {
                    tokens.get(index + 1).is_some_and(|next| next.text == ":")
                };
            // If a bracket is never closed, the lines are a better guide than the brackets.
            if is_separated || looks_like_member && (depth == 0 || !is_balanced && token.breaks_before > 0) {
                starts.push(Start { index, is_separated });
                depth = 0;
            }
            depth = (depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
        }
        starts.extend(close.map(|index| Start { index, is_separated: false }));
        Some(Self { open, starts })
    }

    /// The members to leave out, when parsing from the member at `from` has failed at the token `failed`. Parsing can go
    /// on at the end of the range. `None` if nothing follows them.
    pub(super) fn broken(&self, from: usize, failed: usize) -> Option<Range<usize>> {
        let later = &self.starts[self.starts.partition_point(|start| start.index <= from)..];
        // An error at the start of a member that lacks a separator is the fault of the member before.
        let is_past = |start: &Start| start.index > failed || start.index == failed && !start.is_separated;
        let next = later.iter().position(is_past)?;
        let first = later[..next].iter().rfind(|start| start.is_separated).map_or(from, |start| start.index);
        Some(first..later[next].index)
    }
}

/// The partner of the bracket at `open`, whatever other kinds of bracket are left open.
fn closer(tokens: &[Token], open: usize) -> Option<usize> {
    if tokens[open].text == "{" {
        return Some(tokens.len() - 1).filter(|&last| tokens[last].text == "}");
    }
    let mut depth = 0;
    (open..tokens.len()).find(|&index| {
        depth += i32::from(tokens[index].text == "(") - i32::from(tokens[index].text == ")");
        depth == 0
    })
}
