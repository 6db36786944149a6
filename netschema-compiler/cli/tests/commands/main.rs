//! The commands of the `netschema` program.

mod c;
mod compatible;
mod csharp;
mod paths;
#[path = "../support/mod.rs"]
mod support;
mod typescript;

use std::io::Write;

use netschema_compiler::Builder;
use serde_json::{Value, json};
use support::{Folder, assert_has, folder};

const ARENA: &str = include_str!("../../../tests/schema/arena.netschema");

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn netschema(folder: &Folder, arguments: &[&str]) -> Run {
    piped(folder, arguments, "")
}

fn piped(folder: &Folder, arguments: &[&str], stdin: &str) -> Run {
    let mut child = folder.program(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn real_schemas() -> [String; 4] {
    ["shooter", "blocks", "sandbox", "common/chat"]
        .map(|name| format!("{}/../../schemas/{name}.netschema", env!("CARGO_MANIFEST_DIR")))
}

#[test]
fn the_real_schemas_are_clean_and_formatted() {
    for command in [&["check"][..], &["fmt", "--check"]] {
        let run = netschema(&folder(&[]), &[command, &real_schemas().each_ref().map(String::as_str)].concat());
        assert_eq!((run.status, run.stdout + &run.stderr), (0, String::new()));
    }
}

#[test]
fn check_goes_through_every_file_and_fails_only_on_errors() {
    let folder = folder(&[("good", ARENA), ("bad", "state A { a: u9 }"), ("warned", "object A {}")]);
    let run = netschema(&folder, &["check", "bad", "gone", "good"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert_has(run.stderr, &["bad:1:14", "cannot find the file `gone`"]);

    let run = netschema(&folder, &["check", "warned"]);
    assert_eq!(run.status, 0);
    assert_has(run.stderr, &["warning[NS951]"]);
}

#[test]
fn check_prints_json() {
    let folder = folder(&[("bad", "const A = 1;\nconst A = 2;\nstate B { b: boool }")]);
    let run = netschema(&folder, &["check", "--json", "bad"]);
    let lines: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((run.status, lines.len(), run.stderr.as_str()), (1, 2, ""));
    assert_eq!(lines[0]["labels"][0]["line"], 1);
    let expected = json!({
        "severity": "error", "code": "NS102", "message": "cannot find the type `boool`", "suggestion": "bool",
        "file": "bad", "line": 3, "column": 14, "end_line": 3, "end_column": 19, "help": null, "labels": [],
    });
    assert_eq!(lines[1], expected);
}

#[test]
fn generate_prints_what_a_build_writes() {
    let folder = folder(&[("test.netschema", ARENA)]);
    let run = netschema(&folder, &["generate", "test.netschema"]);
    assert!(run.status == 0 && run.stdout == Builder::new().generate(folder.path("test.netschema")).unwrap().code);
}

#[test]
fn import_paths_and_extern_types_can_be_given() {
    let folder = folder(&[("lib/a", "struct A {}"), ("p", r#"protocol P; import "a"; state S { a: A, c: Color }"#)]);
    assert_eq!(netschema(&folder, &["check", "p"]).status, 1);
    let run = |command| netschema(&folder, &[command, "p", "-I", "lib", "--extern", "Color=crate::Rgb"]);
    assert_has(run("generate").stdout, &["pub c: crate::Rgb"]);
    assert_has(run("describe").stderr, &["depends on extern types"]);
}

#[test]
fn describe_prints_tables() {
    let [_, _, sandbox, _] = real_schemas();
    insta::assert_snapshot!("describe", netschema(&folder(&[]), &["describe", &sandbox]).stdout);
}

#[test]
fn describe_prints_json() {
    let schema = "protocol P; enum E { A, B }
        state S { x: f32 [range = 0..=1, step = 0.25, audience = owner], e: option<E> }
        rpc R() [to = server, reliable, rate = 0.1];";
    let folder = folder(&[("p", schema)]);
    let described: Value = serde_json::from_str(&netschema(&folder, &["describe", "--json", "p"]).stdout).unwrap();
    assert_eq!((&described["file"], &described["protocol"]), (&json!("p"), &json!("P")));
    let fingerprint = format!("fingerprint {}", described["fingerprint"].as_str().unwrap());
    assert_has(netschema(&folder, &["describe", "p"]).stdout, &[&fingerprint]);

    let (state, rpc) = (&described["items"][0], &described["items"][1]);
    assert_eq!((&state["kind"], &state["name"], &state["bits"]), (&json!("state"), &json!("S"), &json!(5)));
    assert_eq!((&state["fields"][0]["bits_vary"], &state["fields"][1]["variants"]), (&json!(true), &json!(["A", "B"])));
    let x = &state["fields"][2];
    assert_eq!((&x["path"], &x["bits"], &x["audience"]), (&json!("x"), &json!(3), &json!("owner")));
    assert!((x["worst_error"].as_f64().unwrap() - 0.125).abs() < 1e-6);
    let attributes = json!({ "to": "server", "from": "owner", "reliable": true, "ordered": true, "rate": 0.1 });
    assert_eq!(rpc["attributes"], attributes);
}

#[test]
fn diff_names_a_renamed_variant_wherever_it_is_used() {
    let old = "enum Stance { Standing, Crouching } state S { all: list<Stance> [max = 2] }
        rpc Ask() -> Stance [to = server, reliable];";
    let run =
        netschema(&folder(&[("old", old), ("new", &old.replace("Crouching", "Ducking"))]), &["diff", "old", "new"]);
    assert_eq!(run.status, 1);
    assert_has(run.stdout, &["S.all\n  - all[]::Crouching\n  + all[]::Ducking\n", "- (reply)::Crouching\n"]);
}

#[test]
fn diff_ignores_what_is_not_on_the_wire() {
    let reordered: Vec<_> = ARENA.split("\n\n").collect::<Vec<_>>().into_iter().rev().collect();
    let new = reordered.join("\n// a comment\n").replace(", interpolate", "").replace("MAX_HEALTH", "FULL");
    let run = netschema(&folder(&[("old", ARENA), ("new", &new)]), &["diff", "old", "new"]);
    assert_eq!(run.status, 0);
    assert_has(run.stdout, &["the wire is the same"]);
}

#[test]
fn diff_names_each_change() {
    let new = ARENA
        .replace("step = 0.01", "step = 0.02")
        .replace("[audience = owner]", "")
        .replace("name: string", "title: string")
        .replace("state Stunned {}", "state Burning {}")
        .replace("[to = server, reliable]", "[to = server, unreliable]");
    let run = netschema(&folder(&[("old", ARENA), ("new", &new)]), &["diff", "old", "new"]);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!("diff", run.stdout);
}

#[test]
fn fmt_rewrites_a_file_and_keeps_its_line_endings() {
    let messy = "\u{FEFF}state   A{a:u8}// note\r\n";
    let folder = folder(&[("a", messy)]);
    let contents = || folder.read("a");

    let run = netschema(&folder, &["fmt", "--check", "a"]);
    assert_eq!((run.status, run.stdout.as_str(), contents().as_str()), (1, "a is not formatted\n", messy));
    assert_eq!(netschema(&folder, &["fmt", "a"]).status, 0);
    assert_eq!(contents(), "\u{FEFF}state A { a: u8 } // note\r\n");
    assert_eq!(netschema(&folder, &["fmt", "--check", "a"]).status, 0);
}

#[test]
fn fmt_leaves_a_file_that_does_not_parse_and_goes_on() {
    let folder = folder(&[("broken", "state   A { a u8 }"), ("unchecked", "state   B { b: Unknown }")]);
    assert_eq!(netschema(&folder, &["fmt", "broken", "unchecked"]).status, 2);
    assert_eq!(folder.read("broken"), "state   A { a u8 }");
    assert_eq!(folder.read("unchecked"), "state B { b: Unknown }\n");
}

#[test]
fn clamp_and_infinite_are_described_and_compared() {
    let new = "type Gold = i32 [range = 0..=100, clamp];
state A { gold: Gold, far: vec2 [infinite], levels: list<f32> [max = 2, each(range = 0..=1, bits = 4, clamp)] }
";
    let old = new.replace(", clamp", "").replace(" [infinite]", "");
    let folder = folder(&[("old", &old), ("new", new)]);
    let parts = ["0..=100, clamp", "2 x f32, infinite", "f32 0..=1 by 0.0666667, clamp"];
    assert_has(netschema(&folder, &["describe", "new"]).stdout, &parts);
    let run = netschema(&folder, &["diff", "old", "new"]);
    assert_eq!(run.status, 1);
    assert_has(run.stdout, &parts);
    assert_eq!(netschema(&folder, &["fmt", "--check", "new"]).status, 0);
}

#[test]
fn rates_singletons_positions_and_kinds_are_described_and_compared() {
    let new = "protocol P;
object Player {}
state Clock [singleton, rate = 0.5] { seconds: u16 }
state Stats { friend: option<ref<Player>>, ping: u16 [rate = 1] }
rpc Blast(x: i8 [position], y: i8 [position]) [to = all, unreliable, global];
";
    let removed = [" [singleton, rate = 0.5]", "<Player>", " [rate = 1]", " [position]"];
    let folder = folder(&[("old", &removed.iter().fold(new.to_owned(), |old, it| old.replace(it, ""))), ("new", new)]);
    let (described, compared) = (netschema(&folder, &["describe", "new"]), netschema(&folder, &["diff", "old", "new"]));
    assert_eq!(compared.status, 1);
    insta::assert_snapshot!("attributes", format!("{}\n{}", described.stdout, compared.stdout));
    assert_eq!(netschema(&folder, &["fmt", "--check", "new"]).status, 0);
}

#[test]
fn an_infinite_default_implies_infinite() {
    let folder = folder(&[("a", "input A { far: f32 [default = 1e39] }")]);
    assert_has(netschema(&folder, &["describe", "a"]).stdout, &["f32, infinite, default inf"]);
}

const TYPES: &str = include_str!("../../../../tests/schemas/types.netschema");

#[test]
fn flags_sets_tuples_durations_and_defaults_are_described() {
    let folder = folder(&[("types", TYPES)]);
    insta::assert_snapshot!("describe_types", netschema(&folder, &["describe", "types"]).stdout);
    assert_eq!(netschema(&folder, &["fmt", "--check", "types"]).status, 0);
}

#[test]
fn diff_sees_what_a_peer_would_notice_and_nothing_else() {
    let diff = |from: &str, to: &str| {
        assert!(TYPES.contains(from), "{from}");
        netschema(&folder(&[("old", TYPES), ("new", &TYPES.replace(from, to))]), &["diff", "old", "new"])
    };
    for (from, to) in [
        ("Blue = 7", "Blue = 8"),
        ("{ Up, Down, Fire }", "{ Fire, Down = 1 << 9, Up }"),
        ("..Base,", "y: i16, x: i16,"),
        ("scratch: u32 [skip]", "other: string [skip]"),
        ("default = Base { x: 1, y: -2 }", "default = { y: -2, x: 1.0 }"),
    ] {
        assert_eq!(diff(from, to).status, 0, "{to}");
    }
    for (from, to, line) in [
        ("{ Up, Down, Fire }", "{ Up, Duck, Fire }", "+ keys::DUCK"),
        ("set<u16>", "list<u16>", "- tags: set, max 8"),
        ("(u8 [bits = 3], bool)", "(u8 [bits = 4], bool)", "+ pair.0: 0..=15"),
        ("duration [range = 0..=60, step = 0.05]", "f64 [range = 0..=60, step = 0.05]", "- cooldown: duration 0..=60"),
        ("default = [1, 2, 3]", "default = [1, 2, 4]", "+ stats: array of 3, default [1, 2, 4]"),
        ("range = 0..=1000, step = 10", "range = 0..=2000, step = 20", "+ gold: 0..=2000 by 20"),
    ] {
        let run = diff(from, to);
        assert_eq!(run.status, 1, "{to}");
        assert_has(run.stdout, &[line]);
    }
}
