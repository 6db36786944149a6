//! Holds `docs/limits.md` to the source.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use syn::{BinOp, Expr, Lit};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The cells of each limit's row.
fn rows() -> Vec<[String; 5]> {
    let page = fs::read_to_string(root().join("docs/limits.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Limit |")).skip(2);
    let rows = table.take_while(|line| line.starts_with('|')).filter(|line| !line.starts_with("| **"));
    let cells = |row: &str| Vec::from_iter(row.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()));
    let rows = Vec::from_iter(rows.map(|row| cells(row).try_into().expect("a row has five cells")));
    assert!(!rows.is_empty(), "the table is gone");
    rows
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("found no `{start}`")).1;
    rest.split_once(end).unwrap_or_else(|| panic!("found no `{end}` after `{start}`")).0
}

/// The first number in a cell, in bytes or milliseconds if it has such a unit.
fn stated(cell: &str) -> u64 {
    let mut words = cell.split(' ').map(|word| word.replace(',', ""));
    let number: u64 = words.next().and_then(|word| word.parse().ok()).expect("a value starts with a number");
    let unit = match words.next().as_deref() {
        Some("s" | "kB/s") => 1000,
        Some("MB/s") => 1_000_000,
        Some("KiB") => 1 << 10,
        Some("MiB") => 1 << 20,
        Some("GiB") => 1 << 30,
        _ => 1,
    };
    number * unit
}

/// A constant in `source`, in milliseconds if it is a time.
fn constant(source: &str, name: &str) -> u64 {
    let (_, value) = between(source, &format!("const {name}:"), ";").split_once('=').unwrap();
    evaluate(&syn::parse_str(value).unwrap(), source) * if name.ends_with("_SECONDS") { 1000 } else { 1 }
}

/// What the `default()` in `source` gives a setting.
fn default(source: &str, name: &str) -> u64 {
    let body = between(source, "fn default() -> Self {", "\n    }");
    let settings: syn::ExprStruct = syn::parse_str(body).unwrap();
    let field = settings.fields.iter().find(|field| matches!(&field.member, syn::Member::Named(own) if own == name));
    evaluate(&field.unwrap_or_else(|| panic!("there is no setting `{name}`")).expr, source)
}

fn evaluate(expression: &Expr, source: &str) -> u64 {
    let last_word = |path: &syn::ExprPath| path.path.segments.last().unwrap().ident.to_string();
    match expression {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse().unwrap(),
        Expr::Paren(inner) => evaluate(&inner.expr, source),
        Expr::Path(path) => constant(source, &last_word(path)),
        Expr::Call(call) if let Expr::Path(function) = &*call.func => {
            evaluate(&call.args[0], source) * if last_word(function) == "from_secs" { 1000 } else { 1 }
        }
        Expr::Binary(binary) => {
            let (left, right) = (evaluate(&binary.left, source), evaluate(&binary.right, source));
            match binary.op {
                BinOp::Shl(_) => left << right,
                BinOp::Mul(_) => left * right,
                BinOp::Sub(_) => left - right,
                _ => panic!("a limit has an operator that this test does not know"),
            }
        }
        _ => panic!("a limit has an expression that this test does not know"),
    }
}

fn collect_tests(folder: &Path, names: &mut HashSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("target") {
            collect_tests(&path, names);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(path).unwrap();
            let tests = source.split("#[test]\n").skip(1).filter_map(|test| test.trim_start().strip_prefix("fn "));
            names.extend(tests.filter_map(|test| Some(test.split_once('(')?.0.to_owned())));
        }
    }
}

#[test]
fn each_value_in_the_manual_is_the_real_one() {
    for [limit, value, set_by, ..] in rows() {
        println!("{limit}: {set_by}");
        let file = between(&set_by, "](", ")").split(' ').next().unwrap();
        let source = fs::read_to_string(root().join("docs").join(file)).unwrap();
        let real = if set_by.starts_with("[fixed]") {
            constant(&source, between(&set_by, "\"", "\""))
        } else {
            let (config, setting) = between(&set_by, "`", "`").split_once("::").unwrap();
            assert!(source.contains(&format!("impl {config} ")) && source.contains(&format!("pub fn {setting}(")));
            default(&source, setting)
        };
        assert_eq!(stated(&value), real, "{limit}");
    }
}

#[test]
fn each_limit_in_the_manual_names_tests_that_exist() {
    let mut names = HashSet::new();
    for folder in ["bindings", "netschema-compiler", "netschema-runtime", "tests"] {
        collect_tests(&root().join(folder), &mut names);
    }
    for [limit, .., tests] in rows() {
        for test in tests.split(", ") {
            assert!(names.contains(test.trim_matches('`')), "{limit}: there is no test {test}");
        }
    }
}
