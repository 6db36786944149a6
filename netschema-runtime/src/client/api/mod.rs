//! The methods of [`Client`](super::Client), by topic. They add the game's types, and leave the work to the core.

mod calls;
mod interpolation;
mod objects;
#[cfg(feature = "record")]
mod recording;
mod singletons;
mod states;
mod time;
mod writes;
