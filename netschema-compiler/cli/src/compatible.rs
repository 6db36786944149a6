//! `netschema diff --compatible`: whether two builds can play together, and what each end would lose.
//!
//! The handshake's own code decides. This module only puts its findings into words.

use netschema_layout::ProtocolTables;
use netschema_layout::compat::{Effect, Findings, Import, Loss, Note, Translation};

/// Returns whether each build can be the other's server, and the report.
pub(crate) fn compare<'m>(old: &ProtocolTables<'m>, new: &ProtocolTables<'m>) -> (bool, String) {
    if old.fingerprint() == new.fingerprint() {
        return (true, format!("compatible: the wire is the same, with the fingerprint {}\n", old.fingerprint()));
    }
    let ways = [("a new server with an old client", old, new), ("an old server with a new client", new, old)];
    let (mut is_compatible, mut text) = (true, String::new());
    for (heading, client, server) in ways {
        let translation = Translation::new(client, server);
        let mut lines = Vec::from_iter(translation.conflicts().map(|it| format!("`{}`: {}", it.path, it.cause)));
        let works = lines.is_empty();
        if works {
            lines.extend(translation.on_client.notes.iter().map(on_client));
            lines.extend(translation.on_server.notes.iter().map(|note| on_server(note, client)));
        }
        is_compatible &= works;
        text += &section(heading, if works { "can play" } else { "cannot play" }, lines);
    }
    let Findings { notes, conflicts } = Import::new(old, new).findings;
    let may_fail =
        |note: &Note| matches!(note.effect, Effect::Loses(Loss::Clamped | Loss::DoesNotFit) | Effect::Refusable(_));
    let (verdict, lines) = match &conflicts[..] {
        [] if notes.iter().any(may_fail) => ("can load it if its values fit", notes.iter().map(on_load).collect()),
        [] => ("can load it", notes.iter().map(on_load).collect()),
        _ => ("cannot load it", conflicts.iter().map(|it| format!("`{}`: {}", it.path, it.cause)).collect()),
    };
    text += &section("a new server with an old save", verdict, lines);
    (is_compatible, format!("{}\n{text}", if is_compatible { "compatible" } else { "incompatible" }))
}

fn section(heading: &str, verdict: &str, mut lines: Vec<String>) -> String {
    // A type that both ends send has some of its conflicts twice.
    lines.sort();
    lines.dedup();
    lines.iter().fold(format!("\n{heading} {verdict}\n"), |text, line| format!("{text}  {line}\n"))
}

fn on_client(Note { path, effect }: &Note) -> String {
    match effect {
        Effect::Loses(Loss::Clamped | Loss::DoesNotFit) => {
            format!("the client clamps or cuts `{path}` if it does not fit")
        }
        Effect::Refusable(cause) => format!("the client may not expect what it reads in `{path}`, because {cause}"),
        _ => reads("client", path, *effect),
    }
}

fn on_server(Note { path, effect }: &Note, client: &ProtocolTables) -> String {
    match effect {
        Effect::Loses(Loss::DoesNotFit) => {
            format!("the client gets an error if its `{path}` does not fit the server's")
        }
        Effect::Loses(Loss::Ignored) if client.rpcs.iter().any(|rpc| rpc.name == path) => {
            format!("the client gets an error if it calls `{path}`")
        }
        _ => reads("server", path, *effect),
    }
}

fn on_load(Note { path, effect }: &Note) -> String {
    match effect {
        Effect::Loses(Loss::Clamped | Loss::DoesNotFit) => format!("loading fails if a saved `{path}` does not fit"),
        Effect::Defaulted => format!("the save lacks `{path}`, which gets its default"),
        Effect::NeverSent => format!("the save lacks `{path}`"),
        _ => reads("server", path, *effect),
    }
}

fn reads(end: &str, path: &str, effect: Effect) -> String {
    match effect {
        Effect::Defaulted => format!("the {end} is not sent `{path}`, and keeps its default or its own value"),
        Effect::NeverSent => format!("the {end} is never sent `{path}`"),
        Effect::Refusable(cause) => format!("the {end} may refuse `{path}`, because {cause}"),
        Effect::Loses(Loss::Unknown) => format!("the {end} reads `{path}` as its `unknown` variant"),
        Effect::Loses(Loss::Rounded) => format!("the {end} rounds `{path}`"),
        Effect::Loses(Loss::Clamped) => format!("the {end} clamps `{path}`"),
        Effect::Loses(_) => format!("the {end} ignores `{path}`"),
    }
}
