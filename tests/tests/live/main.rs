//! What a live game needs around its state. Each test runs on the origin itself and through edges, on lossy links.

mod groups;
mod joining;
mod maps;
mod operations;
mod reconnecting;
mod recordings;
mod shutdown;
mod spectators;

use std::time::Duration;

use netschema_tests::live::{Live, config};

/// Runs a test with several seeds, for a player on the origin and for one on an edge.
fn on_each_site(test: impl Fn(Live, usize)) {
    (0..8).for_each(|seed| test(Live::new(seed, config()), seed as usize % 2));
}

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
