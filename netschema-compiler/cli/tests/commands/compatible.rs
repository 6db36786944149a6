//! `diff --compatible` and `export`.

use std::fs;

use crate::netschema;
use crate::support::{assert_has, folder};

const OLD: &str = include_str!("../../../../tests/schemas/patch_old.netschema");
const NEW: &str = include_str!("../../../../tests/schemas/patch_new.netschema");

#[test]
fn compatible_builds_pass_with_what_each_end_loses() {
    let run = netschema(&folder(&[("old", OLD), ("new", NEW)]), &["diff", "--compatible", "old", "new"]);
    assert_eq!(run.status, 0);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn each_incompatible_change_fails_with_its_cause() {
    let old = "protocol P; enum E { A } state S { e: E, n: u8 } rpc R() [to = server, reliable];";
    for (from, to, cause) in [
        ("{ A }", "{ A, B }", "`S.e.B`: its reader lacks this variant"),
        ("n: u8", "n: f32", "`S.n`: it is another kind of type"),
        ("n: u8", "n: u8, m: u8 [required]", "`S.m`: it is `required`"),
        ("state S", "state S [authority = owner]", "`S`: its `authority` differs"),
        ("to = server", "to = owner", "`R`: its `to`"),
        ("R()", "R() -> u8", "`R`: it has a reply in only one build"),
    ] {
        let folder = folder(&[("old", old), ("new", &old.replace(from, to))]);
        for [first, second] in [["old", "new"], ["new", "old"]] {
            let run = netschema(&folder, &["diff", "--compatible", first, second]);
            assert_eq!(run.status, 1, "{to}");
            assert_has(run.stdout, &["incompatible\n", cause]);
        }
    }
}

#[test]
fn a_description_or_a_save_stands_for_its_schema() {
    let folder = folder(&[("old", OLD), ("new", NEW)]);
    assert_eq!(netschema(&folder, &["export", "old", "-o", "shipped"]).status, 0);
    let save = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/version-1.netsave");
    let expected = netschema(&folder, &["diff", "--compatible", "old", "new"]).stdout;
    for old in ["shipped", save] {
        let run = netschema(&folder, &["diff", "--compatible", old, "new"]);
        assert_eq!((run.status, &run.stdout), (0, &expected));
        assert_eq!(netschema(&folder, &["diff", old, "old"]).status, 0);
    }
}

#[test]
fn a_damaged_description_is_an_error_and_a_schema_is_never_overwritten() {
    let folder = folder(&[("old.netschema", OLD)]);
    assert_eq!(netschema(&folder, &["export", "old.netschema", "-o", "old.netschema"]).status, 2);
    assert_eq!(folder.read("old.netschema"), OLD);

    netschema(&folder, &["export", "old.netschema", "-o", "shipped"]);
    let bytes = fs::read(folder.path("shipped")).unwrap();
    fs::write(folder.path("shipped"), &bytes[..bytes.len() / 2]).unwrap();
    let run = netschema(&folder, &["diff", "--compatible", "shipped", "old.netschema"]);
    assert_eq!(run.status, 2);
    assert_has(run.stderr, &["cannot open `shipped`: it is truncated"]);
}
