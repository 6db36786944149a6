//! What the plugin could not replicate.

use bevy_ecs::prelude::*;

/// A change to an entity that was not replicated. It is also logged as a warning.
#[derive(Message, Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot replicate entity {entity}: {kind}")]
#[non_exhaustive]
pub struct NetError {
    /// The entity.
    pub entity: Entity,
    /// Why the change was not replicated.
    pub kind: NetErrorKind,
}

/// Why a change to an entity was not replicated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NetErrorKind {
    /// The runtime refused it, and the object is as it was. If there is no object, the entity loses its
    /// [`Replicate`](crate::Replicate).
    #[error(transparent)]
    Refused(#[from] netschema_runtime::Error),
    /// The entity was given a [`Kind`](crate::Kind) or a [`MapKey`](crate::MapKey) after its object was spawned.
    #[error("`Kind` and `MapKey` must be inserted no later than `Replicate`")]
    LateIdentity,
}

impl NetError {
    pub(crate) fn new(entity: Entity, kind: impl Into<NetErrorKind>) -> Self {
        Self { entity, kind: kind.into() }
    }

    pub(crate) fn report(self, world: &mut World) {
        tracing::warn!("{self}");
        world.write_message(self);
    }

    pub(crate) fn report_later(self, commands: &mut Commands) {
        commands.queue(|world: &mut World| self.report(world));
    }
}
