//! The part of a client's API that is about time and inputs.

use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::Timeline;
use crate::value::codec::{LaneReader, QuantizeBuffer, kinds, standalone};
use crate::{Client, InputError, InputId, InputStats, Tick, TickInput, ValueError, ViewTime};

/// Clocks. Each is as of the last [`receive`](Self::receive), never goes back, and is `None` unless the client is
/// connected. They follow the pace at which the server really runs, and they stop once it has been silent for too long.
impl<P: Protocol> Client<P> {
    /// An estimate of the server's time.
    pub fn server_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.clocks()?[0]))
    }

    /// The moment to show. It is far enough behind the server's time that the updates for it have arrived, despite
    /// jitter.
    pub fn render_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.clocks()?[1]))
    }

    /// The moment that inputs are given for. It is far enough ahead of the server's time that they arrive in time. This
    /// clock starts with the first [`input`](Self::input).
    pub fn input_time(&self) -> Option<ViewTime> {
        Some(ViewTime::at(self.core.timing()?.input_time()?))
    }
}

/// Inputs.
impl<P: Protocol> Client<P> {
    /// Gives the player's controls. Call it once a frame, at any frame rate, between `receive` and `send`.
    ///
    /// The controls go to each tick that has come due since the last call and can still be reached. The number of those
    /// ticks is returned. A `pulse` field that is set goes to exactly one tick, and waits if no tick is free. Controls
    /// that do not fit their fields are an error, and are not sent.
    pub fn input<I: InputOf<P>>(&mut self, input: &I) -> Result<u32, InputError> {
        self.give_input(I::ID, &|buffer| input.quantize(buffer))
    }

    pub(in crate::client) fn give_input(
        &mut self,
        own: InputId,
        quantize: &dyn Fn(&mut QuantizeBuffer) -> Result<(), ValueError>,
    ) -> Result<u32, InputError> {
        if self.core.is_replaying() {
            return Ok(0);
        }
        let (id, translated) = match self.core.translator().map(|translator| translator.input(own)) {
            None => {
                let descriptor = self.core.tables().protocol.inputs[usize::from(own.0)].descriptor;
                kinds::check_quantized(descriptor, quantize, self.core.replica()).map(|()| (own, None))?
            }
            // The server's build lacks the input, and so ignores it.
            Some(None) => return Ok(0),
            Some(Some(shared)) => {
                let format = &self.core.tables().input(shared.id).format;
                let words = standalone::words(quantize)?;
                (shared.id, Some(shared.write(&words, None, format, Some(self.core.replica()))?))
            }
        };
        let view_time = self.core.view_time();
        let (session, tables) = self.core.session_mut().ok_or(InputError::NotConnected)?;
        let quantize = |buffer: &mut _| translated.map_or_else(|| tables.input(id).quantize_with(quantize, buffer), Ok);
        session.timing_mut().ok_or(InputError::NotConnected)?.give_input(quantize, id, view_time, tables)
    }

    /// How early or late this client's inputs reach the server, according to the server's reports so far.
    pub fn input_stats(&self) -> Option<InputStats> {
        self.core.timing()?.inputs()?.stats()
    }

    /// What the server will read in `tick` if nothing is lost. The last 512 ticks are kept.
    pub fn input_at<I: InputOf<P>>(&self, tick: Tick) -> Option<TickInput<I>> {
        self.read_input(I::ID, tick, I::dequantize)
    }

    pub(in crate::client) fn read_input<I>(
        &self,
        own: InputId,
        tick: Tick,
        read: impl FnOnce(&mut LaneReader<'_>) -> I,
    ) -> Option<TickInput<I>> {
        let (timeline, tables) = (self.timeline(own)?, self.core.tables());
        let Some(translator) = self.core.translator() else {
            let table = tables.input(own);
            return timeline.get_with(tick, table, |value| read(&mut value.read(&table.format)));
        };
        let shared = translator.input(own)?;
        let table = tables.input(shared.id);
        timeline.get_with(tick, table, |value| read(&mut LaneReader::inline(&shared.read(value.row(), &table.format))))
    }

    /// The last tick that has been given an input of the type `I`.
    pub fn newest_input<I: InputOf<P>>(&self) -> Option<Tick> {
        self.timeline(I::ID)?.newest()
    }

    pub(in crate::client) fn timeline(&self, own: InputId) -> Option<&Timeline> {
        let id = self.core.translator().map_or(Some(own), |translator| Some(translator.input(own)?.id))?;
        self.core.timing()?.inputs()?.timeline(id)
    }
}
