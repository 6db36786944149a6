//! Goes on after a syntax error in an item, at its next field, variant or argument.

use pest::Parser;
use pest::error::{Error, InputLocation};

use super::grammar::{Grammar, Rule};
use super::members::Members;
use super::{Reader, Token, expected};
use crate::schema::syntax::Item;

impl Reader<'_> {
    /// Reports `error` and the item's later errors, and parses the item without its broken members.
    ///
    /// Each attempt starts where the last one failed, so the work is linear in the item's length.
    pub(super) fn recover(&mut self, tokens: &[Token], next: Option<&Token>, error: &Error<Rule>) -> Option<Item> {
        let (text, end) = (&self.source.text, tokens[tokens.len() - 1].range().end);
        let token_at = |offset| tokens.partition_point(|token| token.start < offset).max(1);
        let mut failed = token_at(self.base + offset_of(error));
        self.diagnostics.push(expected::token(self.source, tokens, failed, next, error));

        let members = Members::of(tokens)?;
        let heading = format!("{} _ {}", tokens[0].text, tokens[members.open].text);
        // Blanks keep the offsets of what is left.
        let mut sound = text[self.base..end].to_owned();
        let mut from = members.open + 1;
        let mut is_in_heading = failed <= members.open;
        while !self.diagnostics.is_full() {
            let broken = if std::mem::take(&mut is_in_heading) {
                members.open.min(2)..members.open
            } else {
                members.broken(from, failed).inspect(|broken| from = broken.end)?
            };
            let blank = tokens[broken.start].start - self.base..tokens[broken.end].start - self.base;
            sound.replace_range(blank.clone(), &" ".repeat(blank.len()));

            let rest = tokens.get(from)?.start;
            let Err(error) = Grammar::parse(Rule::item, &format!("{heading}{}", &text[rest..end])).map(drop) else {
                return Grammar::parse(Rule::item, &sound).ok()?.next().map(|pair| self.item(pair));
            };
            failed = token_at(rest + offset_of(&error).saturating_sub(heading.len()));
            let attempt = [&[tokens[0], tokens[members.open]], &tokens[from..]].concat();
            self.diagnostics.push(expected::token(self.source, &attempt, failed - from + 2, next, &error));
        }
        None
    }
}

fn offset_of(error: &Error<Rule>) -> usize {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    offset
}
