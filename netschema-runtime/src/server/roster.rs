//! The server's connections.

use rustc_hash::FxHashMap;

use super::remote::{Remote, Route, Stage};
use crate::{ClientId, Error};

/// A connection's place in the roster. Seats are dense and are used again, so they index other tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Seat(pub usize);

#[derive(Debug, Default)]
pub(crate) struct Roster {
    seats: Vec<Option<Remote>>,
    free: Vec<Seat>,
    by_id: FxHashMap<ClientId, Seat>,
    by_route: FxHashMap<Route, Seat>,
}

impl Roster {
    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn seats(&self) -> impl Iterator<Item = Seat> + use<> {
        (0..self.seats.len()).map(Seat)
    }

    pub(super) fn insert(&mut self, remote: Remote) {
        let seat = self.free.pop().unwrap_or_else(|| {
            self.seats.push(None);
            Seat(self.seats.len() - 1)
        });
        self.by_id.insert(remote.id, seat);
        self.by_route.insert(remote.route, seat);
        self.seats[seat.0] = Some(remote);
    }

    pub(super) fn remove(&mut self, seat: Seat) -> Option<Remote> {
        let remote = self.seats[seat.0].take()?;
        self.by_id.remove(&remote.id);
        self.by_route.remove(&remote.route);
        self.free.push(seat);
        Some(remote)
    }

    #[inline]
    pub(crate) fn at(&self, seat: Seat) -> Option<&Remote> {
        self.seats[seat.0].as_ref()
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, seat: Seat) -> Option<&mut Remote> {
        self.seats[seat.0].as_mut()
    }

    /// The client so many seats after `seat`.
    #[inline]
    pub(super) fn ahead_of(&self, seat: Seat, seats: usize) -> Option<&Remote> {
        self.seats.get(seat.0 + seats)?.as_ref()
    }

    /// A client at any stage.
    pub(super) fn get(&self, client: ClientId) -> Option<&Remote> {
        self.at(*self.by_id.get(&client)?)
    }

    pub(super) fn get_mut(&mut self, client: ClientId) -> Result<&mut Remote, Error> {
        self.seat_of(client).and_then(|seat| self.at_mut(seat).ok_or(Error::NoSuchClient(client)))
    }

    pub(super) fn by_route(&self, route: Route) -> Option<Seat> {
        self.by_route.get(&route).copied()
    }

    /// The seat of a client at any stage.
    pub(super) fn seat_of(&self, client: ClientId) -> Result<Seat, Error> {
        self.by_id.get(&client).copied().ok_or(Error::NoSuchClient(client))
    }

    /// The seat of a client at `stage`.
    pub(super) fn seat_at(&self, client: ClientId, stage: Stage) -> Result<Seat, Error> {
        let seat = self.seat_of(client)?;
        self.at(seat).filter(|remote| remote.stage == stage).map(|_| seat).ok_or(Error::NoSuchClient(client))
    }

    /// The seat of a client that has joined.
    pub(crate) fn joined_seat(&self, client: ClientId) -> Result<Seat, Error> {
        self.seat_at(client, Stage::Joined)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Remote> {
        self.seats.iter().flatten()
    }

    pub(crate) fn joined(&self) -> impl Iterator<Item = &Remote> {
        self.iter().filter(|remote| remote.stage == Stage::Joined)
    }

    /// Every seat, in order.
    pub(super) fn all_mut(&mut self) -> impl DoubleEndedIterator<Item = (Seat, Option<&mut Remote>)> {
        self.seats.iter_mut().enumerate().map(|(seat, remote)| (Seat(seat), remote.as_mut()))
    }

    /// The clients that can be sent packets.
    pub(super) fn greeted_mut(&mut self) -> impl DoubleEndedIterator<Item = (Seat, &mut Remote)> {
        self.all_mut()
            .filter_map(|(seat, remote)| Some((seat, remote.filter(|remote| remote.stage != Stage::Connected)?)))
    }

    pub(crate) fn joined_mut(&mut self) -> impl Iterator<Item = (Seat, &mut Remote)> {
        self.greeted_mut().filter(|(_, remote)| remote.stage == Stage::Joined)
    }
}
