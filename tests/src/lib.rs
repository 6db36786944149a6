//! Fixtures for the tests that cross crates.
pub mod cluster;
pub mod live;
pub mod nats_server;
pub mod world;

use std::ops::Range;

/// The seeds that a random test runs: those of `NETSCHEMA_SEEDS=A..B`, or else the `usual` ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("NETSCHEMA_SEEDS") else { return usual };
    let (first, past) = text.split_once("..").expect("NETSCHEMA_SEEDS is A..B");
    first.parse().unwrap()..past.parse().unwrap()
}
