//! Random games under random faults, checked against a plain model while the faults run and after they stop.
//!
//! `NETSCHEMA_SEEDS=A..B` runs other seeds than the usual ones. A failure names its seed.

mod actions;
mod checks;
mod game;
mod model;

use std::panic;

#[test]
fn every_seed_keeps_the_guarantees() {
    let failed: Vec<_> = netschema_tests::seeds(0..200)
        .filter(|&seed| panic::catch_unwind(|| game::Game::play(seed)).is_err())
        .take(5)
        .collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
