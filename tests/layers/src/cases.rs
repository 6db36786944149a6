//! Small crates that show what the rules catch and what they allow.

use crate::modules::Crate;
use crate::rules::{circles, layer_faults};

const LAYERS: &[&[&str]] = &[&["low"], &["left", "right"], &["high"]];

fn library(files: &[(&str, &str)]) -> Crate {
    Crate::read(&|wanted| files.iter().find(|(name, _)| *name == wanted).map(|(_, text)| (*text).to_owned()))
}

/// The faults of a crate in which `high` defines `Top`, which the root re-exports, and `low` has this text.
fn faults_of_low(low: &str) -> Vec<String> {
    let root = "mod low; mod high; pub use high::{Top, Top as Alias};";
    let high = [("high/mod.rs", "mod top; pub use top::*;"), ("high/top.rs", "pub struct Top;")];
    layer_faults(&library(&[("lib.rs", root), ("low.rs", low), high[0], high[1]]), LAYERS)
}

#[test]
fn an_upward_import_is_caught_however_it_is_spelled() {
    for low in [
        "use crate::high::Top;",
        "use crate::Top;",
        "use crate::{Alias as Other};",
        "use super::high::{self as up}; type Mine = up::Top;",
        "use crate::*; type Mine = Top;",
        "fn inline() { let _ = crate::Top::new(); }",
        "fn local() { use crate::{high::{Top}}; }",
        "fn in_a_macro() { assert!(matches!(1, crate::Top)); }",
        "macro_rules! mine { () => { $crate::Top } }",
        "mod inner { use super::super::Top; }",
        "#[cfg(any(test, feature = \"more\"))] use crate::Top;",
    ] {
        assert_eq!(faults_of_low(low), ["`high` is not below `low`: low uses high::top::Top"], "{low}");
    }
}

#[test]
fn tests_documentation_and_generated_code_may_name_anything() {
    for low in [
        "#[cfg(test)] mod checks { use crate::Top; }",
        "mod tests;",
        "#[cfg(all(test, unix))] use crate::Top;",
        "struct Mine; impl Mine { #[cfg(test)] fn top() -> crate::Top {} }",
        "/// See [`Top`](crate::Top).\nstruct Mine;",
        "fn generate() { quote! { crate::Top }; }",
    ] {
        assert_eq!(faults_of_low(low), [""; 0], "{low}");
    }
}

#[test]
fn an_import_within_a_layer_and_a_module_without_one_are_caught() {
    let library = library(&[
        ("lib.rs", "mod low; mod left; mod right; mod stray;"),
        ("low.rs", "pub struct Low;"),
        ("left.rs", "use crate::{low::Low, right::Right};"),
        ("right.rs", "use crate::low::Low; pub struct Right;"),
        ("stray.rs", ""),
    ]);
    let expected = ["`stray` has no layer", "`right` is not below `left`: left uses right::Right"];
    assert_eq!(layer_faults(&library, LAYERS), expected);
}

#[test]
fn a_circle_is_reported_with_the_items_that_tie_it() {
    let library = library(&[
        ("lib.rs", "mod m; pub use m::C;"),
        ("m/mod.rs", "mod a; mod b; mod c; mod bystander; pub use c::C;"),
        ("m/a.rs", "pub struct A(super::b::B);"),
        ("m/b.rs", "pub struct B(crate::C);"),
        ("m/c.rs", "use super::a; pub struct C(a::A);"),
        ("m/bystander.rs", "use super::a::A;"),
    ]);
    let expected = r#"a circle in m between {"a", "b", "c"}
    m::a uses m::b::B
    m::b uses m::c::C
    m::c uses m::a::A"#;
    assert_eq!(circles(&library), [expected]);
}

#[test]
fn a_child_may_use_its_parents_items_only_if_the_parent_does_not_use_the_child() {
    let circles_with = |parent| {
        circles(&library(&[("lib.rs", "mod m;"), ("m/mod.rs", parent), ("m/child.rs", "pub fn f(_: super::P) {}")]))
    };
    assert_eq!(circles_with("mod child; pub struct P;"), [""; 0]);
    let expected = "a circle in m between {\"child\", \"self\"}\n    m::child uses m::P\n    m uses m::child::f";
    assert_eq!(circles_with("mod child; pub struct P; fn g() { child::f(P) }"), [expected]);
}

#[test]
fn two_folders_that_use_each_other_are_a_circle_even_if_no_files_are() {
    let library = library(&[
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "pub mod x; pub mod y;"),
        ("a/x.rs", "use crate::b::B;"),
        ("a/y.rs", "pub struct Y;"),
        ("b.rs", "pub struct B(crate::a::y::Y);"),
    ]);
    let expected = "a circle in crate between {\"a\", \"b\"}\n    a::x uses b::B\n    b uses a::y::Y";
    assert_eq!(circles(&library), [expected]);
}
