//! Decides which calls are ordered relative to each other.

use super::RpcMessage;
use crate::value::layout::Routing;
use crate::{ClientId, NetId};

/// Calls on one channel run in order. Each caller has its own channels, so no client's calls wait for another client's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Channel {
    pub caller: Option<ClientId>,
    name: ChannelName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ChannelName {
    /// The call's target, or [`NetId::NONE`] for a global call.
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
