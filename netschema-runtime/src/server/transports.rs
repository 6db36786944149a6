//! The transports that a server listens on.

use std::ops::{Index, IndexMut};

use super::Core;
use crate::DisconnectReason;
use crate::net::transport::Transport;

/// A transport keeps its index until it has ended. The index then goes to a later one.
#[derive(Default)]
pub(super) struct Transports(Vec<Option<Box<dyn Transport>>>);

impl Transports {
    pub(super) fn insert(&mut self, transport: Box<dyn Transport>) {
        match self.0.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(transport),
            None => self.0.push(Some(transport)),
        }
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut Box<dyn Transport>)> {
        self.0.iter_mut().enumerate().filter_map(|(index, transport)| Some((index, transport.as_mut()?)))
    }
}

const NO_ROUTE_OUTLIVES: &str = "no route outlives its transport";

impl Index<usize> for Transports {
    type Output = dyn Transport;

    fn index(&self, index: usize) -> &Self::Output {
        self.0[index].as_deref().expect(NO_ROUTE_OUTLIVES)
    }
}

impl IndexMut<usize> for Transports {
    fn index_mut(&mut self, index: usize) -> &mut Self::Output {
        self.0[index].as_deref_mut().expect(NO_ROUTE_OUTLIVES)
    }
}

impl Core {
    /// Drops the transports that have ended, with any connection whose end they did not report.
    pub(super) fn drop_ended_transports(&mut self) {
        for index in 0..self.transports.0.len() {
            if self.transports.0[index].take_if(|transport| transport.has_ended()).is_none() {
                continue;
            }
            self.farewells.retain(|route, _| route.transport != index);
            for client in self.roster.indices() {
                if self.roster.at(client).is_some_and(|remote| remote.route.transport == index) {
                    self.end(client, DisconnectReason::Closed, None);
                }
            }
        }
    }
}
