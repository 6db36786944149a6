//! The methods of [`Client`](super::Client), by topic. They add the game's types, and leave the work to the core.

mod calls;
mod interpolation;
mod objects;
mod singletons;
mod states;
mod time;
mod writes;
