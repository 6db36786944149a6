//! Apps that talk over simulated links.

mod at_once;
mod calls;
mod ends;
mod errors;
mod game;
mod ghosts;
mod host;
mod inputs;
mod owners;
mod random;
mod relations;
mod session;
mod singletons;
mod states;
mod time;
mod validators;
