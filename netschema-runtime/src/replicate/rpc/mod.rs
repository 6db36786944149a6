//! Calls, in the order that they were made and after the state that they need.
//!
//! A reliable call travels as a reliable message and an unreliable one as a frame. Neither end keeps counters for a channel: each
//! call names the reliable call before it on its channel, if that may not have run yet.

mod header;
mod message;
mod occupancy;
mod receiver;
mod requests;
mod sender;
#[cfg(feature = "__testing")]
pub(crate) mod testing;

use std::ops::{Add, AddAssign, SubAssign};

pub(crate) use message::{MessageType, RpcMessage};
pub(crate) use occupancy::Occupancy;
pub(crate) use receiver::CallReceiver;
pub(crate) use requests::{MAX_CLIENT_REQUESTS, PendingRequest, PendingRequests, deadline};
pub(crate) use sender::CallSender;

use crate::value::layout::Routing;
use crate::{ClientId, NetId};

/// How many reliable calls may be under way on a connection, and how many bytes of arguments besides one call's.
const MAX_OPEN_CALLS: usize = 4096;
const MAX_OPEN_BYTES: usize = 4 << 20;

/// No call is made this many calls after a reliable one that has not run, which bounds what the receiver remembers.
const MAX_LEAD: u64 = 1 << 15;

/// A number of calls, and the bytes of their arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub calls: usize,
    pub bytes: usize,
}

impl Load {
    pub(crate) const LIMIT: Self = Self { calls: MAX_OPEN_CALLS, bytes: MAX_OPEN_BYTES };
    pub(crate) const HALF: Self = Self { calls: MAX_OPEN_CALLS / 2, bytes: MAX_OPEN_BYTES / 2 };

    /// One call.
    pub(crate) fn of(bytes: usize) -> Self {
        Self { calls: 1, bytes }
    }

    pub(crate) fn is_below(self, limit: Self) -> bool {
        self.calls < limit.calls && self.bytes < limit.bytes
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { calls: self.calls + other.calls, bytes: self.bytes + other.bytes }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, other: Self) {
        *self = Self { calls: self.calls - other.calls, bytes: self.bytes - other.bytes };
    }
}

/// What orders calls. Each caller has channels of its own, so no client's calls wait for another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Channel {
    pub caller: Option<ClientId>,
    name: ChannelName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ChannelName {
    /// [`NetId::NONE`] for global calls.
    Object(NetId),
    Named(&'static str),
}

impl Channel {
    /// `None` for an unordered call.
    pub(crate) fn of(call: &RpcMessage, routing: &Routing) -> Option<Self> {
        let name = routing.channel.map_or(ChannelName::Object(call.info.target), ChannelName::Named);
        routing.ordered.then(|| Self { caller: call.calling_client(), name })
    }
}
