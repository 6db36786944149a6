//! The options of a build, and what it writes.

use std::fs::{self, File};
use std::time::SystemTime;

use netschema_compiler::Builder;

use crate::{Folder, assert_has};

const SCHEMA: &str = "protocol P; enum Stance { Standing, Prone } state Body { stance: Stance, at: vec3 }";

#[test]
fn each_root_is_written_under_its_stem() {
    let folder = Folder::new();
    let roots = [folder.write("lobby.netschema", "protocol Lobby;"), folder.write("a/game.v2.netschema", SCHEMA)];
    Builder::new().out_dir(folder.path("out")).compile(roots).unwrap();
    assert_has(fs::read_to_string(folder.path("out/lobby.rs")).unwrap(), &["Lobby"]);
    assert_has(fs::read_to_string(folder.path("out/game.v2.rs")).unwrap(), &["pub struct Body"]);
}

#[test]
fn roots_with_one_stem_are_refused() {
    let folder = Folder::new();
    let roots = [folder.write("a/game.netschema", SCHEMA), folder.write("b/game.netschema", SCHEMA)];
    assert_has(Builder::new().out_dir(folder.path("out")).compile(roots).unwrap_err(), &["the same stem"]);
}

#[test]
fn errors_in_all_roots_are_reported_and_nothing_is_written() {
    let folder = Folder::new();
    let roots = [("a", SCHEMA), ("b", "state B { b: u9 }"), ("c", "state C { c: u7 }")];
    let roots = roots.map(|(name, text)| folder.write(&format!("{name}.netschema"), text));
    assert_has(Builder::new().out_dir(folder.path("out")).compile(roots).unwrap_err(), &["`u9`", "`u7`"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn output_is_written_only_when_it_changes() {
    let folder = Folder::new();
    let compile = |text: &str| {
        Builder::new().out_dir(folder.path("out")).compile([folder.write("p.netschema", text)]).unwrap();
        fs::metadata(folder.path("out/p.rs")).unwrap().modified().unwrap()
    };
    compile(SCHEMA);
    let output = File::options().write(true).open(folder.path("out/p.rs")).unwrap();
    output.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(compile(&format!("// a comment\n{SCHEMA}")), SystemTime::UNIX_EPOCH);
    assert_ne!(compile(&SCHEMA.replace("vec3", "vec2")), SystemTime::UNIX_EPOCH);
}

#[test]
fn output_is_the_same_on_every_run_and_from_every_folder() {
    let generate = |path| Builder::new().generate(path).unwrap().code;
    let absolute = concat!(env!("CARGO_MANIFEST_DIR"), "/../schemas/blocks.netschema");
    assert!(generate("../schemas/blocks.netschema") == generate(absolute));
}

#[test]
fn imports_are_found_beside_the_file_and_then_on_each_path() {
    let folder = Folder::new();
    for (directory, names) in [("game", "a"), ("first", "ab"), ("second", "abc")] {
        for name in names.chars() {
            folder.write(&format!("{directory}/{name}.netschema"), format!("struct {name}_{directory} {{}}"));
        }
    }
    let root = folder.write("game/p.netschema", r#"import "a.netschema"; import "b.netschema"; import "c.netschema";"#);
    let builder = Builder::new().import_path(folder.path("first")).import_path(folder.path("second"));
    assert_has(builder.generate(root).unwrap().code, &["struct AGame", "struct BFirst", "struct CSecond"]);
}

#[cfg(unix)]
#[test]
fn a_linked_file_finds_its_imports_beside_the_link_or_its_target_in_any_order() {
    for home in ["game", "common"] {
        let folder = Folder::new();
        let target = folder.write("common/items.netschema", r#"import "base.netschema"; struct Item { base: Base }"#);
        folder.write(&format!("{home}/base.netschema"), "struct Base {}");
        let (link, direct) = (r#"import "link.netschema";"#, r#"import "../common/items.netschema";"#);
        let root = folder.write("game/p.netschema", "");
        std::os::unix::fs::symlink(target, folder.path("game/link.netschema")).unwrap();
        for imports in [[link, ""], [link, direct], [direct, link]] {
            folder.write("game/p.netschema", imports.concat());
            assert_has(Builder::new().generate(&root).unwrap().code, &["struct Base", "struct Item"]);
        }
        assert_has(Builder::new().generate(folder.path("game/link.netschema")).unwrap().code, &["struct Base"]);
    }
}

#[cfg(unix)]
#[test]
fn an_import_beside_a_link_comes_before_one_beside_its_target() {
    let folder = Folder::new();
    let target = folder.write("common/p.netschema", r#"import "tuning.netschema";"#);
    folder.write("common/tuning.netschema", "struct Usual {}");
    folder.write("game/tuning.netschema", "struct Own {}");
    std::os::unix::fs::symlink(target, folder.path("game/p.netschema")).unwrap();
    assert_has(Builder::new().generate(folder.path("game/p.netschema")).unwrap().code, &["struct Own"]);
}

#[test]
fn an_option_that_selects_nothing_or_is_not_rust_is_an_error() {
    let folder = Folder::new();
    let root = folder.write("p.netschema", SCHEMA);
    for (builder, message) in [
        (Builder::new().derive("Stanse", "Hash"), "did you mean `Stance`?"),
        (Builder::new().attribute("P", "#[repr(u8)]"), "`attribute(\"P\", …)` matches no type"),
        (Builder::new().extern_type("Color", "crate::Color"), "`extern_type(\"Color\", …)` matches no type"),
        (Builder::new().derive("*", "not a path"), "`derive` cannot use"),
        (Builder::new().attribute("*", "repr(u8)"), "`attribute` cannot use"),
        (Builder::new().vec3("glam::"), "`vec3` cannot use"),
        (Builder::new().runtime_path("my-runtime"), "`runtime_path` cannot use"),
    ] {
        assert_has(builder.generate(&root).unwrap_err(), &[message]);
    }
}

#[test]
fn singletons_are_selected_apart_from_other_states() {
    let folder = Folder::new();
    let root = folder.write("p.netschema", "state Body { on: bool } state Clock [singleton] { on: bool }");
    let builder = Builder::new().attribute("state *", "#[for_state]").attribute("singleton *", "#[for_singleton]");
    let code = builder.generate(&root).unwrap().code;
    let attributes =
        code.split("pub struct ").map(|before| ["for_state", "for_singleton"].map(|it| before.contains(it)));
    assert_eq!(Vec::from_iter(attributes), [[true, false], [false, true], [false, false]]);
}

#[test]
fn a_selector_need_match_only_one_of_the_roots() {
    let folder = Folder::new();
    let roots = [folder.write("a.netschema", "protocol A;"), folder.write("b.netschema", SCHEMA)];
    Builder::new().out_dir(folder.path("out")).attribute("Stance", "#[repr(u8)]").compile(roots).unwrap();
    assert_eq!(fs::read_to_string(folder.path("out/b.rs")).unwrap().matches("#[repr(u8)]").count(), 1);
}
