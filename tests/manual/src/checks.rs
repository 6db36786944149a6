//! That no example escapes compiling, and that no link is dead.

use crate::pages::{self, Page};

#[test]
fn every_rust_example_is_included() {
    let included = [include_str!("fragments.rs"), include_str!("programs.rs")].concat();
    for page in pages::all() {
        for (name, _) in page.examples("rust") {
            let is_included = |line: &str| {
                ["items!(", "statements!("].iter().any(|call| line.contains(call))
                    && line.contains(&format!("{name:?}"))
            };
            assert!(included.lines().any(is_included), "add {name:?} to tests/manual/src/fragments.rs");
        }
    }
}

#[test]
fn every_block_names_a_known_language() {
    for page in pages::all() {
        for (language, _) in page.blocks() {
            let is_known =
                ["csharp", "rust", "netschema", "json", "lua", "sh", "text", "toml", "typescript"].contains(&language);
            assert!(is_known, "{} has a block of {language:?}", page.path.display());
        }
    }
}

#[test]
fn every_link_within_the_repository_leads_somewhere() {
    let mut dead = Vec::new();
    let changelog = Page::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../CHANGELOG.md").into());
    for page in pages::all().into_iter().chain([changelog]) {
        let prose = page.text.split("```").step_by(2);
        let links = prose.flat_map(|prose| prose.split("](").skip(1)).filter_map(|rest| rest.split([')', ' ']).next());
        for link in links.filter(|link| !link.contains("://") && !link.starts_with("crate::")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists() || !(heading.is_empty() || has_heading(&Page::read(path), heading)) {
                dead.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(dead, [""; 0]);
}

fn has_heading(page: &Page, anchor: &str) -> bool {
    page.text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        words.trim().replace(' ', "-") == anchor
    })
}
