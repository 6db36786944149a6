//! Hover, symbols and formatting.

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::support::assert_has;

const GAME: &str = "game.netschema";
const SCHEMA: &str = "protocol Game;
/// How it stands.
enum Stance { Standing, Leaning { angle: i8 [range = -3..=3] } }
struct Slot { count: u8 [bits = 3], wear: f32 [range = 0..=1, step = 0.1] }
flags Keys { Up, Down, Fire }
state Body {
    /** Where it is. */
    worldPosition: vec3 [range = -1024..=1024, step = 0.01, audience = owner],
    slots: list<Slot> [max = 3],
    keys: Keys,
    scratch: u32 [skip],
}
object Player { body: Body }
rpc Aim(stance: Stance, yaw: f32 [angle, bits = 10]) [to = server, reliable];
";

#[test]
fn hover_gives_the_bits_and_the_worst_error_even_if_another_item_is_wrong() {
    let mut editor = Editor::with(&[(GAME, &format!("{SCHEMA}state Wrong {{ a: u9 }} state Broken {{ a }}"))]);
    for (marked, parts) in [
        ("$worldPosition", &["**54 bits**, worst error **0.005**, sent to `owner`", "\n\nWhere it is."][..]),
        ("step = 0.0$1", &["```netschema\nworldPosition: vec3 [", "**54 bits**"]),
        ("$slots", &["At most **23 bits**", "| `slots[].wear` | 4 | 0.05 |"]),
        ("$count", &["**3 bits**, exact"]),
        ("$angle:", &["**3 bits**, exact", "`-3..=3`"]),
        ("$keys", &["**3 bits**"]),
        ("$scratch", &["Never sent"]),
        ("$yaw", &["**10 bits**, worst error **0.00307**"]),
        ("stance: $Stance", &["enum Stance {", "At most **4 bits**", "How it stands."]),
        ("$body", &["At most **80 bits**"]),
        ("$a: u9", &["a: u9"]),
    ] {
        let hover = editor.ask("textDocument/hover", editor.at(GAME, marked));
        assert_has(hover["contents"]["value"].as_str().unwrap(), parts);
    }
    let hover = editor.ask("textDocument/hover", editor.at(GAME, "wo$rldPosition"));
    assert_eq!(editor.slice(GAME, &hover["range"]), "worldPosition");
    assert!(editor.ask("textDocument/hover", editor.at(GAME, "$protocol")).is_null());
}

#[test]
fn symbols_outline_a_file_even_while_an_item_is_being_typed() {
    fn outline(symbols: &Value) -> String {
        let each = symbols
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{}({})", it["name"].as_str().unwrap(), outline(&it["children"])));
        Vec::from_iter(each).join(" ").replace("()", "")
    }
    let text = format!("import \"more.netschema\";\n{}", SCHEMA.replace("keys: Keys", "keys: "));
    let mut editor = Editor::with(&[(GAME, &text), ("more.netschema", "struct Stand {}")]);
    let symbols = editor.ask("textDocument/documentSymbol", editor.document(GAME));
    let expected = "Game Stance(Standing Leaning(angle)) Slot(count wear) Keys(Up Down Fire) \
        Body(worldPosition slots scratch) Player(body) Aim(stance yaw)";
    assert_eq!(outline(&symbols), expected);
    assert_eq!(editor.slice(GAME, &symbols[5]["range"]), "object Player { body: Body }");
    assert_eq!((&symbols[5]["detail"], &symbols[4]["children"][1]["detail"]), (&json!("object"), &json!("list<Slot>")));

    let found = editor.ask("workspace/symbol", json!({ "query": "stn" }));
    let places = found.as_array().unwrap().iter().map(|it| editor.place(&it["location"]));
    assert_eq!(Vec::from_iter(places), ["game.netschema:4 Stance", "more.netschema:1 Stand"]);
}

#[test]
fn formatting_is_that_of_fmt_and_leaves_a_broken_file() {
    let mut editor = Editor::with(&[(GAME, "state  A{a:u8}\r\nstate B{}// 🦀")]);
    let mut params = editor.document(GAME);
    params["options"] = json!({ "tabSize": 2, "insertSpaces": false });
    let edits = editor.ask("textDocument/formatting", params.clone());
    editor.apply(&json!({ "changes": { editor.uri(GAME): edits } }));
    assert_eq!(editor.text(GAME), "state A { a: u8 }\r\nstate B {} // 🦀\r\n");
    assert_eq!(editor.ask("textDocument/formatting", params.clone()), json!([]));

    editor.set(GAME, "state  A{a u8}");
    assert!(editor.ask("textDocument/formatting", params).is_null());
}
