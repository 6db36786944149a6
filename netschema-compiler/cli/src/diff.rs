//! `netschema diff`: what keeps two builds from connecting.
//!
//! What differs is decided by the manifests that the handshake compares. The outlines only put it into words.

use std::collections::{BTreeMap, BTreeSet};

use netschema_layout::{Difference, ProtocolTables};

use crate::outline::{Entry, REPLY, Row, outline};

pub(crate) fn diff(old: &ProtocolTables, new: &ProtocolTables) -> String {
    let (before, after) = (old.fingerprint(), new.fingerprint());
    if before == after {
        return format!("the wire is the same: fingerprint {before}\n");
    }
    let by_name = |tables| BTreeMap::from_iter(outline(tables).into_iter().map(|entry| (entry.name.clone(), entry)));
    let (old_entries, new_entries) = (by_name(old), by_name(new));
    let mut text = format!("the wire changes: fingerprint {before} -> {after}\n");
    // A name that passes from one kind of item to another differs twice.
    let mut explained = BTreeSet::new();
    for difference in old.manifest().differences(&new.manifest()) {
        let name = difference.type_name.as_str();
        if explained.insert(difference.to_string()) {
            text += &explain(&difference, old_entries.get(name), new_entries.get(name));
        }
    }
    text
}

fn explain(difference: &Difference, old: Option<&Entry>, new: Option<&Entry>) -> String {
    let (old_lines, new_lines) = (lines(difference, old), lines(difference, new));
    let verb = match (&old_lines, &new_lines) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    };
    let keyword = new.or(old).map_or("", |entry| entry.keyword);
    let mut text = format!("\n{verb} {keyword} {difference}\n");
    let (old_lines, new_lines) = (old_lines.unwrap_or_default(), new_lines.unwrap_or_default());
    for (sign, ours, theirs) in [('-', &old_lines, &new_lines), ('+', &new_lines, &old_lines)] {
        let theirs = BTreeSet::from_iter(theirs);
        text.extend(ours.iter().filter(|line| !theirs.contains(line)).map(|line| format!("  {sign} {line}\n")));
    }
    text
}

/// One side of a difference; `None` if that side lacks the type or the field.
fn lines(difference: &Difference, entry: Option<&Entry>) -> Option<Vec<String>> {
    let entry = entry?;
    let rows =
        |field: &str| entry.rows.iter().filter(|row| row.field() == field).flat_map(row_lines).collect::<Vec<_>>();
    match &difference.field {
        Some(field) => Some(rows(field)).filter(|rows| !rows.is_empty()),
        None => Some(entry.attributes.iter().map(ToString::to_string).chain(rows(REPLY)).collect()),
    }
}

/// A line for the row, and one for each variant, since renaming a variant changes nothing else in the row.
fn row_lines(row: &Row) -> impl Iterator<Item = String> {
    let audience = if row.audience.is_empty() { String::new() } else { format!(", to {}", row.audience) };
    let variants = row.variants.iter().map(|variant| format!("{}::{variant}", row.path));
    std::iter::once(format!("{}: {} (bits: {}{audience})", row.path, row.encoding, row.bits_text())).chain(variants)
}
