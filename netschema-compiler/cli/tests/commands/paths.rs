//! Standard input, pipes, folders, output files and exit statuses.

use serde_json::Value;

use crate::support::{assert_has, folder};
use crate::{ARENA, netschema, piped};

const BROKEN: &str = "state A { a u8 }";

#[test]
fn a_finding_is_1_and_a_failure_is_2() {
    let files = [("good", ARENA), ("other", "protocol P;\n"), ("messy", "protocol  P;"), ("broken", BROKEN)];
    let folder = folder(&[&files[..], &[("importer", r#"import "gone";"#), ("empty/notes.txt", "")]].concat());
    for (status, commands) in [
        (0, "check good; diff good good; fmt --check other; describe good; generate good; --help; --version"),
        (1, "check broken; check importer; describe broken; generate broken; diff good other; fmt --check messy"),
        (2, "check gone; check broken gone; check --json gone; describe gone; generate gone; fmt gone; check empty"),
        (2, "diff good broken; diff gone good; fmt broken; fmt --check messy broken; check; check --jsno good; chek"),
        (2, "generate good -o good/out.rs; diff - -"),
    ] {
        for command in commands.split("; ") {
            assert_eq!(netschema(&folder, &Vec::from_iter(command.split(' '))).status, status, "{command}");
        }
    }
}

#[test]
fn every_command_reads_standard_input_and_pipes() {
    let schema = "protocol  P; import \"base\"; state S { base: Base }";
    let folder = folder(&[("base", "struct Base { a: u8 }"), ("same", schema)]);
    let streams: &[_] = if cfg!(unix) { &["-", "/dev/fd/0"] } else { &["-"] };
    for &stream in streams {
        for (arguments, status, printed) in [
            (&["check", stream][..], 0, ""),
            (&["generate", stream], 0, "pub struct Base"),
            (&["describe", stream], 0, "base.a"),
            (&["diff", stream, "same"], 0, "the wire is the same"),
            (&["fmt", stream], 0, "protocol P;\nimport \"base\";\n"),
            (&["fmt", "--check", stream], 1, "is not formatted"),
        ] {
            let run = piped(&folder, arguments, schema);
            assert_eq!(run.status, status, "{arguments:?}: {}", run.stderr);
            assert_has(run.stdout, &[printed]);
        }
    }
    assert_has(piped(&folder, &["check", "-"], BROKEN).stderr, &["<stdin>:1:13"]);
    assert_has(piped(&folder, &["diff", "-", "same"], schema).stderr, &["imports `base` as it is on disk"]);
}

#[test]
fn fmt_prints_a_stream_even_if_it_is_formatted_but_not_if_it_is_broken() {
    assert_eq!(piped(&folder(&[]), &["fmt", "-"], "protocol P;\n").stdout, "protocol P;\n");
    let run = piped(&folder(&[]), &["fmt", "-"], BROKEN);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
}

#[cfg(unix)]
#[test]
fn an_endless_stream_is_refused() {
    assert_has(netschema(&folder(&[]), &["check", "/dev/zero"]).stderr, &["larger than the limit of 4 MiB"]);
}

#[test]
fn a_folder_is_checked_from_its_root_files_and_each_mistake_is_shown_once() {
    let root = |name| format!("protocol {name}; import \"common/part.netschema\"; struct Given {{}}");
    let folder = folder(&[
        ("game/a.netschema", &root("A")),
        ("game/b.netschema", &root("B")),
        ("game/common/part.netschema", "state Part { given: Given }"),
        ("game/.backup/a.netschema", BROKEN),
        ("game/target/CACHEDIR.TAG", ""),
        ("game/target/a.netschema", BROKEN),
        ("game/notes.txt", BROKEN),
    ]);
    let run = netschema(&folder, &["check", "game"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_has(netschema(&folder, &["describe", "game"]).stdout, &["a.netschema <==\nprotocol A", "protocol B"]);

    folder.write("game/common/part.netschema", "state Part { given: u9 }");
    folder.write("game/x.netschema", r#"import "y.netschema";"#);
    folder.write("game/y.netschema", r#"import "x.netschema";"#);
    let run = netschema(&folder, &["check", "--json", "."]);
    let codes = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["code"].clone());
    assert_eq!((run.status, codes.collect()), (1, vec![Value::from("NS102"), Value::from("NS004")]));
}

#[test]
fn fmt_formats_every_file_of_a_folder() {
    let folder = folder(&[("a.netschema", "import  \"in/b.netschema\";"), ("in/b.netschema", "state  B{}")]);
    assert_eq!(netschema(&folder, &["fmt", "--check", "."]).stdout.lines().count(), 2);
    assert_eq!(netschema(&folder, &["fmt", "."]).status, 0);
    assert_eq!(folder.read("in/b.netschema"), "state B {}\n");
}

#[test]
fn a_file_that_only_one_folder_has_counts_if_it_has_a_protocol_or_an_error() {
    for (added, status) in [("struct Shared { a: u8 }", 0), ("protocol Lobby;", 1), ("state {", 2)] {
        let game = "protocol P;";
        let folder = folder(&[("old/a.netschema", game), ("new/a.netschema", game), ("new/b.netschema", added)]);
        assert_eq!(netschema(&folder, &["diff", "old", "new"]).status, status, "{added}");
    }
}

#[cfg(unix)]
#[test]
fn generate_writes_to_a_pipe() {
    let run = netschema(&folder(&[("a", "struct A {}")]), &["generate", "a", "-o", "/dev/stdout"]);
    assert_has(run.stdout, &["pub struct A"]);
}

#[test]
fn diff_pairs_the_root_files_of_two_folders() {
    let root = "protocol P; import \"part.netschema\";";
    let folder = folder(&[
        ("old/game.netschema", root),
        ("old/part.netschema", "state S { a: u8 }"),
        ("new/game.netschema", root),
        ("new/part.netschema", "state S { a: u16 }"),
        ("new/lobby.netschema", "protocol Lobby;"),
    ]);
    assert_eq!(netschema(&folder, &["diff", "old", "old/game.netschema"]).status, 0);
    let run = netschema(&folder, &["diff", "old", "new"]);
    assert_eq!(run.status, 1);
    assert_has(run.stdout, &["changed state S.a", "==> lobby.netschema <==\nthe schema is added"]);
    assert_has(netschema(&folder, &["diff", "old/game.netschema", "new"]).stderr, &["several root files"]);
}

#[test]
fn generate_writes_a_file_or_a_folder_and_never_a_schema() {
    let folder = folder(&[("in/a.netschema", ARENA), ("in/b.netschema", "protocol B;"), ("broken", BROKEN)]);
    let printed = netschema(&folder, &["generate", "in/a.netschema", "-o", "-"]).stdout;
    let run = netschema(&folder, &["generate", "in/a.netschema", "-o", "src/net.rs"]);
    assert!(run.status == 0 && run.stdout.is_empty() && folder.read("src/net.rs") == printed);

    assert_eq!(netschema(&folder, &["generate", "broken", "-o", "src/net.rs"]).status, 1);
    assert!(folder.read("src/net.rs") == printed);

    assert_eq!(netschema(&folder, &["generate", "in", "-o", "out/"]).status, 0);
    assert!(folder.read("out/a.rs") == printed && folder.read("out/b.rs").contains("from b.netschema"));

    assert_eq!(netschema(&folder, &["generate", "in/a.netschema", "-o", "./in/a.netschema"]).status, 2);
    assert_eq!(folder.read("in/a.netschema"), ARENA);
}
