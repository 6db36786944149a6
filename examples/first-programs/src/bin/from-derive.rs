//! The game, with its types declared in Rust.

include!("../../from_derive.rs");
include!("../../game.rs");
