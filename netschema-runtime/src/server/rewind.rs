//! The world as a client saw it, for lag compensation.

use std::fmt;

use super::mirror::GuestLevels;
use super::remote::Remote;
use super::{Server, ServerConfig};
use crate::protocol::{Protocol, State};
use crate::store::{Object, Ties, Version};
use crate::stream::state::last_turn;
use crate::time::Span;
use crate::{ClientId, Error, Level, NetId, Tick, ViewTime};

/// The store keeps only a few more versions of an object.
const MAX_WINDOW_TICKS: u64 = 120;

impl ServerConfig {
    pub(super) fn rewind_ticks(&self) -> u64 {
        ((self.rewind_window.as_secs_f64() * f64::from(self.tick_rate)).ceil() as u64).min(MAX_WINDOW_TICKS)
    }
}

/// Interpolation and lag compensation.
impl<P: Protocol> Server<P> {
    /// Marks that an object has jumped in this tick, so that nobody sees it, or hits it, on the way. The mark survives
    /// loss.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        let ties = self.core.store.get(id)?.newest().ties;
        self.core.store.set_ties(id, Ties { jumps: ties.jumps.wrapping_add(1), ..ties })
    }

    /// The world as `client` was showing it at `view_time`, which comes with each of its calls and inputs.
    ///
    /// The time is brought within the [window](ServerConfig::rewind_window), whatever the client claims.
    pub fn rewind(&self, client: ClientId, view_time: ViewTime) -> Rewind<'_, P> {
        let earliest = Tick(self.tick().since(Tick(self.core.store.retention)));
        let time = view_time.clamp(earliest.into(), self.tick().into());
        let guest = self.core.guest_levels(client);
        Rewind { server: self, remote: self.core.roster.get(client), guest, earliest, time }
    }
}

/// The living objects as one client [sampled](crate::Client::sample) them at one moment.
///
/// That includes the client's own, though it may have been predicting those: read them with [`Server::get`].
pub struct Rewind<'a, P> {
    server: &'a Server<P>,
    remote: Option<&'a Remote>,
    guest: Option<&'a GuestLevels>,
    earliest: Tick,
    time: ViewTime,
}

impl<'a, P: Protocol> Rewind<'a, P> {
    /// The moment, after it was brought within the window.
    pub fn time(&self) -> ViewTime {
        self.time
    }

    /// An object's state, unless it did not yet have it.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        let store = &self.server.core.store;
        self.span(store.get(id).ok()?)?.read::<P, S, _>(&store.tables, Version::truth_of, S::dequantize)
    }

    /// Every object that had the state `S`, with its value, whether or not it was in the client's view.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.server.objects().filter_map(|id| Some((id, self.get(id)?)))
    }

    /// A client is sent an object on its turns only, and shows it a period late so as to be between two of them.
    fn span(&self, object: &'a Object) -> Option<Span<'a>> {
        let slot = object.id.slot;
        let view = self.remote.and_then(|remote| remote.state.view_of(slot));
        let level = view.map(|view| view.level).or_else(|| self.guest.map(|levels| levels.level_of(slot)));
        let period = self.server.core.schedule.period(slot, level.unwrap_or(Level::Foreground));
        let time = (self.time.as_ticks() - f64::from(period.get() - 1)).max(self.earliest.0 as f64);
        let tick = Tick(time as u64);
        let turn = last_turn(slot.block(), period, tick).unwrap_or_default();
        let next = Tick(turn.0 + u64::from(period.get())).min(self.server.tick());
        let (start, from) = match object.as_of(turn) {
            Some(from) => (turn, from),
            None => object.first_after(turn).filter(|first| first.tick <= tick).map(|first| (first.tick, first))?,
        };
        Some(Span::new(from, object.as_of(next)?, (time - start.0 as f64) / next.since(start).max(1) as f64))
    }
}

impl<P> fmt::Debug for Rewind<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewind").field("time", &self.time).finish_non_exhaustive()
    }
}
