//! A player's inputs, from a client to the server.
//!
//! Each input is stamped with the tick that it is for. A retransmission after a loss would come too late, so an input
//! is instead repeated in every packet that could still arrive in time. The server reports when inputs arrive, and the
//! client sets its input clock by those reports.

mod buffer;
mod frame;
mod pulses;

mod report;
mod sender;
mod timeline;

pub(crate) use buffer::InputBuffer;
pub(crate) use frame::InputFrame;
pub(crate) use report::InputReport;
pub use report::InputStats;
pub use sender::InputError;
pub(crate) use sender::{HISTORY_TICKS, InputSender, InputTiming};
pub use timeline::TickInput;
pub(crate) use timeline::{StampedInput, Timeline};
