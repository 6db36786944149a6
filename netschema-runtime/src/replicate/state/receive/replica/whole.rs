//! Fills a replica with whole versions that come from somewhere other than the wire, as a replay does.

use super::{Change, Replica, Revision, StateFilter, Touched, report_differences};
use crate::base::bits::Malformed;
use crate::protocol::tables::Tables;
use crate::replicate::state::format::End;
use crate::replicate::state::receive::object::{MAX_HEAP_BYTES, ReplicaObject};
use crate::value::view::View;
use crate::world::store::{Archetype, Object, ObjectHeader, Shape};
use crate::{NetId, Tick};

/// A version of an object, apart from its lanes.
pub(crate) struct WholeVersion {
    pub id: NetId,
    pub key: Option<u64>,
    pub archetype: Archetype,
    pub header: ObjectHeader,
    pub view: View,
    pub tick: Tick,
    /// Whether the object was at rest from its previous version until the tick before this one.
    pub has_rested: bool,
}

impl Replica {
    /// Adds a version, and its object if that is new. `lanes_of` returns the version's lanes, and puts their new blobs in
    /// the object's heap.
    pub(crate) fn put(
        &mut self,
        WholeVersion { id, key, archetype, header, view, tick, has_rested }: WholeVersion,
        lanes_of: impl FnOnce(&Shape, &mut Object, &Tables) -> Vec<u32>,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let (shape, is_new) = (self.reader.shape(&archetype, &self.tables), self.objects.get(id.slot.0).is_none());
        if is_new && self.objects.len() >= self.max_objects {
            return Err(Malformed("more objects than the client's `max_objects`"));
        }
        let copy = self.objects.get_or_insert_with(id.slot.0, || {
            let object = Object::blank(id, key, tick, &shape);
            ReplicaObject { object, view, is_cached: false, first_update: (0, 0), extra_history: 0 }
        });
        debug_assert_eq!(copy.object.id, id, "an object ends before its slot is reused");

        let old = copy.object.newest();
        let (tick, before) = (tick.max(old.tick), (!is_new).then_some(old.tick));
        if is_new {
            report(id, tick, Change::Spawned { kind: archetype.kind, key, header, returned: false });
        } else {
            report_differences(&old, &shape, header, |change| report(id, tick, change));
            self.revisions.extend(shape.watched.then_some(Revision {
                id,
                ticks: [old.tick, tick],
                views: [copy.view, view],
            }));
        }
        let is_first = copy.first_update.0 != self.frame;
        if is_first {
            copy.first_update = (self.frame, self.touched.len());
        }
        // A second version for one tick takes the place of the first, so the first can no longer be compared with it.
        if before == Some(tick) && is_first {
            self.touched.push(Touched::of_unknown_change(id, tick, view));
        } else if before != Some(tick) {
            self.touched.push(Touched {
                id,
                before,
                tick,
                unchanged_at: Tick(if has_rested { tick.0.saturating_sub(1) } else { 0 }),
                level: view.level,
                is_reparented: header.parent != old.header.parent,
                changed: if is_first { StateFilter::ALL } else { StateFilter::NONE },
            });
        }

        copy.trim_history(tick, self.kept_from);
        let heap_bytes = copy.object.heap.bytes();
        let lanes = lanes_of(&shape, &mut copy.object, &self.tables);
        let blob_bytes = copy.object.heap.bytes() - heap_bytes;
        copy.object.put(tick, Some(&shape), header, view, &lanes);
        copy.view = view;
        if blob_bytes > 0 {
            copy.object.trim_heap(MAX_HEAP_BYTES);
        }
        self.charge(size_of_val(&*lanes) + blob_bytes + if is_new { size_of::<Object>() } else { 0 })
    }

    /// Ends an object at the next [`apply_ends`](Self::apply_ends).
    pub(crate) fn end(&mut self, id: NetId, end: End, tick: Tick) {
        self.note_end(id.slot, Some(end), tick);
    }

    /// Takes the place of `old`, the replica that the game has been reading, and reports how the two differ. Every state then
    /// counts as changed. `ids` has all of this replica's objects, in the order in which to report them.
    pub(crate) fn take_over_from(
        &mut self,
        mut old: Self,
        ids: impl Iterator<Item = NetId>,
        tick: Tick,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) {
        self.begin_frame();
        self.departed = std::mem::take(&mut old.departed);
        let gone = Vec::from_iter(old.iter().map(|copy| copy.object.id).filter(|&id| self.in_view(id).is_none()));
        for id in gone {
            self.departed.extend(old.objects.remove(id.slot.0).map(|copy| (id, (tick, copy))));
            report(id, tick, Change::Ended(End::Dropped));
        }
        for id in ids {
            let Some(copy) = self.objects.get_mut(id.slot.0) else { continue };
            copy.first_update = (self.frame, self.touched.len());
            self.touched.push(Touched::of_unknown_change(id, tick, copy.view));
            let (new, key) = (copy.object.newest(), copy.object.key);
            match old.in_view(id) {
                Some(old) => report_differences(&old.object.newest(), new.shape, new.header, |it| report(id, tick, it)),
                None => {
                    let kind = new.shape.archetype.kind;
                    report(id, tick, Change::Spawned { kind, key, header: new.header, returned: false });
                }
            }
        }
    }
}

impl Touched {
    /// An update whose previous version is forgotten, so that every state counts as changed.
    fn of_unknown_change(id: NetId, tick: Tick, view: View) -> Self {
        let (before, level) = (Some(Tick(0)), view.level);
        Self { id, before, tick, unchanged_at: Tick(0), level, is_reparented: false, changed: StateFilter::ALL }
    }
}
