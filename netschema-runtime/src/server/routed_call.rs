//! A call that has passed every check and is on its way to clients.

use crate::ClientId;
use crate::replicate::rpc::RpcMessage;

#[derive(Clone, Debug)]
pub(crate) struct RoutedCall {
    pub call: RpcMessage,
    /// Identifies the call among all others. The copies for its several recipients share the number.
    pub serial: u64,
    /// Whether it was made in a client's name.
    pub is_relayed: bool,
}

impl RoutedCall {
    /// The client whose share of a queue the call takes. The server's own calls may use the whole queue.
    pub(super) fn relayed_from(&self) -> Option<ClientId> {
        self.call.calling_client().filter(|_| self.is_relayed)
    }
}

/// The state of the interest rules at the moment of a call.
///
/// Calls are delivered at the end of the tick, but a rule that the game changes after a call must not give that call
/// more recipients. Otherwise a message to one party would reach a player who joined the party just after it.
#[derive(Clone, Debug, Default)]
pub(crate) struct RulesAtCall {
    /// For a call to an audience, the group that it names or that its target was in.
    pub group: Option<u32>,
    /// Whether the call needs its target in view, and the target's rules had not yet changed in this tick.
    pub target_was_unchanged: bool,
    /// If so, the clients whose own rules had already changed in this tick.
    pub changed_clients: Vec<ClientId>,
}
