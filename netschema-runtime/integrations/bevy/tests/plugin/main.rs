//! Apps that talk over simulated links.

mod at_once;
mod calls;
mod ends;
mod errors;
mod game;
mod ghosts;
mod host;
mod inputs;
mod live;
mod owners;
mod prediction;
mod random;
mod relations;
mod replays;
mod saves;
mod session;
mod singletons;
mod states;
mod time;
mod timeline;
mod transform;
mod validators;
