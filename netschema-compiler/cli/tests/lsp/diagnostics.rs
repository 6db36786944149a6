//! Diagnostics as the user types, and their quick fixes.

use serde_json::json;

use crate::editor::Editor;
use crate::support::assert_has;

const GAME: &str = "game.netschema";
const PART: &str = "common é/part.netschema";
const ROOT: &str = "protocol Game; import \"common é/part.netschema\"; struct Given {} state S { part: Part }";
const NONE: [&str; 0] = [];

#[test]
fn they_follow_the_buffer_and_not_the_disk() {
    let mut editor = Editor::with(&[(GAME, "state A { a: u8 }")]);
    assert_eq!(editor.diagnostics(GAME), NONE);

    // No request is needed for them to come.
    editor.set(GAME, "state A { a: u9 }");
    let published = editor.receive()["params"].take();
    assert_eq!(published["diagnostics"][0]["severity"], 1);
    assert_has(&published["diagnostics"][0]["message"], &["cannot find the type `u9`", "did you mean `u8`?"]);

    editor.set(GAME, "object A {}");
    let warned = editor.published(GAME);
    assert_eq!(
        (&warned["diagnostics"][0]["code"], &warned["diagnostics"][0]["severity"]),
        (&json!("NS951"), &json!(2))
    );
    assert!(warned["version"].as_i64() > published["version"].as_i64());

    editor.close(GAME);
    assert_eq!(editor.diagnostics(GAME), NONE);
}

#[test]
fn columns_count_utf16_whatever_the_line_endings() {
    let mut editor = Editor::with(&[(GAME, "\u{FEFF}/* é🦀 */ state A { a: u9 }\r\n/* 🦀🦀 */ state B { b: u7 }\r\n")]);
    assert_eq!(editor.diagnostics(GAME), ["NS102 u9", "NS102 u7"]);
    assert_eq!(editor.published(GAME)["diagnostics"][1]["range"]["start"], json!({ "line": 1, "character": 24 }));
}

#[test]
fn one_item_can_have_several_syntax_errors() {
    let mut editor = Editor::with(&[(GAME, "state A {\n a u8,\n b: 7,\n c: u8\n d: u8 }\nstate B { a: A, b: u9 }")]);
    assert_eq!(editor.diagnostics(GAME), ["NS010 u8", "NS010 7", "NS010 d", "NS102 u9"]);
}

#[test]
fn an_imported_file_is_checked_as_a_part_of_its_root_file() {
    let mut editor = Editor::with(&[(PART, "struct Part { given: Given }"), (GAME, ROOT)]);
    assert_eq!(editor.diagnostics(PART), NONE);

    editor.set(PART, "struct Piece { given: Given }\nstruct Given {}");
    assert_eq!(editor.diagnostics(GAME), ["NS100 Given", "NS102 Part"]);
    let related = editor.published(GAME)["diagnostics"][0]["relatedInformation"][0].take();
    assert_eq!(editor.place(&related["location"]), format!("{PART}:2 Given"));

    editor.close(PART);
    assert_eq!(editor.diagnostics(GAME), NONE);
}

#[test]
fn a_file_that_two_schemas_import_has_each_diagnostic_once() {
    let mut editor = Editor::with(&[(PART, "struct Part { a: u9 }"), (GAME, ROOT), ("lobby.netschema", ROOT)]);
    assert_eq!(editor.diagnostics(PART), ["NS102 u9"]);
}

#[test]
fn an_import_may_be_a_buffer_that_was_never_saved() {
    let mut editor = Editor::with(&[(GAME, "import \"new.netschema\"; state S { a: New }")]);
    assert_eq!(editor.diagnostics(GAME), ["NS001 \"new.netschema\""]);
    editor.set("new.netschema", "struct New {}");
    assert_eq!(editor.diagnostics(GAME), NONE);
}

#[test]
fn typing_an_import_makes_a_root_file_a_part() {
    let mut editor = Editor::with(&[(PART, "struct Part { given: Given }"), (GAME, "protocol Game;")]);
    editor.set(GAME, "protocol Game;");
    assert_eq!(editor.diagnostics(PART), ["NS102 Given"]);
    editor.set(GAME, ROOT);
    assert_eq!(editor.diagnostics(PART), NONE);
}

#[test]
fn a_change_on_disk_is_seen() {
    let mut editor = Editor::with(&[(GAME, ROOT), (PART, "struct Part {}")]);
    assert_eq!(editor.diagnostics(PART), NONE);
    assert_has(&editor.heard[0], &["client/registerCapability", "**/*.netschema"]);

    editor.folder.write(PART, "struct Part { a: u9 }");
    editor.tell("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri(PART), "type": 2 }] }));
    assert_eq!(editor.diagnostics(PART), ["NS102 u9"]);
}

#[test]
fn import_paths_and_extern_types_can_be_given() {
    let files = [("lib/a.netschema", "struct A {}")];
    let mut editor = Editor::spawn(&files, &["--stdio", "-I", "lib", "--extern", "Color=crate::Rgb"]).initialized();
    editor.set(GAME, "import \"a.netschema\"; state S { a: A, color: Color, b: B }");
    assert_eq!(editor.diagnostics(GAME), ["NS102 B"]);
}

#[test]
fn each_suggestion_is_a_quick_fix() {
    let fixed = "import \"items.netschema\";\n/* 🦀 */ state S { a: Item, b: u8 [range = 0..=LIMIT] }";
    let mut editor = Editor::with(&[(GAME, fixed), ("items.netschema", "struct Item {} const LIMIT = 9;")]);
    for (right, wrong) in [
        ("items.n", "itmes.n"),
        ("Item", "Itme"),
        ("range", "rnage"),
        ("..=", ".."),
        ("LIMIT", "LIMT"),
        ("state", "stat"),
    ] {
        editor.set(GAME, &fixed.replace(right, wrong));
        let mut params = editor.at(GAME, &format!("${wrong}"));
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        params["context"] = json!({ "diagnostics": [] });
        let fixes = editor.ask("textDocument/codeAction", params.clone());
        assert_eq!((fixes.as_array().unwrap().len(), &fixes[0]["kind"]), (1, &json!("quickfix")), "{wrong}");

        params["context"]["only"] = json!(["refactor"]);
        assert!(editor.ask("textDocument/codeAction", params).is_null());
        editor.apply(&fixes[0]["edit"]);
        assert_eq!(editor.text(GAME), fixed);
    }
}
