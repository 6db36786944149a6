//! The part of a client's API that reads objects as they are to be shown.

use super::Client;
use crate::client::time::Playing;
use crate::protocol::{Protocol, State};
use crate::value::codec::LaneReader;
use crate::world::store::Version;
use crate::{NetId, ViewTime};

/// Interpolation. The client keeps the history for it from the first use of any of these on.
impl<P: Protocol> Client<P> {
    fn playing(&self, id: NetId) -> Option<Playing<'_>> {
        self.core.playback.get(id, &self.core.replica)
    }

    fn read_sample<S: State<P>, T>(
        &self,
        playing: &Playing<'_>,
        read: impl FnOnce(&mut LaneReader<'_>) -> T,
    ) -> Option<T> {
        let tables = &self.core.replica.tables;
        match self.written::<S>(playing.id()) {
            Some(row) => Some(read(&mut LaneReader::new(row, &tables.state(S::ID).form))),
            None => playing.span().read::<P, S, T>(tables, Version::row_of, read),
        }
    }

    /// An object's state at [its render time](Self::render_time_of): its `interpolate` fields are between two updates,
    /// and the others are as in the earlier.
    ///
    /// Nothing is extrapolated: an object waits at its first update until the time gets there, and at its last for the
    /// next. One that has ended can be sampled until the time passes its end. A state that this client
    /// [writes](Self::set) is as it was written.
    pub fn sample<S: State<P>>(&self, id: NetId) -> Option<S> {
        self.read_sample::<S, _>(&self.playing(id)?, S::dequantize)
    }

    /// [Samples](Self::sample) into the game's own copy of a state, keeping its `skip` fields. Says whether it could.
    pub fn sample_into<S: State<P>>(&self, id: NetId, state: &mut S) -> bool {
        let read = |lanes: &mut LaneReader<'_>| state.dequantize_into(lanes);
        self.playing(id).and_then(|playing| self.read_sample::<S, _>(&playing, read)).is_some()
    }

    /// Every object that [is shown](Self::is_shown) and has the state `S`, with a [sample](Self::sample) of it.
    pub fn samples<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        let shown = self.core.playback.iter(&self.core.replica).filter(Playing::has_appeared);
        shown.filter_map(|playing| Some((playing.id(), self.read_sample::<S, _>(&playing, S::dequantize)?)))
    }

    /// Whether an object's render time is between its coming into view and its end.
    pub fn is_shown(&self, id: NetId) -> bool {
        self.playing(id).is_some_and(|playing| playing.has_appeared())
    }

    /// The moment at which an object is sampled. It is the [render time](Self::render_time), or earlier if the object is
    /// not updated in every tick, and it never goes back.
    pub fn render_time_of(&self, id: NetId) -> Option<ViewTime> {
        Some(ViewTime::at(self.playing(id)?.time()))
    }
}
