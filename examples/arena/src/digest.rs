//! One number for all that a peer holds, so that two processes can compare their worlds.

use netschema_runtime::{Client, NetId, Server, State};

use crate::schema::{Arena, Body, Fighter, KnockedOut, Shot, Stock};

pub(crate) trait Peer {
    fn states<S: State<Arena>>(&self) -> Vec<(NetId, S)>;
}

impl Peer for Server<Arena> {
    fn states<S: State<Arena>>(&self) -> Vec<(NetId, S)> {
        self.iter().collect()
    }
}

impl Peer for Client<Arena> {
    fn states<S: State<Arena>>(&self) -> Vec<(NetId, S)> {
        self.iter().collect()
    }
}

/// The server gives the player whose owner it compares with, and so leaves out what that client must not know.
/// Both ends read quantized values, which are equal to the bit.
pub(crate) fn digest(peer: &impl Peer, as_seen_by: Option<NetId>) -> u64 {
    let mut fighters = peer.states::<Fighter>();
    for (_, other) in fighters.iter_mut().filter(|(id, _)| as_seen_by.is_some_and(|player| player != *id)) {
        other.ammo = 0;
    }
    hash(&fighters)
        ^ hash(&peer.states::<Body>())
        ^ hash(&peer.states::<KnockedOut>())
        ^ hash(&peer.states::<Shot>())
        ^ hash(&peer.states::<Stock>())
}

/// FNV-1a of each state's text, summed so that the order does not matter.
fn hash<T: std::fmt::Debug>(states: &[T]) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    states.iter().map(|state| format!("{state:?}").bytes().fold(0xcbf2_9ce4_8422_2325, mix)).fold(0, u64::wrapping_add)
}
