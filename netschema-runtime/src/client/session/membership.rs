//! What a client learns when the server welcomes it.

use std::time::Duration;

use crate::net::connection::handshake::ServerParameters;
use crate::net::connection::{SeatGrant, SendTick};
use crate::replicate::state::Replica;
use crate::world::store::{Version, WriteEpoch};
use crate::{ClientId, Error, NetId, StateId, Tick};

/// The content of the server's welcome.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Membership {
    pub id: ClientId,
    /// The server's tick at its send tick 0.
    pub epoch: Tick,
    pub parameters: ServerParameters,
    pub load_timeout: Duration,
    pub seat: Option<SeatGrant>,
}

impl Membership {
    /// The server's tick in which it sent a packet.
    pub(super) fn tick_of(&self, send_tick: SendTick) -> Tick {
        Tick(self.epoch.0.saturating_add(send_tick.0))
    }

    /// Fails unless this client may write to the object `id`, whose newest version is `newest`.
    pub(crate) fn check_owner(&self, id: NetId, newest: &Version<'_>) -> Result<(), Error> {
        if self.parameters.inputs_only {
            return Err(Error::InputsOnly);
        }
        if self.id == newest.header.owner { Ok(()) } else { Err(Error::NotOwner(id)) }
    }

    /// The current write epoch of a state, if this client may write that state.
    pub(crate) fn write_epoch(&self, replica: &Replica, id: NetId, state: StateId) -> Option<WriteEpoch> {
        replica.in_view(id)?.object.newest().write_epoch_for(state, self.id)
    }
}
