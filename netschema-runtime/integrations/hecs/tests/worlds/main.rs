//! hecs worlds that talk over simulated links.

mod behaviour;
mod random;
mod session;
