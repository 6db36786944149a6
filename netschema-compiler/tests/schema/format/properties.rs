//! What must hold of any text that the formatter accepts. The fuzzer in `fuzz/` includes this file too.

use netschema_compiler::check::Arena;
use netschema_compiler::schema::{Environment, File, Report, Token, TokenKind, tokenize};

/// Formats `text`, and says whether the formatter accepted it.
///
/// # Panics
///
/// If formatting changes the code or the fingerprint, moves a comment to another element, or is not idempotent.
pub(crate) fn check(text: &str) -> bool {
    let mut report = Report::default();
    let Some(formatted) = report.format(&file(text)) else { return false };
    let mut again = Report::default();
    assert_eq!(again.format(&file(&formatted)).as_ref(), Some(&formatted), "formatting is not idempotent");

    // These have neither a byte order mark nor carriage returns.
    let [before, after] = [&report, &again].map(|report| tokenize(&report.sources.iter().next().unwrap().text));
    assert_eq!(code(&before), code(&after), "the code changed:\n{formatted}");
    assert_eq!(comments(&before), comments(&after), "a comment moved:\n{formatted}");
    assert_eq!(fingerprint(text), fingerprint(&formatted), "the fingerprint changed:\n{formatted}");
    true
}

/// `None` if the schema has an error.
pub(crate) fn fingerprint(text: &str) -> Option<u64> {
    let arena = Arena::default();
    let valid = Report::default().analyze(&file(text), &Environment::default(), &arena)?;
    Some(valid.tables?.fingerprint().to_bits())
}

fn file(text: &str) -> File {
    File { path: "formatted.netschema".into(), directory: "formatted".into(), bytes: text.into() }
}

/// The code without its optional commas.
fn code<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut code: Vec<_> = tokens.iter().filter(|token| !token.is_comment()).rev().collect();
    code.dedup_by(|token, next| token.text == "," && next.closes());
    code.iter().rev().map(|token| token.text).collect()
}

fn is_content(token: &Token) -> bool {
    !token.is_comment() && token.text != ","
}

/// What a comment is about. Items, fields, variants, attributes and arguments are all elements, and are numbered in order.
#[derive(Debug, PartialEq)]
enum Owner {
    Element(usize),
    /// The end of a list within this element.
    EndOfList(usize),
    EndOfFile,
}

/// Each comment and its owner.
fn comments<'a>(tokens: &[Token<'a>]) -> Vec<(&'a str, Owner)> {
    let elements = elements(tokens);
    let owner = |at: usize| {
        let previous = tokens[..at].iter().rposition(is_content);
        let next = tokens[at..].iter().position(is_content).map(|distance| at + distance);
        let is_one_line = |from: usize, to: usize| tokens[from + 1..=to].iter().all(|token| token.breaks_before == 0);
        let precedes_comma =
            tokens[at..].iter().find(|token| token.kind != TokenKind::BlockComment).is_some_and(|it| it.text == ",");
        let leads = next.is_some_and(|next| is_one_line(at, next) && !tokens[next].closes()) && !precedes_comma;
        match (previous, next) {
            (Some(previous), _) if is_one_line(previous, at) && !leads => Owner::Element(elements[previous]),
            (_, Some(next)) if tokens[next].closes() => Owner::EndOfList(elements[next]),
            (_, Some(next)) => Owner::Element(elements[next]),
            (_, None) => Owner::EndOfFile,
        }
    };
    let comments = tokens.iter().enumerate().filter(|(_, token)| token.is_comment());
    comments.map(|(at, comment)| (comment.text.trim_end(), owner(at))).collect()
}

/// The innermost element of each token. A bracket is a part of the element that holds it.
fn elements<'a>(tokens: &[Token<'a>]) -> Vec<usize> {
    let (mut enclosing, mut current, mut count, mut previous) = (Vec::new(), 0, 0, ";");
    let element = |token: &Token<'a>| {
        if token.is_comment() {
            return current;
        }
        let ends_item = previous == ";" || previous == "}" && enclosing.is_empty() && token.text != ";";
        if token.closes() {
            current = enclosing.pop().unwrap();
        } else if ends_item || matches!(previous, "," | "{" | "(" | "[" | "<") {
            count += 1;
            current = count;
        }
        if token.opens() {
            enclosing.push(current);
        }
        previous = token.text;
        current
    };
    tokens.iter().map(element).collect()
}
