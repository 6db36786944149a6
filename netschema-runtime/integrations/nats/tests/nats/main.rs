//! Worlds on a real `nats-server`, which each test starts for itself on loopback.
//!
//! Without that program the tests pass and say that they were skipped, unless `NETSCHEMA_REQUIRE_NATS=1`.

mod access;
mod broker;
mod faults;
mod play;
