//! Random games under random faults, checked against a plain model while the faults run and after they stop.
//!
//! `NETSCHEMA_SEEDS=A..B` runs other seeds than the usual ones. A failure names its seed.

mod actions;
mod checks;
mod game;
mod model;

use std::ops::Range;
use std::panic;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("NETSCHEMA_SEEDS") else { return 0..200 };
    let (first, past) = text.split_once("..").expect("NETSCHEMA_SEEDS is A..B");
    first.parse().unwrap()..past.parse().unwrap()
}

#[test]
fn every_seed_keeps_the_guarantees() {
    let failed: Vec<_> =
        seeds().filter(|&seed| panic::catch_unwind(|| game::Game::play(seed)).is_err()).take(5).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
