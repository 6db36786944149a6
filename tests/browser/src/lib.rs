//! A small game whose Rust client plays in a real browser. `browser.test.js` drives the page and the server.

pub mod game;
#[cfg(target_arch = "wasm32")]
mod player;
