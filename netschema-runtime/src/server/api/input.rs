//! The methods of [`Server`] that read clients' inputs.

use super::server::Server;
use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::InputBuffer;
use crate::{ClientId, InputStats, TickInput};

/// Inputs.
impl<P: Protocol> Server<P> {
    /// A client's input for this tick. Once the client's first input has arrived, there is one in every tick: if the
    /// input for a tick is missing, the last one is repeated.
    ///
    /// A field in which a `ref<Kind>` names an object of another kind has its default.
    pub fn input<I: InputOf<P>>(&self, client: ClientId) -> Option<TickInput<I>> {
        self.current_input(client, self.core.clients.inputs(client)?)
    }

    /// How early or late a client's inputs arrive. This is `None` until its first input has arrived.
    pub fn input_stats(&self, client: ClientId) -> Option<InputStats> {
        self.core.clients.inputs(client)?.stats()
    }

    /// Every client's input for this tick.
    pub fn inputs<I: InputOf<P>>(&self) -> impl Iterator<Item = (ClientId, TickInput<I>)> {
        self.core
            .clients
            .joined_inputs()
            .filter_map(|(client, inputs)| Some((client, self.current_input(client, inputs)?)))
    }

    fn current_input<I: InputOf<P>>(&self, client: ClientId, inputs: &InputBuffer) -> Option<TickInput<I>> {
        if self.core.clients.is_read_only(client) {
            return None;
        }
        let (store, table) = (&self.core.store, self.core.store.tables.input(I::ID));
        inputs.timeline(I::ID)?.get_with(self.tick(), table, |value| table.dequantize_checked(value, store))
    }
}
