//! One number for all that a client holds, so that two processes can compare their worlds.
//!
//! Both ends read quantized values, which are equal to the bit.

use netschema_runtime::reflect::Value;
use netschema_runtime::{Client, ClientId, NetId, Server};

use crate::schema::{Arena, Gun};

pub(crate) fn of_client(client: &Client<Arena>) -> u64 {
    hash(client.objects().filter_map(|id| Some((id, client.inspect(id)?))))
}

/// What a client should hold: only the objects in its view, and no other player's gun.
pub(crate) fn as_seen_by(client: ClientId, server: &Server<Arena>) -> u64 {
    hash(server.objects().filter(|&id| server.level(client, id).is_some()).filter_map(|id| {
        let mut states = server.inspect(id)?;
        for (_, value) in states.iter_mut().filter(|(name, _)| *name == "Gun" && server.owner(id) != Some(client)) {
            *value = Value::of(&Gun::default()).ok()?;
        }
        Some((id, states))
    }))
}

/// FNV-1a of each object's text, summed so that the order does not matter.
fn hash(objects: impl Iterator<Item = (NetId, Vec<(&'static str, Value)>)>) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    objects.map(|object| format!("{object:?}").bytes().fold(0xcbf2_9ce4_8422_2325, mix)).fold(0, u64::wrapping_add)
}
