//! The world as a client saw it, for lag compensation.

use std::fmt;

use super::server::Server;
use crate::protocol::{Protocol, State, is_owned};
use crate::replicate::state::Delivery;
use crate::server::client_view::{ClientView, ShownObject, Unseen};
use crate::value::codec::layout;
use crate::world::store::Version;
use crate::{ClientId, Error, NetId, Tick, ViewTime};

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
    /// The object had been destroyed by the view time, or never existed.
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
        self.core.store.teleport(id)
    }

    /// The world as `client` was showing it at `view_time`, which comes with each of its calls and inputs.
    ///
    /// If the time is outside the [window](crate::ServerConfig::rewind_window), the result has no objects, and
    /// [`Rewind::check`] says why.
    pub fn rewind(&self, client: ClientId, view_time: ViewTime) -> Rewind<'_, P> {
        let retention = &self.core.store.retention;
        retention.want();
        let earliest = Tick(self.tick().0.saturating_sub(retention.window()));
        let validity = if self.core.clients.get(client).is_none() && !self.core.clients.has_joined_on_edge(client) {
            Err(RewindError::NoSuchClient(client))
        } else if view_time < earliest.into() {
            Err(RewindError::TooOld { earliest })
        } else if view_time > self.tick().into() {
            Err(RewindError::Future)
        } else {
            Ok(())
        };
        Rewind { server: self, view: ClientView::new(&self.core, client, view_time), time: view_time, validity }
    }
}

/// The objects as one client [sampled](crate::Client::sample) them at one moment. Some may have been destroyed since.
///
/// That includes the client's own objects. If the client predicts those, read them instead with [`Server::get`].
pub struct Rewind<'a, P> {
    server: &'a Server<P>,
    view: ClientView<'a>,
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
        self.read(id, &self.deliveries_of(id))
    }

    /// An object's state, unless [`try_get`](Self::try_get) fails.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        self.try_get(id).ok()
    }

    /// Every object whose state `S` [is available](Self::try_get), with its value. That includes objects outside the
    /// client's view, if they were at rest or were sent to another client.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        let deliveries = self.view.deliveries(|_| true);
        let ids = self.server.objects().chain(self.server.core.store.destroyed.ids());
        ids.filter_map(move |id| Some((id, self.read(id, &deliveries).ok()?)))
    }

    /// The parent under which the client [drew](crate::Client::sample_parent) an object.
    pub fn parent(&self, id: NetId) -> Option<NetId> {
        self.shown(id, &self.deliveries_of(id)).ok()?.version()?.header.parent.some()
    }

    fn deliveries_of(&self, id: NetId) -> Vec<Delivery> {
        self.view.deliveries(|block| block == id.slot.block())
    }

    fn shown(&self, id: NetId, deliveries: &[Delivery]) -> Result<ShownObject<'a>, RewindError> {
        self.validity?;
        self.view.object(id, deliveries).map_err(|unseen| match unseen {
            Unseen::Gone => RewindError::NoSuchObject(id),
            Unseen::NotYetSpawned => RewindError::NotYetSpawned(id),
            Unseen::Forgotten => RewindError::Forgotten(id),
        })
    }

    fn read<S: State<P>>(&self, id: NetId, deliveries: &[Delivery]) -> Result<S, RewindError> {
        let versions = self.shown(id, deliveries)?.interpolation(S::ID, is_owned::<S>());
        let (versions, tables) = (versions.ok_or(RewindError::Forgotten(id))?, &self.server.core.store.tables);
        // The lanes that are sent have what the client saw of fields with a `rate`. But they lack the `conditional`
        // fields that are switched off, which the game may need.
        let row_of = if tables.state(S::ID).conditions.is_empty() { Version::row_of } else { Version::written_row };
        versions.read((S::ID, layout::<S>()), tables, row_of, S::dequantize).ok_or(RewindError::NoSuchState(id))
    }
}

impl<P> fmt::Debug for Rewind<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewind").field("time", &self.time).finish_non_exhaustive()
    }
}
