//! `generate --lang csharp`. `.ci/dotnet` compiles the code for the schemas in the folder beside this file, and runs it.

use super::support::{assert_has, folder};
use super::{ARENA, netschema};

fn generate(name: &str, schema: &str) -> String {
    let run = netschema(&folder(&[(name, schema)]), &["generate", "--lang", "csharp", name]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    run.stdout
}

#[test]
fn arena() {
    insta::assert_snapshot!(generate("arena.netschema", ARENA));
}

#[test]
fn hostile_names_and_text() {
    insta::assert_snapshot!(generate("hostile.netschema", include_str!("csharp/hostile.netschema")));
}

#[test]
fn the_namespace_of_dotnet_is_left_alone() {
    assert_has(generate("system.netschema", include_str!("csharp/namespace.netschema")), &["namespace System_\n"]);
}

#[test]
fn a_file_name_stays_inside_its_comment() {
    assert_has(generate("a\u{2028}b.netschema", "protocol Game;"), &["from a b.netschema."]);
}
