//! Tests that reach into a client, to make it do what its API does not allow.

mod invalid_writes;
mod version_limits;
mod write_cost;
