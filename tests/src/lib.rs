//! Fixtures for the tests that cross crates.
