//! The world as a client saw it, for lag compensation.

use std::fmt;
use std::time::Duration;

use super::mirror::GuestLevels;
use super::remote::Remote;
use super::{Server, ServerConfig};
use crate::protocol::{Protocol, State};
use crate::replicate::state::last_turn;
use crate::world::interpolation::Interpolation;
use crate::world::store::{Object, Retention, Version};
use crate::{ClientId, Error, Level, NetId, Tick, ViewTime};

const DEFAULT_WINDOW: Duration = Duration::from_secs(1);

/// At a low tick rate, a client's clocks alone are nearly this many ticks apart.
const MIN_DEFAULT_WINDOW_TICKS: u64 = 12;

/// Bounds the versions that the store keeps of an object.
const MAX_WINDOW_TICKS: u64 = 1000;

impl ServerConfig {
    pub(super) fn retention(&self) -> Retention {
        let ticks = |window: Duration| (window.as_secs_f64() * f64::from(self.tick_rate)).ceil() as u64;
        let window = self.rewind_window.map_or(ticks(DEFAULT_WINDOW).max(MIN_DEFAULT_WINDOW_TICKS), ticks);
        Retention::new(window.min(MAX_WINDOW_TICKS), self.rewind_window.is_some())
    }
}

/// Why a [`Rewind`] cannot say what a client saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RewindError {
    /// The client has not joined, or has left.
    #[error("{0} is not connected")]
    NoSuchClient(ClientId),
    /// The time is before the [window](ServerConfig::rewind_window): the client lags too much, or cheats.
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
    /// The server has not kept that version of the object. It was sent to no client, or it was dropped for a limit on
    /// memory. One such limit applies until a game sets a window or first rewinds.
    #[error("the server has not kept {0} as it was at the view time")]
    Forgotten(NetId),
}

/// Interpolation and lag compensation.
impl<P: Protocol> Server<P> {
    /// Marks that an object has jumped in this tick, so that nobody sees it, or hits it, on the way. The mark survives
    /// loss.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.core.store.get(id)?;
        self.core.store.update_header(id.slot, |header| header.jumps = header.jumps.wrapping_add(1));
        Ok(())
    }

    /// The world as `client` was showing it at `view_time`, which comes with each of its calls and inputs.
    ///
    /// At a time outside the [window](ServerConfig::rewind_window) it has no objects, and [`Rewind::check`] says why.
    pub fn rewind(&self, client: ClientId, view_time: ViewTime) -> Rewind<'_, P> {
        let retention = &self.core.store.retention;
        retention.want();
        let (remote, earliest) = (self.core.roster.get(client), Tick(self.tick().0.saturating_sub(retention.window())));
        let reach = if remote.is_none() && !self.core.is_guest(client) {
            Err(RewindError::NoSuchClient(client))
        } else if view_time < earliest.into() {
            Err(RewindError::TooOld { earliest })
        } else if view_time > self.tick().into() {
            Err(RewindError::Future)
        } else {
            Ok(())
        };
        Rewind { server: self, remote, guest: self.core.guest_levels(client), time: view_time, reach }
    }
}

/// The living objects as one client [sampled](crate::Client::sample) them at one moment.
///
/// That includes the client's own, though it may have been predicting those: read them with [`Server::get`].
pub struct Rewind<'a, P> {
    server: &'a Server<P>,
    /// `None` for the client of an edge.
    remote: Option<&'a Remote>,
    guest: Option<&'a GuestLevels>,
    time: ViewTime,
    reach: Result<(), RewindError>,
}

impl<'a, P: Protocol> Rewind<'a, P> {
    /// The moment that was asked for.
    pub fn time(&self) -> ViewTime {
        self.time
    }

    /// Fails if the client is unknown or the moment is outside the window, so that no object can be read.
    pub fn check(&self) -> Result<(), RewindError> {
        self.reach
    }

    /// An object's state, or why that cannot be had.
    pub fn try_get<S: State<P>>(&self, id: NetId) -> Result<S, RewindError> {
        self.reach?;
        let store = &self.server.core.store;
        let span = self.span(store.get(id).map_err(|_| RewindError::NoSuchObject(id))?)?;
        span.read::<P, S, _>(&store.tables, Version::written_row, S::dequantize).ok_or(RewindError::NoSuchState(id))
    }

    /// An object's state, unless [`try_get`](Self::try_get) fails.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        self.try_get(id).ok()
    }

    /// Every object whose state `S` [can be had](Self::try_get), with its value. That includes objects outside the
    /// client's view, if they were at rest or were sent to another client.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.server.objects().filter_map(|id| Some((id, self.get(id)?)))
    }

    /// A client is sent an object on its turns only, and shows it a period late so as to be between two of them.
    fn span(&self, object: &'a Object) -> Result<Interpolation<'a>, RewindError> {
        let (slot, schedule) = (object.id.slot, &self.server.core.schedule);
        let view = self.remote.and_then(|remote| remote.state.view_of(slot));
        let level = view.map(|view| view.level).or_else(|| self.guest.map(|levels| levels.level_of(slot)));
        let period = schedule.period(slot, level.unwrap_or(Level::Foreground));
        let time = self.time.as_ticks() - f64::from(period.get().min(schedule.longest_shown_period()) - 1);
        let tick = Tick(time as u64);
        if tick < object.born() {
            return Err(RewindError::NotYetSpawned(object.id));
        }
        let turn = last_turn(slot.block(), period, tick).unwrap_or_default();
        let (start, next) = (turn.max(object.born()), Tick(turn.0 + u64::from(period.get())).min(self.server.tick()));

        // Between two updates to this client, versions are written over as a matter of course. Otherwise an older version
        // says nothing about the ticks that were.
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
