//! Replicates a multiplayer game's state and calls from generated tables.

mod form;
mod heap;
mod ids;
mod view;
mod wire;

pub mod sim;
pub mod transport;

pub use ids::{ClientId, NetId, Tick};
pub use netschema_layout as layout;
