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

/// The sum of each object's hash, so that their order does not matter. The bots in other languages compute it too.
///
/// An object's hash is FNV-1a of its id and then of its fields, with states and fields in the order of their names.
fn hash(objects: impl Iterator<Item = (NetId, Vec<(&'static str, Value)>)>) -> u64 {
    let of_object = |(id, mut states): (NetId, Vec<(&str, Value)>)| {
        states.sort_by_key(|&(name, _)| name);
        states.iter().fold(mix(0xcbf2_9ce4_8422_2325, &id.to_bits().to_le_bytes()), |hash, (_, state)| add(hash, state))
    };
    objects.map(of_object).fold(0, u64::wrapping_add)
}

/// An integer or an id is 8 bytes and a float is 4, in little-endian order. A variant is its name.
fn add(hash: u64, value: &Value) -> u64 {
    match value {
        Value::Int(int) => mix(hash, &(*int as u64).to_le_bytes()),
        Value::Ref(id) => mix(hash, &id.to_bits().to_le_bytes()),
        Value::Float(float) => mix(hash, &(*float as f32).to_le_bytes()),
        Value::Text(text) => mix(hash, text.as_bytes()),
        Value::Variant(variant) => mix(hash, variant.name.as_bytes()),
        Value::List(components) => components.iter().fold(hash, add),
        Value::Struct(record) => record.fields.iter().fold(hash, |hash, (_, field)| add(hash, field)),
        other => mix(hash, other.to_string().as_bytes()),
    }
}

fn mix(hash: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
