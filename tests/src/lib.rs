//! Fixtures for the tests that cross crates.
pub mod world;
