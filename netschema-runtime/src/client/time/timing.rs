//! Ties a joined client's clocks to its connection and to the input stream.

use web_time::Instant;

use super::downlink_clocks::DownlinkClocks;
use super::input_clock::InputClock;
use crate::net::connection::{Connection, PacketBuilder};
use crate::protocol::InputId;
use crate::protocol::tables::Tables;
use crate::replicate::input::{InputReport, InputSender};
use crate::value::codec::QuantizeBuffer;
use crate::value::snapshot::Snapshot;
use crate::{InputError, NetId, Tick, ValueError, ViewTime};

/// A client's clocks, and the inputs that are stamped by them.
#[derive(Debug)]
pub(crate) struct Timing {
    clocks: DownlinkClocks,
    /// The share of packets to the server that are lost.
    loss: f64,
    /// `None` until the game's first input, so that a game without inputs pays nothing for them.
    inputs: Option<Box<Inputs>>,
}

#[derive(Debug, Default)]
struct Inputs {
    clock: InputClock,
    sender: InputSender,
}

impl Timing {
    pub(crate) fn new(tick_rate: u32, render_margin: u32, heard: Tick, now: Instant) -> Self {
        Self { clocks: DownlinkClocks::new(tick_rate, render_margin, heard, now), loss: 0.0, inputs: None }
    }

    pub(crate) fn server_time(&self) -> f64 {
        self.clocks.server()
    }

    pub(crate) fn render_time(&self) -> f64 {
        self.clocks.render()
    }

    pub(crate) fn input_time(&self) -> Option<f64> {
        Some(self.inputs.as_ref()?.clock.time())
    }

    pub(crate) fn inputs(&self) -> Option<&InputSender> {
        Some(&self.inputs.as_ref()?.sender)
    }

    /// Advances to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(crate) fn advance(&mut self, now: Instant, heard: Tick, connection: &Connection) {
        self.clocks.advance(now, heard, connection.round_trip());
        self.loss = connection.long_term_loss().into();
        if let Some(inputs) = &mut self.inputs {
            inputs.clock.advance(&self.clocks, self.loss);
        }
    }

    /// Assigns an input to the ticks that are due, and returns their number. The first call starts the input clock.
    pub(crate) fn give_input(
        &mut self,
        quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<Snapshot, ValueError>,
        id: InputId,
        view_time: ViewTime,
        tables: &Tables,
    ) -> Result<u32, InputError> {
        let inputs = self.inputs.get_or_insert_with(|| {
            let mut inputs = Box::<Inputs>::default();
            inputs.clock.advance(&self.clocks, self.loss);
            inputs
        });
        let ticks =
            inputs.sender.give(quantize, (id, tables.input(id)), inputs.clock.timing(&self.clocks), view_time)?;
        inputs.clock.on_input(&self.clocks);
        self.clocks.on_input();
        Ok(ticks)
    }

    /// Makes the next packet of inputs request an update of an object, whether or not it has changed.
    pub(crate) fn request_update(&mut self, id: NetId) {
        if let Some(inputs) = &mut self.inputs {
            inputs.sender.request_update(id.slot);
        }
    }

    /// Returns whether a pulse has missed its tick.
    pub(crate) fn on_report(&mut self, report: InputReport, tables: &Tables) -> bool {
        let Some(inputs) = &mut self.inputs else { return false };
        inputs.clock.on_report(report);
        inputs.sender.on_report(report, &tables.inputs)
    }

    pub(crate) fn write_inputs(&mut self, packets: &mut PacketBuilder<'_>, tables: &Tables) {
        if let Some(inputs) = &mut self.inputs {
            inputs.sender.write(packets, &tables.inputs, inputs.clock.timing(&self.clocks));
        }
    }
}
