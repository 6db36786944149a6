//! Writes to a [`Store`], each of which marks only the sections that it changed.

use super::{Makeup, Object, Store, Ties};
use crate::codec::Draft;
use crate::form::GroupKind;
use crate::heap::{Handle, Row};
use crate::layout::Level;
use crate::protocol::StateId;
use crate::view::{Reach, Roles};
use crate::{Error, NetId, Tick};

/// The most versions of one object that are kept for clients that lag behind.
const MAX_VERSIONS: usize = 128;

/// The most that the variable-size values of those versions may take.
const MAX_HEAP_BYTES: usize = 64 << 20;

impl Store {
    /// The value that a write to `state` would replace: its default, if the object lacks it.
    #[inline]
    pub(crate) fn previous(&self, id: NetId, state: StateId) -> Result<Row<'_>, Error> {
        let newest = self.get(id)?.newest();
        let default = || Row { lanes: &self.tables.state(state).form.defaults, heap: newest.row.heap };
        Ok(newest.row_of(state).unwrap_or_else(default))
    }

    /// Gives a living object the state in `draft`.
    #[inline]
    pub(crate) fn write(&mut self, id: NetId, state: StateId, draft: &Draft) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let newest = object.newest();
        let Some(member) = newest.shape.member(state) else { return self.add_state(id, state, draft) };
        let lanes = member.lanes.clone();
        let Some(reach) = self.tables.state(state).plain else { return self.write_groups(id, state, draft) };
        // A loop, because these few lanes are compared sooner than `memcmp` is called.
        if newest.row.lanes[lanes.clone()].iter().zip(draft.lanes()).all(|(old, new)| old == new) {
            return;
        }
        make_room(object, self.tick, self.blocks[id.slot.block().index()].horizon);
        object.amend(self.tick)[lanes].copy_from_slice(draft.lanes());
        self.changes.mark(id.slot, reach);
    }

    /// Writes a state that has several sections or variable-size values.
    fn write_groups(&mut self, id: NetId, state: StateId, draft: &Draft) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let Some(first) = object.newest().shape.member(state).map(|member| member.lanes.start) else { return };
        let horizon = self.blocks[id.slot.block().index()].horizon;
        let (mut blobs, mut heap_changed) = (draft.blobs(), false);
        for group in &self.tables.state(state).form.groups {
            let (old, new) = (object.newest().row, &draft.lanes()[group.lanes()]);
            let lanes = first + group.lanes().start..first + group.lanes().end;
            let handle;
            let new = match &group.kind {
                GroupKind::Sequence(sequence) => {
                    let words = blobs.next().unwrap_or(&sequence.default);
                    if **old.blob(lanes.start, sequence) == *words {
                        continue;
                    }
                    self.tokens.intern_all(words, sequence);
                    heap_changed = true;
                    handle =
                        if *words == *sequence.default { Handle::DEFAULT } else { object.heap.insert(words.into()) };
                    std::slice::from_ref(&handle.0)
                }
                _ if old.lanes[lanes.clone()] == *new => continue,
                _ => new,
            };
            make_room(object, self.tick, horizon);
            object.amend(self.tick)[lanes].copy_from_slice(new);
            self.changes.mark(id.slot, group.reach);
        }
        if heap_changed {
            object.forget_before(horizon);
            object.trim_heap(MAX_HEAP_BYTES);
        }
    }

    #[cold]
    fn add_state(&mut self, id: NetId, state: StateId, draft: &Draft) {
        let Ok(newest) = self.get(id).map(Object::newest) else { return };
        let (mut makeup, ties) = (newest.shape.makeup.clone(), newest.ties);
        makeup.add(state, &self.tables);
        self.remake(id, &makeup, ties, self.tables.state(state).audience);
        self.write(id, state, draft);
    }

    /// Takes a state from an object, and says whether it had it.
    pub(crate) fn remove_state(&mut self, id: NetId, state: StateId) -> Result<bool, Error> {
        let newest = self.get(id)?.newest();
        let (mut makeup, ties) = (newest.shape.makeup.clone(), newest.ties);
        if let Some(kind) = makeup.kind.filter(|&kind| self.tables.states_of(Some(kind)).contains(&state)) {
            return Err(Error::StateOfKind { state: self.tables.state(state).name, kind: self.tables.kind_name(kind) });
        }
        let Ok(place) = makeup.extras.binary_search(&state) else { return Ok(false) };
        makeup.extras.remove(place);
        self.remake(id, &makeup, ties, self.tables.state(state).audience);
        Ok(true)
    }

    pub(crate) fn set_ties(&mut self, id: NetId, ties: Ties) -> Result<(), Error> {
        let newest = self.get(id)?.newest();
        if newest.ties != ties {
            let makeup = newest.shape.makeup.clone();
            self.remake(id, &makeup, ties, Roles::ALL);
        }
        Ok(())
    }

    /// Starts a version with other states or ties, which is news to `audience`.
    fn remake(&mut self, id: NetId, makeup: &Makeup, ties: Ties, audience: Roles) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let shape = self.shapes.of(makeup, &self.tables);
        let (newest, mut lanes) = (object.newest(), shape.defaults.clone());
        shape.copy_from(&mut lanes, newest.shape, newest.row.lanes, |_| true);
        make_room(object, self.tick, self.blocks[id.slot.block().index()].horizon);
        object.put(self.tick, Some(&shape), ties, &lanes);
        self.changes.mark(id.slot, Reach { audience, level: Level::Background });
    }
}

/// Lets `object` take a version for `tick` without keeping any that is useless or over the limit.
#[inline]
fn make_room(object: &mut Object, tick: Tick, horizon: Tick) {
    if object.is_crowded() && object.newest().tick != tick {
        object.forget_before(horizon);
        while object.versions() >= MAX_VERSIONS {
            object.forget_oldest();
        }
    }
}
