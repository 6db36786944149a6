//! A frame as the game's thread hands it to the writer's thread.
//!
//! The game's thread only copies lanes. Hiding fields, finding differences and encoding are left to the writer.

use std::sync::Arc;

use super::scene::{RecordedObject, RecordedState};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::RpcMessage;
use crate::value::heap::{Blob, Handle, Heap, Row};
use crate::value::view::View;
use crate::world::store::{Object, ObjectHeader, Shape, Version};
use crate::{EndReason, KindId, NetId, Tick};

/// How an object's newest version came to be seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub tick: Tick,
    /// Only the fields that its roles may see are recorded.
    pub view: View,
    pub has_rested: bool,
    /// Whether it came in a packet. Such an update is recorded even if it changes nothing, because playback depends on
    /// when updates came.
    pub is_received: bool,
}

#[derive(Debug)]
pub(super) struct CapturedObject {
    pub id: NetId,
    pub sighting: Sighting,
    key: Option<u64>,
    header: ObjectHeader,
    /// The index of its shape, and of its first lane and first blob.
    shape: usize,
    lanes: usize,
    blobs: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Capture {
    pub tick: Tick,
    /// Whether it must have every object, because it is the first or follows a gap.
    pub is_whole: bool,
    pub follows_gap: bool,
    pub is_synced: bool,
    pub packet_bytes: u64,
    pub clients: u32,
    pub calls: Vec<RpcMessage>,
    pub ends: Vec<(NetId, EndReason)>,
    pub(super) objects: Vec<CapturedObject>,
    /// Neighbours share an entry, which saves most of the changes to the reference counts.
    shapes: Vec<Arc<Shape>>,
    lanes: Vec<u32>,
    blobs: Vec<Option<Blob>>,
    blob_bytes: usize,
}

impl Capture {
    /// Adds an object's newest version.
    #[inline]
    pub(crate) fn push(&mut self, object: &Object, sighting: Sighting) {
        let Version { shape, header, row, .. } = object.newest();
        if !self.shapes.last().is_some_and(|last| Arc::ptr_eq(last, shape)) {
            self.shapes.push(Arc::clone(shape));
        }
        let (id, key, lanes, blobs) = (object.id, object.key, self.lanes.len(), self.blobs.len());
        self.objects.push(CapturedObject { id, sighting, key, header, shape: self.shapes.len() - 1, lanes, blobs });
        self.lanes.extend_from_slice(row.lanes);
        for &lane in &shape.handles {
            let blob = row.heap.get(Handle(row.lanes[lane]));
            self.blob_bytes += blob.map_or(0, |blob| size_of_val(&**blob));
            self.blobs.push(blob.cloned());
        }
    }

    /// About how much memory it keeps in use. The objects of a whole capture do not count, or a large world would fill the
    /// backlog by itself, and each gap would cause the next.
    pub(super) fn backlog_bytes(&self) -> usize {
        let calls: usize = self.calls.iter().map(|call| size_of_val(call) + call.args.len()).sum();
        let objects = size_of_val(&*self.objects) + size_of_val(&*self.lanes) + self.blob_bytes;
        size_of::<Self>() + calls + if self.is_whole { 0 } else { objects }
    }

    /// Empties it, and keeps its memory for another frame.
    pub(super) fn clear(&mut self) {
        self.calls.clear();
        self.ends.clear();
        self.objects.clear();
        self.shapes.clear();
        self.lanes.clear();
        self.blobs.clear();
        (self.blob_bytes, self.packet_bytes, self.clients) = (0, 0, 0);
    }

    pub(super) fn kind_of(&self, object: &CapturedObject) -> Option<KindId> {
        self.shapes[object.shape].archetype.kind
    }

    /// Makes `recorded` the object at `index`, with only what its view may see.
    pub(super) fn take_object(&mut self, index: usize, tables: &Tables, recorded: &mut RecordedObject) {
        let CapturedObject { id, sighting: Sighting { tick, view, .. }, key, header, shape, lanes, blobs } =
            self.objects[index];
        let (shape, mut heap) = (&self.shapes[shape], Heap::default());
        let lanes = &mut self.lanes[lanes..][..shape.defaults.len()];
        for (&lane, blob) in shape.handles.iter().zip(&mut self.blobs[blobs..]) {
            lanes[lane] = blob.take().map_or(Handle::DEFAULT, |blob| heap.insert(blob)).0;
        }
        for hidden in shape.groups.iter().filter(|group| !view.roles.intersects(group.reach.audience)) {
            lanes[hidden.lanes()].copy_from_slice(&shape.defaults[hidden.lanes()]);
        }
        let version = Version { tick, shape, header, view, row: Row { lanes, heap: &heap } };

        let header = ObjectHeader { spawn_tag: Default::default(), ..header };
        let states = std::mem::take(&mut recorded.states);
        *recorded = RecordedObject { id, kind: shape.archetype.kind, key, header, view, tick, states };
        copy_states(&version, tables, &mut recorded.states);
    }
}

/// Makes `states` those that the version's view may know of. It reuses their memory.
fn copy_states(version: &Version<'_>, tables: &Tables, states: &mut Vec<RecordedState>) {
    let (extras, mut count) = (&version.shape.archetype.extras, 0);
    for member in &version.shape.members {
        let (id, table) = (member.state, tables.state(member.state));
        if !table.audience.intersects(version.view.roles) && extras.contains(&id) {
            continue;
        }
        let entry = &tables.protocol.states[usize::from(id.0)];
        if count == states.len() {
            states.push(RecordedState::empty(id, entry));
        }
        let state = &mut states[count];
        (state.id, state.entry) = (id, entry);
        state.set_words(&Row { lanes: &version.row.lanes[member.lanes.clone()], ..version.row }.inline(&table.format));
        let off =
            table.conditions.iter().enumerate().filter(|&(index, _)| version.row.lanes[member.switch(index)] == 0);
        state.marks.fields_off = off.map(|(_, &field)| field).collect();
        state.marks.set_write_time(version.write_time(id));
        count += 1;
    }
    states.truncate(count);
}
