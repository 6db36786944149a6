//! A session's phases, and messages that are not what they should be.

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::support::assert_has;

const GAME: &str = "game.netschema";

#[test]
fn a_session_has_its_phases() {
    let mut editor = Editor::spawn(&[], &[]);
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" }))["error"]["code"], -32002);
    assert_eq!(editor.request("initialize", json!(7))["error"]["code"], -32602);
    let mut editor = editor.initialized();
    assert_eq!(editor.request("initialize", json!({}))["error"]["code"], -32600);
    assert_eq!(editor.request("textDocument/moniker", json!({}))["error"]["code"], -32601);
    assert!(editor.ask("shutdown", Value::Null).is_null());
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" }))["error"]["code"], -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.end(), (Some(0), String::new()));

    let mut editor = Editor::spawn(&[], &[]).initialized();
    editor.tell("exit", Value::Null);
    assert_eq!(editor.end(), (Some(1), String::new()));
}

#[test]
fn without_a_folder_the_root_file_is_found_beside_the_open_one() {
    let mut editor = Editor::spawn(&[(GAME, "import \"part.netschema\"; struct Given {}")], &[]);
    editor.ask("initialize", json!({ "capabilities": {} }));
    editor.set("part.netschema", "struct Part { given: Given, wrong: u9 }");
    assert_eq!(editor.diagnostics("part.netschema"), ["NS102 u9"]);
}

#[test]
fn a_folder_can_be_added() {
    let mut editor = Editor::spawn(&[("in/game.netschema", "struct Found {}")], &[]);
    editor.ask("initialize", json!({ "capabilities": {} }));
    assert_eq!(editor.ask("workspace/symbol", json!({ "query": "" })), json!([]));
    let event = json!({ "added": [{ "uri": editor.uri("in"), "name": "in" }], "removed": [] });
    editor.tell("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    assert_eq!(editor.ask("workspace/symbol", json!({ "query": "" }))[0]["name"], "Found");
}

#[test]
fn a_malformed_message_gets_an_error_and_the_session_goes_on() {
    let mut editor = Editor::with(&[(GAME, "state A { a: u9 }")]);
    for (body, code, id) in [
        (&b""[..], -32700, Value::Null),
        (b"{\"id\": 1, ", -32700, Value::Null),
        (b"\"\xFF\"", -32700, Value::Null),
        ("[".repeat(100_000).as_bytes(), -32700, Value::Null),
        (b"[1, \"shutdown\"]", -32600, Value::Null),
        (b"{\"id\": 5}", -32600, json!(5)),
        (b"{\"id\": 1.5, \"method\": \"shutdown\"}", -32600, json!(1.5)),
        (b"{\"id\": \"a\", \"method\": \"textDocument/hover\", \"params\": {}}", -32602, json!("a")),
    ] {
        editor.send(body);
        let response = editor.response();
        assert_eq!((&response["error"]["code"], response.get("id")), (&json!(code), Some(&id)), "{response}");
    }
    editor.tell("textDocument/didChange", json!({ "textDocument": 3 }));
    editor.tell("textDocument/didClose", editor.document("never-opened.netschema"));
    assert_eq!(editor.diagnostics(GAME), ["NS102 u9"]);
    assert_has(editor.heard.last().unwrap(), &["window/logMessage", "`textDocument/didChange` was ignored"]);
}

#[test]
fn an_oversized_message_gets_an_error_and_the_session_goes_on() {
    let mut editor = Editor::with(&[(GAME, "")]);
    editor.send(vec![b' '; (32 << 20) + 1]);
    assert_has(&editor.response()["error"]["message"], &["larger than the limit of 32 MiB"]);

    editor.set(GAME, &" ".repeat((4 << 20) + 1));
    assert_eq!(editor.diagnostics(GAME), ["NS003 "]);
}

#[test]
fn a_header_that_cannot_be_read_ends_the_session_with_a_reason() {
    for (input, reason) in [
        ("hello\r\n\r\n", "\"hello\" is not a valid header"),
        ("Content-Length: -1\r\n\r\n", "is not a valid header"),
        ("Content-Type: text\r\n\r\n{}", "no `Content-Length`"),
        ("Content-Length: 18446744073709551615\r\n\r\n{}", "ends within a message"),
        (&format!("A: {}", "a".repeat(9000)), "do not end within 8 KiB"),
    ] {
        let mut editor = Editor::spawn(&[], &[]);
        editor.send_raw(input.as_bytes());
        let (status, printed) = editor.end();
        assert_eq!(status, Some(2));
        assert_has(printed, &[reason]);
    }
}

#[test]
fn every_request_is_answered_anywhere_in_any_text() {
    const SAMPLE: &str = include_str!("../../../tests/schema/format/every_form.netschema");
    const PIECES: &str =
        "{ } ( ) [ ] < > , : ; = :: .. \" /* // \n \r 🦀 é \u{FEFF} \0 Base Keys enum import type default";
    const CYCLES: &str = "type A = list<A>; type B = B; struct C { ..C, a: A [default = [X]], b: B [default = X], c: C [default = { a: X }] }";
    let (mut editor, mut rng) = (Editor::with(&[(GAME, "")]), fastrand::Rng::with_seed(1));
    let paragraphs = Vec::from_iter(SAMPLE.split("\n\n").chain([CYCLES]));
    for _ in 0..150 {
        let mut text = rng.choice(&paragraphs).unwrap().to_string();
        for _ in 0..rng.u8(..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..6));
            text.replace_range(start..end, rng.choice(Vec::from_iter(PIECES.split(' '))).unwrap());
        }
        editor.set(GAME, &text);
        for method in "hover completion definition references prepareRename rename documentSymbol formatting codeAction"
            .split(' ')
        {
            let mut position = || {
                let columns = [rng.u32(..20), rng.u32(..90), u32::MAX];
                json!({ "line": rng.usize(..=text.lines().count()), "character": rng.choice(columns) })
            };
            let params = json!({
                "textDocument": { "uri": editor.uri(GAME) }, "position": position(), "newName": "Other",
                "range": { "start": position(), "end": position() }, "options": { "tabSize": 4, "insertSpaces": true },
                "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            });
            let response = editor.request(&format!("textDocument/{method}"), params);
            assert!(response.get("result").is_some() || method == "rename", "{method}: {response}");
        }
    }
    assert!(editor.ask("textDocument/documentSymbol", editor.document("unknown.netschema")).is_null());
}
