//! Clients' inputs: how they come in, and the part of a server's API that reads them.

use super::Server;
use super::remote::Remote;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::net::connection::{Frame, PacketBuilder};
use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::{InputBuffer, InputFrame, InputReport};
use crate::world::store::Store;
use crate::{ClientId, InputStats, Tick, TickInput};

/// Inputs.
impl<P: Protocol> Server<P> {
    /// A client's input for this tick. From its first on there is one in every tick, if need be a repeat.
    pub fn input<I: InputOf<P>>(&self, client: ClientId) -> Option<TickInput<I>> {
        self.input_of(self.input_buffer(client)?)
    }

    /// How early or late a client's inputs arrive, from its first on.
    pub fn input_stats(&self, client: ClientId) -> Option<InputStats> {
        self.input_buffer(client)?.stats()
    }

    /// Every client's input for this tick.
    pub fn inputs<I: InputOf<P>>(&self) -> impl Iterator<Item = (ClientId, TickInput<I>)> {
        let buffers = self.core.roster.joined().map(|remote| (remote.id, &remote.inputs)).chain(self.core.guests());
        buffers.filter_map(|(client, inputs)| Some((client, self.input_of(inputs)?)))
    }

    fn input_buffer(&self, client: ClientId) -> Option<&InputBuffer> {
        self.core.roster.get(client).map(|remote| &remote.inputs).or_else(|| self.core.guest_inputs(client))
    }

    fn input_of<I: InputOf<P>>(&self, inputs: &InputBuffer) -> Option<TickInput<I>> {
        inputs.timeline(I::ID)?.get(self.tick(), self.core.store.tables.input(I::ID))
    }
}

impl Remote {
    pub(super) fn read_inputs(&mut self, input: &mut BitReader<'_>, store: &Store) -> Result<(), Malformed> {
        let now = store.tick();
        match InputFrame::read(input, &store.tables.inputs, now, |id, input| self.inputs.insert(id, input, now))? {
            InputFrame::Inputs(newest) => self.inputs.on_arrival(newest, now),
            InputFrame::Predicting(slot) => self.on_predicting(slot, store),
        }
        Ok(())
    }

    pub(super) fn on_predicting(&mut self, slot: Slot, store: &Store) {
        if store.at(slot).is_some_and(|object| object.newest().header.owner == self.id) {
            self.state.refresh(slot);
        }
    }
}

/// Tells a client when its inputs arrived.
#[inline]
pub(super) fn write_reports(inputs: &mut InputBuffer, packets: &mut PacketBuilder<'_>, now: Tick) {
    inputs.send_reports(|report| {
        let has_room = packets.reserve(InputReport::MAX_BITS);
        if has_room {
            report.write(packets.frame(Frame::Input), now);
        }
        has_room
    });
}
