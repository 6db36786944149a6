//! The tags of a recording's chunks, its header, and the parts that several chunks have.

use netschema_layout::file::{FileError, Input, Output};

use crate::recording::frame::{Header, Source};
use crate::{ClientId, EndReason, Tick};

/// The tag of each chunk that follows the description.
pub(in crate::recording) enum Tag {}

impl Tag {
    pub(in crate::recording) const FOOTER: u8 = 0;
    pub(in crate::recording) const HEADER: u8 = 4;
    pub(in crate::recording) const KEYFRAME: u8 = 5;
    pub(in crate::recording) const FRAME: u8 = 6;
    pub(in crate::recording) const INDEX: u8 = 7;
}

/// A reason's number is its index here. A replay has no cache, so a cached object is recorded as being out of view.
pub(in crate::recording) const ENDS: [EndReason; 3] = [EndReason::Destroyed, EndReason::OutOfView, EndReason::TornOff];

/// Playback counts ticks in floats, and needs some of their bits for fractions.
const MAX_TICK: u64 = 1 << 44;
const MAX_TICK_RATE: u32 = 1000;

pub(in crate::recording) fn read_tick(input: &mut Input) -> Result<Tick, FileError> {
    input.up_to(MAX_TICK).map(Tick)
}

pub(in crate::recording) fn write_header(out: &mut Output, header: &Header) {
    out.number(match header.source {
        Source::Server => 0u8,
        Source::Observer(_) => 1,
        Source::Client(_) => 2,
    });
    header.source.client().into_iter().for_each(|client| out.number(client.0));
    out.number(header.tick_rate);
    header.periods.into_iter().for_each(|period| out.number(period));
}

pub(in crate::recording) fn read_header(mut input: Input) -> Result<Header, FileError> {
    let source = match input.up_to(2u8)? {
        0 => Source::Server,
        1 => Source::Observer(ClientId(input.number()?)),
        _ => Source::Client(ClientId(input.number()?)),
    };
    let tick_rate = input.up_to(MAX_TICK_RATE)?;
    if tick_rate == 0 {
        return Err(FileError::Corrupted("its tick rate is 0"));
    }
    let periods = [input.number()?, input.number()?, input.number()?];
    input.finish().map(|()| Header { source, tick_rate, periods })
}
