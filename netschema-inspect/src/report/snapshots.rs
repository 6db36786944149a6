//! Takes the snapshots of the world that the map's slider steps through, as many as fit a page.
//!
//! Each snapshot has only the objects that differ from the one before. When they take too much room, every other snapshot
//! is merged into the next.

use std::collections::{BTreeMap, BTreeSet};

use netschema_runtime::recording::{Frame, Reader, RecordedObject};
use netschema_runtime::reflect::Value;
use netschema_runtime::{ClientId, NetId, Tick};
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use crate::walk::Walk;
use crate::{json, names};

const MAX_BYTES: usize = 16 << 20;
const MAX_SNAPSHOTS: u64 = 4096;
/// The map leaves out the objects beyond this many, and the text of a field beyond this many bytes.
const MAX_OBJECTS: usize = 100_000;
const MAX_FIELD_BYTES: usize = 500;

enum Entry {
    /// The object as JSON, and whether the snapshot before lacks it.
    Present {
        json: String,
        is_new: bool,
    },
    Ended,
}

struct Snapshot {
    tick: Tick,
    entries: BTreeMap<NetId, Entry>,
}

impl Snapshot {
    fn bytes(&self) -> usize {
        const ENDED_BYTES: usize = 16;
        self.entries
            .values()
            .map(|it| if let Entry::Present { json, .. } = it { json.len() } else { ENDED_BYTES })
            .sum()
    }

    /// Makes it stand for itself and the snapshot after it.
    fn absorb(&mut self, later: Self) {
        self.tick = later.tick;
        for (id, entry) in later.entries {
            match (self.entries.remove(&id), entry) {
                (Some(Entry::Present { is_new: true, .. }), Entry::Ended) => {}
                (Some(earlier), Entry::Present { json, .. }) => {
                    let is_new = matches!(earlier, Entry::Present { is_new: true, .. });
                    self.entries.insert(id, Entry::Present { json, is_new });
                }
                (_, entry) => _ = self.entries.insert(id, entry),
            }
        }
    }
}

pub(super) struct Snapshots {
    taken: Vec<Snapshot>,
    bytes: usize,
    first: Tick,
    last: Tick,
    /// The ticks from one snapshot to the next.
    stride: u64,
    /// The objects that the last snapshot has, those that have been updated since, and those that have ended since.
    listed: FxHashSet<NetId>,
    updated: BTreeSet<NetId>,
    ended: BTreeSet<NetId>,
    has_left_out: bool,
}

impl Snapshots {
    pub(super) fn new(walk: &Walk) -> Self {
        Self {
            taken: Vec::new(),
            bytes: 0,
            first: walk.first,
            last: walk.last,
            stride: walk.ticks().div_ceil(MAX_SNAPSHOTS),
            listed: FxHashSet::default(),
            updated: walk.reader.objects().into_iter().map(RecordedObject::id).collect(),
            ended: BTreeSet::new(),
            has_left_out: false,
        }
    }

    /// The tick of the next snapshot. The first and the last tick always have one.
    pub(super) fn next_tick(&self) -> Option<Tick> {
        let Some(previous) = self.taken.last() else { return Some(self.first) };
        (previous.tick < self.last).then(|| Tick(previous.tick.0.saturating_add(self.stride)).min(self.last))
    }

    pub(super) fn note(&mut self, frame: &Frame) {
        self.updated.extend(frame.updates.iter().map(|update| update.id));
        for (id, _) in &frame.ends {
            self.updated.remove(id);
            self.ended.extend(self.listed.get(id));
        }
    }

    pub(super) fn take(&mut self, reader: &Reader, tick: Tick) {
        let mut snapshot = Snapshot { tick, entries: BTreeMap::new() };
        for &id in std::mem::take(&mut self.ended).difference(&self.updated) {
            self.listed.remove(&id);
            snapshot.entries.insert(id, Entry::Ended);
        }
        let mut bytes = 0;
        for object in std::mem::take(&mut self.updated).into_iter().filter_map(|id| reader.object(id)) {
            if !self.listed.contains(&object.id()) && (self.listed.len() >= MAX_OBJECTS || bytes > MAX_BYTES) {
                self.has_left_out = true;
                continue;
            }
            let (json, is_new) = (object_json(reader, object).to_string(), self.listed.insert(object.id()));
            bytes += json.len();
            snapshot.entries.insert(object.id(), Entry::Present { json, is_new });
        }
        self.bytes += snapshot.bytes();
        self.taken.push(snapshot);
        while self.bytes > MAX_BYTES && self.taken.len() > 2 {
            self.thin();
        }
    }

    fn thin(&mut self) {
        let mut all = std::mem::take(&mut self.taken).into_iter();
        self.taken.extend(all.next());
        while let Some(mut snapshot) = all.next() {
            all.next().into_iter().for_each(|later| snapshot.absorb(later));
            self.taken.push(snapshot);
        }
        self.stride = self.stride.saturating_mul(2);
        self.bytes = self.taken.iter().map(Snapshot::bytes).sum();
    }

    /// All that the map needs, as JSON. An object that has ended is only its id.
    pub(super) fn finish(self, reader: &Reader) -> String {
        let snapshots = Vec::from_iter(self.taken.into_iter().map(|Snapshot { tick, entries }| {
            let entries = Vec::from_iter(entries.into_iter().map(|(id, entry)| match entry {
                Entry::Present { json, .. } => json,
                Entry::Ended => json!(names::id(id)).to_string(),
            }));
            format!(r#"{{"tick":{},"objects":[{}]}}"#, tick.0, entries.join(","))
        }));
        let states = Json::from_iter(reader.tables().states.iter().map(|state| {
            json!({ "name": state.name, "fields": Json::from_iter(state.descriptor.fields().iter().map(|it| it.name)) })
        }));
        format!(r#"{{"states":{states},"hasLeftOut":{},"snapshots":[{}]}}"#, self.has_left_out, snapshots.join(","))
    }
}

/// The id, the kind, the owner, the parent, the position, and each state's index with the text of its fields.
fn object_json(reader: &Reader, object: &RecordedObject) -> Json {
    let states = object.states().iter().map(|state| {
        let fields = match state.value() {
            Value::Struct(record) => record.fields.iter().map(|(_, value)| text(value)).collect(),
            value => vec![text(&value)],
        };
        json!([state.id().0, fields])
    });
    let position = reader.position(object).filter(|axes| axes.iter().all(|axis| axis.is_finite()));
    json!([
        names::id(object.id()),
        names::label(reader, object),
        object.owner().map(ClientId::to_bits),
        object.parent().map(names::id),
        position.map(|axes| axes.map(|axis| json::number(axis.into()))),
        Json::from_iter(states),
    ])
}

fn text(value: &Value) -> String {
    let text = value.to_string();
    if text.len() > MAX_FIELD_BYTES {
        format!("{}…", &text[..text.floor_char_boundary(MAX_FIELD_BYTES)])
    } else {
        text
    }
}
