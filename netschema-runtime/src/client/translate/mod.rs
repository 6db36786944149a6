//! Lets a client play on a server that has another build.
//!
//! Everything under the typed API then runs on the server's tables, and uses the server's ids. This module converts at that
//! boundary: values when the game reads or writes them, and events when the game polls them.

mod build;
mod events;
mod translator;

pub(super) use build::Build;
pub(super) use events::Translated;
pub(super) use translator::{AsRead, Translator};
