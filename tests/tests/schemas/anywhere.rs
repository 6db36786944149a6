//! Generated code builds in any crate, and Cargo reruns the build exactly when it should.

use crate::ROOT;
use crate::project::Project;

const LIBRARY: &str = r#"
//! A crate that forbids all it can.
#![deny(warnings, missing_debug_implementations, unreachable_pub, unused, rust_2018_idioms)]
#![deny(clippy::all, clippy::pedantic, rustdoc::all)]
#![forbid(unsafe_code, missing_docs)]

/// Exported, and deep in the crate.
pub mod outer {
    /// Without a prelude.
    #[no_implicit_prelude]
    pub mod awkward {
        ::renamed::include_schema!("awkward");
    }

    /// With code from a macro of another crate.
    #[no_implicit_prelude]
    pub mod types {
        ::renamed::include_schema!("types");
    }

    /// Beside modules that are named like crates.
    pub mod everything {
        mod core {}
        mod std {}
        mod renamed {}
        ::renamed::include_schema!("everything");
    }
}

mod private_and_unused {
    renamed::include_schema!("awkward");
}
"#;

fn strict_project(name: &str, edition: u32) -> Project {
    let project = Project::new(name, edition, "renamed");
    let schemas = ["awkward", "everything", "types"].map(|name| format!("{ROOT}/tests/schemas/{name}.netschema"));
    let build = format!(r#"netschema_compiler::Builder::new().runtime_path("::renamed").compile({schemas:?})"#);
    project.write("build.rs", &format!("fn main() -> Result<(), netschema_compiler::Error> {{ {build} }}"));
    project.write("src/lib.rs", LIBRARY);
    project
}

#[test]
fn awkward_names_pass_the_strictest_lints_in_edition_2021() {
    strict_project("edition-2021", 2021).cargo("clippy");
}

#[test]
fn awkward_names_and_comments_pass_the_strictest_lints_in_edition_2024() {
    let project = strict_project("edition-2024", 2024);
    project.cargo("clippy");
    project.cargo("doc --no-deps --document-private-items");
    let doctests = project.cargo("test --doc");
    assert!(doctests.contains("0 passed; 0 failed; 0 ignored"), "{doctests}");
}

#[test]
fn the_build_reruns_for_an_import_and_for_nothing_else() {
    let project = Project::new("rerun", 2024, "netschema-runtime");
    let build =
        r#"fn main() -> Result<(), netschema_compiler::Error> { netschema_compiler::compile("game.netschema") }"#;
    project.write("build.rs", build);
    project.write("src/lib.rs", r#"netschema_runtime::include_schema!("game"); const _: () = assert!(LEVELS == 1);"#);
    project.write("game.netschema", r#"protocol Game; import "left.netschema"; import "right.netschema";"#);
    project.write("left.netschema", r#"import "base.netschema";"#);
    project.write("right.netschema", "import \"base.netschema\";\n/// stray");
    project.write("base.netschema", "const LEVELS: u8 = 1;");
    assert!(project.cargo("check").contains("warning[NS950]"));

    project.write("unrelated.netschema", "const OTHER = 1;");
    assert!(project.cargo("check --verbose").contains("Fresh rerun"));

    project.write("base.netschema", "const LEVELS: u8 = 2;");
    assert!(project.try_cargo("check").unwrap_err().contains("LEVELS == 1"));

    project.write("base.netschema", "const LEVELS: u9 = 1;");
    assert!(project.try_cargo("check").unwrap_err().contains("--> base.netschema:1:15"));
}

#[test]
fn the_build_reruns_for_a_new_file_that_shadows_an_import() {
    let project = Project::new("shadowed", 2024, "netschema-runtime");
    let build =
        r#"netschema_compiler::Builder::new().import_path("first").import_path("second").compile(["game.netschema"])"#;
    project.write("build.rs", &format!("fn main() -> Result<(), netschema_compiler::Error> {{ {build} }}"));
    project.write("src/lib.rs", "");
    project.write("game.netschema", r#"protocol Game; import "rules/base.netschema";"#);
    project.write("second/rules/base.netschema", "const LEVELS: u8 = 1;");
    project.cargo("check");

    for shadow in ["first/rules/base.netschema", "rules/base.netschema"] {
        assert!(project.cargo("check --verbose").contains("Fresh shadowed"));
        project.write(shadow, "const LEVELS: u8 = 2;\n/// stray");
        assert!(project.cargo("check").contains(&format!("--> {shadow}:2:1")));
    }
}
