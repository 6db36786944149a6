//! One number for all that a client holds, so that two processes can compare their worlds.
//!
//! Both ends read quantized values, which are equal to the bit.

use netschema_runtime::reflect::Value;
use netschema_runtime::{Client, NetId, Server};

use crate::geometry::{VIEW_MARGIN, VIEW_RADIUS};
use crate::schema::{Arena, Body, Gun};

/// Whether an object is sure to be in a player's view, or sure not to be. In the margin that depends on where it has been,
/// which only the server that has the client knows, and an origin does not.
fn is_in_view(player: Option<Body>, object: Option<Body>) -> Option<bool> {
    const ROUNDING: f32 = 0.01;
    let distance = player.zip(object).map_or(0.0, |(player, object)| player.distance_to(&object));
    (!(VIEW_RADIUS - ROUNDING..VIEW_RADIUS + VIEW_MARGIN + ROUNDING).contains(&distance))
        .then_some(distance < VIEW_RADIUS)
}

pub(crate) fn of_client(client: &Client<Arena>, player: NetId) -> u64 {
    let certain = client.objects().filter(|&id| is_in_view(client.get(player), client.get(id)).is_some());
    hash(certain.filter_map(|id| Some((id, client.inspect(id)?))))
}

/// What a player's client should hold: only the objects in its view, and no other player's gun.
pub(crate) fn as_seen_by(player: NetId, server: &Server<Arena>) -> u64 {
    hash(server.objects().filter(|&id| is_in_view(server.get(player), server.get(id)) == Some(true)).filter_map(|id| {
        let mut states = server.inspect(id)?;
        for (_, value) in states.iter_mut().filter(|(name, _)| *name == "Gun" && id != player) {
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
