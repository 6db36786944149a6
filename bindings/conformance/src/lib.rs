//! A game that sends and checks a value of every type, against which the clients of other languages are tested.

mod cable;
mod game;
pub mod samples;

/// The generated types.
pub mod schema {
    netschema_runtime::include_schema!("conformance");
}

pub use game::{Game, TICK_RATE};
