//! Words a syntax error: what was expected, what was found, and the likely slip.

use pest::error::{Error, ErrorVariant};

use super::grammar::{KEYWORDS, Rule};
use super::{Token, TokenKind};
use crate::diagnostic::{Code, Diagnostic, either};
use crate::schema::source::Source;

/// The error for a token that cannot start an item.
pub(super) fn item(source: &Source, found: &Token) -> Diagnostic {
    let error = unexpected(source, "an item", found);
    match found.text {
        _ if error.help.is_some() => error,
        ";" | "," => error.help("remove it"),
        "pub" => error.help("remove it: every item is public"),
        "[" => error.help("an item's attributes go between its name and its `{`"),
        _ => error.suggest(found.text, KEYWORDS).help(format!("an item starts with {}", either(&KEYWORDS.map(quoted)))),
    }
}

/// The error for an item that the grammar rejected. `failed` is an index into the item's `tokens`, and `next` is the
/// token after them.
pub(super) fn token(
    source: &Source,
    tokens: &[Token],
    failed: usize,
    next: Option<&Token>,
    error: &Error<Rule>,
) -> Diagnostic {
    let (read, unread) = tokens.split_at(failed);
    let rules = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let expected = expectation(rules);
    let previous = read[read.len() - 1];

    let Some(found) = unread.first() else {
        let found = next.map_or("the end of the file".to_owned(), |next| quoted(next.text));
        let end = previous.range().end;
        let error = Diagnostic::new(Code::SYNTAX, source.span(end..end), format!("expected {expected}, found {found}"));
        return match unclosed(read) {
            Some(bracket) => error.label(source.span(bracket.range()), "this is not closed"),
            None => error,
        };
    };

    let error = unexpected(source, &expected, found);
    let wants = |rule| rules.contains(&rule);
    let open_above =
        unclosed(read).filter(|open| open.text == "[" && source.text[open.start..found.start].contains('\n'));
    match found.text {
        _ if error.help.is_some() => error,
        // The next field has been read as an attribute.
        ":" if let Some(bracket) = open_above => error.label(source.span(bracket.range()), "this is not closed"),
        ";" if wants(Rule::comma) => error.help("separate fields and variants with `,`"),
        "=" if wants(Rule::close_brace) => error.help("a default is an attribute: `[default = …]`"),
        "=" if wants(Rule::colon) && previous.kind == TokenKind::Word && read.iter().any(|it| it.text == "default") => {
            error.help("a struct's default is written as in Rust: `{ x: 1, y: 2 }`")
        }
        ":" if wants(Rule::equals) => error.help("an attribute's value follows `=`"),
        "[" if [Rule::type_name, Rule::ty, Rule::typed].into_iter().any(wants) => {
            error.help("an array is written `array<T, N>`")
        }
        "?" => error.help("an optional value is written `option<T>`"),
        _ if found.kind == TokenKind::Word && wants(Rule::comma) => {
            let end = previous.range().end;
            error.label(source.span(end..end), "a `,` may be missing here")
        }
        _ => match unclosed(read).filter(|_| found.closes() && rules.iter().any(|&rule| is_closer(rule))) {
            Some(bracket) => error.label(source.span(bracket.range()), "this is not closed"),
            None => error,
        },
    }
}

fn unexpected(source: &Source, expected: &str, found: &Token) -> Diagnostic {
    let unclosed = |opener: &str, message, help| {
        Diagnostic::new(Code::SYNTAX, source.span(found.start..found.start + opener.len()), message).help(help)
    };
    match found.kind {
        TokenKind::UnclosedComment => {
            return unclosed("/*", "this comment is never closed", "comments nest: each `/*` needs its own `*/`");
        }
        TokenKind::UnclosedText => {
            return unclosed("\"", "this string is never closed", "end it with `\"` on this line");
        }
        _ => {}
    }
    let message = format!("expected {expected}, found {}", quoted(found.text));
    let error = Diagnostic::new(Code::SYNTAX, source.span(found.range()), message);
    match found.text {
        "'" | "‘" | "’" | "“" | "”" | "„" => {
            error.help("a string is written between plain double quotes: `\"`")
        }
        "−" | "–" | "—" => error.help("this is a typographic dash; a minus is `-`"),
        "\u{1B}" => error.help("this starts a terminal's color code, which came along when the text was copied"),
        "#" => error.help("a comment starts with `//`, and attributes follow what they describe: `a: u8 [bits = 4]`"),
        _ => error,
    }
}

/// The innermost bracket that is open after `tokens`.
fn unclosed<'a>(tokens: &'a [Token<'a>]) -> Option<&'a Token<'a>> {
    let mut open = Vec::new();
    for token in tokens {
        if token.opens() {
            open.push(token);
        } else if token.closes() {
            open.pop();
        }
    }
    open.pop()
}

fn is_closer(rule: Rule) -> bool {
    matches!(rule, Rule::close_brace | Rule::close_bracket | Rule::close_paren | Rule::close_angle)
}

/// What would have let the item go on, without the many things that could only have lengthened its last part.
fn expectation(rules: &[Rule]) -> String {
    const NAMES: &[(&[Rule], &str)] = &[
        (&[Rule::name, Rule::field, Rule::variant, Rule::flag, Rule::member], "a name"),
        (&[Rule::type_name, Rule::ty, Rule::typed], "a type"),
        (&[Rule::key, Rule::attribute], "an attribute"),
        (
            &[
                Rule::value,
                Rule::union,
                Rule::intersection,
                Rule::shifted,
                Rule::length,
                Rule::sum,
                Rule::product,
                Rule::signed,
                Rule::number,
            ],
            "a value",
        ),
        (&[Rule::colon], "`:`"),
        (&[Rule::comma], "`,`"),
        (&[Rule::semicolon], "`;`"),
        (&[Rule::close_brace], "`}`"),
        (&[Rule::close_bracket], "`]`"),
        (&[Rule::close_paren], "`)`"),
        (&[Rule::close_angle], "`>`"),
        (&[Rule::equals], "`=`"),
    ];
    let names: Vec<_> = NAMES
        .iter()
        .filter(|(any, _)| any.iter().any(|rule| rules.contains(rule)))
        .map(|&(_, name)| name.to_owned())
        .collect();
    match rules {
        _ if !names.is_empty() => either(&names),
        _ if rules.contains(&Rule::open_brace) => "`{`".to_owned(),
        [Rule::string] => "a path in quotes".to_owned(),
        [Rule::open_paren] => "`(`".to_owned(),
        _ => "the end of the item".to_owned(),
    }
}

fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.chars().next() {
        Some(first) if first.is_control() => format!("the character U+{:04X}", u32::from(first)),
        _ if text.len() > LONGEST => format!("`{}…`", &text[..text.floor_char_boundary(LONGEST)]),
        _ => format!("`{text}`"),
    }
}
