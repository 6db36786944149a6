//! The part of a client's API that is about time and inputs.

use super::timing::Timing;
use super::{Client, Core};
use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::Timeline;
use crate::{InputError, InputStats, NetId, Tick, TickInput, ViewTime};

/// Clocks. Each is as of the last [`receive`](Self::receive), never goes back, and is `None` unless connected. They keep
/// the pace at which the server really runs, and stand still once it has been silent for too long.
impl<P: Protocol> Client<P> {
    /// An estimate of the server's time.
    pub fn server_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.timing()?.clock.server()))
    }

    /// The moment to show: far enough behind the server's that its updates have arrived, jitter and all.
    pub fn render_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.timing()?.clock.render()))
    }

    /// The moment that inputs are given for: far enough ahead of the server's that they arrive in time. This clock
    /// starts with the first [`input`](Self::input).
    pub fn input_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.timing()?.inputs.as_ref()?.lead.time()))
    }
}

/// Inputs.
impl<P: Protocol> Client<P> {
    /// Gives the player's controls. Call it once a frame, at any frame rate, between `receive` and `send`.
    ///
    /// The controls go to each tick that has come due since the last call and can still be reached, and the number of
    /// those is returned. A `pulse` field that is set goes to one tick, and waits if none is free. Controls that do not
    /// fit their fields are an error, and are not given.
    pub fn input<I: InputOf<P>>(&mut self, input: &I) -> Result<u32, InputError> {
        let view_time = self.core.view_time();
        let Core { stage, replica, .. } = &mut self.core;
        let (inputs, clock) = stage.timing_mut().ok_or(InputError::NotConnected)?.start_inputs();
        let timing = inputs.lead.timing(clock);
        let ticks = inputs.sender.give(input, (I::ID, replica.tables.input(I::ID)), timing, view_time)?;
        inputs.lead.on_stamp(clock);
        clock.on_input();
        Ok(ticks)
    }

    /// How early or late this client's inputs reach the server, as far as the server's reports have arrived.
    pub fn input_stats(&self) -> Option<InputStats> {
        self.core.timing()?.inputs.as_ref()?.sender.stats()
    }

    /// What the server will read in `tick` if nothing is lost. The last 512 ticks are kept.
    pub fn input_at<I: InputOf<P>>(&self, tick: Tick) -> Option<TickInput<I>> {
        self.timeline::<I>()?.get(tick, self.core.replica.tables.input(I::ID))
    }

    /// The last tick that has been given an input of the type `I`.
    pub fn newest_input<I: InputOf<P>>(&self) -> Option<Tick> {
        self.timeline::<I>()?.newest()
    }

    fn timeline<I: InputOf<P>>(&self) -> Option<&Timeline> {
        self.core.timing()?.inputs.as_ref()?.sender.timeline(I::ID)
    }

    /// Has the next inputs ask the server for an update of an object, changed or not.
    pub(crate) fn ask_after(&mut self, id: NetId) {
        if let Some(Timing { inputs: Some(inputs), .. }) = self.core.stage.timing_mut() {
            inputs.sender.request_update(id.slot);
        }
    }
}

impl Core {
    pub(super) fn timing(&self) -> Option<&Timing> {
        self.session()?.timing.as_ref()
    }

    /// The moment that the game is showing, which its calls and inputs carry.
    pub(super) fn view_time(&self) -> ViewTime {
        self.timing().map_or(self.tick.into(), |timing| ViewTime::at(self.playback.shown(timing.clock.render())))
    }
}
