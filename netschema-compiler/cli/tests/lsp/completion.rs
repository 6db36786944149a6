//! What is offered in each place, in items that do not parse yet.

use crate::editor::Editor;

const GAME: &str = "game.netschema";
const BASE: &str = "audience team; const LEN = 2; enum Stance { Idle, Prone } flags Keys { Up } type Pose = Stance;
    struct Base { x: i16 } state Body {} object Player {}";

#[test]
fn the_offers_suit_the_place() {
    let mut editor =
        Editor::with(&[(GAME, ""), ("base.netschema", BASE), ("lib/more.netschema", ""), ("notes.txt", "")]);
    // The text with its cursor, some of what is offered, and some of what is not.
    for (marked, offered, withheld) in [
        ("$", "state flags rpc", "u8"),
        ("state A {} sta$", "state", "Stance"),
        ("state A { a: $ }", "u8 list set duration Stance Keys Pose Base", "state LEN Player"),
        ("state A { a: u8, /* 🦀 */ b: St$", "Stance", "range"),
        ("state A { a: map<u8, ($", "u8 Base", "LEN"),
        ("state A { a: array<u8, $> }", "LEN", "range"),
        ("state A { a: ref<$> }", "Player", "u8 Base"),
        ("state A { ..$ }", "Base", "u8 Stance"),
        ("struct A($", "u8", "range"),
        ("enum A { B($) }", "u8", "range"),
        ("object A { a: $ }", "Body", "u8 Base"),
        ("type A = $", "u8 Base", "LEN"),
        ("rpc A() -> $", "bool", "to"),
        ("state A [$] {}", "singleton rate authority", "range to"),
        ("state A { a: u8 [bits = 3, $] }", "range notify rate skip", "to pulse via singleton"),
        ("state A { a: list<u8> [each($)] }", "bits", "notify"),
        ("input A { a: bool [$", "pulse", "notify"),
        ("enum A { B = 1 [$] }", "default", "range LEN"),
        ("rpc A(a: vec3 [$", "position step", "to"),
        ("rpc A(a: u8) [$];", "to reliable", "range returns"),
        ("rpc A() [to = $];", "server all team", "LEN"),
        ("rpc A() [on = $];", "Player Body", "team"),
        ("state A [level = $] {}", "foreground", "LEN"),
        ("state A [audience = owner | $] {}", "others team", "server"),
        ("state A { a: f32 [range = (0..=$", "LEN PI", "u8 range"),
        ("state A { a: option<Pose> [default = $] }", "Idle Prone", "Up"),
        ("state A { a: array<Stance, LEN> [default = [Idle, $", "Prone", "range"),
        ("state A { a: bool [default = $] }", "true", "LEN"),
        ("state A { a: Keys [default = Keys::$] }", "Up", "Idle LEN"),
        ("const A: u8 = 1 + u8::$", "MIN MAX", "LEN"),
        ("import \"$\";", "base.netschema lib/", "notes.txt game.netschema"),
        ("import \"lib/mo$", "more.netschema", "base.netschema"),
    ] {
        let text = format!("import \"base.netschema\";\n{marked}");
        editor.set(GAME, &text.replace('$', ""));
        let items = editor.ask("textDocument/completion", editor.at(GAME, &text));
        let labels = Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()));
        assert!(offered.split(' ').all(|word| labels.contains(&word)), "{marked}: {labels:?}");
        assert!(!withheld.split(' ').any(|word| labels.contains(&word)), "{marked}: {labels:?}");
    }
}

#[test]
fn nothing_is_offered_in_comments_strings_or_new_names() {
    let mut editor = Editor::with(&[(GAME, "")]);
    for marked in
        ["// a: $", "state A { a: /* $ */ u8 }", "const A = \"$\";", "state $", "state A { a$", "const A = 1.$"]
    {
        editor.set(GAME, &marked.replace('$', ""));
        assert_eq!(editor.ask("textDocument/completion", editor.at(GAME, marked)), serde_json::json!([]), "{marked}");
    }
}
