//! Keeps the source in layers. Run it with `cargo test -p netschema-layers`.
//!
//! A file depends on the file that defines each item that it names, whichever re-exports lie in between. Test modules
//! are exempt. `docs/architecture.md` says what belongs in each layer.
#![cfg(test)]

mod cases;
mod modules;
mod rules;

use std::fs;
use std::path::Path;

use modules::Crate;

/// The runtime's top-level modules, lowest layer first. Modules that share a layer do not import each other.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["value"],
    &["protocol"],
    &["world", "net"],
    &["replicate"],
    &["interest", "recording"],
    &["server", "client"],
    &["edge", "sim"],
];

const MAX_TOP_LEVEL_MODULES: usize = 20;

/// Reads the library or the program in a folder of the repository. Cargo runs tests in the folder of their own package.
fn read(package: &str) -> Crate {
    let source = Path::new("../..").join(package).join("src");
    Crate::read(&|file| fs::read_to_string(source.join(file)).ok())
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn the_runtime_has_few_top_level_modules() {
    let modules = read("netschema-runtime").top_level_modules();
    assert!((1..=MAX_TOP_LEVEL_MODULES).contains(&modules.len()), "{} modules: {modules:?}", modules.len());
}

#[test]
fn the_runtime_imports_only_downward() {
    assert_none(&rules::layer_faults(&read("netschema-runtime"), LAYERS));
}

#[test]
fn the_runtime_has_no_import_circle() {
    assert_none(&rules::circles(&read("netschema-runtime")));
}

#[test]
fn the_other_libraries_have_no_import_circle() {
    let packages = [
        "bindings/c",
        "bindings/core",
        "bindings/typescript/wasm",
        "netschema-compiler",
        "netschema-compiler/cli",
        "netschema-derive",
        "netschema-inspect",
        "netschema-runtime/layout",
        "netschema-runtime/integrations/bevy",
        "netschema-runtime/integrations/hecs",
        "netschema-runtime/integrations/nats",
    ];
    let circles_of = |package| rules::circles(&read(package)).into_iter().map(move |text| format!("{package}: {text}"));
    assert_none(&packages.into_iter().flat_map(circles_of).collect::<Vec<_>>());
}
