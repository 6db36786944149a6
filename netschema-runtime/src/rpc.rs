//! A remote call, as the game sees it.

use crate::{ClientId, NetId, Tick};

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The server.
    Server,
    /// A client, as the server has checked.
    Client(ClientId),
}

/// A call that is to run here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call<R> {
    /// The arguments.
    pub args: R,
    /// The object that it was made on; [`NetId::NONE`] for a global call.
    pub target: NetId,
    /// Who made it.
    pub caller: Caller,
    /// The server's tick when it was made, as far as the caller knew.
    pub tick: Tick,
}

/// A call without its arguments.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub(crate) target: NetId,
    pub(crate) caller: Caller,
    pub(crate) tick: Tick,
}

impl CallInfo {
    /// Completes the call.
    pub fn with<R>(self, args: R) -> Call<R> {
        Call { args, target: self.target, caller: self.caller, tick: self.tick }
    }
}
