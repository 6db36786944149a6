//! Applies a recording's frames to a replica, and raises the events that a live client would.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::bits::Malformed;
use crate::client::event::{Event, Events};
use crate::client::notify::raise_notifications;
use crate::protocol::tables::Tables;
use crate::recording::{Frame, Reader, RecordedCall, RecordedObject, Source};
use crate::replicate::state::{Change, End, Replica, ReplicaObject, WholeVersion};
use crate::value::heap::Handle;
use crate::value::layout::Recipients;
use crate::value::snapshot::Snapshot;
use crate::world::store::{Archetype, Object, Shape, WriteTime};
use crate::{EndReason, NetId, Tick};

/// Returns a function that raises the event for a change to an object, if there is a queue for it.
pub(super) fn raise_into(mut events: Option<&mut Events>) -> impl FnMut(NetId, Tick, Change) {
    move |id, tick, change| {
        if let Some(events) = &mut events {
            events.push(Event::Object { id, tick, change, predicted: None });
        }
    }
}

/// Applies the frame that `reader` has just read.
pub(super) fn apply_frame(
    frame: &Frame,
    reader: &Reader,
    replica: &mut Replica,
    mut events: Option<&mut Events>,
) -> Result<(), Malformed> {
    // An object ends before another arrives with its key, as it does on a live client.
    let arrivals = frame.updates.iter().filter(|update| update.is_new).filter_map(|update| reader.object(update.id));
    let new_keys: FxHashSet<_> = arrivals.filter_map(|object| object.key).collect();
    let is_replaced =
        |&id: &NetId| replica.in_view(id).and_then(|copy| copy.object.key).is_some_and(|key| new_keys.contains(&key));
    let replaced: FxHashSet<_> = frame.ends.iter().map(|&(id, _)| id).filter(is_replaced).collect();
    if !replaced.is_empty() {
        apply_part(frame, reader, |id| replaced.contains(&id), replica, events.as_deref_mut())?;
    }
    apply_part(frame, reader, |id| !replaced.contains(&id), replica, events)
}

/// Applies what a frame has about the objects that are `wanted`.
fn apply_part(
    frame: &Frame,
    reader: &Reader,
    wanted: impl Fn(NetId) -> bool,
    replica: &mut Replica,
    mut events: Option<&mut Events>,
) -> Result<(), Malformed> {
    let updates = || frame.updates.iter().filter(|update| wanted(update.id));
    let arrivals = updates().filter(|update| update.is_new).filter_map(|update| reader.object(update.id));
    for object in parents_first(arrivals.collect()) {
        put(object, false, replica, events.as_deref_mut())?;
    }
    // An update can be older than an owner's write that came before it. It then takes the place of the write's version,
    // which notifications still need.
    let mut replaced = FxHashMap::default();
    for update in updates().filter(|update| !update.is_new) {
        let Some((object, ReplicaObject { object: old, .. })) =
            reader.object(update.id).zip(replica.in_view(update.id))
        else {
            continue;
        };
        if old.newest().tick >= object.tick {
            replaced.insert(object.id, old.snapshot(frame.tick));
        }
        put(object, update.has_rested, replica, events.as_deref_mut())?;
    }
    if let Some(events) = &mut events {
        notify(replica, &replaced, events);
        let calls = frame
            .calls
            .iter()
            .filter(|call| wanted(call.target().unwrap_or(NetId::NONE)) && is_played(call, reader.source()));
        for call in calls.filter_map(RecordedCall::message) {
            let bytes = call.args.len();
            events.push_sized(Event::Call(call), bytes);
        }
    }
    replica.revisions.clear();
    for &(id, reason) in frame.ends.iter().filter(|&&(id, _)| wanted(id)) {
        let end = match reason {
            EndReason::Destroyed => End::Destroyed,
            EndReason::TornOff => End::TornOff,
            EndReason::OutOfView | EndReason::Cached => End::Dropped,
        };
        replica.end(id, end, frame.tick);
    }
    replica.apply_ends(&mut raise_into(events));
    Ok(())
}

/// Puts all of the reader's objects in an empty replica.
pub(super) fn put_objects(reader: &Reader, replica: &mut Replica) -> Result<(), Malformed> {
    reader.objects().into_iter().try_for_each(|object| put(object, false, replica, None))
}

/// The objects in an order in which each comes after its parent, unless the parents form a cycle.
pub(super) fn parents_first(objects: Vec<&RecordedObject>) -> Vec<&RecordedObject> {
    let mut waiting = FxHashMap::from_iter(objects.iter().map(|&object| (object.id, object)));
    let mut sorted = Vec::with_capacity(objects.len());
    for object in objects {
        let (start, mut next) = (sorted.len(), object.id);
        while let Some(ancestor) = waiting.remove(&next) {
            sorted.push(ancestor);
            next = ancestor.header.parent;
        }
        sorted[start..].reverse();
    }
    sorted
}

/// Whether a call runs in a replay. A server also records the calls that were for itself or for a single player.
fn is_played(call: &RecordedCall, source: Source) -> bool {
    match call.rpc().routing.to {
        _ if call.is_reply() => false,
        Recipients::Server => false,
        Recipients::Owner | Recipients::Client => source != Source::Server,
        _ => true,
    }
}

fn notify(replica: &Replica, replaced: &FxHashMap<NetId, Option<Object>>, events: &mut Events) {
    for revision in &replica.revisions {
        let Some(copy) = replica.in_view(revision.id) else { continue };
        let [Some(old), Some(new)] = revision.ticks.map(|tick| copy.object.as_of(tick)) else { continue };
        let old = replaced.get(&revision.id).and_then(Option::as_ref).map_or(old, Object::newest);
        for state in new.shape.members.iter().map(|member| member.state) {
            let Some(rows) = old.row_of(state).zip(new.row_of(state)) else { continue };
            raise_notifications(revision, state, [old, new], rows.into(), &replica.tables, events);
        }
    }
}

fn put(
    recorded: &RecordedObject,
    has_rested: bool,
    replica: &mut Replica,
    events: Option<&mut Events>,
) -> Result<(), Malformed> {
    let &RecordedObject { id, kind, key, header, view, tick, .. } = recorded;
    let mut archetype = Archetype { kind, ..Archetype::default() };
    recorded.states.iter().for_each(|state| archetype.add(state.id, &replica.tables));
    let version = WholeVersion { id, key, archetype, header, view, tick, has_rested };
    replica.put(version, |shape, object, tables| lanes_of(recorded, shape, object, tables), &mut raise_into(events))
}

/// The lanes of a recorded object. A sequence keeps the blob that it has in `object` if it has not changed.
fn lanes_of(recorded: &RecordedObject, shape: &Shape, object: &mut Object, tables: &Tables) -> Vec<u32> {
    let mut lanes = shape.defaults.clone();
    for (state, member) in recorded.states.iter().filter_map(|state| Some((state, shape.member(state.id)?))) {
        let (table, own_lanes) = (tables.state(state.id), &mut lanes[member.lanes.clone()]);
        if table.format.is_fixed_size() {
            own_lanes.copy_from_slice(&state.words);
        } else {
            let value = Snapshot::of_inline(&state.words, &table.format);
            own_lanes.copy_from_slice(value.row().lanes);
            for group in table.format.groups.iter().filter(|group| group.is_sequence()) {
                let old = object.newest().row_of(state.id).filter(|old| old.agrees_with(&value.row(), group));
                own_lanes[group.offset as usize] = match old.map(|old| old.lanes[group.offset as usize]) {
                    Some(handle) => handle,
                    None => value.row().blob(group).map_or(Handle::DEFAULT, |blob| object.heap.insert(blob.clone())).0,
                };
            }
        }
        for (index, field) in table.conditions.iter().enumerate() {
            lanes[member.switch(index)] = (!state.marks.fields_off.contains(field)).into();
        }
        lanes[member.write_times.clone()].fill(WriteTime::to_lane(state.marks.write_time().map(WriteTime::at)));
    }
    lanes
}
