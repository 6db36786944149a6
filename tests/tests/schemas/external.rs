//! The build compares an extern type with its declaration.

use crate::project::Project;

const SHARED: &str = "
    audience team;
    enum Mood { Angry, Calm }
    flags Marks { Seen, Used }
    struct Spot { marks: Marks, at: array<u8, 2> [default = [1, 2]] }
    struct Slot { count: u8 [range = 0..=9], mood: Mood }
    state Purse { gold: u32 [notify, audience = owner | team], aim: vec3 [unit, bits = 8] }
    state Tag { slots: list<Slot> [max = 4] }
    object Chest { purse: Purse, tag: Tag }
    input Keys { jump: bool [pulse] }
    rpc Buy(item: u8) -> bool [on = Chest, to = server, reliable];
";

/// Checks a crate whose protocol has the `declared` items, and takes their types from a schema of `SHARED`.
fn check(declared: &str) -> Result<String, String> {
    let project = Project::new("extern", 2024, "netschema-runtime");
    let externs = ["Marks", "Spot", "Mood", "Slot", "Purse", "Tag", "Chest", "Keys", "Buy"]
        .map(|name| format!(r#".extern_type("{name}", "crate::shared::{name}")"#))
        .concat();
    let build = format!(
        r#"fn main() -> Result<(), netschema_compiler::Error> {{
            netschema_compiler::compile("shared.netschema")?;
            netschema_compiler::Builder::new(){externs}.compile(["game.netschema"])
        }}"#
    );
    project.write("build.rs", &build);
    project.write("shared.netschema", SHARED);
    project.write("game.netschema", &format!("protocol Game; {declared}"));
    let library = r#"
        #![deny(warnings, clippy::all, clippy::pedantic)]
        pub mod shared { netschema_runtime::include_schema!("shared"); }
        pub mod game { netschema_runtime::include_schema!("game"); }
    "#;
    project.write("src/lib.rs", library);
    project.try_cargo("clippy")
}

#[test]
fn each_kind_of_item_must_be_as_it_is_declared() {
    let respelled =
        SHARED.replace("owner | team", "team | owner").replace("purse: Purse, tag: Tag", "t: Tag, p: Purse");
    check(&respelled).unwrap_or_else(|printed| panic!("{printed}"));

    let changes = [
        ("Angry, Calm", "Angry, Calm [default]", "`Mood` in its attributes, its default variant"),
        ("Seen, Used", "Seen, Spent", "`Marks` in the flag `SPENT`"),
        ("[1, 2]", "[1, 3]", "`Spot` in the field `at`"),
        ("0..=9", "0..=9, clamp", "`Slot` in the field `count`"),
        ("notify, ", "", "`Purse` in the field `gold`"),
        ("max = 4", "max = 5", "`Tag` in the field `slots`"),
        ("purse: Purse, tag: Tag", "purse: Purse", "`Chest` in its states"),
        ("jump: bool [pulse]", "leap: bool [pulse]", "`Keys` in the field `leap`"),
        ("-> bool", "-> u8", "`Buy` in its attributes or its reply"),
    ];
    let declared = changes.iter().fold(SHARED.to_owned(), |schema, (from, to, _)| schema.replace(from, to));
    let printed = check(&declared).unwrap_err();
    for (.., part) in changes {
        assert!(printed.contains(&format!("differs from the schema's declaration of {part}")), "{part}:\n{printed}");
    }
}
