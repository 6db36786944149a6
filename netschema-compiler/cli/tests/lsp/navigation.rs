//! Going to a definition, finding references and renaming.

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::support::assert_has;

const GAME: &str = "game.netschema";
const FILES: [(&str, &str); 3] = [
    (
        GAME,
        "protocol Game; import \"base.netschema\";
audience team; const Idle = 1;
state Unit { ..Base, /* 🦀 */ stance: Pose [default = Idle, audience = owner | team], level: u8 [default = Idle] }
state More { all: array<Stance, LEN> [each(default = Stance::Idle)], boss: ref<Player>, keys: Keys [default = Keys::Up] }
state Homes { home: Wide [default = Wide { x: LEN }], pair: (Stance, Stance) [default = (Walking, Stance::Idle)] }
object Player { unit: Unit }
rpc Wave() [on = Player, to = team, unreliable, channel = team];",
    ),
    (
        "base.netschema",
        "const LEN = 2;
enum Stance { Walking, Idle }
type Pose = option<Stance>;
struct Base { x: i16 [range = 0..=LEN * 2] }
struct Wide { ..Base }
flags Keys { Up, Down }",
    ),
    ("lobby.netschema", "protocol Lobby; import \"base.netschema\";\nstate Seat { stance: Stance [default = Idle] }"),
];

fn rename(editor: &mut Editor, file: &str, marked: &str, name: &str) -> Value {
    let mut params = editor.at(file, marked);
    params["newName"] = json!(name);
    editor.request("textDocument/rename", params)
}

#[test]
fn every_kind_of_name_leads_to_its_definition() {
    let mut editor = Editor::with(&FILES);
    assert_eq!(editor.diagnostics(GAME), [""; 0]);
    for (marked, expected) in [
        ("\"ba$se.netschema", "base.netschema:1 "),
        ("..$Base", "base.netschema:4 Base"),
        ("stance: Pose$", "base.netschema:3 Pose"),
        ("Pose [default = $Idle", "base.netschema:2 Idle"),
        ("u8 [default = $Idle", "game.netschema:2 Idle"),
        ("owner | $team", "game.netschema:2 team"),
        ("Stance, $LEN>", "base.netschema:1 LEN"),
        ("$Stance::Idle", "base.netschema:2 Stance"),
        ("Stance::$Idle", "base.netschema:2 Idle"),
        ("ref<$Player>", "game.netschema:6 Player"),
        ("Keys::$Up", "base.netschema:6 Up"),
        ("= $Wide {", "base.netschema:5 Wide"),
        ("{ $x: LEN", "base.netschema:4 x"),
        ("($Walking, ", "base.netschema:2 Walking"),
        ("on = $Player", "game.netschema:6 Player"),
        ("to = $team", "game.netschema:2 team"),
    ] {
        let location = editor.ask("textDocument/definition", editor.at(GAME, marked));
        assert_eq!(editor.place(&location), expected, "{marked}");
    }
    for marked in ["channel = $team", "level: $u8", "/* $🦀"] {
        assert!(editor.ask("textDocument/definition", editor.at(GAME, marked)).is_null(), "{marked}");
    }
}

#[test]
fn a_constant_hides_a_variant_inside_a_default_that_has_parts() {
    let mut editor =
        Editor::with(&[(GAME, "enum E { A }\nconst A = 1;\nstate S { pair: (E, E) [default = (A, E::A)] }")]);
    let location = editor.ask("textDocument/definition", editor.at(GAME, "($A, "));
    assert_eq!(editor.place(&location), "game.netschema:2 A");
}

#[test]
fn the_sound_fields_of_a_broken_item_still_lead_somewhere() {
    let mut editor = Editor::with(&[(GAME, "struct A {}\nstate S [oops oops] { first: ,\n a: A,\n last u8 }")]);
    let location = editor.ask("textDocument/definition", editor.at(GAME, "a: $A"));
    assert_eq!(editor.place(&location), "game.netschema:1 A");
}

#[test]
fn references_come_from_every_schema_that_has_the_declaration() {
    let mut editor = Editor::with(&FILES);
    let uses = ["game.netschema:3 Idle", "game.netschema:4 Idle", "game.netschema:5 Idle", "lobby.netschema:2 Idle"];
    for declaration in [&[][..], &["base.netschema:2 Idle"]] {
        let mut params = editor.at(GAME, "Stance::$Idle");
        params["context"] = json!({ "includeDeclaration": !declaration.is_empty() });
        let found = editor.ask("textDocument/references", params);
        assert_eq!(
            Vec::from_iter(found.as_array().unwrap().iter().map(|it| editor.place(it))),
            [declaration, &uses].concat()
        );
    }
}

#[test]
fn renaming_changes_every_use_and_nothing_else() {
    let mut editor = Editor::with(&FILES);
    let range = editor.ask("textDocument/prepareRename", editor.at(GAME, "Stance::Id$le"));
    assert_eq!(editor.slice(GAME, &range), "Idle");
    assert!(editor.ask("textDocument/prepareRename", editor.at(GAME, "level: $u8")).is_null());

    for (marked, name) in [
        ("Stance::$Idle", "Still"),
        ("<$Stance", "Gait"),
        ("| $team", "squad"),
        ("{ $x:", "east"),
        ("<$Player", "Hero"),
    ] {
        let response = rename(&mut editor, GAME, marked, name);
        editor.apply(&response["result"]);
    }
    assert_eq!(editor.diagnostics(GAME), [""; 0]);
    let kept = ["const Idle = 1", "u8 [default = Idle]", "channel = team"];
    assert_has(editor.text(GAME), &[&kept[..], &["Gait::Still", "to = squad", "{ east: LEN }", "on = Hero"]].concat());
    assert_has(editor.text("lobby.netschema"), &["stance: Gait [default = Still]"]);
}

#[test]
fn a_flag_is_renamed_where_it_has_its_rust_name() {
    let mut editor = Editor::with(&[(GAME, "flags K { NextUp } state S { k: K [default = K::NEXT_UP] }")]);
    let response = rename(&mut editor, GAME, "{ $NextUp", "Jump");
    editor.apply(&response["result"]);
    assert_eq!(editor.text(GAME), "flags K { Jump } state S { k: K [default = K::Jump] }");
}

#[test]
fn a_renaming_that_would_do_harm_is_refused() {
    let mut editor = Editor::with(&FILES);
    for (marked, name, reason) in [
        ("<$Stance", "two words", "is not a name"),
        ("<$Stance", "", "is not a name"),
        ("<$Stance", "Seat", "`Seat` is declared twice"),
        ("<$Stance", "u8", "cannot rename"),
        ("Stance::$Idle", "walking", "are both `Walking` in Rust"),
        ("level: $u8", "byte", "no name"),
    ] {
        assert_has(&rename(&mut editor, GAME, marked, name)["error"]["message"], &[reason]);
    }

    editor.set("lobby.netschema", "import \"base.netschema\"; state Seat { stance Stance }");
    assert_has(&rename(&mut editor, GAME, "<$Stance", "Gait")["error"]["message"], &["may hide a use"]);

    editor.set(GAME, "const THREE = 3; state S { a: f32 [range = -THREE..=PI, bits = 8] }");
    assert_has(&rename(&mut editor, GAME, "$THREE", "PI")["error"]["message"], &["what a name refers to"]);
}
