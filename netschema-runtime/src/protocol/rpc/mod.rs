//! Remote calls, as the game sees them.

mod answer;
mod call;
mod error;
mod load;
mod peer;

pub use answer::Answer;
pub(crate) use answer::Outcome;
pub use call::Call;
pub(crate) use error::Failure;
pub use error::{CallError, CallErrorKind};
pub use load::{CallCounts, CallLoad};
pub(crate) use peer::{Dispatch, Outgoing};
pub use peer::{Peer, Sent, request, send, send_to_group};

pub(crate) use super::call_info::ReturnPath;
pub use super::call_info::{CallInfo, Caller, RequestId};
