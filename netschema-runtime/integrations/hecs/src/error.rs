//! What could not be replicated.

use std::fmt;

use hecs::Entity;
use netschema_runtime::Error;

/// A change to an entity that the runtime refused. The object is as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot replicate entity {entity:?}: {error}")]
#[non_exhaustive]
pub struct EntityError {
    /// The entity.
    pub entity: Entity,
    /// Why the runtime refused the change.
    pub error: Error,
}

/// The changes that were refused in one export. All the others were made.
#[derive(Clone, Debug, Default, PartialEq, thiserror::Error)]
pub struct Refusals(pub Vec<EntityError>);

impl Refusals {
    /// Keeps an outcome's error.
    pub(crate) fn note<T>(&mut self, entity: Entity, outcome: Result<T, Error>) -> Option<T> {
        outcome.map_err(|error| self.0.push(EntityError { entity, error })).ok()
    }

    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Refusals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(index, error)| write!(f, "{}{error}", if index > 0 { "\n" } else { "" }))
    }
}
