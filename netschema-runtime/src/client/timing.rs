//! A joined client's clocks, and the inputs that go by them.

use std::time::Instant;

use crate::Tick;
use crate::client::time::{Clock, Lead};
use crate::net::connection::{Connection, PacketBuilder};
use crate::protocol::tables::Tables;
use crate::replicate::input::InputSender;

#[derive(Debug)]
pub(super) struct Timing {
    pub clock: Clock,
    /// The share of packets to the server that are lost.
    loss: f64,
    /// From the game's first input on.
    pub inputs: Option<Box<Inputs>>,
}

#[derive(Debug, Default)]
pub(super) struct Inputs {
    pub lead: Lead,
    pub sender: InputSender,
}

impl Timing {
    pub(super) fn new(clock: Clock) -> Self {
        Self { clock, loss: 0.0, inputs: None }
    }

    /// Moves on to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(super) fn advance(&mut self, now: Instant, heard: Tick, connection: &Connection) {
        self.clock.advance(now, heard, connection.round_trip());
        self.loss = connection.long_term_loss().into();
        if let Some(inputs) = &mut self.inputs {
            inputs.lead.advance(&self.clock, self.loss);
        }
    }

    /// The inputs, whose clock this starts if need be.
    pub(super) fn start_inputs(&mut self) -> (&mut Inputs, &mut Clock) {
        let inputs = self.inputs.get_or_insert_with(|| {
            let mut inputs = Box::<Inputs>::default();
            inputs.lead.advance(&self.clock, self.loss);
            inputs
        });
        (inputs, &mut self.clock)
    }

    pub(super) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &Tables) {
        if let Some(inputs) = &mut self.inputs {
            inputs.sender.write(packets, &tables.inputs, inputs.lead.timing(&self.clock));
        }
    }
}
