//! `generate --lang typescript`. `.ci/web` has `tsc` check what these schemas give, and runs it.

use crate::netschema;
use crate::support::{assert_has, folder};

const HOSTILE: &str = include_str!("typescript/hostile.netschema");

/// The code without its tables, which change with the format of descriptions.
fn generate(schema: &str) -> String {
    let run =
        netschema(&folder(&[("game.netschema", schema)]), &["generate", "--lang", "typescript", "game.netschema"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout.split_inclusive('\n').filter(|line| !line.starts_with("  schema: ")).collect()
}

#[test]
fn an_ordinary_schema() {
    insta::assert_snapshot!(generate(crate::ARENA));
}

#[test]
fn hostile_names_and_comments() {
    insta::assert_snapshot!(generate(HOSTILE));
}

#[test]
fn characters_that_end_a_line_stay_inside_a_comment() {
    let code = generate("/// a\u{2028}b\u{2029}c\u{b}d\nprotocol Game;");
    assert_has(code, &["/** a b c d */\nexport const Game"]);
}
