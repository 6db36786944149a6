//! The commands that list what a recording holds: its world, one object's history, and its calls.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Result, ensure};
use netschema_runtime::recording::{Reader, RecordedCall, RecordedObject};
use netschema_runtime::reflect::Value;
use netschema_runtime::{ClientId, NetId, Tick};
use serde_json::{Value as Json, json};

use crate::output::Output;
use crate::walk::{Span, Walk};
use crate::{diff, json, names};

pub(crate) fn world(path: &Path, tick: Option<u64>, mut out: Output) -> Result<()> {
    let tick = tick.map_or_else(|| Walk::open(path, Span::default()).map(|walk| walk.last.0), Ok)?;
    let mut walk = Walk::open(path, Span { from: Some(tick), to: Some(tick) })?;
    while walk.next_frame()?.is_some() {}
    let objects = walk.reader.objects().into_iter();
    for object in objects.filter(|it| !(walk.reader.is_singleton(it.id()) && it.states().is_empty())) {
        out.record(|| object_lines(&walk.reader, object), || object_json(&walk.reader, object, walk.last))?;
    }
    out.finish()
}

pub(crate) fn history(mut walk: Walk, id: NetId, mut out: Output) -> Result<()> {
    hide_progress_from_lines(&mut walk);
    let mut before = walk.reader.object(id).cloned();
    let mut was_seen = before.is_some();
    if let Some(object) = &before {
        print_whole(&walk.reader, object, (object.updated_at(), "present"), &mut out)?;
    }
    while let Some(frame) = walk.next_frame()? {
        let (reader, tick) = (&walk.reader, frame.tick);
        if let Some(object) = frame.updates.iter().find(|update| update.id == id).and_then(|_| reader.object(id)) {
            was_seen = true;
            match before.replace(object.clone()) {
                None => print_whole(reader, object, (tick, "spawned"), &mut out)?,
                Some(old) => print_changes(reader, [&old, object], tick, &mut out)?,
            }
        }
        if let Some(reason) = frame.ends.iter().find(|(ended, _)| *ended == id).map(|&(_, reason)| names::end(reason)) {
            before = None;
            let json = || json!({ "tick": tick.0, "id": names::id(id), "event": "ended", "reason": reason });
            out.record(|| vec![format!("{tick}: {reason}")], json)?;
        }
    }
    ensure!(was_seen, "the ticks {} to {} have no object {}", walk.first.0, walk.last.0, names::id(id));
    out.finish()
}

fn print_whole(reader: &Reader, object: &RecordedObject, (tick, event): (Tick, &str), out: &mut Output) -> Result<()> {
    let text = || {
        let mut lines = object_lines(reader, object);
        lines[0] = format!("{tick}: {event}: {}", lines[0]);
        lines
    };
    out.record(text, || with_event(object_json(reader, object, tick), event))
}

fn print_changes(reader: &Reader, [old, new]: [&RecordedObject; 2], tick: Tick, out: &mut Output) -> Result<()> {
    let changes = diff::of_objects([reader; 2], [old, new]);
    if changes.is_empty() {
        return Ok(());
    }
    let text = || changes.iter().map(|change| format!("{tick}: {} = {}", change.path, change.text(1))).collect();
    out.record(text, || {
        let mut json = with_event(object_json(reader, new, tick), "changed");
        json["changed"] = changes.iter().map(|change| change.path.as_str()).collect();
        json
    })
}

fn with_event(mut object: Json, event: &str) -> Json {
    object["event"] = event.into();
    object
}

pub(crate) fn calls(mut walk: Walk, rpc: Option<&str>, mut out: Output) -> Result<()> {
    hide_progress_from_lines(&mut walk);
    if let Some(name) = rpc {
        ensure!(walk.reader.tables().rpcs.iter().any(|rpc| rpc.name == name), "the recording has no RPC `{name}`");
    }
    while let Some(frame) = walk.next_frame()? {
        for call in frame.calls.iter().filter(|call| rpc.is_none_or(|name| call.rpc().name == name)) {
            out.record(|| vec![call_line(call, frame.tick)], || call_json(call, frame.tick))?;
        }
    }
    out.finish()
}

fn hide_progress_from_lines(walk: &mut Walk) {
    if io::stdout().is_terminal() {
        walk.hide_progress();
    }
}

fn call_line(call: &RecordedCall, tick: Tick) -> String {
    let mut line = match call.is_reply() {
        true => format!("{tick}: {} replies {}", call.rpc().name, call.value()),
        false => format!("{tick}: {}", call.value()),
    };
    line.extend(call.target().map(|target| format!(" on {}", names::id(target))));
    line.extend(call.caller().client().map(|client| format!(" from {client}")));
    line.extend(call.recipient().map(|client| format!(" to {client}")));
    line
}

fn call_json(call: &RecordedCall, tick: Tick) -> Json {
    json!({
        "tick": tick.0,
        "rpc": call.rpc().name,
        "is_reply": call.is_reply(),
        "target": call.target().map(names::id),
        "caller": call.caller().client().map(ClientId::to_bits),
        "recipient": call.recipient().map(ClientId::to_bits),
        "value": json::of(&call.value()),
        "bytes": call.wire_bytes(),
    })
}

fn object_lines(reader: &Reader, object: &RecordedObject) -> Vec<String> {
    let mut head = format!("{} {}", names::id(object.id()), names::label(reader, object));
    head.extend(object.key().map(|key| format!(", key {key}")));
    head.extend(object.owner().map(|owner| format!(", owned by {owner}")));
    head.extend(object.parent().map(|parent| format!(", child of {}", names::id(parent))));
    let states = object.states().iter().map(|state| match state.value() {
        value @ Value::Struct(_) => format!("  {value}"),
        value => format!("  {}: {value}", state.name()),
    });
    [head].into_iter().chain(states).collect()
}

fn object_json(reader: &Reader, object: &RecordedObject, tick: Tick) -> Json {
    json!({
        "tick": tick.0,
        "id": names::id(object.id()),
        "kind": names::kind(reader, object.kind()),
        "is_singleton": reader.is_singleton(object.id()),
        "key": object.key(),
        "owner": object.owner().map(ClientId::to_bits),
        "parent": object.parent().map(names::id),
        "updated_at": object.updated_at().0,
        "states": Json::from_iter(object.states().iter().map(|state| (state.name(), json::of(&state.value())))),
    })
}
