//! What passes between a client that asks to join and the server that decides on it.

use std::net::SocketAddr;

use crate::net::connection::SeatGrant;
use crate::{ClientId, SeatToken};

/// What a client says when it asks to join.
#[derive(Debug)]
pub(crate) struct Application {
    pub credentials: Vec<u8>,
    pub address: Option<SocketAddr>,
    pub token: Option<SeatToken>,
}

/// What an accepted client is told about itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Acceptance {
    /// For a client that returns to a seat, this is the id of the seat. Its connection keeps another id until it has joined.
    pub id: ClientId,
    pub seat: Option<SeatGrant>,
}
