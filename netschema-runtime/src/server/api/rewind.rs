//! The world as a client saw it, for lag compensation.

use std::fmt;

use super::server::Server;
use crate::protocol::{Protocol, State};
use crate::replicate::state::last_turn;
use crate::server::connected::ConnectedClient;
use crate::world::interpolation::Interpolation;
use crate::world::store::{Object, Version};
use crate::{ClientId, Error, Level, NetId, Tick, ViewTime};

/// Why a [`Rewind`] cannot say what a client saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RewindError {
    /// The client has not joined, or has left.
    #[error("{0} is not connected")]
    NoSuchClient(ClientId),
    /// The time is before the [window](crate::ServerConfig::rewind_window): the client lags too much, or cheats.
    #[error("the view time is before {earliest}, where the server's `rewind_window` begins")]
    #[non_exhaustive]
    TooOld {
        /// The oldest tick that can be rewound to.
        earliest: Tick,
    },
    /// The time is after the server's tick.
    #[error("the view time is in the future")]
    Future,
    /// The object has been destroyed, or never existed.
    #[error("{0} does not exist")]
    NoSuchObject(NetId),
    /// The object was spawned later.
    #[error("{0} did not exist yet at the view time")]
    NotYetSpawned(NetId),
    /// The object did not have that state then.
    #[error("{0} did not have the state at the view time")]
    NoSuchState(NetId),
    /// The server has not kept that version of the object. Either it was sent to no client, or it was dropped to bound
    /// memory. A large world keeps fewer versions until the game sets a window or first rewinds.
    #[error("the server has not kept {0} as it was at the view time")]
    Forgotten(NetId),
}

/// Interpolation and lag compensation.
impl<P: Protocol> Server<P> {
    /// Marks that an object has jumped in this tick, so that no client shows it between the two places and no rewind
    /// finds it there. The mark reaches clients even if packets are lost.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.core.store.get(id)?;
        self.core.store.update_header(id.slot, |header| header.jumps = header.jumps.wrapping_add(1));
        Ok(())
    }

    /// The world as `client` was showing it at `view_time`, which comes with each of its calls and inputs.
    ///
    /// If the time is outside the [window](crate::ServerConfig::rewind_window), the result has no objects, and
    /// [`Rewind::check`] says why.
    pub fn rewind(&self, client: ClientId, view_time: ViewTime) -> Rewind<'_, P> {
        let retention = &self.core.store.retention;
        retention.want();
        let connected = self.core.clients.get(client);
        let earliest = Tick(self.tick().0.saturating_sub(retention.window()));
        let validity = if connected.is_none() && !self.core.clients.has_joined_on_edge(client) {
            Err(RewindError::NoSuchClient(client))
        } else if view_time < earliest.into() {
            Err(RewindError::TooOld { earliest })
        } else if view_time > self.tick().into() {
            Err(RewindError::Future)
        } else {
            Ok(())
        };
        Rewind { server: self, client, connected, time: view_time, validity }
    }
}

/// The living objects as one client [sampled](crate::Client::sample) them at one moment.
///
/// That includes the client's own objects. If the client predicts those, read them instead with [`Server::get`].
pub struct Rewind<'a, P> {
    server: &'a Server<P>,
    client: ClientId,
    /// `None` for the client of an edge.
    connected: Option<&'a ConnectedClient>,
    time: ViewTime,
    validity: Result<(), RewindError>,
}

impl<'a, P: Protocol> Rewind<'a, P> {
    /// The moment that was asked for.
    pub fn time(&self) -> ViewTime {
        self.time
    }

    /// Fails if the client is unknown or the moment is outside the window, so that no object can be read.
    pub fn check(&self) -> Result<(), RewindError> {
        self.validity
    }

    /// An object's state, or the reason why it is not available.
    pub fn try_get<S: State<P>>(&self, id: NetId) -> Result<S, RewindError> {
        self.validity?;
        let store = &self.server.core.store;
        let versions = self.interpolation(store.get(id).map_err(|_| RewindError::NoSuchObject(id))?)?;
        versions.read::<P, S, _>(&store.tables, Version::written_row, S::dequantize).ok_or(RewindError::NoSuchState(id))
    }

    /// An object's state, unless [`try_get`](Self::try_get) fails.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        self.try_get(id).ok()
    }

    /// Every object whose state `S` [is available](Self::try_get), with its value. That includes objects outside the
    /// client's view, if they were at rest or were sent to another client.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.server.objects().filter_map(|id| Some((id, self.get(id)?)))
    }

    /// Finds the two versions that the client was blending. It is sent the object only once in each period, and shows
    /// it a period late so as to have an update on either side.
    fn interpolation(&self, object: &'a Object) -> Result<Interpolation<'a>, RewindError> {
        let (slot, schedule) = (object.id.slot, &self.server.core.schedule);
        let view = self.connected.and_then(|client| client.state.view_of(slot));
        let level = view.map(|view| view.level).or_else(|| self.server.core.role.level_of(self.client, slot));
        let period = schedule.period(slot, level.unwrap_or(Level::Foreground));
        let time = self.time.as_ticks() - f64::from(period.get().min(schedule.longest_shown_period()) - 1);
        let tick = Tick(time as u64);
        if tick < object.born() {
            return Err(RewindError::NotYetSpawned(object.id));
        }
        let last_update = last_turn(slot.block(), period, tick).unwrap_or_default();
        let (start, next) =
            (last_update.max(object.born()), Tick(last_update.0 + u64::from(period.get())).min(self.server.tick()));

        // The store overwrites versions that were sent to no client. If this client sees the object, it was not sent
        // them either, so the last version before them is the one that it had. Otherwise that version is too old to
        // stand in.
        let overwritten = object.overwritten();
        let is_stale = |from: &Version<'_>| {
            overwritten.contains(&start) && from.tick < if view.is_some() { overwritten.start } else { start }
        };
        let versions = object.as_of(start).filter(|from| !is_stale(from)).zip(object.as_of(next));
        let (from, to) = versions.ok_or(RewindError::Forgotten(object.id))?;
        Ok(Interpolation::new(from, to, (time - start.0 as f64) / next.since(start).max(1) as f64))
    }
}

impl<P> fmt::Debug for Rewind<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewind").field("time", &self.time).finish_non_exhaustive()
    }
}
