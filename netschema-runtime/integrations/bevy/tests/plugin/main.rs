//! Apps that talk over simulated links.

mod calls;
mod ends;
mod errors;
mod game;
mod host;
mod inputs;
mod owners;
mod random;
mod relations;
mod session;
mod states;
