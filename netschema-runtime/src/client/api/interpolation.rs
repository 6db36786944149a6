//! The part of a client's API that reads objects as they are to be shown.

use crate::client::playback::PlayedObject;
use crate::client::translate::Translator;
use crate::protocol::{Protocol, State, is_owned};
use crate::value::codec::{LaneReader, blend, layout};
use crate::value::heap::Row;
use crate::value::layout::Layout;
use crate::value::reflect::{self, Value};
use crate::world::store::Version;
use crate::{Client, NetId, StateId, ViewTime};

/// The words of a state, and unless the moment is at those, the later words and the fraction of the way to them.
type Between = (Vec<u32>, Option<(Vec<u32>, f64)>);

/// Interpolation. The client starts to keep the history for it when any of these methods is first used.
impl<P: Protocol> Client<P> {
    pub(in crate::client) fn played(&self, id: NetId) -> Option<PlayedObject<'_>> {
        self.core.playback().get(id, self.core.replica())
    }

    /// The newest version of an object, if this client owns it and it has a state that its owner writes.
    fn written_object(&self, id: NetId) -> Option<Version<'_>> {
        let newest = self.core.replica().in_view(id)?.object.newest();
        (newest.shape.has_owned_state && newest.header.owner == self.core.membership()?.id).then_some(newest)
    }

    fn read_sample<S: State<P>, T>(
        &self,
        played: &PlayedObject<'_>,
        read: impl FnOnce(&mut LaneReader<'_>) -> T,
    ) -> Option<T> {
        self.sample_lanes(played, (S::ID, layout::<S>()), const { is_owned::<S>() }, read)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(in crate::client) fn sample_lanes<T>(
        &self,
        played: &PlayedObject<'_>,
        (state, layout): (StateId, &Layout),
        is_owned: bool,
        read: impl FnOnce(&mut LaneReader<'_>) -> T,
    ) -> Option<T> {
        if let Some(translator) = self.core.translator() {
            let (from, to) = self.translated_sample(translator, played, state)?;
            let (to, fraction) = to.unwrap_or_default();
            return Some(blend(layout, LaneReader::inline(&from), LaneReader::inline(&to), fraction, read));
        }
        let tables = self.core.tables();
        match is_owned.then(|| self.written_row(played.id(), state)).flatten() {
            Some(row) => Some(read(&mut LaneReader::new(row, &tables.state(state).format))),
            None => played.interpolation(state, is_owned).read((state, layout), tables, Version::row_of, read),
        }
    }

    /// The newest value of a state with `authority = owner`, if this client owns the object. An owner is sent no echo, so its
    /// older versions are not the path that the object took.
    fn written_row(&self, id: NetId, state: StateId) -> Option<Row<'_>> {
        self.own_write(id, state).or_else(|| self.written_object(id)?.row_of(state))
    }

    /// The two values that a sample lies between, in the client's layout, so that its own `interpolate` applies.
    #[inline(never)]
    fn translated_sample(&self, translator: &Translator, played: &PlayedObject<'_>, state: StateId) -> Option<Between> {
        let tables = self.core.tables();
        let sent = translator.state(state).and_then(|shared| {
            let table = tables.state(shared.id);
            let convert = |row: Row<'_>| shared.read(row, &table.format);
            match table.is_owned.then(|| self.written_row(played.id(), shared.id)).flatten() {
                Some(row) => Some((convert(row), None)),
                None => played.interpolation(shared.id, table.is_owned).with_rows(
                    shared.id,
                    tables,
                    Version::row_of,
                    |from, to| (convert(from), to.map(|(to, fraction)| (convert(to), fraction))),
                ),
            }
        });
        sent.or_else(|| Some((self.default_in(translator, played.newest(), state)?, None)))
    }

    /// A sample of one of the server's states, as the server's tables describe it.
    pub(in crate::client) fn sample_value(&self, id: NetId, state: StateId) -> Option<Value> {
        let tables = self.core.tables();
        let layout = tables.protocol.states[usize::from(state.0)].descriptor.layout();
        let read = |lanes: &mut LaneReader<'_>| reflect::read(tables.protocol, state.0.into(), lanes);
        self.played(id)?.interpolation(state, tables.state(state).is_owned).read(
            (state, &layout),
            tables,
            Version::row_of,
            read,
        )
    }

    /// An object's state at [its render time](Self::render_time_of). Its `interpolate` fields are between two updates,
    /// and its other fields are as in the earlier update.
    ///
    /// Nothing is extrapolated. An object waits at its first update until the time reaches it, and at its last update
    /// until the next arrives. An object that has ended can be sampled until the time passes its end. A state that this
    /// client [writes](Self::set) is as it was written.
    pub fn sample<S: State<P>>(&self, id: NetId) -> Option<S> {
        self.read_sample::<S, _>(&self.played(id)?, S::dequantize)
    }

    /// [Samples](Self::sample) into the game's own copy of a state, keeping its `skip` fields. Returns whether there
    /// was a sample.
    pub fn sample_into<S: State<P>>(&self, id: NetId, state: &mut S) -> bool {
        let read = |lanes: &mut LaneReader<'_>| state.dequantize_into(lanes);
        self.played(id).and_then(|played| self.read_sample::<S, _>(&played, read)).is_some()
    }

    /// Every object that [is shown](Self::is_shown) and has the state `S`, with a [sample](Self::sample) of it.
    pub fn samples<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        let shown = self.core.playback().shown(self.core.replica()).filter(|_| !S::DESCRIPTOR.singleton);
        shown.filter_map(|played| Some((played.id(), self.read_sample::<S, _>(&played, S::dequantize)?)))
    }

    /// An object's parent at [its render time](Self::render_time_of). Draw a [sample](Self::sample) under this parent,
    /// because [`parent`](Self::parent) changes earlier, as soon as the update arrives.
    ///
    /// A state that this client [writes](Self::set) is always sampled at its newest value, so an object that has such a
    /// state has its newest parent here too.
    pub fn sample_parent(&self, id: NetId) -> Option<NetId> {
        let played = self.played(id)?;
        self.written_object(id).map_or_else(|| played.parent(), |newest| newest.header.parent).some()
    }

    /// Whether an object's render time is between the tick in which it came into view and the tick of its end. A parent
    /// is also shown for as long as one of its children is.
    pub fn is_shown(&self, id: NetId) -> bool {
        self.played(id).is_some_and(|played| self.core.playback().is_shown(&played))
    }

    /// The moment at which an object is sampled. It is the [render time](Self::render_time), or earlier if the object
    /// is not updated in every tick. It never goes back.
    pub fn render_time_of(&self, id: NetId) -> Option<ViewTime> {
        Some(ViewTime::at(self.played(id)?.time()))
    }
}
