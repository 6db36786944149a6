//! Messages of any size that arrive exactly once, in no particular order.
//!
//! A message is cut into units of a fixed size, and a fragment carries as many adjacent units as fit its packet. Lost
//! units can therefore be retransmitted in fragments of another size. A stream that needs order adds its own.

mod fragment;
mod inbox;
mod outbox;
mod payload;

pub(crate) use fragment::{MessageId, StreamId};
pub(super) use inbox::Inbox;
pub(crate) use inbox::Quota;
pub(crate) use outbox::Outbox;
pub(crate) use payload::Payload;
