//! Input that could hang or crash a compiler gets an error that names its cause.

use netschema_compiler::Builder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Folder, assert_has, code, generate};

#[track_caller]
fn rejects(schema: impl AsRef<[u8]>, parts: &[&str]) {
    assert_has(generate(schema).map(drop).unwrap_err(), parts);
}

/// `line` for each number below `count`, with that number for `#` and the next for `@`.
fn chain(count: usize, line: &str) -> String {
    (0..count)
        .map(|index| line.replace('#', &index.to_string()).replace('@', &(index + 1).to_string()) + "\n")
        .collect()
}

#[test]
fn a_missing_root_is_named() {
    let folder = Folder::new();
    assert_has(Builder::new().generate(folder.path("gone.netschema")).unwrap_err(), &["cannot find", "gone.netschema"]);
    assert_has(Builder::new().generate(folder.path("")).unwrap_err(), &["not a regular file"]);
}

#[test]
fn a_file_may_not_import_itself_by_any_path() {
    let folder = Folder::new();
    let root = folder.write("sub/a.netschema", r#"import "../sub/./a.netschema";"#);
    assert_has(Builder::new().generate(root).unwrap_err(), &["NS004", "cycle"]);
}

#[test]
fn wide_encodings_are_refused_with_or_without_a_mark() {
    for text in ["\u{FEFF}protocol A;", "protocol A;", "// A comment\r\nprotocol A;"] {
        let expected = ["NS002", "save it as UTF-8", "UTF-16", "UTF-32"];
        rejects(Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)), &expected);
        rejects(Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes)), &expected);
        rejects(Vec::from_iter(text.chars().flat_map(|it| u32::from(it).to_le_bytes())), &expected);
    }
}

#[test]
fn a_comment_may_hold_a_nul() {
    assert_eq!(generate("protocol A; // \0\n").unwrap().code, generate("protocol A;\n").unwrap().code);
}

#[test]
fn invalid_utf8_is_located() {
    rejects(b"protocol A;\r\n// caf\xE9\r\n", &["not valid UTF-8", "0xE9", "test.netschema:2:7"]);
    rejects(b"state \x1A\xE6\xE5 {}", &["not valid UTF-8", "0xE6", "test.netschema:1:8"]);
}

#[test]
fn large_files_are_refused() {
    rejects(vec![b' '; (4 << 20) + 1], &["larger than the limit of 4 MiB"]);
}

#[test]
fn long_names_and_lines_are_not_echoed() {
    let error = generate(format!("state A {{ a: {} }}", "x".repeat(100_000))).unwrap_err().to_string();
    assert_has(&error, &["longer than the limit of 255 bytes", "test.netschema:1:14"]);
    assert!(error.len() < 1000);
}

#[test]
fn deep_nesting_is_refused() {
    const DEPTH: usize = 20_000;
    for (start, open, close) in [
        ("const A = ", "(", ")"),
        ("const A = ", "-[", "]"),
        ("type A = ", "option<", ">"),
        ("type A = u8 [", "each(", ")"),
    ] {
        rejects(format!("{start}{}x{};", open.repeat(DEPTH), close.repeat(DEPTH)), &["deeper than the limit of 32"]);
    }
    rejects("/*".repeat(DEPTH), &["never closed"]);
    rejects(chain(5000, "type T# = T@;") + "type T5000 = u8;", &["deeper than the limit of 32"]);
    rejects(chain(5000, "struct S# { next: S@ }") + "struct S5000 {}", &["32 levels"]);
}

#[test]
fn deep_imports_are_refused() {
    let folder = Folder::new();
    for index in 0..40 {
        folder.write(&format!("{index}.netschema"), format!("import \"{}.netschema\";", index + 1));
    }
    assert_has(Builder::new().generate(folder.path("0.netschema")).unwrap_err(), &["deeper than the limit of 32"]);
}

#[test]
fn nesting_up_to_the_limit_is_accepted() {
    assert_has(code(format!("const A: u8 = {}7{};", "(".repeat(32), ")".repeat(32))), &["A: u8 = 7"]);
    assert_has(code(format!("state A {{ a: {}u8{} }}", "option<".repeat(30), ">".repeat(30))), &["struct A"]);
}

#[test]
fn unclosed_nesting_does_not_backtrack() {
    for open in ["const A = (", "type A = array<u8, ("] {
        rejects(format!("{open}{}1 !", "(".repeat(30)), &["NS010"]);
    }
    rejects(format!("type A = {}u8 !", "list<".repeat(32)), &["NS010"]);
}

#[test]
fn long_flat_input_needs_no_deep_stack() {
    assert_has(code(format!("const A: u32 = 0{};", " + 1".repeat(20_000))), &["A: u32 = 20"]);
    assert_has(code(format!("const A: i8 = {}5;", "-".repeat(20_001))), &["A: i8 = -5"]);
    assert_has(code(chain(900, "const C# = C@ + 1;") + "const C900 = 0; const A: u32 = C0;"), &["A: u32 = 900"]);
    rejects(chain(5000, "const C# = C@;") + "const C5000 = C0;", &["defined in terms of itself"]);
    rejects(chain(5000, "struct S# { next: S@ }") + "struct S5000 { first: S0 }", &["NS104"]);
}

#[test]
fn definitions_that_double_are_refused() {
    let aliases = chain(15, "type T# = map<T@, T@> [max = 1];") + "type T15 = u8;";
    rejects(aliases + &chain(100, "state S# { a: T0 }"), &["expand to more than the limit"]);
    rejects(chain(30, "struct S# { a: S@, b: S@ }") + "struct S30 {}", &["65,535 fields"]);
}

const SAMPLE: &str = include_str!("../../../schemas/sandbox.netschema");

/// Whatever `text` is, the compiler returns, and an error says where.
fn survives(text: impl AsRef<[u8]>) {
    if let Err(error) = generate(text) {
        assert_has(error, &["error[NS", "test.netschema:"]);
    }
}

fn token() -> impl Strategy<Value = &'static str> {
    const TOKENS: &str = "protocol import audience const type state struct enum object input rpc A B u8 f32 vec3 list \
        option array map range bits max each default to 0 1 1.5 1e 0x \"a\" \" { } ( ) [ ] < > , : ; = -> :: | ..= .. << \
        + - * / % // /// /* */ \n \r \t é \u{202E} \u{0} 🦀 \\";
    proptest::sample::select(Vec::from_iter(TOKENS.split(' ')))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_are_survived(bytes in any::<Vec<u8>>(), text in any::<String>()) {
        survives(bytes);
        survives(text);
    }

    #[test]
    fn any_tokens_are_survived(tokens in proptest::collection::vec(token(), 0..60), gap in " ?") {
        survives(tokens.join(&gap));
    }

    #[test]
    fn any_slip_in_a_real_schema_is_survived(at in 0..SAMPLE.len(), removed in 0..12_usize, inserted in token()) {
        let end = SAMPLE.len().min(at + removed);
        let text = [&SAMPLE[..at], inserted, &SAMPLE[end..]].concat();
        // The second error stops the run before the generator, which other tests cover.
        survives(text.replace("import \"common/chat.netschema\";", "const A: u8 = 256;"));
    }
}
