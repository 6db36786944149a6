//! `rate`, `singleton`, `position` and `ref<Kind>` in play, on one server and through an edge.

mod game;
mod kinds;
mod parity;
mod position;
mod rate;
mod rig;
mod singleton;
