//! The public methods of [`Server`], grouped by topic. They add the game's types, and leave the work to the other
//! modules.

mod calls;
mod clients;
mod input;
mod interest;
mod modify;
mod objects;
mod owners;
#[cfg(feature = "record")]
mod recording;
mod rewind;
mod saves;
mod server;
mod singletons;

pub use calls::OnBehalf;
pub use rewind::{Rewind, RewindError};
pub use server::Server;
