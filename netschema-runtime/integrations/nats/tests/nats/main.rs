//! Worlds on a real `nats-server`, which each test starts for itself on loopback.
//!
//! The tests that need that program are ignored unless they are asked for, with `-- --include-ignored`.

mod access;
mod broker;
mod certificate;
mod faults;
mod jwt;
mod permissions;
mod play;
