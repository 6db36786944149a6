//! Compares two recordings. Everything is matched by name, so they can be of different builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use netschema_runtime::recording::{Reader, RecordedObject};
use netschema_runtime::reflect::Value;
use netschema_runtime::{NetId, Tick};
use serde_json::json;

use crate::output::Output;
use crate::walk::{Span, Walk};
use crate::{json, names};

/// One part in which two objects differ.
pub(crate) struct Difference {
    pub(crate) path: String,
    /// It is `None` on a side that lacks the part.
    values: [Option<Value>; 2],
}

impl Difference {
    pub(crate) fn text(&self, side: usize) -> String {
        self.values[side].as_ref().map_or("nothing".to_owned(), Value::to_string)
    }
}

/// What happened in one tick of one recording.
#[derive(Default)]
struct Step {
    touched: BTreeSet<NetId>,
    /// The values of the calls, by their target and their RPC.
    calls: BTreeMap<(NetId, String), Vec<Value>>,
}

pub(crate) fn print(paths: [&Path; 2], tick: Option<u64>, mut out: Output) -> Result<()> {
    let whole = Span { from: tick, to: tick };
    let [a, b] = [Walk::open(paths[0], whole)?, Walk::open(paths[1], whole)?].map(|walk| (walk.first, walk.last));
    let (first, last) = (a.0.max(b.0), a.1.min(b.1));
    ensure!(first <= last, "the two recordings have no tick in common");
    let common = Span { from: Some(first.0), to: Some(last.0) };
    let mut walks = [Walk::open(paths[0], common)?, Walk::open(paths[1], common)?];
    walks[1].hide_progress();

    let mut next = Some(first);
    while let Some(tick) = next {
        let mut steps = [step(&mut walks[0], tick)?, step(&mut walks[1], tick)?];
        if tick == first {
            steps[0].touched.extend(walks.iter().flat_map(|walk| walk.reader.objects()).map(RecordedObject::id));
        }
        let differences = of_steps(walks.each_ref().map(|walk| &walk.reader), &steps);
        if !differences.is_empty() {
            drop(walks);
            differences.iter().try_for_each(|(id, difference)| print_one(tick, *id, difference, &mut out))?;
            return out.finish();
        }
        next = walks[0].next_tick()?.into_iter().chain(walks[1].next_tick()?).min();
    }
    drop(walks);
    out.remark(&format!("The recordings agree from {first} to {last}."))?;
    if a != b {
        out.remark(&format!("One has the ticks {} to {}, and the other {} to {}.", a.0.0, a.1.0, b.0.0, b.1.0))?;
    }
    out.finish()
}

fn print_one(tick: Tick, id: NetId, difference: &Difference, out: &mut Output) -> Result<()> {
    let (id, path) = ((!id.is_none()).then(|| names::id(id)), &difference.path);
    let text = || {
        let subject = id.as_ref().map_or(path.clone(), |id| format!("{id} {path}"));
        vec![format!("{tick}: {subject}: {} -> {}", difference.text(0), difference.text(1))]
    };
    out.record(text, || {
        let [a, b] = difference.values.each_ref().map(|value| value.as_ref().map(json::of));
        json!({ "tick": tick.0, "id": id, "path": path, "a": a, "b": b })
    })
}

fn step(walk: &mut Walk, tick: Tick) -> Result<Step> {
    let mut step = Step::default();
    while let Some(frame) = walk.next_frame_until(tick)? {
        step.touched.extend(frame.updates.iter().map(|update| update.id).chain(frame.ends.iter().map(|end| end.0)));
        for call in &frame.calls {
            let path = format!("({} {})", if call.is_reply() { "replies to" } else { "calls of" }, call.rpc().name);
            step.calls.entry((call.target().unwrap_or_default(), path)).or_default().push(call.value());
        }
    }
    // An object that ended in the last frame can be read until the next seek.
    walk.reader.seek(tick)?;
    Ok(step)
}

fn of_steps(readers: [&Reader; 2], steps: &[Step; 2]) -> Vec<(NetId, Difference)> {
    let mut differences = Vec::new();
    for &id in steps[0].touched.union(&steps[1].touched) {
        match readers.map(|reader| reader.object(id)) {
            [Some(a), Some(b)] => differences.extend(of_objects(readers, [a, b]).into_iter().map(|it| (id, it))),
            [None, None] => {}
            objects => {
                let label = |side: usize| Some(Value::Text(names::label(readers[side], objects[side]?).to_owned()));
                differences.push((id, Difference { path: "(object)".to_owned(), values: [0, 1].map(label) }));
            }
        }
    }
    for key @ (id, path) in BTreeSet::from_iter(steps.iter().flat_map(|step| step.calls.keys())) {
        let values = steps.each_ref().map(|step| step.calls.get(key).cloned().map(Value::List));
        differences.extend((values[0] != values[1]).then(|| (*id, Difference { path: path.clone(), values })));
    }
    differences
}

/// How two objects differ. Each belongs to the reader on its side.
pub(crate) fn of_objects(readers: [&Reader; 2], [a, b]: [&RecordedObject; 2]) -> Vec<Difference> {
    let identity = |it: &RecordedObject| (it.kind(), it.key(), it.owner(), it.parent());
    if std::ptr::eq(readers[0].tables(), readers[1].tables()) && (identity(a), a.states()) == (identity(b), b.states())
    {
        return Vec::new();
    }
    let mut parts = BTreeMap::<String, [Option<Value>; 2]>::new();
    for (side, object) in [a, b].into_iter().enumerate() {
        each_part(readers[side], object, |path, value| parts.entry(path).or_default()[side] = value);
    }
    parts.into_iter().filter(|(_, [a, b])| a != b).map(|(path, values)| Difference { path, values }).collect()
}

fn each_part(reader: &Reader, object: &RecordedObject, mut visit: impl FnMut(String, Option<Value>)) {
    visit("(kind)".to_owned(), names::kind(reader, object.kind()).map(|kind| Value::Text(kind.to_owned())));
    visit("(key)".to_owned(), object.key().map(|key| Value::Int(key.into())));
    visit("(owner)".to_owned(), object.owner().map(Value::Client));
    visit("(parent)".to_owned(), object.parent().map(Value::Ref));
    for state in object.states() {
        match state.value() {
            Value::Struct(record) if !record.fields.is_empty() => {
                record
                    .fields
                    .into_iter()
                    .for_each(|(name, value)| visit(format!("{}.{name}", state.name()), Some(value)));
            }
            value => visit(state.name().to_owned(), Some(value)),
        }
    }
}
