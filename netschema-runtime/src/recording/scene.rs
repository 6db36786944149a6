//! The objects of a recording at one moment. The writer and the reader each keep these, as the baselines of what follows.

use std::fmt;

use netschema_layout::file::{FileError, MAX_WORLD_WORDS, WORLD_TOO_LARGE};

use crate::base::ids::Slot;
use crate::base::sparse::SparseMap;
use crate::value::codec::LaneReader;
use crate::value::layout::{Layout, StateEntry};
use crate::value::reflect::{self, Value};
use crate::value::view::View;
use crate::world::store::ObjectHeader;
use crate::{ClientId, KindId, NetId, StateId, Tick};

/// An object as a recording has it.
#[derive(Clone, Debug)]
pub struct RecordedObject {
    pub(crate) id: NetId,
    pub(crate) kind: Option<KindId>,
    pub(crate) key: Option<u64>,
    pub(crate) header: ObjectHeader,
    pub(crate) view: View,
    pub(crate) tick: Tick,
    /// By ascending id.
    pub(crate) states: Vec<RecordedState>,
}

impl RecordedObject {
    /// The baseline of an object's first update.
    pub(super) fn blank(id: NetId, kind: Option<KindId>, key: Option<u64>) -> Self {
        Self { id, kind, key, header: ObjectHeader::default(), view: View::WHOLE, tick: Tick(0), states: Vec::new() }
    }

    /// Its id.
    pub fn id(&self) -> NetId {
        self.id
    }

    /// Its kind, as an index into the recording's tables, unless it was spawned from a tuple.
    pub fn kind(&self) -> Option<KindId> {
        self.kind
    }

    /// Its key, if it was [placed in a map](crate::Server::spawn_placed).
    pub fn key(&self) -> Option<u64> {
        self.key
    }

    /// Its owner.
    pub fn owner(&self) -> Option<ClientId> {
        self.header.owner.some()
    }

    /// Its parent.
    pub fn parent(&self) -> Option<NetId> {
        self.header.parent.some()
    }

    /// The tick of its last update.
    pub fn updated_at(&self) -> Tick {
        self.tick
    }

    /// Its states, in the order of their names.
    pub fn states(&self) -> &[RecordedState] {
        &self.states
    }

    pub(super) fn state(&self, id: StateId) -> Option<&RecordedState> {
        Some(&self.states[self.states.binary_search_by_key(&id, |state| state.id).ok()?])
    }

    /// Whether the two differ in nothing but the ticks of their updates.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        (self.header, self.view, &self.states) == (other.header, other.view, &other.states)
    }

    /// About how many words of memory it takes.
    fn weight(&self) -> usize {
        const OVERHEAD: usize = 32;
        let of_state = |state: &RecordedState| OVERHEAD + state.words.len() + state.marks.fields_off.len();
        OVERHEAD + self.states.iter().map(of_state).sum::<usize>()
    }
}

/// One state of a [`RecordedObject`]. A field that the recording's audience may not see has its default.
#[derive(Clone)]
pub struct RecordedState {
    pub(crate) id: StateId,
    pub(super) entry: &'static StateEntry,
    /// Its sequences are inline.
    pub(crate) words: Vec<u32>,
    pub(crate) marks: Marks,
}

impl RecordedState {
    pub(super) fn empty(id: StateId, entry: &'static StateEntry) -> Self {
        Self { id, entry, words: Vec::new(), marks: Marks::default() }
    }

    /// Its index in the recording's tables.
    pub fn id(&self) -> StateId {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// Its value.
    pub fn value(&self) -> Value {
        reflect::take(&self.layout(), &mut LaneReader::inline(&self.words)).named(self.entry.name)
    }

    /// Its quantized value, as `netschema-layout` lays it out.
    #[doc(hidden)]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Replaces its value. The memory of a much larger value is freed, since the scene's limit counts only what is in use.
    pub(super) fn set_words(&mut self, words: &[u32]) {
        self.words.clear();
        self.words.extend_from_slice(words);
        self.words.shrink_to(2 * words.len() + 8);
    }

    pub(super) fn layout(&self) -> Layout {
        self.entry.descriptor.layout()
    }
}

/// Only states of the same recording can be compared.
impl PartialEq for RecordedState {
    fn eq(&self, other: &Self) -> bool {
        (self.id, &self.words, &self.marks) == (other.id, &other.words, &other.marks)
    }
}

impl fmt::Debug for RecordedState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

/// What playback needs to know about a state besides its value.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Marks {
    /// The `conditional` fields that are switched off.
    pub fields_off: Vec<u16>,
    /// When to show the owner's last write, in 256ths of a tick. It is 0 if there is no such write.
    pub(super) write_time: u64,
}

impl Marks {
    const STEPS_PER_TICK: f64 = 256.0;

    /// When to show the owner's last write, in ticks.
    pub(crate) fn write_time(&self) -> Option<f64> {
        (self.write_time != 0).then(|| self.write_time as f64 / Self::STEPS_PER_TICK)
    }

    pub(super) fn set_write_time(&mut self, ticks: Option<f64>) {
        self.write_time = ticks.map_or(0, |ticks| (ticks * Self::STEPS_PER_TICK) as u64);
    }
}

/// Objects by slot, within a limit of memory.
#[derive(Debug, Default)]
pub(super) struct Scene {
    objects: SparseMap<RecordedObject>,
    weight: usize,
}

impl Scene {
    pub(super) fn at(&self, slot: Slot) -> Option<&RecordedObject> {
        self.objects.get(slot.0)
    }

    pub(super) fn get(&self, id: NetId) -> Option<&RecordedObject> {
        self.at(id.slot).filter(|object| object.id == id)
    }

    /// By ascending slot.
    pub(super) fn sorted(&self) -> Vec<&RecordedObject> {
        let mut objects = Vec::from_iter(self.objects.values());
        objects.sort_unstable_by_key(|object| object.id);
        objects
    }

    pub(super) fn insert(&mut self, object: RecordedObject) -> Result<(), FileError> {
        if self.at(object.id.slot).is_some() {
            return Err(FileError::Corrupted("two objects have one slot"));
        }
        self.weight += object.weight();
        self.objects.get_or_insert_with(object.id.slot.0, || object);
        Ok(())
    }

    pub(super) fn edit<T>(
        &mut self,
        slot: Slot,
        edit: impl FnOnce(&mut RecordedObject) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        let object = self.objects.get_mut(slot.0).ok_or(FileError::Corrupted("an update has no object"))?;
        self.weight -= object.weight();
        let result = edit(object);
        self.weight += object.weight();
        if self.weight > MAX_WORLD_WORDS { Err(WORLD_TOO_LARGE) } else { result }
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Option<RecordedObject> {
        self.objects.remove(slot.0).inspect(|object| self.weight -= object.weight())
    }
}
