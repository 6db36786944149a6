//! The formatter, on every form of the language with random spacing, commas and comments.

mod properties;

use netschema_compiler::schema::tokenize;
use proptest::prelude::*;

const EVERY_FORM: &str = include_str!("every_form.netschema");

/// What goes between two tokens.
fn gap() -> impl Strategy<Value = String> {
    let comment = prop_oneof![
        3 => "\n{0,2} ///?[a-z ,{}*é]{0,9}\n{1,2}",
        5 => "\n? /\\*\\*?[a-z ,\n]{1,5}\\*/\n?",
        1 => " /\\* [a-z]{60,90} \\*/ ",
    ];
    prop_oneof![
        30 => Just(" ".to_owned()),
        3 => "[ \t\n]{1,4}",
        3 => prop::collection::vec(comment, 1..3).prop_map(|comments| comments.concat()),
    ]
}

fn slip() -> impl Strategy<Value = &'static str> {
    const SLIPS: &[&str] =
        &["\n", "\n\n\n", "\r", "\u{FEFF}", "/**/", "/***/", "/** a */", "/*\n*/", "/*/**/*/", "//\n", "/// a \n"];
    prop::sample::select(SLIPS)
}

/// `schema` with new gaps, with or without each trailing comma, and with names that may be too long for one line.
fn messy(schema: &'static str) -> impl Strategy<Value = String> {
    let tokens = tokenize(schema);
    let choices = prop::collection::vec((gap(), any::<bool>(), gap()), tokens.len());
    (choices, "w{1,80}", any::<bool>()).prop_map(move |(choices, wide, is_crlf)| {
        let mut text = String::new();
        for (index, (token, (gap, has_comma, gap_after_comma))) in tokens.iter().zip(&choices).enumerate() {
            let ends_list = tokens.get(index + 1).is_some_and(|next| next.closes()) && !token.opens();
            if token.text != "," || !ends_list {
                text.extend([if token.text == "wide" { &wide } else { token.text }, gap]);
            }
            if ends_list && *has_comma {
                text.extend([",", gap_after_comma]);
            }
        }
        if is_crlf { text.replace('\n', "\r\n") } else { text }
    })
}

#[test]
fn the_sample_is_valid() {
    assert!(crate::generate(EVERY_FORM).unwrap().warnings.is_empty());
    assert!(properties::fingerprint(EVERY_FORM).is_some() && properties::check(EVERY_FORM));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    /// One paragraph at a time is quick, and shrinks well.
    #[test]
    fn a_messy_item_keeps_its_code_and_comments(
        text in prop::sample::select(Vec::from_iter(EVERY_FORM.split("\n\n").chain([r#"import "a"; import "b";"#])))
            .prop_flat_map(messy)
    ) {
        prop_assert!(properties::check(&text), "it does not parse");
    }

    /// Most slips leave a text that parses, with tokens and comments that touch.
    #[test]
    fn a_slip_that_still_parses_keeps_its_code_and_comments(
        paragraph in prop::sample::select(Vec::from_iter(EVERY_FORM.split("\n\n"))),
        slips in prop::collection::vec((any::<prop::sample::Index>(), slip()), 1..8),
    ) {
        let mut text = paragraph.replace(", ", ",").replace(" = ", "=").replace(": ", ":");
        for (place, slip) in slips {
            let gaps = Vec::from_iter(tokenize(&text).iter().map(|token| token.range().end));
            text.insert_str(*place.get(&gaps), slip);
        }
        properties::check(&text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_messy_schema_keeps_its_fingerprint(text in messy(EVERY_FORM)) {
        prop_assert!(properties::check(&text) && properties::fingerprint(&text).is_some());
    }
}
