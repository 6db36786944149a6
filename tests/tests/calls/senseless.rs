//! Each combination is in the table, or else the checker explains what is wrong with it.

use std::collections::BTreeSet;

use netschema_compiler::Builder;

use crate::combinations::ROWS;

/// Every way to take one word from each list.
fn product(lists: &[&[&'static str]]) -> Vec<Vec<&'static str>> {
    lists.iter().fold(vec![Vec::new()], |heads, words| {
        heads.iter().flat_map(|head| words.iter().map(|word| [head.as_slice(), &[word]].concat())).collect()
    })
}

/// The errors or else the warnings for one RPC.
fn complaints(file: &std::path::Path, declaration: &str) -> String {
    std::fs::write(file, format!("protocol P; audience team; rpc Probe() {declaration};")).unwrap();
    Builder::new().generate(file).map_or_else(|error| error.to_string(), |generated| generated.warnings)
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn every_combination_is_tested_or_rejected_with_a_reason() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("probe.netschema");
    let mut untested: BTreeSet<_> = ROWS.iter().map(|row| squeezed(row.declaration)).collect();
    let attributes = product(&[
        &["to = server", "to = owner", "to = client", "to = all", "to = others", "to = team"],
        &["from = server", "from = owner", "from = any"],
        &["", "global"],
        &["reliable", "unreliable"],
        &["ordered", "unordered", "channel = side"],
        &["", "out_of_view = drop", "out_of_view = queue", "out_of_view = deliver"],
    ]);
    let legal = untested.clone();
    for mut words in attributes {
        words.retain(|word| !word.is_empty());
        for reply in ["", "-> u32"] {
            let declaration = format!("{reply} [{}]", words.join(", "));
            // An unreliable call drops by default, so to say so is the same combination.
            let plain =
                if words.contains(&"unreliable") && !words.contains(&"global") && !words.contains(&"to = server") {
                    squeezed(&declaration.replace(", out_of_view = drop", ""))
                } else {
                    squeezed(&declaration)
                };
            // The table's own rows have been through the checker, since they compile.
            if !(untested.remove(&plain) || legal.contains(&plain)) {
                let complaints = complaints(&file, &declaration);
                assert!(
                    complaints.contains("help:") || complaints.contains("is not needed"),
                    "{declaration}: {complaints}"
                );
            }
        }
    }
    assert!(untested.is_empty(), "{untested:?}");
}

#[test]
fn each_hazard_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (declaration, hazard) in [
        ("[reliable]", "does not say where it runs"),
        ("[to = server]", "does not say whether it may be lost"),
        ("[to = all, reliable]", "would vanish there without a word"),
        ("[to = all, unreliable, out_of_view = queue]", "could then be lost"),
        ("[to = all, reliable, out_of_view = queue, channel = a]", "would wait behind it"),
        ("[to = all, reliable, out_of_view = drop, expires = 1]", "only a queued call expires"),
        ("[to = server, reliable, unordered, channel = a]", "a channel only decides"),
        ("[to = server, reliable, level = foreground]", "the server has every object"),
        ("[to = owner, reliable, global]", "and so no owner"),
        ("[to = owner, reliable, rate = 5]", "only the server may make this one"),
        ("[to = owner, reliable, validated]", "only the server may make this one"),
        ("[to = server, reliable, burst = 5]", "no effect without `rate`"),
        ("[to = server, reliable, timeout = 5]", "for a call with a reply"),
        ("-> bool [to = all, reliable, global]", "each recipient would answer"),
        ("-> bool [to = server, unreliable]", "could not tell that from a slow answer"),
    ] {
        let complaints = complaints(&folder.path().join("probe.netschema"), declaration);
        assert!(complaints.contains("error") && complaints.contains(hazard), "{declaration}: {complaints}");
    }
}
