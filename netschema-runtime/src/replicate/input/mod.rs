//! Inputs: each stamped with the tick that it is for, and sent in every packet that could still be in time.
//!
//! Nothing here knows a game's types or a connection, so inputs can be passed on from one buffer to another.

mod buffer;
mod frame;
mod presses;
mod relay;
mod report;
mod sender;
mod timeline;

pub(crate) use buffer::InputBuffer;
pub(crate) use frame::InputFrame;
pub(crate) use report::InputReport;
pub use report::InputStats;
pub(crate) use sender::{HISTORY_TICKS, InputSender, InputTiming};
pub(crate) use timeline::Timeline;

use crate::ViewTime;
use crate::value::codec::ValueError;

/// What a client gave for one tick, or what stands in for that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickInput<I> {
    /// The controls, quantized. In a repeat, `pulse` fields have their defaults.
    pub value: I,
    /// For how many ticks in a row the client's last input has been repeated: 0 if this one was given for this tick.
    pub repeats: u64,
    /// What the client was showing when it gave the input, for [`Server::rewind`](crate::Server::rewind).
    pub view_time: ViewTime,
}

impl<I> TickInput<I> {
    /// Whether this is an earlier input, standing in for one that was lost, late or never given.
    pub fn is_repeat(&self) -> bool {
        self.repeats > 0
    }
}

/// Why an input was not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The client has not joined yet, or has been disconnected.
    #[error("the client is not connected")]
    NotConnected,
    /// A value does not fit its field, such as a number outside its range.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// An input must fit the smallest packet.
    #[error("this `{0}` takes more than the 200 bytes or 1,024 numbers that an input may; send large values in a call")]
    TooLarge(&'static str),
}
