//! Calls, in the order that they were made and after the state that they need.
//!
//! A reliable call travels as a parcel and an unreliable one as a frame. Neither end keeps counters for a channel: each
//! call names the reliable call before it on its channel, if that may not have run yet.

mod header;
mod receiver;
mod sender;

use std::sync::Arc;

pub(crate) use receiver::CallReceiver;
pub(crate) use sender::CallSender;

use crate::NetId;
use crate::layout::Routing;
use crate::protocol::RpcId;
use crate::rpc::CallInfo;

/// How many reliable calls may be under way on a connection, and how many bytes of arguments besides one call's.
pub(crate) const MAX_OPEN_CALLS: usize = 4096;
pub(crate) const MAX_OPEN_BYTES: usize = 4 << 20;

/// No call is made this many calls after a reliable one that has not run, which bounds what the receiver remembers.
const MAX_LEAD: u64 = 1 << 15;

/// More than a call's header can take.
pub(crate) const MAX_HEADER_BYTES: usize = 128;

/// A call with its arguments encoded.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    pub rpc: RpcId,
    pub info: CallInfo,
    pub args: Arc<[u8]>,
}

/// What orders calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Channel {
    /// [`NetId::NONE`] for global calls.
    Object(NetId),
    Named(&'static str),
}

impl Channel {
    fn of(routing: &Routing, target: NetId) -> Option<Self> {
        routing.ordered.then(|| routing.channel.map_or(Self::Object(target), Self::Named))
    }
}
