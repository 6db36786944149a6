//! What the language's spellings mean, shown by the code that they generate.

use netschema_compiler::Builder;

use crate::{Folder, assert_has, code, generate};

const ARENA: &str = include_str!("arena.netschema");

#[track_caller]
fn assert_same(sugared: &str, plain: &str) {
    let (sugared, plain) = (code(sugared), code(plain));
    let difference = sugared.lines().zip(plain.lines()).find(|(a, b)| a != b);
    assert!(sugared == plain, "first difference: {difference:?}");
}

#[test]
fn generated_code_is_as_recorded() {
    insta::assert_snapshot!("arena", code(ARENA));
}

#[test]
fn flags_tuples_and_defaults_generate_what_is_recorded() {
    let schema = "flags Keys { Up, Fire = 1 << 8 } enum Side { Nobody = -1, Red } struct Health(u8);
        state Unit { keys: Keys [default = Up | Fire], pair: (u8 [bits = 3], duration), tags: set<Side> [max = 2],
                     health: Health [default = Health(5)], scratch: array<u16, 65536> [skip] }";
    insta::assert_snapshot!("types", code(schema));
}

#[test]
fn replication_attributes_generate_what_is_recorded() {
    let schema = "protocol P; object Hero [was = Player] {} enum Class { Knight [was = Fighter], Other [unknown] }
        state Clock [singleton, rate = 2, required] { host: ref<Hero> [rate = 1, was = owner], class: Class }";
    insta::assert_snapshot!("attributes", code(schema));
}

#[test]
fn arrays_that_are_large_only_together_go_to_the_heap() {
    let wide = "state Chunk { a: array<u16, 4096>, b: array<u16, 4096>, c: array<u16, 4096>, d: array<u8, 99> }";
    assert_has(code(wide), &["LargeArray<u16, 4096>", "pub d: [u8; 99]"]);
    let deep = "struct A { a: array<u8, 1000> } struct B { a: A, b: A, c: A, d: A, e: A } \
        state C { a: B, b: B, c: B, d: B, e: B }";
    assert_has(code(deep), &["LargeArray<u8, 1000>"]);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for saved in [
        format!("\u{FEFF}{ARENA}"),
        ARENA.replace('\n', "\r\n"),
        ARENA.replace('\n', "\r"),
        ARENA.replace('\n', "  \n\n"),
        ARENA.replace("    ", "\t"),
        ARENA.replace(" = ", "\u{A0}=\u{A0}"),
        ARENA.replace(",\n}", "\n}").replace(']', ",]"),
        ARENA.replace(": ", ": /* 体力 /* é */ */ ") + "// fin",
        format!("{ARENA}\u{1A}"),
    ] {
        assert_same(&saved, ARENA);
    }
}

#[test]
fn keywords_are_contextual() {
    let schema = "struct state { state: u8, rpc: u8, import: u8 } state input { const: state, object: state }";
    assert_has(code(schema), &["pub struct Input", "pub r#const: State"]);
}

#[test]
fn a_schema_may_have_its_own_use_for_a_built_in_name() {
    let schema =
        "const PI = 3; type duration = u8; struct set { flags: duration [default = PI] } state flags { a: set }";
    assert_has(code(schema), &["pub flags: u8", "Number::Int(3)", "pub a: Set", "pub struct Flags"]);
}

#[test]
fn a_spread_is_the_fields_that_it_names() {
    let schema = |fields| {
        format!(
            "struct A {{\n/// Doc.\nx: u8 [bits = 3] }} struct B {{ ..A, y: bool }} state S {{ {fields}, z: u8 }}
             enum E {{ V {{ {fields} }} }} rpc R({fields}) [to = server, reliable];"
        )
    };
    assert_same(&schema("..B"), &schema("\n/// Doc.\nx: u8 [bits = 3], y: bool"));
}

#[test]
fn a_shift_is_told_from_the_end_of_two_lists() {
    assert_same(
        "const N = 8 >> 1; state S { a: list<array<u8, (N >> 1)>> [max = N >> 2], b: array<u8, (N)> }",
        "state S { a: list<array<u8, 2> > [max = 1], b: array<u8, 4> }",
    );
}

#[test]
fn a_block_comment_documents_as_line_comments_do() {
    let schema = |docs| format!("{docs}\nstate A {{ a: u8, /** Next. */ b: u8 }}");
    let lines = schema("/// One.\n///\n/// Two.");
    for block in ["/** One.\n\n    Two. */", "/**\n * One.\n *\n * Two.\n */", "/**\n  One.\n\n  Two.\n**/"] {
        assert_same(&schema(block), &lines);
    }
    assert_has(code(lines), &["/// Next.\n    pub b"]);
    assert_same(&schema("/**/ /*** Ruled. ***/"), &schema(""));
    assert_eq!(generate("state A {} /** The end. */").unwrap().warnings, "");
}

#[test]
fn constants_are_folded_exactly() {
    for (expression, value) in [
        ("1 + 2 * 3", "7"),
        ("(1 + 2) * 3", "9"),
        ("10 - 3 - 2", "5"),
        ("1 << 2 + 1", "8"),
        ("-LATER * 2", "-8"),
        ("17 % 5", "2"),
        ("1 / 64", "0.015625"),
        ("0x10 + 1e1", "26"),
        ("1 | 6 & 3 << 1", "7"),
        ("-9 >> 1", "-5"),
        ("u8::MAX + i8::MIN", "127"),
        ("u64::MAX >> 60", "15"),
        ("2 * PI - TAU + PI", "3.141592653589793"),
    ] {
        let schema = |default| format!("state A {{ a: f64 [default = {default}] }} const LATER = 4;");
        assert_same(&schema(expression), &schema(value));
    }
}

#[test]
fn a_constant_can_be_any_value() {
    assert_same(
        r#"const R = -1..=1; const V = [0, 1, 0]; const T = "hi"; const B = true; const N = 2;
           state A { v: vec3 [range = (R, R, R), bits = 8, default = V], t: string [max = 4, default = T],
                     b: bool [default = B], n: array<u8, N>, m: array<u8, N * 2> }"#,
        r#"state A { v: vec3 [range = (-1..=1, -1..=1, -1..=1), bits = 8, default = (0, 1, 0)],
                     t: string [max = 4, default = "hi"], b: bool [default = true], n: array<u8, 2>, m: array<u8, 4> }"#,
    );
}

#[test]
fn only_typed_constants_are_exported() {
    let code = code("const FOLDED = 2; const maxHealth: u8 = FOLDED * 50;");
    assert_has(&code, &["pub const MAX_HEALTH: u8 = 100"]);
    assert!(!code.contains("FOLDED"));
}

#[test]
fn an_alias_is_its_definition_wherever_it_is_used() {
    const ALIASES: &str =
        "type Small = u8 [bits = 3]; type Smaller = Small [bits = 2]; type Few = list<Small> [max = 4];";
    for (sugared, plain) in [
        ("Small [notify]", "u8 [bits = 3, notify]"),
        ("Smaller", "u8 [bits = 2]"),
        ("Small [bits = 5]", "u8 [bits = 5]"),
        ("option<Small>", "option<u8> [bits = 3]"),
        ("array<Small, 2>", "array<u8, 2> [each(bits = 3)]"),
        ("array<Small, 2> [each(default = 1)]", "array<u8, 2> [each(bits = 3, default = 1)]"),
        ("Few [max = 9, each(default = 1)]", "list<u8> [max = 9, each(bits = 3, default = 1)]"),
        ("option<Few>", "option<list<u8>> [max = 4, each(bits = 3)]"),
        ("map<Small, Few> [max = 2]", "map<u8, list<u8>> [max = 2, key(bits = 3), each(max = 4, each(bits = 3))]"),
        ("list<u8 [bits = 3]> [max = 4]", "Few"),
    ] {
        let schema = |field| format!("{ALIASES} state A {{ a: {field} }}");
        assert_same(&schema(sugared), &schema(plain));
    }
}

#[test]
fn an_f32_constant_is_rounded_through_an_alias_too() {
    let schema = |ty| format!("type A = f32; type B = A; const C: {ty} = 0.1; state S {{ x: f64 [default = C] }}");
    assert_has(code(schema("f32")), &["0.10000000149"]);
    assert_same(&schema("B"), &schema("f32"));
}

#[test]
fn a_variant_is_named_through_an_alias_of_its_own_enum_only() {
    let schema =
        |owner| format!("enum E {{ A, B }} type F = E; type N = u8; state S {{ e: E [default = {owner}::B] }}");
    assert_same(&schema("F"), &schema("E"));
    assert_has(generate(schema("N")).unwrap_err(), &["expected a variant of `E`, found one of `N`"]);
}

#[test]
fn a_default_is_a_variant_only_for_an_enum() {
    let schema = |fields| format!("const B = 1; enum E {{ A, B }} state S {{ {fields} }}");
    assert_same(
        &schema("e: E [default = B], n: u8 [default = B]"),
        &schema("e: E [default = E::B], n: u8 [default = 1]"),
    );
}

#[test]
fn a_reply_is_encoded_alike_wherever_its_attributes_are() {
    for spelling in ["string [max = 8] [", "string [max = 8, ", "string [reply(max = 8), "] {
        assert_same(
            &format!("rpc Name() -> {spelling}to = server, reliable];"),
            "type Short = string [max = 8]; rpc Name() -> Short [to = server, reliable];",
        );
    }
}

#[test]
fn only_doc_comments_reach_the_code() {
    let code = code("/// First.\n// plain\n//// ruled\n/// Second.\nstate A {\n /// Third.\n a: u8 /* block */ }");
    assert_has(&code, &["/// First.\n/// Second.\n", "/// Third."]);
    assert!(["plain", "ruled", "block"].iter().all(|word| !code.contains(word)));
}

#[test]
fn a_file_that_two_others_import_appears_once() {
    let folder = Folder::new();
    folder.write("common/base.netschema", "struct Base { a: u8 }");
    folder.write("common/left.netschema", r#"import "base.netschema"; state Left { base: Base }"#);
    folder.write("right.netschema", r#"import ".\common\base.netschema"; state Right { base: Base, root: Root }"#);
    folder.write("unrelated.netschema", "not a schema");
    let root = r#"protocol P; import "common/left.netschema"; import "right.netschema"; struct Root {}"#;
    let generated = Builder::new().generate(folder.write("root.netschema", root)).unwrap();

    assert_eq!(generated.code.matches("pub struct Base ").count(), 1);
    let inputs = ["root.netschema", "common/left.netschema", "common/base.netschema", "right.netschema"];
    assert_eq!(generated.inputs, inputs.map(|name| folder.path(name)));
}
