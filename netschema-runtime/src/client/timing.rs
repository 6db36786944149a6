//! A joined client's clocks, and the inputs that go by them.

use std::time::{Duration, Instant};

use crate::Tick;
use crate::connection::Flight;
use crate::stream::input::InputSender;
use crate::tables::Tables;
use crate::time::{Clock, Lead};

#[derive(Debug)]
pub(super) struct Timing {
    pub clock: Clock,
    /// From the game's first input on.
    pub inputs: Option<Box<Inputs>>,
}

#[derive(Debug, Default)]
pub(super) struct Inputs {
    pub lead: Lead,
    pub sender: InputSender,
}

impl Inputs {
    /// The newest tick for which an input is due.
    pub(super) fn due(&self) -> Tick {
        Tick(self.lead.time() as u64)
    }
}

impl Timing {
    pub(super) fn new(clock: Clock) -> Self {
        Self { clock, inputs: None }
    }

    /// Moves on to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(super) fn advance(&mut self, now: Instant, heard: Tick, round_trip: Duration) {
        self.clock.advance(now, heard, round_trip);
        if let Some(inputs) = &mut self.inputs {
            inputs.lead.advance(&self.clock);
        }
    }

    /// The inputs, whose clock this starts if need be.
    pub(super) fn start_inputs(&mut self) -> (&mut Inputs, &Clock) {
        let inputs = self.inputs.get_or_insert_with(|| {
            let mut inputs = Box::<Inputs>::default();
            inputs.lead.advance(&self.clock);
            inputs
        });
        (inputs, &self.clock)
    }

    pub(super) fn write(&mut self, flight: &mut Flight<'_>, tables: &Tables) {
        if let Some(inputs) = &mut self.inputs {
            let (due, deadline) = (inputs.due(), inputs.lead.deadline(&self.clock));
            inputs.sender.write(flight, &tables.inputs, due, deadline);
        }
    }
}
