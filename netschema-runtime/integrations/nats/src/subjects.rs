//! The subjects of one world: `netschema.WORLD.origin`, `netschema.WORLD.edges` and `netschema.WORLD.edge.ID`.

use async_nats::Subject;
use netschema_runtime::mirror::Address;

use crate::Error;

const MAX_NAME_BYTES: usize = 64;

#[derive(Debug)]
pub(crate) struct Subjects {
    world: String,
}

impl Subjects {
    /// A name with a dot or a wildcard could reach into another world, so only plain ones are taken.
    pub(crate) fn of(world: String) -> Result<Self, Error> {
        let is_plain = world.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_plain && (1..=MAX_NAME_BYTES).contains(&world.len()) {
            Ok(Self { world })
        } else {
            Err(Error::WorldName(world))
        }
    }

    pub(crate) fn of_address(&self, address: Address) -> Subject {
        let world = &self.world;
        Subject::from(match address {
            Address::Origin => format!("netschema.{world}.origin"),
            Address::Edges => format!("netschema.{world}.edges"),
            Address::Edge(edge) => format!("netschema.{world}.edge.{:016x}", edge.0),
        })
    }
}
