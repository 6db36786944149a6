//! The transport of a client in a web page: WebTransport, with WebSocket as the fallback.
//!
//! ```no_run
//! use netschema_runtime::transport::browser::{BrowserClient, BrowserOptions};
//!
//! let options = BrowserOptions::new().web_transport("https://game.example.com:7778").web_socket("wss://game.example.com:7779");
//! let transport = BrowserClient::connect(options)?;
//! # Ok::<(), netschema_runtime::transport::browser::BrowserError>(())
//! ```

mod client;
mod link;
mod options;
mod web_socket;
mod web_transport;

pub use client::{BrowserClient, BrowserError, CarrierHandle};
pub use link::Carrier;
pub use options::BrowserOptions;
