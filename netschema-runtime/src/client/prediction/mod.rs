//! Client-side prediction: objects as they will be once the server has run the client's inputs.

mod history;
mod member;
mod predictable;
mod set;
mod single;
mod step;

pub use predictable::Predictable;
#[cfg(feature = "__bindings")]
pub use predictable::Stepped;
#[cfg(feature = "__bindings")]
pub(super) use set::Stepper;
pub use set::{PredictedSet, Rollback};
pub use single::Predicted;
pub use step::{PredictedObjects, Step};
