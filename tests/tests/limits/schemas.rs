//! What a schema may declare.

use netschema_compiler::Builder;

use crate::retained::retained;

/// Compiles the first of some files, which are named by their index.
fn compile(files: &[String]) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    for (index, text) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.netschema")), text).unwrap();
    }
    Builder::new().generate(folder.path().join("0.netschema")).map(drop).map_err(|error| error.to_string())
}

/// Asserts that the files for `limit` compile, and that those for one more get the error `past`.
#[track_caller]
fn assert_limit<const N: usize>(limit: usize, past: &str, files: impl Fn(usize) -> [String; N]) {
    assert_eq!(compile(&files(limit)), Ok(()));
    let error = compile(&files(limit + 1)).unwrap_err();
    assert!(error.contains(past), "{error}");
}

/// `pattern` so many times, with its number for `#`.
fn numbered(count: usize, pattern: &str) -> String {
    (0..count).map(|index| pattern.replace('#', &index.to_string())).collect()
}

#[test]
fn files_are_bounded_each_and_together() {
    // Lines are ended alike before they are counted or parsed, so a mark at the end of a file costs no time.
    assert_limit(4 << 20, "limit of 4 MiB", |len| ["\u{1A}".repeat(len)]);
    let imports = numbered(5, "import \"#.netschema\";").replace("import \"0.netschema\";", "");
    let comment = |len: usize| format!("//{}", "x".repeat(len - 2));
    assert_limit(16 << 20, "limit of 16 MiB", |len| {
        let last = "\u{1A}".repeat(len - (12 << 20) - imports.len());
        [imports.clone(), comment(4 << 20), comment(4 << 20), comment(4 << 20), last]
    });
}

#[test]
fn nesting_is_bounded() {
    let past = "deeper than the limit of 32";
    assert_limit(32, past, |depth| [format!("const A: u8 = {}7{};", "(".repeat(depth), ")".repeat(depth))]);
    assert_limit(32, past, |depth| {
        std::array::from_fn::<_, 34, _>(|file| match file < depth {
            true => format!("import \"{}.netschema\";", file + 1),
            false => String::new(),
        })
    });
}

#[test]
fn a_type_is_only_so_deep() {
    assert_limit(32, "32 levels", |depth| {
        let levels = (0..depth).map(|level| format!("struct S{level} {{ next: S{} }}", level + 1));
        [levels.collect::<String>() + &format!("struct S{depth} {{}}")]
    });
}

#[test]
fn a_name_is_only_so_long() {
    assert_limit(255, "255 bytes", |len| [format!("state A {{ {}: u8 }}", "x".repeat(len))]);
}

#[test]
fn a_protocol_has_only_so_many_members() {
    assert_limit(30, "at most 30 audiences", |count| [format!("protocol P; {}", numbered(count, "audience a#;"))]);
    // Generating this many takes long, so it is enough that only the last of each is blamed.
    let members = "state S# {} object O# {} input I# {} rpc R#() [to = server, reliable];\n";
    let error = compile(&[format!("protocol P; {}", numbered(4097, members))]).unwrap_err();
    let counts = ["error[", "at most 4096 ", "0.netschema:4097:"].map(|part| error.matches(part).count());
    assert_eq!(counts, [4; 3], "{error}");
}

#[test]
fn a_collection_is_only_so_long() {
    assert_limit(4 << 20, "4,194,304", |max| [format!("state A {{ a: list<bool> [max = {max}] }}")]);
    assert_limit(4 << 20, "4,194,304", |len| [format!("state A {{ a: array<bool, {len}> }}")]);
}

#[test]
fn a_value_is_only_so_large() {
    let with_flags = |field: &str, flags| [format!("state A {{ a: {field}, {} }}", numbered(flags, "b#: bool,"))];
    assert_limit(0, "more than 4 MiB", |flags| with_flags("array<u8, 4194304>", flags));
    // A collection has two numbers of its own.
    assert_limit(2, "more than 64 MiB", |flags| with_flags("array<array<bool, 4>, 4194303>", flags));
}

#[test]
fn a_type_has_only_so_many_numbers_and_fields() {
    let table = |cell: &str, columns, rows, more| {
        let (cells, rows) = (numbered(columns, &format!("c#: {cell},")), numbered(rows, "r#: Row,"));
        [format!("struct Empty {{}} struct Row {{ {cells} }} state A {{ {rows} {} }}", numbered(more, "b#: bool,"))]
    };
    assert_limit(0, "16,384 numbers", |more| table("array<u8, 16>", 16, 64, more));
    assert_limit(0, "65,535 fields", |more| table("Empty", 254, 257, more));
}

#[test]
fn compiling_retains_little_for_each_field() {
    let fields = numbered(50, "a#: u8, b#: vec3 [range = 0..=1, bits = 8], c#: list<quat> [max = 4],");
    let bytes = retained(|| compile(&[format!("protocol P; state A {{ {fields} }}")]).unwrap());
    assert!(bytes < 150 * 2048, "{bytes}");
}

#[test]
fn flags_and_tuples_have_only_so_many_parts() {
    assert_limit(64, "one of 64 bits", |count| [format!("flags F {{ {} }}", numbered(count, "F#,"))]);
    assert_limit(12, "at most 12 elements", |count| [format!("struct S {{ a: ({}) }}", numbered(count, "u8,"))]);
}
