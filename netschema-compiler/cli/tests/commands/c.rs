//! `generate --lang c`. `.ci/native` compiles the headers as C and as C++, and runs them.

use super::netschema;
use super::support::{assert_has, folder};

fn generate(name: &str, schema: &str) -> String {
    let run = netschema(&folder(&[(name, schema)]), &["generate", "--lang", "c", name]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

fn refusal(schema: &str) -> String {
    let run =
        netschema(&folder(&[("game", schema)]), &["generate", "--lang", "c", "game", "--extern", "Rgb=crate::Rgb"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    run.stderr
}

#[test]
fn arena() {
    insta::assert_snapshot!(generate("arena.netschema", super::ARENA));
}

#[test]
fn awkward_names_and_text() {
    let schema = include_str!("../../../../bindings/c/tests/awkward.netschema");
    insta::assert_snapshot!(generate("awkward.netschema", schema));
}

#[test]
fn a_folder_gets_a_file_with_the_languages_extension() {
    let folder = folder(&[("game.netschema", "protocol Game;")]);
    assert_eq!(netschema(&folder, &["generate", "--lang", "c", "game.netschema", "-o", "out/"]).status, 0);
    assert_has(std::fs::read_to_string(folder.path("out/game.h")).unwrap(), &["game_schema_load"]);
}

#[test]
fn a_client_needs_a_protocol_and_all_of_its_types() {
    assert_has(refusal("struct Spot { x: u8 }"), &["names no protocol"]);
    assert_has(refusal("protocol Game; state Paint { color: Rgb }"), &["extern types"]);
}

#[test]
fn a_value_that_is_too_large_as_a_plain_struct_is_refused() {
    let schema = "protocol Game; struct Empty {} state Big { all: list<(Empty, Empty, Empty, Empty, Empty, Empty, Empty, \
                  Empty, Empty, Empty, Empty, u8 [bits = 1])> [max = 4000000] }";
    assert!(generate("fits.netschema", schema).contains("sizeof(GameBig) == 48000004"));
    let schema = "protocol Game; struct Row { cells: list<array<(), 16>> [max = 4000000] } \
                  struct Big { a: Row, b: Row, c: Row, d: Row, e: Row }";
    assert_has(refusal(schema), &["`Big`", "256 MiB"]);
}
