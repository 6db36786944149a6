//! Clients' inputs: how they come in, and the part of a server's API that reads them.

use super::Server;
use super::remote::Remote;
use crate::connection::{Flight, Frame};
use crate::protocol::{InputOf, Protocol};
use crate::store::Store;
use crate::stream::input::{Arrival, Upstream};
use crate::wire::{BitReader, Malformed};
use crate::{ClientId, Tick, TickInput};

/// Inputs.
impl<P: Protocol> Server<P> {
    /// A client's input for this tick. From its first on there is one in every tick, if need be a repeat.
    pub fn input<I: InputOf<P>>(&self, client: ClientId) -> Option<TickInput<I>> {
        self.input_of(self.core.roster.get(client)?)
    }

    /// Every client's input for this tick.
    pub fn inputs<I: InputOf<P>>(&self) -> impl Iterator<Item = (ClientId, TickInput<I>)> {
        self.core.roster.joined().filter_map(|remote| Some((remote.id, self.input_of(remote)?)))
    }

    fn input_of<I: InputOf<P>>(&self, remote: &Remote) -> Option<TickInput<I>> {
        remote.inputs.timeline(I::ID)?.get(self.tick(), self.core.store.tables.input(I::ID))
    }
}

impl Remote {
    pub(super) fn read_inputs(&mut self, input: &mut BitReader<'_>, store: &Store) -> Result<(), Malformed> {
        let now = store.tick();
        match Upstream::read(input, &store.tables.inputs, now, |id, input| self.inputs.insert(id, input, now))? {
            Upstream::Inputs(newest) => self.inputs.on_arrival(Arrival { newest, arrived: now }),
            Upstream::Predicting(slot) => {
                if store.at(slot).is_some_and(|object| object.newest().ties.owner == self.id) {
                    self.state.refresh(slot);
                }
            }
        }
        Ok(())
    }
}

/// Tells a client when its inputs arrived.
pub(super) fn write_report(report: Arrival, flight: &mut Flight<'_>, now: Tick) {
    if flight.reserve(Arrival::MAX_BITS) {
        report.write(flight.frame(Frame::Input), now);
    }
}
