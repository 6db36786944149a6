//! hecs worlds that talk over simulated links.

mod at_once;
mod behaviour;
mod ghosts;
mod random;
mod saves;
mod session;
mod singletons;
mod timeline;
mod validators;
